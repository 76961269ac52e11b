"""A truth table as people keep it in a CSV file or a sheet: a column for each signal, with 0, 1 and x."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from cgpcore.circuits.specification import MOST_INPUTS
from cgpcore.compiler.arrays import Array
from cgpcore.tasks.dataset import Dataset
from cgpcore.tasks.task import Task
from cgpcore.tasks.truth_table import TruthTable
from cgplab.errors import InputError, reading
from cgplab.readers.circuits.truth_files import MAX_BITS
from cgplab.readers.tables.options import TableOptions

if TYPE_CHECKING:
    from cgplab.readers.tables.columns import Table

_MOST_COLUMNS_OF_INPUTS = 256
_HINT = "If it is a truth table, name its outputs with --outputs to get a circuit."
_FREE = 2
_MARKS = {"0": 0, "1": 1, "false": 0, "true": 1, "x": _FREE, "-": _FREE}


def hint_for(task: Task) -> str | None:
    """For a table of numbers that may be meant as a truth table."""
    if isinstance(task, Dataset) and all(np.isin(values, (0, 1)).all() for values in (task.rows.y, task.rows.x)):
        return f"The table has only 0 and 1. {_HINT}"
    return None


def with_hint(refusal: InputError) -> InputError:
    """For a table of numbers that is refused for what may be a don't-care."""
    return InputError(f"{refusal}\n{_HINT}") if ": 'x' is no " in str(refusal).lower() else refusal


def _marks(table: "Table", names: Sequence[str]) -> Array:
    columns = []
    for name in names:
        text = table.cells[name].astype(str).str.strip()
        marks = text.str.lower().str.replace(r"[.,]0+$", "", regex=True).map(_MARKS)
        if marks.isna().any():
            row = marks.index[marks.isna()][0]
            found = "an empty cell" if table.cells[name].isna()[row] else repr(text[row][:40])
            raise InputError(f"{table.row_word} {row}, column {name!r}: expected 0, 1 or x, not {found}")
        columns.append(marks.to_numpy(np.uint8))
    return np.column_stack(columns)


def _written_out(inputs: Array, outputs: int) -> tuple[Array, Array]:
    """A row with an x among its inputs stands for both values. Returns the rows, and the line that each is from."""
    most = min(2 * 2**MOST_INPUTS, MAX_BITS // max(inputs.shape[1], outputs))
    if (rows := (2.0 ** (inputs == _FREE).sum(axis=1)).sum()) > most:
        raise InputError(f"written out it has {rows:,.0f} rows, and with its columns the limit is {most:,}")
    inputs, lines = inputs.copy(), np.arange(len(inputs))
    for column in range(inputs.shape[1]):
        if (free := inputs[:, column] == _FREE).any():
            inputs[free, column] = 1
            copies = inputs[free]
            inputs[free, column] = 0
            inputs, lines = np.concatenate([inputs, copies]), np.append(lines, lines[free])
    return inputs.astype(bool), lines


def _merged(table: "Table", inputs: Array, marks: Array, outputs: Sequence[str]) -> tuple[Array, Array, Array]:
    """Each pattern of the inputs once and in a fixed order, with its outputs and those of them that matter."""
    rows, lines = _written_out(inputs, len(outputs))
    keys = np.ascontiguousarray(np.packbits(rows[:, ::-1], axis=1))
    _, first, pattern = np.unique(keys.view(f"V{keys.shape[1]}").ravel(), return_index=True, return_inverse=True)
    off, on = np.zeros((2, len(first), len(outputs)), bool)
    for value, marked in enumerate((off, on)):
        np.logical_or.at(marked, pattern, marks[lines] == value)
    for row, output in np.argwhere(on & off)[:1]:
        over = lines[pattern == row]
        one, other = sorted(table.cells.index[over[marks[over, output] == value][0]] for value in (0, 1))
        raise InputError(f"{table.row_word} {other}: contradicts {table.row_word} {one} on {outputs[output]!r}")
    if not (on | off).any():
        raise InputError("every output is a don't-care, so there is nothing to search for")
    return rows[first], on, on | off


def _columns(table: "Table", given: Sequence[str], role: str) -> list[str]:
    """An exact name wins over splitting at commas."""
    names = [part for each in given for part in ([each] if each in table.names else each.split(",")) if part.strip()]
    return list(dict.fromkeys(table.find(name, role) for name in names))


def read_bit_table(path: Path, options: TableOptions, outputs: Sequence[str]) -> TruthTable:
    """All other columns that are not dropped are inputs. Rows that the table leaves out do not matter."""
    from cgplab.readers.tables.files import read_table  # It loads pandas, which other circuits do not need.

    layout = {name: getattr(options, name) for name in ("drop", "separator", "decimal", "header", "sheet")}
    if options != TableOptions(**layout):
        raise InputError(f"{path}: with `outputs` it is a truth table, which has no target, weights or test rows")
    table = read_table(path, options)
    outputs = _columns(table, outputs, "to be an output")
    left_out = {*outputs, *_columns(table, options.drop, "to drop")}
    inputs = [name for name in table.names if name not in left_out]
    with reading(path):
        if not outputs or not 1 <= len(inputs) <= _MOST_COLUMNS_OF_INPUTS:
            raise InputError(f"needs an output and 1 to {_MOST_COLUMNS_OF_INPUTS} inputs, and has {len(inputs)} inputs")
        rows = _merged(table, _marks(table, inputs), _marks(table, outputs), outputs)
    return TruthTable.from_rows(*rows, tuple(inputs), tuple(outputs))

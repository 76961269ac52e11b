"""A saved formula on the rows of another file."""

import csv
import io
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from cgpcore.compiler.arrays import Array
from cgpcore.formulas.losses import class_probabilities
from cgpcore.runs.settings import is_number
from cgpcore.tasks.dataset import ColumnReading
from cgplab.errors import InputError, say
from cgplab.models.export.names import output_names
from cgplab.models.export.stored import computable
from cgplab.models.intervals import beyond_fitted_range, interval, notes_on_range
from cgplab.models.model import Solution
from cgplab.readers.tables.columns import Table
from cgplab.readers.tables.files import read_table
from cgplab.readers.tables.new_rows import columns_of, read_features
from cgplab.readers.tables.options import TableOptions


def _names(given: Any) -> tuple[str, ...]:
    if not isinstance(given, list) or not all(isinstance(each, str) for each in given):
        raise InputError("the model is damaged: its classes or categories are no lists of names")
    return tuple(given)


def _readings(stored: Any) -> dict[str, ColumnReading]:
    try:
        readings = {column: ColumnReading(**reading) for column, reading in stored.items()}
        for unit, missing, span in readings.values():
            if not all(isinstance(each, str) for each in (unit, *missing)):
                raise TypeError
            if len(span) not in (0, 2) or not all(map(is_number, span)):
                raise TypeError
    except (AttributeError, TypeError):
        raise InputError("the model is damaged: it does not say how its columns were read") from None
    return readings


def _table(path: Path, options: TableOptions, fitted: Any) -> Table:
    """What the user said of the fitted table's separator and decimal mark settles what this file leaves open."""
    try:
        return read_table(path, options)
    except InputError:
        stored = fitted if isinstance(fitted, dict) else {}
        marks = {key: stored[key] for key in ("separator", "decimal") if isinstance(stored.get(key), str)}
        if not (marks := {key: mark for key, mark in marks.items() if getattr(options, key) is None}):
            raise
    return read_table(path, replace(options, **marks))


def predict(
    solution: Solution, path: Path, options: TableOptions, note: Callable[[str], None] = say, level: float | None = None
) -> Array:
    """Columns are matched by name, and only those that the formula uses are needed.

    Several outputs get a column each. `note` is told how columns were read, and why any results are not finite.
    With a `level` the result is rows × outputs × 3, for the value and the lower and upper ends of its interval.
    """
    expression, features = computable(solution.expression), solution.features
    if expression.is_circuit:
        raise InputError("the model is a circuit, and predict applies formulas; export it as python or verilog")
    stored = solution.extra.get("categories")
    categories = {column: _names(values) for column, values in stored.items()} if isinstance(stored, dict) else {}
    table, used = _table(path, options, solution.extra.get("options")), expression.used_inputs()
    if "rates" in solution.extra:
        from cgplab.models.trajectories import integrated  # It brings in numba.

        return integrated(solution, table, categories, _readings(solution.extra.get("readings", {})), note, level)
    columns = columns_of(features, categories)
    # Without a header a name is only a position, and one missing column would shift the others.
    if not table.has_header and not set(columns) <= set(table.names):
        raise InputError(
            f"{path}: has no header and {len(table.names)} columns, "
            f"and the model's are {', '.join(columns)}; add a header with those names"
        )
    find, readings = partial(table.find, role="for the formula", among=columns), solution.extra.get("readings", {})
    read, notes = read_features(table, [features[i] for i in used], find, categories, _readings(readings))
    x = np.zeros((len(table.cells), expression.inputs), order="F")
    x[:, used] = read
    values, incomplete = expression.outputs(x), np.isnan(read).any(axis=1)
    values[incomplete] = np.nan
    if failed := int((~np.isfinite(values)).any(axis=1).sum()):
        notes += _explained(failed, int(incomplete.sum()), len(values))
    if level is not None:
        uncertainty = solution.extra.get("uncertainty")
        values = np.stack([values, *interval(uncertainty, expression, x, level)], axis=2)
        values[incomplete] = np.nan
        notes += notes_on_range(beyond_fitted_range(uncertainty, expression, x), features, table)
    if notes:
        note("\n".join(notes))
    return values if values.shape[1] > 1 or level is not None else values[:, 0]


def _explained(failed: int, incomplete: int, rows: int) -> Iterator[str]:
    yield f"{failed:,} of {rows:,} results are not finite"
    if incomplete:
        yield f"  {incomplete:,} because the row lacks a value, or has a category that the model never saw"
    if failed > incomplete:
        yield f"  {failed - incomplete:,} because the row is outside the formula's domain; try a shorter --length"


def _inert(name: str) -> str:
    """A spreadsheet would take a cell that starts like this for a formula."""
    is_numeral = name.lstrip("-+").replace(".", "", 1).isdecimal()
    return f"'{name}" if name.startswith(("=", "+", "-", "@")) and not is_numeral else name


@np.errstate(all="ignore")
def as_csv(solution: Solution, values: Array) -> str:
    """A column for each target, with any interval's ends; or the likeliest class, and the probability of each."""
    rows: list[list[Any]]
    has_intervals, outputs = values.ndim == 3, len(solution.expression.roots)
    values = values.reshape(len(values), outputs * (3 if has_intervals else 1))
    if classes := _names(solution.extra.get("classes", [])):
        if values.shape[1] != len(classes) - (len(classes) == 2):
            raise InputError("the model is damaged: its classes do not match its formulas")
        chances, header = class_probabilities(values), ["prediction", *(f"probability of {each}" for each in classes)]
        labels = ["nan" if np.isnan(each).any() else _inert(classes[each.argmax()]) for each in chances]
        rows = [[label, *each] for label, each in zip(labels, chances.tolist(), strict=True)]
    else:
        names = solution.features[:outputs] if "rates" in solution.extra else solution.outputs
        several = output_names(solution.expression, names) if outputs > 1 else []
        rows, header = values.tolist(), [_inert(name) for name in several] or ["prediction"]
        if has_intervals:
            ends = [each for name in header for each in (name, f"{name} lower", f"{name} upper")]
            header = ends if several else ["prediction", "lower", "upper"]
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([header, *rows])
    return text.getvalue()

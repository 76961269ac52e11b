"""A problem's table, cut down to the columns that its runs used. Titles, comments and other sheets go too."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from cgpcore.tasks.dataset import Dataset
from cgpcore.tasks.task import Task
from cgpcore.tasks.truth_table import TruthTable
from cgplab.errors import InputError
from cgplab.experiment.document import as_text
from cgplab.experiment.sections import parse_path, parse_problem
from cgplab.readers.circuits.files import NETLIST_SUFFIXES
from cgplab.readers.circuits.truth_files import SUFFIXES
from cgplab.readers.tables.columns import Table
from cgplab.readers.tables.files import read_table
from cgplab.readers.tables.options import TableOptions
from cgplab.readers.tables.units import parse_units

FILE_KEYS = ("file", "test_file")

Keep = Callable[[str, Sequence[str], bytes], str]
"""Given a file's name in the config, the columns that are left and their CSV text, it returns the new file's name."""


def is_table(entry: Any) -> bool:
    """Whether an entry under `problems` is read from columns."""
    is_file = isinstance(entry, dict) and isinstance(entry.get("file"), str) and "gymnasium" not in entry
    return is_file and "problem" not in entry and Path(entry["file"]).suffix.lower() not in NETLIST_SUFFIXES + SUFFIXES


def _layout(entry: dict[str, Any]) -> TableOptions:
    texts: dict[str, Any] = {key: as_text(entry[key]) for key in ("separator", "decimal", "sheet") if key in entry}
    return TableOptions(header=entry.get("header"), **texts)


def _roles(task: Task, table: Table, entry: dict[str, Any]) -> tuple[list[str], dict[str, Any]]:
    """The columns in use, and the options that give them the same roles once they stand alone."""
    if isinstance(task, TruthTable):
        return [name for name in table.names if name in (*task.input_names, *task.output_names)], {}
    assert isinstance(task, Dataset)
    encoded = {f"{column}={value}": column for column, values in task.categories.items() for value in values}
    features = list(dict.fromkeys(name if name in table.names else encoded.get(name, name) for name in task.features))
    targets = list(task.targets or [task.target])
    weighting = [table.find(as_text(entry[key]), "to weight by") for key in ("weights", "sigma") if key in entry]
    used = [*features, *weighting, *targets]
    options = {"features": [name for name in features if name != task.group], "target": targets}
    return used, options | ({"units": _units(entry["units"], table, used)} if "units" in entry else {})


def _units(given: Any, table: Table, used: Sequence[str]) -> dict[str, Any] | str:
    """Those of the used columns, written out, since the new file has no row of units."""
    from_header: Mapping[str, str] = {}
    if not isinstance(given, dict):
        first, _, rest = as_text(given).partition(",")
        if first.strip().lower() == "header":
            from_header, given = table.units, rest
        given = parse_units(given) if given else {}
    names = list(map(as_text, given))
    units = {**from_header, **{table.find(as_text(name), "to have a unit", names): given[name] for name in given}}
    # If none is left, the units stand in the cells themselves.
    return {name: unit for name, unit in units.items() if name in used} or "header"


def _as_csv(table: Table, used: Sequence[str]) -> bytes:
    cells = table.cells[[table.find(name, "to be packed", used) for name in used]].set_axis(list(used), axis=1)
    # A float32 would be written with too few digits to be read as the same float64.
    cells = cells.astype({name: float for name in used if cells[name].dtype.kind == "f"})
    return bytes(cells.to_csv(sep=_separator(table.decimal), decimal=table.decimal, index=False).encode())


def _separator(decimal: str) -> str:
    return ";" if decimal == "," else ","


def with_used_columns(entry: dict[str, Any], folder: Path, staged: Path, keep: Keep) -> dict[str, Any]:
    """The entry for the new files, which `keep` puts below `staged`. They are checked to give the same problem."""
    problem, _ = parse_problem(entry, folder)
    tables = {key: read_table(parse_path(entry[key], folder), _layout(entry)) for key in FILE_KEYS if key in entry}
    used, roles = _roles(problem.task, tables["file"], entry)
    new = {key: value for key, value in entry.items() if key not in ("drop", "sheet", "separator", "decimal")}
    new |= {key: keep(entry[key], used, _as_csv(table, used)) for key, table in tables.items()}
    new |= roles | {"name": problem.name, "header": True}
    if len(marks := {table.decimal for table in tables.values()}) == 1:
        new |= {"separator": _separator(*marks), "decimal": marks.pop()}
    if parse_problem(new, staged)[0].hash != problem.hash:
        raise InputError(f"{entry['file']}: gives other data without its unused columns")
    return new

"""Reading an experiment's runs."""

import json
from collections.abc import Sequence
from os import PathLike
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cgplab.errors import InputError
from cgplab.store.cell import Cell
from cgplab.store.folder import Folder
from cgplab.store.runs import read_runs

_OF_THE_RUN = ("run_id", "problem", "label", "seed")


def runs_of(folder: Folder, cells: Sequence[Cell], columns: Sequence[str] | None = None) -> pa.Table:
    """The stored runs of these cells, by cell and then seed, with a column `cell` that numbers them as `cells` does."""
    stored = read_runs(folder.runs, columns and list(dict.fromkeys(["run_id", *columns])))
    wanted = pa.chunked_array([cell.run_ids(cell.seeds) for cell in cells], pa.string())
    numbers = pa.array(np.repeat(np.arange(len(cells)), [len(cell.seeds) for cell in cells]))
    rows = pc.index_in(wanted, value_set=stored["run_id"].combine_chunks())
    return stored.take(rows.drop_null()).append_column("cell", numbers.filter(rows.is_valid()))


def load(path: str | PathLike[str], all: bool = False) -> Any:
    """Read an experiment's runs as a pandas data frame, with a row for each run.

    Args:
        path: The experiment's folder, `results/NAME`.
        all: Give every run ever stored there, under the names by which it was first asked for. By default only the
            runs of the experiment as it was last run are given.

    Returns:
        The data frame. docs/format.md says what its columns mean.

    Raises:
        InputError: The folder holds no experiment, or one of its files is damaged.

    Example:
        >>> runs = cgplab.load("results/quickstart")
        >>> runs.groupby(["problem", "label"]).evaluations.median()
    """
    folder = Folder(path, follow_links=True)
    if all and folder.runs.is_dir():
        return read_runs(folder.runs).to_pandas()
    cells = folder.manifest().cells
    runs = runs_of(folder, cells)
    for name in ("problem", "label"):
        names = pa.array([getattr(cell, name) for cell in cells], pa.string())
        runs = runs.set_column(runs.column_names.index(name), name, names.take(runs["cell"]))
    return runs.drop_columns("cell").to_pandas()


def load_fronts(path: str | PathLike[str], all: bool = False) -> Any:
    """Read the fronts and archives of an experiment's runs as a pandas data frame, with a row for each solution.

    Args:
        path: The experiment's folder, `results/NAME`.
        all: As for `load`.

    Returns:
        The data frame. Each row has its run's `run_id`, `problem`, `label` and `seed`, the number `entry` by which
        `export` and `predict` pick it, its `expression` and its scores by name. An archive's rows have their `cell`.

    Raises:
        InputError: The folder holds no experiment, or one of its files is damaged.

    Example:
        >>> fronts = cgplab.load_fronts("results/adders")
        >>> fronts.groupby(["label", "active_nodes"]).error.min()
    """
    import pandas

    runs, rows = load(path, all)[[*_OF_THE_RUN, "extra"]].to_dict("records"), []
    for run in runs:
        own = {name: run[name] for name in _OF_THE_RUN}
        try:
            front = json.loads(run["extra"]).get("front", ())
            rows += [{**entry, **own, "entry": number} for number, entry in enumerate(front)]
        except (ValueError, TypeError, AttributeError):
            raise InputError(f"{path}: the run {run['run_id']} has a damaged `extra`") from None
    columns = dict.fromkeys([*_OF_THE_RUN, "entry", "expression", *(name for row in rows for name in row)])
    return pandas.DataFrame(rows, columns=list(columns))

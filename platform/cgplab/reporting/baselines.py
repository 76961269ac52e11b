"""Results from outside, made into settings that take part in the same tests and figures as our own."""

import json
import math
from collections.abc import Mapping, Sequence
from typing import Any

import pyarrow as pa

from cgplab.experiment.published import column_name
from cgplab.store.cell import Cell

KIND = "outside"

NUMERIC_COLUMNS = (
    "iterations",
    "evaluations",
    "seconds",
    "loss",
    "active_nodes",
    "train_r2",
    "test_r2",
    "length",
    "reuse",
)


def baseline_cell(baseline: Mapping[str, Any], neighbour: Cell) -> Cell:
    """`neighbour` is a cell on the same problem. A baseline has no settings, and its budget is unknown."""
    problem = neighbour.problem, neighbour.problem_hash, neighbour.family
    return Cell(*problem, baseline["label"], KIND, {}, (), "", {}, tuple(baseline["seeds"]))


def baseline_failures(baseline: Mapping[str, Any]) -> list[dict[str, Any]]:
    """A failure for each seed, if the program has no result at all on the problem."""
    if any(value is not None for name, own in baseline["values"].items() if name != "solved" for value in own):
        return []
    failure = {"problem": baseline["problem"], "label": baseline["label"], "error": "its file has no result"}
    return [] if any(baseline["values"].get("solved", ())) else [failure | {"seed": seed} for seed in baseline["seeds"]]


def baseline_runs(baseline: Mapping[str, Any], schema: pa.Schema, recorded: Sequence[str]) -> pa.Table:
    """A table with the columns of `schema`. Values that have no column go into `extra`, spelled as in `recorded`."""
    seeds = baseline["seeds"]
    values = {name: [math.nan if each is None else each for each in own] for name, own in baseline["values"].items()}
    columns = {field.name: pa.nulls(len(seeds), field.type) for field in schema} | {"seed": pa.array(seeds, pa.int64())}
    if "solved" in values:
        columns["solved"] = pa.array([each == 1 for each in values.pop("solved")], pa.bool_())
    columns |= {name: pa.array(values.pop(name), pa.float64()) for name in NUMERIC_COLUMNS if name in values}
    spelling = {column_name(name): name for name in recorded}
    extras = [{spelling.get(name, name): own[row] for name, own in values.items()} for row in range(len(seeds))]
    return pa.table(columns | {"extra": pa.array(map(json.dumps, extras), pa.string())})

"""A model: the record of a fit as JSON, or a stored run."""

import json
import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow.compute as pc

from cgpcore.expressions.expression import Expression
from cgpcore.expressions.functions import Function
from cgpcore.runs.settings import is_number
from cgplab.errors import InputError, check_size, reading
from cgplab.models.export.stored import COLUMNS, expression_of
from cgplab.models.rates_caveat import rates_caveat
from cgplab.outputs import OutputFile
from cgplab.store.folder import Folder
from cgplab.store.runs import parts, read_part
from cgplab.store.schema import SCHEMA, check_version

Plugins = Mapping[str, Function] | None
"""The functions of the plug-in files that the user named."""

_MAX_BYTES = 2**26
_NO_MODEL = "is damaged, or no model from `cgplab fit --save`"


class Solution(NamedTuple):
    expression: Expression
    features: list[str]
    outputs: list[str]
    """A circuit's; a formula has none."""
    extra: dict[str, Any]
    caveat: str | None
    """Of rates, or of a circuit that is not exact, a sentence that says so."""


def _strict(value: Any) -> Any:
    """JSON has no NaN, infinity or time."""
    if isinstance(value, dict):
        return {key: _strict(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_strict(item) for item in value]
    if isinstance(value, datetime):
        return value.isoformat(timespec="milliseconds")
    return None if isinstance(value, float) and not math.isfinite(value) else value


def to_json(record: Mapping[str, Any]) -> str:
    """Every column of the schema, null where it does not apply or is not finite."""
    columns = {name: record.get(name) for name in SCHEMA.names}
    columns["extra"] = json.dumps(_strict(json.loads(record["extra"])))
    return json.dumps(_strict(columns), allow_nan=False)


def _json_object(text: Any) -> dict[str, Any]:
    try:
        found = json.loads(text)
    except (json.JSONDecodeError, TypeError, RecursionError) as error:
        raise InputError(f"{_NO_MODEL}: {error}") from None
    if not isinstance(found, dict):
        raise InputError(_NO_MODEL)
    return found


def _names(names: Any, column: str) -> list[str]:
    if not isinstance(names, list | tuple) or not all(isinstance(name, str) for name in names):
        raise InputError(f"{_NO_MODEL}: its {column} are no list of names")
    return list(names)


def _front(extra: Mapping[str, Any], flag: str) -> list[dict[str, Any]]:
    front = extra.get("front")
    if not isinstance(front, list) or not front or not all(isinstance(entry, dict) for entry in front):
        raise InputError(f"has no front, so {flag} does not apply")
    return front


def _of_place(extra: Mapping[str, Any], place: int) -> dict[str, Any]:
    if not 0 <= place < len(front := _front(extra, "--entry")):
        raise InputError(f"has no entry {place}; those of its front go from 0 to {len(front) - 1}")
    return front[place]


def _length(entry: Mapping[str, Any]) -> Any:
    return next((entry[key] for key in ("length", "cells", "luts", "gates") if key in entry), None)


def _of_length(extra: Mapping[str, Any], length: int) -> dict[str, Any]:
    """The front's longest entry that is no longer than this. A circuit's length is its cells, LUTs or gates."""
    front = _front(extra, "--length")
    by_length = {size: entry for entry in front if isinstance(size := _length(entry), int)}
    if not by_length:
        raise InputError(f"{_NO_MODEL}: its front has no lengths")
    if min(by_length) > length:
        raise InputError(f"has nothing of length {length} or less; the lengths are {', '.join(map(str, by_length))}")
    return dict(by_length[max(size for size in by_length if size <= length)])


def _caveat(record: Mapping[str, Any], figures: Mapping[str, Any]) -> str | None:
    worst, mean, loss = figures.get("worst_error"), figures.get("mean_error"), record.get("loss")
    if is_number(worst) and is_number(mean) and worst:
        return f"This circuit is approximate, not exact: its worst error is {worst} and its mean error {mean:.6g}."
    if record.get("solved") is False and is_number(loss) and loss:
        return f"This circuit is not exact: its run ended unsolved, with a loss of {loss:.6g}."
    return None


def solution_of(
    record: Mapping[str, Any], length: int | None = None, plugins: Plugins = None, entry: int | None = None
) -> Solution:
    """The record's own solution, or the one of its front that has this length or this place."""
    if length is not None and entry is not None:
        raise InputError("give --length or --entry, not both")
    extra = _json_object(record.get("extra") or "{}")
    chosen = extra | {"expression": record.get("expression")} if length is None else _of_length(extra, length)
    if entry is not None:
        chosen = _of_place(extra, entry)
    if not isinstance(chosen.get("expression"), str):
        raise InputError(f"{_NO_MODEL}: it has no expression")
    features = _names(record.get("features"), "features")
    expression = expression_of({**record, "expression": chosen["expression"]}, plugins)
    caveat = _caveat(record, chosen) if expression.is_circuit else rates_caveat(extra)
    extra |= {"mapping": chosen.get("mapping")} if "mapping" in extra else {}
    return Solution(expression, features, _names(extra.get("outputs", []), "outputs"), extra, caveat)


def _read_record(path: Path) -> dict[str, Any]:
    with reading(path):
        check_size(path, _MAX_BYTES)
        record = _json_object(path.read_text(encoding="utf-8-sig"))
        if not isinstance(record.get("format_version"), int):
            raise InputError(f"{_NO_MODEL}: it has no format_version")
    check_version(record["format_version"], path)
    return record


def _is_model(path: Path) -> bool:
    with suppress(InputError):
        return _read_record(path).keys() >= {"expression", "features"}
    return False


def model_file(path: Path) -> OutputFile:
    return OutputFile(path, "a model from `cgplab fit --save`", _is_model)


def _functions(plugins: Sequence[Path]) -> Plugins:
    if not plugins:
        return None
    from cgplab.experiment.plugins import plugin_functions  # It brings in numba, which only a plug-in needs here.

    return plugin_functions(plugins)


def read_model(
    path: Path, length: int | None = None, plugins: Sequence[Path] = (), entry: int | None = None
) -> Solution:
    functions, record = _functions(plugins), _read_record(path)
    with reading(path):
        return solution_of(record, length, functions, entry)


def read_resumable(path: Path) -> dict[str, Any]:
    """A saved fit's record, with `params` and `extra` as dictionaries."""
    record = _read_record(path)
    with reading(path):
        if not isinstance(record.get("seed"), int) or not 0 <= record["seed"] < 2**32:
            raise InputError(f"{_NO_MODEL}: it has no seed")
        return record | {"extra": solution_of(record).extra, "params": _json_object(record.get("params"))}


def read_run(
    folder: Path, prefix: str, length: int | None = None, plugins: Sequence[Path] = (), entry: int | None = None
) -> Solution:
    """The stored run whose id starts like this."""
    if not (files := parts(Folder(folder).runs)):
        raise InputError(f"{folder}: holds no runs; give results/NAME")
    found: list[dict[str, Any]] = []
    for file in files:
        runs = read_part(file, ["run_id", "solved", "loss", *COLUMNS])
        found += runs.filter(pc.starts_with(runs["run_id"], prefix.lower())).slice(0, 5).to_pylist()
    if not found:
        raise InputError(
            f"{folder}: has no run {prefix!r}; the ids are in the column run_id of cgplab.load({str(folder)!r})"
        )
    if len(found) > 1:
        ids = ", ".join(run["run_id"] for run in found[:5])
        raise InputError(f"{folder}: several runs start with {prefix!r}, such as {ids}; give more of the id")
    functions = _functions(plugins)
    with reading(folder):
        return solution_of(found[0], length, functions, entry)

"""Whether two records of one run tell the same result. Where, when and how fast it was made does not count."""

import json
import math
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import chain
from typing import Any, NamedTuple

from cgplab.store.schema import SCHEMA

_CIRCUMSTANCES = ("problem", "label", "seconds", "versions", "host", "cpu", "started", "format_version")
"""All other columns are compared. A run keeps the names under which it was first asked for, so those may differ."""
_JSON_COLUMNS = ("params", "budget", "extra")
_ROUNDING = 1e-9

Record = Mapping[str, Any]


class _Absent:
    def __repr__(self) -> str:
        return "absent"


_ABSENT = _Absent()


class _Difference(NamedTuple):
    place: str
    first: Any
    second: Any


def is_repeatable(run: Record) -> bool:
    """A run that the clock ended gets as far as its machine lets it."""
    return bool(run["stop_reason"] != "seconds")


def _result(run: Record) -> dict[str, Any]:
    result = {name: run[name] for name in SCHEMA.names if name not in _CIRCUMSTANCES}
    result["curve"] = run["curve"] and [point and point | {"seconds": None} for point in run["curve"]]
    for name in _JSON_COLUMNS:
        with suppress(ValueError, RecursionError):  # What is no JSON is compared as text.
            result[name] = json.loads(run[name] or "{}")
    return result


def _agree(first: Any, second: Any) -> bool:
    if isinstance(first, float) and isinstance(second, float):
        return math.isclose(first, second, rel_tol=_ROUNDING) or (math.isnan(first) and math.isnan(second))
    return bool(first == second)


def _differences(first: Any, second: Any, place: str = "") -> Iterator[_Difference]:
    if isinstance(first, dict) and isinstance(second, dict):
        for key in first | second:
            yield from _differences(first.get(key, _ABSENT), second.get(key, _ABSENT), f"{place}.{key}".lstrip("."))
    elif isinstance(first, list) and isinstance(second, list):
        if len(first) != len(second):
            yield _Difference(f"the length of {place}", len(first), len(second))
        elif first != second:
            pairs = enumerate(zip(first, second, strict=True))
            yield from chain.from_iterable(_differences(*pair, f"{place}[{i}]") for i, pair in pairs)
    elif not _agree(first, second):
        yield _Difference(place, first, second)


def _shared_history(result: dict[str, Any], other: dict[str, Any]) -> dict[str, Any]:
    """With only its last sample and those that the other has too, since versions differ in when they take samples."""
    with suppress(KeyError, TypeError, IndexError, AttributeError):
        history, theirs = result["extra"]["history"], other["extra"]["history"]
        clock = "iterations" if "iterations" in history else "evaluations"
        kept = [i for i, count in enumerate(history[clock][:-1]) if count in theirs[clock][:-1]]
        shared = {name: [series[i] for i in (*kept, -1)] for name, series in history.items()}
        return result | {"extra": result["extra"] | {"history": shared}}
    return result


def disagreement(first: Record, second: Record) -> str | None:
    """The first value in which they differ, in words.

    `second` may have more keys than `first` only if other versions made it, since a later release may record more.
    """
    may_have_more = first["versions"] != second["versions"]
    one, other = _result(first), _result(second)
    if may_have_more:
        one, other = _shared_history(one, other), _shared_history(other, one)
    for place, ours, theirs in _differences(one, other):
        if not (ours is _ABSENT and may_have_more):
            text = f"{repr(place)[1:-1]:.100} is {ours!r:.60} against {theirs!r:.60}"
            if first["cpu"] != second["cpu"]:
                text += f" (on {first['cpu']} and on {second['cpu']}; formulas repeat only on one type of processor)"
            return text
    return None


def unrecorded(first: Record, second: Record) -> list[str]:
    """The results that only `second` has."""
    differences = _differences(_result(first)["extra"], _result(second)["extra"], "extra")
    return [difference.place for difference in differences if difference.first is _ABSENT]

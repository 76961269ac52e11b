"""A stored run as MLflow shows it."""

import json
import re
from dataclasses import dataclass
from datetime import UTC
from functools import cache
from typing import Any

COLUMNS = [
    *("run_id", "problem", "label", "problem_hash", "kind", "params", "budget", "seed", "stop_reason", "solved"),
    *("iterations", "evaluations", "seconds", "loss", "active_nodes", "train_r2", "test_r2", "length", "reuse"),
    *("features", "expression", "curve", "extra", "host", "started"),
]
_METRICS = ("solved", "iterations", "evaluations", "seconds", "active_nodes", "train_r2", "test_r2", "length", "reuse")
_LONGEST_KEY, _LONGEST_VALUE = 240, 5000
_MOST_POINTS = 200


@dataclass(frozen=True)
class MirroredRun:
    run_id: str
    name: str
    start: int
    end: int
    """In milliseconds."""
    params: dict[str, str]
    tags: dict[str, str]
    metrics: list[tuple[str, float, int, int]]
    """Key, value, time and step, with each key's latest last."""


def _text(value: Any) -> str:
    return (value if isinstance(value, str) else json.dumps(value))[:_LONGEST_VALUE]


@cache
def _key(name: str) -> str:
    """MLflow allows few characters in a key, and no key that would be an odd path."""
    parts = re.sub(r"[^\w/.\-: ]", "_", name)[:_LONGEST_KEY].split("/")
    return "/".join(re.sub(r"^\.\.|^\.?$", "_", part) for part in parts)


def _final_values(row: dict[str, Any]) -> dict[str, float]:
    """The numeric columns, and the numbers at the top level of `extra`. One of those never hides a column."""
    values = {name: float(row[name]) for name in _METRICS if row[name] is not None}
    for name, value in json.loads(row["extra"] or "{}", parse_int=float).items():
        if isinstance(value, float | bool):
            values.setdefault(_key(f"extra.{name}" if name in values or name == "loss" else name), float(value))
    return values


def _histories(history: dict[str, list[Any]]) -> dict[str, dict[int, float]]:
    """Each quantity that the run followed, such as a circuit's gates, by evaluations and thinned for a chart."""
    steps = history.pop("evaluations", [])
    every = 1 + len(steps) // _MOST_POINTS
    return {
        _key(name): {step: float(value) for step, value in points[::every] + points[-1:] if value is not None}
        for name, series in history.items()
        if name != "loss" and (points := list(zip(steps, series, strict=False)))
    }


def entry_of(row: dict[str, Any]) -> MirroredRun:
    start = round(row["started"].replace(tzinfo=UTC).timestamp() * 1000)
    end, last = start + round(row["seconds"] * 1000), row["evaluations"] or 0  # An estimator counts none.
    name = f"{row['problem']}/{row['label']}/{row['seed']}"
    params = json.loads(row["params"]) | {f"budget.{unit}": limit for unit, limit in json.loads(row["budget"]).items()}
    params |= {key: row[key] for key in ("problem", "label", "kind", "seed")}
    tags = {key: row[key] for key in ("run_id", "problem", "label", "problem_hash", "stop_reason", "host")}
    tags |= {"mlflow.runName": name, "features": _text(row["features"])}
    tags |= {"reference": row["reference"]} if "reference" in row else {}
    # A circuit may be longer than a tag can be, and goes on in expression.2, expression.3, …
    for part, at in enumerate(range(0, len(row["expression"] or ""), _LONGEST_VALUE), 1):
        tags["expression" if part == 1 else f"expression.{part}"] = row["expression"][at : at + _LONGEST_VALUE]
    curve = [point for point in row["curve"] or () if point["evaluations"] < last]
    metrics = [("loss", point["loss"], start + round(point["seconds"] * 1000), point["evaluations"]) for point in curve]
    metrics.append(("loss", row["loss"], end, last))
    finals = _final_values(row)
    histories = _histories(json.loads(row["extra"] or "{}").get("history", {})) | _histories(
        row.get("archive_curves", {})
    )
    for key, points in histories.items():  # A history has no times, so they follow the evaluations.
        points |= {last: finals.pop(key)} if key in finals else {}
        metrics += [(key, value, start + (end - start) * step // max(last, 1), step) for step, value in points.items()]
    metrics += [(key, value, end, 0) for key, value in finals.items()]
    params = {_key(key): _text(value) for key, value in params.items()}
    return MirroredRun(row["run_id"], name, start, end, params, tags, metrics)

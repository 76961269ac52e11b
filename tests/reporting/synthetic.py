"""Experiments' folders with invented runs, for testing the report without a search."""

import json
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from cgplab.analysis.engines import engine_named
from cgplab.reporting.comparison import Comparison
from cgplab.reporting.findings import findings_of
from cgplab.reporting.results import read_results
from cgplab.reporting.verdict import verdict_on
from cgplab.store.cell import Cell, canonical
from cgplab.store.folder import Folder, Manifest
from cgplab.store.runs import RunWriter
from cgplab.store.schema import FORMAT_VERSION, SCHEMA

ENGINE = engine_named("builtin")
BUDGET = 100_000
FORMULA = "1.5 * (sin(x0 + x1) * sin(x0 + x1) - x2 / (x0 + x1)) + 0.25"
PROGRAM = "y0 = sin(x0 + x1)\ny1 = (x0 + x1) * x2"
_FAMILIES = {"boston": "regression", "yacht": "regression", "adder": "custom-real"}


def cell(label: str, problem: str = "parity3", seeds: int = 20, swept: Sequence[str] = (), **params: Any) -> Cell:
    """The problems are circuits, but for those in `_FAMILIES`. `kind` and `budget` may be given among the settings."""
    family = _FAMILIES.get(problem, "boolean")
    params = ({"rows": 4, "columns": 4} if family == "regression" else {"nodes": 50, "mutation": "single"}) | params
    kind = params.pop("kind", "cgp-gomea" if family == "regression" else "es")
    budget = params.pop("budget", {"iterations": BUDGET})
    identity = canonical([problem, label, params])
    return Cell(problem, problem, family, label, kind, params, tuple(swept), identity, budget, range(seeds))


def circuit(gates: int) -> str:
    rng, names, lines = np.random.default_rng(gates), ["x0", "x1", "x2"], []
    for gate in range(gates):
        first, second = names[max(0, len(names) - 1 - gates // 20)], rng.choice(names)
        lines.append(
            f"n{gate} = " + rng.choice(["{} & {}", "{} | {}", "~({} & {})", "~({} | {})"]).format(first, second)
        )
        names.append(f"n{gate}")
    return "\n".join([*lines, *(f"y{i} = {name}" for i, name in enumerate(names[-1 - gates // 20 :]))])


def _run(cell: Cell, seed: int, evaluations: int, losses: np.ndarray, positions: np.ndarray) -> dict[str, Any]:
    steps = np.geomspace(1, evaluations, len(losses)).astype(int).tolist()
    return {
        **{name: getattr(cell, name) for name in ("problem", "problem_hash", "label", "kind")},
        **{"run_id": cell.run_ids([seed])[0], "seed": seed, "params": canonical(cell.params)},
        **{"evaluations": evaluations, "seconds": evaluations / 1e6, "loss": losses[-1], "features": ["a", "b", "c"]},
        **{"active_nodes": len(positions), "active_positions": positions, "format_version": FORMAT_VERSION},
        **{
            "versions": '{"cgplab":"0.1"}',
            "host": "bench",
            "cpu": "x86_64",
            "started": datetime(2026, 1, 1, tzinfo=UTC),
        },
        "curve": [{"evaluations": n, "seconds": n / 1e6, "loss": loss} for n, loss in zip(steps, losses, strict=True)],
    }


def boolean_runs(cell: Cell, iterations: Sequence[float], gates: int = 8) -> list[dict[str, Any]]:
    """Seed i needs `iterations[i]`, and is unsolved if that is over the budget."""
    rng, runs, nodes, expression = np.random.default_rng(0), [], cell.params["nodes"], circuit(gates)
    for seed, needed in enumerate(iterations):
        solved, spent = needed <= BUDGET, int(min(needed, BUDGET))
        positions = np.flatnonzero(rng.random(nodes) < np.linspace(0.9, 0.3, nodes) ** 2)
        run = _run(
            cell,
            seed,
            cell.params.get("offspring", 4) * spent + 1,
            np.linspace(0.5, 0 if solved else 0.125, 30),
            positions,
        )
        run |= {"solved": solved, "stop_reason": "solved" if solved else "iterations", "iterations": spent}
        runs.append(run | {"expression": expression, "extra": "{}"})
    return runs


def regression_runs(cell: Cell, test_r2: Sequence[float | None], **extra: Any) -> list[dict[str, Any]]:
    runs = []
    for seed, test in enumerate(test_r2):
        train = (1 + test) / 2 if test is not None and 0 < test <= 1 else 0.5
        front = [{"length": n, "train_r2": train - 1 / n**2, "test_r2": test and test - 1 / n**2} for n in (3, 7, 15)]
        run = _run(cell, seed, 5000, np.geomspace(80, 80 * (1.001 - train), 30), np.arange(seed % 4, 16, 3))
        run |= {"solved": False, "stop_reason": "converged", "iterations": 50, "train_r2": train, "test_r2": test}
        runs.append(
            run | {"length": 15, "reuse": 2, "expression": FORMULA, "extra": json.dumps({"front": front} | extra)}
        )
    return runs


def custom_runs(cell: Cell, losses: Sequence[float], **values: Sequence[Any]) -> list[dict[str, Any]]:
    """Runs on a user's problem. Each keyword gives a value in `extra` for each seed."""
    runs = []
    for seed, loss in enumerate(losses):
        run = _run(cell, seed, 5000, np.linspace(loss + 10, loss, 30), np.arange(seed % 4, 16, 3))
        run |= {"solved": False, "stop_reason": "evaluations", "iterations": 1250, "expression": PROGRAM}
        runs.append(run | {"extra": json.dumps({name: each[seed] for name, each in values.items()})})
    return runs


def gamma(mean: float, count: int = 20, seed: int = 0) -> np.ndarray:
    return np.random.default_rng([seed, int(mean)]).gamma(2, mean / 2, count).round() + 1


def write(path: Path, runs: dict[Cell, list[dict[str, Any]]], **report: Any) -> Folder:
    folder = Folder(path)
    folder.write_manifest(Manifest(path.name, list(runs), report))
    folder.config.write_text(f"name: {path.name}\n")
    writer = RunWriter(folder.runs)
    for records in runs.values():
        writer.add(pa.Table.from_pylist(records, SCHEMA))
    writer.flush()
    return folder


def compare(results, engine=ENGINE) -> list[Comparison]:
    return findings_of(results, engine).comparisons


def compared(path: Path, runs: dict[Cell, list[dict[str, Any]]] | None, **report: Any) -> list[Comparison]:
    """Without `runs`, the folder is compared as it is."""
    return compare(read_results(Folder(path) if runs is None else write(path, runs, **report)), ENGINE)


def words(comparison: Comparison) -> str:
    verdict = verdict_on(comparison)
    return " ".join([verdict.winner, verdict.headline, *verdict.sentences])

"""summary.csv, with a row for each problem and setting, and the published values that belong to a setting."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from cgplab.experiment.cell import Cell, canonical, shown
from cgplab.reporting.comparison import Comparison
from cgplab.reporting.results import Results
from cgplab.reporting.tables.table import csv_of

MEASURES = (
    *("runs", "solved", "failed", "missing"),
    *("mean_iterations", "hpdi_low", "hpdi_high", "posterior_mean_iterations", "mean_iterations_at_least"),
    *("p_best", "p_largest_weight", "mean_evaluations", "mean_seconds", "mean_loss", "mean_active_nodes"),
    *("median_train_r2", "sd_train_r2", "wild_train_r2", "median_test_r2", "sd_test_r2", "wild_test_r2"),
    *("mean_length", "sd_length", "mean_reuse", "sd_reuse", "recovered"),
)


def _is_written(value: Any, text: str) -> bool:
    try:
        return text.lower() == shown(value).lower() or float(text) == value
    except ValueError:
        return False


def published_for(cell: Cell, results: Results) -> dict[str, str]:
    """From the first row with the cell's problem and label whose columns of settings agree with it."""
    for row in results.options.get("published") or ():
        named = (row.get("problem"), row.get("label")) == (cell.problem, cell.label)
        if named and all(_is_written(cell.params[name], row[name]) for name in row.keys() & cell.params.keys()):
            return {name: row[name] for name in MEASURES if name in row}
    return {}


def study_of(cell: Cell, results: Results) -> Mapping[str, Any]:
    """The study that chose the cell's settings; empty if none did."""
    key = cell.problem, cell.label
    return next((study for study in results.studies if (study["problem"], study["label"]) == key), {})


def _is_nan(value: object) -> bool:
    return isinstance(value, float) and math.isnan(value)


def summary_of(results: Results, comparisons: Sequence[Comparison]) -> str:
    rows = []
    for entrant in (entrant for comparison in comparisons for entrant in comparison.entrants):
        cell = entrant.cell
        row: dict[str, object] = {"problem": cell.problem, "label": cell.label, "kind": cell.kind}
        row |= {"params": canonical(cell.params), **entrant.measures}
        row |= {f"published_{name}": text for name, text in published_for(cell, results).items()}
        if study := study_of(cell, results):
            row |= {"tuning_objective": study["objective"], "tuning_score": study["score"]}
            row["confirmed_score"] = entrant.setting[study["objective"]].mean() if len(entrant.setting) else None
        rows.append(row)
    rows = [{name: value for name, value in row.items() if not _is_nan(value)} for row in rows]
    optional = [*(f"published_{name}" for name in MEASURES), "tuning_objective", "tuning_score", "confirmed_score"]
    columns = ["problem", "label", "kind", "params", *MEASURES]
    columns += [name for name in optional if any(name in row for row in rows)]
    return csv_of([columns, *([row.get(name) for name in columns] for row in rows)])

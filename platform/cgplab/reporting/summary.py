"""summary.csv, with a row for each problem and setting."""

import math
from collections.abc import Sequence

from cgplab.experiment.cell import canonical
from cgplab.reporting.comparison import Comparison
from cgplab.reporting.measures import MEASURES
from cgplab.reporting.published import published_values
from cgplab.reporting.results import Results
from cgplab.reporting.tables.table import csv_of


def _is_nan(value: object) -> bool:
    return isinstance(value, float) and math.isnan(value)


def summary_of(results: Results, comparisons: Sequence[Comparison]) -> str:
    rows, published = [], published_values(results)
    for entrant in (entrant for comparison in comparisons for entrant in comparison.entrants):
        cell = entrant.cell
        row: dict[str, object] = {"problem": cell.problem, "label": cell.label, "kind": cell.kind}
        row |= {"params": canonical(cell.params), **entrant.measures}
        row |= {f"published_{name}": text for name, text in published[cell].items()}
        if study := results.study_of(cell):
            row |= {"tuning_objective": study["objective"], "tuning_score": study["score"]}
            row["confirmed_score"] = entrant.setting[study["objective"]].mean() if len(entrant.setting) else None
        rows.append(row)
    rows = [{name: value for name, value in row.items() if not _is_nan(value)} for row in rows]
    optional = [*(f"published_{name}" for name in MEASURES), "tuning_objective", "tuning_score", "confirmed_score"]
    columns = ["problem", "label", "kind", "params", *MEASURES]
    columns += [name for name in optional if any(name in row for row in rows)]
    return csv_of([columns, *([row.get(name) for name in columns] for row in rows)])

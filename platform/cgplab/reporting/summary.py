"""summary.csv, with a row for each problem and setting."""

import math
from collections.abc import Iterator, Sequence

from cgplab.reporting.comparison import Comparison
from cgplab.reporting.descriptives import PAPERS_COLUMNS
from cgplab.reporting.measures import mean_objective
from cgplab.reporting.published import published_values
from cgplab.reporting.results import Results
from cgplab.reporting.tables.table import csv_of
from cgplab.store.cell import canonical

_WHERE_KNOWN = (
    *(f"published_{name}" for name in PAPERS_COLUMNS),
    "tuning_objective",
    "tuning_score",
    "confirmed_score",
)
_OF_THE_VERDICT = (
    *("measure", "estimate", "estimate_low", "estimate_high", "estimate_at_least"),
    *("success_rate", "success_low", "success_high", "ert_iterations", "ert_evaluations", "ert_seconds"),
    *("against", "effect_size", "effect_low", "effect_high", "p_value", "p_corrected"),
    "place",
)


def _paired_tests(comparison: Comparison) -> Iterator[tuple[object, dict[str, object]]]:
    """Each setting against the control, or else against the leader."""
    for paired_test in comparison.against_control or comparison.paired_tests:
        (chance, low, high), ranked, rival = paired_test.effect, paired_test.ranked, paired_test.rival
        if not comparison.against_control:
            chance, low, high, ranked, rival = 1 - chance, 1 - high, 1 - low, rival, ranked
        effect = {"effect_size": chance, "effect_low": low, "effect_high": high}
        yield (
            ranked,
            {"against": rival.title, **effect, "p_value": paired_test.p, "p_corrected": paired_test.corrected_p},
        )


def _rows(results: Results, comparisons: Sequence[Comparison]) -> Iterator[dict[str, object]]:
    published = published_values(results)
    for comparison in comparisons:
        paired_tests = dict(_paired_tests(comparison))
        for ranked in comparison.ranking:
            cell = ranked.cell
            row: dict[str, object] = {"problem": cell.problem, "label": cell.label, "kind": cell.kind}
            row |= {"params": canonical(cell.params), "measure": comparison.measure.name, **ranked.numbers}
            row["place"] = ranked.place or None
            row |= paired_tests.get(ranked, {}) | {
                f"published_{name}": text for name, text in published.get(cell, {}).items()
            }
            if study := results.study_of(cell):
                row |= {"tuning_objective": study["objective"], "tuning_score": study["score"]}
                row["confirmed_score"] = (
                    mean_objective(ranked.setting, study["objective"]) if len(ranked.setting) else None
                )
            yield {name: value for name, value in row.items() if not (isinstance(value, float) and math.isnan(value))}


def summary_of(results: Results, comparisons: Sequence[Comparison]) -> str:
    rows = list(_rows(results, comparisons))
    used = dict.fromkeys(name for row in rows for name in row)
    columns = ["problem", "label", "kind", "params", *PAPERS_COLUMNS, *(name for name in _WHERE_KNOWN if name in used)]
    columns = list(dict.fromkeys([*columns, *_OF_THE_VERDICT, *used]))
    return csv_of([columns, *([row.get(name) for name in columns] for row in rows)])

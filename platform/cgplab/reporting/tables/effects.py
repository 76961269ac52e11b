"""Tables of paired tests and effect sizes, and of success rates."""

from collections.abc import Iterator, Sequence

from cgplab.reporting.comparison import Comparison
from cgplab.reporting.measures import EFFORTS
from cgplab.reporting.notation import ABSENT, p_value
from cgplab.reporting.paired_tests import PairedTest
from cgplab.reporting.tables.table import ReportTable, Row, numeric, out_of, ranged

_EFFECT = (
    "The effect size is Vargha and Delaney's A: the chance that a run of the setting beats a run of the other, with "
    "0.5 for no difference. p is from Wilcoxon's two-sided signed-rank test, paired by seed, with Pratt's zeros. "
    "The correction is Bonferroni's, over all pairs of settings on all problems, since any of them could have led. "
    "Unless the outcome is better or worse, the interval is widened to include 0.5. Unsolved runs rank behind solved "
    "ones, by how close they came."
)
_COLUMNS = ("Setting", "Against", "Measure", "Seeds", "Effect size", "95% interval", "p", "Corrected p", "Outcome")


def _share(value: float | None) -> str:
    return ABSENT if value is None else f"{value:.2f}"


def _test_row(paired_test: PairedTest, measure: str) -> Row:
    return [
        *(paired_test.ranked.title, paired_test.rival.title, measure, numeric(paired_test.seeds)),
        *(numeric(paired_test.effect.chance, _share), ranged(paired_test.effect.low, paired_test.effect.high, _share)),
        *(numeric(paired_test.p, p_value), numeric(paired_test.corrected_p, p_value)),
        paired_test.outcome,
    ]


def _leader_rows(comparison: Comparison) -> list[Row]:
    return [_test_row(paired_test, comparison.measure.title) for paired_test in comparison.paired_tests]


def _control_rows(comparison: Comparison) -> list[Row]:
    return [_test_row(paired_test, comparison.measure.title) for paired_test in comparison.against_control]


def _success_rows(comparison: Comparison) -> Iterator[Row]:
    for ranked in comparison.featured if comparison.anything_solved or comparison.family.aims_to_solve else ():
        if "success_rate" in (numbers := ranked.numbers):
            yield [
                *(ranked.title, out_of(numbers["solved"], numbers["runs"]), numeric(numbers["success_rate"], _share)),
                ranged(numbers["success_low"], numbers["success_high"], _share),
                *(numeric(numbers.get(f"ert_{unit.name}")) for unit in EFFORTS),
            ]


def effect_tables(comparisons: Sequence[Comparison]) -> Iterator[ReportTable]:
    control, leader, success = (
        [(each.title, rows) for each in comparisons if (rows := list(rows_of(each)))]
        for rows_of in (_control_rows, _leader_rows, _success_rows)
    )
    yield ReportTable("control", "Each setting against the control", _EFFECT, _COLUMNS, control, 3)
    yield ReportTable("tests", "The leader against each setting", _EFFECT, _COLUMNS, leader, 3, folded=True)
    yield ReportTable(
        "success",
        "Success rates and expected running times",
        "The share of runs that solved the problem, with Clopper and Pearson's interval. ERT, the expected running "
        "time with restarts, is all that the runs spent divided by the number that were solved.",
        ["Setting", "Solved", "Success rate", "95% interval", *(f"ERT in {unit.name}" for unit in EFFORTS)],
        success,
        folded=True,
    )

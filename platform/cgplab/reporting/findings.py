"""All that a report says of which settings are better. Its tests share one risk of a false finding."""

from collections.abc import Callable
from dataclasses import dataclass

from cgplab.analysis.engines import Engine
from cgplab.analysis.levels import shared_levels
from cgplab.progress import tracked
from cgplab.reporting.choosing import check_measure
from cgplab.reporting.comparison import Comparison, compared
from cgplab.reporting.groups import groups_of
from cgplab.reporting.results import Results
from cgplab.reporting.suites import SuiteRanking, ranked_suite, suites_among


@dataclass(frozen=True)
class Findings:
    comparisons: list[Comparison]
    suites: list[SuiteRanking]


def findings_of(results: Results, engine: Engine, on_compared: Callable[[Comparison], None] | None = None) -> Findings:
    """`on_compared` gets each comparison as soon as it is complete."""
    check_measure(results)
    groups = list(groups_of(results))
    suites = list(suites_among(groups))
    paired_level, suite_level = shared_levels(
        [(max(map(len, each.costs.values()), default=0), len(each.competing)) for each in groups],
        [(len(suite.groups), len(suite.titles)) for suite in suites],
    )
    comparisons = {}
    for group in tracked(groups, "Comparing the settings on each problem"):
        comparisons[group] = compared(group, results.options, paired_level, engine)
        if on_compared:
            on_compared(comparisons[group])
    control = results.options.get("control")
    rankings = [ranked_suite(suite, comparisons, control, suite_level, engine) for suite in suites]
    return Findings(list(comparisons.values()), rankings)

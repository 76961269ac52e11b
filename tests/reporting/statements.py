"""What a report's cards and tables say, read as a user would. The calibration benchmark uses this too."""

import numpy as np
import pyarrow as pa

from cgplab.reporting.results import Results, SettingRuns
from cgplab.reporting.verdict import verdict_across, verdict_on
from reporting.synthetic import cell


def sized_results(gates, rng, **report):
    """Results ranked by gates, from problems × settings × seeds of them. Infinity is an unsolved run."""
    settings = []
    for problem, setting in np.ndindex(gates.shape[:2]):
        own = gates[problem, setting]
        solved, ones = np.isfinite(own), np.ones(len(own))
        runs = {"seed": np.arange(len(own)), "solved": solved, "active_nodes": np.where(solved, own, 5)}
        runs |= {"loss": ~solved * rng.integers(1, 4, len(own)) / 8}
        runs |= {"evaluations": ones, "seconds": ones, "extra": ["{}"] * len(own), "stop_reason": [""] * len(own)}
        settings.append(SettingRuns(cell(f"s{setting}", f"p{problem}", len(own)), pa.table(runs)))
    return Results("simulated", {"measure": "gates"} | report, settings, [], "")


def _chances_differ(chances):
    even = 1 / max(1, len(chances))
    return any(
        not each.interval[0] <= even <= each.interval[1] or (each.is_shown and not np.isclose(each.p_largest, even))
        for each in chances
    )


def _on_a_problem(comparison):
    yield verdict_on(comparison).standing == "clear"
    yield _chances_differ([ranked.chances for ranked in comparison.placed])
    for paired_test in comparison.paired_tests + comparison.against_control:
        yield paired_test.corrected_p < 0.05 or paired_test.outcome not in ("tie", "undecided")
        yield not paired_test.effect.low <= 0.5 <= paired_test.effect.high


def _across_problems(suite):
    yield verdict_across(suite).standing == "clear"
    yield suite.differ or _chances_differ(suite.chances)
    yield any(suite.is_significant(p) for place in range(len(suite.titles)) for p in suite.tests.nemenyi_p(place))


def tells_apart(findings):
    """Whether any card, test, interval of a difference or probability says that two settings differ."""
    return any(any(_on_a_problem(each)) for each in findings.comparisons) or any(
        any(_across_problems(each)) for each in findings.suites
    )

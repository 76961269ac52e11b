"""How the tests on one page share the 5% risk of a false finding, by Bonferroni's inequality."""

import math
from collections.abc import Sequence

from cgplab.analysis.wilcoxon import LEVEL


def least_paired_p(seeds: int) -> float:
    """That of a setting which wins on every seed."""
    return 2.0 ** (1 - seeds)


def least_friedman_p(problems: int, settings: int) -> float:
    """That of problems which all give the same order."""
    return math.exp((1 - problems) * math.lgamma(settings + 1))


def shared_levels(problems: Sequence[tuple[int, int]], suites: Sequence[tuple[int, int]]) -> tuple[float, float]:
    """The level of each paired test and of each suite's tests, from (seeds, settings) and (problems, settings).

    Half of the risk goes to the pairs of settings on all problems, and half to the suites. A test with too few seeds
    or problems ever to be significant cannot err, so it takes no share (Tarone, 1990).
    """
    pairs = sum(math.comb(settings, 2) for seeds, settings in problems if least_paired_p(seeds) < LEVEL)
    for_suites = LEVEL / 2 if pairs else LEVEL
    testable = sum(least_friedman_p(*suite) < for_suites for suite in suites)
    return (LEVEL / 2 if testable else LEVEL) / max(1, pairs), for_suites / max(1, testable)

"""How long a search takes to solve a problem, from runs of which a budget may have stopped some.

Every function takes what each run spent (iterations, evaluations or seconds) and whether it solved the problem.
"""

from dataclasses import dataclass

import numpy as np
import scipy

TAIL = 0.025
"""What a 95% interval leaves out on each side."""

_DRAWS = 2000
_RUNS_AT_ONCE = 1000
_TAIL_DOUBT = 1.0
"""The standard deviation of the logarithm of the factor by which the unseen tail may differ from the seen runs."""


@dataclass(frozen=True)
class MeanEstimate:
    """The mean effort to a solution, with its 95% interval."""

    at_least: float
    """The plain mean, which counts an unsolved run as far as it went."""
    low: float | None = None
    mean: float | None = None
    high: float | None = None
    """None where the runs cannot bound the mean from above."""


def _weighted_sums(columns: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """For each draw, the sums of the columns under one exponential weight for each run (Rubin's Bayesian bootstrap)."""
    blocks = np.split(columns, range(_RUNS_AT_ONCE, len(columns), _RUNS_AT_ONCE))
    return np.sum([rng.standard_exponential((_DRAWS, len(block))) @ block for block in blocks], axis=0)


def mean_effort(spent: np.ndarray, solved: np.ndarray, gave_up: bool = False) -> MeanEstimate:
    """Estimate the mean without assuming a distribution, since running times have longer tails than a few runs show.

    The runs get random weights, and so does one imagined run that stands for all that the sample missed. For the
    lower end, the imagined run takes no time and every unsolved run would have ended at once, so that end assumes
    nothing. For the upper end, the imagined run is the longest, and both it and the unsolved runs go on for a further
    time. That time is what a solution has cost so far, multiplied by a factor between about 1/7 and 7.

    There is no upper end once half of the runs are unsolved, nor if some `gave_up`, and so would never have ended.
    """
    plain, successes = float(spent.mean()), int(solved.sum())
    known = plain if successes == len(spent) else None
    if len(spent) < 2:
        return MeanEstimate(plain, mean=known)
    rng = np.random.default_rng(0)
    total, unsolved, weight = _weighted_sums(np.column_stack([spent, ~solved, np.ones(len(spent))]), rng).T
    imagined = rng.standard_exponential(_DRAWS)
    low = float(np.quantile(total / (weight + imagined), TAIL))
    # Every search needs some time to get going, and a run that is under way does not pay that again.
    searched = float((spent - spent.min()).sum())
    if gave_up or 2 * successes <= len(spent) or not searched:
        return MeanEstimate(plain, low, known)
    further = searched / rng.gamma(successes, size=_DRAWS) * rng.lognormal(0, _TAIL_DOUBT, _DRAWS)
    means = (total + unsolved * further + imagined * (spent.max() + further)) / (weight + imagined)
    mean = plain + (1 - successes / len(spent)) * searched / successes
    return MeanEstimate(plain, low, mean, float(np.quantile(means, 1 - TAIL)))


def expected_running_time(spent: np.ndarray, solved: np.ndarray) -> float:
    """What a solution costs if the search starts afresh after each failure. It is infinite if no run was solved."""
    return float(spent.sum() / solved.sum()) if solved.any() else np.inf


def success_interval(solved: np.ndarray) -> tuple[float, float]:
    """Clopper and Pearson's exact 95% interval for the share of runs that solve the problem."""
    successes, failures = int(solved.sum()), int((~solved).sum())
    low = scipy.special.betaincinv(successes, failures + 1, TAIL) if successes else 0
    high = scipy.special.betaincinv(successes + 1, failures, 1 - TAIL) if failures else 1
    return float(low), float(high)

"""How large a difference is, apart from whether it is significant."""

from bisect import bisect
from typing import NamedTuple

import numpy as np
import scipy

from cgplab.analysis.order import ranks_by
from cgplab.analysis.runtimes import TAIL

_STEPS = 2**40
"""Into which bisection divides the chances from 0 to 1."""


class Superiority(NamedTuple):
    chance: float
    low: float
    high: float


def superiority(first: np.ndarray, second: np.ndarray) -> Superiority:
    """Vargha and Delaney's A: the chance that a run of `first` scores higher than one of `second`, a tie counting half.

    The 95% interval is Newcombe's (2006, method 5). It holds every value that lies within 1.96 of its own standard
    errors of the estimate, so it keeps a width when one sample lies wholly above the other.
    """
    m, n = len(first), len(second)
    chance = float((ranks_by(np.concatenate([first, second]))[:m].mean() - (m + 1) / 2) / n)

    def standard_errors_above(step: int) -> float:
        value = step / _STEPS
        shape = (1 - value) / (2 - value) + value / (1 + value)
        variance = value * (1 - value) * (1 + ((m + n) / 2 - 1) * shape) / (m * n)
        return float((value - chance) / variance**0.5)

    z = float(scipy.special.ndtri(1 - TAIL))
    low = bisect(range(1, _STEPS), -z, key=standard_errors_above) / _STEPS
    high = (bisect(range(1, _STEPS), z, key=standard_errors_above) + 1) / _STEPS
    return Superiority(chance, low, high)


def median_interval(values: np.ndarray) -> tuple[float, float] | None:
    """Two of the values that enclose the true median with 95% confidence or more. Fewer than six values have none."""
    outside = int((scipy.special.bdtr(np.arange(len(values)), len(values), 0.5) <= TAIL).sum())
    ordered = np.sort(values)
    return (float(ordered[outside - 1]), float(ordered[-outside])) if outside else None

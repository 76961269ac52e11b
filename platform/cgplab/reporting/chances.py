"""What the Plackett–Luce model says of each setting, held to the order of the settings and to the tests."""

from dataclasses import dataclass

import numpy as np

from cgplab.analysis.chains import hpdi
from cgplab.analysis.ranking import chance_of_largest, in_order


@dataclass(frozen=True, eq=False)
class Chances:
    weights: np.ndarray
    """Chains × draws of the setting's weight."""
    p_best: float
    interval: tuple[float, float]
    p_largest: float
    is_shown: bool
    """Whether the page gives `p_largest`."""


def chances_of(weights: np.ndarray, places: np.ndarray, differ: bool) -> list[Chances]:
    """`weights` is chains × draws × settings, and `differ` tells whether a test has found a difference.

    The model knows nothing of the page's other comparisons, and one of two equal settings reaches a P(largest) of 0.95
    on every tenth problem. So until a test agrees, the page withholds it, and each interval includes an even chance.
    """
    best, largest = in_order(weights.mean(axis=(0, 1)), places), in_order(chance_of_largest(weights), places)
    found, even = [], 1 / len(places)
    for own, p_best, p_largest in zip(np.moveaxis(weights, 2, 0), best.tolist(), largest.tolist(), strict=True):
        low, high = hpdi(own)
        interval = (low, high) if differ else (min(low, even), max(high, even))
        found.append(Chances(own, p_best, interval, p_largest, differ or bool((places == 1).all())))
    return found

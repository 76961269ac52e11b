"""Wilcoxon's signed-rank test on runs paired by seed, with Pratt's treatment of zeros."""

import math

import numpy as np

from cgplab.analysis.order import ranks_by

LEVEL = 0.05
FLOOR = -1e110
"""Where scores that are not finite stand: level with each other, and below the rest."""

_MOST_EXACT = 50
"""The pairs that differ, up to which p is exact. Ties leave few of them, and the normal approximation then flatters."""


def floored(scores: np.ndarray) -> np.ndarray:
    return np.where(np.isfinite(scores), np.maximum(scores, FLOOR), FLOOR)


def _exact_p(signed: np.ndarray) -> float:
    """The share of all ways to sign these ranks whose sum is as far from zero."""
    halves = (2 * np.abs(signed)).astype(int)
    smaller = int(min(halves[signed > 0].sum(), halves[signed < 0].sum()))
    ways = np.zeros(smaller + 1)
    ways[0] = 1
    for rank in halves[halves <= smaller]:
        ways[rank:] += ways[:-rank].copy()
    return min(1.0, float(2 * ways.sum() / 2 ** len(signed)))


def _normal_p(signed: np.ndarray) -> float:
    """Under random signs, the variance of the sum is the sum of the squares, whatever the ties and zeros."""
    return math.erfc(abs(signed.sum()) / math.sqrt(2 * (signed**2).sum()))


def signed_rank(first: np.ndarray, second: np.ndarray) -> tuple[float, bool]:
    """The two-sided p-value, and whether the ranks favour `first`. Higher scores are better."""
    differences = floored(first) - floored(second)
    signed = (np.sign(differences) * ranks_by(np.abs(differences)))[differences != 0]
    p = _exact_p(signed) if len(signed) <= _MOST_EXACT else _normal_p(signed)
    return float(p), bool(signed.sum() > 0)

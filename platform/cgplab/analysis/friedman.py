"""Comparing settings over several problems by their ranks, as Demšar (2006) recommends.

The usual approximations flatter few problems and many ties. So both tests are permutation tests: if the settings are
equally good, each problem could as well have dealt its ranks to them in any other order.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import permutations

import numpy as np

_MOST_ENUMERATED = 50_000
"""The deals that one more problem may make of those so far, before random ones take the place of all."""
_RANDOM_DEALS = 20_000


def _all_deals(ranks: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
    """Each set of the settings' rank sums that can arise, and its chance; or None if they are too many."""
    settings = ranks.shape[1]
    sums = np.zeros((1, settings))
    chances: np.ndarray = np.ones(1)
    for row in ranks[np.ptp(ranks, axis=1) > 0]:
        if len(sums) * math.factorial(settings) > _MOST_ENUMERATED:
            return None
        deals = np.array(list(set(permutations(row.tolist()))))
        dealt = np.sort((sums[:, None] + deals).reshape(-1, settings))
        sums, same = np.unique(dealt, axis=0, return_inverse=True)
        chances = np.bincount(same.ravel(), np.repeat(chances / len(deals), len(deals)))
    return sums, chances


def _random_deals(ranks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The real deal is among them, which keeps the tests at their level."""
    rng, settings = np.random.default_rng(0), ranks.shape[1]
    shuffles = rng.permuted(np.tile(np.arange(settings, dtype=np.int32), (_RANDOM_DEALS, 1)), axis=1)
    sums = np.zeros(shuffles.shape)
    for row in ranks:
        sums += rng.permutation(row)[shuffles[rng.integers(_RANDOM_DEALS, size=_RANDOM_DEALS)]]
    sums[0] = ranks.sum(axis=0)
    return sums, np.full(_RANDOM_DEALS, 1 / _RANDOM_DEALS)


@dataclass(frozen=True)
class RankTests:
    ranks: np.ndarray
    """Problems × settings. The best setting on a problem has rank 1, and settings that tie share their ranks."""

    @cached_property
    def mean_ranks(self) -> np.ndarray:
        return np.asarray(self.ranks.mean(axis=0))

    @cached_property
    def _centred(self) -> np.ndarray:
        """Multiples of a half, so that their sums and squares are exact."""
        return np.asarray(self.ranks - (self.ranks.shape[1] + 1) / 2)

    @cached_property
    def _by_chance(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each deal: Friedman's statistic but for a factor, the widest gap between rank sums, and its chance."""
        sums, chances = _all_deals(self._centred) or _random_deals(self._centred)
        return (sums**2).sum(axis=1), np.ptp(sums, axis=1), chances

    @cached_property
    def friedman_p(self) -> float:
        """The p-value of Friedman's test that all settings are equally good."""
        squares, _, chances = self._by_chance
        return min(1.0, float(chances[squares >= (self._centred.sum(axis=0) ** 2).sum()].sum()))

    def _chance_of_gaps(self, gaps: np.ndarray) -> np.ndarray:
        _, widest, chances = self._by_chance
        return np.array([min(1.0, chances[widest >= gap].sum()) for gap in gaps])

    def nemenyi_p(self, setting: int) -> np.ndarray:
        """The p-values of one setting against each, by Nemenyi's test: the chance that any pair lies so far apart."""
        sums = self.ranks.sum(axis=0)
        return self._chance_of_gaps(np.abs(sums - sums[setting]))

    def critical_difference(self, level: float) -> float:
        """The widest gap between two mean ranks that is not significant in Nemenyi's test."""
        gaps = np.unique(self._by_chance[1])
        return float(gaps[self._chance_of_gaps(gaps) >= level].max() / len(self.ranks))

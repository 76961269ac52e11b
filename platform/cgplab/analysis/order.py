"""The one order of the runs on a problem, and the places of the settings that follow from it.

The report's cards, tables, tests and pictures, the summary that `run` prints and tuning all go by these functions.
Lower is better throughout, and what is equal stays equal: nothing here looks at a name, a column or a random number.
"""

from collections.abc import Sequence

import numpy as np

R2_DECIMALS = 9
"""An exact formula has an R² within 10⁻¹⁰ of 1. Digits beyond these are noise, and must not break a tie."""

_HUGE = 1e100
_MOST_STEPS = 300
_SAME_WEIGHT = 1e-9
"""The relative difference between two weights that rounding alone can make."""


def rounded(values: np.ndarray, decimals: int) -> np.ndarray:
    return np.asarray(np.clip(values, -_HUGE, _HUGE).round(decimals) + np.where(np.isinf(values), values, 0))


def run_costs(values: np.ndarray, counted: np.ndarray, shortfalls: np.ndarray) -> np.ndarray:
    """A number for each run that puts all the runs on a problem in order.

    First come the `counted` runs, at their values. The others did not solve the problem, so their values say nothing:
    they follow well behind, in the order of their shortfalls. A run that lacks the number it needs costs infinity.
    """
    costs = np.full(values.shape, np.inf)
    ahead, behind = counted & np.isfinite(values), ~counted & np.isfinite(shortfalls)
    costs[ahead] = np.clip(values[ahead], -_HUGE, _HUGE)
    gap = 4 * np.abs(costs[ahead]).max(initial=1)
    levels, steps = np.unique(shortfalls[behind], return_inverse=True)
    costs[behind] = gap * (1 + steps / max(1, 4 * len(levels)))
    return costs


class Rankings:
    """How each seed ranks the settings, from seeds × settings of costs. Its arrays are seeds × places, best first."""

    def __init__(self, costs: np.ndarray) -> None:
        self.order = np.argsort(costs, axis=1, kind="stable")
        """The settings. Those that tie stand in no meaningful order."""
        ordered, place = np.take_along_axis(costs, self.order, axis=1), np.arange(costs.shape[1])
        steps = ordered[:, 1:] != ordered[:, :-1]
        opens, closes = (np.pad(steps, ((0, 0), side), constant_values=True) for side in ((1, 0), (0, 1)))
        self.start = np.maximum.accumulate(np.where(opens, place, 0), axis=1)
        self.end = np.minimum.accumulate(np.where(closes, place + 1, len(place))[:, ::-1], axis=1)[:, ::-1]
        """With `start`, the range of the places that tie with this one."""
        self.contested = self.end < len(place)
        """Whether the setting in this place has beaten any other."""
        self.wins = np.bincount(self.order[self.contested], minlength=len(place))
        """For each setting, the seeds on which it has beaten any other."""

    @property
    def tied(self) -> np.ndarray:
        return np.asarray(self.end - self.start > 1)


def _weights(rankings: Rankings) -> np.ndarray:
    """The Plackett–Luce weights at the posterior's mode in log space, by Hunter's (2004) iteration.

    Unlike a sampler's, they are free of chance. Settings that tie leave the contest together, as in Efron (1977).
    """
    order, start, end = rankings.order, rankings.start, rankings.end
    seeds, settings = np.arange(len(order))[:, None], order.shape[1]
    staying = (end - np.arange(settings)) / (end - start)
    weights = np.full(settings, 1 / settings)
    left, passed, shared = np.zeros((3, len(order), settings + 1))
    for _ in range(_MOST_STEPS):
        left[:, :-1] = weights[order][:, ::-1].cumsum(axis=1)[:, ::-1]
        rates = rankings.contested / (staying * left[seeds, start] + (1 - staying) * left[seeds, end])
        passed[:, 1:], shared[:, 1:] = rates.cumsum(axis=1), (rates * staying).cumsum(axis=1)
        exposure = passed[seeds, start] + shared[seeds, end] - shared[seeds, start]
        before, weights = weights, (1 + rankings.wins) / (settings + np.bincount(order.ravel(), exposure.ravel()))
        weights /= weights.sum()
        if np.abs(weights / before - 1).max() < _SAME_WEIGHT / 100:
            break
    return weights


def places_by(keys: np.ndarray) -> np.ndarray:
    """The lowest key has place 1. Equal keys share the best of their places: 1, 1, 3."""
    return np.searchsorted(np.sort(keys), keys) + 1


def ranks_by(keys: np.ndarray) -> np.ndarray:
    """As `places_by`, but equal keys share the mean of their places: 1.5, 1.5, 3."""
    return np.asarray((places_by(keys) + np.searchsorted(np.sort(keys), keys, side="right")) / 2)


def paired_places(costs: np.ndarray) -> np.ndarray:
    """Each setting's place from seeds × settings of costs: by its chance to come first on a new seed."""
    weights = _weights(Rankings(costs))
    order = np.argsort(-weights)
    falls = weights[order][1:] < weights[order][:-1] * (1 - _SAME_WEIGHT)
    return np.asarray(places_by(np.append(0, falls.cumsum()))[np.argsort(order)])


def unpaired_places(costs: Sequence[np.ndarray]) -> np.ndarray:
    """For settings without a seed in common: by the mean rank of their runs among all runs."""
    ranks = np.split(ranks_by(np.concatenate(costs)), np.cumsum([len(own) for own in costs])[:-1])
    return places_by(np.array([own.mean() for own in ranks]))


def places_across(places: Sequence[np.ndarray]) -> np.ndarray:
    """From each problem's places to those over all the problems: by the mean rank."""
    return places_by(np.sum([ranks_by(own) for own in places], axis=0))

"""A weighted sample of rows, and a formula's loss and negative log-likelihood (NLL) on it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from cgpcore.compiler.arrays import Array
from cgpcore.formulas.algebra import Feature
from cgpcore.tasks.arrangement import conditions
from cgpcore.tasks.dataset import Dataset

EXACT, PRECISE = 1e-10, 1e-19
"""The shares of the squared error at which a formula counts as exact, and at which no other can be better."""

_ROUNDING = 1e-13
"""Errors below this share of the target's size are those of arithmetic, and tell no formula from another."""
_COARSEST_ROUNDING = 1e-8


@dataclass(frozen=True, eq=False)
class Sample:
    columns: Array
    """Features × rows."""
    y: Array
    weights: Array
    """Their mean is 1."""
    loss: str = "squared"
    """`squared`, `absolute`, `relative` or `log`; or `logistic`, where y is 0 or 1 and a formula gives log odds."""
    known: Sequence[Feature] = ()
    """The features as they are on all rows, if these are only some."""
    chooses_noise: bool = False
    """Whether the noise model is to be chosen from a formula's residuals, since no loss was given."""
    places: Array | None = None
    """Of these rows among the task's."""
    positions: Array | None = None
    """Of these rows in their series, if they form one."""

    def __len__(self) -> int:
        return len(self.y)

    def rows(self, chosen: Array) -> "Sample":
        weights = self.weights[chosen]
        columns = np.take(self.columns, chosen, axis=1)
        places, positions = (None if each is None else each[chosen] for each in (self.places, self.positions))
        y, weights = self.y[chosen], weights / weights.mean()
        return Sample(columns, y, weights, self.loss, self.features, self.chooses_noise, places, positions)

    def reweighted(self, factors: Array) -> "Sample":
        weights = self.weights * (factors / factors.max())
        return replace(self, weights=weights / weights.mean())

    @cached_property
    def features(self) -> Sequence[Feature]:
        return self.known or [
            Feature(column, bool(values.min() > 0), bool(((values == 0) | (values == 1)).all()))
            for column, values in enumerate(self.columns)
        ]

    @cached_property
    def logs(self) -> Array:
        """The logarithms of the features' sizes; 0 where a feature is 0."""
        return np.log(np.where(self.columns == 0, 1.0, np.abs(self.columns)))

    @cached_property
    def mean_logs(self) -> Array:
        return self.logs @ self.weights / len(self)

    @cached_property
    def _roots(self) -> Array:
        return np.sqrt(self.weights) / (np.abs(self.y) if self.loss == "relative" else 1.0)

    def mean_loss(self, values: Array) -> float:
        """The weighted mean of the loss, or infinity if it is not defined on some row."""
        if self.loss == "logistic":
            mean = self.weights @ (np.logaddexp(0, values) - self.y * values) / len(self)
        elif self.loss == "absolute":
            mean = self.weights @ np.abs(self.y - values) / len(self)
        else:
            residuals = self._roots * (np.log(self.y / values) if self.loss == "log" else self.y - values)
            mean = residuals @ residuals / len(self)
        return float(mean) if mean < math.inf else math.inf

    def nll(self, values: Array) -> float:
        """The negative log-likelihood of a row, up to a constant, so that all losses are on one scale."""
        mean = self.mean_loss(values)
        if self.loss == "logistic":
            return mean
        return math.log(mean + self.floor) * (1.0 if self.loss == "absolute" else 0.5)

    @cached_property
    def floor(self) -> float:
        """The loss that rounding alone may cause."""
        return self.mean_loss(self.y * (1 + self._rounding)) + 1e-300

    @cached_property
    def _rounding(self) -> float:
        """A feature that varies little for its size, such as a time stamp, leaves fewer digits to tell formulas by."""
        spans, sizes = np.ptp(self.columns, axis=1), np.abs(self.columns).max(axis=1)
        coarsest = float(np.max(sizes[spans > 0] / spans[spans > 0], initial=1.0))
        return min(max(_ROUNDING, 4 * math.ulp(1.0) * coarsest), _COARSEST_ROUNDING)

    @cached_property
    def best_constant(self) -> float:
        if self.loss == "log":
            return float(np.sign(self.y[0]) * np.exp(np.average(np.log(np.abs(self.y)), weights=self.weights)))
        if self.loss == "absolute":
            order = np.argsort(self.y)
            return float(self.y[order[np.searchsorted(self.weights[order].cumsum(), len(self) / 2)]])
        mean = float(np.average(self.y, weights=(self._roots / self._roots.max()) ** 2))
        return math.log((mean + 1e-9) / (1 - mean + 1e-9)) if self.loss == "logistic" else mean

    @cached_property
    def baseline(self) -> float:
        """The loss of the best constant."""
        return self.mean_loss(np.full(len(self), self.best_constant))

    @cached_property
    def is_weighted(self) -> bool:
        return bool(np.ptp(self.weights) > 0)

    def is_within(self, nll: float, share: float) -> bool:
        """Whether a formula of this NLL leaves at most this share of the best constant's squared error."""
        if self.loss == "logistic":
            return nll < share**0.25 * self.baseline
        least = self.nll(np.full(len(self), self.best_constant)) + 0.5 * math.log(share)
        return nll <= max(least, self.nll(self.y) + 1)

    def linearised(self, values: Array) -> tuple[Array, Array]:
        """Residuals and row factors for a reweighted Gauss–Newton step, which solves `factors * change ≈ residuals`."""
        if self.loss == "log":
            return self._roots * np.log(self.y / values), self._roots / values
        factors = self._roots
        if self.loss == "logistic":
            chance = probability(values)
            spread = np.sqrt(np.maximum(chance * (1 - chance), 1e-6))
            return factors * (self.y - chance) / spread, factors * spread
        if self.loss == "absolute":
            sizes = np.abs(self.y - values)
            factors = factors / np.sqrt(sizes + 0.05 * np.median(sizes) + self.floor)
        return factors * (self.y - values), factors


def _without_copies(sample: Sample) -> Sample:
    """Replicates that agree to the last digit are copies. They are one row, whose weight is the sum of theirs."""
    numbers = None if sample.loss == "logistic" else conditions(sample.columns.T)
    if numbers is None or not 3 < numbers.max() + 1 < 0.9 * len(sample):
        return sample
    first = np.unique(numbers, return_index=True)[1]
    if (sample.y != sample.y[first][numbers]).any():
        return sample
    return replace(sample, weights=np.bincount(numbers, sample.weights)[numbers]).rows(np.sort(first))


def training_samples(task: Dataset, loss: str, seed: int) -> list[Sample]:
    """One for each target. The loss `auto` is the squared one, under a noise model that is still to be chosen."""
    (x, y), places = task.split(seed)[0], task.sides(seed)[0]
    weights = np.ones(len(y)) if task.weights is None else task.weights[places]
    columns, targets, weights = np.ascontiguousarray(x.T), y.reshape(len(y), -1).T, weights / weights.mean()
    positions = None if task.positions is None else task.positions[places]
    chooses = loss == "auto" and not task.classes
    loss = "logistic" if task.classes else "squared" if chooses else loss
    return [_without_copies(Sample(columns, y.copy(), weights, loss, (), chooses, places, positions)) for y in targets]


def log_weights(y: Array) -> Array:
    """Row weights for a fit to log |y|. Noise ruins the logarithms of small values, so those count less."""
    return np.asarray(np.abs(y) / (np.abs(y) + 0.3 * np.median(np.abs(y)) + 1e-300))


def probability(log_odds: Array) -> Array:
    return 0.5 + 0.5 * np.tanh(log_odds / 2)


def class_probabilities(log_odds: Array) -> Array:
    """Rows × classes, from the log odds of the second of two classes, or of each class against the rest."""
    if log_odds.shape[1] == 1:
        log_odds = np.hstack([-log_odds, log_odds])
    logs = -np.logaddexp(0, -np.clip(log_odds, -1e300, 1e300))
    shares = np.exp(logs - logs.max(axis=1, keepdims=True))
    return np.asarray(shares / shares.sum(axis=1, keepdims=True))

"""Residuals that depend on each other, and so are less evidence than their number suggests.

Replicates may share an error of their condition, which is a random effect. The conditions' errors may be correlated
along a series, as an autoregression of order 1 whose correlation falls by a factor e over its *reach*.
"""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np

from cgpcore.compiler.arrays import Array
from cgpcore.tasks.arrangement import SHORTEST_SERIES, conditions

_REACHES = 40


class Means(NamedTuple):
    """The residuals by condition."""

    scaled: Array
    """Each condition's mean, over the root of its `shape`."""
    shape: Array
    """The variances of the means, up to a common factor."""
    within: float
    """The variance among replicates."""


class Layout:
    """Rows grouped into conditions, which are numbered along the series if there is one."""

    def __init__(self, x: Array, positions: Array | None) -> None:
        found = conditions(x)
        self.rows, numbers = len(x), np.arange(len(x)) if found is None else found
        self.count = int(numbers.max()) + 1
        self.gaps: Array | None = None
        """From each condition to the next, in rows."""
        if positions is not None and self.count >= SHORTEST_SERIES:
            places = np.full(self.count, np.inf)
            np.minimum.at(places, numbers, positions)
            order = np.argsort(places, kind="stable")
            numbers, self.gaps = np.argsort(order)[numbers], np.maximum(np.diff(places[order]), 1)
        self.numbers, self.sizes = numbers, np.bincount(numbers)

    @property
    def has_replicates(self) -> bool:
        return self.count < self.rows

    def sums(self, values: Array) -> Array:
        return np.bincount(self.numbers, values, self.count)

    def means(self, residuals: Array) -> Means:
        means = self.sums(residuals) / self.sizes
        if not self.has_replicates:
            return Means(means, np.ones(self.count), 0.0)
        within = float(np.sum((residuals - means[self.numbers]) ** 2)) / (self.rows - self.count)
        shared = max(0.0, float(np.mean(means**2 - within / self.sizes)))
        shape = shared + within / self.sizes + 1e-300
        shape /= shape.mean()
        return Means(means / np.sqrt(shape), shape, within)

    @cached_property
    def reaches(self) -> Array:
        """Those that are tried: from next to no correlation to that of a random walk."""
        assert self.gaps is not None
        return np.geomspace(0.3 * np.median(self.gaps), 2 * self.gaps.sum(), _REACHES)

    @cached_property
    def _by_gap(self) -> tuple[Array, Array, Array, Array]:
        """Each gap's place among the distinct ones; their correlations and precisions; and the log-determinants."""
        assert self.gaps is not None
        distinct, places, counts = np.unique(self.gaps, return_inverse=True, return_counts=True)
        correlations = np.exp(-distinct / self.reaches[:, None])
        return places, correlations, 1 / (1 - correlations**2), np.log1p(-(correlations**2)) @ counts

    def serial_gain(self, scaled: Array) -> float:
        """The nats by which the best reach describes the conditions' means more briefly than independence does."""
        if self.gaps is None or not scaled[1:] @ scaled[:-1] > 0:
            return 0.0
        places, correlations, precisions, determinants = self._by_gap
        now, before = scaled[1:], scaled[:-1]
        own, mixed, earlier = (np.bincount(places, each) for each in (now * now, now * before, before * before))
        squares = scaled[0] ** 2 + (precisions * (own - correlations * (2 * mixed - correlations * earlier))).sum(1)
        shares = np.maximum(squares / (scaled @ scaled), 1e-12)
        return max(0.0, -0.5 * float(np.min(self.count * np.log(shares) + determinants)))

    def whitened(self, columns: Array, reach: float) -> tuple[Array, float]:
        """Conditions × columns without the correlation of this reach, and the log-determinant of that correlation."""
        if self.gaps is None or not reach:
            return columns, 0.0
        correlations = np.exp(-self.gaps / reach)[:, None]
        news = (columns[1:] - correlations * columns[:-1]) / np.sqrt(1 - correlations**2)
        return np.vstack([columns[:1], news]), float(np.log1p(-(correlations**2)).sum())

    def correlated_products(self, columns: Array, reach: float) -> Array:
        """AᵀRA for A of conditions × columns and the correlation matrix R, which is never made."""
        if self.gaps is None or not reach:
            return np.asarray(columns.T @ columns)
        carried, factors = columns.copy(), np.exp(-np.append(np.inf, self.gaps) / reach)[:, None]
        for step in 2 ** np.arange(math.ceil(math.log2(self.count))):  # A prefix scan (Hillis and Steele 1986).
            carried[step:] += factors[step:] * carried[:-step]
            factors[step:] = factors[step:] * factors[:-step]
        lower = columns.T @ carried
        return np.asarray(lower + lower.T - columns.T @ columns)

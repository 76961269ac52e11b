"""Transforms of the target and features that make a law simpler, such as y² for a root or 1/y for a quotient."""

import math
from typing import NamedTuple

import numpy as np

from cgpcore.compiler.arrays import Array
from cgpcore.formulas.algebra import (
    ONE,
    Sum,
    add,
    alone,
    call,
    constant,
    constant_part,
    multiply,
    power,
    scaled,
    substituted,
)
from cgpcore.formulas.autodiff import values_of
from cgpcore.formulas.losses import Sample

_POWERS = {"square": 2.0, "reciprocal": -1.0, "reciprocal square": -2.0, "root": 0.5}
_INVERSES = {
    "log": ("exp", np.exp),
    "exp": ("log", np.log),
    "reciprocal exp": ("log", np.log),
    "sin": ("asin", np.arcsin),
}

_NARROW, _LARGEST_LOGARITHM = 0.02, 100
_LEAST_SHARE = 0.85
"""Noise may carry some targets out of a transform's domain. It is used if this share of them remains."""


def _transformed(name: str, y: Array) -> tuple[Array, Array]:
    """The new target, NaN outside the domain, and its derivative by the old."""
    if name in _POWERS:
        new = np.where((y > 0) | (name == "reciprocal"), y, np.nan) ** _POWERS[name]
        return new, new / y
    if name == "log":
        return np.log(y), 1 / y
    if name in ("exp", "reciprocal exp"):
        is_usable = (np.abs(y) < _LARGEST_LOGARITHM) & (np.ptp(y) < _LARGEST_LOGARITHM)
        return (np.exp(np.where(is_usable, y if name == "exp" else -y, np.nan)),) * 2
    return np.sin(np.where(np.abs(y) < np.pi / 2, y, np.nan)), np.cos(y)


class Transform(NamedTuple):
    """The new target is function(y / factor), and the new features are `columns`."""

    function: str = ""
    """A key of `_POWERS` or `_INVERSES`, or "" for none."""
    factor: Sum = ONE
    columns: tuple[Sum, ...] = ()
    """Formulas of the features, which take their place. With none, the features stay."""

    @property
    def is_identity(self) -> bool:
        return self == Transform()

    def needs(self) -> set[str]:
        """The functions that undo the transform."""
        return {_INVERSES[self.function][0]} if self.function in _INVERSES else set()

    def apply(self, sample: Sample) -> Sample | None:
        """Weights keep errors counting as they did (the delta method). None if too many rows leave the domain."""
        if self.is_identity:
            return sample
        columns = np.array([values_of(each, sample.columns) for each in self.columns] or sample.columns)
        factor = values_of(self.factor, sample.columns)
        if sample.loss == "logistic":
            return Sample(columns, sample.y, sample.weights, sample.loss) if np.isfinite(columns).all() else None
        y, slope = _transformed(self.function, sample.y / factor) if self.function else (sample.y / factor, 1.0)
        roots = np.abs(factor / slope) / (np.abs(sample.y) if sample.loss in ("relative", "log") else 1.0)
        kept = np.flatnonzero((np.abs(y) < 1e140) & (roots > 0) & (roots < np.inf) & np.isfinite(columns).all(axis=0))
        if len(kept) < _LEAST_SHARE * len(sample) or not np.ptp(y[kept]) > 1e-140:
            return None
        seen = Sample(columns, y, sample.weights, known=() if self.columns else sample.features)
        return seen.rows(kept).reweighted((roots[kept] / roots[kept].max()) ** 2)

    def invert(self, formula: Sum) -> Sum:
        """A formula for the transformed target as one for the real target."""
        if self.columns:
            formula = substituted(formula, self.columns)
        if self.function in _POWERS:
            formula = power(formula, 1 / _POWERS[self.function])
        elif self.function:
            formula = scaled(call(*_INVERSES[self.function], formula), -1 if self.function == "reciprocal exp" else 1)
        return formula if self.factor == ONE else multiply(self.factor, formula)


def signed(transform: Transform, sample: Sample) -> Transform:
    """With the factor's sign such that the transform gets mostly positive numbers."""
    if "exp" in transform.function:
        return transform
    is_negative = np.median(sample.y / values_of(transform.factor, sample.columns)) < 0
    return transform._replace(factor=scaled(transform.factor, -1)) if transform.function and is_negative else transform


def without_offsets(sample: Sample) -> Transform:
    """A feature that varies little beside its size, such as a time stamp, counts from a round value near its least."""
    columns = []
    for feature, low, high in zip(sample.features, sample.columns.min(axis=1), sample.columns.max(axis=1), strict=True):
        offset = round(float(low), -math.ceil(math.log10(high - low))) if 0 < high - low < _NARROW * abs(low) else 0
        columns.append(add(alone(feature), constant(-offset)))
    return Transform(columns=tuple(columns)) if any(map(constant_part, columns)) else Transform()

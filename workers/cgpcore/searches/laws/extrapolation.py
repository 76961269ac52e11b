"""A penalty for formulas with poles or extreme values between the rows or a little beyond them."""

import numpy as np

from cgpcore.compiler.arrays import Array
from cgpcore.formulas.algebra import Feature, Sum, parts
from cgpcore.formulas.autodiff import values_of
from cgpcore.formulas.losses import Sample

_PROBES, _MEDIAN_ROWS = 300, 1000
_BEYOND = 0.3
"""How far past a feature's range the probes go, as a share of it, with 100 rows. More rows leave less unseen."""
_FEW_ROWS = 25
_MARGIN = 1.5
"""A value is penalised if it is further from the target's range than this many times that range."""


class ExtrapolationCheck:
    """Made-up rows: points between two real ones, and real ones with one feature at or past the end of its range."""

    def __init__(self, sample: Sample, rng: np.random.Generator) -> None:
        columns = sample.columns
        count = max(_PROBES, 8 * len(columns))
        first, second, third = (columns[:, rng.integers(len(sample), size=count)] for _ in range(3))
        low, high = columns.min(axis=1), columns.max(axis=1)
        two_valued = ((columns == low[:, None]) | (columns == high[:, None])).all(axis=1)
        between = first + (second - first) * rng.random(count) * ~two_valued[:, None]
        # One far value at the low end says nothing of how far the feature may go at the high end, and the reverse.
        spans = np.minimum(high - low, 3 * np.abs(np.stack([low, high]) - np.median(columns[:, :_MEDIAN_ROWS], axis=1)))
        below, above = min(0.5, _BEYOND * (100 / len(sample)) ** 0.5) * spans * ~two_valued
        # A feature that is never negative is taken to stay so.
        ends = np.stack([np.where(low >= 0, np.maximum(low - below, 0.7 * low), low - below), high + above])
        moved = np.arange(count) % len(columns)
        third[moved, np.arange(count)] = ends[np.arange(count) // len(columns) % 2, moved]
        self._columns: Array = np.hstack([between, third])
        self._few_rows_penalty = min(1.0, _FEW_ROWS / len(sample))
        span = np.ptp(sample.y) if sample.loss != "logistic" else 1e3
        self._bounds = sample.y.min() - _MARGIN * span, sample.y.max() + _MARGIN * span

    def _has_pole(self, formula: Sum) -> bool:
        sums = (part for part in parts(formula) if isinstance(part, Sum))
        for base in {base for each in sums for term in each.terms for base, exponent in term.factors if exponent < 0}:
            if not (isinstance(base, Feature) and base.positive):
                values = values_of(base, self._columns)
                if values.min() <= 0 <= values.max():
                    return True
        return False

    def penalty(self, formula: Sum) -> float:
        """What is added to its NLL. It is a preference: a formula that is far more accurate still wins."""
        values = values_of(formula, self._columns)
        between, beyond = np.split(np.isfinite(values), 2)
        if not between.all() or self._has_pole(formula):
            return 0.3 + self._few_rows_penalty
        if not beyond.all():
            return 0.03 + self._few_rows_penalty
        is_bounded = self._bounds[0] <= values.min() and values.max() <= self._bounds[1]
        return 0.0 if is_bounded else 0.02 + self._few_rows_penalty / 2

"""Regression problems whose true formula is known, and whose rows or noise are drawn anew for each seed."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from cgpcore.compiler.arrays import Array
from cgpcore.expressions.expression import Expression
from cgpcore.expressions.parsing import parse
from cgpcore.expressions.written import TARGET_FUNCTIONS
from cgpcore.tasks.dataset import Dataset, Rows

_TRAINING, _TEST, _NOISE, _PROBES = range(1, 5)
"""A seed has a stream of random numbers for each, so that a change to one leaves the others as they were."""

_PROBE_ROWS, _TOLERANCE, _AGREEING_SHARE = 1000, 1e-4, 0.99


def _stream(seed: int, purpose: int) -> np.random.RandomState:
    """NumPy promises that this generator's numbers never change."""
    return np.random.RandomState([seed, purpose])


@dataclass(frozen=True)
class UniformSample:
    """The field's U[low, high, rows], with a range for each variable."""

    ranges: tuple[tuple[float, float], ...]
    rows: int

    def points(self, rng: np.random.RandomState) -> Array:
        low, high = np.array(self.ranges).T
        return rng.uniform(low, high, (self.rows, len(self.ranges)))


@dataclass(frozen=True)
class GridSample:
    """The field's E[low, high, step]: every combination of evenly spaced values, which is the same for each seed."""

    ranges: tuple[tuple[float, float], ...]
    steps: tuple[float, ...]

    @property
    def _counts(self) -> list[int]:
        """The high end is included, though 0.3 / 0.1 falls just short of 3."""
        spans = ((high - low) / step for (low, high), step in zip(self.ranges, self.steps, strict=True))
        return [math.floor(min(span, 2.0**62) + 1e-9) + 1 for span in spans]

    @property
    def rows(self) -> int:
        return math.prod(self._counts)

    def points(self, rng: np.random.RandomState) -> Array:
        axes = []
        for (low, _), step, count in zip(self.ranges, self.steps, self._counts, strict=True):
            values = low + step * np.arange(count)
            axes.append(np.where(np.abs(values) < 1e-9 * step, 0.0, values))  # A protected division tells 1e-17 from 0.
        return np.column_stack([values.ravel() for values in np.meshgrid(*axes, indexing="ij")])


Sample = UniformSample | GridSample


@dataclass(frozen=True, eq=False)
class KnownFormula(Dataset):
    """A table that a known formula made. Each seed adds noise of its own to the training targets."""

    formula: str = field(kw_only=True)
    """As an expression is stored, over `x0, x1, …`. It is there to judge results, and no search reads it."""
    noise: float = field(default=0.0, kw_only=True)
    """The standard deviation of Gaussian noise, as a share of the targets' root mean square, as in SRBench."""
    keeps_related_rows: bool = False

    def true_values(self, x: Array) -> Array:
        return parse(self.formula, len(self.features), TARGET_FUNCTIONS).values(x)

    def exact_split(self, seed: int) -> tuple[Rows, Rows]:
        """The seed's training and test rows, before any noise."""
        return super().split(seed)

    def split(self, seed: int) -> tuple[Rows, Rows]:
        (x, y), test = self.exact_split(seed)
        if self.noise:
            y = y + _stream(seed, _NOISE).normal(0, self.noise * np.sqrt(np.mean(y**2)), len(y))
        return Rows(x, y), test

    def identity(self) -> tuple[list[Array], list[Any]]:
        arrays, facts = super().identity()
        return arrays, [*facts, self.formula, self.noise]

    @np.errstate(all="ignore")
    def is_recovered_by(self, found: Expression) -> bool:
        """Whether a formula has the true values also far from the data, where a mere approximation does not.

        Each value of a training row is stretched by a factor from a half to two. A few rows may disagree, since
        near a pole the last digits of a constant matter.
        """
        rng = _stream(0, _PROBES)
        x = self.rows.x[rng.randint(len(self.rows.y), size=_PROBE_ROWS)]
        x = x * 2 ** rng.uniform(-1, 1, x.shape)
        wanted = self.true_values(x)
        agrees = np.isclose(found.values(x), wanted, _TOLERANCE, _TOLERANCE * self.rows.y.std())
        return bool(agrees[np.isfinite(wanted)].mean() >= _AGREEING_SHARE)


@dataclass(frozen=True, eq=False)
class SampledFormula(KnownFormula):
    """Each seed draws its own rows. `rows` holds the training rows of seed 0, for their sizes and for checks."""

    sample: Sample = field(kw_only=True)
    test_sample: Sample = field(kw_only=True)

    @classmethod
    def of(
        cls, formula: str, features: tuple[str, ...], target: str, sample: Sample, test_sample: Sample
    ) -> "SampledFormula":
        x = sample.points(_stream(0, _TRAINING))
        rows = Rows(x, parse(formula, len(features), TARGET_FUNCTIONS).values(x))
        return cls(rows, features, target, 0.0, formula=formula, sample=sample, test_sample=test_sample)

    def _drawn(self, sample: Sample, rng: np.random.RandomState) -> Rows:
        x = sample.points(rng)
        y = self.true_values(x)
        if len(undefined := np.flatnonzero(~np.isfinite(y))):
            point = ", ".join(f"{name} = {value:g}" for name, value in zip(self.features, x[undefined[0]], strict=True))
            raise ArithmeticError(f"the formula is not finite at {point}")
        return Rows(x, y)

    def exact_split(self, seed: int) -> tuple[Rows, Rows]:
        rng = _stream(seed, _TRAINING)
        x, y = self._drawn(self.sample, rng)
        order = rng.permutation(len(y))  # Searches take the first rows for a random sample, and a grid's are not.
        return Rows(x[order], y[order]), self._drawn(self.test_sample, _stream(seed, _TEST))

    def identity(self) -> tuple[list[Array], list[Any]]:
        """The recipe and not the rows, whose last digits may depend on the CPU."""
        return [], [self.features, self.formula, self.noise, vars(self.sample), vars(self.test_sample)]

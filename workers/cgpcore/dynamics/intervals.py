"""Prediction intervals of a simulation, by the delta method: for the noise, the constants and the start."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from cgpcore.compiler.arrays import Array
from cgpcore.dynamics.series import Series
from cgpcore.dynamics.simulator import trajectories
from cgpcore.expressions.expression import Expression
from cgpcore.formulas.distributions import t_quantile
from cgpcore.formulas.uncertainty import SHIFT

_NUDGE = 1e-6


@dataclass(frozen=True)
class UncertainRates:
    """The arrays have a number for each state."""

    expression: Expression
    shifted: Sequence[Expression]
    """Copies whose changes of the constants have outer products that add up to `SHIFT`² times their covariance."""
    sizes: Array
    least_scatter: Array
    relative_scatter: Array
    """A measurement's variance is the sum of the squares of the least scatter and of this share of its value."""
    degrees_of_freedom: float

    def _path(self, expression: Expression, series: Series, start: Array) -> Array:
        return trajectories(expression, series, start[None], self.sizes)

    def _noise(self, values: Array) -> Array:
        return np.asarray(np.hypot(self.least_scatter, self.relative_scatter * values))

    def _shifts(self, start: Array, measured: Series) -> Iterator[tuple[Expression, Array]]:
        """Each shifted system with the start that then suits the measured rows, and the start's own errors."""
        path, nudges = self._path(self.expression, measured, start), np.diag(_NUDGE * self.sizes)

        def change(expression: Expression, moved: Array) -> Array:
            return np.nan_to_num((self._path(expression, measured, moved) - path) / self._noise(path)).ravel()

        by_nudge = np.column_stack([change(self.expression, start + nudge) for nudge in nudges])
        left, singular, directions = np.linalg.svd(by_nudge, full_matrices=False)
        errors = np.divide(directions, singular[:, None], where=singular[:, None] > 0, out=0 * directions) @ nudges
        yield from ((each, start - change(each, start) @ left @ errors) for each in self.shifted)
        yield from ((self.expression, start + SHIFT * error) for error in errors)

    @np.errstate(all="ignore")
    def half_widths(self, course: Series, start: Array, measured: Series | None, level: float) -> Array:
        """Rows × states: how far from the simulation of one series new measurements lie with this probability.

        `measured` has the rows that the start was taken from, which begin where the course does. Without them the
        start is exact.
        """
        values = self._path(self.expression, course, start)
        widths = self._noise(values)
        for each, moved in self._shifts(start, measured) if measured else ((each, start) for each in self.shifted):
            widths = np.hypot(widths, (self._path(each, course, moved) - values) / SHIFT)
        return np.asarray(t_quantile(level, self.degrees_of_freedom) * widths)

"""Bounded nonlinear least squares from many starts at once.

The method is Levenberg–Marquardt with variable projection (Golub and Pereyra, 1973): the constants in which the form
is linear are not damped, and are solved for exactly after each step.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from cgpcore.compiler.arrays import Array
from cgpcore.expressions.forms import Form
from cgpcore.searches.forms.derivatives import constants_under, linear_constants, values_and_slopes, values_of_steps

_SINGULAR = 1e-14
_ROUNDING = 1e-15
_MANY_PARAMETERS = 100
"""Beyond these the normal equations are solved, which is less precise than an SVD and ten times as fast."""


class Points(NamedTuple):
    """Sets of parameters, each with the problem as it is linearised there."""

    parameters: Array
    """Sets × parameters."""
    costs: Array
    """The sums of squares, which are infinite where the form is undefined on some row."""
    systems: Array
    """Sets × equations × (parameters + 1): the Jacobian and then the residuals, with their rows compressed by QR."""

    def where(self, chosen: Array, others: "Points") -> "Points":
        pairs = zip(self, others, strict=True)
        return Points(*(np.where(chosen.reshape(-1, *[1] * (a.ndim - 1)), a, b) for a, b in pairs))


@dataclass(frozen=True, eq=False)
class LeastSquares:
    form: Form
    columns: Array
    """Variables × rows."""
    y: Array
    roots: Array
    """What each row's residual is multiplied by."""
    group: Array
    """Each row's."""
    places: Array
    """Groups × constants: the number of each one's parameter. A constant that the groups share has one for all."""
    bounds: Array
    """The constants' lower bounds, and their upper ones."""
    spend: Callable[[int], None]
    """It is told of each pass over the rows."""
    in_logs: bool = False
    """Whether a residual is the logarithm of a ratio."""

    def on(self, rows: Array) -> "LeastSquares":
        """On these rows, as one group."""
        places, columns = np.arange(len(self.form.constants))[None], self.columns[:, rows]
        group = np.zeros(len(rows), int)
        return replace(self, columns=columns, y=self.y[rows], roots=self.roots[rows], group=group, places=places)

    def sharing(self, shared: Array) -> "LeastSquares":
        """With one parameter for each of these constants, and one for each group for the others."""
        counts = np.where(shared, 1, len(self.places))
        return replace(self, places=counts.cumsum() - counts + np.outer(np.arange(len(self.places)), ~shared))

    def packed(self, values: Array) -> Array:
        """The parameters, from values as groups × constants."""
        parameters = np.zeros(len(self.constant_of))
        parameters[self.places] = values
        return parameters

    @cached_property
    def constant_of(self) -> Array:
        """For each parameter."""
        return np.unique(self.places, return_index=True)[1] % max(1, self.places.shape[1])

    @cached_property
    def members(self) -> list[Array]:
        """The rows of each group."""
        return [np.flatnonzero(self.group == each) for each in range(len(self.places))]

    @cached_property
    def by_group(self) -> list["LeastSquares"]:
        return [self] if len(self.places) == 1 else [self.on(rows) for rows in self.members]

    @cached_property
    def linear(self) -> Array:
        """Marks the parameters that are solved for exactly."""
        return np.asarray(linear_constants(self.form)[self.constant_of] & (not self.in_logs))

    @cached_property
    def floor(self) -> float:
        """The cost that rounding alone may cause."""
        return float(np.sum((_ROUNDING * self.roots * (1 if self.in_logs else self.y)) ** 2)) + 1e-300

    def margin(self, cost: float) -> float:
        """By how much two costs near this one must differ to be those of different minima."""
        return 1e-8 * cost + 4 * math.sqrt(cost * self.floor) + 100 * self.floor if cost < math.inf else 0.0

    @cached_property
    def _under(self) -> list[frozenset[int]]:
        return constants_under(self.form)

    def _inputs(self, parameters: Array) -> list[Array]:
        own = (each[self.group] if each[0] != each[-1] else each[:1] for each in self.places.T)
        return [*self.columns, *(parameters[:, each] for each in own)]

    def values(self, parameters: Array) -> Array:
        """Sets × rows."""
        values = values_of_steps(self.form, self._inputs(parameters))[self.form.expression.roots[0]]
        return np.broadcast_to(values, (len(parameters), len(self.y)))

    def _rows(self, parameters: Array) -> Array:
        """Sets × (constants + 1) × rows: the derivatives and then the residuals, with the rows' weights."""
        values, slopes = values_and_slopes(self.form, self._inputs(parameters), self._under)
        rows = np.empty((len(parameters), len(slopes) + 1, len(self.y)))
        factors = self.roots / values if self.in_logs else self.roots
        for constant, slope in enumerate(slopes):
            rows[:, constant] = slope * factors
        np.copyto(rows[:, :-1], 0.0, where=~np.isfinite(rows[:, :-1]))  # As that of x**b by b, where x is 0.
        rows[:, -1] = self.roots * (np.log(self.y / values) if self.in_logs else self.y - values)
        return rows

    def jacobian(self, parameters: Array) -> Array:
        """Rows × parameters, without weights."""
        slopes = replace(self, roots=np.ones(len(self.y)), in_logs=False)._rows(parameters[None])[0, :-1]
        jacobian = np.zeros((len(self.y), len(parameters)))
        np.put_along_axis(jacobian, self.places[self.group], slopes.T, axis=1)
        return jacobian

    def at(self, parameters: Array) -> Points:
        self.spend(len(parameters))
        parameters = parameters.clip(*self.bounds[:, self.constant_of])
        rows, blocks = self._rows(parameters), []
        for places, members in zip(self.places, self.members, strict=True):
            own = rows if len(self.places) == 1 else rows[:, :, members]
            triangles = np.asarray(np.linalg.qr(own.mT, mode="r"))
            blocks.append(np.zeros((*triangles.shape[:2], parameters.shape[1] + 1)))
            blocks[-1][:, :, [*places, -1]] = triangles
        systems = np.concatenate(blocks, axis=1)
        is_defined = np.isfinite(systems).all(axis=(1, 2))
        systems[~is_defined] = 0.0
        return Points(parameters, np.where(is_defined, np.sum(systems[:, :, -1] ** 2, axis=1), np.inf), systems)

    def movable(self, points: Points) -> Array:
        """Marks the parameters that no bound holds back."""
        low, high = self.bounds[:, self.constant_of]
        pull = np.einsum("sep,se->sp", points.systems[:, :, :-1], points.systems[:, :, -1])
        return np.asarray(~((points.parameters <= low) & (pull <= 0) | (points.parameters >= high) & (pull >= 0)))

    def _step(self, points: Points, moved: Array, damping: Array | None = None) -> tuple[Array, Array]:
        """The Gauss–Newton step of the parameters that are `moved`, and the fall of the cost that it promises."""
        jacobian, residuals = points.systems[:, :, :-1] * moved[:, None], points.systems[:, :, -1:]
        sizes = _sizes(jacobian)
        scaled = matrix = jacobian / sizes[:, None]
        if damping is not None:
            diagonal = np.minimum(damping / sizes, 1e100)[:, None] * np.eye(sizes.shape[1])
            matrix = np.concatenate([scaled, diagonal], axis=1)
        if sizes.shape[1] <= _MANY_PARAMETERS:
            step = np.linalg.pinv(matrix, rcond=_SINGULAR)[:, :, : scaled.shape[1]] @ residuals
        else:
            normal = matrix.mT @ matrix + _SINGULAR * np.eye(sizes.shape[1])
            step = np.linalg.solve(normal, scaled.mT @ residuals)
        change = scaled @ step
        return step[:, :, 0] / sizes, np.sum(change * (2 * residuals - change), axis=(1, 2))

    def projected(self, parameters: Array) -> Points:
        """With the best values of the linear parameters."""
        points = self.at(parameters)
        if not self.linear.any():
            return points
        solved = self.at(points.parameters + self._step(points, self.linear & self.movable(points))[0])
        return solved.where(solved.costs <= points.costs, points)

    def descended(self, parameters: Array, steps: int, tolerance: float = 1e-15, projects: bool = True) -> Points:
        """After so many steps, or once no step promises to save this share of any set's cost."""
        placed = self.projected if projects else self.at
        points, is_damped = placed(parameters), ~self.linear if projects else np.ones_like(self.linear)
        damping, sizes = np.full(len(parameters), 0.03), np.zeros(parameters.shape)
        has_failed, is_done = np.zeros(len(parameters), bool), points.costs == np.inf
        for _ in range(steps if parameters.size else 0):
            # A parameter whose effect fades would otherwise be let run off to infinity.
            sizes = np.maximum(0.7 * sizes, _sizes(points.systems[:, :, :-1]))
            step, promised = self._step(points, self.movable(points), damping[:, None] * sizes * is_damped)
            is_done |= (promised <= tolerance * points.costs + 1e-3 * self.floor) & has_failed
            if is_done.all():
                break
            trial = placed(points.parameters + step)
            has_failed = ~(trial.costs < (1 - tolerance) * points.costs)
            points = trial.where(trial.costs < points.costs, points)
            damping = (damping * np.where(has_failed, 3.0, 0.3)).clip(1e-12, 1e12)
        return points

    def drifting(self, parameters: Array) -> list[int]:
        """The constants that move on. There are none within a small share of a standard error of a minimum."""
        point = self.at(parameters[None])
        negligible = 1e-4 * point.costs[0] / len(self.y) + 100 * self.floor
        if not parameters.size or self._step(point, self.movable(point))[1][0] <= negligible:
            return []
        later = self.descended(point.parameters, 30)
        if point.costs[0] - later.costs[0] <= negligible:  # As at a kink, where the derivatives promise too much.
            return []
        changes = np.abs(later.parameters[0] - parameters) / (np.abs(parameters) + 1e-300)
        return sorted(set(self.constant_of[changes >= 0.1 * changes.max()].tolist()))


def _sizes(jacobians: Array) -> Array:
    sizes = np.abs(jacobians).max(axis=1)
    return np.where(sizes > 1e-290, sizes, 1.0)

"""Fitting a sum of shapes by variable projection (Golub and Pereyra 1973, with the Jacobian of Kaufman 1975).

The coefficients are solved for exactly at every step, so Levenberg–Marquardt moves only the places and the widths.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from cgpcore.compiler.arrays import Array
from cgpcore.formulas.algebra import ONE, Sum, add, product, rebuilt
from cgpcore.formulas.autodiff import values_of
from cgpcore.formulas.losses import Sample
from cgpcore.searches.laws.shapes import PlacedShape, shape_values

_STEP = np.array([[0.0], [1e-7]])
_DEPENDENT = 1e-7
"""A component is refused if no more than this share of it lies outside the span of the others."""


class Component(NamedTuple):
    """A term without its coefficient: a formula that stays as it is, times shapes."""

    fixed: Sum = ONE
    shapes: tuple[PlacedShape, ...] = ()


Components = tuple[Component, ...]


class Projection(NamedTuple):
    """The least squares solution for given places and widths. The arrays are weighted, with a column for each row."""

    components: Components
    squares: float
    coefficients: Array
    residuals: Array
    values: Array
    """Those of each component."""
    basis: Array
    """An orthonormal one, of the span of the values."""
    slopes: list[tuple[int, Array]]
    """For each place and width that is fitted, the number of its component and the derivative of that."""


def _moved(components: Components, steps: list[float]) -> Components:
    """The steps turn each z into z + shift + stretch × z, in the order of `Projection.slopes`."""
    remaining = iter(steps)

    def moved(shape: PlacedShape) -> PlacedShape:
        shift = next(remaining) if shape.has_place else 0.0
        width = shape.width / ((1 + next(remaining)) or 1.0) if shape.has_width else shape.width
        return shape._replace(place=shape.place - shift * width, width=width)

    return tuple(Component(fixed, tuple(map(moved, shapes))) for fixed, shapes in components)


class ShapeFitter:
    def __init__(self, sample: Sample, spend: Callable[[int], None]) -> None:
        self.sample, self._spend = sample, spend
        roots = np.sqrt(sample.weights) / (np.abs(sample.y) if sample.loss in ("relative", "log") else 1.0)
        self.roots: Array = roots / roots.max()
        self._size = float(np.abs(self.roots * sample.y).max()) or 1.0
        self._target = self.roots * sample.y / self._size
        self._fixed: dict[Sum, Array] = {}

    def weighted(self, fixed: Sum) -> Array:
        if fixed not in self._fixed:
            self._fixed[fixed] = self.roots * values_of(fixed, self.sample.columns)
        return self._fixed[fixed]

    def _values_and_slopes(self, component: Component) -> tuple[Array, list[Array]]:
        values, slopes = self.weighted(component.fixed), list[Array]()
        for shape in component.shapes:
            z = shape.z(self.sample)
            own, shifted = shape_values(shape.name, z + _STEP)
            slope = values * (shifted - own) / _STEP[1]
            slopes = [each * own for each in slopes] + [slope] * shape.has_place + [slope * z] * shape.has_width
            values = values * own
        return values, slopes

    def projected(self, components: Components) -> Projection | None:
        """None if a component is not finite, or adds nothing to the others."""
        self._spend(1)
        both = [self._values_and_slopes(component) for component in components]
        values = np.array([own for own, _ in both])
        sizes = np.abs(values).max(axis=1)
        if len(values) >= len(self.sample) or not 1e-150 < sizes.min() <= sizes.max() < 1e150:
            return None
        basis, triangle = np.linalg.qr(values.T / sizes)
        if np.abs(triangle.diagonal()).min() < _DEPENDENT:
            return None
        shares = self._target @ basis
        residuals, coefficients = self._target - basis @ shares, np.linalg.solve(triangle, shares) / sizes
        slopes = [(number, slope) for number, (_, own) in enumerate(both) for slope in own]
        return Projection(components, float(residuals @ residuals), coefficients, residuals, values, basis.T, slopes)

    def improved(self, fit: Projection, steps: int) -> Projection:
        """Ends early once a step gains less than a twentieth of a nat."""
        damping, enough = 1e-3, 0.1 / len(self.sample)
        for _ in range(steps if fit.slopes else 0):
            self._spend(len(fit.slopes))
            jacobian = np.array([fit.coefficients[number] * slope for number, slope in fit.slopes])
            jacobian -= (jacobian @ fit.basis.T) @ fit.basis
            curvature, gradient = jacobian @ jacobian.T, jacobian @ fit.residuals
            if not 0 < curvature.trace() < math.inf:
                break
            scales, before = np.diag(curvature.diagonal() + 1e-9 * curvature.trace()), fit.squares
            for _ in range(4):
                step = np.linalg.solve(curvature + damping * scales, gradient)
                trial = self.projected(_moved(fit.components, step.tolist()))
                if trial and trial.squares < before:
                    fit, damping = trial, max(damping / 10, 1e-12)
                    break
                damping = max(15 * damping, 1e-3)
            if fit.squares > (1 - enough) * before:
                break
        return fit

    def nll(self, fit: Projection) -> float:
        """That of a row, up to a constant."""
        return 0.5 * math.log(fit.squares / len(self.sample) + 1e-26)

    def formula(self, fit: Projection) -> Sum:
        terms = []
        for coefficient, (fixed, shapes) in zip((fit.coefficients * self._size).tolist(), fit.components, strict=True):
            coefficient /= math.prod(abs(shape.width) for shape in shapes if not shape.has_width)
            terms.append(product(coefficient, [(fixed, 1.0), *((shape.formula(), 1.0) for shape in shapes)]))
        return rebuilt(add(*terms), lambda _: None)

"""Random values for a form's constants that are scaled to the data, so that no guess is needed.

The size that each part should have is handed down from the root. The whole is as large as the target, the argument of
a function such as exp is near 1, terms that are added are of like size, and what is taken from a variable lies within
its range. So `exp(-(x - mu)**2/s**2)` gets a place among the rows and a width near theirs, whatever the units.
"""

import math
from typing import Any

import numpy as np

from cgpcore.compiler.arrays import Array
from cgpcore.expressions.expression import Operation
from cgpcore.searches.forms.derivatives import computed, constants_under
from cgpcore.searches.forms.least_squares import LeastSquares

PERIODIC = ("sin", "cos")

_DECADES = 0.7
"""The standard deviation of a constant's size around the one that is wanted."""
_POSITIVE_SHARE = 0.8


class _Drawing:
    """Arrays have a line for each start, and one column or one for each row."""

    def __init__(self, problem: LeastSquares, given: Array, rng: np.random.Generator, fastest: float) -> None:
        self._problem, self._rng, self._fastest = problem, rng, fastest
        self._shape, self._first = (len(given), 1), len(problem.columns)
        self._steps = dict(problem.form.expression.numbered())
        self._under = constants_under(problem.form)
        self._varies = [number < self._first for number in range(problem.form.expression.inputs)]
        for step in self._steps.values():
            self._varies.append(isinstance(step, Operation) and any(self._varies[i] for i in step.sources))
        self._values: dict[int, Array] = {number: column[None] for number, column in enumerate(problem.columns)}
        self.constants = given.copy()

    def _chance(self, share: float) -> Array:
        return self._rng.random(self._shape) < share

    def _between(self, low: float, high: float) -> Array:
        return np.asarray(np.exp(self._rng.uniform(math.log(low), math.log(high), self._shape)))

    def _size(self, values: Array) -> Array:
        """A typical size or, for some starts, the spread, which is what counts in a variable with a large offset."""
        size, spread = np.abs(values).mean(axis=1, keepdims=True), values.std(axis=1, keepdims=True)
        return np.where(self._chance(0.3) & (spread > 1e-9 * size), spread, size)

    def _is_open(self, number: int) -> bool:
        return any(self._first + constant not in self._values for constant in self._under[number])

    def _can_scale(self, number: int) -> bool:
        """Whether constants that have no value yet can give it any size."""
        step = self._steps.get(number)
        if not isinstance(step, Operation) or not self._is_open(number):
            return self._is_open(number)
        if step.function.sign in ("+", "-"):
            return all(map(self._can_scale, step.sources))
        if step.function.sign or step.function.name in ("sqrt", "square", "abs"):
            return any(map(self._can_scale, step.sources))
        return step.function.name == "pow" and self._can_scale(step.sources[0])

    def _constant(self, constant: int, wanted: Any, is_exact: Any) -> Array:
        wanted = np.where(np.isfinite(wanted) & (wanted != 0), wanted, 1.0)
        signs = np.where(self._chance(_POSITIVE_SHARE), 1, -1)
        drawn = np.where(is_exact, wanted, signs * np.abs(wanted) * 10 ** self._rng.normal(0, _DECADES, self._shape))
        low, high = self._problem.bounds[:, constant]
        if math.isfinite(high - low):
            within = self._rng.uniform(low, high, self._shape)
        else:
            within = low + np.abs(drawn) if math.isfinite(low) else high - np.abs(drawn)
        drawn = np.where((low <= drawn) & (drawn <= high), drawn, within)
        given = self.constants[:, constant : constant + 1]
        given[...] = np.where(np.isnan(given), drawn, given)
        return given

    def _terms(self, step: Operation, wanted: Any, is_exact: Any) -> None:
        first, second = sorted(step.sources, key=lambda i: (self._can_scale(i), not self._varies[i]))
        known = self.settled(first, wanted, is_exact & self._varies[first])
        if self._varies[second] or not self._varies[first]:
            self.settled(second, self._size(known), False)
            return
        rows = np.broadcast_to(known, (self._shape[0], known.shape[1]))
        place = np.take_along_axis(rows, self._rng.integers(rows.shape[1], size=self._shape), axis=1)
        place = place + known.std(axis=1, keepdims=True) * self._rng.normal(0, 0.05, self._shape)
        is_sum = step.function.name == "add"
        is_place = self._chance(0.3 if is_sum else 0.85)
        self.settled(second, np.where(is_place, -place if is_sum else place, self._size(known)), is_place)

    def _factors(self, step: Operation, wanted: Any, is_exact: Any) -> None:
        first, second = sorted(step.sources, key=lambda i: (self._can_scale(i), not self._varies[i]))
        is_product, is_numerator = step.function.sign == "*", second == step.sources[0]
        known = self.settled(first, 1.0, False)
        if is_product:
            self.settled(second, wanted / self._size(known), is_exact)
        else:
            self.settled(
                second, wanted / self._size(1 / known) if is_numerator else self._size(known) / wanted, is_exact
            )

    def _power(self, base: int, exponent: int, wanted: Any) -> None:
        if self._varies[exponent]:
            self.settled(base, self._between(0.5, 2), True)
            self.settled(exponent, 1.0, False)
        else:
            signs = np.where(self._chance(_POSITIVE_SHARE), 1, -1)
            power = self.settled(exponent, signs * self._between(0.3, 4), True)
            self.settled(base, np.abs(wanted) ** (1 / power), False)

    def _hand_down(self, step: Operation, wanted: Any, is_exact: Any) -> None:
        name, sources = step.function.name, step.sources
        if name in ("add", "sub", "min", "max"):
            self._terms(step, wanted, is_exact)
        elif name in ("mul", "div"):
            self._factors(step, wanted, is_exact)
        elif name == "pow":
            self._power(sources[0], sources[1], wanted)
        elif name in ("neg", "abs", "sqrt", "square"):
            self.settled(sources[0], np.abs(wanted) ** {"sqrt": 2, "square": 0.5}.get(name, 1), is_exact)
        elif name in PERIODIC:
            even = self._rng.uniform(1, self._fastest, self._shape)
            self.settled(sources[0], np.where(self._chance(0.3), even, self._between(1, self._fastest)), True)
        else:
            for source in sources:
                self.settled(source, 2.0, False)

    def settled(self, number: int, wanted: Any, is_exact: Any) -> Array:
        """Its values, once its open constants are drawn so that it is about as large as wanted, or exactly so."""
        if number not in self._values:
            step = self._steps.get(number)
            if step is None:
                self._values[number] = self._constant(number - self._first, wanted, is_exact)
            elif isinstance(step, Operation):
                self._hand_down(step, wanted, is_exact)
                self._values[number] = computed(step.function, [self._values[source] for source in step.sources])
            else:
                self._values[number] = np.full((1, 1), step)
        return self._values[number]


def drawn_starts(problem: LeastSquares, given: Array, rng: np.random.Generator, rows: int) -> Array:
    """`given` is starts × constants, and each NaN in it is replaced. No wave is faster than so many rows can show."""
    drawing = _Drawing(problem, given, rng, max(2.0, 0.9 * rows))  # That spread of the phase is Nyquist's limit.
    drawing.settled(problem.form.expression.roots[0], np.abs(problem.y).mean(), False)
    return drawing.constants

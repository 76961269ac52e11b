"""Proposes a rate for one state as a sparse sum of terms, by regressions in which no noisy row is differentiated."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice

import numpy as np

from cgpcore.compiler.arrays import Array
from cgpcore.formulas.algebra import Factor, Sum, Term, add
from cgpcore.formulas.autodiff import values_of
from cgpcore.searches.rates.shooting import Shot
from cgpcore.searches.rates.subsets import best_subsets
from cgpcore.searches.rates.systems import Rates, SystemFitter, with_free_constants
from cgpcore.searches.rates.terms import FAMILIES, monomials

Factors = tuple[Factor, ...]
"""A term without its coefficient."""

_MOST_VARIABLES, _MOST_LOOKED_AT, _SCALES = 5, 150, (1.013, 0.67, 1.51)


class Proposer:
    def __init__(self, fitter: SystemFitter, allow: Callable[[Sum], bool]) -> None:
        self._fitter, self._shooting, self._series, self._allow = fitter, fitter.shooting, fitter.shooting.series, allow
        self._libraries: dict[tuple[object, ...], list[Factors]] = {}

    def library(self, degree: int, family: int | None, rng: np.random.Generator) -> list[Factors]:
        """The monomials up to a degree, and a family's terms. Of many variables, only a few meet in one library."""
        variables = self._fitter.variables[:-1]
        chosen, scale = sorted(rng.permutation(len(variables))[:_MOST_VARIABLES].tolist()), rng.choice(_SCALES)
        if (key := (degree, family, scale, *chosen)) not in self._libraries:
            few = [variables[i] for i in chosen]
            terms = [*monomials(variables, (0, 1)), *monomials(few, range(2, degree + 1))]
            if family is not None:
                sizes = np.abs(self._columns(self._series.states)[chosen]).mean(axis=1)
                terms += FAMILIES[family](few, scale * np.where(sizes > 0, sizes, 1.0))
            if len(self._libraries) > 200:
                self._libraries.clear()
            self._libraries[key] = [each.terms[0].factors for each in terms if each.terms and self._allow(each)]
        return self._libraries[key]

    def _columns(self, path: Array) -> Array:
        return np.vstack([path.T, self._series.inputs.T])

    def _values(self, library: Sequence[Factors], path: Array) -> tuple[list[Factors], Array]:
        """The terms that are defined all along the path, and their values as rows × terms."""
        columns, library = self._columns(path), list(dict.fromkeys(library))
        values = np.array([values_of(Sum((Term(1.0, each),)), columns) for each in library]).reshape(-1, len(path))
        defined = np.abs(values).max(axis=1) < 1e100
        return [each for each, is_defined in zip(library, defined, strict=True) if is_defined], values[defined].T

    def _sums(
        self, terms: Sequence[Factors], columns: Array, target: Array, costs: Array, kept: Sequence[int] = ()
    ) -> Iterator[Sum]:
        self._shooting.spend(len(terms))
        for _, subset, sizes in islice(best_subsets(columns, target, costs, kept), _MOST_LOOKED_AT):
            yield add(Sum(tuple(Term(size, terms[i]) for i, size in zip(subset, sizes.tolist(), strict=True))))

    def by_integral_form(self, state: int, library: Sequence[Factors], level: int) -> Iterator[Sum]:
        """Within a piece, the state is its start plus a sum of the terms' integrals along the smoothed series."""
        series, shooting = self._series, self._shooting
        terms, values = self._values(library, shooting.smooth.values)
        slopes = np.zeros_like(values)
        for rows in series.slices:
            slopes[rows] = np.gradient(values[rows], series.times[rows], axis=0)
        spans = np.diff(series.times)[:, None]
        areas = spans / 2 * (values[1:] + values[:-1]) - spans**2 / 12 * np.diff(slopes, axis=0)  # Hermite's rule.
        areas[series.firsts[1:] - 1] = 0
        integrals = np.vstack([np.zeros(len(terms)), areas.cumsum(axis=0)])
        weights = 1 / shooting.shapes[:, state, None, None]
        columns = np.column_stack([integrals, series.states[:, state]])[:, None] * weights
        columns = shooting.without_starts(columns, weights, level)
        costs = np.array([self._fitter.term_cost(each) for each in terms])
        return self._sums(terms, columns[:, :-1], columns[:, -1], costs)

    def _responses(self, rates: Rates, shot: Shot, state: int, values: Array) -> Array:
        """Rows × states × terms: how the trajectory moves as a little of each term is added to one state's rate.

        They solve the variational equation, here by the trapezoidal rule, which is stable however stiff it is.
        """
        columns, count, nudges = self._columns(shot.states), len(rates), 1e-7 * self._series.sizes
        moved = np.hstack([columns, *(columns + nudges[i] * np.eye(len(columns))[i, :, None] for i in range(count))])
        slopes = np.array([values_of(rate, moved) for rate in rates]).reshape(count, count + 1, -1).transpose(2, 0, 1)
        jacobians = np.nan_to_num((slopes[:, :, 1:] - slopes[:, :, :1]) / nudges)
        goes_on = ~self._shooting.pieces[shot.level].course.restarts[1:]
        halves = (np.diff(self._series.times) / 2 * goes_on)[:, None, None]
        inverses = np.linalg.inv(np.eye(count) - halves * jacobians[1:])
        transitions = inverses @ (np.eye(count) + halves * jacobians[:-1])
        responses = np.zeros((len(values), count, values.shape[1]))
        responses[1:] = halves * inverses[:, :, state, None] * (values[1:] + values[:-1])[:, None]
        for row in np.flatnonzero(goes_on).tolist():
            responses[row + 1] += transitions[row] @ responses[row]
        return responses

    def by_linearising(
        self, rates: Rates, shot: Shot, state: int, library: Sequence[Factors], kept: Sequence[Factors]
    ) -> Iterator[Sum]:
        """Replacements for one rate, ranked by the likelihood that a Gauss-Newton step from this system predicts.

        The starts and the other rates' constants may change with it, so what they can explain is projected out.
        """
        others = [term.factors for i, rate in enumerate(rates) if i != state for term in rate.terms]
        own = [term.factors for term in rates[state].terms]
        terms, values = self._values([*own, *others, *library], shot.states)
        values = np.column_stack([values, values_of(rates[state], self._columns(shot.states))])
        responses = self._responses(rates, shot, state, values) / shot.noise[:, :, None]
        responses[:, :, -1] += shot.residuals
        first, end = (len(with_free_constants(rates[:each], 0)[1]) for each in (state, state + 1))
        by_constant, by_start = np.split(shot.derivatives, [len(shot.constants)], axis=2)
        by_others = np.delete(by_constant, np.s_[first:end], axis=2)
        columns = self._shooting.without_starts(np.concatenate([by_others, responses], axis=2), by_start, shot.level)
        basis, columns = np.linalg.qr(columns[:, : by_others.shape[2]])[0], columns[:, by_others.shape[2] :]
        columns = columns - basis @ (basis.T @ columns)
        costs = np.array([self._fitter.term_cost(each, each in others) for each in terms])
        return self._sums(terms, columns[:, :-1], columns[:, -1], costs, [terms.index(k) for k in kept if k in terms])

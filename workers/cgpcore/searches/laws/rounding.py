"""Rounding the constants that the rows cannot tell from 0 or from a round number.

Near the best fit the loss is quadratic, so the constants' covariance gives the effect of fixing one on the loss and
on the others, without another fit. This is the update of Optimal Brain Surgeon (Hassibi and Stork 1993).
"""

import math
from collections.abc import Iterator
from functools import cached_property

import numpy as np

from cgpcore.compiler.arrays import Array
from cgpcore.formulas.algebra import Sum, Term
from cgpcore.formulas.round_numbers import cost_of, neighbours, round_number
from cgpcore.searches.laws.fitting import CONFOUNDED, Fit, structural_terms

_PRECISE_ONE = 0.03
"""The largest standard error with which a coefficient of rows that are not exact may become an unwritten 1."""
_LARGEST_EXPONENT = 12
_COINCIDENCE = 1.0
"""Some round number is near any value. One of cost c needs a relative standard error under exp(-c - this)."""


def _evidence_needed(value: float) -> float:
    """To print π in a formula is to make a claim, which needs more evidence than a fraction does."""
    number = round_number(value)
    return cost_of(value) + (1.5 if number and (number.pi_power or number.is_root) else 0)


class Rounding:
    def __init__(self, fit: Fit, keeps_measured: bool = True) -> None:
        """With `keeps_measured`, coefficients become round numbers other than 0 only if the rows are exact."""
        self._fit, self._nats, self._keeps_measured = fit, fit.scorer.nats, keeps_measured
        graph = fit.graph
        self._terms = len(graph.terms)
        self._savings = [
            self._nats.term(Term(math.e, graph.terms[place].factors))
            if place < self._terms
            else self._nats.of(graph.powers[place - self._terms].base)
            for place in fit.free.tolist()
        ]
        """For each free constant, the nats of the term or factor that goes if it is 0."""

    @cached_property
    def _covariance(self) -> tuple[Array, Array, float]:
        return self._fit.covariance()

    @cached_property
    def _is_exact(self) -> bool:
        return self._fit.scorer.is_exact(self._fit.nll)

    @cached_property
    def _structural(self) -> set[int]:
        return structural_terms(self._fit.graph)

    def without_confounded(self) -> Iterator[Sum]:
        """With one of the constants that cannot be told apart as 1 or as 0, which leaves its work to the others."""
        fit = self._fit
        if len(fit.free) > 1 and fit.nll < math.inf:
            for place in fit.free[np.flatnonzero(self._covariance[0].diagonal() > CONFOUNDED)[:2]]:
                for value in (math.copysign(1, fit.constants[place]), 0.0):
                    yield fit.graph.formula(np.where(np.arange(len(fit.constants)) == place, value, fit.constants))

    def _coefficients(self, i: int, value: float, error: float, to_round: bool) -> list[tuple[float, float]]:
        """What the constant might become, and the nats that this would save."""
        options = [(0.0, self._savings[i])]
        if to_round and self._keeps_measured and not self._is_exact:
            if error < _PRECISE_ONE and self._fit.free[i] in self._structural:
                options.append((math.copysign(1, value), self._nats.fitted))
        elif to_round and value and error < abs(value):
            evidence = math.log(abs(value) / (error + 1e-300) + 1e-300) - _COINCIDENCE
            nearby = [*neighbours(value, 6), math.copysign(1, value)]
            near = [each for each in nearby if _evidence_needed(each) < evidence]
            options += [(each, self._nats.fitted - self._nats.coefficient(each)) for each in near]
        return options

    def _exponents(self, i: int, value: float, error: float, all_exponents: bool) -> list[tuple[float, float]]:
        saved = self._nats.fitted + 2 + 1e9 * all_exponents
        options = [(0.0, saved + self._savings[i])] if abs(value) < 0.5 or not all_exponents else []
        for parts in (1, 2) if all_exponents or error > 0.005 else (1, 2, 3, 4):
            if 0 < abs(near := round(value * parts) / parts) <= _LARGEST_EXPONENT:
                options.append((near, saved - self._nats.exponent(near)))
        return options

    def formula(self, coefficients: bool = False, all_exponents: bool = False, most: int = 1000) -> Sum:
        """With constants rounded, the most profitable first, for as long as that shortens the description.

        Coefficients become round numbers other than 0 only with `coefficients`. `all_exponents` rounds every exponent.
        """
        fit, scorer = self._fit, self._fit.scorer
        constants, waiting = fit.constants.copy(), dict(enumerate(fit.free.tolist()))
        if not waiting or fit.nll == math.inf:
            return fit.graph.formula(constants)
        covariance, scales, squares = self._covariance
        covariance = covariance.copy()
        squares += scorer.sample.floor * len(scorer.sample) * (scorer.sample.loss != "logistic") + 1e-300
        scales = np.where(scales > 0, scales, 1e150)
        for _ in range(min(most, len(waiting))):
            best = (0.0, -1, 0.0, 0.0)
            spreads, values = (np.sqrt(covariance.diagonal()) * scales).tolist(), constants.tolist()
            scatter = math.sqrt(squares * scorer.redundancy / len(scorer.sample))
            for i, place in waiting.items():
                if not (spreads[i] > 0 and math.isfinite(value := values[place])):
                    continue
                options = self._coefficients if place < self._terms else self._exponents
                for target, saved in options(
                    i, value, spreads[i] * scatter, coefficients if place < self._terms else all_exponents
                ):
                    distance = (value - target) / spreads[i]
                    change = (
                        0.5 * math.log1p(distance * distance / squares / scorer.redundancy) - scorer.parsimony * saved
                    )
                    if change < best[0]:
                        best = change, i, target, distance * distance
            _, i, target, rise = best
            if i < 0:
                break
            place, column = waiting.pop(i), covariance[:, i].copy()
            constants[fit.free] -= scales * column * ((constants[place] - target) / scales[i] / column[i])
            constants[place], squares = target, squares + rise
            covariance -= np.outer(column, column / column[i])
            covariance[i] = covariance[:, i] = 0
            if target == 0 and place < self._terms:
                gone = {self._terms + k for k, each in enumerate(fit.graph.powers) if each.term == place}
                waiting = {k: other for k, other in waiting.items() if other not in gone}
        return fit.graph.formula(constants)

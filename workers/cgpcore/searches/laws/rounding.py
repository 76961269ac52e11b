"""Rounding the constants that the rows cannot tell from 0 or from a round number.

Near the best fit the loss is quadratic in the constants. So the effect of fixing one, on the loss and on the best
values of the others, follows from their covariance, and no trial needs a fit of its own.
"""

import math
from functools import cached_property

import numpy as np

from cgpcore.compiler.arrays import Array
from cgpcore.formulas.algebra import Sum, Term
from cgpcore.formulas.round_numbers import cost_of, neighbours, round_number
from cgpcore.searches.laws.fitting import Fit

_LARGEST_EXPONENT = 12
_COINCIDENCE = 1.0
"""Some round number is near any value. One of cost c needs a relative standard error under exp(-c - this)."""


def _rarity(value: float) -> float:
    """To print π in a formula is to make a claim, which needs more evidence than a fraction does."""
    number = round_number(value)
    return cost_of(value) + (1.5 if number and (number.pi_power or number.is_root) else 0)


class Rounding:
    def __init__(self, fit: Fit) -> None:
        self._fit, self._prices = fit, fit.judge.prices
        network = fit.network
        self._terms = len(network.terms)
        self._savings = [
            self._prices.term(Term(math.e, network.terms[place].factors))
            if place < self._terms
            else self._prices.of(network.powers[place - self._terms].base)
            for place in fit.free.tolist()
        ]
        """For each free constant, the nats of the term or factor that goes if it is 0."""

    @cached_property
    def _covariance(self) -> tuple[Array, Array, float]:
        return self._fit.covariance()

    def _coefficients(self, i: int, value: float, error: float, to_round: bool) -> list[tuple[float, float]]:
        """What the constant might become, and the nats that this would save."""
        options = [(0.0, self._savings[i])]
        if to_round and value and error < abs(value):
            dearest = math.log(abs(value) / (error + 1e-300) + 1e-300) - _COINCIDENCE
            near = [each for each in [*neighbours(value, 6), math.copysign(1, value)] if _rarity(each) < dearest]
            options += [(each, self._prices.fitted - self._prices.coefficient(each)) for each in near]
        return options

    def _exponents(self, i: int, value: float, error: float, bold: bool) -> list[tuple[float, float]]:
        saved = self._prices.fitted + 2 + 1e9 * bold
        options = [(0.0, saved + self._savings[i])] if abs(value) < 0.5 or not bold else []
        for parts in (1, 2) if bold or error > 0.005 else (1, 2, 3, 4):
            if 0 < abs(near := round(value * parts) / parts) <= _LARGEST_EXPONENT:
                options.append((near, saved - self._prices.exponent(near)))
        return options

    def formula(self, coefficients: bool = False, bold: bool = False, most: int = 1000) -> Sum:
        """With constants rounded, the most profitable first, for as long as that shortens the description.

        Coefficients become round numbers other than 0 only with `coefficients`. `bold` rounds every exponent.
        """
        fit, judge = self._fit, self._fit.judge
        constants, waiting = fit.constants.copy(), dict(enumerate(fit.free.tolist()))
        if not waiting or fit.misfit == math.inf:
            return fit.network.formula(constants)
        covariance, units, squares = self._covariance
        covariance = covariance.copy()
        squares += judge.sample.floor * len(judge.sample) * (judge.sample.loss != "logistic") + 1e-300
        units = np.where(units > 0, units, 1e150)
        for _ in range(min(most, len(waiting))):
            best = (0.0, -1, 0.0, 0.0)
            spreads, values = (np.sqrt(covariance.diagonal()) * units).tolist(), constants.tolist()
            scatter = math.sqrt(squares / len(judge.sample))
            for i, place in waiting.items():
                if not (spreads[i] > 0 and math.isfinite(value := values[place])):
                    continue
                options = self._coefficients if place < self._terms else self._exponents
                for target, saved in options(
                    i, value, spreads[i] * scatter, coefficients if place < self._terms else bold
                ):
                    distance = (value - target) / spreads[i]
                    change = 0.5 * math.log1p(distance * distance / squares) - judge.thrift * saved
                    if change < best[0]:
                        best = change, i, target, distance * distance
            _, i, target, rise = best
            if i < 0:
                break
            place, column = waiting.pop(i), covariance[:, i].copy()
            constants[fit.free] -= units * column * ((constants[place] - target) / units[i] / column[i])
            constants[place], squares = target, squares + rise
            covariance -= np.outer(column, column / column[i])
            covariance[i] = covariance[:, i] = 0
            if target == 0 and place < self._terms:
                gone = {self._terms + k for k, each in enumerate(fit.network.powers) if each.term == place}
                waiting = {k: other for k, other in waiting.items() if other not in gone}
        return fit.network.formula(constants)

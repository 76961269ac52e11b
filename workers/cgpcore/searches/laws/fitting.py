"""Fitting a formula's constants, and scoring it."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from cgpcore.compiler.arrays import Array
from cgpcore.formulas.algebra import Sum
from cgpcore.formulas.autodiff import Network, values_of
from cgpcore.formulas.losses import Observed
from cgpcore.formulas.round_numbers import round_number
from cgpcore.searches.laws.description_length import Prices, fitted_constants, is_fitted_exponent
from cgpcore.searches.laws.extrapolation import Probes

_RIDGE, _LEAP = 1e-13, 0.15


class Freedom(Enum):
    """Which constants a fit may change."""

    FITTED = auto()
    """Those that are no round numbers."""
    COEFFICIENTS = auto()
    """Round coefficients too."""
    EXPONENTS = auto()
    """Round exponents of positive features too."""


class Scored(NamedTuple):
    cost: float
    """The description length, per row."""
    misfit: float
    formula: Sum


@dataclass(frozen=True)
class Judge:
    """Scores formulas on a sample."""

    sample: Observed
    prices: Prices
    thrift: float
    """What a nat of the formula weighs against a row's misfit: one over the rows, or more to prefer shorter ones."""
    spend: Callable[[int], None]
    """Is told of each pass over the sample, in evaluations."""
    probes: Probes | None = None
    heeds_scaling: bool = False
    """Whether errors that grow with the target are described as such, where that is shorter. Otherwise the noise of
    the few largest rows would seem to support further parts."""

    def scored(self, formula: Sum, misfit: float) -> Scored:
        rows, fitted = len(self.sample), fitted_constants(formula)
        # With few rows to a constant, a fit flatters itself more than its price makes up for (as in AICc).
        flattery = fitted * (fitted + 1) / max(rows - fitted - 1, 0.01) / rows
        risk = self.probes.risk(formula) if self.probes and misfit < math.inf else 0.0
        errors = misfit
        if self.heeds_scaling and self.sample.may_scale and misfit < math.inf:
            errors = min(misfit, self.sample.misfit_if_scaling(values_of(formula, self.sample.columns)) + 3 / rows)
        cost = errors + self.thrift * self.prices.of(formula) + flattery + risk
        return Scored(cost if cost < math.inf else math.inf, misfit, formula)


def _free(network: Network, freedom: Freedom) -> Array:
    free = [freedom != Freedom.FITTED or not round_number(term.coefficient) for term in network.terms]
    for node in {each.node for each in network.powers if each.node is not None}:
        # A sum in a product has one coefficient of 1, since the product's own sets the scale.
        ones = [term for term in network.nodes[node].terms if abs(network.terms[term].coefficient) == 1]
        if ones:
            free[ones[-1]] = False
    exponents = network.constants[len(network.terms) :].tolist()
    for each, exponent in zip(network.powers, exponents, strict=True):
        free.append(is_fitted_exponent(exponent) or (freedom == Freedom.EXPONENTS and each.node is None))
    return np.flatnonzero(free)


class Fit:
    """Levenberg and Marquardt's method on a formula's constants, which can be taken further at any time."""

    def __init__(self, formula: Sum, judge: Judge, freedom: Freedom) -> None:
        self.judge = judge
        self.network = Network(formula, judge.sample, centred=freedom == Freedom.EXPONENTS)
        self.free = _free(self.network, freedom)
        self.constants = self.network.constants
        self.misfit = self._misfit(self.constants)
        self._damping, self._done = 1e-4, not len(self.free)

    def _misfit(self, constants: Array) -> float:
        self.judge.spend(1)
        self._tried = constants
        return self.judge.sample.misfit(self.network.forward(constants))

    def linearised(self) -> tuple[Array, Array]:
        """The residuals, and their derivatives by the free constants."""
        if self._tried is not self.constants:
            self._misfit(self.constants)
        self.judge.spend(len(self.free))
        residuals, factors = self.judge.sample.linearised(self.network.values[-1])
        return residuals, self.network.backward(factors, self.free)

    def _normal_equations(self) -> tuple[Array, Array, Array, float]:
        """In units of the constants in which each has the same effect; those units; and the residuals' squares."""
        residuals, jacobian = self.linearised()
        curvature, sizes = jacobian @ jacobian.T, np.ones(len(jacobian))
        if not 1e-250 < curvature.diagonal().min() <= curvature.diagonal().max() < 1e250:
            sizes = np.abs(jacobian).max(axis=1)
            sizes[sizes < 1e-290] = np.inf
            jacobian /= sizes[:, None]
            curvature = jacobian @ jacobian.T
        norms = np.sqrt(curvature.diagonal()) + (sizes == np.inf)
        curvature /= norms * norms[:, None]
        return curvature, jacobian @ residuals / norms, 1 / (sizes * norms), float(residuals @ residuals)

    def improve(self, steps: int, enough: float = 1e-4) -> "Fit":
        """Ends early once a step lowers the misfit by less than `enough`, and goes on longer while it makes leaps."""
        identity, gain = np.eye(len(self.free)), 0.0
        for step_number in range(3 * steps):
            if self._done or self.misfit == math.inf or (step_number >= steps and gain < _LEAP):
                break
            curvature, gradient, units, squares = self._normal_equations()
            before, self._done = self.misfit, True
            for _ in range(5):
                step = np.linalg.solve(curvature + (self._damping + _RIDGE) * identity, gradient)
                trial = self.constants.copy()
                trial[self.free] += step * units
                if (misfit := self._misfit(trial)) < before:
                    gain = before - misfit
                    self._done = gain < enough and self._damping < 1e-5
                    self.constants, self.misfit, self._damping = trial, misfit, self._damping / 30
                    break
                if not step @ gradient > enough * squares:
                    break
                self._damping = max(20 * self._damping, 1e-7)
        return self

    def scored(self) -> Scored:
        return self.judge.scored(self.network.formula(self.constants), self.misfit)

    def covariance(self) -> tuple[Array, Array, float]:
        """Of the free constants, for residuals of variance 1, in the units that follow; and the residuals' squares."""
        curvature, _, units, squares = self._normal_equations()
        return np.linalg.inv(curvature + _RIDGE * np.eye(len(units))), units, squares


def fitted(formula: Sum, judge: Judge, freedom: Freedom = Freedom.COEFFICIENTS, steps: int = 12) -> Scored:
    return Fit(formula, judge, freedom).improve(steps).scored()

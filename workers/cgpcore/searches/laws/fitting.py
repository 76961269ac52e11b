"""Fitting a formula's constants by Levenberg–Marquardt (Marquardt 1963), and scoring it by description length."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from cgpcore.compiler.arrays import Array
from cgpcore.formulas.algebra import Sum
from cgpcore.formulas.autodiff import AutodiffGraph, values_of
from cgpcore.formulas.losses import Sample
from cgpcore.formulas.round_numbers import round_number
from cgpcore.searches.laws.description_length import CodeLengths, fitted_constants, is_fitted_exponent
from cgpcore.searches.laws.extrapolation import ExtrapolationCheck

_RIDGE, _LARGE_GAIN = 1e-13, 0.15


class Free(Enum):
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
    nll: float
    """The negative log-likelihood, per row."""
    formula: Sum


@dataclass(frozen=True)
class MDLScorer:
    """Scores a formula by its NLL, its code length, the correction of AICc (Hurvich and Tsai 1989) and its poles."""

    sample: Sample
    nats: CodeLengths
    parsimony: float
    """The weight of the formula's code length against a row's NLL: 1 / rows, or more to prefer shorter formulas."""
    spend: Callable[[int], None]
    """Is told of each pass over the sample, in evaluations."""
    extrapolation: ExtrapolationCheck | None = None
    heteroscedastic: bool = False
    """Whether errors that grow with the target are described as such, where that is shorter. Otherwise the noise of
    the few largest rows would seem to support further parts."""

    def scored(self, formula: Sum, nll: float) -> Scored:
        rows, fitted = len(self.sample), fitted_constants(formula)
        # With few rows to a constant, a fit overfits by more than the constants' code lengths make up for.
        aicc_correction = fitted * (fitted + 1) / max(rows - fitted - 1, 0.01) / rows
        penalty = self.extrapolation.penalty(formula) if self.extrapolation and nll < math.inf else 0.0
        errors = nll
        if self.heteroscedastic and self.sample.may_be_heteroscedastic and nll < math.inf:
            errors = min(nll, self.sample.heteroscedastic_nll(values_of(formula, self.sample.columns)) + 3 / rows)
        cost = errors + self.parsimony * self.nats.of(formula) + aicc_correction + penalty
        return Scored(cost if cost < math.inf else math.inf, nll, formula)


def _free(graph: AutodiffGraph, which: Free) -> Array:
    free = [which != Free.FITTED or not round_number(term.coefficient) for term in graph.terms]
    for node in {each.node for each in graph.powers if each.node is not None}:
        # A sum in a product has one coefficient of 1, since the product's own sets the scale.
        ones = [term for term in graph.nodes[node].terms if abs(graph.terms[term].coefficient) == 1]
        if ones:
            free[ones[-1]] = False
    exponents = graph.constants[len(graph.terms) :].tolist()
    for each, exponent in zip(graph.powers, exponents, strict=True):
        free.append(is_fitted_exponent(exponent) or (which == Free.EXPONENTS and each.node is None))
    return np.flatnonzero(free)


class Fit:
    """A Levenberg–Marquardt fit of one formula's constants, which can be taken further at any time."""

    def __init__(self, formula: Sum, scorer: MDLScorer, which: Free) -> None:
        self.scorer = scorer
        self.graph = AutodiffGraph(formula, scorer.sample, centred=which == Free.EXPONENTS)
        self.free = _free(self.graph, which)
        self.constants = self.graph.constants
        self.nll = self._nll(self.constants)
        self._damping, self._done = 1e-4, not len(self.free)

    def _nll(self, constants: Array) -> float:
        self.scorer.spend(1)
        self._tried = constants
        return self.scorer.sample.nll(self.graph.forward(constants))

    def linearised(self) -> tuple[Array, Array]:
        """The residuals, and the Jacobian (free constants × rows)."""
        if self._tried is not self.constants:
            self._nll(self.constants)
        self.scorer.spend(len(self.free))
        residuals, factors = self.scorer.sample.linearised(self.graph.values[-1])
        return residuals, self.graph.backward(factors, self.free)

    def _normal_equations(self) -> tuple[Array, Array, Array, float]:
        """JJᵀ and Jr with the Jacobian's lines scaled to length 1; the constants' scales; and the sum of squares."""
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
        """Ends early once a step lowers the NLL by less than `enough`, and goes on longer while the gains are large."""
        identity, gain = np.eye(len(self.free)), 0.0
        for step_number in range(3 * steps):
            if self._done or self.nll == math.inf or (step_number >= steps and gain < _LARGE_GAIN):
                break
            curvature, gradient, scales, squares = self._normal_equations()
            before, self._done = self.nll, True
            for _ in range(5):
                step = np.linalg.solve(curvature + (self._damping + _RIDGE) * identity, gradient)
                trial = self.constants.copy()
                trial[self.free] += step * scales
                if (nll := self._nll(trial)) < before:
                    gain = before - nll
                    self._done = gain < enough and self._damping < 1e-5
                    self.constants, self.nll, self._damping = trial, nll, self._damping / 30
                    break
                if not step @ gradient > enough * squares:
                    break
                self._damping = max(20 * self._damping, 1e-7)
        return self

    def scored(self) -> Scored:
        return self.scorer.scored(self.graph.formula(self.constants), self.nll)

    def covariance(self) -> tuple[Array, Array, float]:
        """That of the scaled free constants, for residuals of variance 1; their scales; and the sum of squares."""
        curvature, _, scales, squares = self._normal_equations()
        return np.linalg.inv(curvature + _RIDGE * np.eye(len(scales))), scales, squares


def fitted(formula: Sum, scorer: MDLScorer, which: Free = Free.COEFFICIENTS, steps: int = 12) -> Scored:
    return Fit(formula, scorer, which).improve(steps).scored()

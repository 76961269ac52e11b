"""Fitting a formula's constants by Levenberg–Marquardt (Marquardt 1963), and scoring it by description length."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from cgpcore.compiler.arrays import Array
from cgpcore.formulas.algebra import Call, Sum, alone, features_in, is_constant
from cgpcore.formulas.autodiff import AutodiffGraph, values_of
from cgpcore.formulas.losses import EXACT, Sample
from cgpcore.formulas.round_numbers import round_number
from cgpcore.searches.laws.description_length import CodeLengths, fitted_constants, is_fitted_exponent
from cgpcore.searches.laws.evidence import Evidence, aicc_correction
from cgpcore.searches.laws.extrapolation import ExtrapolationCheck

_RIDGE, _LARGE_GAIN = 1e-13, 0.15
CONFOUNDED = 1e11
"""A constant whose variance the others inflate by more than this cannot be told from them."""


class Free(Enum):
    """Which constants a fit may change."""

    FITTED = auto()
    """Those that are no round numbers."""
    MEASURED = auto()
    """Those of `IDENTIFIABLE`, but for the ones of `structural_terms`."""
    IDENTIFIABLE = auto()
    """Round coefficients too, if no other constants can make up for them."""
    COEFFICIENTS = auto()
    """All round coefficients too."""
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
    evidence: Evidence | None = None
    """With it, the residuals on its rows are described by the noise model that suits them. Otherwise replicates, or
    the noise of the few largest rows, would seem to support further parts."""
    redundancy: float = 1.0
    """How many rows make one independent point, for guessing which constants may go."""

    def is_exact(self, nll: float) -> bool:
        return self.sample.is_within(nll, EXACT)

    def scored(self, formula: Sum, nll: float) -> Scored:
        rows, fitted = len(self.sample), fitted_constants(formula)
        penalty = self.extrapolation.penalty(formula) if self.extrapolation and nll < math.inf else 0.0
        errors = nll + aicc_correction(fitted, rows) / rows
        if self.evidence and nll < math.inf:
            errors = self.evidence.nats(values_of(formula, self.sample.columns), fitted, self.nats.fitted) / rows
        cost = errors + self.parsimony * self.nats.of(formula) + penalty
        if self.evidence and is_constant(formula) and self.sample.loss != "log":
            # A mean near 0 need not be stated. Otherwise a * x, which has one constant too, would cost next to nothing.
            cost = min(cost, self.evidence.nats(np.zeros(rows), 0, 0) / rows)
        return Scored(cost if cost < math.inf else math.inf, nll, formula)


def structural_terms(graph: AutodiffGraph) -> set[int]:
    """The terms that need no measured coefficient, since a 1 there only says how features relate.

    They are those inside a bracket or a function of several features, as in 1 - v²/c², and an angle beside others.
    So is the logarithm of a sum or of several features, since the target is then the logarithm of a law.
    """
    calls = [node for node in graph.nodes if isinstance(node.base, Call) and node.base.name in ("sin", "cos")]
    angles = {node.sources[0] for node in calls if len(features_in(alone(graph.nodes[-1].base))) > 1}
    logarithms = {
        each.term
        for each in graph.powers
        if isinstance(each.base, Call)
        and each.base.name == "log"
        and graph.terms[each.term].factors == ((each.base, 1),)
        if len(each.base.arguments[0].terms) > 1 or len(features_in(each.base.arguments[0])) > 1
    }
    return logarithms | {
        term
        for number, (base, terms, _) in enumerate(graph.nodes[:-1])
        if isinstance(base, Sum) and (len(features_in(base)) > 1 or (number in angles and len(terms) == 1))
        for term in terms
    }


def free_constants(graph: AutodiffGraph, which: Free) -> Array:
    free = [which != Free.FITTED or not round_number(term.coefficient) for term in graph.terms]
    for term in structural_terms(graph) if which == Free.MEASURED else ():
        free[term] = abs(graph.terms[term].coefficient) != 1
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
        self.free = free_constants(self.graph, which)
        self.constants = self.graph.constants
        self.nll = self._nll(self.constants)
        if which in (Free.MEASURED, Free.IDENTIFIABLE) and self.nll < math.inf:
            self._fix_redundant_round_numbers()
        self._damping, self._done = 1e-4, not len(self.free)

    def _fix_redundant_round_numbers(self) -> None:
        """Such as the 1 in a + log(1 * x). Inner terms come first in the graph, and so are fixed first."""
        rounds = np.flatnonzero(~np.isin(self.free, free_constants(self.graph, Free.FITTED)))
        if not len(rounds):
            return
        curvature, kept = self._normal_equations()[0] + _RIDGE * np.eye(len(self.free)), np.ones(len(self.free), bool)
        for i in rounds:
            at = np.count_nonzero(kept[:i])
            kept[i] = np.linalg.inv(curvature[kept][:, kept])[at, at] < CONFOUNDED
        self.free = self.free[kept]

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

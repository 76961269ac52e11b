"""From a form's least-squares minimum to its estimate: under the right noise model, and with constants shared."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from cgpcore.compiler.arrays import Array
from cgpcore.expressions.forms import Form
from cgpcore.formulas.dependence import Layout
from cgpcore.formulas.noise import Noise, dependence
from cgpcore.formulas.uncertainty import Uncertainty, noise_of, uncertainty
from cgpcore.searches.forms.least_squares import LeastSquares
from cgpcore.tasks.dataset import Dataset

_REWEIGHTINGS, _STEPS = 30, 100
_PLAINLY = 10
"""A constant whose rough statistic is so many times the limit differs between the groups without a further test."""
_NO_EFFECT = 1e-11
"""A form's derivatives are exact, so even the constants of a cubic in the calendar year can be told apart."""
_CLEAR_GAIN = 4.0
"""The nats that another noise model must save before a form's constants depart from those of plain least squares."""
_LEVEL = 0.01
"""How often a constant that is the same in all groups is taken to differ."""


@dataclass(frozen=True, eq=False)
class Training:
    """The rows that a form is fitted to, and how their errors count."""

    task: Dataset
    loss: str
    x: Array
    y: Array
    places: Array
    """Those of these rows in the table."""
    conditions: Array
    """The features that the form can use. Rows that differ only in others, such as a trial's number, are replicates."""

    @classmethod
    def of(cls, task: Dataset, loss: str, seed: int, unused: Sequence[int] = ()) -> "Training":
        x, y = task.split(seed)[0]
        return cls(task, loss, x, y, task.sides(seed)[0], np.delete(x, list(unused), axis=1) if unused else x)

    def part_of(self, column: Array | None) -> Array | None:
        return None if column is None else column[self.places]

    @cached_property
    def weights(self) -> Array | None:
        return self.part_of(self.task.weights)

    @cached_property
    def positions(self) -> Array | None:
        return self.part_of(self.task.positions)

    @cached_property
    def layout(self) -> Layout:
        return Layout(self.conditions, self.positions)

    @cached_property
    def roots(self) -> Array:
        roots = np.ones(len(self.y)) if self.weights is None else np.sqrt(self.weights / self.weights.mean())
        return roots / np.abs(self.y) if self.loss == "relative" else roots

    def problem(self, form: Form, bounds: Array, spend: Callable[[int], None]) -> LeastSquares:
        """With all constants for each group."""
        columns, groups = np.ascontiguousarray(self.x[:, : len(form.variables)].T), len(self.task.groups) or 1
        places = np.zeros((groups, len(form.constants)), int)
        group, in_logs = self.task.group_of(self.x), self.loss == "log"
        problem = LeastSquares(form, columns, self.y, self.roots, group, places, bounds, spend, in_logs)
        return problem.sharing(np.zeros(len(form.constants), bool))


@dataclass(frozen=True, eq=False)
class Estimate:
    training: Training
    problem: LeastSquares
    """Its weights are those of the noise model."""
    parameters: Array
    noise: Noise

    @property
    def values(self) -> Array:
        """Groups × constants."""
        return np.asarray(self.parameters[self.problem.places])

    @property
    def shared(self) -> Array:
        return np.asarray(self.problem.places[0] == self.problem.places[-1])

    @cached_property
    def fitted(self) -> Array:
        return np.asarray(self.problem.values(self.parameters[None])[0])

    @cached_property
    def residuals(self) -> Array:
        """As the loss has them, before any noise model."""
        y = self.training.y
        return np.asarray(self.training.roots * (np.log(y / self.fitted) if self.problem.in_logs else y - self.fitted))

    @cached_property
    def cost(self) -> float:
        return float(self.problem.at(self.parameters[None]).costs[0])

    @property
    def nats(self) -> float:
        """The length of the rows' description, up to a constant."""
        rows, residuals = self.training, self.residuals
        floor = 1e6 * replace(self.problem, roots=rows.roots).floor / len(residuals)
        gain = self.noise.gain if rows.loss == "auto" else dependence(residuals, rows.layout).gain
        size = np.mean(np.abs(residuals)) ** 2 if rows.loss == "absolute" else np.mean(residuals**2)
        return 0.5 * len(residuals) * math.log(size + floor) - (gain if size > floor else 0.0)

    @property
    def is_held(self) -> Array:
        """Marks the parameters that lie at a bound."""
        return np.asarray((self.parameters == self.problem.bounds[:, self.problem.constant_of]).any(axis=0))

    @cached_property
    def uncertainty(self) -> Uncertainty:
        """That of the parameters that are not held. The squared loss asks for the textbook's, of independent rows."""
        rows, found = self.training, self.careful_uncertainty
        if rows.loss != "squared" or found.dependence == "none":
            return found
        return self._uncertainty(np.arange(len(rows.y), dtype=float)[:, None], None)

    @cached_property
    def careful_uncertainty(self) -> Uncertainty:
        """It allows for replicates and for neighbours whose residuals are correlated."""
        return self._uncertainty(self.training.conditions, self.training.positions)

    def _uncertainty(self, x: Array, positions: Array | None) -> Uncertainty:
        rows, jacobian = self.training, self.problem.jacobian(self.parameters)[:, ~self.is_held]
        if rows.loss == "absolute":  # The efficiency of a median under normal noise.
            jacobian *= math.sqrt(2 / math.pi)
        sigmas = rows.part_of(rows.task.sigmas)
        weights = rows.weights if sigmas is None else None
        known: dict[str, Any] = {"sigmas": sigmas, "weights": weights, "positions": positions, "no_effect": _NO_EFFECT}
        return uncertainty(x, rows.y, self.fitted, jacobian, noise=self.noise, **known)

    @cached_property
    def errors(self) -> Array:
        """The parameters' standard errors, with NaN where there is none."""
        errors = np.full(len(self.parameters), math.nan)
        errors[~self.is_held] = np.array(self.uncertainty.errors(), float)
        return errors

    @cached_property
    def unbounded(self) -> Array:
        """Marks the parameters that have run off towards infinity, where a tenfold value fits no worse."""
        problem, is_vague = self.problem, self.errors > 100 * np.abs(self.parameters)
        for parameter in np.flatnonzero(is_vague & ~problem.linear):
            larger = self.parameters * np.where(np.arange(len(is_vague)) == parameter, 10, 1)
            if problem.projected(larger[None]).costs[0] <= self.cost + problem.margin(self.cost):
                return np.asarray(is_vague)
        return np.zeros_like(is_vague)

    def refitted(self, problem: LeastSquares, start: Array) -> "Estimate":
        return replace(self, problem=problem, parameters=problem.descended(start[None], _STEPS, 1e-13).parameters[0])


def _reweighted(estimate: Estimate) -> Estimate:
    """Iteratively reweighted least squares, until the weights stay."""
    rows = estimate.training
    for _ in range(_REWEIGHTINGS):
        if rows.loss == "absolute":
            sizes = np.abs(rows.y - estimate.fitted)
            weights = 1 / (sizes + 1e-3 * np.median(sizes) + 1e-13 * np.abs(rows.y).mean())
        else:
            noise = noise_of(rows.conditions, rows.y, estimate.fitted, rows.weights, rows.positions)
            if estimate.noise.name == "constant" != noise.name:
                plain = dependence(estimate.residuals, rows.layout)
                noise = noise if noise.gain > plain.gain + _CLEAR_GAIN else plain
            estimate, weights = replace(estimate, noise=noise), noise.weights(estimate.fitted)
        roots = rows.roots * np.sqrt(weights / weights.max())
        if np.allclose(roots, estimate.problem.roots, rtol=1e-3, atol=0):
            break
        estimate = estimate.refitted(replace(estimate.problem, roots=roots), estimate.parameters)
    return estimate


def _with_shared(estimate: Estimate, constant: int) -> Estimate:
    shared, values = estimate.shared, estimate.values
    shared[constant], values[:, constant] = True, np.sort(values[:, constant])[len(values) // 2]
    problem = estimate.problem.sharing(shared)
    return estimate.refitted(problem, problem.packed(values))


def _wald(own: Estimate, constant: int) -> float:
    """Wald's χ² for the differences between the groups. It is rough, but needs no fit. NaN if an error is unknown."""
    values, weights = own.values[:, constant], own.errors[own.problem.places[:, constant]] ** -2.0
    return (
        float(weights @ (values - weights @ values / weights.sum()) ** 2) if own.cost > 1e6 * own.problem.floor else 0.0
    )


def _shared_where_supported(own: Estimate) -> Estimate:
    """One constant after another is shared, the likeliest first, unless a likelihood-ratio test finds it to differ."""
    from scipy.special import chdtri  # It takes long to import, and a form without groups does without it.

    groups, constants = own.problem.places.shape
    spread, inflation = own.uncertainty, np.ones(len(own.parameters))
    ratios = spread.covariance.diagonal() / spread.independent_covariance.diagonal()
    inflation[~own.is_held] = np.where(np.isfinite(ratios), ratios, 1.0)
    degrees, floor = min(spread.degrees, len(own.fitted) - len(own.parameters)), 1e6 * own.problem.floor
    limit = chdtri(groups - 1, _LEVEL)
    estimate, candidates = own, [i for i in range(constants) if not _wald(own, i) > _PLAINLY * limit]
    while candidates:
        tried = {constant: _with_shared(estimate, constant) for constant in candidates}
        statistics = {}
        for constant, each in tried.items():
            rise = max(0.0, each.cost - estimate.cost) / (own.cost + floor) * (len(own.fitted) - len(own.parameters))
            rise /= np.median(inflation[own.problem.places[:, constant]])
            statistics[constant] = (degrees + (groups - 3) / 2) * math.log1p(rise / degrees)  # With Bartlett's factor.
        candidates = sorted((i for i in tried if statistics[i] < limit), key=statistics.__getitem__)
        if candidates:
            estimate = tried[candidates.pop(0)]
    return estimate


def estimated(training: Training, problem: LeastSquares, values: Array) -> Estimate:
    """From the constants that are best for each group by itself, as groups × constants."""
    estimate = Estimate(training, problem, problem.packed(values), Noise(training.loss in ("relative", "log")))
    if training.loss in ("auto", "absolute"):
        estimate = _reweighted(estimate)
    return _shared_where_supported(estimate) if len(values) > 1 and values.size else estimate

"""The errors of a found formula's constants, and what is stored to give intervals for its predictions."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from cgpcore.compiler.arrays import Array
from cgpcore.formulas.algebra import Sum
from cgpcore.formulas.noise import Noise
from cgpcore.formulas.uncertainty import Uncertainty, noise_of, uncertainty
from cgpcore.formulas.written_constants import written_constants
from cgpcore.searches.laws.fitting import Fit, Free, MDLScorer, free_constants
from cgpcore.searches.laws.front import FormulaFront
from cgpcore.tasks.dataset import Dataset

_MEDIAN_VARIANCE = math.pi / 2
"""The variance of a median of normal noise, in that of the mean."""


def _noise(fit: Fit, scorer: MDLScorer) -> Noise:
    """That under which the constants were fitted. The absolute loss passes over outliers by itself."""
    sample, values = scorer.sample, fit.graph.forward(fit.constants)
    if sample.loss == "absolute":
        return noise_of(sample.columns.T, sample.y, values, sample.weights, sample.positions)
    if sample.loss in ("log", "relative") or scorer.evidence is None:
        return Noise(is_relative=sample.loss != "squared")
    return scorer.evidence.noise(values, for_fitting=True)


def _uncertainty(fit: Fit, scorer: MDLScorer, task: Dataset) -> Uncertainty:
    sample, noise = scorer.sample, _noise(fit, scorer)
    values = fit.graph.forward(fit.constants)
    jacobian = fit.graph.backward(np.ones(len(sample)), fit.free).T
    sigmas = None if task.sigmas is None else task.sigmas[sample.places]
    weights = sample.weights if sigmas is None and sample.is_weighted else None
    if sigmas is not None and noise.is_relative:  # The loss has weighted the shares by the sigmas.
        sigmas, weights = None, sample.weights
    stated: dict[str, Any] = {"noise": noise, "sigmas": sigmas, "weights": weights, "positions": sample.positions}
    found = uncertainty(sample.columns.T, sample.y, values, jacobian, **stated)
    return replace(found, covariance=_MEDIAN_VARIANCE * found.covariance) if sample.loss == "absolute" else found


def _mapped(found: Uncertainty, derivatives: Array) -> Uncertainty:
    """That of functions of the constants with these derivatives (functions × constants), by the delta method."""
    confounded = [np.flatnonzero(derivatives[:, each].any(axis=1)).tolist() for each in found.confounded]
    return replace(found, covariance=derivatives @ found.covariance @ derivatives.T, confounded=confounded)


def constants_and_uncertainty(
    formula: Sum, front: FormulaFront, task: Dataset, text_of: Callable[[Sum], str]
) -> tuple[list[dict[str, Any]], dict[str, Any] | None]:
    """For `extra`. Unless the rows are exact, the errors take no coefficient as known, not even an unwritten 1."""
    scorer = replace(front.scorer, spend=lambda _: None)
    fit = Fit(formula, scorer, Free.FITTED)
    if fit.nll == math.inf:
        return [], None
    if not scorer.is_exact(fit.nll):
        fit = Fit(formula, scorer, Free.IDENTIFIABLE)
    written = np.flatnonzero(np.isin(fit.free, free_constants(fit.graph, Free.FITTED))).tolist()
    values, derivatives = written_constants(fit.graph, fit.free[written], front.constraints.functions)
    errors, stored = list[float | None](), None
    if scorer.sample.loss != "logistic":
        found = _uncertainty(fit, scorer, task)
        shown = _mapped(found, derivatives @ np.eye(len(fit.free))[written])
        errors, moved = shown.errors(), np.tile(fit.constants, (len(found.shifts), 1))
        moved[:, fit.free] += found.shifts
        places = scorer.sample.places
        numbers = places if task.row_numbers is None or places is None else task.row_numbers[places]
        stored = found.stored([text_of(fit.graph.formula(each)) for each in moved], numbers) | {
            "correlations": np.nan_to_num(shown.correlations).tolist(),
            "confounded": shown.confounded,
            "ranges": front.ranges,
        }
    elif written:
        covariance, scales, _ = fit.covariance()
        lines = derivatives @ np.diag(scales)[written]
        sizes = np.sqrt((lines @ covariance @ lines.T).diagonal())
        errors = [each if math.isfinite(each) else None for each in sizes.tolist()]
    return [{"value": value, "standard_error": errors[i]} for i, value in enumerate(values.tolist())], stored

"""Fewer variables from symmetries in a surrogate's gradients, as in AI Feynman 2.0 (Udrescu et al. 2020)."""

import math
from collections.abc import Callable, Sequence
from itertools import combinations, combinations_with_replacement
from typing import NamedTuple

import numpy as np

from cgpcore.compiler.arrays import Array
from cgpcore.formulas.algebra import Feature, Sum, add, alone, product, scaled
from cgpcore.formulas.autodiff import values_of
from cgpcore.formulas.losses import Sample, log_weights
from cgpcore.formulas.transforms import Transform

_ROWS, _FITTED_ROWS, _MOST_MONOMIALS, _STEP = 200, 1200, 130, 1e-6


class Sensitivity(NamedTuple):
    features: Sequence[Feature]
    elasticities: Array
    """Features × rows: d log y / d log feature."""
    values: Array
    """The features on those rows."""


Reduction = Callable[[Sensitivity, np.random.Generator], Transform]


def _sensitivity(function: Callable[[Array], Array], sample: Sample) -> Sensitivity:
    columns = sample.columns[:, :_ROWS]
    values = function(columns)
    lines = [function(columns * (1 + _STEP * moved[:, None])) / values - 1 for moved in np.eye(len(columns))]
    return Sensitivity(sample.features, np.clip(np.nan_to_num(lines) / _STEP, -50, 50), columns)


def sensitivity_of_formula(formula: Sum, sample: Sample) -> Sensitivity:
    return _sensitivity(lambda columns: values_of(formula, columns), sample)


def sensitivity_of_rows(sample: Sample) -> Sensitivity | None:
    """That of a polynomial fitted in the logarithms, if all is of one sign and there are rows enough."""
    count, y = len(sample.features), sample.y[:_FITTED_ROWS]
    degree = max(each for each in range(6) if math.comb(count + each, each) <= max(1, min(_MOST_MONOMIALS, len(y) / 4)))
    if degree < 2 or not all(each.positive for each in sample.features) or 0.05 < np.mean(y > 0) < 0.95:
        return None
    monomials = [list(each) for each in combinations_with_replacement(range(count + 1), degree)]

    def design(columns: Array) -> Array:
        bases = np.vstack([np.log(columns) - sample.mean_logs[:, None], np.ones(columns.shape[1])])
        return np.asarray(bases[monomials].prod(axis=1))

    weights = log_weights(y)
    lines = design(sample.columns[:, :_FITTED_ROWS]) * weights
    coefficients = np.linalg.lstsq(lines @ lines.T, lines @ (weights * np.log(np.abs(y) + 1e-300)))[0]
    return _sensitivity(lambda columns: np.exp(coefficients @ design(columns)), sample)


def plain_powers(sensitivity: Sensitivity, rng: np.random.Generator) -> Transform:
    """Features that act as plain powers are divided out."""
    features, elasticities, _ = sensitivity
    low, middle, high = np.quantile(elasticities, [0.2, 0.5, 0.8], axis=1)
    exponents = np.round(2 * middle) / 2 * [feature.positive for feature in features]
    plain = (exponents != 0) & (np.maximum(high - exponents, exponents - low) < rng.uniform(0.04, 0.12))
    factors = {feature: float(exponents[i]) for i, feature in enumerate(features) if plain[i]}
    others = tuple(alone(feature) for feature in features if feature not in factors)
    return Transform("", product(1.0, factors.items()), others) if factors and others else Transform()


def products(sensitivity: Sensitivity, rng: np.random.Generator) -> Transform:
    """Features that act only through a product of their powers, such as v / c, become that one variable.

    If y = factor × f(groups), then y's elasticities vary only along the groups' exponents. So those span the leading
    singular vectors, and an echelon form of these has round entries.
    """
    features, elasticities, _ = sensitivity
    middle = np.median(elasticities, axis=1)
    varying = elasticities - middle[:, None]
    sizes = np.linalg.norm(varying, axis=0)
    directions, spreads, _ = np.linalg.svd(varying / (sizes + np.median(sizes) + 1e-9), full_matrices=False)
    groups, pivots = directions.T[spreads > rng.uniform(0.03, 0.25) * spreads[0] + 1e-2], []
    if not 0 < len(groups) < len(features):
        return plain_powers(sensitivity, rng)
    for line in groups:
        pivots.append(pivot := int(np.argmax(np.abs(line) * rng.uniform(0.6, 1, len(line)))))
        unit = line / line[pivot]
        groups -= np.outer(groups[:, pivot], unit)
        line[:] = unit
    exponents = np.round(2 * (middle - middle[pivots] @ groups)) / 2
    if rng.random() < 0.3:  # Any power of a group could be in the factor as well as in f.
        exponents += rng.choice([-1, 1]) * np.round(2 * groups[0]) / 2
    groups = np.round(2 * groups) / 2
    groups[(groups % 1).any(axis=1)] *= 2
    made = [product(1.0, zip(features, line.tolist(), strict=True)) for line in [exponents, *groups]]
    return Transform("", made[0], tuple(made[1:]))


def differences(sensitivity: Sensitivity, rng: np.random.Generator) -> Transform:
    """Two features with equal or opposite slopes act only through their sum or their difference."""
    features, elasticities, values = sensitivity
    gradients, pairs = np.nan_to_num(elasticities / values, posinf=0, neginf=0), []
    for (i, first), (k, second) in combinations(enumerate(gradients), 2):
        size = np.abs(first).sum() + np.abs(second).sum() + 1e-300
        pairs += [(np.abs(first - sign * second).sum() / size, i, sign, k) for sign in (-1, 1)]
    columns = {feature: alone(feature) for feature in features}
    merged, tolerance = [], rng.uniform(0.02, 0.2)
    for mismatch, i, sign, k in sorted(pairs):
        if mismatch < tolerance and features[i] in columns and features[k] in columns:
            both = add(columns.pop(features[i]), scaled(columns.pop(features[k]), sign))
            merged.append(scaled(both, np.sign(np.median(values[i] + sign * values[k])) or 1.0))
    return Transform(columns=(*merged, *columns.values())) if merged else products(sensitivity, rng)

"""Prediction intervals and the fitted range, from an entry of `extra["uncertainty"]` alone."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from cgpcore.compiler.arrays import Array
from cgpcore.formulas.distributions import t_quantile
from cgpcore.formulas.uncertainty import SHIFT


@np.errstate(all="ignore")
def half_widths(stored: Mapping[str, Any], values: Array, evaluate: Callable[[str], Array], level: float) -> Array:
    """How far from `values` new measurements lie with this probability, by the delta method.

    `evaluate` gives the values of one of the stored `shifted` expressions on the same rows.
    """
    widths = float(stored["scatter"]) * (np.abs(values) if stored["relative"] else np.ones(len(values)))
    for shifted in stored["shifted"]:
        widths = np.hypot(widths, (evaluate(shifted) - values) / SHIFT)
    return np.asarray(t_quantile(level, float(stored["degrees_of_freedom"])) * widths)


def outside_range(stored: Mapping[str, Any], x: Array) -> Array:
    """Rows × features: whether the value is beyond those that the model was fitted to."""
    low, high = np.array(stored["ranges"], float).reshape(x.shape[1], 2).T
    return np.asarray((x < low) | (x > high))

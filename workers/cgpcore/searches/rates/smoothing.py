"""What the series tell without any model: smoothed values, their derivatives, and how the noise varies."""

import math
from typing import NamedTuple

import numpy as np

from cgpcore.compiler.arrays import Array
from cgpcore.dynamics.series import Series

_WINDOWS = (5, 7, 11, 17, 27, 43)
_DEGREE = 3
_FLOORS = (0.005, 0.02, 0.06, 0.2, 0.6)
"""The shares of a state's typical size below which relative noise may stop shrinking."""
_RELATIVE_COSTS = 2.0
"""In nats."""


class Smoothed(NamedTuple):
    """Each is rows × states."""

    values: Array
    slopes: Array
    errors: Array
    """Of each row's prediction from its neighbours alone."""


def _local_polynomials(series: Series, window: int) -> Smoothed:
    """A weighted cubic through the rows about each row, within its own series (LOESS, Cleveland 1979)."""
    rows, first, end = np.arange(len(series)), series.firsts[series.numbers], series.ends[series.numbers]
    near = np.maximum(first, np.minimum(rows - window // 2, end - window))[:, None] + np.arange(window)
    inside, near = near < end[:, None], np.minimum(near, end[:, None] - 1)
    offsets = series.times[near] - series.times[:, None]
    reach = np.abs(offsets).max(axis=1, keepdims=True)
    powers = (offsets / reach)[:, :, None] ** np.arange(_DEGREE + 1)
    weighted = (powers * (inside * (1 - np.abs(offsets / reach / 1.2) ** 3) ** 3)[:, :, None]).transpose(0, 2, 1)
    inverse = np.linalg.inv(weighted @ powers + np.diag([0, 1e-14, 1e-11, 1e-11]))
    fits = inverse[:, :2] @ weighted @ series.states[near]
    errors = (series.states - fits[:, 0]) / np.maximum(1 - inverse[:, 0, :1], 1e-6)
    return Smoothed(fits[:, 0], fits[:, 1] / reach, errors)


def smoothed(series: Series) -> Smoothed:
    """Each state gets the window that predicts its rows best."""
    tried = np.array([_local_polynomials(series, window) for window in _WINDOWS])
    best = np.abs(tried[:, 2]).mean(axis=1).argmin(axis=0)
    return Smoothed(*np.stack([tried[window, :, :, state] for state, window in enumerate(best)], axis=-1))


def noise_shapes(values: Array, floors: Array) -> Array:
    """The size of the noise on each row, up to a factor for each state. `values` are in units of the states' sizes.

    Noise is relative to the value down to a floor, so an infinite floor stands for constant noise.
    """
    shapes = np.hypot(1.0, values / floors)
    return np.asarray(shapes * np.sqrt(np.mean(shapes**-2.0, axis=0)))


def likeliest_floors(values: Array, errors: Array, is_relative: bool | None) -> Array:
    """For each state, the floor of its noise. Unless `is_relative` is given, the errors decide on that too."""
    floors = np.array([math.inf] * (not is_relative) + list(_FLOORS) * (is_relative is not False))
    costs = []
    for floor in floors:
        shapes = noise_shapes(values, floor)
        # Between the normal law and Laplace's, since a few errors are large where a series turns sharply.
        spread = np.log(np.mean(np.abs(errors / shapes) ** 1.5, axis=0) + 1e-300) / 1.5
        costs.append(np.log(shapes).sum(axis=0) + len(values) * spread + _RELATIVE_COSTS * (floor < math.inf))
    return np.asarray(floors[np.argmin(costs, axis=0)])

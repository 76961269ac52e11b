"""How a table's rows belong together: as replicates of one condition, and as neighbours in a series."""

import math

import numpy as np

from cgpcore.compiler.arrays import Array

SHORTEST_SERIES = 15
"""Fewer points cannot show whether their noise is correlated."""

_ROWS_LOOKED_AT = 5000
_MIXER = np.uint64(0x9E3779B97F4A7C15)


def conditions(x: Array) -> Array | None:
    """A number for each row, from 0 up, that rows with the same features share. None if all rows differ."""
    if not x.size or np.diff(np.sort(x[:, 0])).all():
        return None
    keys = np.zeros(len(x), np.uint64)
    for column in x.T:
        keys ^= (column + 0.0).view(np.uint64)  # The sum turns -0 into 0.
        for _ in range(2):
            keys = (keys ^ (keys >> np.uint64(32))) * _MIXER
    distinct, numbers = np.unique(keys, return_inverse=True)
    return numbers if len(distinct) < len(x) else None


def _neighbours_correlation(columns: Array) -> Array:
    """Of each column with itself one row later. It is 0 for a constant column."""
    centred = columns - columns.mean(axis=0)
    centred = centred / (np.abs(centred).max(axis=0) + 1e-300)
    return np.asarray((centred[1:] * centred[:-1]).sum(axis=0) / ((centred**2).sum(axis=0) + 1e-300))


def is_sorted_by_target(x: Array, y: Array) -> bool:
    """Whether the target rises or falls along the rows more steadily than any feature. Then the order says nothing."""
    chosen = np.arange(0, len(y), 1 + len(y) // _ROWS_LOOKED_AT)
    steps = np.sign(np.diff(np.column_stack([x[chosen], y[chosen]]), axis=0))
    net = np.abs(steps.sum(axis=0))
    steadiness, features = net / np.maximum(np.abs(steps).sum(axis=0), 1), x.shape[1]
    return any(
        own > 0.7 and not ((steadiness[:features] >= own) & (net[:features] >= own_net)).any()
        for own, own_net in zip(steadiness[features:], net[features:], strict=True)
    )


def is_series(x: Array, y: Array) -> bool:
    """Whether a feature changes gradually along the rows, so that noise which does so too could pass for its effect."""
    first = x[:_ROWS_LOOKED_AT]
    if len(first) < SHORTEST_SERIES or is_sorted_by_target(x, y):
        return False
    return bool((_neighbours_correlation(first) > max(0.3, min(0.7, 4 / math.sqrt(len(first))))).any())


def positions(x: Array, y: Array) -> Array | None:
    """Each row's place in the series that the rows form, or None if they form none.

    Shuffled rows are put in the order of their only feature, or of one that the target follows closely.
    """
    if is_series(x, y):
        return np.arange(len(x))
    if len(x) < SHORTEST_SERIES or not x.size:
        return None
    along = 0
    if x.shape[1] > 1:
        first, targets = x[:1000], y[:1000].reshape(len(y[:1000]), -1)
        closeness = [_neighbours_correlation(targets[np.argsort(column)]).max() for column in first.T]
        along = int(np.argmax(closeness))
        if closeness[along] < 0.7 or len(np.unique(first[:, along])) < len(first) / 2:
            return None
    return np.asarray(np.unique(x[:, along], return_inverse=True)[1])


def has_drifting_noise(x: Array, y: Array) -> bool:
    """Whether the noise of rows in their series' order is correlated, as far as one can tell without a formula.

    A row is compared with the line between the rows 1, 2 and 4 places to either side (Gasser et al. 1986). The squared
    differences stay level for independent noise, double at each step for a random walk, and grow 16-fold for a curve.
    """
    x, y = x[:_ROWS_LOOKED_AT], y[:_ROWS_LOOKED_AT].reshape(len(y[:_ROWS_LOOKED_AT]), -1)
    if len(x) < 2 * SHORTEST_SERIES:
        return False
    steps = np.diff(x, axis=0)
    steady = np.flatnonzero((steps > 0).all(axis=0) | (steps < 0).all(axis=0))
    time = x[:, steady[0]] if len(steady) else np.arange(len(x), dtype=float)
    table = np.column_stack([np.delete(x, steady[:1], axis=1), y])
    table = table / (np.abs(table).max(axis=0) + 1e-300)
    squares = []
    for lag in (1, 2, 4):
        before, at, after = slice(-2 * lag), slice(lag, -lag), slice(2 * lag, None)
        share = ((time[at] - time[before]) / (time[after] - time[before]))[:, None]
        off = (table[at] - (1 - share) * table[before] - share * table[after]) / np.sqrt(1 - share + share**2)
        others, own = np.split(off, [-y.shape[1]], axis=1)
        if others.size:
            own = own - others @ np.linalg.lstsq(others, own)[0]
        kept = np.sort(np.abs(own), axis=0)[: len(own) * 9 // 10]  # Without the flanks of peaks and steps.
        squares.append(np.mean(kept**2, axis=0) + 1e-24)
    near, middle, far = squares
    is_growing = (middle > 1.2 * near) & (far > near * max(1.5, 1 + 10 / math.sqrt(len(x))))
    return bool((is_growing & (far < 2.8 * middle) & (far / middle < (middle / near) ** 2)).any())

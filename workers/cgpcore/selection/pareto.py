"""Dominance, non-dominated sorting and crowding distance (Deb, Pratap, Agarwal and Meyarivan, 2002)."""

import numpy as np

from cgpcore.compiler.arrays import Array
from cgpcore.compiler.intrinsics import part
from cgpcore.compiler.jit import inline, noinline
from cgpcore.selection.candidates import Workspace, sort_by

_LAST, _PREVIOUS, _DISTINCT = range(1, 4)
"""Lists in the workspace. Those after them are the caller's."""


@inline
def no_worse(first: Array, second: Array) -> bool:
    """Whether `first` dominates or equals `second`."""
    holds = True
    for objective in range(first.size):
        holds &= first[objective] <= second[objective]
    return holds


@inline
def dominates(first: Array, second: Array) -> bool:
    return no_worse(first, second) & (not no_worse(second, first))


@inline
def _sort_by_objective(points: Array, objective: int, items: Array, workspace: Workspace) -> None:
    keys = workspace.numbers[0]
    for item in items:
        keys[item] = points[item, objective]
    sort_by(keys, items, workspace)


@noinline
def non_dominated_sort(points: Array, items: Array, ranks: Array, workspace: Workspace) -> None:
    """Write the number of each item's front to `ranks`, and sort the items by it. Equal points end up side by side.

    It is the efficient sort of Zhang, Tian, Cheng and Jin (2015). In lexicographic order no point dominates an earlier
    one, so each joins the first front in which none dominates it, and bisection finds that front.
    """
    for objective in range(points.shape[1] - 1, -1, -1):
        _sort_by_objective(points, objective, items, workspace)
    last, previous, fronts = workspace.lists[_LAST], workspace.lists[_PREVIOUS], 0
    for item in items:
        low, high = 0, fronts
        while low < high:
            middle = (low + high) // 2
            member = last[middle]
            while member >= 0 and not dominates(points[member], points[item]):
                member = previous[member] if points.shape[1] > 2 else -1  # With two, if any does then the last does.
            low, high = (middle + 1, high) if member >= 0 else (low, middle)
        previous[item] = last[low] if low < fronts else -1
        last[low], ranks[item], fronts = item, low, max(fronts, low + 1)
    sort_by(ranks, items, workspace)


@noinline
def crowding_distances(points: Array, front: Array, distances: Array, workspace: Workspace) -> None:
    """For each item of a front, the sum over the objectives of the gap between its neighbours, as a share of the range.

    Of equal points, which must be side by side, the first stands for all and the others get 0 (Fortin and Parizeau,
    2013). Neutral drift makes many, and they would otherwise hide each other.
    """
    distinct, count = workspace.lists[_DISTINCT], 0
    for item in front:
        distances[item] = 0.0
        if count == 0 or not no_worse(points[item], points[distinct[count - 1]]):
            distinct[count], count = item, count + 1
    for objective in range(points.shape[1]):
        _sort_by_objective(points, objective, part(distinct, 0, count), workspace)
        span = points[distinct[count - 1], objective] - points[distinct[0], objective]
        if span > 0 or count == 1:
            distances[distinct[0]] = distances[distinct[count - 1]] = np.inf
            for i in range(1, count - 1):
                gap = points[distinct[i + 1], objective] - points[distinct[i - 1], objective]
                distances[distinct[i]] += gap / span

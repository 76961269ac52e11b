"""Among constants that give the very same curve, those that a reader expects.

A width may change its sign, a phase may go round, and two peaks or decays may change places.
"""

import math
from collections.abc import Iterator
from itertools import combinations
from typing import Any

import numpy as np

from cgpcore.compiler.arrays import Array
from cgpcore.searches.forms.derivatives import constants_under
from cgpcore.searches.forms.least_squares import LeastSquares

_MOST_CHANGES, _MOST_NEIGHBOURS = 12, 400


def nonlinear_sets(problem: LeastSquares) -> list[list[int]]:
    """For each part of the form, such as a peak, its constants that are not solved for exactly."""
    sets = {tuple(i for i in sorted(under) if not problem.linear[i]) for under in constants_under(problem.form)}
    return [list(each) for each in sorted(sets) if each]


def _neighbours(problem: LeastSquares, values: Array, phases: Array) -> Iterator[Array]:
    def changed(constants: Any, new: Any) -> Array:
        copy = values.copy()
        copy[constants] = new
        return copy

    sets = nonlinear_sets(problem)
    for phase in np.flatnonzero(phases):
        for half_turn in (0, math.pi):
            yield changed(phase, math.remainder(values[phase] + half_turn, 2 * math.pi))
    for each in sets:
        yield changed(each, -values[each])
    for first, second in combinations(sets, 2):
        if len(first) == len(second) and not set(first) & set(second):
            yield changed(first + second, values[second + first])


def preferred(problem: LeastSquares, values: Array, guesses: Array) -> Array:
    """Those nearest to the guesses, then positive ones, small phases and ascending places. It is for one group."""
    cost, linear = float(problem.at(values[None]).costs[0]), problem.linear
    if cost == math.inf or linear.all():
        return values
    margin = problem.margin(cost)
    turned, half_turned = (problem.at(values + turn * np.eye(len(values))).costs for turn in (2 * math.pi, math.pi))
    phases = (np.abs(turned - cost) <= margin) & (np.abs(half_turned - cost) > margin)

    def rank(each: Array) -> tuple[Any, ...]:
        ratios = np.log((np.abs(each) + 1e-300) / (np.abs(guesses) + 1e-300))
        distances = (each * guesses < 0).sum(), round(np.nansum(ratios[~linear] ** 2), 6)
        negatives = (each < 0) & ~phases
        turns = np.abs(each[phases]).sum()
        return *distances, (negatives & ~linear).sum(), negatives.sum(), round(turns, 6), *each[~linear]

    for _ in range(_MOST_CHANGES):
        points = problem.projected(np.array(list(_neighbours(problem, values, phases))[:_MOST_NEIGHBOURS]))
        best = min([values, *points.parameters[np.abs(points.costs - cost) <= margin]], key=rank)
        if best is values:
            break
        values = best
    return values

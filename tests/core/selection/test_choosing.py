"""Sorting agrees with pymoo, and lexicase with its definition."""

from itertools import permutations

import numpy as np
import pytest
from pymoo.operators.survival.rank_and_crowding.metrics import calc_crowding_distance
from pymoo.util.nds.non_dominated_sorting import NonDominatedSorting

from cgpcore.compiler.rng import generator
from cgpcore.runs.search import INVALID
from cgpcore.selection.candidates import new_candidates
from cgpcore.selection.parents import epsilon_lexicase, lexicase
from cgpcore.selection.survival import rank_and_crowding


def survival_order(points, distinct, loss=0.0):
    candidates, order = new_candidates(0, *points.shape, 0), np.zeros(len(points), np.int64)
    candidates.loss[:], candidates.objectives[:] = loss, points
    rank_and_crowding(candidates, generator(0), np.array([int(distinct), 0]).view(float), order)
    return order


@pytest.mark.parametrize("objectives", [2, 3, 4])
def test_survivors_go_by_pymoos_fronts_and_crowding_distances(objectives):
    points = np.random.default_rng(objectives).random((90, objectives))
    keys = np.zeros((90, 2))
    for rank, front in enumerate(NonDominatedSorting().do(points)):
        keys[front, 0], keys[front, 1] = rank, -calc_crowding_distance(points[front]) if len(front) > 2 else -np.inf
    ordered = keys[survival_order(points, False)].tolist()
    assert ordered == sorted(ordered)


@pytest.mark.parametrize("objectives", [1, 2, 3])
def test_ties_keep_pymoos_fronts_and_repeats_go_behind_the_youngest_of_each_point(objectives):
    points = np.random.default_rng(0).integers(4, size=(80, objectives)).astype(float)
    _, ranks = NonDominatedSorting().do(points, return_rank=True)
    assert (np.diff(ranks[survival_order(points, False)]) >= 0).all()
    firsts, order = np.unique(points, axis=0, return_index=True)[1], survival_order(points, True)
    assert sorted(order) == list(range(80))
    assert set(order[: len(firsts)]) == set(firsts)
    assert (np.diff(ranks[order[: len(firsts)]]) >= 0).all()


def test_the_infeasible_come_last_and_the_least_so_first():
    points = np.array([[0.0, 0], [0, 0], [5, 5]])
    assert survival_order(points, True, [3 * INVALID, 2 * INVALID, 9]).tolist() == [2, 1, 0]


@pytest.mark.parametrize("selection", [lexicase, epsilon_lexicase])
def test_each_parent_is_picked_as_often_as_all_orders_of_the_cases_say(selection):
    errors = np.random.default_rng(3).integers(5, size=(8, 4)).astype(float)
    errors[5] = errors[6] = errors[errors.sum(axis=1).argmin()]
    epsilons = np.median(abs(errors - np.median(errors, axis=0)), axis=0) * (selection is epsilon_lexicase)
    chances = np.zeros(8)
    for order in permutations(range(4)):
        pool = np.arange(8)
        for case in order:
            pool = pool[errors[pool, case] <= errors[pool, case].min() + epsilons[case]]
        chances[pool] += 1 / len(pool) / 24
    parents, rng = new_candidates(0, 8, 0, 4), generator(0)
    parents.loss[:], parents.cases[:] = 0, errors
    picked = np.bincount([selection(parents, rng, np.zeros(1)) for _ in range(20_000)], minlength=8)
    assert picked / 20_000 == pytest.approx(chances, abs=0.012)

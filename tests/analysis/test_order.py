import numpy as np
import pytest

from cgplab.analysis.levels import shared_levels
from cgplab.analysis.order import paired_places, places_across, places_by, run_costs, unpaired_places
from cgplab.analysis.ranking import sample_weights


def test_solved_runs_go_by_their_values_unsolved_ones_by_their_shortfalls_and_failed_ones_last():
    values, shortfalls = np.array([9e9, -3, 1, 1, 1, 1, np.nan]), np.array([0, 5, 0.2, -7, 0.2, np.nan, 0])
    costs = run_costs(values, np.array([1, 1, 0, 0, 0, 0, 1], bool), shortfalls)
    assert places_by(costs).tolist() == [2, 1, 4, 3, 4, 6, 6]


@pytest.mark.parametrize("seed", range(30))
def test_places_do_not_depend_on_the_order_of_the_settings_or_the_seeds_and_copies_tie(seed):
    rng = np.random.default_rng(seed)
    costs = rng.integers(3, size=(rng.integers(1, 12), 5)).astype(float)
    costs[:, 1], costs[:, 2] = costs[:, 0], costs[:, 0]
    costs[0, 2] += 9
    places, shuffle = paired_places(costs), rng.permutation(5)
    assert places[0] == places[1] < places[2]
    assert paired_places(rng.permutation(costs)[:, shuffle]).tolist() == places[shuffle].tolist()


def test_the_places_follow_the_samplers_p_best():
    costs = np.random.default_rng(0).gamma(2, [3, 1, 9, 2, 5], (60, 5)).round()
    assert paired_places(costs).tolist() == places_by(-sample_weights(costs).mean(axis=(0, 1))).tolist()


def test_as_many_wins_as_losses_are_a_tie():
    assert paired_places(np.array([[0, 1], [9, 0], [4, 4]])).tolist() == [1, 1]
    assert places_across([np.array([1, 2, 3]), np.array([2, 1, 3])]).tolist() == [1, 1, 3]
    assert unpaired_places([np.array([1, 4]), np.array([2, 3]), np.array([np.inf])]).tolist() == [1, 1, 3]


def test_the_risk_is_shared_among_the_tests_that_could_err():
    assert shared_levels([(30, 8)], [])[0] == 0.05 / 28
    assert shared_levels([(30, 2)] * 2, [(2, 2)])[0] == 0.05 / 2
    assert shared_levels([(1, 2)] * 8, [(8, 2)])[1] == 0.05
    assert shared_levels([(30, 3)] * 8, [(8, 3)]) == (0.025 / 24, 0.025)

import math

import pytest

from cgplab.experiment.experiment import read_experiment
from cgplab.tuning.scores import Score
from cgplab.tuning.suite import suites_of

PROBLEMS = ["parity3", "parity4", "parity5"]


def suites(*algorithms, **tuning):
    config = {"seeds": 1, "budget": {"iterations": 10}, "problems": PROBLEMS, "algorithms": list(algorithms)}
    return suites_of(read_experiment(config | {"tuning": tuning}))


def losses(*means):
    return [Score({}, 1, 1, mean, mean) for mean in means]


def test_across_problems_an_algorithm_is_one_suite_unless_its_space_differs():
    wide, narrow = ({"kind": "es", "nodes": {"int": [10, most]}} for most in (99, 20))
    assert [suite.problems for suite in suites(wide)] == PROBLEMS
    split = suites(wide | {"only": PROBLEMS[:2]}, narrow | {"only": PROBLEMS[2]}, across="problems")
    assert [suite.problems for suite in split] == ["2 problems", "parity5"]


def test_a_suites_value_is_a_geometric_mean_that_keeps_the_order_of_negative_losses():
    [suite] = suites({"kind": "es", "nodes": {"int": [10, 99]}}, across="problems", objective="loss")
    assert suite.value(losses(0.001, 8, 1000)) == pytest.approx(2)
    values = [suite.value(losses(mean, -3, 5)) for mean in (-100, -1, 0, 1, 100, math.inf)]
    assert values == sorted(set(values))


def test_the_winner_is_the_best_on_most_problems_however_large_another_problems_losses_are():
    [suite] = suites({"kind": "es", "nodes": {"int": [10, 99]}}, across="problems", objective="loss")
    assert suite.places([losses(2, 2, 1e6), losses(1, 1, 9e9), losses(3, 3, 2e6)]).argmin() == 0
    assert suite.places([losses(2, 2, 1e6), losses(1, 1, 9e9)]).argmin() == 1

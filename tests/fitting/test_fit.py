import json
from dataclasses import replace
from threading import Event

import numpy as np
import pytest

from cgpcore.catalogue import BUILT_IN
from cgpcore.expressions.parsing import parse
from cgpcore.runs.run import Budget
from cgpcore.runs.settings import resolve
from cgpcore.searches.laws.kind import LAWS
from cgpcore.tasks.dataset import Dataset, Rows
from cgplab.errors import InputError
from cgplab.fitting.fit import budget_of, fit
from cgplab.fitting.lanes import Lane
from cgplab.fitting.processes import search_in_process
from cgplab.fitting.summary import summary
from cgplab.problems.problem import Problem, built_in_problem
from searches import finish

RNG = np.random.RandomState(0)
X = RNG.uniform(1, 3, (40, 3))
NOISY = Dataset(Rows(X, X[:, 0] * np.sin(X[:, 1]) + RNG.normal(0, 0.1, len(X))), ("a", "b", "c"), "y")
EVALUATIONS = 30_001


@pytest.fixture(scope="module")
def record():
    return fit(Problem("noisy", NOISY), Budget(evaluations=EVALUATIONS), seed=7, workers=2, max_length=10)


def r_squared(expression, x, y):
    return 1 - np.mean((parse(expression, x.shape[1]).values(x) - y) ** 2) / y.var()


def test_under_evaluations_a_fit_is_the_experiments_run_whatever_the_workers(record):
    run = finish(NOISY, "cgp-laws", 7, {"evaluations": EVALUATIONS}, max_length=10)
    assert (record["kind"], record["evaluations"], record["stop_reason"]) == ("cgp-laws", EVALUATIONS, "evaluations")
    assert (record["expression"], record["loss"]) == (run["expression"], run["loss"])


def test_every_reported_r2_is_that_of_its_expression_on_the_seeds_split(record):
    train, test = np.split(np.random.RandomState(7).permutation(40), [30])
    for entry in [record, *json.loads(record["extra"])["front"]]:
        for column, rows in (("train_r2", train), ("test_r2", test)):
            assert entry[column] == pytest.approx(
                r_squared(entry["expression"], X[rows], NOISY.rows.y[rows]), abs=1e-12
            )


def test_the_front_rises_with_length_and_marks_the_result(record):
    front = json.loads(record["extra"])["front"]
    assert np.all(np.diff([[entry["length"], entry["train_r2"]] for entry in front], axis=0) > 0)
    assert [entry["expression"] for entry in front if entry["selected"]] == [record["expression"]]
    assert record["length"] <= 10


@pytest.mark.system
def test_a_further_lane_runs_in_a_process_on_the_same_split():
    exact = replace(NOISY, rows=Rows(X, X[:, 0] * X[:, 1]))
    settings = resolve(LAWS.settings(BUILT_IN), {})[0]
    (outcome,) = search_in_process(Lane(exact, LAWS, settings, Budget(600), 7, 1, Event(), None))
    assert (outcome["expression"], outcome["stop_reason"]) == ("x0 * x1", "solved")


@pytest.mark.parametrize("seed", range(2))
def test_an_exact_formula_comes_in_its_shortest_form(seed):
    exact = replace(NOISY, rows=Rows(X, 3 + 2 * X[:, 0] * X[:, 1] / X[:, 2]))
    found = fit(Problem("exact", exact), Budget(evaluations=400_000), seed)
    assert (found["solved"], found["stop_reason"], found["length"]) == (True, "solved", 6)


def test_the_lanes_fronts_are_merged_and_the_shortest_description_wins():
    def outcome(*entries):
        keys = "length", "loss", "description"
        front = [dict(zip(keys, each, strict=True), expression=str(each), digits=6) for each in entries]
        return {
            "expression": min(front, key=lambda entry: entry["description"])["expression"],
            "extra": {"front": front},
        }

    best = LAWS.merge([outcome((2, 9, 50), (9, 1, 31)), outcome((2, 8, 49), (5, 2, 30))], {"select": "simplest"})
    assert best["expression"] == "(5, 2, 30)"
    assert [(each["loss"], each["selected"]) for each in best["extra"]["front"]] == [(8, False), (2, True), (1, False)]


def test_without_test_rows_there_is_no_test_r2():
    task = replace(NOISY, test_fraction=0)
    found = fit(Problem("all", task), Budget(evaluations=2000))
    assert found["test_r2"] is None
    assert "test R² none" in summary(found, task)


def test_the_printed_formula_has_digits_enough_for_the_printed_r2():
    x = 1.7e9 + np.arange(40.0)[:, None] ** 1.1
    task = Dataset(Rows(x, (x[:, 0] - 1.7e9) / 3), ("x0",), "y")
    printed = summary(fit(Problem("time", task), Budget(evaluations=2000)), task).splitlines()[0]
    assert r_squared(printed.removeprefix("y = "), *task.rows) > 0.999999


def test_evaluations_lift_the_default_time_limit():
    assert [budget_of(None, None), budget_of(None, 5), budget_of(2, 5)] == [
        Budget(10),
        Budget(None, None, 5),
        Budget(2, None, 5),
    ]


@pytest.mark.parametrize("seconds", [0, -1, np.nan, np.inf])
def test_a_time_limit_is_positive_and_finite(seconds):
    with pytest.raises(InputError, match="--seconds"):
        budget_of(seconds, None)


def test_a_length_that_cannot_apply_is_refused_by_its_flag():
    for problem, length in ((Problem("noisy", NOISY), 1), (built_in_problem("add1"), 20)):
        with pytest.raises(InputError, match="--max-length"):
            fit(problem, Budget(1), max_length=length)

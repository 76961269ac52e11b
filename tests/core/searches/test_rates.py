"""`cgp-laws` on series: what it finds, how honest that is, and the contract of every search."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest

from cgpcore.dynamics.series import split_in_time
from cgpcore.expressions.parsing import parse
from cgpcore.runs.settings import SettingError
from cgpcore.searches.rates.subsets import best_subsets
from cgpcore.tasks.dataset import Rows
from dynamics import lotka, noisy_task, series_task, solved
from searches import finish, start, timeless

UNEVEN = np.append(0, np.sort(np.random.default_rng(0).uniform(0, 20, 119)))
LOTKA = noisy_task(lotka, [10, 5], UNEVEN)
FORM = "a*x - b*x*y; c*x*y - d*y"
DECAY = noisy_task(lambda _, x: -2 * x / (3 + x), [12], np.linspace(0, 12, 40))


def fitted(task, iterations=20, seed=0, **settings):
    return finish(task, "cgp-laws", seed, {"iterations": iterations}, **settings)


def sizes_of(outcome):
    return sorted(abs(each["value"]) for each in outcome["extra"]["constants"])


def test_it_finds_the_rates_of_a_noisy_and_unevenly_spaced_series():
    outcome = fitted(LOTKA)
    assert sizes_of(outcome) == pytest.approx([0.1, 0.4, 0.4, 1.1], rel=0.02)
    assert parse(outcome["expression"], 3).outputs(np.array([[30.0, 9, 0]]))[0] == pytest.approx(
        lotka(0, (30, 9)), 0.03
    )
    assert outcome["test_r2"] > 0.98
    assert outcome["extra"]["rates"]["noise"] == ["relative", "relative"]


def test_exact_series_are_solved_with_exact_constants():
    outcome = fitted(noisy_task(lambda _, s: [s[1], -4.3 * np.sin(s[0])], [2.5, 0], np.linspace(0, 8, 60), 0), 200)
    assert (outcome["stop_reason"], sizes_of(outcome)) == ("solved", [4.3])


def test_a_chaotic_series_is_fitted_in_pieces():
    def lorenz(_, s):
        return [10 * (s[1] - s[0]), s[0] * (28 - s[2]) - s[1], s[0] * s[1] - 8 / 3 * s[2]]

    task = noisy_task(lorenz, [2, 8, 12], np.linspace(0, 60, 2400), 0.03)
    outcome = fitted(task, 2, form="s*(y - x); x*(r - z) - y; x*y - b*z")
    assert sizes_of(outcome) == pytest.approx([8 / 3, 10, 28], rel=0.01)
    assert len(outcome["extra"]["rates"]["piece_rows"]) > 1


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("wander", [np.cumsum, np.positive])
def test_noise_and_random_walks_have_no_rates(wander, seed):
    values = wander(np.random.default_rng(seed).normal(size=120))
    assert fitted(series_task(np.arange(120.0), values[:, None]), 10)["expression"] == "0.0"


def test_the_test_rows_are_the_last_and_have_no_bearing_on_the_fit():
    order = np.random.default_rng(0).permutation(120)
    states = LOTKA.rows.y * np.where(np.arange(120) < 90, 1, 3)[:, None]
    other = replace(LOTKA, rows=Rows(LOTKA.rows.x[order], states[order]))
    assert split_in_time(other).test.times.tolist() == UNEVEN[90:].tolist()
    first, second = fitted(LOTKA, 6), fitted(other, 6)
    assert first["expression"] == second["expression"]
    assert second["test_r2"] < 0 < first["test_r2"]


@pytest.mark.parametrize("is_relative", [True, False])
def test_standard_errors_are_of_the_right_size(is_relative):
    times, scores = np.linspace(0, 12, 50), []
    truth = solved(lambda _, x: -2 * x / (3 + x), [12], times)
    for seed in range(30):
        noise = np.random.default_rng(seed).normal(0, 0.03, truth.shape) * (truth if is_relative else 3)
        constants = fitted(series_task(times, truth + noise), 1, form="-V*x/(K + x)", guess="V=1,K=1")["extra"][
            "constants"
        ]
        scores += [
            (each["value"] - true) / each["standard_error"] for each, true in zip(constants, (2, 3), strict=True)
        ]
    assert 0.7 < np.sqrt(np.mean(np.square(scores))) < 1.35


def test_given_rates_keep_their_names_and_bounds_and_show_what_cannot_be_told_apart():
    outcome = fitted(LOTKA, form="dy/dt = c*x*y - d*g*y; x' = a*x - b*x*y", bounds="a=:1.09")
    constants = {each["name"]: each for each in outcome["extra"]["constants"]}
    assert constants["a"]["value"] == 1.09
    assert [name for name, each in constants.items() if each["standard_error"] is None] == ["d", "g"]


def test_rates_that_cannot_be_simulated_give_no_numbers():
    with pytest.raises(SettingError, match="no constants were found with which it can be simulated"):
        fitted(DECAY, 3, form="log(-1 - k**2)")


def test_a_switch_gets_no_exponent():
    times, noise = np.linspace(0, 5, 40), np.random.default_rng(0).normal(0, 0.03, 40)
    task = series_task(times, (2 * np.clip(times, 1, 3) + noise)[:, None])
    x = np.column_stack([times, (times > 1) & (times < 3)])
    outcome = fitted(replace(task, rows=Rows(x, task.rows.y), features=("t", "on")), 6)
    assert "x1" in outcome["expression"]
    assert "pow(x1" not in outcome["expression"]


def test_the_functions_and_the_intercept_are_obeyed():
    outcome = fitted(DECAY, functions=["add", "sub", "mul"], intercept=False)
    expression = parse(outcome["expression"], 2)
    assert {function.name for function in expression.functions()} <= {"add", "sub", "mul"}
    assert expression.values(np.zeros((1, 2))) == 0
    assert outcome["train_r2"] > 0.99


def test_the_beam_finds_the_subset_that_trying_all_does():
    rng = np.random.default_rng(0)
    columns, costs = rng.normal(size=(40, 8)) + rng.normal(size=(40, 1)), rng.uniform(2, 5, 8)
    target = columns[:, [1, 4, 6]] @ [1, -2, 0.5] + rng.normal(0, 0.3, 40)

    def naive(subset):
        sizes, (squares,), *_ = np.linalg.lstsq(columns[:, subset], target)
        return 20 * np.log(squares) + costs[subset].sum(), subset, sizes

    expected = min(naive(list(subset)) for size in range(1, 9) for subset in combinations(range(8), size))
    length, subset, sizes = next(best_subsets(columns, target, costs))
    assert (length, sorted(subset)) == (pytest.approx(expected[0]), expected[1])
    np.testing.assert_allclose(sizes[np.argsort(subset)], expected[2])


@pytest.mark.parametrize("evaluations", [1, 3, 1001])
def test_a_budget_of_evaluations_is_exact(evaluations):
    outcome = finish(LOTKA, "cgp-laws", budget={"evaluations": evaluations})
    assert (outcome["stop_reason"], outcome["evaluations"]) == ("evaluations", evaluations)
    assert outcome["curve"][-1]["loss"] == pytest.approx(outcome["loss"], rel=1e-4)


@pytest.mark.parametrize(("task", "settings", "steps"), [(DECAY, {}, 50), (LOTKA, {"form": FORM}, 4)])
def test_checkpoints_never_change_the_result(task, settings, steps):
    run = start(task, "cgp-laws", 5, budget := {"iterations": steps}, **settings)
    while run.stop_reason is None:
        run.search.advance(1)
        run = start(task, "cgp-laws", 5, budget, {name: a.copy() for name, a in run.checkpoint().items()}, **settings)
    assert timeless(run.outcome()) == timeless(fitted(task, steps, 5, **settings))

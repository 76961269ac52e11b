"""What `cgp-laws` finds, and what it makes of it."""

import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

import naive
from cgpcore.expressions.parsing import parse
from cgpcore.runs.settings import SettingError
from cgpcore.searches.laws import front
from searches import dataset, finish, start, timeless

RNG = np.random.default_rng(0)
X = RNG.uniform(1, 3, (400, 4))
FAR = RNG.uniform(0.5, 6, (50, 4))
NOISE = RNG.normal(0, 1, 400)


def found(y, x=X, evaluations=25_000, task=None, **settings):
    task = replace(dataset(x, y), **task or {})
    return finish(task, "cgp-laws", 0, {"evaluations": evaluations}, **settings)


@pytest.mark.parametrize(
    "law",
    [
        "0.5 * x0 * (pow(x1, 2.0) + pow(x2, 2.0) + pow(x3, 2.0))",
        "x0 * x1 / (x2 + x3)",
        "x0 * sqrt(pow(x1, 2.0) + pow(x2, 2.0))",
        "x0 * exp((-1.0) * x1 * x2)",
        "0.07957747154594767 * x0 * sin(x1) / pow(x2, 2.0)",
    ],
)
def test_an_exact_law_is_found_in_its_plain_form(law):
    outcome = found(naive.formula_values(law, X), evaluations=10**6)
    assert (outcome["expression"], outcome["stop_reason"]) == (law, "solved")


def test_under_noise_the_law_comes_with_round_exponents_a_measured_constant_and_nothing_attached():
    y = 2 * np.pi * np.sqrt(X[:, 0] / X[:, 1])
    outcome = found(y + 0.01 * NOISE)
    (constant,) = outcome["extra"]["constants"]
    assert (outcome["expression"], outcome["solved"]) == (f"{constant['value']} * sqrt(x0 / x1)", False)
    assert 0 < abs(constant["value"] - 2 * np.pi) < 3 * constant["standard_error"]


def test_a_constant_that_is_not_round_stays_and_has_the_standard_error_of_least_squares():
    y = 1.873 * X[:, 0] + 0.01 * NOISE
    (constant,) = found(y, task={"test_fraction": 0})["extra"]["constants"]
    slope, squares = (each[0] for each in np.linalg.lstsq(X[:, :1], y)[:2])
    assert constant == pytest.approx({"value": slope, "standard_error": np.sqrt(squares / 399 / np.sum(X[:, 0] ** 2))})


def test_pure_noise_gets_a_constant_unless_accuracy_is_asked_for():
    simplest, accurate = (found(NOISE[:30], X[:30], select=select) for select in ("simplest", "accuracy"))
    assert not parse(simplest["expression"], 4).used_inputs()
    assert accurate["train_r2"] == max(entry["train_r2"] for entry in accurate["extra"]["front"]) > 0.1


def test_the_test_rows_decide_nothing():
    y = X[:, 0] + 0.3 * NOISE
    changed = y.copy()
    changed[np.random.RandomState(0).permutation(400)[300:]] = 7
    assert found(y, evaluations=10_000)["expression"] == found(changed, evaluations=10_000)["expression"]


def test_a_start_is_fitted_and_loses_its_dead_parts():
    y = 2.37 * np.exp(-0.713 * X[:, 0] ** 2) * np.cos(4.1 * X[:, 1])
    outcome = found(y, evaluations=20_000, start="a * exp(-b * max(f0, 0.1)^2) * cos(4.05 * `f1`) + c")
    assert outcome["solved"]
    assert "max" not in outcome["expression"]
    assert sorted(abs(each["value"]) for each in outcome["extra"]["constants"]) == pytest.approx([0.713, 2.37, 4.1])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a *", "cannot be read"),
        ("sine(f0)", "did you mean 'sin'"),
        ("log10(f0)", "not among"),
        ("a * g0", "no feature"),
        ("__import__('os')", "is no function"),
        ("2 f0", "cannot be read"),
    ],
)
def test_a_wrong_start_is_refused_with_its_cause(text, message):
    with pytest.raises(SettingError, match=message):
        found(NOISE, start=text)


def test_without_an_intercept_no_formula_has_a_constant_term():
    for entry in found(5 + X[:, 0] + 0.1 * NOISE, intercept=False, functions=["add", "mul"])["extra"]["front"]:
        assert naive.formula_values(entry["expression"], np.zeros((1, 4))) == 0


def test_a_new_function_is_used_only_when_chosen():
    y = X[:, 0] * np.tanh(X[:, 1])
    assert found(y, functions=["mul", "tanh"])["expression"] == "x0 * tanh(x1)"
    assert "tanh" not in str(found(y, evaluations=10_000, functions=["add", "mul", "div", "exp"])["extra"]["front"])


@pytest.mark.parametrize("how", [{"loss": "absolute"}, {"task": {"weights": np.where(np.arange(400) % 10, 1, 1e-12)}}])
def test_outliers_are_overcome_by_absolute_errors_or_by_small_weights(how):
    y = 1.7 * X[:, 0] * X[:, 1] + 0.01 * NOISE + 30 * (np.arange(400) % 10 == 0)
    values = naive.formula_values(found(y, **how)["expression"], FAR)
    assert values == pytest.approx(1.7 * FAR[:, 0] * FAR[:, 1], rel=0.01)


@pytest.mark.parametrize("loss", ["log", "relative"])
def test_a_law_over_many_decades_is_found_under_errors_that_scale(loss):
    x = 10 ** (10 * X[:, :2])
    values = naive.formula_values(
        found(7e-11 * x[:, 0] / x[:, 1] ** 2 * (1 + 0.03 * NOISE), x, loss=loss)["expression"], x
    )
    assert values == pytest.approx(7e-11 * x[:, 0] / x[:, 1] ** 2, rel=0.01, abs=0)


def test_with_units_every_formula_scales_as_its_units_say():
    units = np.array([[1, 0], [1, 0], [0, 1], [1, -1], [1, -1]], float)  # m, m, s, m/s; the target is in m/s
    outcome = found(X[:, 0] / X[:, 2] + np.sin(X[:, 3]) + 0.01 * NOISE, task={"units": units})
    scales = np.prod([3.0, 7.0] ** units, axis=1)
    assert outcome["train_r2"] > 0.5
    for entry in outcome["extra"]["front"]:
        rescaled = naive.formula_values(entry["expression"], X * scales[:4])
        assert rescaled == pytest.approx(scales[4] * naive.formula_values(entry["expression"], X))


def test_several_targets_are_one_graph_that_shares_its_parts():
    radius = np.sqrt(X[:, 0] ** 2 + X[:, 1] ** 2)
    y = np.column_stack([X[:, 2] * radius, X[:, 3] / radius])
    outcome = found(y, evaluations=10**6, task={"targets": ("a", "b")})
    expression = parse(outcome["expression"], 4)
    assert expression.outputs(X) == pytest.approx(y)
    assert (outcome["active_nodes"], outcome["extra"]["outputs"]) == (6, ["a", "b"])


def test_a_formula_that_fails_on_rows_beyond_the_scored_ones_is_not_called_exact(monkeypatch):
    monkeypatch.setattr(front, "SCORED_ROWS", 100)
    y = X[:, 0] * X[:, 1]
    y[np.random.RandomState(0).permutation(400)[200]] += 5
    assert not found(y, evaluations=10_000)["solved"]


def test_a_formula_with_a_pole_between_the_rows_is_not_preferred():
    x = np.linspace(-1, 1, 16)[:, None]
    y = x[:, 0] + 0.05 * NOISE[:16] + np.eye(16)[8] * 0.3 - np.eye(16)[7] * 0.3
    values = naive.formula_values(
        found(y, x, task={"test_fraction": 0})["expression"], np.linspace(-1, 1, 999)[:, None]
    )
    assert np.abs(values).max() < 2


def test_a_checkpoint_resumes_exactly_through_every_kind_of_attempt():
    task, budget = dataset(X[:60, :2], np.sin(X[:60, 0] * X[:60, 1]) + 0.05 * NOISE[:60]), {"iterations": 36}
    settings = {"annealing": 1.0, "max_length": 10}
    run = start(task, "cgp-laws", 3, budget, **settings)
    while run.stop_reason is None:
        for _ in range(5):
            run.search.advance(1)
        run = start(task, "cgp-laws", 3, budget, run.checkpoint(), **settings)
    assert timeless(run.outcome()) == timeless(finish(task, "cgp-laws", 3, budget, **settings))


@pytest.mark.parametrize("name", ["hunts", "targets"])
def test_a_checkpoint_with_other_arrays_or_classes_is_discarded_as_a_key_error(name):
    task = dataset(X, NOISE)
    saved = start(task, "cgp-laws").checkpoint()
    saved[name] = np.frombuffer(saved.pop("targets").tobytes().replace(b"Beam", b"Trail"), np.uint8)
    with pytest.raises(KeyError):
        start(task, "cgp-laws", checkpoint=saved)


@pytest.mark.system
def test_an_exact_law_that_needs_no_annealing_compiles_nothing(tmp_path):
    script = (
        "import numpy as np; from cgplab import CGPRegressor; from cgpcore.compiler import jit; "
        "x = np.random.default_rng(0).uniform(1, 2, (50, 2))\n"
        "with jit.on_compiling(print): print(CGPRegressor().fit(x, x[:, 0] / x[:, 1]).formula_)"
    )
    environment = os.environ | {"XDG_CACHE_HOME": str(tmp_path)}
    assert subprocess.check_output([sys.executable, "-c", script], env=environment, text=True) == "x0 / x1\n"


def test_errors_that_grow_with_the_target_support_no_further_parts():
    x = X[:150, :2] ** 3
    expression = found(0.613 * x[:, 0] * x[:, 1] ** 2 * (1 + 0.02 * NOISE[:150]), x, evaluations=60_000)["expression"]
    assert expression.partition(" * ")[2] == "x0 * pow(x1, 2.0)"

"""What holds for every search."""

import numpy as np
import pytest

import naive
from cgpcore.catalogue import BUILT_IN
from cgplab.problems.problem import built_in_problem
from naive_circuits import random_function, random_netlist, worst_error
from naive_networks import CARRIES, SUMS, loss_in_time
from own_problems import BITS, NOISY, NUMBERS, true_loss
from searches import ALL_GATES, finish, noisy_dataset, random_table, start, timeless

TABLE, ROWS, WANTED, CARE = random_table(0, 300)
DATA = noisy_dataset()
*_, FUNCTION = random_function(0, 5, 3, cared=0.8)
NETLIST = random_netlist(1, 40, 300, 12)
GRID = {"active_nodes": [0, 12, 6], "depth": [0, 6, 3]}
FRONT = {"objectives": ["loss", "length"], "population": 30, "rows": 3, "columns": 4, "clusters": 3}
TUNED = {"constants": True, "optimize_constants": True}
CASES = {
    "single": (TABLE, "es", {}),
    "point": (TABLE, "es", {"mutation": "point", "rate": 0.02, "offspring": 7, "reorder": "equidistant"}),
    "reorder": (TABLE, "es", {"reorder": "original"}),
    "dag": (TABLE, "es", {"reorder": "dag", "offspring": 1}),
    "semantic": (TABLE, "es", {"mutation": "semantic", "functions": ALL_GATES, "reorder": "original"}),
    "cgp-gomea": (DATA, "cgp-gomea", {"population": 30, "rows": 3, "levels_back": 2, "truncate": 90, **TUNED}),
    "auto": (DATA, "cgp-gomea", {"population": "auto", "rows": 1, "columns": 4, "initialization": "capped"}),
    "gp-gomea": (DATA, "gp-gomea", {"population": 100, "constants": True, "linear_scaling": False}),
    "cgp-classic": (DATA, "cgp-classic", {"population": 50, **TUNED}),
    "cgp-anneal": (DATA, "cgp-anneal", {"cycle": 1000, **TUNED}),
    "cgp-laws": (DATA, "cgp-laws", {}),
    "drift": (FUNCTION, "drift", {}),
    "drift on a sample": (built_in_problem("multiply5").task, "drift", {"objective": "depth"}),
    "drift with errors": (built_in_problem("multiply3").task, "drift", {"max_error": 4}),
    "drift in windows": (NETLIST, "drift", {"functions": ["aig"]}),
    "es on a table": (DATA, "es", {"nodes": 30, "reorder": "uniform", **TUNED}),
    "ga on a table": (DATA, "ga", {"nodes": 20, "population": 8, "offspring": 5, "crossover": "block", **TUNED}),
    "nsga2 on a table": (DATA, "nsga2", {"nodes": 20, "objectives": ["loss", "length", "-reuse"], **TUNED}),
    "map-elites on a table": (DATA, "map-elites", {"nodes": 20, "descriptors": GRID, **TUNED}),
    "a front by cgp-gomea": (DATA, "cgp-gomea", FRONT | TUNED | {"population": 100}),
    "a front of circuits by cgp-gomea": (TABLE, "cgp-gomea", FRONT | {"population": "auto"}),
    "a noisy front by cgp-gomea": (NOISY, "cgp-gomea", FRONT | {"functions": ["add", "sub", "mul"]}),
    "lexicase": (TABLE, "ga", {"nodes": 30, "selection": "lexicase", "reorder": "original", "crossover": "uniform"}),
    "lexicase on own cases": (BITS, "ga", {"nodes": 30, "selection": "lexicase"}),
    "epsilon-lexicase": (DATA, "ga", {"nodes": 20, "selection": "epsilon-lexicase"}),
}
ANY_PROBLEM = {
    "es": {"nodes": 30, "mutation": "probabilistic", "rate": 0.05, "levels_back": 10, "record": ["depth"]},
    "ga": {"nodes": 30, "population": 6, "offspring": 9, "selection": "plus", "crossover": "subgraph"},
    "nsga2": {"nodes": 30, "population": 12, "offspring": 9, "crossover": "one-point", "front_size": 10},
    "map-elites": {"nodes": 30, "population": 10, "descriptors": GRID, "reorder": "equidistant", "record": ["reuse"]},
    "cgp-gomea": {"population": 40, "rows": 3, "columns": 4, "record": ["active_nodes"]},
    "gp-gomea": {"population": 100, "height": 2},
    "cgp-classic": {"population": 80, "rows": 2},
    "cgp-anneal": {"cycle": 700, "nodes": 15, "record": ["active_nodes"]},
}
OTHERS = {
    "circuit": (TABLE, {"functions": ["and", "xor", "not", "mux"]}),
    "own bits": (BITS, {}),
    "own numbers": (NUMBERS, {"constants": True, "functions": ["add", "mul", "div", "tanh"]}),
    "noisy": (NOISY, {"functions": ["add", "sub", "mul"]}),
}
CASES |= {
    f"{kind}, {name}": (task, kind, settings | more)
    for kind, settings in ANY_PROBLEM.items()
    for name, (task, more) in OTHERS.items()
}
NETWORKS = {
    "weights on a table": (DATA, {"weights": True, "nodes": 6, "arity": 2}),
    "a recurrent network": (SUMS, {"weights": True, "recurrent": 0.2, "constants": True, "nodes": 8}),
    "registers": (CARRIES, {"recurrent": 0.2, "functions": ["and", "xor", "not"]}),
}
CASES |= {
    f"{kind}, {name}": (task, kind, ANY_PROBLEM[kind] | more | ({"record": []} if task is DATA else {}))
    for kind in ("es", "ga", "map-elites")
    for name, (task, more) in NETWORKS.items()
}
every_case = pytest.mark.parametrize(("task", "kind", "settings"), CASES.values(), ids=CASES)


def test_a_search_on_a_sample_of_rows_resumes_exactly():
    task, budget = built_in_problem("add6").task, {"iterations": 8000}
    settings = {"mutation": "semantic", "functions": ALL_GATES, "reorder": "equidistant"}
    run = start(task, "es", 1, budget, **settings)
    while run.stop_reason is None:
        run.search.advance(10**6)
        run = start(task, "es", 1, budget, {name: a.copy() for name, a in run.checkpoint().items()}, **settings)
    assert timeless(run.outcome()) == timeless(finish(task, "es", 1, budget, **settings))


def test_every_built_in_kind_is_under_contract():
    assert {(kind, task.family) for task, kind, _ in CASES.values()} == set(BUILT_IN.kinds)


@every_case
@pytest.mark.parametrize("evaluations", [1, 3, 6, 1001])
def test_a_budget_of_evaluations_is_exact(task, kind, settings, evaluations):
    outcome = finish(task, kind, budget={"evaluations": evaluations}, **settings)
    assert (outcome["stop_reason"], outcome["evaluations"]) == ("evaluations", evaluations)


@every_case
def test_a_budget_of_iterations_is_exact(task, kind, settings):
    outcome = finish(task, kind, budget={"iterations": 3}, **settings)
    assert (outcome["stop_reason"], outcome["iterations"]) == ("iterations", 3)


@every_case
def test_the_clock_ends_a_run(task, kind, settings):
    outcome = finish(task, kind, budget={"seconds": 0.001}, **settings)
    assert outcome["stop_reason"] == "seconds"
    assert outcome["seconds"] >= 0.001


@every_case
def test_slices_and_checkpoints_never_change_the_result(task, kind, settings):
    evaluations = 40_000 if kind == "drift" else 3000 if task in (TABLE, DATA) else 1200
    budget, rng = {"evaluations": evaluations}, np.random.default_rng(1)
    run = start(task, kind, 5, budget, **settings)
    while run.stop_reason is None:
        run.search.advance(int(10 ** rng.uniform(0, 5.5)))
        if run.search.settled and (kind == "drift" or rng.random() < 0.05):  # Its slices are few and long.
            run = start(task, kind, 5, budget, {name: a.copy() for name, a in run.checkpoint().items()}, **settings)
    assert timeless(run.outcome()) == timeless(finish(task, kind, 5, budget, **settings))


@every_case
def test_seeds_differ(task, kind, settings):
    evaluations = 20_000 if kind == "drift" else 500
    first, second = (finish(task, kind, seed, {"evaluations": evaluations}, **settings) for seed in (0, 1))
    losses = [[point["loss"] for point in outcome["curve"]] for outcome in (first, second)]
    solution = "expression" if kind == "drift" else "genome"
    assert first[solution] != second[solution] or losses[0] != losses[1]  # Two ways may lead to the same formula.


@every_case
def test_the_curve_only_falls_and_ends_at_the_loss(task, kind, settings):
    outcome = finish(task, kind, budget={"evaluations": 3000}, **settings)
    evaluations, seconds, losses = zip(*(point.values() for point in outcome["curve"]), strict=True)
    assert (np.diff(evaluations) > 0).all()
    assert (np.diff(seconds) >= 0).all()
    if task is not NOISY:  # Its curve is made of single draws.
        assert (np.diff(losses) < 0).all()
        assert losses[-1] == pytest.approx(outcome["loss"], rel=1e-6)


@every_case
@pytest.mark.parametrize("seed", range(3))
def test_the_stored_figures_are_what_the_expression_gives(task, kind, settings, seed):
    outcome = finish(task, kind, seed, {"evaluations": 4000 if task in (TABLE, DATA) else 600}, **settings)
    if kind == "drift":
        assert (outcome["loss"], outcome["solved"]) == (0, True)
        assert worst_error(task, outcome["expression"]) == outcome["extra"].get("worst_error", 0)
        return
    if task is TABLE:
        assert (
            outcome["loss"]
            == ((naive.circuit_outputs(outcome["expression"], ROWS) != WANTED) & CARE).sum() / CARE.sum()
        )
        return
    if task in (SUMS, CARRIES):
        assert outcome["loss"] == pytest.approx(loss_in_time(task, outcome), rel=1e-6)
        return
    if task is not DATA:
        assert outcome["loss"] == pytest.approx(true_loss(task, outcome), abs=0.1 * (task is NOISY), rel=1e-6)
        return
    order = np.random.RandomState(seed).permutation(120)
    for formula in [outcome, *outcome["extra"]["front"]]:
        for name, rows in ("train_r2", order[:90]), ("test_r2", order[90:]):
            errors = naive.formula_values(formula["expression"], DATA.rows.x[rows]) - DATA.rows.y[rows]
            assert formula[name] == pytest.approx(
                1 - np.mean(errors**2) / DATA.rows.y[rows].var(), abs=1e-12, nan_ok=True
            )

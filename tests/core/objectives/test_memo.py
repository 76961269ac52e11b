"""A user's problem is never asked about the same program twice."""

from functools import partial

import numpy as np
import pytest

from cgpcore.expressions.notation import stored_text
from cgpcore.objectives.custom import memo, objective
from cgpcore.plugin import problem
from own_problems import X, Y, task_of
from searches import finish, start, timeless

SMALL = {"nodes": 6, "functions": ["add", "mul", "div"]}
SEARCHES = {
    "es": ("es", {}),
    "network": ("es", {"recurrent": 0.3, "constants": True}),
    "lexicase": ("ga", {"selection": "lexicase", "population": 10, "offspring": 10}),
    "nsga2": ("nsga2", {"objectives": ["worst", "active_nodes"], "population": 10, "offspring": 10}),
    "cgp-anneal": ("cgp-anneal", {}),
}


def curves(program, rng, settings):
    errors = np.abs(program(X)[:, 0] - Y[:, 0])
    if program.active_nodes == 3:
        return {"loss": errors.mean() + 0.01, "cases": errors, "worst": errors.max(), "three": 1.0}
    return {"loss": errors.mean(), "worst": errors.max(), "cases": errors, "violation": program.active_nodes - 4}


TASKS = {"python": task_of(problem(inputs=2)(curves)), "compiled": task_of(problem(inputs=2, compile=True)(curves))}


@pytest.mark.parametrize("task", TASKS.values(), ids=TASKS)
@pytest.mark.parametrize(("kind", "settings"), SEARCHES.values(), ids=SEARCHES)
def test_results_and_counts_are_those_without_a_memo_even_when_it_fills(monkeypatch, task, kind, settings):
    run = partial(finish, task, kind, 3, {"evaluations": 1500}, **SMALL, **settings)
    whole = timeless(run())
    monkeypatch.setattr(objective, "new_memo", partial(memo.new_memo, size=2**13))
    assert timeless(run()) == whole
    monkeypatch.setattr(objective, "remembering", lambda memo: memo.evaluate)
    assert timeless(run()) == whole


def graphs_asked_about(draws=False, **form):
    asked = []

    def counting(program, rng, settings):
        search = run.search
        asked.append((stored_text(search.objective.frame.expression(search.genome)), program.active_nodes))
        return np.abs(program(X)[:, 0] - Y[:, 0]).mean() + (draws and 0 * rng.random())

    run = start(
        task_of(problem(inputs=2, **form)(counting)),
        "ga",
        budget={"evaluations": 6000},
        nodes=30,
        functions=["sub", "sin"],
    )
    run.advance()
    return asked


def test_no_graph_is_evaluated_twice():
    asked = graphs_asked_about()
    assert 600 < len(asked) == len(set(asked)) < 6000


@pytest.mark.parametrize("form", [{"noisy": True}, {"draws": True}], ids=["declared", "drawing"])
def test_a_noisy_problem_is_asked_every_time(form):
    assert len(graphs_asked_about(**form)) == 6000

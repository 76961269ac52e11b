"""One target's front, and the checkpoint that holds it."""

import numpy as np
import pytest

from cgpcore.searches.laws import front as fronts
from cgpcore.searches.laws.checkpoints import packed, unpacked
from cgpcore.searches.laws.fitting import fitted
from formulas import X, front_of, normal, sample_of, values, written

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

LAW = "x0 * x1 + sin(x2)"
TEXTS = ["x2", "x0 + 1.0", "x0 + x1", "x0 * x1", "x0 / x1", "x0 * x1 + x2", LAW, f"{LAW} + x0", "exp(x0) * log(x1)"]


def filled(**constraints):
    front = front_of(sample_of(LAW, 0.01), **constraints)
    offered = [fitted(normal(text), front.scorer) for text in TEXTS]
    for scored in offered:
        front.enter(scored)
    return front, offered


def test_the_front_has_one_formula_a_length_and_none_that_a_shorter_one_beats():
    front, offered = filled()
    entries = front.state.entries
    assert [size for size, _ in entries] == sorted({size for size, _ in entries})
    assert not any(a.cost <= b.cost and a.nll <= b.nll for i, (_, a) in enumerate(entries) for _, b in entries[i + 1 :])
    assert front.best == min(offered, key=lambda scored: scored.cost) == offered[TEXTS.index(LAW)]
    assert front.state.loss == pytest.approx(np.mean((values(front.best.formula) - front.rows.y) ** 2))


@pytest.mark.parametrize("constraints", [{"max_length": 4}, {"functions": ["add", "mul"]}])
def test_a_formula_that_breaks_a_constraint_never_enters(constraints):
    assert not any("sin" in written(scored.formula) for scored in filled(**constraints)[0].formulas)


def test_an_attempts_final_formula_is_fitted_and_simplified():
    front = front_of(sample_of(LAW, 0.01))
    front.offer(normal("1.1 * x0 * x1 + 0.9 * sin(x2) + 0.01 * x0"), is_final=True)
    assert written(front.best.formula).endswith(f" * ({LAW})")


def test_a_row_on_which_a_formula_fails_is_scored_from_then_on(monkeypatch):
    monkeypatch.setattr(fronts, "SCORED_ROWS", 60)
    y = X[:, 0] + 1000 * (np.arange(200) == 150)
    front = front_of(sample_of(y))
    assert y[150] not in front.scorer.sample.y
    front.take_in(normal("x0"))
    assert y[150] in front.scorer.sample.y


def test_the_hard_rows_are_found_among_the_scored_ones_wherever_they_lie(monkeypatch):
    monkeypatch.setattr(fronts, "SCORED_ROWS", 60)
    front = front_of(sample_of(np.arange(200.0)))
    front.restore(fronts.FrontState(hard_rows=[150, 61, 7]))
    assert front.scorer.sample.y[front.hard_places].tolist() == [150, 61, 7]


@pytest.mark.parametrize("text", ["asin(sin(0.3 * x0 + 0.1))", "(-1.0) * acos(cos(0.3 * x0))", "acos(sin(0.3 * x0))"])
def test_no_function_stays_that_cancels_another(text):
    front = front_of(sample_of(text, 0.001))
    front.offer(normal(text))
    assert "x0" in written(front.best.formula)
    assert not any("sin" in written(each.formula) or "cos" in written(each.formula) for each in front.formulas)


@pytest.mark.parametrize(("text", "noise"), [("asin(sin(3.0 * x0))", 0), ("asin(0.8 * sin(x0))", 0.001)])
def test_a_function_of_its_inverse_stays_where_it_is_the_law(text, noise):
    front = front_of(sample_of(text, noise))
    front.offer(normal(text))
    assert "asin(" in written(front.best.formula)


def test_a_state_is_the_same_after_packing():
    state = filled()[0].state
    assert unpacked(packed(state), {}) == state

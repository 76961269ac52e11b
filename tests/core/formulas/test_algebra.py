"""The normal form, its derivatives and its rewritings, against plain evaluation of random expressions."""

import numpy as np
import pytest

import naive
from cgpcore.expressions.functions import FUNCTIONS, PAPER_FUNCTIONS
from cgpcore.expressions.parsing import parse
from cgpcore.formulas.autodiff import AutodiffGraph, values_of
from cgpcore.formulas.losses import Sample
from cgpcore.formulas.rewriting import cheapest, rewritings
from cgpcore.formulas.writing import length, to_expression
from formulas import normal, written

X = np.random.default_rng(0).uniform([0.5, 0.5, -2], [2, 2, 2], (40, 3))
SAMPLE = Sample(X.T.copy(), np.ones(40), np.ones(40))

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def random_text(rng, depth=4):
    if depth == 0 or rng.random() < 0.15:
        return str(rng.choice(["x0", "x1", "x2", "x2", "2.0", "(-0.7)"]))
    first, second = random_text(rng, depth - 1), random_text(rng, depth - 1)
    forms = ["({} + {})", "({} - {})", "({} * {})", "({} * {})", "({} / {})", "max({}, {})", "pow({}, 2.0)"]
    forms += ["pow({}, -1.5)", "sqrt({})", "exp({})", "log({})", "sin({})", "cos({})", "asin({} / 9.0)"]
    return str(rng.choice(forms)).format(first, second)


def defined_texts(count):
    rng, found = np.random.default_rng(1), 0
    while found < count:
        text = random_text(rng)
        parts = next(parse(text, 3).parts(X))
        if all((np.abs(part) < 1e3).all() and (np.abs(part) > 1e-6).all() for part in parts):
            found += 1
            yield text, naive.formula_values(text, X)


def test_simplifying_rewriting_and_writing_keep_a_formulas_values():
    for text, wanted in defined_texts(300):
        formula = normal(text, X)
        assert values_of(formula, SAMPLE.columns) == pytest.approx(wanted, rel=1e-8), text
        for other in [formula, *rewritings(formula)]:
            assert naive.formula_values(written(other), X) == pytest.approx(wanted, rel=1e-6, abs=1e-8), text


@pytest.mark.parametrize("centred", [False, True])
def test_the_derivatives_are_those_of_the_formula_with_changed_constants(centred):
    for text, wanted in defined_texts(60):
        graph = AutodiffGraph(normal(text, X), SAMPLE, centred)
        assert graph.forward(graph.constants) == pytest.approx(wanted, rel=1e-8)
        count = len(graph.terms)
        free = np.array([*range(count), *(count + i for i, each in enumerate(graph.powers) if each.node is None)])
        for place, line in zip(free, graph.backward(np.ones(40), free), strict=True):
            step = 1e-6 * (np.arange(len(graph.constants)) == place)
            above, below = (values_of(graph.formula(graph.constants + each), SAMPLE.columns) for each in (step, -step))
            assert np.median(np.abs((above - below) / 2e-6 - line)) <= 1e-4 * (1 + np.abs(line).max()), text


@pytest.mark.parametrize(
    ("text", "simplified"),
    [
        ("-5.0 + 2.0 * (sqrt(x0) - (-2.5))", "2.0 * sqrt(x0)"),
        ("x0 * x1 * x0 / x1 * x0", "pow(x0, 3.0)"),
        ("exp(2.0 * log(x0)) + x2 - x2", "pow(x0, 2.0)"),
        ("exp(x0) * exp(x1) * max(cos(0.0), 0.5)", "exp(x0 + x1)"),
        ("sin(x2 + 1.5707963267948966)", "cos(x2)"),
        ("sqrt(x0 * x0 * x2 * x2)", "x0 * sqrt(pow(x2, 2.0))"),
    ],
)
def test_constants_are_folded_and_powers_collected(text, simplified):
    assert written(normal(text, X)) == simplified


def test_the_length_leaves_out_the_intercept_and_the_slope():
    lengths = [length(normal(text, X), PAPER_FUNCTIONS) for text in ("x0", "3.0 - 2.0 * x0", "2.0 * x0 + 7.0 * x1")]
    assert lengths == [2, 2, 6]


def test_a_formula_is_written_with_the_chosen_functions_or_not_at_all():
    square = normal("x0 * x0", X)
    assert [written(square, {name: FUNCTIONS[name]}) for name in ("mul", "square")] == ["x0 * x0", "square(x0)"]
    assert length(normal("x0 / x1", X), ["add", "mul"]) is None


def test_a_features_adjoint_is_the_formulas_derivative_by_it():
    graph = AutodiffGraph(normal("x0 * sin(x2) + pow(x2, 3.0)", X), SAMPLE)
    graph.forward(graph.constants)
    graph.backward(np.ones(40), np.arange(1))
    (node,) = (i for i, each in enumerate(graph.nodes) if each.base == SAMPLE.features[2])
    assert graph.adjoints[node] == pytest.approx(X[:, 0] * np.cos(X[:, 2]) + 3 * X[:, 2] ** 2, abs=1e-5)


@pytest.mark.parametrize(
    ("text", "shortest"),
    [
        ("x0 * x1 * x1 + x0 * x2", "x0 * (pow(x1, 2.0) + x2)"),
        ("x0 * x0 + 2.0 * x0 * x1 + x1 * x1", "pow(x0 + x1, 2.0)"),
        ("x0 * (x1 + 1.0 / x0) - 1.0", "x0 * x1"),
    ],
)
def test_rewriting_reaches_the_cheapest_form(text, shortest):
    assert written(cheapest(normal(text, X), lambda each: length(each, PAPER_FUNCTIONS), 5)) == shortest


def test_equal_parts_of_several_formulas_are_written_as_one_node():
    formulas = [normal(text, X) for text in ("x0 * sin(x1 + x2)", "sin(x1 + x2) / x0")]
    assert len(to_expression(formulas, 3, PAPER_FUNCTIONS).operations()) == 4

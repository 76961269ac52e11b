"""The normal form, its derivatives and its rewritings, against plain evaluation of random expressions."""

import numpy as np
import pytest

import naive
from cgpcore.expressions.functions import FUNCTIONS, PAPER_FUNCTIONS
from cgpcore.expressions.notation import stored_text
from cgpcore.expressions.parsing import parse
from cgpcore.formulas.algebra import alone
from cgpcore.formulas.autodiff import Network, values_of
from cgpcore.formulas.losses import Observed
from cgpcore.formulas.rewriting import rewritings
from cgpcore.formulas.writing import from_expression, length, to_expression

X = np.random.default_rng(0).uniform([0.5, 0.5, -2], [2, 2, 2], (40, 3))
SAMPLE = Observed(X.T.copy(), np.ones(40), np.ones(40))

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def normal(text):
    return from_expression(parse(text, 3), [alone(feature) for feature in SAMPLE.features])[0]


def written(formula, functions=PAPER_FUNCTIONS):
    return stored_text(to_expression([formula], 3, functions))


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
        formula = normal(text)
        assert values_of(formula, SAMPLE.columns) == pytest.approx(wanted, rel=1e-8), text
        for other in [formula, *rewritings(formula)]:
            assert naive.formula_values(written(other), X) == pytest.approx(wanted, rel=1e-6, abs=1e-8), text


@pytest.mark.parametrize("centred", [False, True])
def test_the_derivatives_are_those_of_the_formula_with_changed_constants(centred):
    for text, wanted in defined_texts(60):
        network = Network(normal(text), SAMPLE, centred)
        assert network.forward(network.constants) == pytest.approx(wanted, rel=1e-8)
        count = len(network.terms)
        free = np.array([*range(count), *(count + i for i, each in enumerate(network.powers) if each.node is None)])
        for place, line in zip(free, network.backward(np.ones(40), free), strict=True):
            step = 1e-6 * (np.arange(len(network.constants)) == place)
            above, below = (
                values_of(network.formula(network.constants + each), SAMPLE.columns) for each in (step, -step)
            )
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
    assert written(normal(text)) == simplified


def test_the_length_leaves_out_the_intercept_and_the_slope():
    lengths = [length(normal(text), PAPER_FUNCTIONS) for text in ("x0", "3.0 - 2.0 * x0", "2.0 * x0 + 7.0 * x1")]
    assert lengths == [2, 2, 6]


def test_a_formula_is_written_with_the_chosen_functions_or_not_at_all():
    square = normal("x0 * x0")
    assert [written(square, {name: FUNCTIONS[name]}) for name in ("mul", "square")] == ["x0 * x0", "square(x0)"]
    assert length(normal("x0 / x1"), ["add", "mul"]) is None

"""Rounding constants, and pruning what the rows do not support."""

import numpy as np
import pytest

from cgpcore.searches.laws.description_length import fitted_constants
from cgpcore.searches.laws.fitting import Fit, Free
from cgpcore.searches.laws.rounding import Rounding
from cgpcore.searches.laws.simplification import simplified, with_round_numbers
from formulas import X, normal, scorer_of, values, written

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def test_dropping_a_term_moves_the_others_to_where_a_new_fit_would():
    scorer = scorer_of("1.87 * x0 + 0.713 * x1", 0.05)
    fit = Fit(normal("x0 + x1 + x2"), scorer, Free.COEFFICIENTS).improve(20, enough=1e-12)
    wanted = X[:, :2] @ np.linalg.lstsq(X[:, :2], scorer.sample.y)[0]
    assert values(Rounding(fit).formula()) == pytest.approx(wanted, rel=1e-6)


def test_an_exponent_far_from_round_stays_unless_all_are_rounded():
    rounding = Rounding(Fit(normal("x0"), scorer_of("pow(x0, 1.87)", 0.001), Free.EXPONENTS).improve(20))
    exponents = [rounding.formula(all_exponents=each).terms[0].factors[0][1] for each in (False, True)]
    assert exponents == [pytest.approx(1.87, abs=0.001), 2]


@pytest.mark.parametrize(
    ("slope", "noise", "is_rounded"), [(1.5, 1e-7, True), (np.pi, 1e-7, True), (1.51, 0, False), (1.5, 0.01, False)]
)
def test_a_constant_is_rounded_only_where_the_rows_are_exact(slope, noise, is_rounded):
    formula = with_round_numbers(normal("1.1 * x0"), scorer_of(slope * X[:, 0], noise), lambda _: True).formula
    assert (formula.terms[0].coefficient in (1.5, np.pi)) == is_rounded


@pytest.mark.parametrize(
    ("text", "law"),
    [
        ("1.01 * x0 * x1 + 0.003 * sin(x2) + 0.01", "x0 * x1"),
        ("x1 * max(x0, 0.3)", "x0 * x1"),
        ("x0 * x0 + 2.01 * x0 * x1 + 0.99 * x1 * x1", "pow(x0 + x1, 2.0)"),
    ],
)
def test_simplifying_leaves_the_law_alone(text, law):
    slope, _, rest = written(simplified(normal(text), scorer_of(law, 0.01), lambda _: True).formula).partition(" * ")
    assert (float(slope), rest) == (pytest.approx(1, abs=0.001), law)


@pytest.mark.parametrize("law", ["x0 / (x0 + 1.0)", "x1 * exp((-1.0) * x0)", "2.0 * x0 + 1.0"])
def test_a_measured_1_is_fitted_like_any_other_constant(law):
    assert fitted_constants(simplified(normal(law), scorer_of(law, 0.001), lambda _: True).formula) == 2


@pytest.mark.parametrize("inner", ["7.3", "7.3e-15"])
def test_constants_that_cannot_be_told_apart_become_one(inner):
    scorer = scorer_of("1.7 * log(x0 * x1) + 4.1", 0.01)
    formula = with_round_numbers(normal(f"1.7 * log({inner} * x0 * x1) + 0.7"), scorer, lambda _: True).formula
    assert fitted_constants(formula) == 2
    assert values(formula) == pytest.approx(scorer.sample.y, abs=0.05)


def test_simplifying_keeps_to_the_formulas_that_are_allowed():
    result = simplified(normal("x0 * x1 + x0 * x2"), scorer_of("x0 * (x1 + x2)"), lambda each: len(each.terms) == 2)
    assert written(result.formula) == "x0 * x1 + x0 * x2"

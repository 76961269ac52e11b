"""Fitting constants, and scoring formulas by description length."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import curve_fit

from cgpcore.searches.laws.description_length import CodeLengths, fitted_constants
from cgpcore.searches.laws.evidence import Evidence
from cgpcore.searches.laws.extrapolation import ExtrapolationCheck
from cgpcore.searches.laws.fitting import Fit, Free, fitted
from formulas import NOISE, X, normal, rng, sample_of, scorer_of, values

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def test_a_fit_has_the_constants_and_the_covariance_of_least_squares():
    scorer = scorer_of("2.3 * exp((-0.7) * x0)", 0.01)
    wanted, covariance = curve_fit(lambda x, b, a: a * np.exp(b * x), X[:, 0], scorer.sample.y, [-1, 1])
    fit = Fit(normal("1.1 * exp((-0.27) * x0)"), scorer, Free.FITTED).improve(30, enough=1e-12)
    scaled, scales, squares = fit.covariance()
    assert fit.constants[fit.free] == pytest.approx(wanted, rel=1e-5)
    assert scaled * np.outer(scales, scales) * squares / 198 == pytest.approx(covariance, rel=1e-3)


@pytest.mark.parametrize(("which", "count"), [(Free.FITTED, 1), (Free.COEFFICIENTS, 2), (Free.EXPONENTS, 4)])
def test_a_fit_changes_only_the_constants_that_are_free(which, count):
    fit = Fit(normal("1.87 * x0 + 2.0 * x1"), scorer_of("x0 * x1"), which)
    assert np.count_nonzero(fit.constants.copy() != fit.improve(3).constants) == count


@pytest.mark.parametrize("loss", ["squared", "absolute", "relative", "log"])
def test_an_exponent_is_fitted_under_every_loss_however_large_its_feature(loss):
    x = X * 1e30
    formula = fitted(normal("1e9 * x0"), scorer_of("pow(x0, 1.3)", x=x, loss=loss), Free.EXPONENTS, 30).formula
    assert values(formula, x) == pytest.approx(x[:, 0] ** 1.3, rel=1e-5)


def test_a_pass_costs_one_evaluation_and_a_jacobian_one_for_each_constant():
    spent = []
    Fit(normal("x0 + x1 + x2"), scorer_of("x0", spend=spent.append), Free.COEFFICIENTS).linearised()
    assert spent == [1, 3]


def test_a_formula_that_is_undefined_on_a_row_costs_infinitely_much():
    assert fitted(normal("log(x0 - 2.0)"), scorer_of("x0")).cost == np.inf


def test_the_cost_is_the_likelihood_the_code_length_and_the_correction_of_aicc():
    scorer, formula = scorer_of("x0", x=X[:10]), normal("1.87 * x0 + 0.313")
    assert scorer.scored(formula, 5).cost == pytest.approx(5 + (scorer.nats.of(formula) + 2 * 3 / 7) / 10)


@pytest.mark.parametrize(("slope", "is_worth_it"), [(0, False), (0.1, True)])
def test_a_term_shortens_the_description_only_if_the_rows_support_it(slope, is_worth_it):
    scorer = scorer_of(X[:, 0] + slope * X[:, 1], 0.05)
    assert (fitted(normal("x0 + x1"), scorer).cost < fitted(normal("x0"), scorer).cost) == is_worth_it


def test_errors_that_grow_with_the_target_are_described_as_shares_of_it():
    formula = normal("pow(x0, 6.0)")
    scorer = scorer_of(values(formula) * (1 + 0.01 * NOISE))
    nll = scorer.sample.nll(values(formula))
    evidence = Evidence(replace(scorer.sample, chooses_noise=True))
    assert replace(scorer, evidence=evidence).scored(formula, nll).cost < scorer.scored(formula, nll).cost - 0.5


@pytest.mark.parametrize(
    ("shorter", "longer"),
    [("x0", "2.0 * x0"), ("2.0 * x0", "1.87 * x0"), ("pow(x0, 2.0)", "pow(x0, 1.87)"), ("x0 * x1", "x0 + x1")],
)
def test_a_plainer_formula_has_a_shorter_code(shorter, longer):
    nats = CodeLengths(3, 200)
    assert nats.of(normal(shorter)) < nats.of(normal(longer))


def test_a_fitted_constant_costs_half_the_logarithm_of_the_rows():
    formula = normal("1.87 * exp(0.313 * pow(x0, 1.27)) + 1.0")
    assert fitted_constants(formula) == 3
    assert CodeLengths(3, 10_000).of(formula) - CodeLengths(3, 100).of(formula) == pytest.approx(1.5 * np.log(100))


def test_a_pole_between_the_rows_is_penalised_more_than_a_gap_or_a_blow_up_beyond_them():
    check = ExtrapolationCheck(sample_of("x0"), rng())
    texts = "1.0 / (x0 - 2.0)", "sqrt(x0 - 0.99)", "pow(x0, 4.0)", "x0 / x1"
    pole, gap, blow_up, safe = (check.penalty(normal(text)) for text in texts)
    assert pole > gap > blow_up > safe == 0


def test_a_feature_with_two_values_is_not_probed_between_them():
    x = np.sign(X - 2)
    assert ExtrapolationCheck(sample_of("x0", x=x), rng()).penalty(normal("sqrt(x0 * x0 - 0.5)", x)) == 0

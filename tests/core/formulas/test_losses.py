"""Losses and likelihoods, against their definitions."""

import numpy as np
import pytest

from cgpcore.formulas.losses import EXACT, Sample, class_probabilities
from formulas import NOISE, X, sample_of

DEFINITIONS = {
    "squared": lambda y, f: (y - f) ** 2,
    "absolute": lambda y, f: np.abs(y - f),
    "relative": lambda y, f: ((y - f) / y) ** 2,
    "log": lambda y, f: (np.log(y) - np.log(f)) ** 2,
    "logistic": lambda y, f: -np.log(np.where(y, 1 / (1 + np.exp(-f)), 1 / (1 + np.exp(f)))),
}


@pytest.fixture(params=DEFINITIONS)
def sample(request):
    y = 1.0 * (X[:, 0] > 1.5) if request.param == "logistic" else X[:, 0] ** 2
    return Sample(X.T, y, X[:, 1] / X[:, 1].mean(), request.param)


def test_a_loss_is_the_weighted_mean_of_its_definition(sample):
    wanted = np.average(DEFINITIONS[sample.loss](sample.y, X[:, 2]), weights=X[:, 1])
    assert sample.mean_loss(X[:, 2]) == pytest.approx(wanted)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_one_undefined_row_makes_the_loss_infinite(sample):
    assert sample.nll(np.append(X[1:, 2], np.nan)) == np.inf


def test_no_constant_beats_the_best_constant(sample):
    assert sample.baseline <= min(sample.mean_loss(np.full(200, each)) for each in np.linspace(0.1, 9, 300))


def test_the_linearised_residuals_point_down_the_losses_gradient(sample):
    residuals, factors = sample.linearised(X[:, 2])
    gradient = [sample.mean_loss(X[:, 2] + step) - sample.mean_loss(X[:, 2] - step) for step in 1e-6 * np.eye(200)]
    assert np.corrcoef(residuals * factors, gradient)[0, 1] < (-0.95 if sample.loss == "absolute" else -0.99999)


@pytest.mark.parametrize("loss", ["squared", "absolute"])
def test_halving_the_errors_saves_one_bit_a_row(loss):
    sample = sample_of("x0", loss=loss)
    assert sample.nll(sample.y + NOISE) - sample.nll(sample.y + NOISE / 2) == pytest.approx(np.log(2))


def test_only_tiny_errors_count_as_exact():
    sample = sample_of("x0")
    assert [sample.is_within(sample.nll(sample.y + size * NOISE), EXACT) for size in (1e-7, 1e-4)] == [True, False]


def test_some_rows_keep_what_is_known_of_the_features_on_all():
    some = sample_of(X[:, 0], x=X - [0, 2, 0]).rows(np.flatnonzero(X[:, 1] > 2))
    assert [feature.positive for feature in some.features] == [True, False, True]


def test_class_probabilities_add_up_to_one_at_any_log_odds():
    assert class_probabilities(np.array([[np.log(3)], [np.inf]])) == pytest.approx(np.array([[0.25, 0.75], [0, 1]]))
    assert class_probabilities(np.full((1, 4), -1e9)) == pytest.approx(0.25)

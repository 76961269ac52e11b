"""Transforms of the target and features, and the dimensionless groups among them."""

import numpy as np
import pytest

from cgpcore.formulas.transforms import Transform, signed, without_offsets
from cgpcore.formulas.units import Units
from formulas import NOISE, X, normal, rng, sample_of, values, written

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

FUNCTIONS = ["", "square", "reciprocal", "reciprocal square", "root", "log", "exp", "sin"]
LENGTH, TIME, SPEED, MASS = np.array([[1.0, 0, 0], [0, 1, 0], [1, -1, 0], [0, 0, 1]])
UNITS = np.array([LENGTH, TIME, SPEED])


@pytest.mark.parametrize("function", FUNCTIONS)
def test_inverting_a_transformed_law_gives_the_target_and_its_errors_count_as_before(function):
    transform, law = Transform(function, normal("x2"), (normal("x0 / x1"),)), normal("0.1 * x0 + 0.5")
    y = values(transform.invert(law))
    exact, noisy = (transform.apply(sample_of(y, noise)) for noise in (0, 1e-7))
    assert exact.y == pytest.approx(0.1 * X[:, 0] / X[:, 1] + 0.5)
    ratios = np.sqrt(noisy.weights) * np.abs((noisy.y - exact.y) / NOISE)
    assert ratios == pytest.approx(ratios.mean(), rel=1e-3)


def test_a_transform_drops_a_few_rows_outside_its_domain_and_refuses_many():
    few, many = (Transform("log").apply(sample_of(X[:, 0] - shift)) for shift in (1.1, 2))
    assert (len(few), many) == ((X[:, 0] > 1.1).sum(), None)


def test_a_negative_target_is_negated_before_its_logarithm():
    sample = sample_of(-X[:, 0])
    assert signed(Transform("log"), sample).apply(sample).y == pytest.approx(np.log(X[:, 0]))


def test_only_a_feature_that_varies_little_loses_its_offset():
    assert without_offsets(sample_of("x0")).is_identity
    columns = without_offsets(sample_of("x0", x=X + np.array([0, 2000, 0]))).columns
    assert list(map(written, columns)) == ["x0", "x1 - 2000.0", "x2"]


@pytest.mark.parametrize(
    "text", ["x0", "x1", "x1 * x2 + x0", "x0 + x1", "x0 + 1.0", "x0 * sin(x1)", "x0 * exp(x1 * x2 / x0)", "max(x0, x2)"]
)
def test_a_formula_is_consistent_if_it_follows_a_change_of_units(text):
    formula, scales = normal(text), np.array([3.0, 7.0, 3 / 7])
    follows = np.allclose(values(formula, X * scales), 3 * values(formula))
    assert Units(UNITS, LENGTH).allow(formula) == follows


def test_a_unit_that_no_feature_has_is_left_to_a_constant():
    units = Units(UNITS, MASS)
    assert (units.needs_constant, units.allow(normal("x0")), units.allow(normal("x0 + x1"))) == (True, True, False)


@pytest.mark.parametrize("seed", range(4))
def test_any_formula_of_the_dimensionless_groups_is_consistent(seed):
    units = Units(UNITS, LENGTH)
    transform = units.transform(sample_of("x0").features, rng(seed))
    assert len(transform.columns) == 1
    assert units.allow(transform.invert(normal("sin(x0) + x0 + 2.0")))

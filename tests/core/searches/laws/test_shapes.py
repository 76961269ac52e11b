"""Peaks, steps and their sums: how they are fitted, found and given with their errors."""

import re

import numpy as np
import pytest
from scipy.optimize import curve_fit

from cgpcore.expressions.parsing import parse
from cgpcore.formulas.algebra import Feature
from cgpcore.formulas.autodiff import values_of
from cgpcore.searches.laws.periodicity import are_sines_periodic
from cgpcore.searches.laws.projection import Component, ShapeFitter
from cgpcore.searches.laws.shapes import SHAPES, PlacedShape
from formulas import NOISE, normal, sample_of
from searches import dataset, finish, start

NM = np.linspace(480, 590, 120)
FEATURE = Feature(0, True)


def gaussian(x, height, place, width, baseline=0.0):
    return height * np.exp(-(((x - place) / width) ** 2) / 2) + baseline


def found(x, truth, evaluations, noise=0.005):
    y = truth + noise * truth.std() * NOISE[: len(truth)]
    return finish(dataset(x.reshape(len(y), -1), y, 0), "cgp-laws", 0, {"evaluations": evaluations}), y


def form(outcome):
    """The expression with # for each fitted constant."""
    return re.sub(r"\(-\d+\.\d{5,}\)|\d+\.\d{5,}(e-\d+)?", "#", outcome["expression"])


@pytest.mark.parametrize("name", SHAPES)
@np.errstate(all="ignore")
def test_projection_recovers_each_shape_from_a_rough_start_and_writes_the_same_values(name):
    has_place = PlacedShape(name, FEATURE, "linear", 0, 1).has_place
    true = PlacedShape(name, FEATURE, "linear", 531.7 * has_place, 11.3 if has_place else 410.0)
    x = NM[:, None]
    y = 4.7 * values_of(true.formula(), x.T) + 0.53
    fitter = ShapeFitter(sample_of(y, x=x), lambda _: None)
    rough = true._replace(place=true.place * 1.005, width=true.width * 1.1)
    fit = fitter.improved(fitter.projected((Component(shapes=(rough,)), Component())), 50)
    np.testing.assert_allclose(values_of(fitter.formula(fit), x.T), y, atol=1e-6)


def test_a_peak_is_found_with_the_place_the_width_and_the_errors_of_least_squares():
    outcome, y = found(NM, gaussian(NM, 4.7, 532.3, 11.8, 0.53), 35_000)
    assert form(outcome) == "# * exp((-0.5) * pow((x0 - #) / #, 2.0)) + #"
    values, covariance = curve_fit(gaussian, NM, y, [5, 530, 10, 0])
    constants = outcome["extra"]["constants"]
    assert [each["value"] for each in constants] == pytest.approx(values, rel=1e-4)
    assert [each["standard_error"] for each in constants] == pytest.approx(np.sqrt(covariance.diagonal()), rel=0.02)
    assert all(repr(each["value"])[:10] in outcome["expression"] for each in constants)


def test_three_peaks_fit_within_the_default_length():
    truth = gaussian(NM, 4.7, 503.1, 4.4) + gaussian(NM, 2.1, 531.9, 6.3) + gaussian(NM, 3.3, 548.2, 5.1, 0.9)
    assert form(found(NM, truth, 50_000)[0]) == "# * exp((-0.5) * pow((x0 - #) / #, 2.0)) + " * 3 + "#"


def test_a_dose_response_may_have_a_dose_of_zero():
    dose = np.linspace(0, 100, 120)
    outcome, _ = found(dose, 91.3 / (1 + (dose / 13.3) ** 2.37) + 6.2, 70_000)
    assert form(outcome) == "# / (1.0 + pow(x0 / #, #)) + #"


def test_a_peak_is_found_beside_another_feature():
    x = np.column_stack([np.random.default_rng(0).uniform(*ends, 200) for ends in ((480, 590), (1, 5))])
    x[:, 1] = np.random.default_rng(1).permutation(x[:, 1])
    outcome, _ = found(x, x[:, 1] * gaussian(x[:, 0], 4.7, 532.3, 6.1) + 0.53, 300_000)
    assert form(outcome) == "# * x1 * exp((-0.5) * pow((x0 - #) / #, 2.0)) + #"
    assert parse(outcome["expression"], 2).values(np.array([[532.3, 2.0]])) == pytest.approx(9.93, rel=0.01)


@pytest.mark.parametrize(
    ("text", "is_periodic"),
    [
        ("1.3 * sin(0.7 * x0 + 0.2) + 0.4", True),
        ("1.3 * sin(0.31 * x0 + 0.2) + 0.4", False),
        ("1.3 * sin(0.7 * x0 + 0.2) + 0.11 * x0", False),
        ("1.3 * sin(1.7 * x0 + 0.2) + 0.11 * x0", True),
        ("0.03 * sin(1.7 * x0 + 0.2) + 0.11 * x0", False),
        ("0.03 * sin(4.7 * x0 + 0.2) + 0.11 * x0", True),
        ("cos(1.7 * x0) * exp((-1.3) * x0)", False),
        ("cos(0.13 * pow(x0, 2.0))", False),
        ("1.3 * sin(0.0349 * x0)", True),
        ("x0 * sin(0.5 * x0)", True),
    ],
)
def test_a_sine_needs_periods_in_the_rows_unless_the_feature_is_an_angle(text, is_periodic):
    x = np.linspace(0.1, 10, 200)[:, None]
    assert are_sines_periodic(normal(text, x), sample_of(text, 0.01, x=x)) == is_periodic


def test_no_formula_on_the_front_of_a_smooth_bend_has_a_sine():
    outcome, _ = found(NM, np.log1p(np.abs((NM - 520) / 9) ** 2.5), 45_000)
    assert not [entry for entry in outcome["extra"]["front"] if re.search("(?<!a)(sin|cos)", entry["expression"])]


@np.errstate(all="ignore")
def test_a_search_for_shapes_goes_on_from_its_saved_state_as_it_would_have():
    task = dataset(NM[:, None], gaussian(NM, 4.7, 532.3, 11.8, 0.53) + 0.01 * NOISE[:120], 0)
    first, second = (start(task, "cgp-laws", budget={"evaluations": 10**6}).search for _ in range(2))
    while first.targets[0].state.shapes.steps < 2:
        first.advance(1)
    second.restore(first.state())
    for _ in range(3):
        first.advance(1)
        second.advance(1)
    assert first.targets[0].state == second.targets[0].state

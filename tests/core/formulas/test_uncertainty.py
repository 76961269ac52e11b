"""The noise model, the evidence and the errors of a least-squares fit."""

import numpy as np
import pytest
from scipy.signal import lfilter
from scipy.stats import linregress
from scipy.stats import t as student

from cgpcore.formulas.dependence import Layout
from cgpcore.formulas.uncertainty import SHIFT, noise_of, uncertainty

ROWS = 96
EVEN, REPEATED = np.linspace(1, 10, ROWS), np.repeat(np.linspace(1, 10, 12), 8)


def line(x, y, **stated):
    """The intercept and the slope by reweighted least squares, and their uncertainty."""
    design, weights = np.column_stack([np.ones(len(x)), x]), np.ones(len(x))
    for _ in range(3):
        constants = np.linalg.lstsq(design * weights[:, None] ** 0.5, y * weights**0.5)[0]
        weights = noise_of(x[:, None], y, design @ constants).weights(design @ constants)
    return constants, uncertainty(x[:, None], y, design @ constants, design, positions=np.arange(len(x)), **stated)


def noisy(sort, rng):
    x, noise = REPEATED if sort == "replicated" else EVEN, rng.normal(size=ROWS)
    if sort == "relative":
        noise *= 0.05 * (2 + 3 * x)
    elif sort == "replicated":
        noise = 0.3 * noise + np.repeat(rng.normal(size=12), 8)
    elif sort == "correlated":
        noise = lfilter([1], [1, -0.7], noise)
    elif sort == "outliers":
        noise[[4, 50]] += 30
    return x, 2 + 3 * x + noise


SORTS = {
    "plain": ("constant", "none"),
    "relative": ("relative", "none"),
    "replicated": ("constant", "replicates"),
    "correlated": ("constant", "serial"),
    "outliers": ("outliers", "none"),
}


@pytest.mark.parametrize("sort", SORTS)
def test_the_noise_is_named_and_95_percent_intervals_cover_the_truth(sort):
    rng = np.random.default_rng(0)
    fits = [line(*noisy(sort, rng)) for _ in range(100)]
    assert np.mean([(found.noise.name, found.dependence) == SORTS[sort] for _, found in fits]) > 0.85
    covered = [abs(each - [2, 3]) < student.ppf(0.975, own.degrees) * np.array(own.errors()) for each, own in fits]
    assert 0.89 <= np.mean(covered) <= 0.99


def test_plain_noise_has_the_textbooks_errors():
    x, y = noisy("plain", np.random.default_rng(1))
    wanted = linregress(x, y)
    assert line(x, y)[1].errors() == pytest.approx([wanted.intercept_stderr, wanted.stderr])


def test_replicates_with_a_shared_error_have_the_errors_of_their_means():
    x, y = noisy("replicated", np.random.default_rng(1))
    wanted, found = linregress(x[::8], y.reshape(12, 8).mean(axis=1)), line(x, y)[1]
    assert found.errors() == pytest.approx([wanted.intercept_stderr, wanted.stderr])
    assert found.degrees == 10
    assert 12 <= found.evidence < 16


def test_outliers_are_listed_by_the_rows_own_numbers():
    found = line(*noisy("outliers", np.random.default_rng(1)))[1]
    assert found.stored([], np.arange(ROWS) + 2)["outliers"] == [6, 52]


def test_a_peak_that_the_model_misses_is_no_set_of_outliers():
    x, y = noisy("plain", np.random.default_rng(1))
    y[40:45] += [10, 30, 50, 30, 10]
    assert not len(noise_of(x[:, None], y, 2 + 3 * x, positions=np.arange(ROWS)).outliers)


@pytest.mark.parametrize(("sigma", "is_scaled"), [(1.0, False), (10.0, False), (0.02, True)])
def test_errors_follow_the_sigmas_unless_the_scatter_exceeds_them(sigma, is_scaled):
    x, y = noisy("plain", np.random.default_rng(1))
    (intercept, slope), found = line(x, y, sigmas=np.full(ROWS, sigma))
    assert found.chi_squared == (pytest.approx(np.sum((y - intercept - slope * x) ** 2) / sigma**2), ROWS - 2)
    assert found.errors()[1] == pytest.approx(linregress(x, y).stderr if is_scaled else sigma / x.std() / ROWS**0.5)


def test_constants_that_cannot_be_told_apart_are_named_and_have_no_error():
    x, y = noisy("plain", np.random.default_rng(1))
    found = uncertainty(x[:, None], y, 2 + 3 * x, np.column_stack([x, np.ones(ROWS), 1e9 * x, 0 * x]))
    assert found.confounded == [[0, 2], [3]]
    assert [error is None for error in found.errors()] == [True, False, True, True]


def test_the_shifts_hold_the_covariance():
    found = line(*noisy("correlated", np.random.default_rng(1)))[1]
    assert found.shifts.T @ found.shifts / SHIFT**2 == pytest.approx(found.covariance)


def test_the_series_algebra_is_that_of_the_whole_correlation_matrix():
    rng = np.random.default_rng(0)
    places = np.sort(rng.choice(100, 37, replace=False))
    layout, columns = Layout(places[:, None] * 1.0, places), rng.normal(size=(37, 2)).cumsum(axis=0)
    matrices = [np.exp(-abs(places - places[:, None]) / reach) for reach in layout.reaches]
    matrix, (whitened, determinant) = matrices[20], layout.whitened(columns, layout.reaches[20])
    assert layout.correlated_products(columns, layout.reaches[20]) == pytest.approx(columns.T @ matrix @ columns)
    assert whitened.T @ whitened == pytest.approx(columns.T @ np.linalg.solve(matrix, columns))
    assert determinant == pytest.approx(np.linalg.slogdet(matrix)[1])
    u = columns[:, 0]
    nats = [37 * np.log(u @ np.linalg.solve(each, u) / (u @ u)) + np.linalg.slogdet(each)[1] for each in matrices]
    assert layout.serial_gain(u) == pytest.approx(-min(nats) / 2)

import json
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from cgplab.analysis.gamma import Efforts, mean_posterior, predictive_p

REFERENCE = json.loads(Path(__file__).with_name("cmpbayes_posteriors.json").read_text())["nonnegative"]


def efforts_of(finished, stopped=()):
    return Efforts(np.array(finished, dtype=float), np.array(stopped, dtype=float))


def naive_mean(efforts):
    """The model as it is written down, summed over one large fixed grid."""
    y = efforts.finished
    mean = np.geomspace(y.min() / 100, 20 * efforts.mean_upper, 400)[:, None]
    rate = mean / y.var(ddof=1) * np.geomspace(1e-3, 1e3, 61) ** (60 / 61)
    model = stats.gamma(mean * rate, scale=1 / rate)
    density = sum(model.logpdf(value) for value in y) - mean * np.log(10) / efforts.mean_upper - np.log(mean)
    for point, count in zip(*np.unique(efforts.stopped, return_counts=True), strict=True):
        density += count * model.logsf(point)
    mass = np.exp(density - density.max()) * mean * rate
    return (mass * mean).sum() / mass.sum()


@pytest.mark.parametrize("sample", "12")
@pytest.mark.parametrize("case", REFERENCE)
def test_the_mean_agrees_with_cmpbayes_within_monte_carlo_error(case, sample):
    given, theirs = REFERENCE[case]["input"], REFERENCE[case]["posterior"]
    efforts = efforts_of(given[f"y{sample}"], [given["censoring_point"]] * given[f"n_censored{sample}"])
    ours, mean, shape = mean_posterior(efforts, given["mean_upper"]), theirs[f"mean{sample}"], theirs[f"alpha{sample}"]
    assert ours.mean == pytest.approx(mean["mean"], abs=4 * mean["mcse_mean"])
    assert ours.hpdi == pytest.approx(mean["hdi95"], abs=0.1 * mean["sd"])
    assert ours.shapes.mean() == pytest.approx(shape["mean"], abs=0.07 * shape["sd"])


@pytest.mark.parametrize(
    ("finished", "stopped"),
    [
        ([3, 900], []),
        ([0.5, 1, 1, 2], []),
        ([700, 1100, 1500], []),
        ([2000, 9000], [10_000] * 70),
        ([100, 400, 900], [10_000] * 5),
        ([500, 800, 2500, 4000], np.linspace(3000, 5000, 12)),
    ],
)
def test_the_zooming_grid_agrees_with_a_naive_one_on_awkward_runs(finished, stopped):
    efforts = efforts_of(finished, stopped)
    assert mean_posterior(efforts, efforts.mean_upper).mean == pytest.approx(naive_mean(efforts), rel=0.01)


@pytest.mark.parametrize("stopped", [[], [1e9]])
def test_runs_that_barely_differ_give_a_finite_interval(stopped):
    efforts = efforts_of([1e6, 1e6 + 1], stopped)
    posterior = mean_posterior(efforts, efforts.mean_upper)
    assert 0 < posterior.hpdi[0] <= posterior.mean <= posterior.hpdi[1] < np.inf


def test_a_sharp_peak_on_long_tails_is_resolved():
    efforts = efforts_of([50_000, 50_020])
    low, high = mean_posterior(efforts, efforts.mean_upper).hpdi
    assert 49_900 < low < 50_000 < 50_020 < high < 50_120


def test_censoring_recovers_the_mean_that_averaging_flatters():
    needed = np.random.default_rng(0).gamma(2, 500, 2000)
    efforts = Efforts.of(np.minimum(needed, 1000), needed < 1000)
    low, high = mean_posterior(efforts, efforts.mean_upper).hpdi
    assert np.minimum(needed, 1000).mean() < low < 1000 < high


@pytest.mark.parametrize("finished", [[], [5], [5, 5]])
def test_an_estimate_needs_two_solved_runs_that_differ(finished):
    assert not efforts_of(finished, [100]).is_estimable


def test_the_predictive_check_tells_a_gamma_sample_from_a_heavy_tail():
    rng = np.random.default_rng(1)
    fitting, heavy = efforts_of(rng.gamma(2, 500, 300)), efforts_of(100 * (1 + rng.pareto(1.2, 300)))
    assert 0.05 < predictive_p(fitting, mean_posterior(fitting, fitting.mean_upper)) < 0.95
    assert predictive_p(heavy, mean_posterior(heavy, heavy.mean_upper)) > 0.975

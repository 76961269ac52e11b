"""`fit --time` as a user meets it: the command, the model, the estimator and an experiment."""

import io
import json
import warnings

import numpy as np
import pandas as pd
import pytest
import sympy
from typer.testing import CliRunner

import cgplab
from cgplab import CGPRegressor, InputError
from cgplab.cli import app
from commands import command, write_config
from dynamics import lotka, solved

TIMES = np.linspace(0, 15, 60)
BRIEF = "--evaluations", "4000", "--workers", "1"


def invoked(*arguments):
    return CliRunner().invoke(app, [*map(str, arguments)], catch_exceptions=False).stdout


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """Two series of one system, with their rows shuffled."""
    rng, path = np.random.default_rng(0), tmp_path_factory.mktemp("rates") / "runs.csv"
    states = np.vstack([solved(lotka, start, TIMES) for start in ([10, 5], [3, 2])]) * rng.normal(1, 0.01, (120, 2))
    columns = {
        "site": np.repeat(["north", "south"], 60),
        "t": np.tile(TIMES, 2),
        "prey": states[:, 0],
        "pred": states[:, 1],
    }
    pd.DataFrame(columns).sample(frac=1, random_state=0).to_csv(path, index=False)
    return path


@pytest.fixture(scope="module")
def model(runs):
    files = "--save", runs.with_name("model.json"), "--plot", runs.with_name("fit.png")
    text = invoked("fit", runs, "--time", "t", "--target", "prey,pred", "--group", "site", *BRIEF, *files)
    assert "120 rows in 2 series: the first 90 to train on and the last 30 to test on" in text
    assert "d(prey)/dt = 1." in text
    assert files[3].read_bytes().startswith(b"\x89PNG")
    return files[1]


def test_predict_integrates_from_the_first_row_of_each_group(model, tmp_path):
    (tmp_path / "new.csv").write_text("site,t,prey,pred\nA,2,,\nB,0,4,1\nA,0,6,3\nB,5,,\n")
    found = pd.read_csv(io.StringIO(invoked("predict", model, tmp_path / "new.csv")))
    ends = [solved(lotka, start, np.array([0, end]))[1] for start, end in (([6, 3], 2), ([4, 1], 5))]
    assert list(found) == ["prey", "pred"]
    np.testing.assert_allclose(found, [ends[0], [4, 1], [6, 3], ends[1]], rtol=0.02)


def test_an_interval_widens_from_the_first_row_and_states_beyond_the_fitted_ones_are_told(model, tmp_path):
    (tmp_path / "new.csv").write_text("t,prey,pred\n0,30,3\n9,,\n")
    result = CliRunner().invoke(app, ["predict", str(model), str(tmp_path / "new.csv"), "--interval", "0.95"])
    found = pd.read_csv(io.StringIO(result.stdout))
    assert list(found)[:3] == ["prey", "prey lower", "prey upper"]
    shares = (found["prey upper"] - found["prey lower"]) / found["prey"]
    assert shares[0] == pytest.approx(2 * 1.96 * 0.01 * 2**0.5, rel=0.3)  # Two measurements, each with 1% of noise.
    assert shares[1] > 2 * shares[0]
    assert "outside the fitted range" in result.stderr


def test_the_intervals_of_a_forecast_hold_new_measurements():
    rng, times, held = np.random.default_rng(0), np.linspace(0, 12, 36), []
    exact, form = solved(lotka, [10, 5], times), "a*y0 - b*y0*y1; c*y0*y1 - d*y1"
    for _ in range(20):
        seen, new = exact * rng.normal(1, 0.03, (2, *exact.shape))
        regressor = CGPRegressor(time=0, form=form, guess="a=1,b=0.4,c=0.1,d=0.4", evaluations=400)
        with warnings.catch_warnings(action="ignore"):
            lower, upper = regressor.fit(times[:16, None], seen[:16]).predict_interval(times[16:, None], 0.9)
        held.append((lower < new[16:]) & (new[16:] < upper))
    assert 0.82 < np.mean(held) < 0.97


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("t,prey,pred\n0,1,\n1,2,3\n", "'pred' is missing on the first row, t = 0"),
        ("t,prey,pred\n0,1,1\n0,2,3\n", "'t' is 0 on more than one row"),
        ("t,prey,pred\n0,1,1\n,2,3\n", "'t' is missing on 1 of the rows"),
        ("t,prey\n0,1\n1,2\n", "has no column 'pred' to start from"),
    ],
)
def test_predict_says_what_a_series_lacks(model, tmp_path, text, message):
    (tmp_path / "new.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        invoked("predict", model, tmp_path / "new.csv")


@pytest.mark.parametrize("form", ["python", "sympy", "latex", "c", "dot"])
def test_exports_say_that_they_are_rates(model, form):
    assert "rates of change, d(prey)/dt, d(pred)/dt" in invoked("export", model, "--format", form)


def test_resuming_keeps_the_rates_under_any_budget(runs, model):
    before = json.loads(model.read_text())
    after = json.loads(invoked("fit", runs, "--resume", model, "--evaluations", 1, "--json"))
    assert (after["length"], after["test_r2"]) == (before["length"], pytest.approx(before["test_r2"], abs=1e-3))


def test_other_columns_drive_the_system_and_a_time_may_count_the_rows(tmp_path):
    times, power = np.arange(80.0), np.repeat([0, 5, 1, 8.0], 20)
    heat = solved(lambda t, x: 0.3 * np.interp(t, times, power) - 0.2 * x, [4], times)[:, 0]
    heat += np.random.default_rng(0).normal(0, 0.05, 80)
    pd.DataFrame({"sample": times.astype(int), "power": power, "heat": heat}).to_csv(tmp_path / "a.csv", index=False)
    invoked("fit", tmp_path / "a.csv", "--time", "sample", *BRIEF, "--save", tmp_path / "m.json")
    rate = sympy.sympify(invoked("export", tmp_path / "m.json", "--format", "sympy"))
    assert {str(name): float(size) for name, size in rate.as_coefficients_dict().items()} == pytest.approx(
        {"power": 0.3, "heat": -0.2}, rel=0.02
    )


@pytest.mark.parametrize(
    ("times", "options", "message"),
    [
        ([0, 1, 1, *range(2, 20)], [], "--time: 't' is 1 on more than one row; give the column .* as --group"),
        (range(9), [], "--time: too few rows: 6 to train on"),
        ([f"2024-01-{day:02}" for day in range(1, 22)], [], "the time 't' holds dates; write it as numbers"),
        ([*range(20), "soon"], [], "'soon'"),
        (range(20), ["--form", "a*x; b*x"], "--form: needs a rate for each of x"),
        (range(20), ["--form", "x = a*t"], "--form: gives rates"),
        (range(20), ["--form", "a*x + ?"], "--form: cannot have a"),
        (range(20), ["--loss", "absolute"], "--loss: .*absolute.* cannot be used"),
    ],
)
def test_bad_series_and_options_get_a_message(tmp_path, times, options, message):
    (tmp_path / "a.csv").write_text("t,x\n" + "".join(f"{t},{0.9**i}\n" for i, t in enumerate(times)))
    with pytest.raises(InputError, match=message):
        invoked("fit", tmp_path / "a.csv", "--time", "t", *BRIEF, *options)


def test_the_regressor_goes_on_from_the_fitted_series_or_from_a_new_start(runs):
    table, later = pd.read_csv(runs), pd.DataFrame({"site": "south", "t": [18.0, 16.0]})
    regressor = CGPRegressor(time="t", group="site", evaluations=4000).fit(
        table[["site", "t"]], table[["prey", "pred"]]
    )
    assert regressor.score(table[["site", "t"]], table[["prey", "pred"]]) > 0.999
    np.testing.assert_allclose(regressor.predict(later), solved(lotka, [3, 2], np.array([0, 16, 18]))[:0:-1], rtol=0.03)
    new = regressor.predict(later, initial=[6, 3])
    np.testing.assert_allclose(new, solved(lotka, [6, 3], np.array([16, 18]))[::-1], rtol=0.02)
    assert {str(name) for name in regressor.sympy()[0].free_symbols} == {"prey", "pred"}
    regressor.set_params(warm_start=True, evaluations=1).fit(table[["site", "t"]], table[["prey", "pred"]])
    assert len(regressor.constants_) == 4


def test_the_regressor_fits_given_rates_to_weighted_arrays():
    regressor = CGPRegressor(time=0, form="-k*y").fit(TIMES[:, None], 5 * np.exp(-0.3 * TIMES), np.tile([1, 2], 30))
    assert (regressor.formula_, regressor.constants_[0]["value"]) == ("-k*y", pytest.approx(0.3))


@pytest.mark.system
def test_an_experiment_finds_reports_and_verifies_rates(runs, tmp_path):
    problem = {"file": str(runs), "time": "t", "group": "site", "target": ["prey", "pred"]}
    settings = {"seeds": 2, "budget": {"evaluations": 4000}, "problems": [problem]}
    command("run", write_config(tmp_path, algorithms=[{"kind": "cgp-laws"}], **settings), "--workers", 1, cwd=tmp_path)
    folder = tmp_path / "results" / "trial"
    assert (cgplab.load(folder)["test_r2"] > 0.99).all()
    command("report", folder, cwd=tmp_path)
    assert "d(prey)/dt" in next(folder.rglob("*.html")).read_text()
    command("verify", folder, cwd=tmp_path)
    refusal = command("run", write_config(tmp_path, name="other", **settings), cwd=tmp_path, status=2)
    assert "use cgp-laws" in refusal

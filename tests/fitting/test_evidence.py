"""`fit`, `predict` and the regressor claim no more than the rows support."""

import io
import json

import numpy as np
import pandas as pd
import pytest
from scipy.stats import t as student
from typer.testing import CliRunner

from cgpcore.expressions.parsing import parse
from cgplab import CGPRegressor
from cgplab.cli import app
from cgplab.errors import InputError

RNG = np.random.default_rng(3)
X, NOISE = np.linspace(1, 9, 60), RNG.normal(size=60)
LINE = 5.2 * X + 11 + 0.4 * NOISE
BUDGET = 20_000


def regressor(x, y, **settings):
    return CGPRegressor(evaluations=BUDGET, **settings).fit(x.reshape(len(y), -1), y)


def command(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)))


def fitted(tmp_path, columns, *options):
    pd.DataFrame(columns).to_csv(tmp_path / "table.csv", index=False)
    result = command("fit", tmp_path / "table.csv", "--evaluations", BUDGET, "--save", tmp_path / "m.json", *options)
    assert result.exit_code == 0, result.output
    return result.output


@pytest.mark.parametrize("within", [0, 0.02])
def test_noise_at_a_few_conditions_is_a_constant_with_the_error_of_that_many_points(within):
    means = 9 + NOISE[:12]
    y = np.repeat(means, 10) + within * RNG.normal(size=120)
    model = regressor(np.repeat(RNG.uniform(1, 5, (12, 4)), 10, axis=0), y)
    assert "x" not in model.expression_
    assert model.constants_[0]["standard_error"] == pytest.approx(means.std(ddof=1) / 12**0.5, rel=0.02)


@pytest.mark.parametrize("others", [0, 2])
def test_a_random_walk_is_a_constant(others):
    rng = np.random.default_rng(others)
    model = regressor(
        np.column_stack([np.arange(300.0), rng.normal(size=(300, others))]), rng.normal(size=300).cumsum()
    )
    assert "x" not in model.expression_
    assert model.uncertainty_[0]["evidence"] < 20


def test_a_yes_or_no_keeps_the_evidence_of_its_many_cases():
    rng = np.random.default_rng(0)
    x = rng.integers(2, size=(2000, 3)).astype(float)
    y = 1.0 * (rng.random(2000) < 0.1 + 0.4 * x[:, 0] + 0.4 * x[:, 1] * x[:, 2])
    assert regressor(x, y).score(x, y) > 0.2


def test_relative_noise_is_chosen_unless_a_loss_is_given():
    x = 10 ** RNG.uniform(0, 1, (150, 3))
    y = 8.314 * x[:, 0] * x[:, 1] / x[:, 2] * (1 + 0.1 * RNG.normal(size=150))
    model = regressor(x, y)
    assert model.formula_.endswith(" * x0 * x1 / x2")
    assert (model.uncertainty_[0]["noise"], model.uncertainty_[0]["scatter"]) == ("relative", pytest.approx(0.1, 0.2))
    assert regressor(x, y, loss="squared").uncertainty_[0]["noise"] == "constant"


def test_outliers_are_passed_over_and_listed_by_their_lines(tmp_path):
    y = LINE + 40 * np.isin(np.arange(60), [7, 31])
    printed = fitted(tmp_path, {"x": X, "y": y}, "--test-fraction", 0)
    assert "passes over 2 outliers (line 9, 33)" in printed
    values = [each["value"] for each in json.loads(json.loads((tmp_path / "m.json").read_text())["extra"])["constants"]]
    assert values == pytest.approx(np.polyfit(np.delete(X, [7, 31]), np.delete(y, [7, 31]), 1), rel=1e-4)


@pytest.mark.parametrize(("sigma", "words"), [(2, "follow the stated sigmas"), (0.01, "follow the scatter")])
def test_sigmas_give_chi_squared(tmp_path, sigma, words):
    printed = fitted(tmp_path, {"x": X, "sd": sigma, "y": LINE}, "--sigma", "sd", "--test-fraction", 0)
    assert f"χ² is {np.polyfit(X, LINE, 1, full=True)[1][0] / sigma**2:.4g} on 58 degrees" in printed
    assert words in printed


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--start", "a * sqrt(x)"], " * sqrt(x)\n  Training R² 0."),
        (["--start", "a * sqrt(x) + b * x", "--max-length", 3], "because it is longer than"),
        (["--start", "log(-exp(a * x))"], "because it is undefined on some rows"),
    ],
)
def test_a_start_is_shown_with_its_score_or_refused_with_the_cause(tmp_path, options, words):
    assert words in fitted(tmp_path, {"x": X, "y": LINE}, *options).partition("The start\n")[2]


def textbook_interval(new):
    (slope, intercept), squares = np.polyfit(X, LINE, 1, full=True)[:2]
    widths = student.ppf(0.95, 58) * np.sqrt(squares[0] / 58 * (1 + 1 / 60 + (new - X.mean()) ** 2 / (60 * X.var())))
    return np.array([slope * new + intercept - widths, slope * new + intercept + widths])


def test_a_saved_model_gives_the_textbooks_interval_and_the_rows_outside_its_range(tmp_path):
    fitted(tmp_path, {"x": X, "y": LINE}, "--test-fraction", 0)
    (tmp_path / "table.csv").write_text("x\n2\n30\n9\n-1\n")
    result = command("predict", tmp_path / "m.json", tmp_path / "table.csv", "--interval", 0.9)
    table = pd.read_csv(io.StringIO(result.stdout))
    assert list(table) == ["prediction", "lower", "upper"]
    assert table[["lower", "upper"]].T.to_numpy() == pytest.approx(textbook_interval(np.array([2, 30, 9, -1])), 1e-5)
    assert "2 of 4 rows lie outside the fitted range" in result.stderr
    assert "'x' on line 3, 5" in result.stderr


def test_the_regressor_gives_that_interval_too():
    model = regressor(X, LINE)
    with pytest.warns(UserWarning, match="1 of 2 rows, first at position 1, are outside the fitted range"):
        assert np.array(model.predict_interval([[2], [30]], 0.9)) == pytest.approx(textbook_interval(np.array([2, 30])))
    with pytest.raises(InputError, match="between 0 and 1"):
        model.predict_interval([[2]], 95)


@pytest.mark.parametrize(("stored", "words"), [(None, "has no errors"), ([{"scatter": 1}], "damaged"), (3, "damaged")])
def test_a_model_without_readable_errors_gives_no_interval(tmp_path, stored, words):
    model = {"format_version": 1, "expression": "x0", "features": ["x"], "extra": json.dumps({"uncertainty": stored})}
    (tmp_path / "m.json").write_text(json.dumps(model))
    (tmp_path / "new.csv").write_text("x\n2\n")
    result = command("predict", tmp_path / "m.json", tmp_path / "new.csv", "--interval", 0.9)
    assert result.exit_code != 0
    assert words in result.output + str(result.exception)


@pytest.mark.parametrize(("ratio", "rounded"), [(1 / 3, True), (0.4137, False)])
def test_round_numbers_that_the_rows_allow_are_shown_beside_the_measured_ones(tmp_path, ratio, rounded):
    rng = np.random.default_rng(2)
    a, b = rng.uniform(1, 5, (2, 400))
    printed = fitted(tmp_path, {"a": a, "b": b, "y": a / (1 + ratio * b) + rng.normal(0, 0.01, 400)})
    extra = json.loads(json.loads((tmp_path / "m.json").read_text())["extra"])
    assert len(extra["constants"]) == 2
    assert ("The rows also allow round numbers" in printed) == ("rounded" in extra) == rounded
    if rounded:
        values = parse(extra["rounded"], 2).values(np.column_stack([a, b]))
        np.testing.assert_allclose(values, a / (1 + b / 3), rtol=1e-12)


def test_a_slope_is_never_read_as_a_round_number():
    assert regressor(X, 5 * X + 0.1 * NOISE).rounded_ is None


def test_a_negative_constant_is_listed_with_its_sign(tmp_path):
    assert "\n  -6." in fitted(tmp_path, {"x": X, "y": 0.1 * NOISE - 6.33})

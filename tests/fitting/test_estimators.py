import numpy as np
import pandas as pd
import pytest
import sympy
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from cgpcore.expressions.parsing import parse
from cgplab import CGPClassifier, CGPRegressor, InputError

FRAME = pd.DataFrame(np.random.RandomState(0).uniform(1, 2, (50, 3)), columns=["E", "lambda", "air speed"])

pytestmark = pytest.mark.filterwarnings("ignore:cgplab")


@parametrize_with_checks([CGPRegressor(evaluations=100), CGPClassifier(evaluations=1500)])
def test_it_keeps_scikit_learns_contract(estimator, check):
    check(estimator)


def test_it_gives_its_formula_in_the_names_of_a_data_frame():
    y = FRAME["E"] * FRAME["lambda"]
    model = CGPRegressor(evaluations=50_000).fit(FRAME, y)
    assert model.sympy().free_symbols == {sympy.Symbol("E"), sympy.Symbol("lambda")}
    assert float(model.sympy().subs({sympy.Symbol("E"): 5, sympy.Symbol("lambda"): 7})) == pytest.approx(35)
    assert model.front_[-1]["train_r2"] == pytest.approx(model.score(FRAME, y))


def test_it_uses_only_the_functions_that_it_is_given():
    model = CGPRegressor(functions=["add", "mul"], evaluations=5000).fit(FRAME, np.exp(FRAME["E"]))
    assert model.sympy().doit().is_polynomial()


def test_a_constant_target_is_predicted():
    assert CGPRegressor(evaluations=100).fit(FRAME, np.full(50, 4)).predict(FRAME) == pytest.approx(4)


@pytest.mark.parametrize("wrong", [{"functions": ["sine"]}, {"max_length": 1}, {"evaluations": 0}, {"seconds": -1}])
def test_a_wrong_parameter_is_named(wrong):
    with pytest.raises(ValueError, match=next(iter(wrong))):
        CGPRegressor(**wrong).fit(FRAME, FRAME["E"])


@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_a_target_beyond_float64_is_refused_as_by_the_command(scale):
    with pytest.raises(InputError, match="change its unit"):
        CGPRegressor().fit(FRAME, scale * FRAME["E"])


def test_a_row_outside_the_domain_gets_a_warning_and_the_worst_score():
    model = CGPRegressor().fit(FRAME, np.sqrt(FRAME["E"]))
    with pytest.warns(RuntimeWarning, match="50 of 50 rows.* outside the formula's domain"):
        assert model.score(-FRAME, FRAME["E"]) == -np.inf


def test_a_shorter_formula_of_the_front_can_be_asked_for():
    model = CGPRegressor().fit(FRAME, FRAME["E"] * FRAME["lambda"] ** 2 / 2)
    assert model.formula_ == "E * lambda**2 / 2"
    assert len(model.sympy(length=3).free_symbols) == 1
    assert model.predict(FRAME, length=2) == pytest.approx(parse(model.front_[0]["expression"], 3).values(FRAME.values))
    with pytest.raises(InputError, match="the lengths are 2"):
        model.predict(FRAME, length=1)


def test_units_decide_between_features_that_the_rows_cannot_tell_apart():
    frame = pd.DataFrame({"a": FRAME["E"], "b": FRAME["E"]})
    for unit, formula in (("km", "a"), ("h", "b")):
        assert CGPRegressor(units=f"a=m,b=s,y={unit}").fit(frame, frame["a"].values).formula_ == formula


def test_a_warm_start_goes_on_from_the_last_fit():
    y = np.sin(5.3 * FRAME["E"] * FRAME["lambda"])
    model = CGPRegressor(start="sin(5.2 * E * lambda)", evaluations=1000, warm_start=True).fit(FRAME, y)
    assert model.set_params(start=None).fit(FRAME, y).formula_ == "sin(5.3 * E * lambda)"


def test_the_classifiers_probabilities_are_close_to_the_true_ones():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(1500, 2))
    chance = 1 / (1 + np.exp(-2.6 * x[:, 0] * x[:, 1]))
    model = CGPClassifier(evaluations=20_000).fit(x, np.where(rng.random(1500) < chance, "yes", "no"))
    assert model.predict_proba(x)[:, 1] == pytest.approx(chance, abs=0.05)


def test_a_fitted_estimator_shows_its_formula_and_a_pipeline_its_diagram():
    table = pd.DataFrame(np.random.default_rng(0).uniform(1, 5, (50, 2)), columns=["x_{1}", r"$\a%"])
    model = CGPRegressor(evaluations=5000)
    assert "text/html" in model._repr_mimebundle_()
    shown = model.fit(table, table.prod(axis=1))._repr_mimebundle_()
    assert set(shown) == {"text/plain", "text/latex"}
    assert r"{\text{x}{\_}{\{}\text{1}{\}}}" in shown["text/latex"]
    assert r"{{\$}{\backslash}\text{a}{\%}}" in shown["text/latex"]
    assert "CGPRegressor" in make_pipeline(model)._repr_html_()

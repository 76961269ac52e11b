import numpy as np
import pandas as pd
import pytest
import sympy
from sklearn.utils.estimator_checks import parametrize_with_checks

from cgplab import CGPRegressor

FRAME = pd.DataFrame(np.random.RandomState(0).uniform(1, 2, (50, 3)), columns=["E", "lambda", "air speed"])


@parametrize_with_checks([CGPRegressor(evaluations=2000)])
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

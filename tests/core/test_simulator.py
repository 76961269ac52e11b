"""The compiled simulator, against SciPy's integration of the same expression in plain NumPy."""

import numpy as np
import pytest

from cgpcore.dynamics.series import Series
from cgpcore.dynamics.simulator import SIMULATED, Accuracy, Course, Simulator, trajectories
from cgpcore.expressions.expression import Expression, Operation
from cgpcore.expressions.functions import FUNCTIONS
from cgpcore.expressions.written import WrittenFormula
from cgpcore.searches.rates.constants import joined
from dynamics import solved

TIMES = np.append(0, np.sort(np.random.default_rng(0).uniform(0, 1, 12)))


def system(*rates, names="xyut"):
    return joined([WrittenFormula(rate).expression(names) for rate in rates], len(names))


def simulated(expression, start, times=TIMES, *inputs):
    series = Series(np.zeros((len(times), len(start))), np.column_stack([*inputs, times]), np.zeros(len(times), int))
    return trajectories(expression, series, np.array([start], float), np.ones(len(start)))


def test_every_built_in_function_can_be_simulated():
    assert set(SIMULATED) == set(FUNCTIONS)


@pytest.mark.parametrize("function", FUNCTIONS.values(), ids=FUNCTIONS)
def test_each_function_agrees_with_the_oracle(function):
    steps = Operation(function, (0, 1)[: function.arity]), 0.1, Operation(FUNCTIONS["mul"], (3, 4))
    expression = Expression(3, steps, (5, 4))
    expected = solved(lambda t, state: expression.outputs(np.append(state, t)[None])[0], [0.4, 0.7], TIMES)
    np.testing.assert_allclose(simulated(expression, [0.4, 0.7]), expected, rtol=1e-8)


def test_inputs_change_linearly_between_the_rows():
    expression, drive = system("y*u - x**3", "t - sin(x)"), np.random.default_rng(1).normal(size=len(TIMES))
    expected = solved(
        lambda t, state: expression.outputs(np.array([[*state, np.interp(t, TIMES, drive), t]]))[0], [1, 2], TIMES
    )
    np.testing.assert_allclose(simulated(expression, [1, 2], TIMES, drive), expected, rtol=1e-6)


def test_lanes_have_their_own_constants_and_pieces_their_own_starts():
    restarts, starts, rates = (
        np.isin(np.arange(13), [0, 5]),
        np.array([[[1.0, 2.0]], [[3.0, 4.0]]]),
        np.array([[1, 2.0]]),
    )
    course, accuracy = Course(TIMES, TIMES[:, None].copy(), restarts), Accuracy(1e-11, np.ones(1), 10**4)
    states = Simulator(system("-k*x", names="xtk")).run(course, starts, rates, accuracy)
    piece = restarts.cumsum() - 1
    expected = starts[piece, 0] * np.exp(-rates * (TIMES - TIMES[restarts][piece])[:, None])
    np.testing.assert_allclose(states[:, 0], expected, rtol=1e-7)


@pytest.mark.parametrize(("rate", "end"), [("x**2", 1), ("log(1 - t)", 1), ("-1e12*(x - sin(t))", 0.1)])
def test_a_system_that_blows_up_leaves_its_domain_or_is_too_stiff_is_nan_from_there(rate, end):
    times = np.linspace(0, 2, 8)
    assert np.isnan(simulated(system(rate, names="xt"), [1], times)[:, 0]).tolist() == (times > end).tolist()


def test_a_stiff_system_is_followed():
    states = simulated(system("-1e5*(x - y)", "-y", names="xyt"), [0, 1])
    np.testing.assert_allclose(states[1:, 0], np.exp(-TIMES[1:]) / (1 - 1e-5), rtol=1e-7)

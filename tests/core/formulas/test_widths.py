"""Fitted constants written as places and widths."""

import re

import numpy as np
import pytest

import naive
from cgpcore.expressions.functions import FUNCTIONS
from cgpcore.formulas.autodiff import AutodiffGraph
from cgpcore.formulas.written_constants import written_constants
from cgpcore.searches.laws.fitting import Free, free_constants
from formulas import X, normal, sample_of, written

DEFAULT = {name: function for name, function in FUNCTIONS.items() if name not in ("neg", "square")}


def shown(text):
    return re.sub(r"\d+\.\d+", lambda number: f"{float(number[0]):.6g}", written(normal(text), DEFAULT))


@pytest.mark.parametrize(
    "text",
    [
        "4.7 * exp((-0.5) * pow((x0 - 1.93) / 0.47, 2)) + 0.53",
        "4.7 * exp((-0.5) * pow(log(x0 / 1.93) / 0.47, 2))",
        "37.2 / (1 + pow((x0 + 1.93) / 0.47, 2))",
        "72.4 / (1 + exp((1.93 - x0) / 0.47))",
        "72.4 / (1 + exp((x0 - 1.93) / 0.013))",
        "1.73 * tanh((x0 - 1.93) / 0.47)",
        "91.3 / (1 + pow(x0 / 1.93, 1.37))",
        "91.3 / (1 + pow(1.93 / x0, 1.37))",
        "3.42 * exp((-1) * pow(x0 / 17.3, 0.58))",
        "9.7 / sqrt(1 + pow(x0 / 1.93, 2))",
        "13.7 * x0 / (x0 + 2.63)",
        "2.37 * cos(3.71 * x0 + 0.62) * exp((-0.23) * x0)",
        "exp((-0.713) * pow(x0, 2))",
    ],
)
def test_a_curve_comes_back_from_the_normal_form_as_a_scientist_writes_it(text):
    assert shown(text) == text
    np.testing.assert_allclose(naive.formula_values(written(normal(text), DEFAULT), X), naive.formula_values(text, X))


def test_other_ways_to_write_a_curve_become_the_usual_one():
    assert shown("4.7 / (pow(x0 - 1.93, 2) + 0.2209)") == "21.2766 / (1 + pow((x0 - 1.93) / 0.47, 2))"
    assert shown("exp((-3.7) * pow(0.53 * x0 - 1, 2))") == "exp((-0.5) * pow((x0 - 1.88679) / 0.693599, 2))"
    assert shown("13.7 / (2.63 / x0 + 1)") == "13.7 * x0 / (x0 + 2.63)"


def test_the_written_constants_come_with_their_derivatives_by_the_fitted_ones():
    graph = AutodiffGraph(normal("tanh(2.3 * x0 - 4.1) - 0.7"), sample_of("x0"))
    free = free_constants(graph, Free.FITTED)
    values, derivatives = written_constants(graph, free, DEFAULT)
    assert graph.constants[free].tolist() == [2.3, -4.1, -0.7]
    np.testing.assert_allclose(values, [4.1 / 2.3, 1 / 2.3, -0.7])
    expected = [[-4.1 / 2.3**2, -1 / 2.3, 0], [-1 / 2.3**2, 0, 0], [0, 0, 1]]
    np.testing.assert_allclose(derivatives, expected, atol=1e-7)

import math

import numpy as np
import pytest

from cgpcore.expressions.expression import ExpressionError
from cgpcore.expressions.written import WrittenFormula

NAMES = ["x", "air speed", "lambda", "µ"]


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("y = 2 × x^2 − `air speed`", 5),
        ("-x**2 + lambda / $3", -4 + 5 / 7),
        ("LN(e) · π ÷ μ", math.pi / 7),
        ("1_000e-3 + .5*x", 2),
    ],
)
def test_a_formula_means_what_its_writer_meant(text, value):
    assert WrittenFormula(text).expression(NAMES).values(np.array([[2.0, 3, 5, 7]])) == pytest.approx([value])


def test_names_that_are_no_features_come_in_the_order_of_writing():
    assert WrittenFormula("(k * exp(-x / tau) + e) * k + B").names_beyond(NAMES) == ["k", "tau", "B"]


@pytest.mark.parametrize(
    "text",
    [
        "2x",
        "x²",
        "x # y",
        "x; x",
        "`x",
        "x.real",
        "'x'",
        "f'{x}'",
        "1j",
        "0x1",
        "$9",
        "sin(x, x)",
        "x[0]",
        "1,5",
        "",
        "(" * 999,
    ],
)
def test_anything_else_is_refused(text):
    with pytest.raises(ExpressionError):
        WrittenFormula(text).expression(NAMES)

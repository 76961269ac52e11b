import json
import math
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import sympy

import naive
from cgpcore.expressions.expression import ExpressionError
from cgpcore.expressions.notation import stored_text
from cgpcore.expressions.parsing import parse
from cgplab.errors import InputError
from cgplab.models.export.formats import Format
from cgplab.models.export.graph import Node
from cgplab.models.export.stored import expression_of
from exports import exported, graph_of, readable, reused, to_sympy

MEANINGS = {"min": np.minimum, "max": np.maximum, "pow": np.power, "asin": np.arcsin, "acos": np.arccos} | {
    name: getattr(np, name) for name in ("exp", "log", "sqrt", "sin", "cos", "square", "abs", "tanh", "log10")
}
MEANINGS |= {"atan": np.arctan, "erf": np.vectorize(math.erf), "relu": naive.NUMPY["relu"]}
MEANINGS["sigmoid"] = lambda a: 1 / (1 + np.exp(-a))
X = np.random.RandomState(0).uniform(0.1, 0.9, (20, 3))
AWKWARD = ["E", "I", "lambda", "np", "X", "speed (m/s)", "50%", 'a"""b\\', "x1", "Δt", "a_b^{2} #$&~<|", "two\nlines"]
SUM_OF_AWKWARD = " + ".join(f"{i + 2}.5 * x{i}" for i in range(len(AWKWARD)))


def random_expression(rng, depth):
    if depth == 0:
        return f"x{rng.randint(3)}" if rng.rand() < 0.7 else f"({rng.uniform(-2, 2)!r})"
    a, b = (random_expression(rng, rng.randint(depth)) for _ in range(2))
    name = rng.choice([*"+-*/" * 3, *MEANINGS])
    if name not in MEANINGS:
        return f"({a} {name} {b})"
    return f"{name}({a}, {b})" if name in ("min", "max", "pow") else f"{name}({a})"


@pytest.fixture(scope="module")
def cases():
    """Random expressions with no part that is undefined, and their values by Python's own evaluation."""
    rng, found = np.random.RandomState(1), []
    while len(found) < 120:
        expression = f"x0 + {random_expression(rng, 6)}"
        try:
            with np.errstate(all="raise"):
                found.append((expression, eval(expression, MEANINGS | {f"x{i}": X[:, i] for i in range(3)})))  # noqa: S307
        except FloatingPointError:
            continue
    return found


def module(expression, features):
    namespace = {}
    exec(exported(Format.PYTHON, expression, features), namespace)  # noqa: S102
    return namespace


def test_values_and_exported_python_round_exactly_as_the_stored_expression(cases):
    for expression, expected in cases:
        np.testing.assert_array_equal(parse(expression, 3).values(X), expected)
        np.testing.assert_array_equal(module(expression, "abc")["predict"](X), expected)


def test_sympy_object_and_text_have_the_values_of_the_stored_expression(cases):
    for expression, expected in cases:
        for form in (to_sympy(expression, "abc"), sympy.sympify(exported(Format.SYMPY, expression, "abc"))):
            found = sympy.lambdify(sympy.symbols("a b c"), form, [{"erf": MEANINGS["erf"]}, np])(*X.T)
            np.testing.assert_allclose(found, expected, rtol=1e-9, atol=1e-12, err_msg=expression)


def test_sympy_does_not_move_a_constant_out_of_an_exponential():
    form = to_sympy("exp(x0 - 1000.5)", ["t"])
    assert sympy.lambdify(sympy.Symbol("t"), form, [np])(1001.5) == np.e


def test_sympy_keeps_every_bit_of_a_constant():
    assert sympy.lambdify([], to_sympy("0.30000000000000004", []))() == 0.1 + 0.2


def test_sympy_takes_powers_and_negation():
    a, b = sympy.symbols("a b")
    assert to_sympy("-x0**4 / x1**2", "ab").doit() == -(a**4) / b**2


def test_any_name_stays_a_symbol():
    for form in (to_sympy(SUM_OF_AWKWARD, AWKWARD), sympy.sympify(exported(Format.SYMPY, SUM_OF_AWKWARD, AWKWARD))):
        assert [form.doit().coeff(sympy.Symbol(name)) - 2.5 for name in AWKWARD] == pytest.approx(range(len(AWKWARD)))


def test_exported_python_needs_numpy_alone_whatever_the_names():
    script = exported(Format.PYTHON, SUM_OF_AWKWARD, AWKWARD) + (
        "\nimport json, sys\nprint(json.dumps([FEATURES, predict(np.eye(len(FEATURES))).tolist(), list(sys.modules)]))"
    )
    features, results, modules = json.loads(subprocess.check_output([sys.executable, "-c", script]))
    assert (features, results) == (AWKWARD, [i + 2.5 for i in range(len(AWKWARD))])
    assert not {"cgplab", "cgpcore", "sympy", "pandas"} & set(modules)


def test_exported_python_matches_a_data_frame_by_name():
    predict = module("x0 - x1", ["a", "b"])["predict"]
    assert predict(pd.DataFrame({"b": [1], "other": [0], "a": [5]})).tolist() == [4]
    with pytest.raises(ValueError, match="expected the columns"):
        predict(pd.DataFrame({"b": [1], "c": [5]}))


def test_a_constant_formula_gives_a_value_for_each_row():
    assert module("-1.5", "abc")["predict"](X).tolist() == parse("-1.5", 3).values(X).tolist() == [-1.5] * len(X)


def test_the_graph_has_a_reused_node_once_and_no_unused_input():
    assert graph_of("sin(x1) / (2.0 - sin(x1))", "ab").nodes == [
        Node("b", "input"),
        Node("sin", "operator", (0,)),
        Node("2", "constant"),
        Node("-", "operator", (2, 1), ordered=True),
        Node("/", "operator", (1, 3), ordered=True),
        Node("y", "output", (4,)),
    ]


def test_dot_quotes_names_and_numbers_the_arguments_whose_order_matters():
    text = exported(Format.DOT, "x0 - x1", ['a"b\\', "c"])
    assert r'label="a\"b\\"' in text
    assert "n1 -> n2 [label=2];" in text


@pytest.mark.parametrize(
    ("stored", "shown"),
    [
        ("0.0 + 0.5 * (x0 - x1)", "0.5 * (a - `0`)"),
        ("2.0 + 0.9999999999 * (x0 - x1)", "2 + (a - `0`)"),
        ("0.0 + 1.0 * (x1 + x0)", "`0` + a"),
        ("0.0 - 1.0 / x0", "0 - 1 / a"),
    ],
)
def test_readable_text_leaves_out_a_scaling_that_does_nothing(stored, shown):
    assert readable(stored, ["a", "0"]) == shown


def test_readable_text_quotes_names_that_look_like_formulas():
    assert readable("1.23456789 - 2.0 * (x0 - (x1 + (-3.0)))", ["a-b", "x0"]) == "1.23457 - 2 * (`a-b` - (x0 + (-3)))"


def test_a_part_of_a_reused_subexpression_is_not_listed_for_that_alone():
    assert reused("exp(x0 + x1) * exp(x0 + x1) + sin(x0)", "ab") == [("exp(a + b)", 2)]


def test_latex_groups_as_the_formula_does():
    assert exported(Format.LATEX, "pow(x0 - 1e-07, x1) / sqrt(x0)", ["x1", "a_%"]) == (
        r"\frac{{\left(x_{1} - 1 \cdot 10^{-7}\right)}^{\textrm{a\_\%}}}{\sqrt{x_{1}}}"
    )


@pytest.mark.system
def test_latex_compiles_with_no_package(program, tmp_path, cases):
    pieces = [exported(Format.LATEX, expression, "abc") for expression, _ in cases[:40]]
    pieces += [exported(Format.LATEX, SUM_OF_AWKWARD, AWKWARD), exported(Format.LATEX, "my_f(x0)", ["°C µm é"])]
    pieces.append(exported(Format.LATEX, "n1 = ~(x0 ^ x1)\ny0 = n1\ny1 = x0", ["[0]", "a_b"], ["*", "[1]"]))
    body = "\n".join(rf"\[ {piece} \]" for piece in pieces)
    (tmp_path / "all.tex").write_text(rf"\documentclass{{article}}\begin{{document}}{body}\end{{document}}")
    subprocess.run([program("pdflatex"), "-interaction=nonstopmode", "-halt-on-error", "all"], cwd=tmp_path, check=True)


def test_a_plug_ins_function_is_shown_but_not_computed():
    for form in (Format.SYMPY, Format.LATEX, Format.DOT):
        assert "soft" in exported(form, "soft(x0, 2.0)", "a")
    assert to_sympy("gamma(x0)", "a") == sympy.Function("gamma")(sympy.Symbol("a"))
    with pytest.raises(InputError, match="'soft', which only its plug-in"):
        exported(Format.PYTHON, "soft(x0, 2.0)", "a")


@pytest.mark.parametrize(
    "expression",
    [
        *(
            "",
            "x0 +",
            "x2",
            "x0.real",
            "x0[0]",
            "print('a')",
            "lambda: 1",
            "1e999",
            "1j",
            "9" * 400,
            "x0 % 2",
            "x0 & x1",
        ),
        *(
            "sin(x0, x1)",
            "min(x0)",
            "sin(x=x0)",
            "import os",
            "y0 = n1",
            "y1 = x0",
            "y0 = x0 + x1\ny1 = ~x0",
            "x0 = x1\ny0 = x0",
        ),
        "x0" + " + x0" * 5000,
    ],
    ids=lambda expression: expression[:20],
)
def test_anything_beyond_the_stored_syntax_is_refused(expression):
    with pytest.raises(ExpressionError, match="damaged"):
        parse(expression, 2)


@pytest.mark.parametrize("form", [Format.VERILOG, Format.BLIF])
def test_a_formula_has_no_netlist(form):
    with pytest.raises(InputError, match="are for circuits"):
        exported(form, "x0", "a")


@pytest.mark.parametrize("doublings", [2, 12])
def test_several_outputs_and_formulas_too_long_to_unfold_are_assignments(doublings):
    lines = ["n0 = x0 * 0.5", *(f"n{i + 1} = n{i} + n{i}" for i in range(doublings))]
    text = stored_text(parse("\n".join([*lines, f"y0 = n{doublings}", "y1 = -x1", "y2 = 2.0"]), 3))
    expected = np.column_stack([X[:, 0] * 2.0 ** (doublings - 1), -X[:, 1], np.full(len(X), 2.0)])
    assert len(text.splitlines()) == (3 if doublings == 2 else 17)
    np.testing.assert_array_equal(parse(text, 3).outputs(X), expected)
    np.testing.assert_array_equal(module(text, "abc")["predict"](X), expected)
    namespace = {}
    exec(exported(Format.SYMPY, text, "abc"), namespace)  # noqa: S102
    assert namespace["outputs"]["y1"] == -sympy.Symbol("b")


def test_outputs_that_are_bare_inputs_stay_numbers():
    assert stored_text(parse("y0 = +x1\ny1 = +x0", 2)) == "y0 = +x1\ny1 = +x0"
    assert parse("y0 = x1\ny1 = x0", 2).is_circuit


@pytest.mark.parametrize(
    ("version", "extra", "built_in"),
    [("0.1.0", {}, False), ("0.2.0", {}, True), ("0.2.0", {"plugin_functions": ["tanh"]}, False)],
)
def test_a_plug_ins_tanh_never_becomes_the_built_in_one(version, extra, built_in):
    columns = {"versions": json.dumps({"cgplab": version}), "extra": json.dumps(extra)}
    [function] = expression_of({"expression": "tanh(x0)", "features": ["a"], **columns}).functions()
    assert function.numpy is (np.tanh if built_in else None)

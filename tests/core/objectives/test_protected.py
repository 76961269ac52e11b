import ctypes
import math
import subprocess

import numpy as np
import pytest
import sympy

from cgpcore.catalogue import BUILT_IN
from cgpcore.expressions.functions import FUNCTIONS
from cgpcore.expressions.parsing import parse
from cgpcore.expressions.protected import PROTECTED
from cgpcore.objectives.loops import applier
from cgplab.errors import InputError
from cgplab.experiment.experiment import read_experiment
from cgplab.models.export.formats import Format
from cgplab.models.export.stored import expression_of
from exports import exported, to_sympy
from searches import dataset, finish

NAIVE = {
    "pdiv": lambda a, b: a / b if b else 1.0,
    "ppow": lambda a, b: abs(a) ** b if a or b >= 0 else 1.0,
    "plog": lambda a: math.log(abs(a)) if a else 0.0,
    "plog10": lambda a: math.log10(abs(a)) if a else 0.0,
    "psqrt": lambda a: math.sqrt(abs(a)),
    "pasin": lambda a: math.asin(max(-1, min(1, a))),
    "pacos": lambda a: math.acos(max(-1, min(1, a))),
}
VALUES = [0.0, -0.0, 1.0, -1.0, 0.3, -0.7, 2.0, -3.5, 1e-30, -1e-9]
X = np.array([(a, b) for a in VALUES for b in VALUES])
NESTED = "pdiv(plog(x0 - x1) + 1.0, psqrt(pdiv(x1, -2.0 * x0)) * pasin(x1)) - 2.0 / ppow(1.5, plog10(x0 * x1))"
FORMULAS = [f"{each.name}({', '.join(['x0', 'x1'][: each.arity])})" for each in PROTECTED.values()]
ROWS = np.random.default_rng(0).uniform(-2, 2, (40, 1))
ROOT_OF_SIZE = dataset(ROWS, np.sqrt(np.abs(ROWS[:, 0])))


def naive_values(text):
    return [eval(text, NAIVE | {"x0": a, "x1": b}) for a, b in X.tolist()]  # noqa: S307


def test_the_compiled_loops_compute_the_definitions_beside_other_functions():
    functions = [*PROTECTED.values(), FUNCTIONS["sub"]]
    apply, (a, b), out = applier(functions), X.T.copy(), np.zeros(len(X))
    for number, text in enumerate([*FORMULAS, "x0 - x1"]):
        apply.function(apply.state, number, out, a, b, b)
        np.testing.assert_allclose(out, naive_values(text), rtol=1e-12, atol=1e-15, err_msg=text)


@pytest.mark.parametrize("text", [*FORMULAS, NESTED])
def test_predicting_and_every_export_that_computes_mean_the_definitions(text):
    module, symbols = {}, sympy.symbols("a b")
    exec(exported(Format.PYTHON, text, "ab"), module)  # noqa: S102
    results = [parse(text, 2).values(X), module["predict"](X)]
    for form in (to_sympy(text, "ab"), sympy.sympify(exported(Format.SYMPY, text, "ab"))):
        results.append(sympy.lambdify(symbols, form, [np])(*X.T))
    for values in results:
        np.testing.assert_allclose(values, naive_values(text), rtol=1e-12, atol=1e-15)


def test_exported_c_means_the_definitions(program, tmp_path):
    texts = [*FORMULAS, NESTED]
    (tmp_path / "f.c").write_text(exported(Format.C, "\n".join(f"y{i} = {text}" for i, text in enumerate(texts)), "ab"))
    subprocess.run([program("cc"), "-shared", "-fPIC", "f.c", "-o", "f.so", "-lm"], check=True, cwd=tmp_path)
    predict, values = ctypes.CDLL(str(tmp_path / "f.so")).predict, np.zeros((len(X), len(texts)))
    for row, out in zip(X, values, strict=True):
        predict(row.ctypes, out.ctypes)
    np.testing.assert_allclose(values.T, [naive_values(text) for text in texts], rtol=1e-12, atol=1e-15)


@pytest.mark.parametrize("form", [Format.LATEX, Format.DOT])
def test_the_exports_for_reading_name_the_protected_function(form):
    assert "pdiv" in exported(form, "pdiv(x0, x1)", "ab")


def test_a_protected_search_stores_the_functions_that_it_computed():
    settings = {"functions": ["add", "sqrt"], "budget": {"evaluations": 2000}, "nodes": 10}
    plain, protected = (finish(ROOT_OF_SIZE, protected=is_on, **settings) for is_on in (False, True))
    assert (plain["solved"], protected["solved"]) == (False, True)
    assert "psqrt(" in protected["expression"]
    stored = expression_of({"expression": protected["expression"], "features": ["x"]})
    assert stored.values(np.array([[-9.0]])) == pytest.approx(3)


def experiment(tmp_path, source, **entry):
    (plugin := tmp_path / "own.py").write_text(
        f"from cgpcore.plugin import *\nfrom cgpcore.plugin import Setting\n{source}"
    )
    config = {"seeds": 1, "budget": {"evaluations": 9}, "problems": ["koza-1"], "plugins": [str(plugin)]}
    return read_experiment(config | {"algorithms": [entry]})


def test_the_default_leaves_run_ids_alone():
    entries = [
        {"label": str(i), "kind": "es", **own} for i, own in enumerate([{}, {"protected": False}, {"protected": True}])
    ]
    cells = read_experiment(
        {"seeds": 1, "budget": {"seconds": 1}, "problems": ["koza-1"], "algorithms": entries}
    ).cells()
    assert cells[0].identity == cells[1].identity != cells[2].identity
    assert "pdiv" not in BUILT_IN.functions


def test_a_plug_ins_function_is_never_confused_with_a_protected_one(tmp_path):
    source = "@function\ndef pdiv(a, b):\n    return a + b\n"
    assert experiment(tmp_path, source, kind="es", functions=["div", "pdiv"]).cells()
    with pytest.raises(InputError, match="rename the plug-in's"):
        experiment(tmp_path, source, kind="es", functions=["div", "pdiv"], protected=True)
    for record in ({"extra": '{"plugin_functions": ["pdiv"]}'}, {"versions": '{"cgplab": "0.1.0"}'}):
        stored = expression_of({"expression": "pdiv(x0, x0)", "features": ["x"], **record})
        assert stored.functions()[0].numpy is None


def test_a_plug_ins_own_setting_of_that_name_is_refused(tmp_path):
    source = '@search(Setting("protected", 3, "Elites."))\ndef own(problem, state, rng, settings):\n    pass\n'
    with pytest.raises(InputError, match=r"protected: .*rename it in the plug-in"):
        experiment(tmp_path, source, kind="own", functions=["div"])

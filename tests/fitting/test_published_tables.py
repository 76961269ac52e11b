"""`fit`, `predict` and `export` on tables as users have them."""

import ctypes
import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from cgpcore.expressions.functions import FUNCTIONS
from cgpcore.expressions.parsing import parse
from cgplab.errors import InputError
from cgplab.experiment.experiment import read_experiment
from cgplab.models.export.c_code import c_code
from cgplab.models.export.exact import with_exact_constants
from cgplab.models.printing import published
from fitting.app import APP


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    shutil.copytree(Path(__file__).with_name("tables"), tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    a, b, c = np.random.default_rng(0).uniform(1, 3, (3, 40))
    pd.DataFrame({"a": a, "b": b, "a,b": c, "p": a * b, "q": a / b}).to_csv("two.csv", index=False)
    pd.DataFrame({"a": a, "b": b, "side": np.where(a > b, "=right", "left")}).to_csv("sides.csv", index=False)
    return tmp_path


def cgplab(line):
    return CliRunner().invoke(APP, line, catch_exceptions=False).stdout


def fit(arguments):
    return cgplab(f"fit {arguments} --evaluations 12000")


@pytest.mark.parametrize(
    ("arguments", "parts"),
    [
        ("growth.csv", ["\ny = exp(x)\n"]),
        ("newton.csv", ["e-11 * m1 * m2 / r**2\n", "Noise: relative"]),
        ("newton.csv --loss squared", ["Warning: The target 'F' spans 15 decades"]),
        ("newton.csv --loss log", ["e-11 * m1 * m2 / r**2\n\nTraining"]),
        ("line.csv", ["\nv = 407.717 * D\n", "407.717 ± 25", "\n*     0       2"]),
        ("pendulum.csv", ["\nT = 2.00599 * sqrt(L)\n"]),
        (
            "messy.csv",
            ["Skipped 1 incomplete row (line 7)", "'kind' as 0 and 1", "y = 2 * x - `kind=b` + 1"],
        ),
        ("flag.csv", ["Booleans of 'on'", "\ny = a * on\n"]),
        ("remarks.csv --drop note", ["Read 8 rows", "\ny = 2 * x\n"]),
        ("percent.csv", ["Read 'salt' as numbers in %", "\nloss = salt * hours / 5\n"]),
        ("fortran.dat", ["target: energy"]),
        ("torque.csv --units header,torque=N*m", ["\npower = torque * speed + friction\n"]),
        ("all_words.csv", ["2 classes: bad, good"]),
        ("product.data", ["Read 40 rows", " = x0 * x1\n"]),
        ("two.csv --target p --target q --drop a,b", ["2 features: a, b\n", "\np = a * b\nq = a / b\n"]),
        ("two.csv --target q --features b,a", ["2 features: b, a\n", "\nq = a / b\n"]),
        ("two.csv --target p --features b,a --sigma q --units a=m,b=N,p=J", ["\np = b * a\n"]),
    ],
)
def test_fit_prints_the_law_and_says_what_it_did(arguments, parts):
    printed = fit(arguments)
    assert [part for part in parts if part not in printed] == [], printed


def test_booleans_are_read_alike_from_every_kind_of_file():
    pd.read_csv("flag.csv").to_parquet("flag.parquet")
    pd.read_csv("flag.csv").to_excel("flag.xlsx", index=False)
    assert all("\ny = a * on\n" in fit(f"flag.{suffix}") for suffix in ("parquet", "xlsx"))


def test_free_text_and_dates_are_left_out_and_a_row_of_units_can_be_obeyed(folder):
    rows = [f"2024-03-{i + 1:02},{t},{3.7 * t},remark {i}" for i, t in enumerate(np.arange(12) ** 1.5 + 1)]
    (folder / "log.csv").write_text("\n".join(["day,t,s,remark", ",[s],[km],", *rows, ""]))
    printed = fit("log.csv --units header")
    for part in ("'day', which holds dates", "'remark', which holds free text", "constant in front", "\ns = 3.7 * t\n"):
        assert part in printed


def test_what_units_rule_out_is_said_before_the_search(folder):
    (folder / "gas.csv").write_text("\n".join(["T,p", *(f"{t},{2 * (t + 273.15)}" for t in range(0, 90, 7))]))
    assert "Convert 'T' to kelvin" in fit("gas.csv --units T=°C,p=Pa")
    in_kelvin = fit("gas.csv --units T=K,p=Pa")
    assert "Convert" not in in_kelvin
    assert "Constants have no units" in in_kelvin


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("two.csv --features q --target q", "both the target and a feature"),
        ("two.csv --units a=furlongs_per", "no known unit"),
        ("two.csv --units a=m^9^9^9", "no known unit"),
        ("two.csv --units m", "expected a list"),
        ("two.csv --weights a --sigma b", "not both"),
        ("flag.csv --sigma on", "above 0"),
        ("flag.csv --loss log", "--loss: `log` needs a target of one sign"),
        ("two.csv --functions add,sine", "--functions: .*did you mean 'sin'"),
        ("two.csv --plot fit.txt", "--plot"),
        ("sides.csv --target side,a", "must be the only target"),
    ],
)
def test_options_that_cannot_apply_are_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        fit(arguments)


def test_predict_encodes_categories_and_gives_nan_for_a_row_that_it_cannot_use(folder):
    fit("messy.csv --save model.json")
    (folder / "new.csv").write_text("kind,x\nB,10\na,10\na,\nc,10\n")
    assert cgplab("predict model.json new.csv").split() == ["prediction", "20.0", "21.0", "nan", "nan"]


def test_predict_reads_units_and_codes_as_fit_did_and_is_silent_if_all_is_well(folder):
    (folder / "dose.csv").write_text("dose,y\n" + "".join(f"{i} mg,{2 * i}\n" for i in range(1, 13)))
    fit("dose.csv --save model.json")

    def predicted(text, flags=""):
        (folder / "new.csv").write_text(text)
        result = CliRunner().invoke(APP, f"predict model.json new.csv {flags}", catch_exceptions=False)
        return result.stdout.split()[1:], result.stderr

    assert predicted("dose\n999 mg\n") == (["1998.0"], "")
    assert predicted("Batch 2\nGain: 3\n\nid,dose\n1,4 mg\n2,-999 mg\n")[0] == ["8.0", "nan"]
    assert predicted("dose\n4\n-1\n", "--missing -1")[0] == ["8.0", "nan"]
    for text in ("dose\n4 g\n", "id,dose\n,[g]\n1,4\n"):
        with pytest.raises(InputError, match="'dose' is in g, and the fitted one was in mg"):
            predicted(text)


def test_classes_are_predicted_with_their_probabilities(folder):
    assert "Right on 100.0% of the training rows" in fit("sides.csv --save model.json")
    (folder / "new.csv").write_text("a,b\n3,1\n1,3\n")
    header, *rows = (line.split(",") for line in cgplab("predict model.json new.csv").splitlines())
    assert header == ["prediction", "probability of =right", "probability of left"]
    assert [(row[0], round(float(row[2]), 2)) for row in rows] == [("'=right", 0), ("left", 1)]


def test_a_fit_goes_on_from_a_model_whatever_the_order_of_the_columns():
    a, b = np.random.default_rng(0).uniform(1, 3, (2, 60))
    table = pd.DataFrame({"a": a, "b": b, "y": np.sin(7.3 * a * b**2)})
    table.to_csv("wave.csv", index=False)
    table[["b", "a", "y"]].to_csv("swapped.csv", index=False)
    fit("wave.csv --start 'k * sin(7.29 * a * b^2)' --max-length 9 --save model.json")
    resumed = json.loads(fit("swapped.csv --resume model.json --json"))
    assert (resumed["solved"], json.loads(resumed["params"])["max_length"]) == (True, 9)


def test_the_plot_is_written(folder):
    fit("two.csv --target p,q --plot figures/fit.svg")
    assert (folder / "figures/fit.svg").read_text().count('<g id="axes_') == 5


def test_a_config_takes_the_same_options_and_only_cgp_laws_obeys_them(folder):
    problem = "{file: two.csv, target: [p, q], features: [b], weights: a, units: {b: m}}"
    for kind in ("cgp-laws", "cgp-anneal"):
        (folder / f"{kind}.yaml").write_text(
            f"name: x\nproblems: [{problem}]\nalgorithms: [{{kind: {kind}}}]\nbudget: {{seconds: 1}}\nseeds: 1\n"
        )
    assert len(read_experiment(folder / "cgp-laws.yaml").cells()) == 1
    with pytest.raises(InputError, match="cannot fit a table with weights"):
        read_experiment(folder / "cgp-anneal.yaml").cells()


@pytest.mark.parametrize(
    ("stored", "printed"),
    [
        ("0.07957747154594767 * x0 / pow(x1, 2.0)", "q / (4 * pi * r**2)"),
        ("0.3989422804014327 * exp((-0.5) * pow(x0, 2.0))", "exp(-q**2 / 2) / sqrt(2 * pi)"),
        ("x1 - 1.5 * pow(x0 + 0.25, 1.5) + (-2.71234567)", "r - 3 * (q + 1 / 4)**(3 / 2) / 2 + -2.71235"),
    ],
)
def test_round_constants_are_printed_as_what_they_are(stored, printed):
    expression, x = parse(stored, 2), np.array([[1.3, 0.7]])
    assert published(expression, ["q", "r"], 6) == [printed]
    assert with_exact_constants(expression).values(x) == pytest.approx(expression.values(x), rel=1e-14)


def test_exported_c_compiles_and_computes_what_numpy_does(folder, program):
    calls = [f"{name}({'x0, x1'[: 4 * each.arity - 2]})" for name, each in FUNCTIONS.items() if not each.sign]
    texts = [*calls, "-x0 - (-2.0) / x1 * 1e-05"]
    expression = parse("\n".join(f"y{i} = {text}" for i, text in enumerate(texts)), 2)
    (folder / "f.c").write_text(c_code(expression, ["*/ #error", "b??/\n"]))
    flags = ["-std=c99", "-Wall", "-Wextra", "-Werror", "-shared", "-fPIC"]
    subprocess.run([program("cc"), *flags, "f.c", "-o", "f.so", "-lm"], check=True)
    for row in np.array([[0.3, 1.7], [-2, 0.5], [np.nan, 1]]):
        results = np.zeros(len(texts))
        ctypes.CDLL(str(folder / "f.so")).predict(*(each.ctypes.data_as(ctypes.c_void_p) for each in (row, results)))
        assert results == pytest.approx(expression.outputs(row[None])[0], nan_ok=True)


@pytest.mark.parametrize("form", ["latex", "dot", "python", "sympy", "c"])
def test_every_export_has_digits_enough_for_the_score(folder, form):
    times = 1.7e9 + np.arange(30) * 10
    pd.DataFrame({"t": times, "level": 2.345 + (times - 1.7e9) * 0.01}).to_csv("level.csv", index=False)
    assert "Training R² 1.000000" in fit("level.csv --save model.json")
    assert "16999997.65" in cgplab(f"export model.json --format {form}")

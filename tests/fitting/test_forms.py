"""Forms and groups through the commands, the exports and the estimator."""

import io
import json
import runpy
import subprocess

import numpy as np
import pandas as pd
import pytest
import sympy
from sklearn.base import clone
from typer.testing import CliRunner

from cgplab import CGPRegressor, load
from cgplab.errors import InputError
from commands import command, write_config
from fitting.app import APP

SPEEDS = {"wild": 12.0, "mut */2": 7.0, "mut10": 20.0}
FORM = "V*S/(K + S)"
NEW = pd.DataFrame({"enzyme": ["MUT10", "wild"], "S": [3.0, 30.0]})
TRUE = np.array([20 * 3 / 7, 12 * 30 / 34])


def cgplab(*arguments):
    return CliRunner().invoke(APP, list(map(str, arguments)), catch_exceptions=False).stdout


@pytest.fixture(scope="module")
def frame():
    rows = pd.DataFrame([(name, s, v * s / (4 + s)) for name, v in SPEEDS.items() for s in np.geomspace(0.5, 60, 10)])
    rows[2] += np.random.default_rng(1).normal(0, 0.05, len(rows))
    return rows.set_axis(["enzyme", "S", "v"], axis=1)


@pytest.fixture(scope="module")
def folder(tmp_path_factory, frame):
    folder = tmp_path_factory.mktemp("forms")
    frame.to_csv(folder / "rates.csv", index=False)
    NEW.to_csv(folder / "new.csv", index=False)
    options = "--group", "enzyme", "--save", folder / "model.json", "--plot", folder / "fit.png"
    (folder / "printed").write_text(cgplab("fit", folder / "rates.csv", "--form", FORM, *options))
    return folder


def predicted(folder, *options):
    return pd.read_csv(io.StringIO(cgplab("predict", folder / "model.json", folder / "new.csv", *options)))


def test_all_rows_are_fitted_and_the_constants_are_printed_as_a_table(folder):
    printed = (folder / "printed").read_text()
    assert "30 to train on and 0 to test on" in printed
    assert f"v = {FORM}\n  columns: S\n  constants: V, K\n" in printed
    table = printed.partition("Constants of each group")[2].splitlines()[1:5]
    assert [line.strip().partition("  ")[0] for line in table] == ["enzyme", *sorted(SPEEDS)]
    assert "share, with their standard errors\n  K = " in printed
    assert (folder / "fit.png").read_bytes().startswith(b"\x89PNG")


def test_predictions_and_their_intervals_are_by_group(folder):
    rows = predicted(folder, "--interval", 0.95)
    assert rows["prediction"].to_numpy() == pytest.approx(TRUE, rel=0.01)
    assert (rows["upper"] - rows["lower"]).to_numpy() == pytest.approx(4 * 0.05, rel=0.3)


def test_python_and_sympy_keep_the_names_and_compute_the_same(folder):
    (folder / "exported.py").write_text(cgplab("export", folder / "model.json"))
    expected, module = predicted(folder)["prediction"].to_numpy(), runpy.run_path(folder / "exported.py")
    assert module["CONSTANTS"]["V"] == pytest.approx(SPEEDS, rel=0.01)
    assert module["predict"](NEW) == pytest.approx(expected, rel=1e-12)
    assert module["predict"]([[3, "mut10"]]) == pytest.approx(expected[:1], rel=1e-12)
    text = cgplab("export", folder / "model.json", "--format", "sympy")
    assert "K: " in text
    assert float(sympy.sympify(text)["wild"].subs(sympy.Symbol("S"), 30)) == pytest.approx(expected[1], rel=1e-12)


def test_c_takes_the_number_of_a_group(folder, program):
    main = '\n#include <stdio.h>\nint main(void) { printf("%.17g", predict((double[]){30}, 2)); }\n'
    (folder / "form.c").write_text(cgplab("export", folder / "model.json", "--format", "c") + main)
    subprocess.run(
        [program("cc"), "-std=c99", "-Wall", "-Werror", "form.c", "-o", "form", "-lm"], cwd=folder, check=True
    )
    assert float(subprocess.check_output(folder / "form")) == pytest.approx(
        predicted(folder)["prediction"][1], rel=1e-12
    )


@pytest.mark.parametrize(("name", "part"), [("latex", r"\frac{V \cdot S}{K + S}"), ("dot", 'label="K = ')])
def test_formats_to_read_keep_the_names(folder, name, part):
    assert part in cgplab("export", folder / "model.json", "--format", name)


def test_resuming_keeps_the_form_the_groups_and_the_constants(folder):
    again = json.loads(
        cgplab("fit", folder / "rates.csv", "--resume", folder / "model.json", "--evaluations", 1, "--json")
    )
    first = json.loads((folder / "model.json").read_text())
    assert (again["params"], again["problem_hash"]) == (first["params"], first["problem_hash"])
    assert again["loss"] == pytest.approx(first["loss"])


def test_a_damaged_form_is_refused(folder, tmp_path):
    model = json.loads((folder / "model.json").read_text())
    (tmp_path / "bad.json").write_text(
        json.dumps(model | {"extra": model["extra"].replace('"shared": [false, ', '"shared": [')})
    )
    with pytest.raises(InputError, match="damaged"):
        cgplab("export", tmp_path / "bad.json")


def test_a_form_may_name_its_target(folder):
    assert "\nS = a*v\n" in cgplab("fit", folder / "rates.csv", "--form", "S = a*v")


@pytest.mark.parametrize("as_array", [False, True])
def test_the_regressor_takes_a_form_and_a_column_of_labels(frame, as_array):
    x, new = frame[["enzyme", "S"]], NEW.replace("MUT10", "mut10")
    model = CGPRegressor(form=FORM, group="enzyme", guess={"K": 1}, bounds={"K": (0, None)})
    if as_array:
        x, new, model = x.to_numpy(), new.to_numpy(), clone(model).set_params(form="V*x1/(K + x1)", group=0)
    model.fit(x, frame["v"])
    assert model.formula_ == model.form
    assert {each.get("group", "all"): each["value"] for each in model.constants_} == pytest.approx(
        SPEEDS | {"all": 4}, rel=0.02
    )
    lower, upper = model.predict_interval(new)
    assert ((lower < TRUE) & (upper > TRUE)).all()
    with pytest.warns(UserWarning, match="budget ended"):
        model.set_params(warm_start=True, evaluations=1).fit(x, frame["v"])
    assert model.predict(new) == pytest.approx(TRUE, rel=0.01)
    with pytest.raises(InputError, match="no constants for 'MUT10'"):
        model.predict(NEW.to_numpy() if as_array else NEW)


@pytest.mark.system
def test_an_experiment_with_groups_is_run_reported_bundled_and_verified(frame, tmp_path):
    frame.assign(unused=np.cos(np.arange(30)))[["unused", *frame]].to_csv(tmp_path / "rates.csv", index=False)
    problems = [{"file": "rates.csv", "group": "enzyme", "drop": ["unused"]}]
    algorithms = [
        {"kind": "cgp-laws", "label": "given", "form": FORM, "bounds": "K=0:"},
        {"kind": "cgp-laws", "label": "found"},
    ]
    config = write_config(tmp_path, seeds=2, budget={"evaluations": 10_000}, problems=problems, algorithms=algorithms)
    command("run", config, "--workers", 1, "--mlflow", "off", cwd=tmp_path)
    runs = load(tmp_path / "results" / "trial")
    assert len(runs) == 4
    assert (runs["test_r2"] > 0.99).all()
    assert "CONSTANTS" in command("export", "results/trial", runs["run_id"].iloc[0], cwd=tmp_path)
    command("bundle", "results/trial", "--out", "trial.zip", cwd=tmp_path)
    command("verify", "trial.zip", "--workers", 1, cwd=tmp_path)

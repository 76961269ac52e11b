"""Users' problems from the experiment file to the export, in one Ray."""

import io
import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import cgplab
from cgplab.experiment.experiment import read_experiment
from cgplab.models.export.formats import Format, exported
from cgplab.models.model import read_run
from cgplab.store.folder import Folder
from commands import command, write_config
from searches import finish

CONFIGS = Path(__file__).parents[2] / "configs"


@pytest.fixture
def example(tmp_path, local_ray):
    def run(name, evaluations):
        overrides = ["seeds=2", f"budget.evaluations={evaluations}"]
        folder = cgplab.run(CONFIGS / f"{name}.yaml", tmp_path, mlflow="off", set=overrides)
        runs = cgplab.load(folder)
        return folder, runs.join(pd.DataFrame(map(json.loads, runs.extra)))

    return run


def predict_of(folder, run_id):
    namespace = {}
    exec(exported(Format.PYTHON, *read_run(folder, run_id)), namespace)  # noqa: S102
    return namespace["predict"]


@pytest.mark.system
def test_the_adder_gets_smaller_and_worse_as_gates_get_dearer(example):
    folder, runs = example("adder", 5000)
    cheap, dear = (runs[runs.problem == f"approximate_adder price={price}"] for price in (0.02, 0.3))
    assert len(runs) == 3 * 2 * 2
    assert cheap.active_nodes.mean() > dear.active_nodes.mean()
    assert cheap.error.mean() < dear.error.mean()
    rows = (np.arange(16)[:, None] >> np.arange(4)) & 1
    for run in dear.itertuples():
        error = abs(predict_of(folder, run.run_id)(rows) @ [1, 2, 4] - rows @ [1, 2, 1, 2]).mean()
        assert (run.error, run.loss) == (error, error + 0.3 * run.active_nodes)


@pytest.mark.system
def test_the_classifiers_export_has_its_test_score(example):
    folder, runs = example("classifier", 5000)
    table = pd.read_csv(CONFIGS / "classifier.csv")[120:]
    assert runs.test_score.median() > 0.7
    for run in runs.itertuples():
        assert np.mean(predict_of(folder, run.run_id)(table).argmax(axis=1) == table["class"]) == run.test_score


@pytest.mark.system
def test_the_controller_parks_the_cart_and_is_reported(example):
    folder, runs = example("controller", 1000)
    assert (runs.test_score < 0.3).all()  # Without a force it is 1.6.
    assert runs.loss.tolist() == pytest.approx(runs.test_score.tolist(), abs=0.03)
    assert "park_the_cart" in cgplab.report(folder).read_text()


PLUGIN = """
import math
import numba
from cgpcore.plugin import *

SLOPE = 2.0

@numba.njit
def steep(x):
    return SLOPE * x

@function
def tanh(x):
    return 1 / (1 + math.exp(-steep(x)))

@problem(Setting("fault", 0), inputs=1)
def shifted(program, rng, settings):
    return [abs(program([1.0])[0] - 3) - 10, math.nan, "low"][settings.fault]
"""


@pytest.mark.system
def test_a_failing_problem_fails_alone_and_a_negative_loss_is_tuned(tmp_path, local_ray):
    (tmp_path / "mine.py").write_text(PLUGIN)
    entry = {"kind": "es", "functions": ["add", "mul"]}
    config = {"plugins": ["mine.py"], "seeds": 2, "budget": {"evaluations": 200}}
    problems = [{"problem": "shifted", "fault": {"grid": [0, 1, 2]}}]
    folder = cgplab.run(write_config(tmp_path, problems=problems, algorithms=[entry], **config), tmp_path, mlflow="off")
    assert cgplab.load(folder).loss.tolist() == [-10, -10]
    assert {each["error"].splitlines()[-1].partition(": ")[2] for each in Folder(folder).failures().values()} == {
        "the problem 'shifted' failed: its loss is NaN, and must be a number",
        "the problem 'shifted' failed: TypeError: its loss must be one number, and is 'low'",
    }
    config |= {"name": "tuned", "problems": ["shifted"], "tuning": {"trials": 4, "seeds_per_trial": 2, "seed": 0}}
    path = write_config(tmp_path, algorithms=[entry | {"nodes": {"int": [1, 9]}}], **config)
    assert cgplab.load(cgplab.tune(path, tmp_path, mlflow="off")).loss.tolist() == [-10, -10]


def test_a_run_id_follows_the_data_file_and_the_settings_that_differ(tmp_path):
    for path in CONFIGS.glob("c[lo]*"):
        shutil.copy(path, tmp_path)

    def identity(name, *overrides):
        return read_experiment(tmp_path / f"{name}.yaml", overrides).cells()[0].identity

    assert identity("controller") == identity("controller", "problems=[{problem: park_the_cart, carts: 50}]")
    assert identity("controller") != identity("controller", "problems=[{name: park_the_cart, carts: 51}]")
    before = identity("classifier")
    assert before == read_experiment(CONFIGS / "classifier.yaml").cells()[0].identity
    (tmp_path / "classifier.csv").write_text("x,y,class\n")
    assert identity("classifier") != before


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("park_the_car", "did you mean 'park_the_cart'"),
        ("{problem: park_the_cart, cart: 5}", r"problems\[0\].cart: unknown key; did you mean 'carts'"),
        ("{problem: park_the_cart, carts: 0}", "carts: expected a whole number from 1"),
        ("{problem: park_the_cart, carts: {int: [1, 9]}}", "takes a grid and no range"),
        ("{gymnasium: CartPole-v9}", "gymnasium: CartPole-v9: .*v9"),
    ],
)
def test_a_bad_entry_is_refused_with_its_place(entry, message):
    with pytest.raises(cgplab.InputError, match=message):
        read_experiment(CONFIGS / "controller.yaml", [f"problems=[{entry}]"])


@pytest.mark.parametrize(("name", "outputs", "least"), [("CartPole-v1", 2, 475), ("Pendulum-v1", 1, -1700)])
def test_a_gymnasium_environment_is_a_problem(name, outputs, least):
    entry = f"problems=[{{gymnasium: {name}, episodes: 1, test_episodes: 10}}]"
    [entry] = read_experiment(CONFIGS / "cartpole.yaml", [entry]).entries
    outcome = finish(entry.problem.task, budget={"evaluations": 5000 if least > 0 else 20}, **entry.fixed)
    assert (len(outcome["extra"]["outputs"]), outcome["solved"]) == (outputs, least > 0)
    assert outcome["extra"]["test_score"] >= least
    assert outcome["loss"] == -outcome["extra"]["reward"]


@pytest.mark.system
def test_a_plug_ins_function_is_predicted_with_and_exported_when_its_file_is_named(tmp_path):
    (tmp_path / "mine.py").write_text(PLUGIN)
    (tmp_path / "rows.csv").write_text("a\n-1000\n0\n")
    model = {"format_version": 1, "expression": "4.0 * tanh(x0)", "features": ["a"], "versions": '{"cgplab": "0.1.0"}'}
    (tmp_path / "model.json").write_text(json.dumps(model))
    assert "give --plugin FILE" in command("predict", "model.json", "rows.csv", cwd=tmp_path, status=2)
    printed = command("predict", "model.json", "rows.csv", "--plugin", "mine.py", cwd=tmp_path)
    assert pd.read_csv(io.StringIO(printed), nrows=2).prediction.tolist() == [0, 2]
    source, namespace = command("export", "model.json", "--plugin", "mine.py", cwd=tmp_path), {}
    exec(source, namespace)  # noqa: S102
    assert "cgpcore" not in source
    assert namespace["predict"]([[-1000], [0]]).tolist() == [0, 2]

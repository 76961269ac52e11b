"""release-0.2/ holds what `tune study.yaml`, `bundle` and `fit --save` stored in that release. It never changes."""

import json
import shutil
from pathlib import Path

import optuna
import pytest
from typer.testing import CliRunner

import cgplab
from cgplab.cli import app
from cgplab.store.schema import SCHEMA
from commands import assert_mirrored, command, results


@pytest.fixture(autouse=True)
def stored(tmp_path, monkeypatch):
    folder = shutil.copytree(Path(__file__).with_name("release-0.2"), tmp_path / "stored")
    monkeypatch.chdir(folder)
    return folder


def printed(line):
    return CliRunner().invoke(app, line, catch_exceptions=False).stdout


def trial_values():
    studies = optuna.get_all_study_names(storage := "sqlite:///results/optuna.db")
    return {
        name: [trial.value for trial in optuna.load_study(study_name=name, storage=storage).trials] for name in studies
    }


def test_the_runs_the_mirror_and_the_studies_open_whole(stored):
    runs = cgplab.load("results/study-tuned")
    assert list(runs.columns) == SCHEMA.names
    assert runs.groupby("label").size().to_dict() == {"exact": 6, "ga": 9, "laws": 3, "rough": 3}
    assert [len(values) for values in trial_values().values()] == [3, 3]
    assert_mirrored(stored / "results" / "study")
    assert_mirrored(stored / "results" / "study-tuned")


def test_every_run_is_reported_and_exported():
    page = cgplab.report("results/study").read_text()
    assert all(part in page for part in ("21 runs on 4 problems", "The winners of tuning", "rough", "cubic"))
    for run_id in cgplab.load("results/study-tuned").run_id:
        compile(printed(f"export results/study-tuned {run_id}"), "exported", "exec")


def test_the_saved_formulas_predict():
    Path("new.csv").write_text("L,size,colour\n1,8,red\n4,1,blue\n")
    periods = [float(line) for line in printed("predict formula.json new.csv").split()[1:]]
    assert periods == pytest.approx([2.006, 4.012], abs=0.002)
    assert [line.split(",")[0] for line in printed("predict classifier.json new.csv").splitlines()[1:]] == [
        "big",
        "small",
    ]


def test_the_saved_circuits_export_with_their_ports_and_their_front():
    assert "module mul" in (verilog := printed("export module.json --format verilog"))
    assert "[4:0] p" in verilog
    assert "worst error is 1" in printed("export approximate.json --format verilog --length 12")


@pytest.mark.parametrize(("model", "table"), [("formula.json", "pendulum.csv"), ("classifier.json", "kinds.csv")])
def test_the_saved_formulas_resume(model, table):
    resumed = json.loads(printed(f"fit {table} --resume {model} --evaluations 1 --json"))
    assert resumed["train_r2"] > 0.9999


@pytest.mark.system
def test_the_bundles_runs_agree_unless_their_kind_has_a_new_revision(stored):
    printed = command("verify", "study-tuned.zip", "--run-plugins", "--runs", 7, "--seed", 0, cwd=stored, status=1)
    lines = [line for line in printed.splitlines() if ", seed " in line]
    assert sorted(line.partition(", seed")[0] for line in lines if " agrees" in line) == [
        f"multiply2, {label}" for label in ("exact", "ga", "rough")
    ]
    assert sum("cannot be repeated: cgplab '0.2.0' made it" in line for line in lines) == 4


@pytest.mark.system
def test_more_seeds_extend_them_and_make_no_run_again(stored):
    before, trials = results(stored / "results" / "study-tuned"), trial_values()
    command("tune", "study.yaml", "--set", "seeds=4", "--workers", 1, cwd=stored)
    assert trials.items() <= trial_values().items()
    assert len(cgplab.load("results/study-tuned")) == 28
    assert all(run in results(stored / "results" / "study-tuned") for run in before)

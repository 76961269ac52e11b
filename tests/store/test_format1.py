"""format1/ holds what `cgplab tune study.yaml` and `cgplab fit --save` stored in format version 1. It never changes."""

import json
import shutil
from pathlib import Path

import optuna
import pytest

import cgplab
from cgplab.models.export.formats import Format, exported
from cgplab.models.model import read_model
from cgplab.models.predicting import predict
from cgplab.readers.tables.options import TableOptions
from cgplab.store.schema import SCHEMA
from commands import assert_mirrored, command, results


@pytest.fixture
def stored(tmp_path):
    return shutil.copytree(Path(__file__).with_name("format1"), tmp_path / "stored")


def trials(workspace):
    study = optuna.load_study(study_name=None, storage=f"sqlite:///{workspace / 'optuna.db'}")
    return [(trial.state.name, trial.params, trial.value, trial.user_attrs["run_ids"]) for trial in study.trials]


def test_the_runs_the_mirror_and_the_study_open_whole(stored):
    workspace = stored / "results"
    tuning, confirmed = (cgplab.load(workspace / name) for name in ("study", "study-tuned"))
    assert list(confirmed.columns) == SCHEMA.names
    assert tuning.groupby("label").size().to_dict() == {"point": 6, "single": 4}
    assert confirmed.groupby("label").size().to_dict() == {"gomea": 3, "point": 3, "single": 3}
    assert {run_id for *_, run_ids in trials(workspace) for run_id in run_ids} == set(tuning.run_id[:6])
    for run in confirmed.itertuples():
        assert run.curve[-1]["loss"] == pytest.approx(run.loss)
        assert len(run.active_positions) == run.active_nodes
    assert_mirrored(workspace / "study")
    assert_mirrored(workspace / "study-tuned")


def test_they_are_reported(stored):
    page = cgplab.report(stored / "results" / "study").read_text()
    assert all(part in page for part in ("9 runs on 2 problems", "The winners of tuning", "gomea"))


def test_the_saved_models_predict_and_export(stored):
    (stored / "new.csv").write_text("I,U (V)\n100,3\n")
    assert predict(read_model(stored / "formula.json"), stored / "new.csv", TableOptions()) == pytest.approx([300])
    assert "output carry" in exported(Format.VERILOG, *read_model(stored / "circuit.json"))
    assert json.loads((stored / "formula.json").read_text())["format_version"] == 1


@pytest.mark.system
def test_more_trials_and_seeds_extend_them_and_make_no_run_again(stored):
    workspace, names = stored / "results", ("study", "study-tuned")
    before, old_trials = [results(workspace / name) for name in names], trials(workspace)
    command("tune", "study.yaml", "--set", "tuning.trials=4", "--set", "seeds=4", "--workers", 1, cwd=stored)
    assert trials(workspace)[:3] == old_trials
    assert len(cgplab.load(workspace / "study")) == len(results(workspace / "study")) == 12
    assert len(cgplab.load(workspace / "study-tuned")) == 12
    for name, old in zip(names, before, strict=True):
        assert all(run in results(workspace / name) for run in old)
        assert_mirrored(workspace / name)

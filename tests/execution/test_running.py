"""`cgplab.run`, `tune` and plug-ins, in one Ray."""

import json
import re
import textwrap
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import duckdb
import optuna
import pandas as pd
import polars as pl
import pyarrow.parquet as pq
import pytest
import ray

import cgplab
from cgplab.experiment.experiment import read_experiment
from cgplab.reporting.results import read_results
from cgplab.store.folder import Folder
from cgplab.tuning import heartbeats
from cgplab.tuning.study import TpeStudy
from commands import command, results, wait_until, write_config

pytestmark = pytest.mark.usefixtures("local_ray")


@pytest.fixture
def run(tmp_path):
    def make(out="results", workers=None, call=cgplab.run, **config):
        return call(write_config(tmp_path, **config), tmp_path / out, mlflow="off", workers=workers)

    return make


def test_one_worker_and_two_give_identical_results(run):
    config = {"seeds": 30, "algorithms": [{"kind": "es", "reorder": {"grid": ["none", "original", "equidistant"]}}]}
    assert results(run("one", workers=1, **config)) == results(run("two", workers=2, **config))


def test_checkpointed_runs_equal_uninterrupted_ones(run, monkeypatch):
    config = {"seeds": 2, "problems": ["multiply4"], "budget": {"iterations": 50_000}}
    whole = results(run("whole", **config))
    monkeypatch.setenv("CGPLAB_CHECKPOINT_SECONDS", "0.02")
    folder = run("sliced", **config)
    assert results(folder) == whole
    assert list((folder / "checkpoints").iterdir()) == []
    monkeypatch.setenv("CGPLAB_CHECKPOINT_SECONDS", "5m")
    with pytest.raises(cgplab.InputError, match="expected a number of seconds above 0, not '5m'"):
        run("refused", **config)


def test_circuits_and_formulas_share_a_folder_that_every_reader_opens(run):
    algorithms = [{"kind": "es", "only": "parity3"}, {"kind": "cgp-gomea", "only": "quartic-reuse", "population": 20}]
    folder = run(problems=["parity3", "quartic-reuse"], algorithms=algorithms, budget={"evaluations": 2000}) / "runs"
    by_duckdb = duckdb.read_parquet(f"{folder}/*").fetchall()
    assert {
        len(table) for table in (pq.read_table(folder), pd.read_parquet(folder), pl.read_parquet(folder), by_duckdb)
    } == {8}
    runs = cgplab.load(folder.parent)
    assert runs.train_r2.isna().tolist() == [True] * 4 + [False] * 4
    assert json.loads(runs.extra.iloc[-1])["recovered"] is False


def test_more_seeds_extend_an_experiment_and_leave_its_runs_alone(run):
    before = cgplab.load(run(seeds=3))
    after = cgplab.load(run(seeds=5))
    assert after.seed.tolist() == [0, 1, 2, 3, 4]
    assert after.started[:3].tolist() == before.started.tolist()


def test_a_larger_budget_carries_over_the_runs_that_had_solved(run):
    short = cgplab.load(run(seeds=20, budget={"evaluations": 1500}))
    folder = run(seeds=20, budget={"evaluations": 10**6})
    longer, fresh = cgplab.load(folder), cgplab.load(run("fresh", seeds=20, budget={"evaluations": 10**6}))
    assert 0 < short.solved.sum() < 20
    assert (longer.seconds == short.seconds).tolist() == short.solved.tolist()
    assert longer[["run_id", "evaluations", "expression"]].equals(fresh[["run_id", "evaluations", "expression"]])
    assert len(cgplab.load(folder, all=True)) == 40


def test_labels_are_names_only(run):
    run(algorithms=[{"label": "old", "kind": "es"}])
    folder = run(algorithms=[{"label": "new", "kind": "es"}, {"label": "twin", "kind": "es", "nodes": 100}])
    assert cgplab.load(folder).label.tolist() == ["new"] * 4 + ["twin"] * 4
    assert cgplab.load(folder, all=True).label.tolist() == ["old"] * 4


def test_an_edited_data_file_never_mixes_old_rows_with_new(run, tmp_path):
    for row in ("11 1", "01 1"):
        (tmp_path / "gate.pla").write_text(f".i 2\n.o 1\n{row}\n.e\n")
        folder = run(problems=[{"file": "gate.pla"}])
    (tmp_path / "gate.pla").unlink()
    assert (len(cgplab.load(folder)), cgplab.load(folder).problem_hash.nunique()) == (4, 1)
    assert len(cgplab.load(folder, all=True)) == 8


def test_a_large_population_declares_its_memory_to_ray(tmp_path):
    algorithm = {"kind": "cgp-gomea", "population": 256_000}
    config = write_config(tmp_path, seeds=1, problems=["quartic-reuse"], algorithms=[algorithm], budget={"seconds": 2})
    with ThreadPoolExecutor() as pool:
        running = pool.submit(cgplab.run, config, tmp_path, mlflow="off")
        wait_until(lambda: ray.cluster_resources()["memory"] - ray.available_resources()["memory"] > 256_000 * 193 * 4)
    assert cgplab.load(running.result()).stop_reason.tolist() == ["seconds"]


TROUBLE = """
    import os
    from cgpcore.plugin import Setting, search

    @search(Setting("trouble", "none", words=("none", "raises", "dies")), Setting("until", "nowhere"))
    def troubled(problem, state, rng, settings):
        if settings.trouble == "raises" and not os.path.exists(settings.until):
            raise RuntimeError("not today")
        if settings.trouble == "dies" and rng.bit_generator.seed_seq.entropy == 7:
            os._exit(1)
        problem.evaluate(rng.integers(problem.choices))
"""


def troubled(tmp_path, **settings):
    (tmp_path / "trouble.py").write_text(textwrap.dedent(TROUBLE))
    return {"plugins": ["trouble.py"], "budget": {"iterations": 3}, "algorithms": [{"kind": "troubled", **settings}]}


def test_a_run_that_raises_is_recorded_as_failed_and_tried_again(run, tmp_path):
    config = troubled(tmp_path, trouble={"grid": ["none", "raises"]}, until=str(tmp_path / "mended"))
    folder = run(**config)
    printed = command("status", folder, cwd=tmp_path)
    assert "4 done, 4 failed, 0 missing" in printed
    assert "RuntimeError: not today" in printed
    (tmp_path / "mended").touch()
    assert len(cgplab.load(run(**config))) == 8
    assert Folder(folder).failures() == {}


@pytest.mark.system
def test_a_run_that_keeps_killing_its_worker_takes_no_neighbour_along(run, tmp_path):
    folder = run(seeds=60, **troubled(tmp_path, trouble="dies"))
    assert [failure["seed"] for failure in Folder(folder).failures().values()] == [7]
    assert len(cgplab.load(folder)) == 59


@pytest.mark.system
def test_the_manuals_plug_in_runs_and_editing_it_changes_its_run_ids_only(tmp_path):
    manual = (Path(__file__).parents[2] / "docs" / "extending.md").read_text()
    source, config = (re.search(rf"```{language}\n(.*?)```", manual, re.S)[1] for language in ("python", "yaml"))
    assert len(source.splitlines()) < 30
    (tmp_path / "study.yaml").write_text(config)
    (tmp_path / "ideas.py").write_text(source)
    before = cgplab.load(cgplab.run(tmp_path / "study.yaml", tmp_path, mlflow="off"))
    assert before.groupby("label").solved.sum().gt(0).to_dict() == {"burst": True, "climb": True, "standard": True}
    (tmp_path / "ideas.py").write_text(f"{source}# edited\n")
    kept = {
        cell.label
        for cell in read_experiment(tmp_path / "study.yaml").cells()
        if cell.run_ids([0])[0] in set(before.run_id)
    }
    assert kept == {"standard"}


TUNED = {
    "call": cgplab.tune,
    "algorithms": [
        {"label": "grid", "kind": "es", "nodes": {"grid": [2, 100]}},
        {
            "label": "tpe",
            "kind": "es",
            "mutation": {"grid": ["single", "point"]},
            "rate": {"float": [0.01, 0.3], "log": True},
        },
        {"label": "fixed", "kind": "es"},
    ],
    "budget": {"iterations": 3000},
}


def trials(folder):
    storage = f"sqlite:///{folder.parent / 'optuna.db'}"
    return {
        name: optuna.load_study(study_name=name, storage=storage).trials for name in optuna.get_all_study_names(storage)
    }


@pytest.mark.system
def test_tuning_confirms_its_winners_on_new_seeds_and_lists_each_trials_runs(run):
    folder = run(tuning={"trials": 5, "seeds_per_trial": 3, "grid_seeds": 6}, **TUNED)
    confirmed, tuning = cgplab.load(folder), cgplab.load(folder.with_name("trial"))
    [study] = trials(folder).values()
    assert folder.name == "trial-tuned"
    assert confirmed.groupby("label").seed.apply(tuple).to_dict() == dict.fromkeys(
        ["fixed", "grid", "tpe"], (0, 1, 2, 3)
    )
    assert json.loads(confirmed[confirmed.label == "grid"].params.iloc[0])["nodes"] == 100
    assert tuning.seed.min() == 10**9
    assert tuning[tuning.label == "tpe"].seed.nunique() == 15
    for trial in study:
        own = tuning[tuning.run_id.isin(trial.user_attrs["run_ids"])]
        assert len(own) == 3
        assert trial.value == pytest.approx(own.iterations.mean() + 3001 * (~own.solved).sum(), abs=0.5)
    assert "in tuning" in cgplab.report(folder).read_text()


@pytest.mark.system
def test_a_seeded_search_repeats_and_more_trials_extend_it_but_another_budget_does_not(run):
    def searched(out, count, **changes):
        tuning = {"trials": count, "seeds_per_trial": 1, "seed": 3}
        return trials(run(out, tuning=tuning, **TUNED | {"algorithms": TUNED["algorithms"][1:2]} | changes))

    searched("steps", 11)
    [extended], [at_once] = searched("steps", 13).values(), searched("once", 13).values()
    assert [(t.params, t.value) for t in extended] == [(t.params, t.value) for t in at_once]
    assert sorted(map(len, searched("steps", 2, budget={"iterations": 2000}).values())) == [2, 13]


class Stop(Exception):
    pass


@pytest.mark.system
def test_a_seeded_search_that_is_stopped_says_what_is_left_and_repeats_from_another_place(run, tmp_path, monkeypatch):
    config = TUNED | {"algorithms": TUNED["algorithms"][1:2], "tuning": {"trials": 13, "seeds_per_trial": 1, "seed": 3}}
    tell_finished = TpeStudy.tell_finished

    def stop_in_the_twelfth(study):
        if 11 in study.held:
            raise Stop
        return tell_finished(study)

    with monkeypatch.context() as patch, pytest.raises(Stop):  # noqa: PT012
        patch.setattr(TpeStudy, "tell_finished", stop_in_the_twelfth)
        run("here", **config)
    assert "Trials that have not begun need up to 1 more" in command("status", "here/trial", cwd=tmp_path)
    (tmp_path / "here").rename(tmp_path / "there")
    monkeypatch.setattr(heartbeats, "SILENCE_SECONDS", 0.5)
    [moved], [at_once] = trials(run("there", **config)).values(), trials(run("once", **config)).values()
    assert moved[11].datetime_complete <= moved[12].datetime_start
    assert [(t.params, t.value) for t in moved] == [(t.params, t.value) for t in at_once]


@pytest.mark.system
def test_trials_that_failed_are_replaced_once_the_cause_is_mended(run, tmp_path):
    config = troubled(tmp_path, trouble="raises", until=str(tmp_path / "mended"), nodes={"int": [5, 50]})
    config |= {"call": cgplab.tune, "tuning": {"trials": 2, "seeds_per_trial": 1}}
    with pytest.raises(cgplab.InputError, match="every trial of troubled on parity3 had a failed run"):
        run(**config)
    (tmp_path / "mended").touch()
    [study] = trials(run(**config)).values()
    assert [trial.value < float("inf") for trial in study] == [False, False, True, True]


@pytest.mark.system
def test_a_run_after_tuning_is_what_its_folder_reports(run):
    config = {"algorithms": TUNED["algorithms"][:1], "budget": TUNED["budget"], "tuning": {"grid_seeds": 2}}
    confirmed = Folder(run(call=cgplab.tune, **config))
    assert list(map(len, read_results(Folder(run(seeds=3, **config))).settings)) == [3, 3]
    assert [study["best"] for study in read_results(confirmed).studies] == [{"nodes": 100}]


def test_minimize_is_not_tuned_since_all_its_runs_cost_the_same(run):
    with pytest.raises(cgplab.InputError, match="with minimize every run spends its whole budget"):
        run(call=cgplab.tune, algorithms=[{"kind": "es", "minimize": True, "nodes": {"grid": [30, 60]}}])


@pytest.mark.system
def test_pruning_ends_hopeless_trials_of_a_regression_study_in_a_journal_file(tmp_path):
    algorithm = {
        "kind": "cgp-gomea",
        "population": 20,
        "functions": {"choice": [["add", "mul"], ["sin"]]},
        "rows": {"int": [1, 4]},
    }
    tuning = {"trials": 14, "seeds_per_trial": 3, "prune": True, "seed": 0}
    config = write_config(
        tmp_path, problems=["quartic-reuse"], algorithms=[algorithm], budget={"evaluations": 500}, tuning=tuning
    )
    winner = cgplab.load(cgplab.tune(config, tmp_path, storage=str(tmp_path / "journal"), mlflow="off"))
    storage = optuna.storages.JournalStorage(optuna.storages.journal.JournalFileBackend(str(tmp_path / "journal")))
    study = optuna.load_study(study_name=None, storage=storage)
    assert {(t.state.name, len(t.user_attrs["run_ids"])) for t in study.trials} == {("COMPLETE", 3), ("PRUNED", 1)}
    [summary] = Folder(tmp_path / "trial").read_json("tuning.json")["studies"]
    assert len(summary["trials"]) + summary["pruned"] == 14
    assert json.loads(winner.params[0])["functions"] == ["add", "mul"]

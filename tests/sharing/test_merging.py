from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import pytest

import cgplab
from cgplab.errors import InputError
from cgplab.experiment.document import read_document
from cgplab.sharing.merging import merge
from cgplab.store.folder import Folder
from cgplab.store.runs import read_runs
from cgplab.store.sources import keep_sources
from reporting.synthetic import boolean_runs, cell, write

A = cell("a")
RUNS = boolean_runs(A, range(100, 120))
RELEASED = Path(__file__).parents[1] / "store" / "format1" / "results"


def machine(path, seeds, own=A, **changes):
    return write(path / "study", {replace(own, seeds=seeds): [RUNS[seed] | changes for seed in seeds]}).path


def test_the_seeds_are_united_and_each_run_is_kept_once_whatever_its_host_start_and_duration(tmp_path):
    elsewhere = {"host": "other", "seconds": 99.0, "started": datetime(2027, 1, 1, tzinfo=UTC), "cpu": "arm"}
    folders = [machine(tmp_path / "here", range(4)), machine(tmp_path / "there", (2, 3, 9), **elsewhere)]
    (merged,) = merge(folders, tmp_path / "all")
    runs = cgplab.load(tmp_path / "all" / "study")
    assert (runs.seed.tolist(), runs.host.tolist()) == ([0, 1, 2, 3, 9], ["bench"] * 4 + ["other"])
    assert (merged.runs, merged.repeated, len(read_runs(merged.path / "runs"))) == (5, 2, 5)
    assert read_document(merged.path / "experiment.yaml")["seeds"] == [0, 1, 2, 3, 9]


def test_merging_into_one_of_the_workspaces_adds_to_it_and_can_be_repeated(tmp_path):
    here, there = machine(tmp_path / "here", range(3)), machine(tmp_path / "there", range(3, 6))
    merge([there], tmp_path / "here")
    merge([here, there], tmp_path / "here")
    assert cgplab.load(here, all=True).seed.tolist() == cgplab.load(here).seed.tolist() == list(range(6))


@pytest.mark.parametrize(
    ("own", "changes", "message"),
    [
        (A, {"iterations": 7}, r"run \w+ \(parity3, a, seed 1\): iterations is 101 against 7"),
        (cell("a", nodes=60), {}, "parity3, a: nodes is 50 against 60"),
        (cell("a", swept=["nodes"], nodes=60), {}, "parity3, a nodes=60: nodes is 50 against 60"),
        (cell("a", budget={"seconds": 1}), {}, "parity3, a: the budget is"),
        (replace(cell("b"), problem_hash="edited"), {}, "parity3, b: the problem's data differ"),
        (replace(A, identity="edited"), {}, "parity3, a: a plug-in's source or the version"),
    ],
)
def test_a_real_conflict_is_refused_by_name_and_nothing_is_written(tmp_path, own, changes, message):
    folders = [machine(tmp_path / "here", range(2)), machine(tmp_path / "there", range(1, 3), own, **changes)]
    with pytest.raises(InputError, match=f"here/study and .*there/study conflict on {message}"):
        merge(folders, tmp_path / "all")
    assert not (tmp_path / "all").exists()


def test_runs_that_the_clock_ended_may_differ_and_the_first_is_kept(tmp_path):
    folders = [machine(tmp_path / str(n), range(1), stop_reason="seconds", iterations=n) for n in (5, 8)]
    assert cgplab.load(merge(folders, tmp_path / "all")[0].path).iterations.tolist() == [5]


def test_machines_that_shared_out_the_settings_are_joined(tmp_path):
    cells = [cell("a", swept=["nodes"], seeds=2, nodes=nodes) for nodes in (10, 20)]
    folders = [write(tmp_path / each.title / "study", {each: boolean_runs(each, [5, 6])}).path for each in cells]
    (merged,) = merge(folders, tmp_path / "all")
    assert (len(cgplab.load(merged.path)), merged.config_is_whole) == (4, False)


def test_every_plug_in_version_comes_along_and_a_failure_that_succeeded_elsewhere_does_not(tmp_path):
    here, there = Folder(machine(tmp_path / "here", range(1))), Folder(machine(tmp_path / "there", range(2)))
    for folder, text in ((here, "first"), (here, "second"), (there, "third")):
        keep_sources(folder, {tmp_path / "mine.py": text}, [])
    failure = {"problem": "parity3", "label": "a", "error": "out of memory"}
    here.write_failures({run["run_id"]: failure | {"seed": run["seed"]} for run in RUNS[1:3]})
    merged = Folder(merge([here.path, there.path], tmp_path / "all")[0].path)
    assert {path.read_text() for path in merged.path.glob("plugins/mine-*.py")} == {"first", "second", "third"}
    assert [each["seed"] for each in merged.failures().values()] == [2]


def test_a_kept_plug_in_of_the_same_name_and_other_text_is_a_conflict(tmp_path):
    here, there = machine(tmp_path / "here", range(1)), machine(tmp_path / "there", range(2))
    for folder, text in ((here, "mine"), (there, "evil")):
        (folder / "plugins").mkdir()
        (folder / "plugins" / "p-0123.py").write_text(text)
    for workspace in ("here", "all"):
        with pytest.raises(InputError, match="one name and different contents"):
            merge([here, there], tmp_path / workspace)
    assert ((here / "plugins" / "p-0123.py").read_text(), len(cgplab.load(here))) == ("mine", 1)
    assert not (tmp_path / "all").exists()


def test_a_config_that_gives_way_to_a_larger_one_is_kept(tmp_path):
    here = machine(tmp_path / "here", range(1))
    (here / "experiment.yaml").write_text("name: study  # mine")
    there = write(tmp_path / "there" / "study", {A: RUNS[:1], cell("b"): []})
    (merged,) = merge([there.path], tmp_path / "here")
    assert [path.read_text() for path in merged.set_aside] == ["name: study  # mine"]


def test_a_released_folder_of_tuning_is_merged_with_its_winners_runs(tmp_path):
    for merged in merge([RELEASED / "study"], tmp_path):
        assert cgplab.load(merged.path).run_id.tolist() == cgplab.load(RELEASED / merged.path.name).run_id.tolist()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["study", "study-tuned"]

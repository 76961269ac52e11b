"""The whole way from real runs to a reviewer."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest

import cgplab
from cgplab.errors import InputError
from cgplab.sharing.bundling import bundle
from cgplab.sharing.verifying import sample_of, verify
from cgplab.store.folder import Folder
from cgplab.store.runs import RunWriter, read_runs
from cgplab.store.schema import SCHEMA

CLIMBER = """
from cgpcore.plugin import search

@search()
def guess(problem, state, rng, settings):
    problem.evaluate(rng.integers(problem.choices))
"""
TABLE = ".i 2\n.o 1\n00 0\n01 1\n10 1\n11 0\n.e\n"


def test_a_sample_takes_from_every_setting_before_any_twice():
    cells = np.repeat([0, 1, 2], [50, 3, 1])
    assert np.bincount(cells[sample_of(cells, 7, seed=0)]).tolist() == [3, 3, 1]
    assert len(sample_of(cells, 99, seed=0)) == 54


@pytest.fixture(scope="module")
def author(tmp_path_factory, local_ray):
    """An experiment that was run twice, with an edit of its plug-in between."""
    home = tmp_path_factory.mktemp("author")
    (home / "xor.pla").write_text(TABLE)
    config = {
        "name": "study",
        "seeds": 3,
        "budget": {"evaluations": 200},
        "problems": [{"file": str(home / "xor.pla")}],
    }
    config |= {"plugins": [str(home / "mine.py")], "algorithms": [{"kind": "guess", "nodes": {"grid": [5, 9]}}]}
    for version in (CLIMBER + "# An earlier version.\n", CLIMBER):
        (home / "mine.py").write_text(version)
        folder = cgplab.run(config, home / "results", mlflow="off")
    return folder


@pytest.mark.system
def test_the_folder_keeps_every_version_of_the_plug_in(author):
    assert sorted(path.read_text() == CLIMBER for path in author.glob("plugins/mine-*.py")) == [False, True]


@pytest.mark.system
def test_a_reviewer_reruns_a_bundle_only_after_allowing_its_code(author, tmp_path):
    archive = bundle(author, tmp_path)
    with pytest.raises(InputError, match="--run-plugins"):
        verify(archive, 4, seed=0, run_plugins=False)
    assert [rerun.outcome for rerun in verify(archive, 4, seed=0, run_plugins=True).reruns] == ["agrees"] * 4


@pytest.mark.system
def test_an_improved_record_and_a_config_that_tells_another_story_are_found_out(author, tmp_path):
    forged = shutil.copytree(author, tmp_path / "study", ignore=shutil.ignore_patterns("*.parquet"))
    runs, writer = read_runs(author / "runs"), RunWriter(forged / "runs")
    writer.add(runs.set_column(runs.column_names.index("evaluations"), "evaluations", pa.array([0] * len(runs))))
    writer.flush()
    assert all("evaluations is 0 against" in rerun.cause for rerun in verify(forged, 2, 0, True).reruns)
    config = forged / "experiment.yaml"
    config.write_text(config.read_text().replace("evaluations: 200", "evaluations: 20"))
    assert all("no longer gives the run's settings" in rerun.cause for rerun in verify(forged, 2, 0, True).reruns)


def forgery(author, tmp_path, change, seeds=(0, 1, 2)):
    forged = Folder(shutil.copytree(author, tmp_path / "study", ignore=shutil.ignore_patterns("*.parquet")))
    runs, writer = read_runs(author / "runs").to_pylist(), RunWriter(forged.runs)
    writer.add(pa.Table.from_pylist([run | change(run) for run in runs if run["seed"] in seeds], SCHEMA))
    writer.flush()
    return forged


@pytest.mark.system
@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda run: {"loss": -1.0, "extra": json.dumps({"loss": run["loss"]})}, "loss is -1.0 against"),
        (lambda run: {"stop_reason": "seconds"}, "stop_reason is 'seconds' against"),
        (lambda run: {"extra": "{}"}, "extra.outputs is absent against"),
    ],
)
def test_a_falsified_record_differs(author, tmp_path, change, cause):
    reruns = verify(forgery(author, tmp_path, change).path, 2, 0, True).reruns
    assert [(rerun.outcome, cause in rerun.cause) for rerun in reruns] == [("differs", True)] * 2


@pytest.mark.system
def test_runs_are_missed_even_if_they_are_struck_from_the_manifest_or_called_failures(author, tmp_path):
    forged = forgery(author, tmp_path, lambda run: {}, seeds=[0])
    manifest = forged.manifest()
    assert verify(forged.path, 1, 0, True).missing == {("xor", "guess"): 4}
    failure = {"problem": "xor", "label": "guess", "seed": 1, "error": "bad luck"}
    forged.write_failures({manifest.cells[0].run_ids([1])[0]: failure})
    forged.write_manifest(replace(manifest, cells=[replace(manifest.cells[0], seeds=range(2))]))
    result = verify(forged.path, 9, 0, True)
    assert ([rerun.outcome for rerun in result.reruns], result.missing) == (
        ["agrees", "differs"],
        {("xor", "guess"): 4},
    )

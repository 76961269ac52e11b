"""Real runs with objectives and descriptors, through the report, `load_fronts`, tuning and MLflow."""

import csv
import json

import moocore
import pytest

import cgplab
from cgplab.errors import InputError
from commands import mlflow_client, mlflow_runs

FRONT = {"kind": "nsga2", "objectives": ["error", "active_nodes"], "nodes": 20}
GRID = {"kind": "map-elites", "descriptors": {"active_nodes": [0, 20, 10], "depth": [0, 8, 8]}, "nodes": 20}
CONFIG = {"name": "adders", "seeds": 8, "budget": {"evaluations": 1500}, "problems": ["approximate_adder"]}
BRIEF = {"label": "brief", "budget": {"evaluations": 30}}
REFERENCE = {"error": 4, "active_nodes": 20, "loss": 5}


def summary(folder):
    with (cgplab.report(folder).parent / "summary.csv").open() as file:
        return {row["label"]: row for row in csv.DictReader(file)}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    algorithms = [FRONT, FRONT | BRIEF, GRID, {"kind": "es", "nodes": 20}]
    config = CONFIG | {"algorithms": algorithms, "report": {"reference": REFERENCE}}
    return cgplab.run(config, tmp_path_factory.mktemp("workspace"), workers=1)


def hypervolumes(folder, label):
    fronts = cgplab.load_fronts(folder).query("label == @label").groupby("run_id")
    return fronts.apply(lambda front: moocore.hypervolume(front[["error", "active_nodes"]].to_numpy(), ref=[4, 20]))


def test_each_sort_of_archive_is_ranked_apart_by_its_own_measure_and_drawn(folder):
    rows = summary(folder)
    found = {label: (row["measure"], row["place"]) for label, row in rows.items()}
    assert found == {
        "nsga2": ("hypervolume", "1"),
        "brief": ("hypervolume", "2"),
        "map-elites": ("qd_score", "1"),
        "es": ("loss", "1"),
    }
    assert float(rows["nsga2"]["estimate"]) == pytest.approx(hypervolumes(folder, "nsga2").median())
    cells = cgplab.load_fronts(folder).query("label == 'map-elites'").groupby("seed")
    assert float(rows["map-elites"]["median_coverage"]) == pytest.approx(cells.size().median() / 80)
    assert float(rows["map-elites"]["estimate"]) == pytest.approx(
        cells.loss.apply(lambda loss: (5 - loss).clip(0).sum()).median()
    )
    assert "The reference point is active_nodes = 20, error = 4." in (folder / "report" / "index.html").read_text()
    drawn = {path.stem.rpartition("-")[2] for path in (folder / "report" / "figures").glob("*.pdf")}
    assert drawn >= {"attainment", "archive", "hypervolume", "coverage", "score"}


def test_load_fronts_numbers_the_entries_as_they_are_stored(folder):
    run, fronts = cgplab.load(folder).iloc[0], cgplab.load_fronts(folder)
    own = fronts[fronts.run_id == run.run_id].set_index("entry").expression.to_dict()
    assert own == {number: entry["expression"] for number, entry in enumerate(json.loads(run.extra)["front"])}


def test_mlflow_has_the_rising_curve_of_the_hypervolume(folder):
    uri = f"sqlite:///{folder.parent / 'mlflow.db'}"
    run = mlflow_runs(uri, "adders", "tags.label = 'nsga2'")[0]
    curve = sorted(
        (each.step, each.value) for each in mlflow_client(uri).get_metric_history(run.info.run_id, "hypervolume")
    )
    values = [value for _, value in curve]
    assert values == sorted(values)
    assert values[0] < values[-1] == pytest.approx(hypervolumes(folder, "nsga2")[run.data.tags["run_id"]])


@pytest.mark.system
def test_tuning_maximises_the_same_measures_under_the_reference_that_the_report_then_uses(tmp_path):
    algorithms = [FRONT | {"nodes": {"grid": [1, 20]}}, GRID | {"nodes": {"choice": [1, 20]}}]
    tuning = {"trials": 6, "seeds_per_trial": 2, "grid_seeds": 4, "seed": 0}
    folder = cgplab.tune(CONFIG | {"algorithms": algorithms, "tuning": tuning}, tmp_path, workers=1, mlflow="off")
    studies, rows = json.loads((folder / "tuning.json").read_text())["studies"], summary(folder)
    found = {study["label"]: (study["objective"], study["best"]) for study in studies}
    assert found == {"nsga2": ("-hypervolume", {"nodes": 20}), "map-elites": ("-qd_score", {"nodes": 20})}
    for row in rows.values():
        assert float(row["confirmed_score"]) == pytest.approx(float(row["tuning_score"]), rel=0.3)


@pytest.mark.parametrize(
    ("reference", "message"), [({"eror": 1}, "did you mean 'error'"), ({"error": "low"}, "expected a number")]
)
def test_a_wrong_reference_is_refused_before_any_run(tmp_path, reference, message):
    with pytest.raises(InputError, match=message):
        cgplab.run(CONFIG | {"algorithms": [FRONT], "report": {"reference": reference}}, tmp_path)

import csv
import json

import numpy as np
import pytest

import cgplab
from cgpcore.runs.run import Budget, Run
from cgplab.errors import InputError
from cgplab.experiment.experiment import read_experiment
from cgplab.experiment.plugins import catalogue_with
from cgplab.store.tracking.entry import entry_of

LINE = {"formula": "3*x + 1", "sample": {"rows": 30}}
PROBE, TREE = "own_estimators.Probe", "sklearn.tree.DecisionTreeRegressor"


def config_of(problem=LINE, seconds=600, **entry):
    entry = {"kind": "sklearn", "estimator": PROBE} | entry
    return {"seeds": 1, "budget": {"seconds": seconds, "evaluations": 9}, "problems": [problem], "algorithms": [entry]}


def fitted(seed=0, **entry):
    """The outcome, and the seed's training rows."""
    experiment, catalogue = read_experiment(config_of(**entry)), catalogue_with(())
    (cell,), task = experiment.cells(), experiment.problems[0].task
    run = Run(catalogue.kinds[cell.kind, cell.family].start(task, cell.params, seed, catalogue), Budget(**cell.budget))
    assert run.advance()
    return run.outcome(), task.split(seed)[0]


def test_an_estimator_gets_the_seed_its_split_and_its_parameters():
    outcome, train = fitted(seed=5, shape=[3, 4])
    assert outcome["extra"]["model"] == repr(((3, 4), 5, float(train.y.sum())))
    assert (outcome["stop_reason"], outcome["solved"], outcome["evaluations"]) == ("converged", True, None)
    assert outcome["test_r2"] == pytest.approx(1)
    assert outcome["seconds"] > 0


@pytest.mark.parametrize(("conduct", "has_model"), [("anytime", True), ("slow", False), ("deaf", False)])
def test_at_its_cap_an_estimator_is_scored_as_it_stands_or_else_as_the_mean(conduct, has_model):
    outcome, _ = fitted(conduct=conduct, seconds=1.0 if has_model else 0.1)
    assert (outcome["stop_reason"], outcome["extra"]["model"] != "none") == ("seconds", has_model)
    assert outcome["train_r2"] == pytest.approx(float(has_model), abs=1e-9)
    assert 0.09 < outcome["seconds"] < 600
    assert fitted()[0]["solved"]


@pytest.mark.parametrize(("conduct", "message"), [("raises", "no such luck"), ("crashes", "ended with status 7")])
def test_a_failing_estimator_fails_its_run_alone(conduct, message):
    with pytest.raises(RuntimeError, match=message):
        fitted(conduct=conduct)
    assert fitted()[0]["solved"]


def test_learning_the_training_rows_by_heart_solves_nothing():
    outcome, _ = fitted(estimator=TREE)
    assert (outcome["train_r2"], outcome["solved"]) == (1, False)


def test_gplearn_at_its_cap_gives_the_best_of_its_last_generation():
    pytest.importorskip("gplearn")
    settings = {"population_size": 10, "generations": 10**9, "stopping_criteria": -1, "init_depth": [1, 2]}
    outcome, _ = fitted(estimator="gplearn.genetic.SymbolicRegressor", seconds=1.5, low_memory=True, **settings)
    assert outcome["stop_reason"] == "seconds"
    assert not outcome["extra"]["model"].startswith(("none", "SymbolicRegressor"))


def test_each_parameter_that_is_given_is_part_of_the_runs_identity():
    cells = read_experiment(config_of(estimator=TREE, max_depth={"grid": [None, 2]})).cells()
    cells += read_experiment(config_of(estimator=TREE)).cells()
    assert len({cell.identity for cell in cells}) == 3
    assert (cells[1].title, cells[1].budget) == ("sklearn max_depth=2", {"seconds": 600})


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({"estimator": "Ridge"}, "a class with its module"),
        ({"estimator": "not_installed.Regressor"}, "install its package"),
        ({"estimator": "sklearn.tree.DecisionTreeRegresor"}, "did you mean 'DecisionTreeRegressor'"),
        ({"estimator": "collections.Counter"}, "is not a scikit-learn estimator"),
        ({"estimator": "sklearn.tree.DecisionTreeClassifier"}, "is a classifier"),
        ({"estimator": "sklearn.pipeline.Pipeline"}, "a subclass of your own"),
        ({"estimator": TREE, "max_dept": 3}, r"\[0\].max_dept: .*did you mean 'max_depth'"),
        ({"estimator": TREE, "max_depth": -1}, "'max_depth' parameter"),
        ({"params": {"shape": 1}}, "beside `estimator`"),
        ({"budget": {"evaluations": 100}}, "needs a time cap"),
        ({"problem": "parity3"}, "does not run on the boolean problem"),
    ],
)
def test_a_mistake_is_refused_before_anything_runs(entry, message):
    with pytest.raises(InputError, match=message):
        read_experiment(config_of(**entry))


@pytest.mark.system
def test_a_baseline_runs_on_ray_and_takes_part_in_the_report(local_ray, tmp_path):
    algorithms = [
        {"label": "ridge", "kind": "sklearn", "estimator": "sklearn.linear_model.Ridge", "alpha": 1e4},
        {"label": "tree", "kind": "sklearn", "estimator": TREE},
    ]
    config = config_of() | {"name": "study", "seeds": 8, "algorithms": algorithms}
    runs = cgplab.load(cgplab.run(config, out=tmp_path, mlflow="off"))
    assert (len(runs), json.loads(runs.extra.iloc[0])["model"][:5]) == (16, "Ridge")
    assert np.all(runs.seconds > 0)
    row = runs.iloc[0].to_dict() | {"features": ["x"], "curve": []}
    assert "test_r2" in {metric[0] for metric in entry_of({k: None if v != v else v for k, v in row.items()}).metrics}
    cgplab.report(tmp_path / "study")
    with (tmp_path / "study" / "report" / "summary.csv").open() as file:
        chances = {row["label"]: float(row["p_best"]) for row in csv.DictReader(file)}
    assert chances["tree"] > 0.8 > chances["ridge"]

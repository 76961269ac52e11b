import math

import numpy as np
import optuna
import pyarrow as pa
import pytest

from cgplab.errors import InputError
from cgplab.experiment.experiment import read_experiment
from cgplab.reporting.winners import score_text
from cgplab.store.ledger import FAILED, OUTCOME, outcomes_of
from cgplab.tuning.naming import study_name
from cgplab.tuning.scores import Score, TuningAim
from cgplab.tuning.suite import Suite, suites_of
from cgplab.tuning.tuner import planned_runs, tune

UNTIL_SOLVED = TuningAim("evaluations", may_be_unsolvable=True)


def config(problem="parity3", **algorithm):
    return {"name": "t", "seeds": 1, "budget": {"evaluations": 100}, "problems": [problem], "algorithms": [algorithm]}


@pytest.mark.parametrize("aim", [TuningAim("iterations"), TuningAim("seconds")], ids=str)
def test_trials_rank_by_unsolved_runs_then_by_the_mean_and_by_the_loss_if_none_was_solved(aim):
    figures = [(0, 9, 0), (0, 99, 0), (1, 34, 0.1), (1, 35, 0.1), (3, 100, -500), (3, 90, -1), (3, 80, 0), (3, 70, 2)]
    ordered = [Score({}, 3, *each) for each in [*figures, (1, math.inf, math.inf)]]
    values = [aim.value(score, {"iterations": 100}) for score in ordered]
    assert values == sorted(set(values))
    assert [aim.rank(score) for score in ordered] == sorted(set(map(aim.rank, ordered)))


@pytest.mark.parametrize("aim", [TuningAim("loss"), UNTIL_SOLVED], ids=str)
def test_a_loss_speaks_for_itself(aim):
    assert aim.value(Score({}, 3, 3, -7.5, -7.5), {}) == -7.5


def test_different_losses_are_tuned_by_the_training_r_squared_and_a_failed_run_is_last():
    (suite,) = suites_of(
        read_experiment(config("quartic-reuse", kind="cgp-laws", loss={"grid": ["squared", "absolute"]}))
    )
    outcomes = np.zeros(3, OUTCOME)
    outcomes["loss"], outcomes["train_r2"], outcomes[2] = [900, 0.01, 0], [0.99, -0.2, 0], FAILED
    assert suite.aims[0].costs(outcomes) == pytest.approx([0.01, 1.2, math.inf])


def test_a_winner_that_solved_nothing_is_called_so():
    (suite,) = suites_of(read_experiment(config(kind="es", nodes={"grid": [5, 9]})))
    candidates = [[Score({"nodes": nodes}, 3, 3, mean, loss)] for nodes, mean, loss in [(5, 20, 0.5), (9, 25, 0.25)]]
    (study,) = suite.summaries("tpe", candidates, suite.places(candidates))
    assert (study["best"], score_text(study)) == ({"nodes": 9}, "no run solved, loss 0.25")


@pytest.mark.parametrize(("goal", "solved"), [({"objective": "depth"}, True), ({"max_depth": 3}, False)])
def test_a_search_for_a_shallow_circuit_is_tuned_by_its_depth(goal, solved):
    (suite,) = suites_of(read_experiment(config("multiply2", kind="drift", temperature={"grid": [0, 0.1]}, **goal)))
    runs = {name: [1.0, 1.0] for name in ("iterations", "evaluations", "seconds", "loss", "train_r2")}
    extras = ['{"gates": 5, "depth": 12, "front": [{"depth": 1}]}', '{"depth":9,"gates":7}']
    outcomes = outcomes_of(pa.table(runs | {"solved": [solved] * 2, "active_nodes": [5, 7], "extra": extras}))
    assert suite.aims[0].costs(outcomes).argmin() == 1


def test_a_bound_on_the_circuits_is_not_tuned():
    with pytest.raises(InputError, match="max_error says which circuits are good enough"):
        planned_runs(read_experiment(config("multiply2", kind="drift", max_error={"grid": [1, 4]})))


def test_a_file_in_the_place_of_the_winners_is_refused_before_any_run(tmp_path):
    (tmp_path / "t").mkdir()
    (tmp_path / "t/tuned.yaml").write_text("my: notes")
    with pytest.raises(InputError, match="left as it is"):
        tune(config(kind="es", nodes={"grid": [5, 9]}), tmp_path, mlflow="off")
    assert [path.name for path in (tmp_path / "t").iterdir()] == ["tuned.yaml"]


@pytest.mark.parametrize(("unsolved", "goes_on"), [(10, True), (0, False)])
def test_a_study_of_the_first_release_goes_on_only_if_its_values_mean_the_same(unsolved, goes_on):
    experiment = read_experiment(config(kind="es", nodes={"int": [5, 9]}) | {"tuning": {"objective": "loss"}})
    database, name = optuna.storages.InMemoryStorage(), "t/parity3/es/ef3508bc"
    trial = optuna.trial.create_trial(value=0.5, user_attrs={"score": {"unsolved": unsolved, "mean": 0.5, "loss": 0.5}})
    optuna.create_study(storage=database, study_name=name).add_trial(trial)
    assert (study_name(Suite(experiment.entries, [UNTIL_SOLVED]), experiment, database) == name) == goes_on

import optuna
from optuna.trial import TrialState, create_trial

from cgplab.experiment.experiment import read_experiment
from cgplab.tuning.phases import StudyPhases
from cgplab.tuning.scores import Score, TuningAim
from cgplab.tuning.suite import Suite

CONFIG = {"name": "t", "seeds": 1, "budget": {"evaluations": 99}, "problems": ["parity3"]}


def driver(database):
    entries = read_experiment(CONFIG | {"algorithms": [{"kind": "es", "nodes": {"int": [5, 9]}}]}).entries
    return StudyPhases(Suite(entries, [TuningAim("evaluations", may_be_unsolvable=True)]), "s", database, runs=3)


def trial(value, unsolved, mean, loss):
    return create_trial(value=value, user_attrs={"score": {"unsolved": unsolved, "mean": mean, "loss": loss}})


def test_the_first_solution_moves_every_driver_to_a_study_of_costs_that_keeps_the_trials_in_order():
    database, solved = optuna.storages.InMemoryStorage(), [Score({}, 3, 0, 42.0, -9.0)]
    first, second = driver(database), driver(database)
    first.study.add_trials([trial(0.5, 3, 99, 0.5), trial(-7.5, 3, 99, -7.5)])
    first.study.ask()
    first.advance([[Score({}, 3, 3, 99, -8.0)]])
    assert (first.study.study_name, first.study.metric_names) == ("s", ["mean loss"])
    first.advance([solved])
    second.advance()
    assert second.study.study_name == driver(database).study.study_name == "s/cost"
    worse, better, running = second.study.trials
    assert second.suite.value(solved) == 42 < 300 < better.value < worse.value
    assert running.state == TrialState.RUNNING
    assert [each.value for each in first.first.trials] == [0.5, -7.5, None]


def test_a_stored_study_that_mixes_losses_and_solutions_goes_on_with_their_costs():
    database = optuna.storages.InMemoryStorage()
    stored = optuna.create_study(storage=database, study_name="s")
    stored.add_trials([trial(-1e30 / 43, 0, 42, 0), trial(-1e30 / 161, 1, 60, 0.1)])
    assert [each.value for each in driver(database).study.trials] == [42, 160]

"""The name under which a study is stored, and found again."""

import hashlib
import math
from dataclasses import asdict
from typing import Any

import optuna
from optuna.trial import FrozenTrial, TrialState

from cgplab.experiment.experiment import Experiment
from cgplab.store.cell import canonical
from cgplab.tuning.scores import Score, objective_of
from cgplab.tuning.suite import Suite


def stored_scores(trial: FrozenTrial) -> list[dict[str, Any]]:
    """For each problem; none if a run failed. A single problem's are stored without a list around them."""
    stored = trial.user_attrs.get("score")
    return [stored] if isinstance(stored, dict) else stored or []


def _is_scored_alike(trial: FrozenTrial, suite: Suite, runs: int) -> bool:
    """Whether it has the value that the same runs would get now, or a solution's cost to be valued by anew."""
    scores = [Score({}, runs, **figures) for figures in stored_scores(trial)]
    solved = [
        each for aim, each in zip(suite.aims, scores, strict=False) if aim.may_be_unsolvable and each.unsolved < runs
    ]
    if solved:
        return all(score.mean != score.loss for score in solved)
    return not scores or math.isclose(trial.values[0], suite.value(scores), rel_tol=1e-14)


def _named(experiment: Experiment, names: tuple[str, ...], facts: list[Any]) -> str:
    return "/".join([experiment.name, *names, hashlib.sha256(canonical(facts).encode()).hexdigest()[:8]])


def study_name(suite: Suite, experiment: Experiment, database: Any) -> str:
    """Whatever would make old scores incomparable with new gives another study.

    Releases up to 0.2 named a study by its objective alone. Such a study goes on only if its values mean the same.
    """
    space, facts = {name: asdict(axis) for name, axis in suite.axes.items()}, list[Any]()
    for entry in suite.entries:
        identities = sorted(cell.identity for cell in entry.cells(()))
        facts += [identities, space, entry.budget, objective_of(entry, experiment.tuning)]
    facts += [experiment.tuning["seeds_per_trial"], experiment.tuning["seed"]]
    names, stored = (suite.problems, suite.label), optuna.get_all_study_names(database)
    name = _named(experiment, names, [*facts, [asdict(aim) for aim in suite.aims]])
    if name in stored or any(aim.shortfall != "loss" or aim.objective == "depth" for aim in suite.aims):
        return name
    if (former := _named(experiment, names, facts)) not in stored:
        return name
    trials = optuna.load_study(study_name=former, storage=database).get_trials(states=(TrialState.COMPLETE,))
    return former if all(_is_scored_alike(t, suite, experiment.tuning["seeds_per_trial"]) for t in trials) else name

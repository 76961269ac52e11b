"""A study of a user's problem minimises the loss until a run is solved, and from then on the cost of a solution.

Optuna cannot change a finished trial's value, and a study's values must have one meaning. So the first solution starts
a second study, NAME/cost, with copies of the trials so far, valued anew. The first study notes that for all drivers.
"""

import copy
import hashlib
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import optuna
from optuna.trial import FrozenTrial, TrialState

from cgplab.tuning.naming import stored_scores
from cgplab.tuning.scores import Score
from cgplab.tuning.suite import Suite

_SOLVED = "solved problems"


class StudyPhases:
    """Make it, and call `advance`, under the storage's lock."""

    def __init__(self, suite: Suite, name: str, database: Any, runs: int) -> None:
        self._first_suite, self._name, self._database, self._runs = suite, name, database, runs
        self._solved: list[str] = []
        self.suite, self.study = self._open([])
        """The study to work on now, and the suite that gives its values."""
        self.first = self.study
        self.may_advance = any(aim.may_be_unsolvable for aim in suite.aims)
        self.advance(filter(None, map(self._scores, self.first.get_trials(deepcopy=False))))

    def _open(self, solved: list[str]) -> tuple[Suite, optuna.Study]:
        entries, name = self._first_suite.entries, self._name
        aims = [
            replace(aim, may_be_unsolvable=False) if entry.problem.name in solved else aim
            for entry, aim in zip(entries, self._first_suite.aims, strict=True)
        ]
        if solved:
            name += "/cost" + f"-{hashlib.sha256(repr(solved).encode()).hexdigest()[:8]}" * (len(entries) > 1)
        suite = Suite(entries, aims)
        study = optuna.create_study(storage=self._database, study_name=name, load_if_exists=True)
        if not study.get_trials(deepcopy=False):
            with warnings.catch_warnings(action="ignore", category=optuna.exceptions.ExperimentalWarning):
                study.set_metric_names([suite.metric_name])
        return suite, study

    def _scores(self, trial: FrozenTrial) -> list[Score]:
        is_complete = trial.state == TrialState.COMPLETE
        return [Score({}, self._runs, **figures) for figures in stored_scores(trial)] if is_complete else []

    def _copy_trials(self, source: optuna.Study, solved: list[str]) -> None:
        """They keep their numbers, and so their seeds. After a crash, copying goes on where it stopped."""
        suite, study = self._open(solved)
        for trial in map(copy.copy, source.get_trials(deepcopy=False)[len(study.get_trials(deepcopy=False)) :]):
            trial.intermediate_values = {}
            if scores := self._scores(trial):
                trial.value = suite.value(scores)
            elif trial.state == TrialState.PRUNED:
                trial.value = None
            elif trial.state == TrialState.COMPLETE and "score" not in trial.user_attrs:  # Its value was typed in.
                trial.state, trial.value = TrialState.FAIL, None
            study.add_trial(trial)

    def advance(self, trials: Iterable[Sequence[Score]] = ()) -> None:
        """Go on to the study that fits these trials' scores, and all that other drivers have seen."""
        if not self.may_advance:
            return
        suite, known = self._first_suite, self.first.user_attrs.get(_SOLVED, [])
        found = {
            entry.problem.name
            for scores in trials
            for entry, aim, score in zip(suite.entries, suite.aims, scores, strict=True)
            if aim.may_be_unsolvable and score.unsolved < score.runs
        }
        if (solved := sorted({*known, *found})) != known:
            _, former = self._open(known)
            self._copy_trials(former, solved)
            self.first.set_user_attr(_SOLVED, solved)
            for trial in former.get_trials(deepcopy=False, states=(TrialState.RUNNING,)):
                former.tell(trial.number, state=TrialState.FAIL, skip_if_finished=True)
        if solved != self._solved:
            (self.suite, self.study), self._solved = self._open(solved), solved

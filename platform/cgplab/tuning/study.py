"""One Optuna study, as one of any number of drivers works on it.

A trial's seeds follow from its number, and its owner is noted on it. So the trial of a driver that has stopped is
simply taken over, and whatever runs of it are stored are not made again.
"""

import math
import secrets
import statistics
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import optuna
from optuna.trial import FrozenTrial, Trial, TrialState

from cgplab.errors import InputError, say
from cgplab.execution.campaign import Campaign, Request
from cgplab.experiment.sections import FIRST_TUNING_SEED
from cgplab.store.cell import Cell
from cgplab.tuning.distributions import distributions_of, point_of
from cgplab.tuning.heartbeats import Heartbeats
from cgplab.tuning.naming import stored_scores, study_name
from cgplab.tuning.phases import StudyPhases
from cgplab.tuning.scores import Score
from cgplab.tuning.storage import Storage
from cgplab.tuning.suite import Suite, tuned_settings

_FIRST_TRIAL_SEED = FIRST_TUNING_SEED + 10**6  # After those of the grids.
_PEERS_BEFORE_PRUNING = 5
_ENDED = TrialState.COMPLETE, TrialState.PRUNED


@dataclass
class _Held:
    trial: FrozenTrial
    stages: list[range]
    """The seeds that are yet to be requested; pruning looks at a trial between stages."""
    requests: list[list[Request]] = field(default_factory=list)
    """For each stage so far, and each problem."""


def _is_scored(trial: FrozenTrial) -> bool:
    """Whether a driver ended the trial. One that a user ended in the dashboard has no runs, and another replaces it."""
    return trial.state in _ENDED and "score" in trial.user_attrs


class TpeStudy:
    def __init__(self, suite: Suite, campaign: Campaign, storage: Storage, database: Any, driver: str) -> None:
        self._suite, self._campaign, self._tuning = suite, campaign, campaign.experiment.tuning
        self._storage, self._database = storage, database
        with storage.exclusive():
            name = study_name(suite, campaign.experiment, database)
            self._phases = StudyPhases(suite, name, database, self._tuning["seeds_per_trial"])
        self._distributions = distributions_of(suite.axes)
        self.heartbeats = Heartbeats(self._phases.first, driver)
        self.held: dict[int, _Held] = {}
        self._cells: dict[int, list[Cell]] = {}
        self.finished = False
        self._ended = list(filter(_is_scored, self._study.get_trials(deepcopy=False)))
        self._spoilt = sum(not trial.user_attrs["score"] for trial in self._ended)
        """Earlier trials with a failed run. Its cause may be mended now, so others are made in their place."""
        self._count_trials(self._study.get_trials(deepcopy=False))

    @property
    def _study(self) -> optuna.Study:
        return self._phases.study

    def _count_trials(self, trials: list[FrozenTrial]) -> None:
        begun = sum(trial.state == TrialState.RUNNING or _is_scored(trial) for trial in trials)
        self._trials_left: int = max(0, self._tuning["trials"] + self._spoilt - begun)

    @property
    def cells(self) -> list[Cell]:
        """Those of the trials whose runs this folder holds."""
        return [cell for cells in self._cells.values() for cell in cells]

    @property
    def runs_left(self) -> int:
        """Those of the trials that have not begun."""
        return int(self._trials_left * self._tuning["seeds_per_trial"] * len(self._suite.entries))

    def _cells_of(self, trial: FrozenTrial, seeds: range) -> list[Cell]:
        return self._suite.cells(point_of(trial.params, self._suite.axes), seeds)

    def _seeds(self, trial: FrozenTrial, runs: int | None = None) -> range:
        first = _FIRST_TRIAL_SEED + trial.number * self._tuning["seeds_per_trial"]
        return range(first, first + (runs or self._tuning["seeds_per_trial"]))

    def _hold(self, trial: FrozenTrial) -> None:
        seeds = self._seeds(trial)
        first = math.ceil(len(seeds) / 3) if self._tuning["prune"] else len(seeds)
        held = self.held[trial.number] = _Held(trial, [stage for stage in (seeds[:first], seeds[first:]) if stage])
        self._cells[trial.number] = self._cells_of(trial, seeds)
        self._request_next(held)

    def _request_next(self, held: _Held) -> None:
        held.requests.append(list(map(self._campaign.request, self._cells_of(held.trial, held.stages.pop(0)))))

    def _handle(self, trial: FrozenTrial) -> Trial:
        return Trial(self._study, self._study.get_trials(deepcopy=False)[trial.number]._trial_id)

    def _sampler(self, number: int) -> optuna.samplers.TPESampler:
        # Seeded for each trial, so that drivers with one seed don't repeat each other and a resumed search is the same.
        seed = secrets.randbits(32) if self._tuning["seed"] == "none" else self._tuning["seed"]
        return optuna.samplers.TPESampler(seed=int(np.random.SeedSequence([seed, number]).generate_state(1)[0]))

    def _claim(self, trial: Trial) -> FrozenTrial:
        trial.set_user_attr("driver", self.heartbeats.driver)
        return self._study.get_trials(deepcopy=False)[trial.number]

    def _finish_asking(self, trial: FrozenTrial, earlier: list[FrozenTrial]) -> None:
        """Its driver died while it stored the parameters. Asking again, in a copy of the study, gives the same ones."""
        rehearsal = optuna.create_study(sampler=self._sampler(trial.number))
        rehearsal.add_trials(earlier)
        for name, value in rehearsal.ask(self._distributions).params.items():
            if name not in trial.params:
                distribution = self._distributions[name]
                self._database.set_trial_param(
                    trial._trial_id, name, distribution.to_internal_repr(value), distribution
                )

    def _take_over(self, trial: FrozenTrial, earlier: list[FrozenTrial]) -> bool:
        try:
            if self._distributions.keys() - trial.params.keys():
                self._finish_asking(trial, earlier)
            self._hold(self._claim(self._handle(trial)))
        except optuna.exceptions.UpdateFinishedTrialError:  # Someone has ended it just now.
            return False
        return True

    def take_trial(self) -> bool:
        """Take over an abandoned trial, or else start a new one if the study is not full. Tells whether it did."""
        with self._storage.exclusive():
            self._phases.advance()
            trials = self._study.get_trials(deepcopy=False)
            running = [t for t in trials if t.state == TrialState.RUNNING and t.number not in self.held]
            for trial in running:
                if self.heartbeats.has_left(trial.user_attrs.get("driver")):
                    return self._take_over(trial, trials[: trial.number])
            # A driver not yet heard may be this one, on its last host or path. A seeded search must not pass its trial.
            doubtful = {trial.user_attrs["driver"] for trial in running} - self.heartbeats.heard
            self._count_trials(trials)
            if self._trials_left and not (doubtful and self._tuning["seed"] != "none"):
                self._trials_left -= 1
                self._study.sampler = self._sampler(len(trials))
                self._hold(self._claim(self._study.ask(self._distributions)))
                return True
            self.finished = not running and not self.held
            self._ended = list(filter(_is_scored, trials))
            return False

    def _is_hopeless(self, value: float) -> bool:
        done = self._study.get_trials(deepcopy=False, states=(TrialState.COMPLETE,))
        peers = [trial.intermediate_values[0] for trial in done if 0 in trial.intermediate_values]
        return len(peers) >= _PEERS_BEFORE_PRUNING and value > statistics.median_high(peers)

    def _conclude(self, held: _Held) -> None:
        outcomes = [np.concatenate([stage.outcomes for stage in stages]) for stages in zip(*held.requests, strict=True)]
        cells = self._cells_of(held.trial, self._seeds(held.trial, len(outcomes[0])))
        scores = self._suite.scores(cells, outcomes)
        if self._phases.may_advance:
            with self._storage.exclusive():
                self._phases.advance([scores])
        value, trial = self._phases.suite.value(scores), self._handle(held.trial)
        if held.stages:
            trial.report(value, 0)
            if not self._is_hopeless(value):
                self._request_next(held)
                return
        self._campaign.ledger.flush()  # A finished trial's runs must never be missing.
        trial.set_user_attr("run_ids", [run_id for cell in cells for run_id in cell.run_ids(cell.seeds)])
        figures = [{"unsolved": score.unsolved, "mean": score.mean, "loss": score.loss} for score in scores]
        trial.set_user_attr("score", None if value == math.inf else figures[0] if len(figures) == 1 else figures)
        if held.stages:
            self._cells[held.trial.number] = cells
            self._study.tell(trial, state=TrialState.PRUNED, skip_if_finished=True)
        else:
            self._study.tell(trial, value, skip_if_finished=True)
        del self.held[held.trial.number]

    def tell_finished(self) -> bool:
        """Tells whether there was any."""
        ready = [held for held in self.held.values() if not any(each.outstanding for each in held.requests[-1])]
        for held in ready:
            try:
                self._conclude(held)
            except optuna.exceptions.UpdateFinishedTrialError:  # Another driver took this one for dead, and was faster.
                del self.held[held.trial.number]
        return bool(ready)

    def recall_own_trials(self) -> None:
        """List again the trials whose runs this folder holds, also if it has been moved since."""
        for trial in self._ended:
            if self._campaign.ledger.holds_any(trial.user_attrs["run_ids"]):
                runs = len(trial.user_attrs["run_ids"]) // len(self._suite.entries)
                self._cells[trial.number] = self._cells_of(trial, self._seeds(trial, runs))
        if elsewhere := sum(bool(t.user_attrs["score"]) and t.number not in self._cells for t in self._ended):
            say(
                f"The study {self._study.study_name} in {self._storage.name} goes on from earlier trials, "
                f"{elsewhere:,} of them with no runs in this folder."
            )

    def summaries(self) -> list[dict[str, Any]]:
        candidates = []
        for trial in self._ended:
            if trial.state == TrialState.COMPLETE and (stored := stored_scores(trial)):
                pairs = zip(self._cells_of(trial, self._seeds(trial)), stored, strict=True)
                candidates.append([Score(tuned_settings(cell), len(cell.seeds), **figures) for cell, figures in pairs])
        if not candidates:
            suite, failures = self._suite, self._campaign.folder.path / "failures.json"
            raise InputError(f"every trial of {suite.label} on {suite.problems} had a failed run; see {failures}")
        pruned = {"pruned": sum(trial.state == TrialState.PRUNED for trial in self._ended)}
        return [each | pruned for each in self._suite.summaries("tpe", candidates, self._suite.places(candidates))]

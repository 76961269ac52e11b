"""Keeping enough trials going, in all studies at once, and waiting out an outage of their database."""

import math
import time

from cgplab.errors import InputError, gist, say
from cgplab.execution.campaign import Campaign
from cgplab.tuning.storage import OUTAGE, Storage
from cgplab.tuning.study import TpeStudy

_LOOK_SECONDS = 2.0
_OUTAGE_SECONDS = 600
_RUNS_A_CORE = 4
_ASKING_SECONDS = 1.0


class TrialKeeper:
    def __init__(self, studies: list[TpeStudy], campaign: Campaign, storage: Storage) -> None:
        self._studies, self._campaign, self._storage = list(studies), campaign, storage
        self._not_before = dict.fromkeys(studies, 0.0)
        self._down_since: float | None = None
        self._retry_at = 0.0

    @property
    def finished(self) -> bool:
        return not self._studies

    def _may_take(self, study: TpeStudy) -> bool:
        tuning = self._campaign.experiment.tuning
        if time.monotonic() < self._not_before[study]:
            return False
        if tuning["parallel"] != "auto":
            return bool(len(study.held) < tuning["parallel"])
        # A trial that starts before others have ended cannot learn from them, so no more start than the cores need.
        hungry = self._campaign.outstanding < _RUNS_A_CORE * self._campaign.cores
        return not study.held or (hungry and tuning["seed"] == "none")

    def _work(self) -> None:
        for study in self._studies:
            study.heartbeats.beat()
            if study.tell_finished():
                self._not_before[study] = 0.0
        until = time.monotonic() + _ASKING_SECONDS
        while time.monotonic() < until and (ready := [study for study in self._studies if self._may_take(study)]):
            study = min(ready, key=lambda study: len(study.held))
            if not study.take_trial():
                self._not_before[study] = math.inf if study.finished else time.monotonic() + _LOOK_SECONDS
        self._studies = [study for study in self._studies if not study.finished]

    def step(self) -> None:
        if time.monotonic() < self._retry_at:
            return
        try:
            self._work()
        except OUTAGE as error:
            problem = f"The Optuna database {self._storage.name} does not answer ({gist(error.__cause__ or error)})"
            if self._down_since is None:
                self._down_since = time.monotonic()
                say(f"{problem}; runs go on, and it is tried again for {_OUTAGE_SECONDS // 60} minutes.")
            if time.monotonic() - self._down_since > _OUTAGE_SECONDS:
                raise InputError(
                    f"{problem}. All finished runs are stored; the same command goes on from here."
                ) from None
            self._retry_at = time.monotonic() + _LOOK_SECONDS
            for study in self._studies:
                study.heartbeats.forget()
        else:
            if self._down_since is not None:
                say("The Optuna database is back.")
            self._down_since = None

"""One of the independent searches of a fit."""

import math
from dataclasses import dataclass
from threading import Event
from typing import Any

from cgpcore.catalogue import BUILT_IN
from cgpcore.runs.parts import Kind
from cgpcore.runs.run import Budget, Run
from cgpcore.runs.search import Outcome, Search
from cgpcore.runs.settings import Settings

_LOOK_UP_SECONDS = 0.05
_PREVIEW_SECONDS = 0.5


def start_lane(kind: Kind, task: Any, settings: Settings, seed: int, number: int) -> Search:
    """The first lane is the experiment's run with the same id."""
    assert kind.start_another
    return (
        kind.start_another(task, settings, seed, BUILT_IN, number)
        if number
        else kind.start(task, settings, seed, BUILT_IN)
    )


@dataclass
class Lane:
    """It runs in a thread of its own. Other threads read `spent` and `best`, and set `stop`."""

    task: Any
    kind: Kind
    settings: Settings
    budget: Budget
    seed: int
    number: int
    stop: Event
    is_watched: bool
    spent: float = 0.0
    """The share of the budget that is used up."""
    best: dict[str, Any] | None = None
    """The search's latest preview."""

    def run(self) -> Outcome:
        """Search until the budget is spent, or until told to stop and there is a solution to show."""
        run, next_preview = (
            Run(start_lane(self.kind, self.task, self.settings, self.seed, self.number), self.budget),
            0.0,
        )
        while not run.advance(_LOOK_UP_SECONDS):
            self.spent = self._share(run)
            if run.search.counts["loss"] == math.inf:
                continue
            if self.stop.is_set():
                break
            if self.is_watched and run.seconds >= next_preview:
                self.best = run.search.preview()
                next_preview = run.seconds + _PREVIEW_SECONDS
        self.spent = self._share(run)
        return run.outcome()

    def _share(self, run: Run) -> float:
        of_time = run.seconds / (self.budget.seconds or math.inf)
        return max(of_time, float(run.search.counts["evaluations"]) / (self.budget.evaluations or math.inf))

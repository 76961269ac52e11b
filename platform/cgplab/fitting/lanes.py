"""One of the independent searches of a fit."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from threading import Event
from typing import Any, NamedTuple

import numpy as np

from cgpcore.catalogue import BUILT_IN
from cgpcore.runs.parts import Kind
from cgpcore.runs.run import Budget, Run
from cgpcore.runs.search import Search
from cgpcore.runs.settings import Settings

Outcome = dict[str, Any]

_LOOK_UP_SECONDS = 0.05
_GLIMPSE_SECONDS = 0.5


class Glimpse(NamedTuple):
    """The best solution of a search that is still running."""

    rank: tuple[float, ...]
    """Lower is better."""
    text: str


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
    glimpse: Callable[[Search], Glimpse] | None
    """None if nobody is watching."""
    spent: float = 0.0
    """The share of the budget that is used up."""
    best: Glimpse | None = None

    def run(self, settings: Settings, budget: Budget) -> Outcome:
        """Search until the budget is spent, or until told to stop and there is a solution to show."""
        run, next_glimpse = Run(self.kind.start(self.task, settings, self._own_seed(), BUILT_IN), budget), 0.0
        while not run.advance(_LOOK_UP_SECONDS):
            self.spent = self._share(run)
            if run.search.counts["loss"] == math.inf:
                continue
            if self.stop.is_set():
                break
            if self.glimpse and run.seconds >= next_glimpse:
                latest = self.glimpse(run.search)
                self.best = min(latest, self.best or latest)
                next_glimpse = run.seconds + _GLIMPSE_SECONDS
        self.spent = self._share(run)
        return run.outcome()

    def _own_seed(self) -> int:
        """The first lane keeps the fit's, so that a fit of one lane is the experiment's run with the same id."""
        others = np.random.SeedSequence([self.seed, self.number])
        return int(others.generate_state(1)[0]) if self.number else self.seed

    def _share(self, run: Run) -> float:
        of_time = run.seconds / (self.budget.seconds or math.inf)
        return max(of_time, float(run.search.counts["evaluations"]) / (self.budget.evaluations or math.inf))

"""One of the independent searches of a fit. Once it has a solution, it spends a bounded effort on a smaller one."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import repeat
from threading import Event
from typing import Any

import numpy as np

from cgpcore.catalogue import BUILT_IN
from cgpcore.run import Budget, Run
from cgpcore.search import Kind, Search
from cgpcore.settings import Settings
from cgpcore.tasks import Task

Outcome = dict[str, Any]

_LOOK_UP_SECONDS = 0.05
_SHORTEST = 2
_BRIEF_SEARCHES, _BRIEF_LENGTH = [3000] * 20, 12
_LEAST_PATIENCE, _PATIENCE_PER_GATE_SQUARED = 20_000, 2000


def _opening(budget: Budget) -> Budget:
    """A tenth of the evaluations if they are limited, so that the clock decides nothing, or else of the time."""
    if budget.evaluations is not None:
        return replace(budget, evaluations=max(1, budget.evaluations // 10))
    return replace(budget, seconds=budget.seconds and budget.seconds / 10)


@dataclass(frozen=True)
class Lane:
    task: Task
    kind: Kind
    settings: Settings
    budget: Budget
    seed: int
    number: int
    stop: Event

    def _start(self, settings: Settings, attempt: int = 0) -> Search:
        seed = int(np.random.SeedSequence([self.seed, self.number, attempt]).generate_state(1)[0])
        return self.kind.start(self.task, settings, seed, BUILT_IN)

    def _finish(self, run: Run) -> Outcome:
        while not run.advance(_LOOK_UP_SECONDS) and not self.stop.is_set():
            pass
        return run.outcome()

    def _attempts(self, made: list[Outcome], efforts: Iterable[int | None], max_length: int, budget: Budget) -> bool:
        """Add new searches, of at most these evaluations, until one is exact or all together have spent the budget."""
        for effort in efforts:
            seconds = budget.seconds and budget.seconds - sum(outcome["seconds"] for outcome in made)
            evaluations = budget.evaluations and budget.evaluations - sum(outcome["evaluations"] for outcome in made)
            if made and (self.stop.is_set() or any(left is not None and left <= 0 for left in (seconds, evaluations))):
                break
            search = self._start({**self.settings, "max_length": max_length}, attempt=len(made))
            limit = min(filter(None, (effort, evaluations)), default=None)
            made.append(self._finish(Run(search, Budget(seconds, evaluations=limit))))
            if made[-1]["solved"]:
                return True
        return False

    def formulas(self) -> list[Outcome]:
        """A short, exact law is found at once or after very long, so many brief searches come before the long one.

        The first exact formula is seldom the shortest, and the same is then tried below its length.
        """
        made: list[Outcome] = []
        budget, length = self.budget, self.settings["max_length"]
        exact = self._attempts(made, _BRIEF_SEARCHES, min(length, _BRIEF_LENGTH), _opening(budget))
        exact = exact or self._attempts(made, repeat(None), length, budget)
        efforts = [*_BRIEF_SEARCHES, sum(outcome["evaluations"] for outcome in made)]
        while exact and made[-1]["length"] > _SHORTEST:
            exact = self._attempts(made, efforts, made[-1]["length"] - 1, budget)
        return made

    def circuits(self) -> list[Outcome]:
        """Minimising never ends by itself, so it is ended after a long stretch that saves no gate."""
        search = self._start(self.settings)
        run, gates = Run(search, replace(self.budget, iterations=_LEAST_PATIENCE)), None
        while (outcome := self._finish(run))["stop_reason"] == "iterations" and not self.stop.is_set():
            if outcome["active_nodes"] == gates:
                break
            gates = outcome["active_nodes"] if outcome["solved"] else None
            patience = max(_LEAST_PATIENCE, _PATIENCE_PER_GATE_SQUARED * (gates or 0) ** 2)
            run = Run(search, replace(self.budget, iterations=outcome["iterations"] + patience), run.checkpoint())
        return [outcome]

"""One of the independent searches of a fit. Once it has a solution, it spends a bounded effort on a smaller one."""

from dataclasses import dataclass, replace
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
_SHORTENING_EVALUATIONS = 200_000
_LEAST_PATIENCE, _PATIENCE_PER_GATE_SQUARED = 20_000, 2000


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

    def _left(self, outcomes: list[Outcome]) -> Budget | None:
        limits = {name: getattr(self.budget, name) for name in ("seconds", "evaluations")}
        left = {name: limit - sum(outcome[name] for outcome in outcomes) for name, limit in limits.items() if limit}
        return Budget(**left) if min(left.values()) > 0 and not self.stop.is_set() else None

    def formulas(self) -> list[Outcome]:
        """The first exact formula is seldom the shortest, so the search starts again below its length."""
        outcomes = [self._finish(Run(self._start(self.settings), self.budget))]
        effort = max(_SHORTENING_EVALUATIONS, outcomes[0]["evaluations"])
        while outcomes[-1]["solved"] and outcomes[-1]["length"] > _SHORTEST and (left := self._left(outcomes)):
            search = self._start({**self.settings, "max_length": outcomes[-1]["length"] - 1}, attempt=len(outcomes))
            budget = replace(left, evaluations=min(effort, left.evaluations or effort))
            outcomes.append(self._finish(Run(search, budget)))
        return outcomes

    def circuits(self) -> list[Outcome]:
        """Minimising never ends by itself. It is ended after a stretch, long for a large circuit, that saves no gate."""
        search = self._start(self.settings)
        run, gates = Run(search, replace(self.budget, iterations=_LEAST_PATIENCE)), None
        while (outcome := self._finish(run))["stop_reason"] == "iterations" and not self.stop.is_set():
            if outcome["active_nodes"] == gates:
                break
            gates = outcome["active_nodes"] if outcome["solved"] else None
            patience = max(_LEAST_PATIENCE, _PATIENCE_PER_GATE_SQUARED * (gates or 0) ** 2)
            run = Run(search, replace(self.budget, iterations=outcome["iterations"] + patience), run.checkpoint())
        return [outcome]

"""`kind: drift` as a search: episode after episode, with a checked result at any time."""

import math
from typing import Any

import numpy as np

from cgpcore.circuits import checking
from cgpcore.circuits.circuit import Circuit
from cgpcore.circuits.expressions import as_expression
from cgpcore.circuits.goal import Goal
from cgpcore.compiler.arrays import Array, record, scalars
from cgpcore.expressions.notation import stored_text
from cgpcore.runs.curve import POINTS, point_of
from cgpcore.runs.search import CONVERGED, SOLVED, Search
from cgpcore.runs.settings import Settings
from cgpcore.searches.drift.episodes import Episodes
from cgpcore.searches.drift.error_schedule import ErrorSchedule
from cgpcore.searches.drift.halving import SuccessiveHalving
from cgpcore.searches.drift.prepared_task import prepared
from cgpcore.tasks.netlist import Netlist, number_of
from cgpcore.tasks.truth_table import TruthTable

_WORK = scalars("exact_work", "approximate_work", "improved_at")
_APPROXIMATE_WORK_TO_EXACT = 4
_LEAST_PATIENCE, _PATIENCE_PER_GATE_TO_THE_FOURTH = 20_000, 100
_FRONT_ENTRIES = 24


class Drift(Search):
    def __init__(self, task: TruthTable | Netlist, settings: Settings, seed: int, start: Circuit | None) -> None:
        super().__init__(seed)
        self._task, self._prepared, self.goal = task, prepared(task), Goal.of(settings)
        self._may_give_up, shared, goal = settings["stop_when_stuck"], self._prepared, self.goal
        episodes = Episodes(shared.rows if shared.is_whole else None, goal, self.rng, self.counts)
        self._sample = episodes.sample
        is_exact = start is not None and (not goal.is_approximate or shared.rows.is_met_by(start))
        first = start if start is not None and is_exact else shared.first_circuit(goal.library)
        self._halving = SuccessiveHalving([first], shared.recipes, goal, episodes, settings["temperature"], seed)
        self._errors = ErrorSchedule(first, goal, episodes, number_of(task)) if goal.is_approximate else None
        if self._errors and start is not None:
            self._errors.offer(start)
        self._work = record(_WORK)
        self._history = np.zeros((POINTS, 3), np.int64)
        """Evaluations, gates and depth at the last improvement within each point of a curve."""

    @property
    def best(self) -> Circuit:
        return self._errors.front[-1].circuit if self._errors else self._halving.best

    def preview(self) -> dict[str, Any]:
        return {"rank": self.goal.rank(self.best), "gates": len(self.best), "depth": self.best.depth}

    def _step(self) -> None:
        work, exact = self._work, self._halving.best
        has_had_a_round = self._halving.state.rounds or self._halving.state.restart
        if self._errors and has_had_a_round and work.approximate_work < _APPROXIMATE_WORK_TO_EXACT * work.exact_work:
            work.approximate_work += self._errors.step(exact)
            return
        work.exact_work += self._halving.step()
        if self._errors and self._halving.best is not exact:
            self._errors.offer(self._halving.best)

    def advance(self, effort: int) -> None:
        """One step, whatever the effort, since none is long."""
        counts, before = self.counts, self.goal.rank(self.best)
        if counts.evaluations >= counts.max_evaluations or counts.iterations >= counts.max_iterations:
            return
        if len(self.best) or (self._errors and len(self._halving.best)):
            self._step()
        if self.goal.rank(self.best) < before or counts.loss == math.inf:
            evaluations = max(1, int(counts.evaluations))
            self._history[point_of(evaluations)] = evaluations, len(self.best), self.best.depth
            self._work.improved_at = counts.evaluations
        if counts.loss == math.inf:
            counts.loss, self.progress.curve[0] = 0.0, (1, 0.0)
        patience = _LEAST_PATIENCE + _PATIENCE_PER_GATE_TO_THE_FOURTH * len(self.best) ** 4
        is_stuck = self._may_give_up and counts.evaluations - self._work.improved_at > patience
        if is_stuck or not len(self._halving.best):
            counts.status = SOLVED if self.best.depth <= self.goal.max_depth else CONVERGED

    def _checked(self, circuit: Circuit) -> dict[str, Any]:
        expression, table, goal = as_expression(circuit, self.goal.library), self._prepared.table, self.goal
        entry: dict[str, Any] = {"gates": len(circuit), "depth": circuit.depth, "expression": stored_text(expression)}
        if self._errors:
            errors = checking.errors(expression, table, number_of(self._task))
            entry |= {"worst_error": errors.worst, "mean_error": errors.mean}
            is_right = errors.are_within(goal)
        else:
            is_right = checking.wrong_bits(expression, table) == 0
        if not is_right:
            raise RuntimeError("the circuit that was found is wrong; please report this as a fault of cgplab")
        return entry

    def solution(self) -> dict[str, Any]:
        extra = self._checked(self.best)
        expression, history = extra.pop("expression"), self._history[self._history[:, 0] > 0]
        extra["outputs"] = self._task.output_names
        extra["history"] = dict(zip(("evaluations", "gates", "depth"), history.T.tolist(), strict=True))
        if self._errors:
            front = self._errors.front
            spread = np.unique(np.linspace(0, len(front) - 1, _FRONT_ENTRIES).round().astype(int))
            extra["front"] = [self._checked(front[i].circuit) for i in spread]
        if isinstance(self._task, Netlist) and self._task.module:
            extra["module"] = self._task.module
        return {
            "solved": extra["depth"] <= self.goal.max_depth,
            "loss": 0.0,
            "active_nodes": extra["gates"],
            "active_positions": [],
            "features": self._task.input_names,
            "expression": expression,
            "genome": None,
            "extra": extra,
        }

    def _parts(self) -> dict[str, SuccessiveHalving | ErrorSchedule]:
        return {"halving": self._halving} | ({"errors": self._errors} if self._errors else {})

    def arrays(self) -> dict[str, Array]:
        states = {f"{name}_state": part.state.base for name, part in self._parts().items()}
        sample = self._sample.arrays() if self._sample else {}
        return {"work": self._work.base, "history": self._history, **states, **sample}

    def state(self) -> dict[str, Array]:
        """Circuits change their size, so they are no live arrays."""
        state = super().state()
        for name, part in self._parts().items():
            for i, circuit in enumerate(part.circuits()):
                state[f"{name}.{i}.gates"], state[f"{name}.{i}.outputs"] = circuit.gates, circuit.outputs
        return state

    def restore(self, saved: dict[str, Array]) -> None:
        for name, array in super().state().items():
            array[...] = saved[name]
        for name, part in self._parts().items():
            names = [key.removesuffix(".gates") for key in saved if key.startswith(name) and key.endswith(".gates")]
            part.restore([Circuit.of(self.best.inputs, saved[f"{at}.gates"], saved[f"{at}.outputs"]) for at in names])

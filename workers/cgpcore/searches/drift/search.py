"""`kind: drift` as a search: episode after episode, with a checked result at any time."""

import math
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from cgpcore.circuits import checking
from cgpcore.circuits.circuit import Circuit
from cgpcore.circuits.expressions import as_expression
from cgpcore.circuits.goal import GIVEN, Goal
from cgpcore.circuits.libraries import XAIG
from cgpcore.compiler.arrays import Array, record, scalars
from cgpcore.expressions.notation import stored_text
from cgpcore.runs.curve import POINTS, point_of
from cgpcore.runs.search import CONVERGED, SOLVED, Search
from cgpcore.runs.settings import SettingError, Settings
from cgpcore.searches.drift.depth_front import DepthFront
from cgpcore.searches.drift.episodes import Episodes
from cgpcore.searches.drift.error_schedule import ErrorSchedule, relative_bounds
from cgpcore.searches.drift.halving import SuccessiveHalving
from cgpcore.searches.drift.prepared_task import prepared
from cgpcore.tasks.netlist import Netlist, number_of
from cgpcore.tasks.truth_table import TruthTable

_WORK = scalars("exact_work", "approximate_work", "improved_at")
_SIDE_WORK = scalars("xor_work", "xor_led_at", "shallow_work", "front_work")
_APPROXIMATE_WORK_TO_EXACT = 4
_FRONT_WORK_TO_EXACT = 2
_FIRST_XOR_WORK, _XOR_PATIENCE, _LEAST_XOR_WORK_TO_EXACT = 3e8, 3, 0.1
_LEAST_PATIENCE, _PATIENCE_PER_GATE_TO_THE_FOURTH = 20_000, 100
_FRONT_ENTRIES = 24


class Drift(Search):
    def __init__(self, task: TruthTable | Netlist, settings: Settings, seed: int, start: Circuit | None) -> None:
        super().__init__(seed)
        self._task, self._prepared, self._may_give_up = task, prepared(task), settings["stop_when_stuck"]
        shared, temperature, is_netlist = self._prepared, settings["temperature"], isinstance(task, Netlist)
        firsts = self._set_goal(settings, start)
        goal, first = self.goal, min(firsts, key=self.goal.rank)
        bounds = relative_bounds(shared.rows, number_of(task), goal) if shared.is_whole else []
        episodes = Episodes(shared.rows if shared.is_whole else None, goal, self.rng, self.counts, bounds)
        self._sample = episodes.sample

        def halving(circuits: list[Circuit], aim: Goal) -> SuccessiveHalving:
            mapped = aim.library.mapped_shallow if is_netlist else aim.library.mapped
            own = episodes.in_gates(aim.library)
            return SuccessiveHalving(circuits, shared.recipes, aim, own, temperature, seed, mapped)

        exact_goal = replace(goal, max_depth=math.inf) if goal.wants_front else goal
        self._halving = halving(firsts, exact_goal)
        self._shallowest = halving(firsts, replace(goal, least_depth=True)) if goal.wants_front else None
        self._front = DepthFront(first, goal, episodes, temperature) if goal.wants_front else None
        self._with_xors = None
        """A move cannot regroup XORs that are three ANDs each, so this search keeps them whole."""
        if goal.library.is_complete and not goal.library.has_xor and (xaig := shared.xor_circuit) is not None:
            depth = exact_goal.max_depth * xaig.depth / max(1, shared.first_circuit(goal.library).depth)
            self._with_xors = halving([xaig], replace(exact_goal, library=XAIG, max_depth=depth))
        self._errors = ErrorSchedule(first, goal, episodes, number_of(task)) if goal.is_approximate else None
        if self._errors and start is not None:
            self._errors.offer(start)
        self._work, self._side = record(_WORK), record(_SIDE_WORK)
        self._history = np.zeros((POINTS, 3), np.int64)
        """Evaluations, gates and depth at the last improvement within each point of a curve."""

    def _set_goal(self, settings: Settings, start: Circuit | None) -> list[Circuit]:
        """Returns the exact circuits to begin with. The netlist stands beside a start that is deeper."""
        shared, goal = self._prepared, Goal.of(settings)
        is_exact = start is not None and (not goal.is_approximate or shared.rows.is_met_by(start))
        first = own = start if start is not None and is_exact else shared.first_circuit(goal.library)
        self.goal, self._solving_depth = goal, goal.max_depth
        if settings["max_depth"] != GIVEN:
            return [first]
        with suppress(SettingError):  # With these gates, only the start may be known.
            own = shared.first_circuit(goal.library)
        self.goal, self._solving_depth = Goal.of(settings, shared.given_depth(own, goal.library)), own.depth
        return [first, own] if first.depth > own.depth else [first]

    @property
    def best(self) -> Circuit:
        return self._errors.front[-1].circuit if self._errors else (self._front or self._halving).best

    def preview(self) -> dict[str, Any]:
        return {"rank": self.goal.rank(self.best), "gates": len(self.best), "depth": self.best.depth}

    def _step_exactly(self) -> None:
        """The search with XORs gets half of the work as long as it gives the best circuits, and later little."""
        work, side, xors = self._work, self._side, self._with_xors
        earned = min(work.exact_work, _FIRST_XOR_WORK + _XOR_PATIENCE * side.xor_led_at)
        if not xors or not len(xors.best) or side.xor_work > max(earned, _LEAST_XOR_WORK_TO_EXACT * work.exact_work):
            work.exact_work += self._halving.step()
            return
        before = xors.best
        side.xor_work += xors.step()
        if xors.best is not before and self._halving.offer(self.goal.library.mapped_shallow(xors.best)):
            side.xor_led_at = side.xor_work

    def _step_on_front(self, front: DepthFront, shallowest: SuccessiveHalving) -> None:
        """Two searches push the ends of the front outwards, and a third works between them."""
        work = self._work
        if self._side.front_work < _FRONT_WORK_TO_EXACT * min(work.exact_work, self._side.shallow_work):
            self._side.front_work += front.step()
        elif self._side.shallow_work < work.exact_work:
            self._side.shallow_work += shallowest.step()
        else:
            self._step_exactly()
        front.offer(self._halving.best)
        front.offer(shallowest.best)

    def _step(self) -> None:
        if self._front and self._shallowest:
            self._step_on_front(self._front, self._shallowest)
            return
        work, exact = self._work, self._halving.best
        has_had_a_round = self._halving.state.rounds or self._halving.state.restart
        if self._errors and has_had_a_round and work.approximate_work < _APPROXIMATE_WORK_TO_EXACT * work.exact_work:
            work.approximate_work += self._errors.step(exact)
            return
        self._step_exactly()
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
            counts.status = SOLVED if self.best.depth <= self._solving_depth else CONVERGED

    def _checked(self, circuit: Circuit) -> dict[str, Any]:
        expression, table, goal = as_expression(circuit, self.goal.library), self._prepared.table, self.goal
        entry: dict[str, Any] = {"gates": len(circuit), "depth": circuit.depth, "expression": stored_text(expression)}
        return entry | checking.checked_errors(expression, table, number_of(self._task), goal)

    def solution(self) -> dict[str, Any]:
        extra = self._checked(self.best)
        expression, history = extra.pop("expression"), self._history[self._history[:, 0] > 0]
        extra["outputs"] = self._task.output_names
        extra["history"] = dict(zip(("evaluations", "gates", "depth"), history.T.tolist(), strict=True))
        if (
            front := [each.circuit for each in self._errors.front]
            if self._errors
            else self._front and self._front.front
        ):
            spread = np.linspace(0, len(front) - 1, _FRONT_ENTRIES).round().astype(int)
            extra["front"] = [self._checked(front[i]) for i in sorted({*spread, front.index(self.best)})]
        if isinstance(task := self._task, Netlist):
            extra |= task.stored()
            extra |= {"max_depth": self.goal.max_depth} if self.goal.max_depth < math.inf else {}
        return {
            "solved": extra["depth"] <= self._solving_depth,
            "loss": 0.0,
            "active_nodes": extra["gates"],
            "active_positions": [],
            "features": self._task.input_names,
            "expression": expression,
            "genome": None,
            "extra": extra,
        }

    def _parts(self) -> dict[str, SuccessiveHalving | ErrorSchedule | DepthFront]:
        parts: dict[str, SuccessiveHalving | ErrorSchedule | DepthFront | None] = {
            "halving": self._halving,
            "errors": self._errors,
            "shallowest": self._shallowest,
            "front": self._front,
            "xors": self._with_xors,
        }
        return {name: part for name, part in parts.items() if part}

    def arrays(self) -> dict[str, Array]:
        states = {f"{name}_state": part.state.base for name, part in self._parts().items()}
        sample = self._sample.arrays() if self._sample else {}
        side = {"side_work": self._side.base} if self._front or self._with_xors else {}
        return {"work": self._work.base, "history": self._history, **states, **sample, **side}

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

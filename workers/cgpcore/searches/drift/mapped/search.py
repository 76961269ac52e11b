"""`kind: drift` with `liberty` or `lut`: rounds on mapped circuits, in turn with searches over gates that feed them."""

import math
from typing import Any

import numpy as np

from cgpcore.circuits import checking
from cgpcore.circuits.circuit import Circuit
from cgpcore.circuits.expressions import as_expression
from cgpcore.circuits.goal import GIVEN, Goal
from cgpcore.circuits.libraries import XAIG
from cgpcore.circuits.mapped import CELL, TARGET, MappedCircuit, Target
from cgpcore.circuits.mapped_goal import START, MappedGoal
from cgpcore.compiler.arrays import Array, record, scalars
from cgpcore.expressions.notation import stored_text
from cgpcore.runs.search import CONVERGED, SOLVED, Search
from cgpcore.runs.settings import Settings
from cgpcore.searches.drift.mapped.costs import cost_model
from cgpcore.searches.drift.mapped.covering import covered, with_buffered_ports
from cgpcore.searches.drift.mapped.episodes import MappedEpisodes
from cgpcore.searches.drift.mapped.rounds import STATE, Rounds
from cgpcore.searches.drift.mapped.timing import Measured, measured
from cgpcore.searches.drift.prepared_task import prepared
from cgpcore.searches.drift.search import Drift
from cgpcore.tasks.netlist import Netlist, number_of
from cgpcore.tasks.truth_table import TruthTable

_WORK = scalars("mapped_moves", "improved_at")
_GATE_MOVES_TO_MAPPED, _APPROXIMATE_MOVES_TO_MAPPED = 0.3, 1.5
"""For each of the searches over gates."""
_MOST_CELLS_FOR_GATES = 800
_LEAST_PATIENCE, _PATIENCE_PER_CELL_TO_THE_FOURTH = 300_000, 300
_FRONT_ENTRIES = 24


def _settings_over_gates(task: TruthTable | Netlist, settings: Settings, goal: MappedGoal) -> list[Settings]:
    """Two searches whose circuits differ in build: the fewest gates with XORs, and ANDs with an eye on the depth."""
    shared = {**settings, "objective": "gates", "max_depth": "none", "stop_when_stuck": False}
    if goal.least_delay or goal.wants_front:
        depth = {"objective": "depth"}
    else:
        depth = {"max_depth": GIVEN} if goal.max_delay < math.inf and isinstance(task, Netlist) else {}
    return [shared | {"functions": ["xaig"]}, shared | {"functions": ["aig"]} | depth]


class MappedDrift(Search):
    def __init__(self, task: TruthTable | Netlist, settings: Settings, seed: int, start: Circuit | None) -> None:
        super().__init__(seed)
        target: Target = settings[TARGET]
        self._task, self._prepared, self._technology = task, prepared(task), target.technology
        self._costs, self._error_goal = cost_model(target.technology), Goal.of(settings)
        if isinstance(task, Netlist) and task.registers:  # A register is joined to a port or another one by a wire.
            self._costs = self._costs.replace(buffers_ports=False)
        self._may_give_up, self._work, state = settings["stop_when_stuck"], record(_WORK), record(STATE)
        starts = [*map(self._entering, target.starts)]
        self._given = starts[-1 if settings["max_delay"] == START else 0]
        self.goal = MappedGoal.of(settings, self._given.delay)
        rows = self._prepared.rows if self._prepared.is_whole else None
        self._episodes = MappedEpisodes(rows, len(task.input_names), self._costs, self.rng, self.counts, state)
        self._rounds = Rounds(starts, self.goal, self._episodes, settings["temperature"], state)
        is_small = min(len(each.circuit) for each in starts) <= _MOST_CELLS_FOR_GATES
        aims = _settings_over_gates(task, settings, self.goal) if is_small or self._error_goal.is_approximate else []
        self._over_gates = [Drift(task, aim, seed + 1 + i, start) for i, aim in enumerate(aims)]

    def _entering(self, circuit: MappedCircuit) -> Measured:
        return measured(with_buffered_ports(circuit, self._costs), self._costs)

    def _figures(self, found: Measured) -> dict[str, Any]:
        if self._technology.lut:
            return {"luts": round(found.area), "depth": round(found.delay)}
        return {"area": found.area, "delay": found.delay, "cells": int(np.count_nonzero(found.circuit.nodes[:, CELL]))}

    def _rank(self) -> tuple[float, float]:
        return self.goal.rank(self._rounds.best.area, self._rounds.best.delay)

    def preview(self) -> dict[str, Any]:
        return {"rank": self._rank(), **self._figures(self._rounds.best)}

    def _step_over_gates(self, search: Drift) -> None:
        counts, own, before = self.counts, search.counts, int(search.counts.evaluations)
        left = min(counts.max_evaluations - counts.evaluations, counts.max_iterations - counts.iterations)
        own.max_evaluations = before + left
        search.advance(0)
        counts.evaluations += own.evaluations - before
        counts.iterations += own.evaluations - before

    def _step(self) -> None:
        if not self._rounds.has_ended:
            self._work.mapped_moves += self._rounds.step()
            return
        share = _APPROXIMATE_MOVES_TO_MAPPED if self._error_goal.is_approximate else _GATE_MOVES_TO_MAPPED
        for search in self._over_gates:
            if search.counts.evaluations < share * self._work.mapped_moves and not search.counts.status:
                self._step_over_gates(search)
                return
        self._rounds.begin_next()
        for search in self._over_gates:
            self._rounds.enter(self._entering(covered(search.best, self._costs)))

    def advance(self, effort: int) -> None:
        """One step, whatever the effort, since none is long."""
        counts, before = self.counts, self._rank()
        if counts.evaluations >= counts.max_evaluations or counts.iterations >= counts.max_iterations:
            return
        if counts.loss == math.inf:
            counts.loss, self.progress.curve[0] = 0.0, (1, 0.0)
        self._step()
        best = self._rounds.best
        if self._rank() < before:
            self._work.improved_at = counts.evaluations
        patience = _LEAST_PATIENCE + _PATIENCE_PER_CELL_TO_THE_FOURTH * len(best.circuit) ** 4
        if not best.area or (self._may_give_up and counts.evaluations - self._work.improved_at > patience):
            counts.status = SOLVED if best.delay <= self.goal.max_delay else CONVERGED

    def _checked(self, found: Measured) -> dict[str, Any]:
        """The expression is made from the cells' functions, so its check is one of the mapped circuit."""
        circuit = found.circuit.as_circuit()
        expression, table = as_expression(circuit, XAIG), self._prepared.table
        entry = {"gates": len(circuit), "depth": circuit.depth, "expression": stored_text(expression)}
        entry |= checking.checked_errors(expression, table, number_of(self._task), self._error_goal)
        return entry | self._figures(found) | {"mapping": found.circuit.stored(self._technology)}

    def solution(self) -> dict[str, Any]:
        best, front = self._rounds.best, self._rounds.front
        extra = self._checked(best) | {"outputs": self._task.output_names, "first_mapping": self._figures(self._given)}
        if self.goal.wants_front:
            spread = np.linspace(0, len(front) - 1, _FRONT_ENTRIES).round().astype(int)
            extra["front"] = [self._checked(each) for i, each in enumerate(front) if i in spread or each is best]
        if self.goal.max_delay < math.inf:
            extra |= (
                {"max_depth": round(self.goal.max_delay)}
                if self._technology.lut
                else {"max_delay": self.goal.max_delay}
            )
        if isinstance(self._task, Netlist):
            extra |= self._task.stored()
        return {
            "solved": best.delay <= self.goal.max_delay,
            "loss": 0.0,
            "active_nodes": extra.get("luts", extra.get("cells")),
            "active_positions": [],
            "features": self._task.input_names,
            "expression": extra.pop("expression"),
            "genome": None,
            "extra": extra,
        }

    def arrays(self) -> dict[str, Array]:
        return {"work": self._work.base, "rounds": self._rounds.state.base, **self._episodes.arrays()}

    def state(self) -> dict[str, Array]:
        """Circuits change their size, so they are no live arrays."""
        state = super().state()
        for name, circuits in self._rounds.circuits().items():
            for i, (circuit, _, _) in enumerate(circuits):
                state[f"{name}.{i}.nodes"], state[f"{name}.{i}.outputs"] = circuit.nodes, circuit.outputs
        for i, search in enumerate(self._over_gates):
            state |= {f"gates{i}.{name}": array for name, array in search.state().items()}
        return state

    def restore(self, saved: dict[str, Array]) -> None:
        def circuits(name: str) -> list[Measured]:
            names = [key.removesuffix(".nodes") for key in saved if key.startswith(name) and key.endswith(".nodes")]
            inputs = len(self._task.input_names)
            found = (MappedCircuit.of(inputs, saved[f"{at}.nodes"], saved[f"{at}.outputs"]) for at in names)
            return [measured(each, self._costs) for each in found]

        for name, array in super().state().items():
            array[...] = saved[name]
        self._rounds.restore(circuits("front"), circuits("candidates"))
        for i, search in enumerate(self._over_gates):
            search.restore(
                {key.removeprefix(f"gates{i}."): saved[key] for key in saved if key.startswith(f"gates{i}.")}
            )

"""`es` with `mutation: semantic`. It rewires until the circuit is correct, and leaves any minimising to Single.

On a long table it works on a sample of rows, to which each round adds some that are wrong. A step then costs the same
however long the table is, and rare cases, such as a long carry, weigh enough to be mended. The circuit that is being
changed may get worse on the whole table, so the strategy's parent keeps the best one.
"""

from typing import Any

import numpy as np

from cgpcore.compiler.arrays import Array, record, scalars
from cgpcore.compiler.intrinsics import LANES, ones, splat, store, total
from cgpcore.compiler.jit import kernel
from cgpcore.compiler.rng import below
from cgpcore.expressions.functions import TWO_INPUT_GATES
from cgpcore.graph.genome import copy_of, list_active
from cgpcore.objectives.circuits.fitness import note_wrong_bits
from cgpcore.objectives.circuits.objective import CircuitObjective
from cgpcore.objectives.circuits.simulation import Quads, Simulator, errors, output_quad, quads_of, simulate
from cgpcore.runs.parts import Parts
from cgpcore.runs.settings import SettingError, Settings
from cgpcore.searches.evolution.es import EvolutionStrategy
from cgpcore.searches.evolution.options import levels_back
from cgpcore.searches.evolution.rewiring import new_workspace, rewire
from cgpcore.tasks.truth_table import TruthTable
from cgpcore.variation.mutation import single
from cgpcore.variation.operators import Mutation, OwnSearch
from cgpcore.variation.parent import new_parent, parent_arrays

MAX_NODES_TIMES_ROWS = 2**31
"""A pass over all rows cannot be interrupted, and beyond this would take longer than a time budget may overshoot."""

_LONGEST_WHOLE = 2048
_STEPS_A_ROUND, _ROWS_A_ROUND, _MOST_ROWS = 3000, 32, 4096
_ROUND = scalars("rows_added", "ends_at")


@kernel
def _find_errors(simulator: Simulator, table: Quads, wrong_rows: Array) -> int:
    """Set a bit for each row that has a wrong output, and count the wrong outputs."""
    genome, wrong = simulator.genome, 0
    simulator.listed.active = list_active(genome, simulator.order)
    for quad in range(len(table.inputs)):
        simulate(simulator, table, quad)
        rows = splat(np.uint64(0))
        for output in range(len(genome.genes) - genome.nodes_end):
            bits = errors(table, quad, output, output_quad(simulator, output))
            rows, wrong = rows | bits, wrong + total(ones(bits))
        store(wrong_rows, quad, rows)
    return wrong


class _OnAllRows(EvolutionStrategy):
    objective: CircuitObjective

    def __init__(self, task: TruthTable, settings: Settings, seed: int, parts: Parts) -> None:
        super().__init__(CircuitObjective, task, settings, seed, parts)
        self.fitness = self.objective.fitness
        self.space = new_workspace(self.parent, self.fitness)

    def evolve(self) -> None:
        if self.fitness.best["wrong"] > 0:
            self.rewire()
        else:
            super().evolve()

    def rewire(self) -> None:
        rewire(self.space, self.rng)


class _OnASample(_OnAllRows):
    def __init__(self, task: TruthTable, settings: Settings, seed: int, parts: Parts) -> None:
        super().__init__(task, settings, seed, parts)
        self._wrong_rows = np.zeros(LANES * len(self.fitness.table.inputs), np.uint64)
        self._rows, self._round = np.zeros(_MOST_ROWS, np.uint64), record(_ROUND)
        self._current = new_parent(copy_of(self.genome), parts.reorders[settings["reorder"]], settings)
        self._on_sample = self.fitness.replace(
            simulator=self.fitness.simulator.replace(genome=self._current.genome),
            progress=self.progress.replace(counts=record(self.counts.dtype), curve=self.progress.curve.copy()),
            best=record(self.fitness.best.dtype),
            minimize=True,
        )

    def rewire(self) -> None:
        if self._round["rows_added"] == 0:
            self._current.genome.genes[:], self._current.genome.uses[:] = self.genome.genes, self.genome.uses
            self._next_round()
        counts, own = self.counts, self._on_sample.progress.counts
        own.base[:] = counts.base
        own["max_iterations"] = min(counts["max_iterations"], self._round["ends_at"])
        rewire(self.space, self.rng)
        counts["iterations"], counts["evaluations"] = own["iterations"], own["evaluations"]
        if self._on_sample.best["wrong"] == 0 or counts["iterations"] == self._round["ends_at"]:
            self._next_round()

    def _next_round(self) -> None:
        wrong = _find_errors(self._on_sample.simulator, self.fitness.table, self._wrong_rows)
        if wrong < self.fitness.best["wrong"]:
            self.genome.genes[:], self.genome.uses[:] = self._current.genome.genes, self._current.genome.uses
            note_wrong_bits(self.fitness, wrong)
        if wrong:
            candidates = np.flatnonzero(np.unpackbits(self._wrong_rows.view(np.uint8), bitorder="little"))
            at = self._round["rows_added"] % _MOST_ROWS  # A full sample gives up its oldest rows.
            self._rows[at : at + _ROWS_A_ROUND] = [
                candidates[below(self.rng, len(candidates))] for _ in range(_ROWS_A_ROUND)
            ]
            self._round["rows_added"] += _ROWS_A_ROUND
            self._round["ends_at"] = self.counts["iterations"] + _STEPS_A_ROUND
            self._load_sample()

    def _load_sample(self) -> None:
        task, (word, bit) = self.objective.task, divmod(self._rows[: self._round["rows_added"]], 64)
        rows = [words[word] >> bit[:, None] & 1 == 1 for words in (task.inputs, task.outputs, task.care)]
        fitness = self._on_sample.replace(table=quads_of(TruthTable.from_rows(*rows)))
        self.space = new_workspace(self._current, fitness)
        fitness.best["wrong"] = _find_errors(fitness.simulator, fitness.table, np.zeros(_MOST_ROWS // 64, np.uint64))

    def own_arrays(self) -> dict[str, Array]:
        current = {f"current.{name}": array for name, array in parent_arrays(self._current).items()}
        return super().own_arrays() | current | {"rows": self._rows, "round": self._round.base}

    def restore(self, saved: dict[str, Array]) -> None:
        super().restore(saved)
        if self._round["rows_added"]:
            self._load_sample()


def _start(task: TruthTable, *arguments: Any) -> EvolutionStrategy:
    return (_OnASample if 64 * len(task.inputs) > _LONGEST_WHOLE else _OnAllRows)(task, *arguments)


def _check(task: TruthTable, settings: Settings, parts: Parts) -> None:
    if settings["nodes"] > (most := MAX_NODES_TIMES_ROWS // (64 * len(task.inputs))):
        raise SettingError("nodes", f"semantic mutation takes at most {most:,} on a table of this size")
    if not set(settings["functions"]) <= set(TWO_INPUT_GATES):
        raise SettingError("functions", f"semantic mutation takes only {', '.join(TWO_INPUT_GATES)}")
    if levels_back(settings):
        raise SettingError("levels_back", "semantic mutation may connect a wire to any earlier node; leave it out")


SEMANTIC = Mutation("semantic", single, own_search=OwnSearch(TruthTable.family, _start, _check))

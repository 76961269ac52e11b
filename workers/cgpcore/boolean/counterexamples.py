"""Semantic mutation on a long table: it works on a sample of rows, to which each round adds some that are wrong.

A step then costs the same however long the table is, and rare cases, such as a long carry, weigh enough to be mended.
The circuit that is being changed may get worse on the whole table, so the strategy's parent keeps the best one.
"""

from typing import TYPE_CHECKING

import numpy as np

from cgpcore.arrays import Array, record, scalars
from cgpcore.boolean.es import CircuitStrategy, Strategy
from cgpcore.boolean.semantic import Probe, new_probe, rewire, simulate
from cgpcore.intrinsics import LANES, both, differ, either, load, ones, splat, store, total
from cgpcore.jit import kernel
from cgpcore.rng import below
from cgpcore.search import Progress
from cgpcore.settings import Settings
from cgpcore.tasks import TruthTable
from cgpcore.variation.genome import list_active
from cgpcore.variation.strategy import copy_of, parent_arrays

if TYPE_CHECKING:
    from cgpcore.catalogue import Catalogue

LONGEST_WHOLE = 2048
"""A table of up to this many rows is worked on whole."""

_STEPS_A_ROUND, _ROWS_A_ROUND, _MOST_ROWS = 3000, 32, 4096
_ROUND = scalars("rows_added", "ends_at")


@kernel
def _find_errors(es: Strategy, probe: Probe, wrong_rows: Array) -> int:
    """Set a bit for each row that has a wrong output, and count the wrong outputs."""
    genome, values, wrong = es.parent.genome, es.brood.values, 0
    es.brood.cursor.active = list_active(genome, es.brood.order)
    for quad in range(len(probe.inputs)):
        simulate(es, probe, quad)
        rows = splat(np.uint64(0))
        for output in range(len(genome.genes) - genome.nodes_end):
            got = load(values, genome.genes[genome.nodes_end + output, 1])
            errors = both(differ(got, load(probe.outputs[quad], output)), load(probe.care[quad], output))
            rows, wrong = either(rows, errors), wrong + total(ones(errors))
        store(wrong_rows, quad, rows)
    return wrong


class SampledStrategy(CircuitStrategy):
    def __init__(self, task: TruthTable, settings: Settings, seed: int, catalogue: "Catalogue") -> None:
        super().__init__(task, settings, seed, catalogue)
        self._whole = self._sample = new_probe(task, len(self.genome.genes))
        self._wrong_rows = np.zeros(LANES * len(self._whole.inputs), np.uint64)
        self._rows, self._round = np.zeros(_MOST_ROWS, np.uint64), record(_ROUND)
        self._walker = self.es._replace(
            parent=copy_of(self.es.parent), status=record(self.es.status.dtype), minimize=True
        )
        self._on_sample = Progress(record(self.counts.dtype), self.progress.curve.copy())

    def evolve(self, effort: int) -> None:
        if self.es.status["wrong"] == 0:
            super().evolve(effort)
            return
        if self._round["rows_added"] == 0:
            genome = self._walker.parent.genome
            genome.genes[:], genome.uses[:] = self.genome.genes, self.genome.uses
            self._next_round()
        counts, own = self.counts, self._on_sample.counts
        own.base[:] = counts.base
        own["max_iterations"] = min(counts["max_iterations"], self._round["ends_at"])
        rewire(self._reorder, self._walker, self._sample, self._on_sample, self.rng, effort)
        counts["iterations"], counts["evaluations"] = own["iterations"], own["evaluations"]
        if self._walker.status["wrong"] == 0 or counts["iterations"] == self._round["ends_at"]:
            self._next_round()

    def _next_round(self) -> None:
        wrong = _find_errors(self._walker, self._whole, self._wrong_rows)
        if wrong < self.es.status["wrong"]:
            self.take_parent(self._walker.parent.genome.genes, wrong)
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
        task, (word, bit) = self._task, divmod(self._rows[: self._round["rows_added"]], 64)
        sample = [words[word] >> bit[:, None] & 1 == 1 for words in (task.inputs, task.outputs, task.care)]
        self._sample = new_probe(TruthTable.from_rows(*sample), len(self.genome.genes))
        self._walker.status["wrong"] = _find_errors(self._walker, self._sample, np.zeros(_MOST_ROWS // 64, np.uint64))

    def arrays(self) -> dict[str, Array]:
        walker = {f"walker.{name}": array for name, array in parent_arrays(self._walker.parent).items()}
        return super().arrays() | walker | {"rows": self._rows, "round": self._round.base}

    def restore(self, saved: dict[str, Array]) -> None:
        super().restore(saved)
        if self._round["rows_added"]:
            self._load_sample()

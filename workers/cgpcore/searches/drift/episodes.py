"""An episode: a short stretch of moves on one circuit, either on the whole table or in windows.

Its length is given as *work*, an estimate of nanoseconds from sizes alone, so that no clock decides a result.
"""

import copy
from collections.abc import Sequence
from typing import Any, NamedTuple

from cgpcore.circuits.circuit import Circuit
from cgpcore.circuits.goal import Goal
from cgpcore.circuits.libraries import GateLibrary
from cgpcore.circuits.specification import Specification, counting_inputs
from cgpcore.compiler.arrays import Array
from cgpcore.searches.drift.annealer import Annealer, Cooling, ErrorLimits, Timing, bytes_needed
from cgpcore.searches.drift.metered import Metered
from cgpcore.searches.drift.sample import SampledRows, every_row
from cgpcore.searches.drift.windows import Partition, Window

MOST_BYTES = 2**29
LONGEST_WORK = 30 * 10**6

_SLOW_MOVE, _VERY_SLOW_MOVE = 60_000, 400_000
_LEAVES = (8, 10, 12, 12, 14, 16)
_GATES_A_WINDOW = 150
_MOVES_A_GATE = 20
_WINDOW_TEMPERATURES = (0.4, 0.1)
_COVERED = 0.25
"""Once this share of the gates is in windows, what is left between them makes poor ones."""
_WORK_A_GATE_OF_PARTITION = 4000
_WORK_A_GATE_OF_WINDOW = 25_000
_LEAST_MOVES = 100


class Episode(NamedTuple):
    best: Circuit
    last: Circuit
    work: int


def work_of_move(gates: int, rows: SampledRows | None) -> int:
    return 800 + 25 * gates + (2 * gates * rows.sampled + 30 * rows.quads if rows else 0)


class Episodes(Metered):
    """Runs episodes on circuits of gates."""

    def __init__(
        self, rows: Specification | None, goal: Goal, rng: Array, counts: Any, bounds: Sequence[int] = ()
    ) -> None:
        super().__init__(rng, counts)
        self.rows, self._library = rows, goal.library
        self.sample = SampledRows.of(rows, goal.is_approximate, bounds) if rows else None
        self._annealer = Annealer(rng)

    def in_gates(self, library: GateLibrary) -> "Episodes":
        """Episodes in other gates, which share the sample, the generator and the counts with these."""
        other = copy.copy(self)
        other._library = library
        return other

    def fits_whole(self, circuit: Circuit) -> bool:
        return self.sample is not None and bytes_needed(circuit, self.sample) <= MOST_BYTES

    def share_of_windows(self, circuit: Circuit) -> float:
        """A move on the whole table sees more divisors and don't-cares, but is far slower if the table is large."""
        if not self.fits_whole(circuit):
            return 1.0
        work = work_of_move(len(circuit), self.sample)
        return 0.0 if work < _SLOW_MOVE else 0.3 if work < _VERY_SLOW_MOVE else 0.7

    def on_table(
        self,
        circuit: Circuit,
        work: int,
        temperatures: tuple[float, float],
        depth: int | None,
        limits: ErrorLimits | None = None,
    ) -> Episode:
        assert self.sample
        each = work_of_move(len(circuit), self.sample)
        schedule = Cooling(self._charged(max(_LEAST_MOVES, work // each)), *temperatures)
        timing = None if depth is None else Timing(0, depth)
        best, last = self._annealer.run(circuit, self.sample, self._library, schedule, timing, limits)
        self.sample.adapt(self._annealer.refuted / schedule.moves)
        return Episode(best, last, schedule.moves * each)

    def _improved(self, window: Window, rows: SampledRows, moves: int, time_budget: list[int] | None) -> Circuit:
        old, timing = window.circuit, None
        if time_budget:
            timing = Timing(*([time_budget[node] for node in nodes] for nodes in (window.leaves, window.roots)))
        schedule = Cooling(moves, *_WINDOW_TEMPERATURES)
        new, _ = self._annealer.run(old, rows, self._library, schedule, timing)
        inputs, true = counting_inputs(old.inputs), 2**2**old.inputs - 1
        if new.simulate(inputs, true) != old.simulate(inputs, true):
            raise RuntimeError("a window has changed its function; please report this as a fault of cgplab")
        return new

    def in_windows(self, circuit: Circuit, work: int, depth: int | None) -> Episode:
        random, spent = self.random(), 0
        partition = Partition(circuit, random)
        time_budget = None if depth is None else _time_budget(circuit, depth, random.random())
        while spent < max(work, _WORK_A_GATE_OF_PARTITION * len(circuit)) and partition.covered < _COVERED:
            if (window := partition.cut(random.choice(_LEAVES), _GATES_A_WINDOW)) is None:
                continue
            gates, rows = len(window.circuit), every_row(len(window.leaves))
            if not (moves := self._charged(_MOVES_A_GATE * gates)):
                break
            partition.replace(window, self._improved(window, rows, moves, time_budget))
            spent += moves * work_of_move(gates, rows) + _WORK_A_GATE_OF_WINDOW * gates
        joined = partition.joined()
        return Episode(joined, joined, max(spent, 1))

    def run(self, circuit: Circuit, work: int, temperatures: tuple[float, float], depth: int | None) -> Episode:
        if len(circuit) and self.random().random() < self.share_of_windows(circuit):
            return self.in_windows(circuit, work, depth)
        return self.on_table(circuit, work, temperatures, depth)


def _time_budget(circuit: Circuit, depth: int, share: float) -> list[int]:
    """Slack budgeting: a level for each node, this share of the way from its arrival time to its required time.

    Windows are changed side by side, so all must keep to one budget, and not spend the same slack twice.
    """
    levels = zip(circuit.levels, circuit.required_times(depth), strict=True)
    sixteenths = round(16 * share)
    return [arrival + sixteenths * max(0, required - arrival) // 16 for arrival, required in levels]

"""An episode: a short stretch of moves on a mapped circuit, either on its whole table or in one window."""

from random import Random
from typing import Any, NamedTuple

from cgpcore.circuits.specification import Specification
from cgpcore.compiler.arrays import Array
from cgpcore.searches.drift.annealer import Cooling
from cgpcore.searches.drift.episodes import LONGEST_WORK, MOST_BYTES
from cgpcore.searches.drift.mapped.annealer import Annealer, bytes_needed
from cgpcore.searches.drift.mapped.kernels.network import CostModel
from cgpcore.searches.drift.mapped.timing import Measured, Surroundings, figures_of, measured, network_of
from cgpcore.searches.drift.mapped.window import Window
from cgpcore.searches.drift.metered import Metered
from cgpcore.searches.drift.sample import SampledRows, every_row

LARGE = 400
"""A circuit with more cells has no time to cool as a whole, so each window is cooled, and kept if it is no worse."""

_SLOW_MOVE, _VERY_SLOW_MOVE = 40_000, 200_000
_LEAVES, _LEAVES_OF_LUTS = (8, 10, 12, 12, 14), (10, 12, 14, 14, 16)
_CELLS_A_WINDOW = 100
_MOVES_A_CELL = 40
_LEAST_MOVES = 50
_COLD = 0.02


class Episode(NamedTuple):
    best: Measured
    last: Measured
    moves: int


def _work_of_move(cells: int, rows: SampledRows) -> int:
    """Roughly in nanoseconds."""
    return 2000 + cells * (30 + 8 * rows.sampled) + 40 * rows.quads


class MappedEpisodes(Metered):
    """Runs episodes on circuits of cells or LUTs."""

    def __init__(self, rows: Specification | None, costs: CostModel, rng: Array, counts: Any, state: Any) -> None:
        """`state` has the `delay_price`, which lasts from one episode to the next."""
        super().__init__(rng, counts)
        self.costs, self._state = costs, state
        self.sample = SampledRows.of(rows, False) if rows else None
        self._annealer = Annealer(costs, rng)

    def _share_of_windows(self, given: Measured) -> float:
        if not self.sample or bytes_needed(given.circuit, self.sample) > MOST_BYTES:
            return 1.0
        work = _work_of_move(len(given.circuit), self.sample)
        return 0.0 if work < _SLOW_MOVE else 0.7 if work < _VERY_SLOW_MOVE else 0.95

    def _on_table(self, given: Measured, moves: int, temperature: float, required: float) -> Episode:
        assert self.sample
        circuit = given.circuit
        moves = self._charged(max(_LEAST_MOVES, min(moves, LONGEST_WORK // _work_of_move(len(circuit), self.sample))))
        schedule, around = Cooling(moves, temperature, temperature), Surroundings.of_whole(circuit, required)
        found = self._annealer.run(circuit, self.sample, around, schedule, self._state.delay_price)
        self._state.delay_price = found.delay_price
        self.sample.adapt(3 * found.refuted / moves)
        return Episode(measured(found.best, self.costs), measured(found.last, self.costs), moves)

    def _in_window(self, given: Measured, temperature: float, required: float, random: Random) -> Episode:
        around, is_large = Surroundings.of_whole(given.circuit, required), len(given.circuit) > LARGE
        network = network_of(given.circuit, self.costs, around)
        leaves = random.choice(_LEAVES_OF_LUTS if self.costs.lut else _LEAVES)
        window = Window(network, self._rng, leaves, _CELLS_A_WINDOW)
        moves = self._charged(max(_LEAST_MOVES, _MOVES_A_CELL * len(window.circuit)))
        if not window.circuit.inputs:
            return Episode(given, given, moves)
        rows, schedule = (
            every_row(window.circuit.inputs),
            Cooling(moves, temperature, _COLD if is_large else temperature),
        )
        found = self._annealer.run(window.circuit, rows, window.surroundings(), schedule, self._state.delay_price)
        self._state.delay_price = found.delay_price
        whole = window.replaced(found.best)
        after = network_of(whole, self.costs, around)
        best = figures_of(whole, after)
        if not is_large:
            return Episode(best, measured(window.replaced(found.last), self.costs), moves)
        kept = best if (after.figures.lateness, best.area) <= (network.figures.lateness, given.area) else given
        return Episode(kept, kept, moves)

    def run(self, given: Measured, moves: int, temperature: float, required: float) -> Episode:
        """About this many moves, or fewer if they would take long. The outputs are to arrive by the required time."""
        random = self.random()
        if not len(given.circuit):
            return Episode(given, given, self._charged(_LEAST_MOVES))
        if random.random() < self._share_of_windows(given):
            return self._in_window(given, temperature, required, random)
        return self._on_table(given, moves, temperature, required)

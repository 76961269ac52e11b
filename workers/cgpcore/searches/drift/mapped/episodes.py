"""An episode: a short stretch of moves on a mapped circuit, as a whole or in one window."""

from random import Random
from typing import Any, NamedTuple

from cgpcore.circuits.mapped import MappedCircuit
from cgpcore.circuits.specification import Specification
from cgpcore.compiler.arrays import Array
from cgpcore.searches.drift.annealer import Cooling
from cgpcore.searches.drift.episodes import LONGEST_WORK, MOST_BYTES
from cgpcore.searches.drift.mapped.annealer import Annealer, bytes_needed
from cgpcore.searches.drift.mapped.kernels.network import CostModel
from cgpcore.searches.drift.mapped.timing import Measured, Surroundings, figures_of, measured, network_of
from cgpcore.searches.drift.mapped.window import Window
from cgpcore.searches.drift.metered import Metered
from cgpcore.searches.drift.sample import SampledRows, every_row, random_rows

LARGE = 800
"""A circuit with more cells has no time to cool as a whole, so each window is cooled, and kept if it is no worse."""

_SLOW_MOVE, _VERY_SLOW_MOVE = 40_000, 200_000
_CELLS_A_WINDOW, _LUTS_A_WINDOW = (50, 100, 200), (25, 50, 100)
_COHESIONS = (2.0, 4.0, 7.0)
_SLOW_PROOFS, _VERY_SLOW_PROOFS = 0.5, 0.85
"""As shares of an episode."""
_MOST_OFTEN_WHOLE, _MOST_INPUTS_AS_A_WHOLE = 0.95, 2000
_MOST_LEAVES_FOR_A_TABLE = 12
_QUADS, _QUADS_OF_A_WINDOW = 16, 8
_MOVES_A_CELL = 40
_LEAST_MOVES, _MOST_MOVES = 50, 15_000
_HEAT_OF_LARGE, _COLD = 0.6, 0.02


class Episode(NamedTuple):
    best: Measured
    last: Measured
    moves: int


def _work_of_move(cells: int, rows: SampledRows) -> int:
    """Roughly in nanoseconds."""
    return 2000 + cells * (30 + 8 * rows.sampled) + 40 * rows.quads


def _chance(cost: float, high: float, very_high: float) -> float:
    return 1.0 if cost < high else 0.3 if cost < very_high else 0.05


class MappedEpisodes(Metered):
    """Runs episodes on circuits of cells or LUTs."""

    def __init__(
        self, rows: Specification | None, inputs: int, costs: CostModel, rng: Array, counts: Any, state: Any
    ) -> None:
        """`state` has what outlasts an episode: the annealer's prices, and the `share_of_proofs` in its time."""
        super().__init__(rng, counts)
        self.costs, self._state = costs, state
        self._table = SampledRows.of(rows, False) if rows else None
        self._random_rows = random_rows(inputs, _QUADS) if inputs <= _MOST_INPUTS_AS_A_WHOLE else None
        self._annealer = Annealer(costs, rng, state)

    def arrays(self) -> dict[str, Array]:
        both = {"table": self._table, "random": self._random_rows}
        return {f"{own}_{name}": array for own, rows in both.items() if rows for name, array in rows.arrays().items()}

    def _rows_for(self, circuit: MappedCircuit, random: Random) -> SampledRows | None:
        """Those for an episode on the whole circuit, or None for one in a window. A slow way is taken less often.

        Only the table has don't-cares. Random rows are fewer, but need proofs, which are slow in some arithmetic.
        """
        if self._table and bytes_needed(circuit, self._table) <= MOST_BYTES:
            work = _work_of_move(len(circuit), self._table)
            if random.random() < _chance(work, _SLOW_MOVE, _VERY_SLOW_MOVE):
                return self._table
        chance = _MOST_OFTEN_WHOLE * _chance(self._state.share_of_proofs, _SLOW_PROOFS, _VERY_SLOW_PROOFS)
        return self._random_rows if len(circuit) <= LARGE and random.random() < chance else None

    def _on_whole(self, given: Measured, rows: SampledRows, moves: int, temperature: float, required: float) -> Episode:
        circuit = given.circuit
        moves = self._charged(max(_LEAST_MOVES, min(moves, LONGEST_WORK // _work_of_move(len(circuit), rows))))
        schedule, around = Cooling(moves, temperature, temperature), Surroundings.of_whole(circuit, required)
        found = self._annealer.run(circuit, rows, around, schedule)
        rows.adapt(3 * found.refuted / max(1, found.moves))
        if not rows.has_all:
            self._state.share_of_proofs = 1 - found.moves / moves
        return Episode(measured(found.best, self.costs), measured(found.last, self.costs), moves)

    def _in_window(self, given: Measured, moves: int, temperature: float, required: float, random: Random) -> Episode:
        around, is_large = Surroundings.of_whole(given.circuit, required), len(given.circuit) > LARGE
        network = network_of(given.circuit, self.costs, around)
        size = random.choice(_LUTS_A_WINDOW if self.costs.lut else _CELLS_A_WINDOW)
        window = Window(network, self._rng, size, random.choice(_COHESIONS))
        moves_a_cell = max(_MOVES_A_CELL, moves // len(given.circuit) if is_large else 0)
        moves = self._charged(max(_LEAST_MOVES, min(_MOST_MOVES, moves_a_cell * len(window.circuit))))
        if not (leaves := window.circuit.inputs):
            return Episode(given, given, moves)
        rows = every_row(leaves) if leaves <= _MOST_LEAVES_FOR_A_TABLE else random_rows(leaves, _QUADS_OF_A_WINDOW)
        schedule = (
            Cooling(moves, _HEAT_OF_LARGE * temperature, _COLD)
            if is_large
            else Cooling(moves, temperature, temperature)
        )
        found = self._annealer.run(window.circuit, rows, window.surroundings(), schedule)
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
        if rows := self._rows_for(given.circuit, random):
            return self._on_whole(given, rows, moves, temperature, required)
        return self._in_window(given, moves, temperature, required, random)

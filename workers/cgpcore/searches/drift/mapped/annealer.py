"""One call of the annealing kernel, which takes a mapped circuit and gives the best and the last that it reached."""

from typing import Any, NamedTuple

import numpy as np

from cgpcore.circuits.cells import MOST_PINS
from cgpcore.circuits.mapped import MappedCircuit
from cgpcore.compiler.arrays import Array, aligned, record
from cgpcore.compiler.intrinsics import LANES
from cgpcore.searches.drift.annealer import Cooling
from cgpcore.searches.drift.mapped.kernels.annealing import anneal
from cgpcore.searches.drift.mapped.kernels.network import FIGURES, NEVER, REQUIRED, CostModel, Network
from cgpcore.searches.drift.mapped.kernels.solver import new_solver
from cgpcore.searches.drift.mapped.kernels.workspace import SCRATCH_COLUMNS, SPARES_FOR_A_FORM, STATE, Workspace
from cgpcore.searches.drift.mapped.timing import Surroundings, circuit_of, network_of
from cgpcore.searches.drift.sample import SampledRows


class Annealed(NamedTuple):
    best: MappedCircuit
    last: MappedCircuit
    refuted: int
    """The moves that were found on the sample, and failed on other rows."""
    moves: int
    """Those that were made, and did not give their place to a proof."""


def _spares(circuit: MappedCircuit) -> int:
    return 2 * SPARES_FOR_A_FORM + 8 + len(circuit) // 6


def bytes_needed(circuit: MappedCircuit, rows: SampledRows) -> int:
    return 16 * LANES * (rows.quads | 1) * (circuit.first_cell + len(circuit) + _spares(circuit))


def _twin(network: Network, is_timed: bool) -> Network:
    copies = {name: getattr(network, name).copy() for name in ("nodes", "order", "outputs", "times")}
    copies |= {"flat_nodes": copies["nodes"].ravel(), "flat_times": copies["times"].ravel()}
    return network.replace(figures=record(FIGURES), is_timed=is_timed, **copies)


class Annealer:
    def __init__(self, costs: CostModel, rng: Array, prices: Any) -> None:
        """`prices` has the `pin_price`, and the `delay_price`, which each run leaves as it came to be."""
        self._costs, self._rng, self._prices, self._values = costs, rng, prices, aligned(0, np.uint64)
        self._solver = new_solver(1)

    def _workspace(self, circuit: MappedCircuit, rows: SampledRows, around: Surroundings) -> Workspace:
        is_timed = bool(around.at_outputs[:, REQUIRED].min(initial=NEVER) < NEVER / 2)
        network = network_of(circuit, self._costs, around, is_timed, _spares(circuit))
        capacity, size, state = len(network.nodes), bytes_needed(circuit, rows) // 8, record(STATE)
        if len(self._values) < size:
            self._values = aligned(size, np.uint64)
        self._values[:size].reshape(capacity, -1)[: circuit.first_cell, : LANES * rows.quads] = rows.inputs
        if not rows.has_all and len(self._solver.gates) < 3 * capacity:
            self._solver = new_solver(4 * capacity)
        state.spares = _spares(circuit)
        lists = ("divisors", "tfo", "in_tfo", "listed", "stack", "fresh", "anchors")
        return Workspace(
            network=network,
            before=_twin(network, is_timed),
            best=_twin(network, False),
            state=state,
            rng=self._rng,
            values=self._values[:size],
            care=rows.outputs.ravel(),
            care_columns=len(rows.outputs),
            quads=rows.quads,
            sampled=rows.sampled,
            stride=rows.quads | 1,
            scratch=aligned(LANES * rows.sampled * SCRATCH_COLUMNS, np.uint64),
            near=np.zeros(MOST_PINS * (MOST_PINS + 1), np.int64),
            support=np.zeros(2 * MOST_PINS, np.int64),
            spare=np.arange(capacity)[::-1].copy(),
            stands_for=np.arange(capacity),
            has_all_rows=rows.has_all,
            solver=self._solver,
            variables=np.zeros(2 * capacity, np.int64),
            versions=np.zeros(3 * capacity, np.int64),
            **{name: np.zeros(capacity + 1, np.int64) for name in lists},
        )

    def run(self, circuit: MappedCircuit, rows: SampledRows, around: Surroundings, schedule: Cooling) -> Annealed:
        """The outputs of both results are the given circuit's on all rows that matter."""
        space = self._workspace(circuit, rows, around)
        space.divisors[: circuit.inputs] = np.arange(1, circuit.first_cell)
        space.state.delay_price, space.state.pin_price = self._prices.delay_price, self._prices.pin_price
        anneal(space, schedule.moves, float(schedule.first), (schedule.first - schedule.last) / max(1, schedule.moves))
        if space.state.refuted:
            rows.inputs[:] = space.values.reshape(len(space.network.nodes), -1)[
                : circuit.first_cell, : LANES * rows.quads
            ]
        last, now, best = circuit_of(space.network), space.network.figures, space.best.figures
        is_as_good = now.lateness <= best.lateness and now.area <= best.area + 1e-9 * best.area
        self._prices.delay_price, state = space.state.delay_price, space.state
        return Annealed(last if is_as_good else circuit_of(space.best), last, int(state.refuted), int(state.moves))

"""One call of the annealing kernel, which takes a circuit and gives the best and the last that its moves reached."""

from typing import NamedTuple

import numpy as np
from numba import types

from cgpcore.circuits.circuit import CODE, MAJ, MUX, Circuit
from cgpcore.circuits.libraries import GateLibrary
from cgpcore.circuits.number import Number
from cgpcore.compiler.arrays import Array, aligned, record
from cgpcore.compiler.intrinsics import LANES
from cgpcore.compiler.structs import Closure
from cgpcore.searches.drift.kernels import errors
from cgpcore.searches.drift.kernels.annealing import Extensions, absent, anneal
from cgpcore.searches.drift.kernels.timing import find_negative_slack, find_required_time
from cgpcore.searches.drift.kernels.wide_gates import find_wide_gate
from cgpcore.searches.drift.kernels.workspace import BEST, LAST, OUTPUTS_CARE, STATE, Workspace
from cgpcore.searches.drift.sample import SampledRows

_EXTENSION = types.float64()


class Cooling(NamedTuple):
    """A number of moves, over which the temperature goes in a straight line."""

    moves: int
    first: float
    last: float


class Timing(NamedTuple):
    """The inputs' arrival times and the outputs' required times, in levels. One number stands for all."""

    arrivals: list[int] | int
    required_times: list[int] | int


class ErrorLimits(NamedTuple):
    """The most error on a row, how much the sum over all rows may grow, and the price in gates of adding 1 to it."""

    worst: int
    left: int
    price: float
    number: Number
    halvings: int | None = None
    """How often the rows' own bounds in the sample are halved; None if it has none."""


def _capacity(circuit: Circuit) -> int:
    return circuit.first_gate + len(circuit) + len(circuit) // 4 + 32


def _stride(rows: SampledRows) -> int:
    """Odd, so that columns do not all fall on the same lines of the processor's cache."""
    return rows.quads | 1


def _table_columns(circuit: Circuit, rows: SampledRows) -> int:
    return max(len(circuit.outputs), len(rows.outputs))


def bytes_needed(circuit: Circuit, rows: SampledRows) -> int:
    return 8 * LANES * _stride(rows) * (2 * _capacity(circuit) + OUTPUTS_CARE + _table_columns(circuit, rows))


def _extensions(space: Workspace, library: GateLibrary, timed: bool, limits: ErrorLimits | None) -> Extensions:
    relax = exceeds = required = slack = wide = Closure(absent, space, _EXTENSION)
    if limits:
        number, bits = limits.number, len(limits.number.outputs)
        planes, left = aligned(LANES * (bits + 1), np.uint64), np.array([limits.left], np.int64)
        order = np.array([*number.outputs, *number.others(len(space.outputs))], np.int64)
        sign, worst = bits - 1 if number.is_signed else -1, min(limits.worst, 2**bits - 1)
        relative = (0, 0) if limits.halvings is None else (bits, limits.halvings)
        tolerance = errors.Tolerance(space, planes, order, bits, sign, worst, left, limits.price, *relative)
        relax, exceeds = (Closure(f, tolerance, _EXTENSION) for f in (errors.relax_care_set, errors.exceeds_bounds))
    if timed:
        required, slack = (Closure(each, space, _EXTENSION) for each in (find_required_time, find_negative_slack))
    if library.allowed & (1 << MUX | 1 << MAJ):
        wide = Closure(find_wide_gate, space, _EXTENSION)
    return Extensions(relax, exceeds, required, slack, wide)


class Annealer:
    def __init__(self, rng: Array) -> None:
        self.rng, self._values = rng, aligned(0, np.uint64)
        self.refuted = 0
        """The moves of the last call that were found on the sample, and failed on other rows."""

    def _columns(self, circuit: Circuit, rows: SampledRows) -> Array:
        """The memory is kept from call to call, since a large table's takes longer to get than to fill."""
        size = bytes_needed(circuit, rows) // 8
        if len(self._values) < size:
            self._values = aligned(size, np.uint64)
        columns = self._values[:size].reshape(-1, LANES * _stride(rows))
        columns[: circuit.first_gate, : LANES * rows.quads] = rows.inputs
        columns[-_table_columns(circuit, rows) :, : LANES * rows.quads] = rows.outputs
        return self._values[:size]

    def _workspace(self, circuit: Circuit, rows: SampledRows, library: GateLibrary, timing: Timing | None) -> Workspace:
        capacity, stride, first_gate = _capacity(circuit), _stride(rows), circuit.first_gate
        state, nodes = record(STATE), np.arange(capacity, dtype=np.uint32)
        state.nodes = first_gate + len(circuit)
        state.spares = capacity - state.nodes
        gates = np.zeros((capacity, CODE + 1), np.uint32)
        gates[first_gate : state.nodes] = circuit.gates
        uses = np.bincount(np.append(circuit.gates[:, :CODE], circuit.outputs) >> 1, minlength=capacity)
        uses[:first_gate] = 2**30
        levels, required_times = np.zeros(capacity, np.int64), np.full(len(circuit.outputs), 2**30)
        if timing:
            levels[1:first_gate], required_times[:] = timing
        return Workspace(
            state=state,
            rng=self.rng,
            first_gate=first_gate,
            gates=gates,
            outputs=circuit.outputs.copy(),
            order=nodes,
            spare=nodes[::-1].copy(),
            uses=uses,
            tfo=np.zeros(capacity, np.uint32),
            in_tfo=np.zeros(capacity, np.uint8),
            values=self._columns(circuit, rows),
            quads=rows.quads,
            sampled=rows.sampled,
            table_columns=_table_columns(circuit, rows),
            stride=stride,
            column=nodes * np.uint32(stride),
            scratch=2 * capacity * stride,
            allowed=library.allowed,
            free_inverters=library.free_inverters,
            levels=levels,
            required_times=required_times,
            literals=np.zeros((4, capacity), np.uint32),
            literal_counts=np.zeros(4, np.int64),
            probes=aligned(LANES * capacity, np.uint64),
            spots=np.zeros(rows.quads + 1, np.uint32),
            keys=np.zeros(capacity, np.uint64),
            buckets=np.zeros(4 << capacity.bit_length(), np.uint32),
            stack=np.zeros(capacity, np.int64),
            kept_gates=np.zeros((2, capacity, CODE + 1), np.uint32),
            kept_outputs=np.zeros((2, len(circuit.outputs)), np.uint32),
        )

    def run(
        self,
        circuit: Circuit,
        rows: SampledRows,
        library: GateLibrary,
        schedule: Cooling,
        timing: Timing | None = None,
        limits: ErrorLimits | None = None,
    ) -> tuple[Circuit, Circuit]:
        """The best circuit and the last. Without `limits` their outputs are the given one's on all rows that matter."""
        space = self._workspace(circuit, rows, library, timing)
        cooling = (schedule.first - schedule.last) / schedule.moves
        extensions = _extensions(space, library, timing is not None, limits)
        anneal(space, extensions, schedule.moves, float(schedule.first), cooling)
        if rows.sampled < rows.quads:
            columns = space.values.reshape(-1, LANES * space.stride)[:, : LANES * rows.quads]
            rows.inputs[:], rows.outputs[:] = columns[: circuit.first_gate], columns[-len(rows.outputs) :]
        self.refuted = int(space.state.refuted)
        best, last = (
            Circuit.of(circuit.inputs, space.kept_gates[which, circuit.first_gate : nodes], space.kept_outputs[which])
            for which, nodes in ((BEST, space.state.fewest), (LAST, space.state.nodes))
        )
        return last if len(last) == len(best) else best, last

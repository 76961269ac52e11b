"""A first mapping of a circuit of gates. In cells it takes one gate at a time, and the moves then merge them."""

from cgpcore.circuits.builder import rebuilt
from cgpcore.circuits.cells import CONSTANT, MOST_PINS
from cgpcore.circuits.circuit import AND, Circuit
from cgpcore.circuits.mapped import CELL, PINS, TABLE, MappedCircuit, node_of
from cgpcore.searches.drift.mapped.kernels.network import CostModel
from cgpcore.searches.drift.mapped.lut_mapping import as_luts

_FIRST, _SECOND, _TRUE = 0xAAAA, 0xCCCC, 0xFFFF


class _Cover:
    def __init__(self, circuit: Circuit, costs: CostModel) -> None:
        self._costs, self._first = costs, circuit.first_gate
        self.nodes: list[list[int]] = []
        self._made = {2 * node: node for node in range(1, self._first)}
        """For each literal that there is a signal for, its node."""

    def _add(self, cell: int, table: int, sources: list[int]) -> int:
        self.nodes.append(node_of(cell, table, sources))
        return self._first + len(self.nodes) - 1

    def _built(self, form: int, signals: list[int]) -> int:
        if form < MOST_PINS:
            return signals[form % len(signals)]
        line = self._costs.forms[form].tolist()
        return self._add(line[CELL], line[TABLE], [self._built(child, signals) for child in line[: line[PINS]]])

    def _function(self, table: int, signals: list[int]) -> int:
        return self._built(self._costs.cheapest[table], signals)

    def _area(self, table: int) -> float:
        form = self._costs.cheapest[table]
        return float(self._costs.form_areas[form]) if form >= 0 else float("inf")

    def signal(self, literal: int) -> int:
        if literal not in self._made and literal <= 1:
            self._made[literal] = self._add(CONSTANT, literal, [])
        elif literal not in self._made:
            self._made[literal] = self._function(_TRUE ^ _FIRST, [self._made[literal ^ 1]])
        return self._made[literal]

    def gate(self, node: int, a: int, b: int, code: int, wanted_sign: int) -> None:
        """Make the node or its complement, whichever is cheaper from the signals that there are."""
        flip_a, flip_b = int(a not in self._made), int(b not in self._made)
        x, y = _FIRST ^ _TRUE * flip_a, _SECOND ^ _TRUE * flip_b
        table = x & y if code == AND else x ^ y
        sign = min((wanted_sign, 1 - wanted_sign), key=lambda sign: self._area(table ^ _TRUE * sign))
        signals = [self._made[a ^ flip_a], self._made[b ^ flip_b]]
        self._made[2 * node + sign] = self._function(table ^ _TRUE * sign, signals)


def covered(circuit: Circuit, costs: CostModel) -> MappedCircuit:
    if costs.lut:
        return as_luts(circuit, costs.lut)
    has_xor = bool(costs.cheapest[_FIRST ^ _SECOND] >= 0)
    circuit = rebuilt(circuit, has_xor)
    cover, outputs = _Cover(circuit, costs), circuit.outputs.tolist()
    signs = {literal >> 1: literal & 1 for literal in outputs}
    for node, (a, b, _, code) in enumerate(circuit.gates.tolist(), circuit.first_gate):
        cover.gate(node, a, b, code, signs.get(node, 0))
    ends = [*map(cover.signal, outputs)]
    return MappedCircuit.of(circuit.inputs, cover.nodes, ends)


def with_buffered_ports(circuit: MappedCircuit, costs: CostModel) -> MappedCircuit:
    """An output that repeats an input or another output gets a buffer if the costs ask for that, as it does in ABC."""
    taken, outputs, buffers = set(range(circuit.first_cell)), circuit.outputs.tolist(), list[list[int]]()
    for i, node in enumerate(outputs if costs.buffers_ports else ()):
        if node in taken:
            outputs[i] = circuit.first_cell + len(circuit) + len(buffers)
            buffers.append(node_of(costs.buffer, _FIRST, [node]))
        elif circuit.nodes[node - circuit.first_cell, PINS]:
            taken.add(node)
    return MappedCircuit.of(circuit.inputs, [*circuit.nodes.tolist(), *buffers], outputs) if buffers else circuit

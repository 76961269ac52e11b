"""Building an XOR-AND-inverter graph (XAIG) gate by gate, with structural hashing so that no gate is made twice."""

import heapq
from collections.abc import Callable, Iterable, Sequence

from cgpcore.circuits.circuit import AND, MOST_GATES, MUX, NAND, NOT, OR, XOR, Circuit, Gate


class TooLargeError(Exception):
    """A circuit has passed the number of gates that its builder allows."""


class Builder:
    """Its methods take and return literals."""

    def __init__(self, inputs: int, limit: int = 10 * MOST_GATES, has_xor: bool = True) -> None:
        self.inputs = [2 * node for node in range(1, inputs + 1)]
        self.limit, self.has_xor = limit, has_xor
        self.levels = [0] * (inputs + 1)
        self._gates: dict[Gate, int] = {}
        self._definitions: list[Gate] = []

    def definition(self, node: int) -> Gate:
        return self._definitions[node - len(self.inputs) - 1]

    def verbatim(self, code: int, a: int, b: int = 0, c: int = 0) -> int:
        """This very gate of a `Circuit`, neither simplified nor taken apart."""
        if (literal := self._gates.get(gate := (a, b, c, code))) is None:
            if len(self._gates) >= self.limit:
                raise TooLargeError
            literal = self._gates[gate] = 2 * len(self.levels)
            self._definitions.append(gate)
            self.levels.append(1 + max(self.levels[a >> 1], self.levels[b >> 1], self.levels[c >> 1]))
        return literal

    def _gate(self, a: int, b: int, code: int) -> int:
        return self.verbatim(code, a, b) if a < b else self.verbatim(code, b, a)

    def and_(self, a: int, b: int) -> int:
        if a == 0 or b == 0 or a == b ^ 1:
            return 0
        return b if a in (1, b) else a if b == 1 else self._gate(a, b, AND)

    def or_(self, a: int, b: int) -> int:
        return self.and_(a ^ 1, b ^ 1) ^ 1

    def xor(self, a: int, b: int) -> int:
        if a <= 1 or b <= 1 or a >> 1 == b >> 1:
            return a ^ b
        if self.has_xor:
            return self._gate(a & ~1, b & ~1, XOR) ^ ((a ^ b) & 1)
        # Of the two ways to write it, take one that shares a gate, as a half adder's sum does with its carry.
        if any((*sorted(pair), 0, AND) in self._gates for pair in ((a, b ^ 1), (a ^ 1, b))):
            return self.or_(self.and_(a, b ^ 1), self.and_(a ^ 1, b))
        return self.and_(self.and_(a, b) ^ 1, self.or_(a, b))

    def mux(self, select: int, high: int, low: int) -> int:
        if high == low:
            return high
        if high == low ^ 1:
            return self.xor(select, low)
        if high == 1 or low == 1:
            return self.or_(select, low) if high == 1 else self.or_(select ^ 1, high)
        return self.or_(self.and_(select, high), self.and_(select ^ 1, low))

    def majority(self, a: int, b: int, c: int) -> int:
        return self.or_(self.and_(a, b), self.and_(c, self.or_(a, b)))

    def _tree(self, join: Callable[[int, int], int], literals: Iterable[int], of_none: int) -> int:
        """The two earliest signals are joined first, which gives the least depth."""
        waiting = sorted((self.levels[literal >> 1], literal) for literal in literals)
        while len(waiting) > 1:
            joined = join(heapq.heappop(waiting)[1], heapq.heappop(waiting)[1])
            heapq.heappush(waiting, (self.levels[joined >> 1], joined))
        return waiting[0][1] if waiting else of_none

    def all_of(self, literals: Iterable[int]) -> int:
        return self._tree(self.and_, literals, 1)

    def any_of(self, literals: Iterable[int]) -> int:
        return self._tree(self.or_, literals, 0)

    def gate(self, code: int, a: int = 0, b: int = 0, c: int = 0) -> int:
        """Any gate of a `Circuit`."""
        if code <= OR:
            value = self.and_(a, b) if code <= NAND else self.and_(a ^ 1, b ^ 1)
        elif code <= NOT:
            value = self.xor(a, b)
        else:
            value = self.mux(a, b, c) if code == MUX else self.majority(a, b, c)
        return value ^ (code & 1)

    def copy(self, circuit: Circuit, inputs: Sequence[int]) -> list[int]:
        """The outputs of a circuit that is fed with these literals."""
        nodes = [0, *inputs]
        for *sources, code in circuit.gates.tolist():
            nodes.append(self.gate(code, *(nodes[source >> 1] ^ (source & 1) for source in sources)))
        return [nodes[output >> 1] ^ (output & 1) for output in circuit.outputs.tolist()]

    def circuit(self, outputs: Sequence[int]) -> Circuit:
        return Circuit.of(len(self.inputs), self._definitions, outputs).pruned()


def rebuilt(circuit: Circuit, has_xor: bool) -> Circuit:
    """The same function in ANDs, and perhaps XORs, with free inverters."""
    builder = Builder(circuit.inputs, has_xor=has_xor)
    return builder.circuit(builder.copy(circuit, builder.inputs))

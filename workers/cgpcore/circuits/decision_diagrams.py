"""Binary decision diagrams (Bryant, 1986), which put a wide netlist into gates that cannot express every function.

With such gates a translation may be wrong, and a wide one cannot be checked row by row. Equal functions have the same
node in a diagram, so comparing nodes proves it.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress

from cgpcore.circuits.builder import Builder, TooLargeError, rebuilt
from cgpcore.circuits.circuit import AND, XOR, Circuit
from cgpcore.circuits.libraries import GateLibrary

_MOST_STEPS = 1_000_000


class _Diagram:
    """Nodes 0 and 1 are the constants. An input is the nearer to the roots, the later the circuit first reads it."""

    def __init__(self, circuit: Circuit) -> None:
        read = (node for sources in circuit.sources() for node in sources if 0 < node < circuit.first_gate)
        self._order = list(dict.fromkeys([*read, *range(1, circuit.first_gate)]))
        self._nodes = [(-1, 0, 0), (-1, 1, 1)]
        """The rank of each one's input, and its nodes for that input's values 0 and 1."""
        self._numbers: dict[tuple[int, int, int], int] = {}
        self._results: dict[tuple[int, int, int], int] = {}

    def _node(self, rank: int, low: int, high: int) -> int:
        if low == high:
            return low
        if (key := (rank, low, high)) not in self._numbers:
            self._numbers[key] = len(self._nodes)
            self._nodes.append(key)
        return self._numbers[key]

    def _apply(self, code: int, a: int, b: int) -> int:
        a, b = sorted((a, b))
        if a == b:
            return a if code == AND else 0
        if a == 0 or (a == 1 and code == AND):
            return 0 if a == 0 and code == AND else b
        if (key := (code, a, b)) not in self._results:
            if len(self._results) > _MOST_STEPS:
                raise TooLargeError
            rank = max(self._nodes[a][0], self._nodes[b][0])
            x, y = (self._nodes[each][1:] if self._nodes[each][0] == rank else (each, each) for each in (a, b))
            self._results[key] = self._node(rank, self._apply(code, x[0], y[0]), self._apply(code, x[1], y[1]))
        return self._results[key]

    def roots(self, circuit: Circuit) -> list[int]:
        """The node of each output."""
        circuit = rebuilt(circuit, has_xor=True)
        nodes = {0: 0} | {node: self._node(rank, 0, 1) for rank, node in enumerate(self._order)}

        def of(literal: int) -> int:
            return self._apply(XOR, nodes[literal >> 1], literal & 1)

        for node, (a, b, _, code) in enumerate(circuit.gates.tolist(), circuit.first_gate):
            nodes[node] = self._apply(code, of(a), of(b))
        return [of(literal) for literal in circuit.outputs.tolist()]

    def circuit(self, roots: list[int], expand: Callable[[Builder, int, int, int], int]) -> Circuit:
        """`expand` makes a node from the literals of its input and of its low and high nodes."""
        builder, literals = Builder(len(self._order)), [0, 1]
        for rank, low, high in self._nodes[2 : max(roots) + 1]:
            literals.append(expand(builder, 2 * self._order[rank], literals[low], literals[high]))
        return builder.circuit([literals[root] for root in roots])


def _as_monotone(builder: Builder, signal: int, low: int, high: int) -> int:
    return builder.or_(low, builder.and_(signal, high))


def _as_parity(builder: Builder, signal: int, low: int, high: int) -> int:
    return builder.xor(signal, low)


def _translations(circuit: Circuit, diagram: _Diagram, roots: list[int]) -> Iterator[Circuit]:
    yield circuit
    yield diagram.circuit(roots, _as_monotone)
    yield diagram.circuit(roots, _as_parity)


def proved_translation(circuit: Circuit, library: GateLibrary) -> Circuit | None:
    """The same function in these gates. None if it is neither monotone nor a parity, or its diagram is too large."""
    with suppress(TooLargeError, RecursionError):
        diagram = _Diagram(circuit)
        roots = diagram.roots(circuit)
        mapped = map(library.mapped, _translations(circuit, diagram, roots))
        return next((each for each in mapped if diagram.roots(each) == roots), None)
    return None

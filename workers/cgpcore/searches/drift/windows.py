"""Windowing: a large circuit is improved in parts with so few inputs that each has a small truth table."""

import heapq
from collections import Counter
from random import Random
from typing import NamedTuple

import numpy as np

from cgpcore.circuits.circuit import CODE, Circuit

_MOST_READERS = 24
_FANOUT_PENALTY = 0.3


class Window(NamedTuple):
    """The nodes that it reads, the nodes of its gates that are read from outside, and itself as a circuit."""

    leaves: list[int]
    roots: list[int]
    circuit: Circuit


class Partition:
    """Cuts windows that share no gate out of a circuit, and then puts all their replacements in at once."""

    def __init__(self, circuit: Circuit, random: Random) -> None:
        self._circuit, self._random = circuit, random
        first, nodes = circuit.first_gate, circuit.first_gate + len(circuit)
        sources = (circuit.gates[:, :CODE] >> 1).ravel()
        self._sources = [(0, 0, 0)] * first + circuit.sources()
        self._readers = (first + np.argsort(sources, kind="stable") // CODE).tolist()
        self._first_reader = [0, *np.cumsum(np.bincount(sources, minlength=nodes)).tolist()]
        self._outputs = set((circuit.outputs >> 1).tolist())
        self._taken = set(range(first))
        self._new_gates: list[list[int]] = []
        self._places = list(range(0, 2 * nodes, 2))
        """Sorted by these, every node comes after those that it reads."""
        self._replaced: dict[int, int] = {}

    def _neighbours(self, node: int) -> list[int]:
        """The node's own gate, and some of those that read it."""
        start, end = self._first_reader[node], self._first_reader[node + 1]
        if end - start > _MOST_READERS:
            return [node, *(self._readers[i] for i in self._random.sample(range(start, end), _MOST_READERS))]
        return [node, *self._readers[start:end]]

    def _grown(self, seed: int, most_leaves: int, most_gates: int) -> tuple[set[int], set[int]]:
        """The gates and the leaves. It always takes in a neighbour that adds the fewest leaves.

        A gate that only shares a leaf with the window must add none, or the window would scatter.
        """
        gates, signals, waiting = set[int](), {0}, [(0.0, seed)]
        sources, taken, draw = self._sources, self._taken, self._random.random
        while waiting and len(gates) < most_gates:
            gate = heapq.heappop(waiting)[1]
            new = {gate, *sources[gate]} - signals
            if gate in taken or len(signals) + len(new) - len(gates) - 2 > most_leaves:
                continue
            gates.add(gate)
            taken.add(gate)
            signals |= new
            for node in sorted({gate, *new}):
                for other in self._neighbours(node):
                    if other not in taken:
                        a, b, c = sources[other]
                        added = 3 - (other in signals) - (a in signals) - (b in signals) - (c in signals)
                        if added <= 0 or other == node or node == gate:
                            penalty = _FANOUT_PENALTY * (added > 0 and other != node)
                            heapq.heappush(waiting, (added + penalty + draw(), other))
        return gates, signals - gates - {0}

    @property
    def covered(self) -> float:
        """The share of the gates that are in windows."""
        return (len(self._taken) - self._circuit.first_gate) / len(self._circuit) if len(self._circuit) else 1.0

    def cut(self, most_leaves: int, most_gates: int) -> Window | None:
        """Around a random gate, unless another window has that gate."""
        circuit = self._circuit
        seed = circuit.first_gate + self._random.randrange(len(circuit))
        if seed in self._taken:
            return None
        gates, leaves = map(sorted, self._grown(seed, most_leaves, most_gates))
        number = {node: 2 * i for i, node in enumerate([0, *leaves, *gates])}
        inside = Counter(source for gate in gates for source in self._sources[gate])
        readers = self._first_reader
        roots = [gate for gate in gates if gate in self._outputs or inside[gate] < readers[gate + 1] - readers[gate]]
        lines = circuit.gates[np.array(gates) - circuit.first_gate].tolist()
        own = [[*(number[literal >> 1] + (literal & 1) for literal in line[:CODE]), line[CODE]] for line in lines]
        return Window(leaves, roots, Circuit.of(len(leaves), own, [number[root] for root in roots]))

    def replace(self, window: Window, better: Circuit) -> None:
        """It is passed over if a root now reads a leaf that comes after it, since that leaf might read the root."""
        lines, outputs, start = better.gates.tolist(), better.outputs.tolist(), len(self._places)
        nodes = [0, *window.leaves, *range(start, start + len(lines))]
        last_leaf = [0, *window.leaves]
        for a, b, c, _ in lines:
            last_leaf.append(max(last_leaf[a >> 1], last_leaf[b >> 1], last_leaf[c >> 1]))
        if any(last_leaf[output >> 1] >= root for output, root in zip(outputs, window.roots, strict=True)):
            return
        self._places += [2 * leaf + 1 for leaf in last_leaf[better.first_gate :]]
        self._new_gates += [
            [*(2 * nodes[each >> 1] + (each & 1) for each in line[:CODE]), line[CODE]] for line in lines
        ]
        for output, root in zip(outputs, window.roots, strict=True):
            self._replaced[root] = 2 * nodes[output >> 1] + (output & 1)

    def joined(self) -> Circuit:
        circuit, stands_for = self._circuit, 2 * np.arange(len(self._places), dtype=np.uint32)
        for root, literal in sorted(self._replaced.items()):  # A root may have become a wire from an earlier one.
            stands_for[root] = stands_for[literal >> 1] ^ (literal & 1)
        gates = np.concatenate([circuit.gates, np.array(self._new_gates, np.uint32).reshape(-1, CODE + 1)])
        gates[:, :CODE] = stands_for[gates[:, :CODE] >> 1] ^ (gates[:, :CODE] & 1)
        whole = Circuit(circuit.inputs, gates, stands_for[circuit.outputs >> 1] ^ (circuit.outputs & 1))
        order = np.argsort(self._places[circuit.first_gate :], kind="stable")
        return whole.renumbered(circuit.first_gate + order).pruned()

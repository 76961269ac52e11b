"""A circuit as arrays: `gates` is gates × 4, three literals and a code, and `outputs` has a literal for each output.

Node 0 is the constant 0, the inputs follow, and then come the gates in topological order. As in AIGER, a *literal* is
twice a node's number, plus 1 if the node is read inverted. So the literals 0 and 1 are the two constants.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cgpcore.compiler.arrays import Array

MOST_GATES = 100_000

# The lowest bit of a code inverts the gate's output. NOR and OR are AND and NAND with both inputs inverted, and WIRE
# and NOT are XOR and XNOR with a second input of 0.
AND, NAND, NOR, OR, XOR, XNOR, WIRE, NOT, MUX, _, MAJ = range(11)
CODES = {"and": AND, "or": OR, "nand": NAND, "nor": NOR, "xor": XOR, "xnor": XNOR, "not": NOT, "mux": MUX, "maj": MAJ}
CODE = 3
"""The column of a gate's code. The columns before it have the literals that it reads, or 0."""

Gate = tuple[int, int, int, int]


@dataclass(frozen=True, eq=False)
class Circuit:
    inputs: int
    gates: Array
    outputs: Array

    @classmethod
    def of(cls, inputs: int, gates: Sequence[Sequence[int]] | Array, outputs: Sequence[int] | Array) -> "Circuit":
        return cls(inputs, np.array(gates, np.uint32).reshape(-1, CODE + 1), np.array(outputs, np.uint32))

    def __len__(self) -> int:
        return len(self.gates)

    @property
    def first_gate(self) -> int:
        return self.inputs + 1

    def sources(self) -> list[tuple[int, int, int]]:
        """The nodes that each gate reads. As tuples of numbers they soon cease to burden the garbage collector."""
        return list(zip(*(self.gates[:, :CODE] >> 1).T.tolist(), strict=True))

    @cached_property
    def levels(self) -> list[int]:
        """For each node, the gates on the longest path to it."""
        levels = [0] * self.first_gate
        for a, b, c in self.sources():
            levels.append(1 + max(levels[a], levels[b], levels[c]))
        return levels

    @property
    def depth(self) -> int:
        return max(self.levels[node] for node in (self.outputs >> 1).tolist())

    def required_times(self, depth: int) -> list[int]:
        """For each node, the highest level that it could have in a circuit of this depth."""
        required = [depth] * (self.first_gate + len(self))
        for node, sources in zip(range(len(required))[::-1], self.sources()[::-1], strict=False):
            for source in sources:
                required[source] = min(required[source], required[node] - 1)
        return required

    def renumbered(self, nodes: Array) -> "Circuit":
        """With only the gates that have these numbers, in this order."""
        number = np.arange(self.first_gate + len(self), dtype=np.uint32)
        number[nodes] = self.first_gate + np.arange(len(nodes))
        gates = self.gates[nodes - self.first_gate]
        gates[:, :CODE] = 2 * number[gates[:, :CODE] >> 1] + (gates[:, :CODE] & 1)
        return Circuit(self.inputs, gates, 2 * number[self.outputs >> 1] + (self.outputs & 1))

    def pruned(self) -> "Circuit":
        """Without the gates that no output depends on."""
        sources = self.gates[:, :CODE] >> 1
        uses = np.bincount(np.append(sources, self.outputs >> 1), minlength=self.first_gate + len(self))
        unused = (self.first_gate + np.flatnonzero(uses[self.first_gate :] == 0)).tolist()
        while unused:
            for source in sources[unused.pop() - self.first_gate].tolist():
                uses[source] -= 1
                if uses[source] == 0 and source >= self.first_gate:
                    unused.append(source)
        return self.renumbered(self.first_gate + np.flatnonzero(uses[self.first_gate :]))

    def simulate(self, inputs: Sequence[int], true: int) -> list[int]:
        """Each signal is a whole number with a bit for each row, and `true` has all of those bits."""
        literals = [0, true]
        for value in inputs:
            literals += value, value ^ true
        for first, second, third, code in zip(*self.gates.T.tolist(), strict=True):
            a, b = literals[first], literals[second]
            if code <= OR:
                value = a & b if code <= NAND else (a | b) ^ true
            elif code <= NOT:
                value = a ^ b
            elif code == MUX:
                value = a & b | literals[first ^ 1] & literals[third]
            else:
                value = a & b | literals[third] & (a | b)
            literals += (value ^ true, value) if code & 1 else (value, value ^ true)
        return [literals[output] for output in self.outputs.tolist()]

"""The sets of gates that a circuit may be made of, and technology mapping into one, gate by gate."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cgpcore.circuits.builder import rebuilt
from cgpcore.circuits.circuit import AND, CODE, CODES, MAJ, MUX, NAND, NOR, NOT, OR, WIRE, XNOR, XOR, Circuit, Gate

FREE_INVERTERS = {"aig": ("and", "nand"), "xaig": ("and", "nand", "xor", "xnor")}


@dataclass(frozen=True)
class GateLibrary:
    """Unless inverters are free, a gate reads no inverted literal but the constant 1, and NOT is a gate like others."""

    codes: frozenset[int]
    free_inverters: bool

    @classmethod
    def named(cls, names: Sequence[str]) -> "GateLibrary":
        free = FREE_INVERTERS.get(names[0])
        return cls(frozenset(CODES[name] for name in free or names), bool(free))

    @property
    def has_xor(self) -> bool:
        return bool(self.codes & {XOR, XNOR})

    @property
    def has_and(self) -> bool:
        return bool(self.codes - {XOR, XNOR, NOT})

    def inverter(self, literal: int) -> Gate | None:
        """One of its gates that inverts the literal."""
        ways = [(literal, 0, 0, NOT), (literal, literal, 0, NAND), (literal, literal, 0, NOR)]
        ways += [(literal, 1, 0, XOR), (literal, 0, 0, XNOR), (literal, 0, 1, MUX)]
        return next((gate for gate in ways if gate[CODE] in self.codes), None)

    @cached_property
    def allowed(self) -> int:
        """A bit for each code that the search may use. NOT stands for whichever gate is the `inverter`."""
        return sum(1 << code for code in self.codes | {WIRE} | ({NOT} if self.inverter(0) else set()))

    @property
    def is_complete(self) -> bool:
        """Whether every function has a circuit of these gates and the two constants."""
        return self.has_and and self.inverter(0) is not None

    def has(self, circuit: Circuit) -> bool:
        """Whether the circuit is made of these gates, with no free inverter."""
        literals = np.append(circuit.gates[:, :CODE], circuit.outputs)
        codes = np.unique(circuit.gates[:, CODE]).tolist()
        return all(self.allowed >> code & 1 for code in codes) and not (literals[literals > 1] & 1).any()

    def mapped(self, circuit: Circuit) -> Circuit:
        """The circuit in these gates. Unless they are complete the result may be wrong, so check it."""
        if self.free_inverters:
            return rebuilt(circuit, self.has_xor)
        return circuit if self.has(circuit) else _Mapper(self, rebuilt(circuit, self.has_xor)).circuit()

    def mapped_shallow(self, circuit: Circuit) -> Circuit:
        """Like `mapped`, but an inverter after a gate becomes that gate's opposite where there is one: a level less."""
        circuit = self.mapped(circuit)
        gates, first = circuit.gates.tolist(), circuit.first_gate
        for gate in gates:
            if gate[CODE] == NOT and gate[0] >> 1 >= first:
                *sources, code = gates[(gate[0] >> 1) - first]
                if code ^ 1 in self.codes:
                    gate[:] = *sources, code ^ 1
        return Circuit.of(circuit.inputs, gates, circuit.outputs).pruned()


XAIG = GateLibrary.named(["xaig"])


class _Mapper:
    """Makes each node of an XAIG, or its complement or both, in a library whose inverters count."""

    def __init__(self, library: GateLibrary, source: Circuit) -> None:
        self._library, self._source = library, source
        self._gates: list[Gate] = []
        self._made = {literal: literal for literal in (1, *range(0, 2 * source.first_gate, 2))}

    def _add(self, gate: Gate) -> int:
        self._gates.append(gate)
        return 2 * (self._source.inputs + len(self._gates))

    def _get(self, literal: int) -> int:
        """With no inverter, an inverted input is taken as 1. That keeps a monotone function's usual circuits right."""
        if literal not in self._made:
            inverts = self._library.inverter(0)
            self._made[literal] = self._add((self._made[literal ^ 1], 0, 0, NOT)) if inverts else 1
        return self._made[literal]

    def _ways(self, a: int, b: int, code: int) -> list[tuple[int, Gate]]:
        """Gates that give a node, each with 1 if it gives the complement."""
        if code == XOR:
            flips = [(i, j, each) for i in (0, 1) for j in (0, 1) for each in (XOR, XNOR)]
            ways = [(i ^ j ^ (each & 1), (a ^ i, b ^ j, 0, each)) for i, j, each in flips]
        else:
            ways = [(each & 1, (a ^ each >> 1, b ^ each >> 1, 0, each)) for each in (AND, NAND, NOR, OR)]
            ways += [(0, (a, b, 0, MAJ)), (1, (a ^ 1, b ^ 1, 1, MAJ))]
            for x, y in ((a, b), (b, a)):
                ways += [(0, (x, y, 0, MUX)), (0, (x ^ 1, 0, y, MUX)), (1, (x, y ^ 1, 1, MUX))]
        return [way for way in ways if way[1][CODE] in self._library.codes]

    def _wanted(self) -> list[int]:
        """For each literal, how many readers would like it. An AND is content with two inputs of the same sign."""
        wanted = [0] * (2 * (self._source.first_gate + len(self._source)))
        for literal in self._source.outputs.tolist():
            wanted[literal] += 2
        for a, b, _, code in self._source.gates.tolist():
            if code == AND:
                sign = min(a, b) & 1 if min(a, b) < 2 * self._source.first_gate else 0
                wanted[a ^ sign] += 1
                wanted[b ^ sign] += 1
        return wanted

    def circuit(self) -> Circuit:
        source, made, wanted = self._source, self._made, self._wanted()
        can_invert = self._library.inverter(0) is not None
        for node, (a, b, _, code) in enumerate(source.gates.tolist(), source.first_gate):
            ways = self._ways(a, b, code)
            ways.sort(key=lambda way: (sum(each not in made for each in way[1][:CODE]), -wanted[2 * node + way[0]]))
            for sign, (x, y, z, chosen) in ways[: 1 if can_invert else None]:
                if 2 * node + sign not in made:
                    made[2 * node + sign] = self._add((self._get(x), self._get(y), self._get(z), chosen))
            if not ways:
                made[2 * node] = 0
        outputs = [self._get(literal) for literal in source.outputs.tolist()]
        return Circuit.of(source.inputs, self._gates, outputs).pruned()

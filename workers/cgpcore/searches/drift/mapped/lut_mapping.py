"""A first mapping of a circuit of gates to LUTs, by priority cuts and area flow (Mishchenko et al. 2007).

A *cut* of a gate is a set of nodes that determine it. A node's *area flow* is the LUTs that it needs, shared evenly
among its readers.
"""

from collections import Counter
from itertools import product

from cgpcore.circuits.builder import rebuilt
from cgpcore.circuits.cells import CONSTANT, LUT
from cgpcore.circuits.circuit import AND, Circuit
from cgpcore.circuits.mapped import MappedCircuit, node_of
from cgpcore.circuits.specification import counting_inputs

_CUTS_A_GATE = 4


def _best_cuts(circuit: Circuit, pins: int) -> dict[int, list[int]]:
    sources = [(a >> 1, b >> 1) for a, b, _, _ in circuit.gates.tolist()]
    readers = Counter([*(node for pair in sources for node in pair), *(circuit.outputs >> 1).tolist()])
    cuts, flows = [[frozenset([node])] for node in range(circuit.first_gate)], [0.0] * circuit.first_gate
    for node, (a, b) in enumerate(sources, circuit.first_gate):
        unions = dict.fromkeys(first | second for first, second in product(cuts[a], cuts[b]))
        ranked = sorted(
            ((1 + sum(flows[leaf] for leaf in sorted(cut)), len(cut), cut) for cut in unions if len(cut) <= pins),
            key=lambda each: each[:2],
        )
        cuts.append([*(cut for _, _, cut in ranked[:_CUTS_A_GATE]), frozenset([node])])
        flows.append(ranked[0][0] / max(1, readers[node]))
    return {node: sorted(own[0]) for node, own in enumerate(cuts)}


def as_luts(circuit: Circuit, pins: int) -> MappedCircuit:
    """Every gate gets a LUT, but only those at the leaves of the chosen cuts are read."""
    circuit = rebuilt(circuit, has_xor=True)
    gates, first, cuts = circuit.gates.tolist(), circuit.first_gate, _best_cuts(circuit, pins)

    def table_of(literal: int, tables: dict[int, int]) -> int:
        if (node := literal >> 1) not in tables:
            a, b, _, code = gates[node - first]
            x, y = table_of(a, tables), table_of(b, tables)
            tables[node] = x & y if code == AND else x ^ y
        return tables[node] ^ -(literal & 1)

    def lut(literal: int) -> list[int]:
        if literal <= 1:
            return node_of(CONSTANT, literal, [])
        leaves = cuts[literal >> 1]
        return node_of(LUT, table_of(literal, dict(zip(leaves, counting_inputs(len(leaves)), strict=True))), leaves)

    outputs = circuit.outputs.tolist()
    others = list(dict.fromkeys(literal for literal in outputs if literal & 1 or literal == 0))
    literals = [*range(2 * first, 2 * (first + len(gates)), 2), *others]
    numbers = {literal: node for node, literal in enumerate(literals, first)}
    return MappedCircuit.of(circuit.inputs, [*map(lut, literals)], [numbers.get(each, each >> 1) for each in outputs])

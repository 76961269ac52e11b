"""Finding the XORs of a netlist, also those that it writes as three ANDs."""

from cgpcore.circuits.builder import Builder, rebuilt
from cgpcore.circuits.circuit import AND, Circuit


def _hidden_xor(builder: Builder, a: int, b: int) -> int | None:
    """The AND of these two literals as one XOR, if they are ~(x & y) and ~(~x & ~y)."""
    if a & b & 1 and min(a, b) >> 1 > len(builder.inputs):
        (x, y, _, first), (u, v, _, second) = builder.definition(a >> 1), builder.definition(b >> 1)
        if first == second == AND and (u, v) == (x ^ 1, y ^ 1):
            return builder.xor(x, y)
    return None


def with_xors(circuit: Circuit) -> Circuit:
    """The same function as an XAIG."""
    circuit, builder = rebuilt(circuit, has_xor=True), Builder(circuit.inputs)
    nodes = [0, *builder.inputs]
    for first, second, _, code in circuit.gates.tolist():
        a, b = nodes[first >> 1] ^ (first & 1), nodes[second >> 1] ^ (second & 1)
        hidden = _hidden_xor(builder, a, b) if code == AND else None
        nodes.append(builder.gate(code, a, b) if hidden is None else hidden)
    return builder.circuit([nodes[output >> 1] ^ (output & 1) for output in circuit.outputs.tolist()])

"""A circuit as an and-inverter graph in the AIGER format. An XOR becomes three ANDs."""

from collections.abc import Sequence

from cgpcore.circuits.builder import rebuilt
from cgpcore.circuits.expressions import as_circuit
from cgpcore.expressions.expression import Expression
from cgplab.models.export.names import output_names, printable
from cgplab.models.export.netlists import require_circuit


def _difference(value: int) -> bytes:
    """Seven bits to a byte, lowest first. The eighth says that more follow."""
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + _difference(value >> 7)


def _lines(*lines: object) -> bytes:
    return "".join(f"{line}\n" for line in lines).encode()


def aiger(
    expression: Expression, features: Sequence[str], outputs: Sequence[str], comment: str | None, binary: bool
) -> bytes:
    require_circuit(expression)
    circuit = rebuilt(as_circuit(expression), has_xor=False)
    counts = f"{circuit.inputs + len(circuit)} {circuit.inputs} 0 {len(circuit.outputs)} {len(circuit)}"
    gates = [(2 * node, b, a) for node, (a, b, _, _) in enumerate(circuit.gates.tolist(), circuit.first_gate)]
    if binary:
        body = _lines(f"aig {counts}", *circuit.outputs)
        body += b"".join(_difference(own - high) + _difference(high - low) for own, high, low in gates)
    else:
        inputs = range(2, 2 * circuit.first_gate, 2)
        body = _lines(f"aag {counts}", *inputs, *circuit.outputs, *(" ".join(map(str, gate)) for gate in gates))
    named = ("i", features), ("o", output_names(expression, outputs))
    symbols = (f"{kind}{i} {printable(name)}" for kind, names in named for i, name in enumerate(names))
    return body + _lines(*symbols, *(("c", comment) if comment else ()))

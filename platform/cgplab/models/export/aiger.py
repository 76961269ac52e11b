"""A circuit as an and-inverter graph in the AIGER format. An XOR becomes three ANDs."""

from collections.abc import Sequence
from typing import Any

from cgpcore.circuits.builder import Builder
from cgpcore.circuits.circuit import Circuit
from cgpcore.circuits.expressions import as_circuit
from cgpcore.circuits.registers import Registers
from cgpcore.expressions.expression import Expression
from cgplab.errors import InputError
from cgplab.models.export.names import output_names, printable
from cgplab.models.export.netlists import require_circuit
from cgplab.models.export.registers import controls_of, registers_of


def _difference(value: int) -> bytes:
    """Seven bits to a byte, lowest first. The eighth says that more follow."""
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + _difference(value >> 7)


def _spaced(numbers: Sequence[int]) -> str:
    return " ".join(map(str, numbers))


def _lines(*lines: object) -> bytes:
    return "".join(f"{line}\n" for line in lines).encode()


def _check_clocks(registers: Registers) -> None:
    clocks, controls = {cell.clock for cell in registers.cells}, controls_of(registers)
    if any(cell.asynchronous for cell in registers.cells):
        raise InputError("AIGER has no asynchronous reset, and this circuit needs one; export it as verilog")
    if len(clocks) > 1 or any(root >= registers.inputs for root in controls.roots):
        raise InputError(
            "AIGER has one clock, and this circuit has several, both edges, or one made by logic; "
            "export it as verilog or blif"
        )


def aiger_file(
    logic: Circuit, features: Sequence[str], outputs: Sequence[str], comment: str | None, binary: bool, stored: Any
) -> bytes:
    """`stored` is a run's `extra.registers`. Their enables and synchronous resets become gates."""
    registers = registers_of(stored, len(features), len(outputs))
    _check_clocks(registers)
    inputs, ports, cells = registers.inputs, registers.outputs, registers.cells
    builder = Builder(logic.inputs, has_xor=False)
    ends, states = builder.copy(logic, builder.inputs), builder.inputs[inputs:]
    synchronous, paired = dict(enumerate(ends[ports + len(cells) :])), zip(cells, ends[ports:], states, strict=False)
    next_values = [cell.stored_value(end, state, synchronous, builder.mux) for cell, end, state in paired]
    circuit = builder.circuit([*ends[:ports], *next_values])
    firsts = ({0: [], 1: [1], None: [state]}[cell.first_value] for cell, state in zip(cells, states, strict=True))
    latches = [(state, end, *first) for state, end, first in zip(states, circuit.outputs[ports:], firsts, strict=True)]
    counts = f"{circuit.inputs + len(circuit)} {inputs} {len(cells)} {ports} {len(circuit)}"
    gates = [(2 * node, b, a) for node, (a, b, _, _) in enumerate(circuit.gates.tolist(), circuit.first_gate)]
    if binary:
        body = _lines(f"aig {counts}", *(_spaced(latch[1:]) for latch in latches), *circuit.outputs[:ports])
        body += b"".join(_difference(own - high) + _difference(high - low) for own, high, low in gates)
    else:
        lines = *builder.inputs[:inputs], *map(_spaced, latches), *circuit.outputs[:ports], *map(_spaced, gates)
        body = _lines(f"aag {counts}", *lines)
    named = ("i", features[:inputs]), ("l", features[inputs:]), ("o", outputs[:ports])
    symbols = (f"{kind}{i} {printable(name)}" for kind, names in named for i, name in enumerate(names))
    return body + _lines(*symbols, *(("c", comment) if comment else ()))


def aiger(
    expression: Expression,
    features: Sequence[str],
    outputs: Sequence[str],
    comment: str | None,
    binary: bool,
    registers: Any = None,
) -> bytes:
    require_circuit(expression)
    return aiger_file(as_circuit(expression), features, output_names(expression, outputs), comment, binary, registers)

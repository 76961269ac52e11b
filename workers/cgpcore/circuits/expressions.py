"""Between a `Circuit` and the `Expression` that is stored, printed and exported."""

from cgpcore.circuits.circuit import CODES, NOT, Circuit
from cgpcore.circuits.libraries import GateLibrary
from cgpcore.expressions.expression import Expression, Operation
from cgpcore.expressions.functions import GATES

_NAMES = {code: name for name, code in CODES.items()}


def as_expression(circuit: Circuit, library: GateLibrary) -> Expression:
    """A free inverter becomes a `not`, and any other the library's gate for it."""
    steps: list[Operation] = []
    signals = {2 * (i + 1): i for i in range(circuit.inputs)}

    def add(name: str, *literals: int) -> int:
        steps.append(Operation(GATES[name], tuple(map(signal, literals[: GATES[name].arity]))))
        return circuit.inputs + len(steps) - 1

    def signal(literal: int) -> int:
        if literal not in signals:
            signals[literal] = add(("zero", "one")[literal]) if literal <= 1 else add("not", literal ^ 1)
        return signals[literal]

    for node, (a, b, c, code) in enumerate(circuit.gates.tolist(), circuit.first_gate):
        if library.free_inverters:
            signals[2 * node + (code & 1)] = add(_NAMES[code & ~1], a, b)
        else:
            a, b, c, code = (code == NOT and library.inverter(a)) or (a, b, c, code)
            signals[2 * node] = add(_NAMES[code], a, b, c)
    roots = tuple(map(signal, circuit.outputs.tolist()))
    return Expression(circuit.inputs, tuple(steps), roots, is_circuit=True)


def as_circuit(expression: Expression) -> Circuit:
    literals, gates = [2 * (i + 1) for i in range(expression.inputs)], []
    for _, (gate, sources) in expression.operations():
        if gate.arity:
            gates.append([*(literals[source] for source in sources), *[0] * (3 - gate.arity), CODES[gate.name]])
        literals.append(2 * (expression.inputs + len(gates)) if gate.arity else int(gate.name == "one"))
    return Circuit.of(expression.inputs, gates, [literals[root] for root in expression.roots]).pruned()

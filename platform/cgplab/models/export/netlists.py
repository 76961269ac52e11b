"""A circuit in Verilog and in BLIF, with the user's signal names.

`verilog_module` and `blif_model` write the ports and the registers, around logic that a function of the caller writes.
"""

import itertools
import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain, islice, product
from typing import Any

from cgpcore.expressions.expression import Expression
from cgpcore.expressions.functions import Function
from cgpcore.expressions.notation import Notation
from cgplab.errors import InputError
from cgplab.models.export import ports
from cgplab.models.export.names import distinct, output_names
from cgplab.models.export.registers import Signals, blif_lines, controls_of, registers_of, verilog_lines
from cgplab.models.export.verilog_keywords import KEYWORDS

Logic = Callable[[list[str], list[str], Iterator[str]], list[str]]
"""Writes the lines of the logic, given the names of its inputs and of its outputs, and free names for its wires."""

_PLAIN = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_NOT_IN_VERILOG = re.compile(r"[^!-~]|[`\"]|/(?=[/*])")
"""A name has ASCII alone and no space. Preprocessors take the other signs for macros, strings and comments."""
_NOT_IN_A_PORT = re.compile(r"[\x00-\x20]")
"""A name that was read from Verilog is written as it was."""
_NOT_IN_BLIF = re.compile(r"[^!-~]|#|\\\Z")


def _spelled(name: str, forbidden: re.Pattern[str]) -> str:
    return forbidden.sub(lambda match: "_" if match[0].isspace() else f"_u{ord(match[0]):04x}", name) or "_"


def _legal(names: Sequence[str], forbidden: re.Pattern[str]) -> list[str]:
    """All different. A name that the format can hold keeps its spelling before one that is changed may take it."""
    spelled = [_spelled(name, forbidden) for name in names]
    order = sorted(range(len(names)), key=lambda i: spelled[i] != names[i])
    return [name for _, name in sorted(zip(order, distinct(spelled[i] for i in order), strict=True))]


def _changes(sign: str, given: Sequence[str], written: Sequence[str]) -> list[str]:
    """A comment for each name that the format cannot hold."""
    pairs = zip(given, written, strict=True)
    return [f"{sign} {json.dumps(old)} is called {new} here." for old, new in pairs if old != new]


def _free_names(taken: Sequence[str]) -> Iterator[str]:
    used = set(taken)
    for name in map("n{}".format, itertools.count()):
        while name in used:
            name += "_"
        yield name


def require_circuit(expression: Expression) -> None:
    if not expression.is_circuit:
        raise InputError("verilog, blif and aiger are for circuits; export a formula as python, c, sympy, latex or dot")


def _module_name(given: str | None, module: Mapping[str, Any]) -> str:
    return given or str(module.get("name", "circuit")).removeprefix("\\")


def identifier(name: str) -> str:
    """An escaped identifier is the same name to every tool, and is never a keyword."""
    return name if _PLAIN.fullmatch(name) and name not in KEYWORDS else f"\\{name} "


class _Verilog(Notation):
    def gate(self, gate: Function, signals: Sequence[str]) -> str:
        return super().gate(gate, signals) if gate.arity else f"1'b{len(gate.on_set)}"


def _ports(inputs: list[str], outputs: list[str], module: Mapping[str, Any], buses: bool) -> list[ports.Port]:
    if "ports" in module:
        return ports.as_stored(module, inputs, outputs)
    return (ports.joined if buses else ports.singles)(inputs, outputs)


def _declaration(port: ports.Port) -> str:
    bits = f"[{port.indices[-1]}:{port.indices[0]}] " if port.indices else ""
    return f"{port.direction} {'signed ' if port.is_signed else ''}{bits}{identifier(port.name)};"


def _assignments(expression: Expression, inputs: list[str], outputs: list[str], free: Iterator[str]) -> list[str]:
    wires = list(islice(free, len(expression.steps)))
    gates, ends = _Verilog().definitions(expression, [*inputs, *wires])
    assigned = [*gates, *zip(outputs, ends, strict=True)]
    return [*(f"wire {wire};" for wire in wires), *(f"assign {signal} = {text};" for signal, text in assigned)]


def verilog_module(
    logic: Logic,
    features: Sequence[str],
    outputs: Sequence[str],
    module: Mapping[str, Any],
    name: str | None,
    buses: bool,
    stored_registers: Any,
) -> str:
    """In the style of Verilog-1995, with each declaration on a line of its own, since ABC reads no other."""
    registers = registers_of(stored_registers, len(features), len(outputs))
    ins, outs, count = registers.inputs, registers.outputs, len(registers.cells)
    *own, clock = distinct([*features[:ins], *outputs[:outs], *features[ins:], "clock"])
    given = _ports(own[:ins], own[ins : ins + outs], module, buses)
    given += ports.singles([clock] * any(cell.clock is None for cell in registers.cells), [])
    states = [port._replace(direction="reg") for port in ports.joined(own[ins + outs :], [])]
    forbidden, old_title = _NOT_IN_A_PORT if "ports" in module else _NOT_IN_VERILOG, _module_name(name, module)
    title, names = _spelled(old_title, forbidden), _legal([port.name for port in (*given, *states)], forbidden)
    listed = [port._replace(name=new) for port, new in zip((*given, *states), names, strict=True)]
    written = {
        signal: identifier(port.name) + (f"[{port.indices[bit]}]" if port.indices else "")
        for port in listed
        for bit, signal in enumerate(port.signals)
    }
    sources, free = [written[each] for each in (*own[:ins], *own[ins + outs :])], _free_names(names)
    inner, controls = list(islice(free, len(outputs) - outs)), controls_of(registers)
    lines = logic(sources, [*(written[each] for each in own[ins : ins + outs]), *inner], free)
    wires = list(islice(free, len(controls.steps)))
    gates, ends = _Verilog().definitions(controls, [*sources, *wires]) if controls.roots else ([], [])
    body = [
        *map(_declaration, listed),
        *(f"wire {wire};" for wire in (*inner, *wires)),
        *lines,
        *(f"assign {signal} = {text};" for signal, text in gates),
        *verilog_lines(registers, Signals(sources[ins:], inner[:count], inner[count:], ends), written.get(clock, "")),
    ]
    return "\n".join(
        [
            *_changes("//", [old_title, *(port.name for port in given)], [title, *names[: len(given)]]),
            *_changes("//", [*features[:ins], *outputs[:outs]], own[: ins + outs]),
            f"module {identifier(title)} (",
            ",\n".join(f"    {identifier(port.name)}" for port in listed[: len(given)]),
            ");",
            *(f"    {line}" for line in body),
            "endmodule",
        ]
    )


def verilog(
    expression: Expression,
    features: Sequence[str],
    outputs: Sequence[str],
    module: Mapping[str, Any],
    name: str | None,
    buses: bool,
    registers: Any = None,
) -> str:
    require_circuit(expression)
    logic = partial(_assignments, expression)
    return verilog_module(logic, features, output_names(expression, outputs), module, name, buses, registers)


def _names_block(gate: Function, sources: Sequence[str], signal: str) -> list[str]:
    """A signal that feeds a gate twice, as in a NAND that inverts, is listed once."""
    listed = list(dict.fromkeys(sources))
    settings = (dict(zip(listed, row, strict=True)) for row in product((False, True), repeat=len(listed)))
    rows = [each.values() for each in settings if tuple(each[source] for source in sources) in gate.on_set]
    head = f".names {' '.join([*listed, signal] if rows else [signal])}"
    return [head, *(f"{''.join('01'[bit] for bit in row)} 1".strip() for row in rows)]


def _names_blocks(expression: Expression, signals: Sequence[str]) -> list[str]:
    """`signals` names the inputs and then the steps."""
    operations = expression.operations()
    blocks = (_names_block(gate, [signals[i] for i in sources], signals[own]) for own, (gate, sources) in operations)
    return list(chain.from_iterable(blocks))


def _blif_logic(expression: Expression, inputs: list[str], outputs: list[str], free: Iterator[str]) -> list[str]:
    signals = [*inputs, *islice(free, len(expression.steps))]
    copies = ((signals[root], output) for root, output in zip(expression.roots, outputs, strict=True))
    buffers = (line for source, output in copies if source != output for line in (f".names {source} {output}", "1 1"))
    return [*_names_blocks(expression, signals), *buffers]


def blif_model(
    logic: Logic,
    features: Sequence[str],
    outputs: Sequence[str],
    roots: Sequence[int],
    module: Mapping[str, Any],
    name: str | None,
    stored_registers: Any,
) -> str:
    """`roots` has the place of the input that an output merely is, and for any other output a higher number.

    BLIF lets an input be an output too. Such an output has the input's name, and `logic` must not define it.
    """
    registers = registers_of(stored_registers, len(features), len(outputs))
    ins, outs, count = registers.inputs, registers.outputs, len(registers.cells)
    wired = {
        root: i
        for i, root in reversed([*enumerate(roots[:outs])])
        if features[root : root + 1] and features[root] == outputs[i]
    }
    given, old_title = [*features[:ins], *outputs[:outs], *features[ins:], *outputs[outs:]], _module_name(name, module)
    title, names = _spelled(old_title, _NOT_IN_BLIF), _legal(given, _NOT_IN_BLIF)
    sources, ends = names[:ins] + names[ins + outs :][:count], names[ins : ins + outs] + names[ins + outs + count :]
    for root, i in wired.items():
        sources[root] = ends[i] = sources[root] if root < ins else ends[i]
    free, controls = _free_names(names), controls_of(registers)
    lines = logic(sources, ends, free)
    signals = [*sources, *islice(free, len(controls.steps))]
    at_registers = Signals(
        sources[ins:], ends[outs:][:count], ends[outs + count :], [signals[i] for i in controls.roots]
    )
    return "\n".join(
        [
            *_changes("#", [old_title, *given[: ins + outs]], [title, *sources[:ins], *ends[:outs]]),
            f".model {title}",
            f".inputs {' '.join(sources[:ins])}",
            f".outputs {' '.join(ends[:outs])}",
            *lines,
            *_names_blocks(controls, signals),
            *blif_lines(registers, at_registers, list(islice(free, count))),
            ".end",
        ]
    )


def blif(
    expression: Expression,
    features: Sequence[str],
    outputs: Sequence[str],
    module: Mapping[str, Any],
    name: str | None,
    registers: Any = None,
) -> str:
    require_circuit(expression)
    logic, names = partial(_blif_logic, expression), output_names(expression, outputs)
    return blif_model(logic, features, names, expression.roots, module, name, registers)

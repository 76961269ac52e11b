"""A circuit in Verilog and in BLIF, with the user's signal names."""

import json
import re
from collections.abc import Mapping, Sequence
from itertools import chain, product
from typing import Any

from cgpcore.expressions.expression import Expression
from cgpcore.expressions.functions import Function
from cgpcore.expressions.notation import Notation
from cgplab.errors import InputError
from cgplab.models.export import ports
from cgplab.models.export.names import distinct, output_names, signal_names
from cgplab.models.export.verilog_keywords import KEYWORDS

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


def require_circuit(expression: Expression) -> None:
    if not expression.is_circuit:
        raise InputError("verilog, blif and aiger are for circuits; export a formula as python, c, sympy, latex or dot")


def _module_name(given: str | None, module: Mapping[str, Any]) -> str:
    return given or str(module.get("name", "circuit")).removeprefix("\\")


def _identifier(name: str) -> str:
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
    return f"{port.direction} {'signed ' if port.is_signed else ''}{bits}{_identifier(port.name)};"


def verilog(
    expression: Expression,
    features: Sequence[str],
    outputs: Sequence[str],
    module: Mapping[str, Any],
    name: str | None,
    buses: bool,
) -> str:
    """In the style of Verilog-1995, with each declaration on a line of its own, since ABC reads no other."""
    require_circuit(expression)
    own = distinct([*features, *output_names(expression, outputs)])
    given = _ports(own[: expression.inputs], own[expression.inputs :], module, buses)
    forbidden, old_title = _NOT_IN_A_PORT if "ports" in module else _NOT_IN_VERILOG, _module_name(name, module)
    title, names = _spelled(old_title, forbidden), _legal([port.name for port in given], forbidden)
    listed = [port._replace(name=new) for port, new in zip(given, names, strict=True)]
    written = {
        signal: _identifier(port.name) + (f"[{port.indices[bit]}]" if port.indices else "")
        for port in listed
        for bit, signal in enumerate(port.signals)
    }
    wires = distinct([*(port.name for port in listed), *(f"n{i}" for i in range(len(expression.steps)))])[len(listed) :]
    gates, ends = _Verilog().definitions(expression, [*(written[each] for each in own[: expression.inputs]), *wires])
    assigned = [*gates, *zip((written[each] for each in own[expression.inputs :]), ends, strict=True)]
    return "\n".join(
        [
            *_changes("//", [old_title, *(port.name for port in given)], [title, *names]),
            *_changes("//", [*features, *output_names(expression, outputs)], own),
            f"module {_identifier(title)} (",
            ",\n".join(f"    {_identifier(port.name)}" for port in listed),
            ");",
            *(f"    {_declaration(port)}" for port in listed),
            *(f"    wire {wire};" for wire in wires),
            *(f"    assign {signal} = {definition};" for signal, definition in assigned),
            "endmodule",
        ]
    )


def _names_block(gate: Function, sources: Sequence[str], signal: str) -> list[str]:
    """A signal that feeds a gate twice, as in a NAND that inverts, is listed once."""
    listed = list(dict.fromkeys(sources))
    settings = (dict(zip(listed, row, strict=True)) for row in product((False, True), repeat=len(listed)))
    rows = [each.values() for each in settings if tuple(each[source] for source in sources) in gate.on_set]
    head = f".names {' '.join([*listed, signal] if rows else [signal])}"
    return [head, *(f"{''.join('01'[bit] for bit in row)} 1".strip() for row in rows)]


def blif(
    expression: Expression, features: Sequence[str], outputs: Sequence[str], module: Mapping[str, Any], name: str | None
) -> str:
    require_circuit(expression)
    given, old_title = [*features, *output_names(expression, outputs)], _module_name(name, module)
    title, names = _spelled(old_title, _NOT_IN_BLIF), _legal(given, _NOT_IN_BLIF)
    signals, ends = signal_names(expression, names[: expression.inputs], names[expression.inputs :])
    blocks = [
        _names_block(gate, [signals[i] for i in sources], signals[own])
        for own, (gate, sources) in expression.operations()
    ]
    for i, (wanted, root) in enumerate(zip(output_names(expression, outputs), expression.roots, strict=True)):
        if root < expression.inputs and features[root] == wanted and signals[root] not in ends[:i]:
            ends[i] = signals[root]  # BLIF lets an input be an output too.
        else:
            blocks.append([f".names {signals[root]} {ends[i]}", "1 1"])
    inputs = signals[: expression.inputs]
    head = [
        *_changes("#", [old_title, *given], [title, *inputs, *ends]),
        f".model {title}",
        f".inputs {' '.join(inputs)}",
    ]
    return "\n".join([*head, f".outputs {' '.join(ends)}", *chain.from_iterable(blocks), ".end"])

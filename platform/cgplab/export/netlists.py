"""A circuit in Verilog and in BLIF, with the user's signal names."""

import re
from collections.abc import Sequence

from cgplab.errors import InputError
from cgplab.export.infix import gate_lines
from cgplab.export.names import output_names, signal_names
from cgplab.export.parsing import Program, parse
from cgplab.export.verilog_keywords import KEYWORDS

_ON_SETS = {
    "and": ("11",),
    "or": ("01", "10", "11"),
    "xor": ("01", "10"),
    "nand": ("00", "01", "10"),
    "nor": ("00",),
    "xnor": ("00", "11"),
}
_PLAIN = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")


def _ascii(name: str) -> str:
    """Both formats end a name at white space and take ASCII alone; to BLIF `#` and `\\` mean something too."""
    return re.sub(r"[^!-~]|[#\\]", lambda match: "_" if match[0].isspace() else f"_u{ord(match[0]):04x}", name) or "_"


def _netlist(expression: str, features: Sequence[str], outputs: Sequence[str]) -> tuple[Program, list[str], list[str]]:
    program = parse(expression, len(features))
    if not program.is_circuit:
        raise InputError("verilog and blif are for circuits; export a formula as python, sympy, latex or dot")
    ports = [_ascii(name) for name in output_names(program, outputs)]
    return program, *signal_names(program, [_ascii(name) for name in features], ports)


def _identifier(name: str) -> str:
    """An escaped identifier is the same name to every tool, and is never a keyword."""
    return name if _PLAIN.fullmatch(name) and name not in KEYWORDS else f"\\{name} "


def verilog(expression: str, features: Sequence[str], outputs: Sequence[str] = ()) -> str:
    program, signals, ports = _netlist(expression, features, outputs)
    signals, ports = ([_identifier(name) for name in names] for names in (signals, ports))
    declared = [f"    input {name}" for name in signals[: program.inputs]] + [f"    output {name}" for name in ports]
    return "\n".join(
        [
            "module circuit (",
            ",\n".join(declared),
            ");",
            *(f"    wire {signal} = {definition};" for signal, definition in gate_lines(program, signals)),
            *(f"    assign {port} = {signals[root]};" for port, root in zip(ports, program.roots, strict=True)),
            "endmodule",
        ]
    )


def blif(expression: str, features: Sequence[str], outputs: Sequence[str] = ()) -> str:
    program, signals, ports = _netlist(expression, features, outputs)
    lines = [".model circuit", f".inputs {' '.join(signals[: program.inputs])}", f".outputs {' '.join(ports)}"]
    for number, (gate, sources) in program.operations():
        lines.append(f".names {' '.join(signals[signal] for signal in (*sources, number))}")
        lines += [f"{row} 1" for row in _ON_SETS[gate]]
    for port, root in zip(ports, program.roots, strict=True):
        lines += [f".names {signals[root]} {port}", "1 1"]
    return "\n".join([*lines, ".end"])

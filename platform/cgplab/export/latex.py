"""A solution for LaTeX's math mode. It needs no package."""

import re
import unicodedata
from collections.abc import Sequence

from cgplab.export.infix import ATOM, POWER, PRODUCT, SUM, Notation, Text, gate_lines
from cgplab.export.names import output_names, printable, signal_names
from cgplab.export.parsing import ARITY, parse
from cgplab.export.readable import DIGITS

_COMMANDS = {name: rf"\{name}" for name in ARITY} | {"asin": r"\arcsin", "acos": r"\arccos"}
_GATES = {"and": r"{} \land {}", "or": r"{} \lor {}", "xor": r"{} \oplus {}"}
_GATES |= {negated: rf"\lnot({_GATES[gate]})" for negated, gate in (("nand", "and"), ("nor", "or"), ("xnor", "xor"))}
_ESCAPES = {letter: f"\\{letter}" for letter in "#$%&_{}"} | {
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
}
_GREEK = "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΥΦΨΩ"


def _letter(letter: str) -> str:
    """pdfLaTeX knows Greek letters only by their commands."""
    if letter not in _GREEK:
        return _ESCAPES.get(letter, letter)
    name = unicodedata.name(letter).split()[-1].replace("LAMDA", "LAMBDA")
    return rf"\ensuremath{{\{name.capitalize() if letter.isupper() else name.lower()}}}"


def _name(name: str) -> str:
    if match := re.fullmatch("([A-Za-z])([0-9]*)", name):
        return f"{match[1]}_{{{match[2]}}}" if match[2] else name
    return rf"\textrm{{{''.join(map(_letter, unicodedata.normalize('NFC', printable(name))))}}}"


class _LaTeX(Notation):
    brackets = r"\left({}\right)"
    times = r"\cdot"

    def number(self, value: float) -> Text:
        digits, _, exponent = f"{value:.{DIGITS}g}".partition("e")
        text, binding = (rf"{digits} \cdot 10^{{{int(exponent)}}}", PRODUCT) if exponent else (digits, ATOM)
        return Text(text, SUM if digits.startswith("-") else binding)

    def operation(self, name: str, arguments: Sequence[Text]) -> Text:
        first, last = arguments[0], arguments[-1]
        if name == "/":
            return Text(rf"\frac{{{first.text}}}{{{last.text}}}", POWER)
        if name == "pow":
            return Text(f"{{{self.grouped(first, ATOM)}}}^{{{last.text}}}", POWER)
        if name == "sqrt":
            return Text(rf"\sqrt{{{first.text}}}", POWER)
        return super().operation(name, arguments)

    def call(self, name: str, arguments: Sequence[Text]) -> Text:
        return Text(super().call(_COMMANDS.get(name) or _name(name), arguments).text, POWER)


def latex(expression: str, features: Sequence[str], outputs: Sequence[str] = ()) -> str:
    program = parse(expression, len(features))
    if not program.is_circuit:
        return _LaTeX().formula(program, [_name(name) for name in features])
    signals, ports = signal_names(program, features, output_names(program, outputs))
    signals = [_name(name) for name in signals]
    ends = [(_name(port), signals[root]) for port, root in zip(ports, program.roots, strict=True)]
    rows = [f"{signal} & = & {definition}" for signal, definition in gate_lines(program, signals, _GATES) + ends]
    return "\\begin{array}{rcl}\n" + " \\\\\n".join(rows) + "\n\\end{array}"

"""A solution for LaTeX's math mode. It needs no package."""

import math
import re
import unicodedata
from collections.abc import Callable, Sequence

from cgpcore.expressions.expression import Expression
from cgpcore.expressions.functions import FUNCTIONS, Function
from cgpcore.expressions.notation import ATOM, POWER, PRODUCT, SUM, Notation, Text, is_one_formula
from cgplab.models.export.names import output_names, printable, signal_names
from cgplab.models.export.readable import DIGITS, significant

_LOGIC = str.maketrans({"&": r"\land", "|": r"\lor", "^": r"\oplus", "~": r"\lnot "})
_ESCAPES = {letter: f"\\{letter}" for letter in "#$%&_{}"} | {
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
}
_SIGNS = _ESCAPES | {"\\": r"\backslash", "^": r"\hat{}", "~": r"\sim", "<": "<", ">": ">", "|": "|"}
_GREEK = "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΥΦΨΩ"


def _letter(letter: str) -> str:
    """pdfLaTeX knows Greek letters only by their commands."""
    if letter not in _GREEK:
        return _ESCAPES.get(letter, letter)
    name = unicodedata.name(letter).split()[-1].replace("LAMDA", "LAMBDA")
    return rf"\ensuremath{{\{name.capitalize() if letter.isupper() else name.lower()}}}"


def _as_text(name: str) -> str:
    return rf"\textrm{{{''.join(map(_letter, unicodedata.normalize('NFC', name)))}}}"


def _as_notebook_text(name: str) -> str:
    """Notebooks' typesetters disagree on escapes inside text, so a name's signs are set in math mode."""
    pieces = filter(None, re.split(r"([#$%&_{}\\^~<>])", name))
    text = "".join(f"{{{_SIGNS[each]}}}" if each in _SIGNS else rf"\text{{{each}}}" for each in pieces)
    return f"{{{text}}}"


def _name(name: str, as_text: Callable[[str], str] = _as_text) -> str:
    if match := re.fullmatch("([A-Za-z])([0-9]*)", name):
        return f"{match[1]}_{{{match[2]}}}" if match[2] else name
    return as_text(printable(name))


class _LaTeX(Notation):
    brackets = r"\left({}\right)"
    times = r"\cdot"

    def __init__(self, digits: int) -> None:
        self._digits = digits

    def number(self, value: float) -> Text:
        if value == math.pi:
            return Text(r"\pi")
        digits, _, exponent = significant(value, self._digits).partition("e")
        text, binding = (rf"{digits} \cdot 10^{{{int(exponent)}}}", PRODUCT) if exponent else (digits, ATOM)
        return Text(text, SUM if digits.startswith("-") else binding)

    def operation(self, function: Function, arguments: Sequence[Text]) -> Text:
        name = function.name if function is FUNCTIONS.get(function.name) else None
        if name == "div":
            return Text(rf"\frac{{{arguments[0].text}}}{{{arguments[1].text}}}", POWER)
        if name in ("pow", "square"):
            exponent = arguments[1].text if name == "pow" else "2"
            return Text(f"{{{self.grouped(arguments[0], ATOM)}}}^{{{exponent}}}", POWER)
        if name == "sqrt":
            return Text(rf"\sqrt{{{arguments[0].text}}}", POWER)
        if name == "abs":
            return Text(rf"\left|{arguments[0].text}\right|")
        return super().operation(function, arguments)

    def call(self, function: Function, arguments: Sequence[Text]) -> Text:
        return Text(self.called(function.latex or _name(function.name), arguments).text, POWER)

    def gate(self, gate: Function, signals: Sequence[str]) -> str:
        return gate.sign.translate(_LOGIC).replace("not (", "not(").format(*signals)


def _typeset(
    expression: Expression, features: Sequence[str], outputs: Sequence[str], digits: int, as_text: Callable[[str], str]
) -> str:
    def named(names: Sequence[str]) -> list[str]:
        return [_name(name, as_text) for name in names]

    if is_one_formula(expression):
        return _LaTeX(digits).formula(expression, named(features))
    signals, ports = signal_names(expression, features, output_names(expression, outputs))
    lines, ends = _LaTeX(digits).definitions(expression, named(signals))
    rows = [f"{signal} & = & {text}" for signal, text in [*lines, *zip(named(ports), ends, strict=True)]]
    return "\\begin{array}{rcl}\n" + " \\\\\n".join(rows) + "\n\\end{array}"


def latex(expression: Expression, features: Sequence[str], outputs: Sequence[str] = (), digits: int = DIGITS) -> str:
    return _typeset(expression, features, outputs, digits, _as_text)


def notebook_latex(expression: Expression, features: Sequence[str], digits: int) -> str:
    """For MathJax and KaTeX."""
    return _typeset(expression, features, (), digits, _as_notebook_text)

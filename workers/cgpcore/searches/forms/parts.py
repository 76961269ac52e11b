"""Parts for a form's gaps, as text with named constants: common shapes, found formulas, and simpler versions."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import combinations_with_replacement
from typing import NamedTuple

from cgpcore.expressions.expression import Expression
from cgpcore.expressions.forms import Form
from cgpcore.expressions.functions import FUNCTIONS, Function
from cgpcore.expressions.notation import ATOM, POWER, PRODUCT, SUM, Notation, Text

_SHAPES = (
    "a*x",
    "a*x**b",
    "a*exp(b*x)",
    "a*x/(b + x)",
    "a/(b + x)",
    "a*log(x)",
    "a*exp(b/x)",
    "a*x**2 + b*x",
    "a*(1 - exp(-b*x))",
    "a*x**3 + b*x**2 + c*x",
    "a/(1 + (b/x)**c)",
    "a/(1 + exp(-(x - b)/c))",
    "a*exp(-((x - b)/c)**2)",
    "a/(1 + ((x - b)/c)**2)",
    "a*sin(b*x + c)",
)
"""Each is tried with an offset and without."""
_OPEN = re.compile("\0(\\d+)\0")
_OFFSET = re.compile("(^|[-+] )\0\\d+\0$")
_MOST_IN_A_QUADRATIC = 3


class Part(NamedTuple):
    """Its constants have no names yet, since those depend on the rest of the form."""

    text: str
    hints: Sequence[Sequence[float]] = ()
    """For the constants that have them, by their number: a value for all groups, or one for each."""

    def named(self, names: Sequence[str]) -> tuple[str, dict[str, list[float]]]:
        """With names in the order of reading, and the hints by those."""
        given = dict(zip(dict.fromkeys(map(int, _OPEN.findall(self.text))), names, strict=False))
        hints = {name: list(self.hints[number]) for number, name in given.items() if number < len(self.hints)}
        return _OPEN.sub(lambda found: given[int(found[1])], self.text), hints

    @property
    def size(self) -> int:
        return len(set(_OPEN.findall(self.text)))

    @property
    def has_offset(self) -> bool:
        return bool(_OFFSET.search(self.text))

    def with_offset(self) -> "Part":
        return Part(f"{self.text} + {_open(10**6)}", self.hints)


def _open(number: int) -> str:
    return f"\0{number}\0"


def quoted(name: str) -> str:
    return name if name.isidentifier() else f"`{name}`"


def _literal(value: float) -> Text:
    return Text(repr(value).removesuffix(".0"), SUM if value < 0 else ATOM)


class _Written(Notation):
    """As a form is written, without the operations that 0 and 1 make idle."""

    def number(self, value: float) -> Text:
        return _literal(value)

    def operation(self, function: Function, arguments: Sequence[Text]) -> Text:
        if function is FUNCTIONS["square"]:
            function, arguments = FUNCTIONS["pow"], [arguments[0], Text("2")]
        match "**" if function is FUNCTIONS["pow"] else function.sign, *(each.text for each in arguments):
            case ("*" | "/", "0", _):
                return arguments[0]
            case ("*", "1", _) | ("+", "0", _) | ("*", _, "0"):
                return arguments[1]
            case ("*" | "/" | "**", _, "1") | ("+" | "-", _, "0"):
                return arguments[0]
            case ("-", _) | ("-", "0", _):
                return Text(f"-{self.grouped(arguments[-1], PRODUCT)}", PRODUCT)
            case ("**", _, "0.5"):
                return self.called("sqrt", arguments[:1])
            case ("**", _, _):
                return Text("**".join(self.grouped(each, ATOM) for each in arguments), POWER)
        return super().operation(function, arguments)


class _Opened(_Written):
    """Every number becomes a constant, but for 1 and round exponents."""

    def __init__(self) -> None:
        self.values: list[float] = []

    def number(self, value: float) -> Text:
        self.values.append(value)
        return _literal(value) if abs(value) == 1 else Text(_open(len(self.values) - 1))

    def operation(self, function: Function, arguments: Sequence[Text]) -> Text:
        exponent = _OPEN.fullmatch(arguments[1].text) if function is FUNCTIONS["pow"] else None
        if exponent and (2 * self.values[int(exponent[1])]).is_integer():
            arguments = [arguments[0], _literal(self.values[int(exponent[1])])]
        return super().operation(function, arguments)


def opened(expression: Expression, variables: Sequence[str]) -> Part:
    """A found formula, with its numbers as hints."""
    notation = _Opened()
    text = notation.parts(expression, [*map(quoted, variables)])[expression.roots[0]]
    if _OPEN.search(text.text):
        return Part(text.text, [[value] for value in notation.values])
    return Part(f"{_open(0)} * {notation.grouped(text, PRODUCT)}", [[1.0]])


def _rewritten(form: Form, variables: Sequence[str], fixed: Mapping[int, float]) -> str:
    constants = [_literal(fixed[i]).text if i in fixed else _open(i) for i in range(len(form.constants))]
    names = [*map(quoted, variables), *(f"({each})" if each.startswith("-") else each for each in constants)]
    return _Written().formula(form.expression, names)


def polynomials(variables: Sequence[str]) -> list[Part]:
    """A constant, a line and, of a few variables, a quadratic."""
    names, parts, terms = [*map(quoted, variables)], [Part(_open(0))], list[str]()
    for degree in (1, 2)[: 1 + (1 < len(names) <= _MOST_IN_A_QUADRATIC)]:
        for factors in combinations_with_replacement(names, degree):
            terms.append(f"{factors[0]}**2" if factors[1:] == factors[:1] else " * ".join(factors))
        parts.append(Part(" + ".join(f"{_open(i)} * {term}" for i, term in enumerate(terms))).with_offset())
    return parts


def shapes(variable: str) -> Iterator[Part]:
    for shape in _SHAPES:
        part = Part(_rewritten(Form.read(shape, ["x"]), [variable], {}))
        yield from (part, part.with_offset())


def neighbours(form: Form, values: Mapping[str, Sequence[float]], idle: Collection[str]) -> Iterator[Part]:
    """The part that is this form, with an offset; without a term or a factor; or with a round exponent.

    A measured factor stays, however near to 1 it is. Only one that is `idle`, since others can do its work, may go.
    """
    hints = [values[name] for name in form.constants]
    if not (part := Part(_rewritten(form, form.variables, {}), hints)).has_offset:
        yield part.with_offset()
    exponents = {step.sources[1] for _, step in form.expression.operations() if step.function is FUNCTIONS["pow"]}
    for constant, own in enumerate(hints):
        is_exponent = len(form.variables) + constant in exponents
        for value in (
            [round(2 * sum(own) / len(own)) / 2]
            if is_exponent
            else [0.0, 1.0][: 1 + (form.constants[constant] in idle)]
        ):
            yield Part(_rewritten(form, form.variables, {constant: value}), hints)

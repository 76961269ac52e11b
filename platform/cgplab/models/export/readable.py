"""A solution for people to read, in the user's names."""

from collections import Counter
from collections.abc import Sequence

from cgpcore.expressions.expression import Expression
from cgpcore.expressions.functions import Function
from cgpcore.expressions.notation import ATOM, SUM, Notation, Text, is_one_formula, unfolds
from cgplab.models.export.names import output_names, printable, signal_names

DIGITS = 6


def significant(value: float, digits: int) -> str:
    """With this many digits, or with fewer if those give the same float64."""
    return min(f"{value:.{digits}g}", repr(value), key=len) if digits > 15 else f"{value:.{digits}g}"


class _Rounded(Notation):
    def __init__(self, digits: int) -> None:
        self._digits = digits

    def number(self, value: float) -> Text:
        text = repr(float(f"{value:.{self._digits}g}")).removesuffix(".0")
        return Text(text, SUM if text.startswith("-") else ATOM)

    def operation(self, function: Function, arguments: Sequence[Text]) -> Text:
        if arguments and (arguments[0].text, function.sign) in (("0", "+"), ("1", "*")):  # The scaling of an exact law.
            return arguments[1]
        return super().operation(function, arguments)


def quoted(name: str) -> str:
    """In backticks if it could be taken for a piece of the formula."""
    return name if name.isidentifier() else f"`{printable(name)}`"


def readable(expression: Expression, features: Sequence[str], outputs: Sequence[str] = (), digits: int = DIGITS) -> str:
    """One formula, or a line for each gate and output. Constants are rounded to significant digits."""
    if is_one_formula(expression):
        return _Rounded(digits).formula(expression, [quoted(name) for name in features])
    signals, ports = signal_names(expression, features, output_names(expression, outputs))
    lines, ends = _Rounded(digits).definitions(expression, [quoted(name) for name in signals])
    return "\n".join(f"{signal} = {text}" for signal, text in [*lines, *zip(map(quoted, ports), ends, strict=True)])


def reused(expression: Expression, features: Sequence[str], digits: int = DIGITS) -> list[tuple[str, int]]:
    """The subexpressions of a formula that feed more than one place, the largest first, and how often each occurs."""
    if not unfolds(expression):
        return []
    operations, occurrences = expression.operations(), expression.occurrences()
    uses = Counter([*expression.roots, *(source for _, operation in operations for source in operation.sources)])
    parts = _Rounded(digits).parts(expression, [quoted(name) for name in features])
    found = [(parts[number].text, occurrences[number]) for number, _ in operations if uses[number] > 1]
    return sorted(found, key=lambda pair: -len(pair[0]))

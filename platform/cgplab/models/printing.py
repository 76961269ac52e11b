"""Formulas as a scientist writes them, in the user's names."""

import math
from collections import Counter
from collections.abc import Sequence

from cgpcore.expressions.expression import Expression
from cgpcore.expressions.functions import FUNCTIONS, Function
from cgpcore.expressions.notation import ATOM, POWER, PRODUCT, SUM, Notation, Text
from cgplab.models.export.exact import with_exact_constants
from cgplab.models.export.readable import quoted

_LEAST_REUSED = 8
"""The characters from which a repeated part is worth listing."""


class _Published(Notation):
    """Python's syntax, with `**` and `pi`."""

    def __init__(self, digits: int) -> None:
        self._digits = digits

    def number(self, value: float) -> Text:
        text = "pi" if value == math.pi else repr(float(f"{value:.{self._digits}g}")).removesuffix(".0")
        return Text(text, PRODUCT if value < 0 else ATOM)

    def operation(self, function: Function, arguments: Sequence[Text]) -> Text:
        if function in (FUNCTIONS["pow"], FUNCTIONS["square"]):
            exponent = self.grouped(arguments[1], ATOM) if function.arity == 2 else "2"
            return Text(f"{self.grouped(arguments[0], ATOM)}**{exponent}", POWER)
        if function is FUNCTIONS["neg"]:
            return Text(f"-{self.grouped(arguments[0], SUM + 1)}", PRODUCT)
        return super().operation(function, arguments)


def _parts(expression: Expression, features: Sequence[str], digits: int) -> list[Text]:
    names = ["`pi`" if name == "pi" else quoted(name) for name in features]
    return _Published(digits).parts(expression, names)


def published(expression: Expression, features: Sequence[str], digits: int) -> list[str]:
    """Each output, with its fitted constants rounded to significant digits."""
    exact = with_exact_constants(expression)
    parts = _parts(exact, features, digits)
    return [parts[root].text for root in exact.roots]


def reused(expression: Expression, features: Sequence[str], digits: int) -> list[tuple[str, int]]:
    """The subexpressions that feed more than one place, the largest first, and how often each occurs."""
    exact = with_exact_constants(expression)
    operations, occurrences, parts = exact.operations(), exact.occurrences(), _parts(exact, features, digits)
    uses = Counter([*exact.roots, *(source for _, operation in operations for source in operation.sources)])
    found = [(parts[number].text, occurrences[number]) for number, _ in operations if uses[number] > 1]
    found = [(text, count) for text, count in found if len(text) >= _LEAST_REUSED and not text[0].isdigit()]
    return sorted(found, key=lambda pair: -len(pair[0]))

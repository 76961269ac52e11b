"""The formulas that a user gives to start from, such as `a * exp(-b * t) + c`."""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from cgpcore.expressions.expression import Expression, ExpressionError
from cgpcore.expressions.functions import FUNCTIONS, Function
from cgpcore.expressions.written import WrittenFormula
from cgpcore.formulas.algebra import Feature, Sum, alone, constant
from cgpcore.formulas.writing import from_expression
from cgpcore.runs.settings import SettingError, nearest

_SEPARATOR = re.compile(r";(?=(?:[^`]*`[^`]*`)*[^`]*$)")
_MOST_CONSTANTS, _GUESSES, _LONGEST = 20, 60, 100_000


def _parsed(text: str, features: Sequence[str], functions: Mapping[str, Function]) -> Expression:
    try:
        formula = WrittenFormula(text)
        free = formula.names_beyond(features)
        expression = formula.expression([*features, *free], {**FUNCTIONS, **functions})
    except ExpressionError as error:
        raise SettingError("start", str(error)) from None
    if len(free) > _MOST_CONSTANTS:
        raise SettingError("start", f"has {len(free)} free constants, and the limit is {_MOST_CONSTANTS}")
    for function in expression.functions():
        if function.name not in functions and not function.sign and function.name not in ("pow", "square"):
            raise SettingError("start", f"uses {function.name!r}, which is not among the `functions`")
    if free and not any(used < len(features) for used in expression.used_inputs()):
        raise SettingError("start", f"{text.strip()[:60]!r} names no feature; {nearest(free[-1], features[:50])}")
    return expression


def parse_starts(text: str, features: Sequence[str], functions: Mapping[str, Function]) -> list[Expression]:
    """Semicolons separate formulas. Any name that is no feature's is a free constant, and becomes a further input."""
    if len(text) > _LONGEST:
        raise SettingError("start", f"has {len(text):,} characters, and the limit is {_LONGEST:,}")
    return [] if text == "none" else [_parsed(each, features, functions) for each in _SEPARATOR.split(text)]


def guesses(start: Expression, features: Sequence[Feature], rng: np.random.Generator) -> list[Sum]:
    """The formula with values for its free constants: first near 1, and then of ever more varied sizes."""
    free, made = start.inputs - len(features), []
    for guess in range(_GUESSES if free else 1):
        values = 10 ** rng.normal(0, 0.1 + guess / 25, free) * rng.choice([1, 1, 1, -1 if guess > 5 else 1], free)
        made += from_expression(start, [*map(alone, features), *map(constant, values)])
    return made

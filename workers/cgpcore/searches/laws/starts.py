"""The formulas that a user gives to start from, such as `a * exp(-b * t) + c`."""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from cgpcore.expressions.expression import Expression, ExpressionError
from cgpcore.expressions.functions import FUNCTIONS, Function
from cgpcore.expressions.parsing import parse
from cgpcore.formulas.algebra import Feature, Sum, alone, constant
from cgpcore.formulas.writing import from_expression
from cgpcore.runs.settings import SettingError, nearest

_TOKEN = re.compile(
    r"`(?P<quoted>[^`]*)`|\$(?P<column>\d+)|(?P<number>(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?)|(?P<name>[^\W\d]\w*)(?P<call>\s*\()?"
)
_SEPARATOR = re.compile(r";(?=(?:[^`]*`[^`]*`)*[^`]*$)")
_ALIASES = {"ln": "log", "arcsin": "asin", "arccos": "acos"}
_MOST_CONSTANTS, _GUESSES, _LONGEST = 20, 60, 100_000


def _parsed(text: str, features: Sequence[str], functions: Mapping[str, Function]) -> Expression:
    free: list[str] = []

    def translated(token: re.Match[str]) -> str:
        name = token["name"] or token["quoted"]
        if token["number"]:
            return token[0]
        if token["column"] and int(token["column"]) < len(features):
            return f"x{int(token['column'])}"
        if token["call"]:
            if (name := _ALIASES.get(name.lower(), name.lower())) not in {*functions, *FUNCTIONS}:
                raise SettingError("start", f"{token['name']!r} is no function; {nearest(name, functions)}")
            return f"{name}("
        if name in features:
            return f"x{features.index(name)}"
        if not token["name"]:
            raise SettingError("start", f"{token[0]} is no feature; {nearest(name, features[:50])}")
        if name in ("pi", "π"):
            return repr(np.pi)
        if name not in free:
            free.append(name)
        return f"x{len(features) + free.index(name)}"

    plain = _TOKEN.sub(translated, text).replace("^", "**").replace("−", "-").strip()
    try:
        expression = parse(plain, len(features) + len(free), {**FUNCTIONS, **functions})
    except ExpressionError:
        expression = None
    if expression is None or "=" in plain or len(free) > _MOST_CONSTANTS:
        raise SettingError("start", f"{text.strip()[:60]!r} cannot be read; write it like 'a * exp(-b * x) + c'")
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

"""A formula as people write it, such as `y = x^4 + x`. It is parsed against a whitelist, and never executed.

A name with spaces or signs stands in backticks, and `$2` is the third feature.
"""

import ast
import math
import re
import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from cgpcore.compiler.arrays import Array
from cgpcore.expressions.expression import Expression, ExpressionError, Operation, Step
from cgpcore.expressions.functions import FUNCTIONS, Function
from cgpcore.expressions.notation import stored_text
from cgpcore.runs.settings import nearest

_SIGNS = {ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Div: "div", ast.Pow: "pow"}
_TYPESET = str.maketrans({"^": "**", "−": "-", "–": "-", "×": "*", "·": "*", "÷": "/"})
_ALIASES = {"ln": "log", "arcsin": "asin", "arccos": "acos", "arctan": "atan", "arcsinh": "asinh"}
_CONSTANTS = {"pi": math.pi, "π": math.pi, "e": math.e}
_NUMBER_OR_NAME = re.compile(r"(?:\d[\d_]*\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|(`[^`]*`|\$\d+|[^\W\d]\w*)")
_SUMMED_TERMS = 1000


def _harmonic(x: Array) -> Array:
    """1 + 1/2 + … + 1/⌊x⌋. Beyond the terms that are summed, the asymptotic series is as exact."""
    n, sums = np.floor(x), np.append(0.0, np.cumsum(1 / np.arange(1, _SUMMED_TERMS + 1)))
    series = np.log(n) + np.euler_gamma + 1 / (2 * n) - 1 / (12 * n * n)
    return np.where(n <= _SUMMED_TERMS, sums[np.nan_to_num(n).clip(0, _SUMMED_TERMS).astype(int)], series)


_BEYOND_SEARCHES: dict[str, Any] = {
    "tan": np.tan,
    "cot": lambda x: 1 / np.tan(x),
    "atan": np.arctan,
    "sinh": np.sinh,
    "cosh": np.cosh,
    "asinh": np.arcsinh,
    "harmonic": _harmonic,
}
TARGET_FUNCTIONS = FUNCTIONS | {name: Function(name, 1, meaning) for name, meaning in _BEYOND_SEARCHES.items()}
"""What a true formula may call."""


def _plain(name: str) -> str:
    """So that the two spellings of µ, or of an accent, are one name."""
    return unicodedata.normalize("NFKC", name)


class WrittenFormula:
    """Reading raises `ExpressionError`, with a message for the person who wrote it."""

    def __init__(self, text: str) -> None:
        names: list[str] = []

        def numbered(token: re.Match[str]) -> str:
            """Python's parser sees only these stand-ins, so that a name may be `lambda` or have spaces."""
            names.extend(filter(None, [token[1]]))
            return f" v{len(names) - 1}" if token[1] else token[0]

        line = " ".join(_NUMBER_OR_NAME.sub(numbered, text).translate(_TYPESET).split())
        try:
            module = ast.parse(line if "#" not in line else "")
            for node in (node for node in ast.walk(module) if isinstance(node, ast.Name)):
                node.id = names[int(node.id[1:])]
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            module = ast.parse("")
        match module.body:
            case [ast.Expr(tree)]:
                self.target, self._tree = "target", tree
            case [ast.Assign([ast.Name(target)], tree)]:
                self.target, self._tree = _plain(target.strip("`")), tree
            case _:
                advice = "write it like '3*x**2 + sin(y)', with each * and **"
                raise ExpressionError(f"{text.strip()!r:.60} cannot be read; {advice}")

    def _names(self) -> list[str]:
        """As they are written and in that order, without those of functions."""
        nodes = list(ast.walk(self._tree))
        called = {node.func for node in nodes if isinstance(node, ast.Call)}
        found = (node for node in nodes if isinstance(node, ast.Name) and node not in called)
        return list(dict.fromkeys(node.id for node in sorted(found, key=lambda node: node.col_offset)))

    @property
    def variables(self) -> list[str]:
        """Its names other than π and e, sorted so that x2 comes before x10."""
        names = {_plain(name.strip("`")) for name in self._names() if name[0] == "`" or name.isidentifier()}
        return sorted(names - _CONSTANTS.keys(), key=lambda name: (name.rstrip("0123456789"), len(name), name))

    def names_beyond(self, features: Sequence[str]) -> list[str]:
        """The plain names that are neither these features' nor π and e, in the order in which they are written."""
        known = {*map(_plain, features), *_CONSTANTS}
        return [name for name in self._names() if name.isidentifier() and _plain(name) not in known]

    def constants(self, features: Sequence[str]) -> list[str]:
        """The names that are to be fitted, in the order in which they are written.

        Among them is `e`, as in `d*x + e` or `e**2`, unless it is raised to a power with a name in it.
        """
        nodes = list(ast.walk(self._tree))
        bases = [
            node.left
            for node in nodes
            if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Pow)
            if any(isinstance(part, ast.Name) for part in ast.walk(node.right))
        ]
        is_euler = {node in bases for node in nodes if isinstance(node, ast.Name) and node.id == "e"}
        if len(is_euler) > 1 and "e" not in features:
            raise ExpressionError("has e both as a constant and as Euler's number; write exp(…) for the latter")
        fitted = {*self.names_beyond(features), *["e"] * (is_euler == {False} and "e" not in features)}
        return list(dict.fromkeys(_plain(name) for name in self._names() if name in fitted))

    def expression(self, inputs: Sequence[str], functions: Mapping[str, Function] = TARGET_FUNCTIONS) -> Expression:
        """Over inputs of these names. One of them may be called `e`."""
        places = {spelled(name): i for spelled in (_plain, str) for i, name in enumerate(inputs)}
        steps: list[Step] = []

        def appended(step: Step) -> int:
            steps.append(step)
            return len(inputs) + len(steps) - 1

        def named(written: str) -> int:
            name = written.strip("`")
            if (place := places.get(name, places.get(_plain(name)))) is not None:
                return place
            if written[0] == "$" and len(written) < 10 and int(written[1:]) < len(inputs):
                return int(written[1:])
            if written in _CONSTANTS:
                return appended(_CONSTANTS[written])
            raise ExpressionError(f"{name!r:.60} is no variable; {nearest(name, inputs[:50])}")

        def applied(function: Function, arguments: Sequence[ast.expr]) -> int:
            if len(arguments) != function.arity:
                counts = "no argument", "one argument", "two arguments", "three arguments"
                raise ExpressionError(f"{function.name} takes {counts[function.arity]}")
            return appended(Operation(function, tuple(map(number, arguments))))

        def number(node: ast.expr) -> int:
            match node:
                case ast.Name(name):
                    return named(name)
                case ast.Constant(int() | float() as value) if value < 1e308:
                    return appended(float(value))
                case ast.UnaryOp(ast.UAdd(), operand):
                    return number(operand)
                case ast.UnaryOp(ast.USub(), operand):
                    return applied(FUNCTIONS["neg"], [operand])
                case ast.BinOp(left, sign, right) if type(sign) in _SIGNS:
                    return applied(FUNCTIONS[_SIGNS[type(sign)]], [left, right])
                case ast.Call(ast.Name(name), arguments, []):
                    if not (function := functions.get(name) or functions.get(_ALIASES.get(name.lower(), name.lower()))):
                        raise ExpressionError(f"{name!r} is no function; {nearest(name, functions)}")
                    return applied(function, arguments)
                case ast.Tuple():
                    raise ExpressionError("has a comma outside a function's brackets; write decimals with a point")
            advice = "use numbers, names, + - * / ** and functions"
            raise ExpressionError(f"{ast.unparse(node)!r:.60} is not allowed; {advice}")

        try:
            root = number(self._tree)
        except RecursionError:
            raise ExpressionError("is nested too deeply") from None
        return Expression(len(inputs), tuple(steps), (root,))

    def stored(self, features: Sequence[str]) -> str:
        """As an expression is stored, with `x0, x1, …` for these features."""
        return stored_text(self.expression(features))

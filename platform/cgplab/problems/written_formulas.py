"""A formula as people write it, such as `y = x^4 + x`. It is parsed against a whitelist, and never executed."""

import ast
import math
import unicodedata
from collections.abc import Sequence

from cgpcore.expressions.expression import Expression, Operation, Step
from cgpcore.expressions.notation import stored_text
from cgpcore.runs.settings import nearest
from cgpcore.tasks.sampling import TARGET_FUNCTIONS
from cgplab.errors import InputError

_SIGNS = {ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Div: "div", ast.Pow: "pow"}
_TYPESET = str.maketrans({"^": "**", "−": "-", "–": "-", "×": "*", "·": "*", "÷": "/"})
_ALIASES = {"ln": "log", "arcsin": "asin", "arccos": "acos", "arctan": "atan", "arcsinh": "asinh"}
_CONSTANTS = {"pi": math.pi, "π": math.pi, "e": math.e}


def _in_natural_order(names: set[str]) -> list[str]:
    """So that x2 comes before x10."""
    return sorted(names, key=lambda name: (name.rstrip("0123456789"), len(name), name))


class WrittenFormula:
    def __init__(self, text: str) -> None:
        line = " ".join(text.translate(_TYPESET).split())
        try:
            statements = ast.parse(line).body if "#" not in line else []
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            statements = []
        match statements:
            case [ast.Expr(tree)]:
                self.target, self._tree = "target", tree
            case [ast.Assign([ast.Name(target)], tree)]:
                self.target, self._tree = target, tree
            case _:
                raise InputError(f"{text!r:.60} cannot be read; write it like '3*x**2 + sin(y)', with each * and **")

    @property
    def variables(self) -> list[str]:
        """Its names, other than those of functions and of π and e."""
        nodes = list(ast.walk(self._tree))
        called = {node.func for node in nodes if isinstance(node, ast.Call)}
        names = {node.id for node in nodes if isinstance(node, ast.Name) and node not in called}
        return _in_natural_order(names - _CONSTANTS.keys())

    def stored(self, features: Sequence[str]) -> str:
        """As an expression is stored, with `x0, x1, …` for these features. One of them may be called `e`."""
        inputs = {unicodedata.normalize("NFKC", name): i for i, name in enumerate(features)}  # As Python reads names.
        steps: list[Step] = []

        def appended(step: Step) -> int:
            steps.append(step)
            return len(features) + len(steps) - 1

        def applied(name: str, arguments: Sequence[ast.expr]) -> int:
            if name not in TARGET_FUNCTIONS:
                raise InputError(f"{name!r} is no function; {nearest(name, TARGET_FUNCTIONS)}")
            if len(arguments) != (arity := TARGET_FUNCTIONS[name].arity):
                raise InputError(f"{name} takes {'one argument' if arity == 1 else 'two arguments'}")
            return appended(Operation(TARGET_FUNCTIONS[name], tuple(map(number, arguments))))

        def number(node: ast.expr) -> int:
            match node:
                case ast.Name(name) if name in inputs:
                    return inputs[name]
                case ast.Name(name) if name in _CONSTANTS:
                    return appended(_CONSTANTS[name])
                case ast.Name(name):
                    raise InputError(f"the variable {name!r} has no range; {nearest(name, features)}")
                case ast.Constant(int() | float() as value) if not isinstance(value, bool) and value < 1e308:
                    return appended(float(value))
                case ast.UnaryOp(ast.UAdd(), operand):
                    return number(operand)
                case ast.UnaryOp(ast.USub(), operand):
                    return applied("neg", [operand])
                case ast.BinOp(left, sign, right) if type(sign) in _SIGNS:
                    return applied(_SIGNS[type(sign)], [left, right])
                case ast.Call(ast.Name(name), arguments, []):
                    return applied(_ALIASES.get(name.lower(), name.lower()), arguments)
                case ast.Tuple():
                    raise InputError("has a comma outside a function's brackets; write decimals with a point")
            raise InputError(f"{ast.unparse(node)!r:.60} is not allowed; use numbers, names, + - * / ** and functions")

        try:
            root = number(self._tree)
        except RecursionError:
            raise InputError("is nested too deeply") from None
        return stored_text(Expression(len(features), tuple(steps), (root,)))

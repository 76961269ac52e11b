"""A stored `expression` as a list of steps, from which every other form is made."""

import ast
import math
import re
from dataclasses import dataclass
from typing import NamedTuple

from cgplab.errors import InputError

ARITY = {"min": 2, "max": 2, "pow": 2} | dict.fromkeys(("exp", "log", "sqrt", "sin", "cos", "asin", "acos"), 1)
"""The built-in functions that are written as calls. Any other call is to a plug-in's function."""

_ARITHMETIC = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.Pow: "pow"}
_GATES = {ast.BitAnd: "and", ast.BitOr: "or", ast.BitXor: "xor"}
_NEGATED_GATES = {ast.BitAnd: "nand", ast.BitOr: "nor", ast.BitXor: "xnor"}


class Operation(NamedTuple):
    name: str
    """A sign, a function or a gate. A `-` with one source negates it."""
    sources: tuple[int, ...]


@dataclass(frozen=True)
class Program:
    inputs: int
    steps: tuple[float | Operation, ...]
    """Constants and operations, each after its sources. Sources and roots number the inputs and then the steps."""
    roots: tuple[int, ...]
    is_circuit: bool

    def numbered(self) -> list[tuple[int, float | Operation]]:
        return list(enumerate(self.steps, self.inputs))

    def operations(self) -> list[tuple[int, Operation]]:
        return [(number, step) for number, step in self.numbered() if isinstance(step, Operation)]

    def used_inputs(self) -> list[int]:
        used = {*self.roots, *(source for _, operation in self.operations() for source in operation.sources)}
        return sorted(number for number in used if number < self.inputs)

    def require_built_in_functions(self) -> None:
        for _, (name, _) in self.operations():
            if not self.is_circuit and name.isidentifier() and name not in ARITY:
                raise InputError(
                    f"the formula calls {name!r}, which only its plug-in can compute; export it as sympy, latex or dot"
                )


def _refused(node: ast.AST) -> InputError:
    return InputError(f"the stored expression is damaged: {ast.unparse(node)[:60]!r} is not allowed in it")


class _Builder:
    def __init__(self, inputs: int) -> None:
        self.inputs = inputs
        self.steps: list[float | Operation] = []
        self.signals = {f"x{i}": i for i in range(inputs)}
        self._known: dict[str, int] = {}

    def _appended(self, step: float | Operation) -> int:
        self.steps.append(step)
        return self.inputs + len(self.steps) - 1

    def _shared(self, step: float | Operation) -> int:
        """A formula is stored unfolded. Equal parts of it become one step again."""
        if (key := repr(step)) not in self._known:  # The text tells 0.0 from -0.0.
            self._known[key] = self._appended(step)
        return self._known[key]

    def formula(self, node: ast.expr) -> int:
        match node:
            case ast.Name(name) if name in self.signals:
                return self.signals[name]
            case ast.Constant(int() | float() as value) if math.isfinite(value):
                return self._shared(float(value))
            case ast.UnaryOp(ast.USub(), ast.Constant(int() | float() as value)) if math.isfinite(value):
                return self._shared(-float(value))
            case ast.UnaryOp(ast.USub(), operand):
                return self._shared(Operation("-", (self.formula(operand),)))
            case ast.BinOp(left, sign, right) if type(sign) in _ARITHMETIC:
                return self._shared(Operation(_ARITHMETIC[type(sign)], (self.formula(left), self.formula(right))))
            case ast.Call(ast.Name(name), [_] | [_, _] as given, []) if len(given) == ARITY.get(name, len(given)):
                return self._shared(Operation(name, tuple(map(self.formula, given))))
        raise _refused(node)

    def signal(self, node: ast.expr) -> int:
        match node:
            case ast.Name(name) if name in self.signals:
                return self.signals[name]
            case ast.BinOp(left, sign, right) if type(sign) in _GATES:
                return self._appended(Operation(_GATES[type(sign)], (self.signal(left), self.signal(right))))
            case ast.UnaryOp(ast.Invert(), ast.BinOp(left, sign, right)) if type(sign) in _GATES:
                return self._appended(Operation(_NEGATED_GATES[type(sign)], (self.signal(left), self.signal(right))))
        raise _refused(node)

    def circuit(self, statements: list[ast.stmt]) -> tuple[int, ...]:
        for statement in statements:
            match statement:
                case ast.Assign([ast.Name(name)], value) if name not in self.signals:
                    self.signals[name] = self.signal(value)
                case _:
                    raise _refused(statement)
        outputs = [name for name in self.signals if re.fullmatch("y[0-9]+", name)]
        if not outputs or outputs != [f"y{i}" for i in range(len(outputs))]:
            raise InputError("the stored expression is damaged: it must end by assigning y0, y1, …")
        return tuple(self.signals[name] for name in outputs)


def parse(expression: str, inputs: int) -> Program:
    builder = _Builder(inputs)
    try:
        statements = ast.parse(expression).body
        if len(statements) == 1 and isinstance(statements[0], ast.Expr):
            root = builder.formula(statements[0].value)
            return Program(inputs, tuple(builder.steps), (root,), is_circuit=False)
        roots = builder.circuit(statements)
    except InputError:
        raise
    except (SyntaxError, ValueError, OverflowError, RecursionError, MemoryError):
        raise InputError(f"the stored expression is damaged: {expression[:60]!r} cannot be read") from None
    return Program(inputs, tuple(builder.steps), roots, is_circuit=True)

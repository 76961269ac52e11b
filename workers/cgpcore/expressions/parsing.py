"""Reading a stored `expression`. It is parsed against a whitelist, and never executed."""

import ast
import math
import re
from collections.abc import Iterable, Mapping

from cgpcore.expressions.expression import Delay, Expression, ExpressionError, Operation, Step
from cgpcore.expressions.functions import FUNCTIONS, GATES, MOST_ARGUMENTS, Function
from cgpcore.expressions.protected import STORED_FUNCTIONS

_ARITHMETIC = {ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Div: "div", ast.Pow: "pow"}


def _patterns(gates: Iterable[Function]) -> list[tuple[Function, ast.expr]]:
    """The longest first, so that ~(a & b) and ~0 are each one gate, not two."""
    pairs = ((gate, ast.parse(gate.sign.format("a", "b", "c"), mode="eval").body) for gate in gates)
    return sorted(pairs, key=lambda pair: (pair[0].arity > 0, -len(pair[0].sign)))


_GATE_PATTERNS = _patterns(GATES.values())


def _refused(node: ast.AST) -> ExpressionError:
    return ExpressionError(f"the stored expression is damaged: {ast.unparse(node)[:60]!r} is not allowed in it")


def _fits(pattern: ast.expr, node: ast.expr, arguments: dict[str, ast.expr]) -> bool:
    """Whether `node` has the form of a gate's definition. Collects what stands in the place of each argument."""
    match pattern, node:
        case ast.Name(name), _ if name not in arguments:
            arguments[name] = node
            return True
        case ast.Name(name), ast.Name(signal):
            return getattr(arguments[name], "id", None) == signal
        case ast.BinOp(a, sign, b), ast.BinOp(left, other, right) if type(sign) is type(other):
            return _fits(a, left, arguments) and _fits(b, right, arguments)
        case ast.UnaryOp(ast.Invert(), a), ast.UnaryOp(ast.Invert(), operand):
            return _fits(a, operand, arguments)
        case ast.Constant(), ast.Constant(value):
            return type(value) is int and value == 0
    return False


def _is_arithmetic(node: ast.expr) -> bool:
    match node:
        case ast.BinOp(_, sign):
            return type(sign) in _ARITHMETIC
        case ast.UnaryOp(ast.USub() | ast.UAdd()) | ast.Call() | ast.Constant(float()):
            return True
    return False


class _Parser:
    def __init__(self, inputs: int, functions: Mapping[str, Function], gates: Iterable[Function]) -> None:
        self.inputs = inputs
        self.steps: list[Step] = []
        self.signals = {f"x{i}": i for i in range(inputs)}
        self._functions = dict(functions)
        self._patterns = _patterns(gates) + _GATE_PATTERNS
        self._known: dict[object, int] = {}

    def _appended(self, step: Step) -> int:
        self.steps.append(step)
        return self.inputs + len(self.steps) - 1

    def _shared(self, step: Step) -> int:
        """A formula is stored unfolded. Equal parts of it become one step again."""
        key = step if isinstance(step, Operation) else repr(step)  # The text tells 0.0 from -0.0.
        if key not in self._known:
            self._known[key] = self._appended(step)
        return self._known[key]

    def _applied(self, function: Function, *arguments: ast.expr) -> int:
        return self._shared(Operation(function, tuple(map(self.formula, arguments))))

    def formula(self, node: ast.expr) -> int:
        match node:
            case ast.Name(name) | ast.UnaryOp(ast.UAdd(), ast.Name(name)) if name in self.signals:
                return self.signals[name]
            case ast.Constant(int() | float() as value) if math.isfinite(value):
                return self._shared(float(value))
            case ast.UnaryOp(ast.USub(), ast.Constant(int() | float() as value)) if math.isfinite(value):
                return self._shared(-float(value))
            case ast.UnaryOp(ast.USub(), operand):
                return self._applied(FUNCTIONS["neg"], operand)
            case ast.BinOp(left, sign, right) if type(sign) in _ARITHMETIC:
                return self._applied(FUNCTIONS[_ARITHMETIC[type(sign)]], left, right)
            case ast.Call(ast.Name(name), arguments, []) if len(arguments) <= MOST_ARGUMENTS:
                function = self._functions.setdefault(name, Function(name, len(arguments), None))
                if function.arity == len(arguments):
                    return self._applied(function, *arguments)
        raise _refused(node)

    def signal(self, node: ast.expr) -> int:
        if isinstance(node, ast.Name) and node.id in self.signals:
            return self.signals[node.id]
        for gate, pattern in self._patterns:
            if type(pattern) is type(node) and _fits(pattern, node, arguments := dict[str, ast.expr]()):
                return self._appended(Operation(gate, tuple(self.signal(arguments[key]) for key in sorted(arguments))))
        raise _refused(node)

    def expression(self, statements: list[ast.stmt]) -> Expression:
        if len(statements) == 1 and isinstance(statements[0], ast.Expr):
            root = self.formula(statements[0].value)
            return Expression(self.inputs, tuple(self.steps), (root,))
        is_circuit = not any(isinstance(line, ast.Assign) and _is_arithmetic(line.value) for line in statements)
        delayed: dict[int, ast.Name] = {}
        for statement in statements:
            match statement:
                case ast.Assign([ast.Name(name)], ast.Subscript(ast.Name() as source, time)) if (
                    name not in self.signals and ast.unparse(time) == "t - 1"
                ):
                    self.signals[name] = self._appended(Delay(-1))  # Its source may be defined further down.
                    delayed[self.signals[name]] = source
                case ast.Assign([ast.Name(name)], value) if name not in self.signals:
                    self.signals[name] = self.signal(value) if is_circuit else self.formula(value)
                case _:
                    raise _refused(statement)
        for number, source in delayed.items():
            place = self.signals.get(source.id, -1) - self.inputs
            if place < 0 or not isinstance(self.steps[place], Operation):
                raise ExpressionError(f"the stored expression is damaged: {source.id} is delayed, and is no node")
            self.steps[number - self.inputs] = Delay(self.signals[source.id])
        outputs = [name for name in self.signals if re.fullmatch("y[0-9]+", name)]
        if not outputs or outputs != [f"y{i}" for i in range(len(outputs))]:
            raise ExpressionError("the stored expression is damaged: it must end by assigning y0, y1, …")
        return Expression(self.inputs, tuple(self.steps), tuple(self.signals[name] for name in outputs), is_circuit)


def parse(
    text: str, inputs: int, functions: Mapping[str, Function] = STORED_FUNCTIONS, gates: Iterable[Function] = ()
) -> Expression:
    """A call to any name beyond `functions` is to a plug-in's function, which can then be shown but not computed.

    A plug-in's gate is stored as its definition, and is read as built-in gates unless it is among `gates`.
    """
    try:
        return _Parser(inputs, functions, gates).expression(ast.parse(text).body)
    except ExpressionError:
        raise
    except (SyntaxError, ValueError, OverflowError, RecursionError, MemoryError):
        raise ExpressionError(f"the stored expression is damaged: {text[:60]!r} cannot be read") from None

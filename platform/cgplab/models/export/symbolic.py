"""A solution for SymPy, as an object or as text."""

import builtins
import keyword
from collections.abc import Sequence
from functools import cache
from typing import Any

import sympy

from cgpcore.expressions.expression import Expression, Operation
from cgpcore.expressions.functions import Function
from cgpcore.expressions.notation import ATOM, POWER, Notation, Text, is_one_formula, plain_signals
from cgplab.errors import InputError
from cgplab.models.export.names import opened

_FLOAT64_DIGITS = 17


def _number(value: float) -> Any:
    """With enough digits that printing it, as `lambdify` does, gives the same float64 back."""
    return (
        sympy.Integer(value) if value.is_integer() and abs(value) < 2**31 else sympy.Float(repr(value), _FLOAT64_DIGITS)
    )


@cache
def _form(function: Function) -> tuple[Any, Any]:
    """A built-in function applied to placeholders, and those."""
    return sympy.sympify(function.sympy.format("_a", "_b")), sympy.symbols("_a _b")


def _applied(function: Function, arguments: Sequence[Any]) -> Any:
    if function.sign == "-":
        negated = sympy.Mul(-1, arguments[-1], evaluate=False)
        return negated if len(arguments) == 1 else sympy.Add(arguments[0], negated, evaluate=False)
    if function.sign == "/":
        return sympy.Mul(arguments[0], sympy.Pow(arguments[1], -1, evaluate=False), evaluate=False)
    if function.sign:
        return (sympy.Add if function.sign == "+" else sympy.Mul)(*arguments, evaluate=False)
    if not function.sympy:
        return sympy.Function(function.name)(*arguments)
    form, places = _form(function)
    with sympy.evaluate(False):
        return form.xreplace(dict(zip(places, arguments, strict=False)))


def to_sympy(expression: Expression, names: Sequence[str], output: int = 0) -> Any:
    """A formula's output over symbols of these names, as it is written; `.doit()` lets SymPy tidy it.

    SymPy's own rewriting is exact in algebra but not in float64: it turns exp(x - 1000.5) into 0 · exp(x).
    """
    if expression.is_circuit:
        raise InputError("this is a circuit, and a formula is needed")
    if expression.delays():
        raise InputError("a recurrent program is no single formula; cgplab export --format sympy writes one step of it")
    parts = [sympy.Symbol(name) for name in names]
    for step in expression.steps:
        if isinstance(step, Operation):
            parts.append(_applied(step.function, [parts[i] for i in step.sources]))
        elif isinstance(step, float):
            parts.append(_number(step))
    return parts[expression.roots[output]]


class _SymPy(Notation):
    def call(self, function: Function, arguments: Sequence[Text]) -> Text:
        if not function.sympy:
            return self.called(f"Function({function.name!r})", arguments)
        if "**" in function.sympy:
            return Text(function.sympy.format(*(self.grouped(argument, ATOM) for argument in arguments)), POWER)
        return Text(function.sympy.format(*(argument.text for argument in arguments)))

    def gate(self, gate: Function, signals: Sequence[str]) -> str:
        return super().gate(gate, signals) if signals else "true" if gate.on_set else "false"


def _symbol(name: str) -> str:
    taken = keyword.iskeyword(name) or hasattr(sympy, name) or hasattr(builtins, name)
    return name if name.isascii() and name.isidentifier() and not taken else f"Symbol({name!r})"


def sympy_text(expression: Expression, features: Sequence[str], outputs: Sequence[str] = ()) -> str:
    """One formula as a line for `sympify`; a circuit or several outputs as a module that defines `outputs`."""
    expression, features, outputs = opened(expression, features, outputs)
    if is_one_formula(expression):
        return _SymPy().formula(expression, [_symbol(name) for name in features])
    lines, ends = _SymPy().definitions(expression, plain_signals(expression))
    named = zip(outputs, ends, strict=True)
    return "\n".join(
        [
            "from sympy import *\n",
            *(f"x{i} = Symbol({name!r})" for i, name in enumerate(features)),
            *(f"{signal} = {definition}" for signal, definition in lines),
            f"outputs = {{{', '.join(f'{name!r}: {end}' for name, end in named)}}}",
        ]
    )

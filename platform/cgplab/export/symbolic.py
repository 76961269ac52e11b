"""A solution for SymPy, as an object or as text."""

import builtins
import keyword
from collections.abc import Sequence
from typing import Any

import sympy

from cgplab.errors import InputError
from cgplab.export.infix import ATOM, POWER, Notation, Text, gate_lines
from cgplab.export.names import output_names
from cgplab.export.parsing import ARITY, Operation, parse

_CLASSES = {name: name for name in ARITY} | {"min": "Min", "max": "Max", "pow": "Pow", "+": "Add", "*": "Mul"}
_FLOAT64_DIGITS = 17


def _number(value: float) -> Any:
    """With enough digits that printing it, as `lambdify` does, gives the same float64 back."""
    return (
        sympy.Integer(value) if value.is_integer() and abs(value) < 2**31 else sympy.Float(repr(value), _FLOAT64_DIGITS)
    )


def _applied(name: str, arguments: Sequence[Any]) -> Any:
    if name == "-":
        negated = sympy.Mul(-1, arguments[-1], evaluate=False)
        return negated if len(arguments) == 1 else sympy.Add(arguments[0], negated, evaluate=False)
    if name == "/":
        return sympy.Mul(arguments[0], sympy.Pow(arguments[1], -1, evaluate=False), evaluate=False)
    if name in _CLASSES:
        return getattr(sympy, _CLASSES[name])(*arguments, evaluate=False)
    return sympy.Function(name)(*arguments)


def to_sympy(expression: str, names: Sequence[str]) -> Any:
    """The formula over symbols of these names, as it is written; `.doit()` lets SymPy tidy it.

    SymPy's own rewriting is exact in algebra but not in float64: it turns exp(x - 1000.5) into 0 · exp(x).
    """
    program = parse(expression, len(names))
    if program.is_circuit:
        raise InputError("this is a circuit, and a formula is needed")
    parts = [sympy.Symbol(name) for name in names]
    for step in program.steps:
        parts.append(
            _applied(step.name, [parts[i] for i in step.sources]) if isinstance(step, Operation) else _number(step)
        )
    return parts[program.roots[0]]


class _SymPy(Notation):
    def call(self, name: str, arguments: Sequence[Text]) -> Text:
        if name == "pow":
            return Text("**".join(self.grouped(argument, ATOM) for argument in arguments), POWER)
        return super().call(_CLASSES.get(name, f"Function({name!r})"), arguments)


def _symbol(name: str) -> str:
    taken = keyword.iskeyword(name) or hasattr(sympy, name) or hasattr(builtins, name)
    return name if name.isascii() and name.isidentifier() and not taken else f"Symbol({name!r})"


def sympy_text(expression: str, features: Sequence[str], outputs: Sequence[str] = ()) -> str:
    """A formula as one line for `sympify`. A circuit, which would unfold beyond measure, as a module."""
    program = parse(expression, len(features))
    if not program.is_circuit:
        return _SymPy().formula(program, [_symbol(name) for name in features])
    signals = [f"x{i}" for i in range(program.inputs)] + [f"n{i}" for i in range(len(program.steps))]
    ends = zip(output_names(program, outputs), program.roots, strict=True)
    return "\n".join(
        [
            "from sympy import Symbol\n",
            *(f"x{i} = Symbol({name!r})" for i, name in enumerate(features)),
            *(f"{signal} = {definition}" for signal, definition in gate_lines(program, signals)),
            f"outputs = {{{', '.join(f'{name!r}: {signals[root]}' for name, root in ends)}}}",
        ]
    )

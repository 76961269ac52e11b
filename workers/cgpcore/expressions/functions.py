"""What a node can compute. Each function and gate is defined here once, for searching, printing and every export."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np

from cgpcore.compiler.arrays import Array

MOST_ARGUMENTS = 3


@dataclass(frozen=True, eq=False)
class Function:
    name: str
    arity: int
    numpy: Callable[..., Array] | None
    """What it means. None for a plug-in's function whose file is not at hand."""
    sign: str = ""
    """How it is written, if not as a call: an arithmetic sign, or a gate's definition over `{0}`, `{1}` and `{2}`."""
    sympy: str = ""
    """The same as SymPy writes it, with the arguments as `{0}` and `{1}`."""
    latex: str = ""
    commutative: bool = False
    scalar: Any = None
    """A plug-in's compiled function of numbers."""
    gate: "Function | None" = None
    """A plug-in's function as a gate, if it makes a bit of bits."""

    @cached_property
    def on_set(self) -> list[tuple[bool, ...]]:
        """The arguments for which a gate is true."""
        assert self.numpy
        return [row for row in product((False, True), repeat=self.arity) if self.numpy(*map(np.bool_, row))]


# An exported module holds the source of these three, so they may need NumPy and the standard library alone.
def erf(a: np.ndarray) -> np.ndarray:
    """The error function."""
    import math

    return np.asarray(np.frompyfunc(math.erf, 1, 1)(a), float)


def sigmoid(a: np.ndarray) -> np.ndarray:
    """The logistic function, which rises from 0 to 1."""
    return np.reciprocal(1.0 + np.exp(-a))


def relu(a: np.ndarray) -> np.ndarray:
    """a, or 0 where a is negative."""
    return np.maximum(a, 0.0)


def _by_name(*functions: Function) -> dict[str, Function]:
    return {function.name: function for function in functions}


PAPER_FUNCTIONS = _by_name(
    Function("add", 2, np.add, "+", commutative=True),
    Function("sub", 2, np.subtract, "-"),
    Function("mul", 2, np.multiply, "*", commutative=True),
    Function("div", 2, np.divide, "/"),
    Function("min", 2, np.minimum, sympy="Min({0}, {1})", latex=r"\min", commutative=True),
    Function("max", 2, np.maximum, sympy="Max({0}, {1})", latex=r"\max", commutative=True),
    Function("exp", 1, np.exp, sympy="exp({0})", latex=r"\exp"),
    Function("pow", 2, np.power, sympy="{0}**{1}"),
    Function("log", 1, np.log, sympy="log({0})", latex=r"\log"),
    Function("sqrt", 1, np.sqrt, sympy="sqrt({0})"),
    Function("sin", 1, np.sin, sympy="sin({0})", latex=r"\sin"),
    Function("cos", 1, np.cos, sympy="cos({0})", latex=r"\cos"),
    Function("asin", 1, np.arcsin, sympy="asin({0})", latex=r"\arcsin"),
    Function("acos", 1, np.arccos, sympy="acos({0})", latex=r"\arccos"),
)
"""The default for a formula: those of the paper on CGP-GOMEA."""

FUNCTIONS = PAPER_FUNCTIONS | _by_name(
    Function("square", 1, np.square, sympy="{0}**2"),
    Function("abs", 1, np.absolute, sympy="Abs({0})"),
    Function("tanh", 1, np.tanh, sympy="tanh({0})", latex=r"\tanh"),
    Function("log10", 1, np.log10, sympy="log({0}, 10)", latex=r"\log_{10}"),
    Function("neg", 1, np.negative, "-"),
    Function("atan", 1, np.arctan, sympy="atan({0})", latex=r"\arctan"),
    Function("erf", 1, erf, sympy="erf({0})", latex=r"\mathrm{erf}"),
    Function("sigmoid", 1, sigmoid, sympy="(1 + exp(-{0}))**-1", latex=r"\sigma"),
    Function("relu", 1, relu, sympy="Max({0}, 0)", latex=r"\mathrm{ReLU}"),
)
"""Functions of numbers. Outside their domain they give NaN or infinity, unlike the protected ones."""

GATES = _by_name(
    Function("and", 2, lambda a, b: a & b, "{0} & {1}", commutative=True),
    Function("or", 2, lambda a, b: a | b, "{0} | {1}", commutative=True),
    Function("nand", 2, lambda a, b: ~(a & b), "~({0} & {1})", commutative=True),
    Function("nor", 2, lambda a, b: ~(a | b), "~({0} | {1})", commutative=True),
    Function("xor", 2, lambda a, b: a ^ b, "{0} ^ {1}", commutative=True),
    Function("xnor", 2, lambda a, b: ~(a ^ b), "~({0} ^ {1})", commutative=True),
    Function("not", 1, lambda a: ~a, "~{0}"),
    Function("mux", 3, lambda select, a, b: select & a | ~select & b, "({0} & {1}) | (~{0} & {2})"),
    Function("maj", 3, lambda a, b, c: a & b | c & (a | b), "({0} & {1}) | ({2} & ({0} | {1}))", commutative=True),
    Function("zero", 0, lambda: np.zeros((), bool), "0"),
    Function("one", 0, lambda: np.ones((), bool), "~0"),
)
"""Functions of bits. Their `numpy` takes Booleans, or words of packed bits."""

TWO_INPUT_GATES = [name for name, gate in GATES.items() if gate.arity == 2]

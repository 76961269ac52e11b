"""Protected functions, which give a finite number where the plain ones have no value. They can still overflow.

Division, the logarithm and the root are Koza's (1992). Each has a name of its own, so a stored formula says which it
meant. An exported module holds the source of these definitions, which must therefore need NumPy alone.
"""

import numpy as np

from cgpcore.expressions.functions import FUNCTIONS, Function


def pdiv(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """a / b, or 1 where b is 0."""
    return np.where(b == 0, 1.0, np.divide(a, b))


def ppow(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The absolute value of a to the power of b, or 1 where that would divide by 0."""
    return np.where((a == 0) & (b < 0), 1.0, np.power(np.abs(a), b))


def plog(a: np.ndarray) -> np.ndarray:
    """The logarithm of the absolute value, or 0 where a is 0."""
    return np.log(np.where(a == 0, 1.0, np.abs(a)))


def plog10(a: np.ndarray) -> np.ndarray:
    """The logarithm to base 10 of the absolute value, or 0 where a is 0."""
    return np.log10(np.where(a == 0, 1.0, np.abs(a)))


def psqrt(a: np.ndarray) -> np.ndarray:
    """The square root of the absolute value."""
    return np.sqrt(np.abs(a))


def pasin(a: np.ndarray) -> np.ndarray:
    """The arcsine of the nearest number from -1 to 1."""
    return np.arcsin(np.clip(a, -1.0, 1.0))


def pacos(a: np.ndarray) -> np.ndarray:
    """The arccosine of the nearest number from -1 to 1."""
    return np.arccos(np.clip(a, -1.0, 1.0))


# For SymPy, x**sign(Abs(y)) is x, or 1 where y is 0. A Piecewise within another's condition would take it minutes.
PROTECTED = {
    FUNCTIONS["div"]: Function("pdiv", 2, pdiv, sympy="({0}**sign(Abs({1})) / {1}**sign(Abs({1})))"),
    FUNCTIONS["pow"]: Function("ppow", 2, ppow, sympy="Abs({0})**({1} * Max(sign(Abs({0})), sign({1})))"),
    FUNCTIONS["log"]: Function("plog", 1, plog, sympy="log(Abs({0})**sign(Abs({0})))"),
    FUNCTIONS["log10"]: Function("plog10", 1, plog10, sympy="log(Abs({0})**sign(Abs({0})), 10)"),
    FUNCTIONS["sqrt"]: Function("psqrt", 1, psqrt, sympy="sqrt(Abs({0}))"),
    FUNCTIONS["asin"]: Function("pasin", 1, pasin, sympy="asin(Max(-1, Min(1, {0})))"),
    FUNCTIONS["acos"]: Function("pacos", 1, pacos, sympy="acos(Max(-1, Min(1, {0})))"),
}
"""What takes the place of each plain function."""

STORED_FUNCTIONS = FUNCTIONS | {function.name: function for function in PROTECTED.values()}
"""Every built-in function that a stored formula may call."""

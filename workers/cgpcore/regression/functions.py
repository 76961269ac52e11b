"""The 14 unprotected operators, each as NumPy's function and as a loop over a stretch of rows."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numba
import numpy as np

from cgpcore.arrays import Array
from cgpcore.intrinsics import choose, prefer_wide_vectors
from cgpcore.jit import compiled, operator
from cgpcore.regression import elementary


@dataclass(frozen=True)
class Function:
    name: str
    arity: int
    numpy: Callable[..., Array]
    """What the function means."""
    infix: str = ""
    scalar: Any = None
    """A plug-in's compiled function of numbers."""


FUNCTIONS = (
    Function("add", 2, np.add, "+"),
    Function("sub", 2, np.subtract, "-"),
    Function("mul", 2, np.multiply, "*"),
    Function("div", 2, np.divide, "/"),
    Function("min", 2, np.minimum),
    Function("max", 2, np.maximum),
    Function("exp", 1, np.exp),
    Function("pow", 2, np.power),
    Function("log", 1, np.log),
    Function("sqrt", 1, np.sqrt),
    Function("sin", 1, np.sin),
    Function("cos", 1, np.cos),
    Function("asin", 1, np.arcsin),
    Function("acos", 1, np.arccos),
)
ADD, SUB, MUL, DIV, MIN, MAX, EXP, POW, LOG, SQRT, SIN, COS, ASIN, ACOS = range(len(FUNCTIONS))

APPLY = numba.void(numba.int64, numba.float64[::1], numba.int64, numba.int64, numba.int64, numba.int64)
"""A function's code, the array of all columns, where its result and its two arguments start, and how many rows."""


@compiled(no_cpython_wrapper=True)
def _mend_huge_angles(code: int, out: Array, a: Array) -> None:
    for i in range(out.size):
        if elementary.REDUCIBLE < abs(a[i]) < np.inf:
            out[i] = math.sin(a[i]) if code == SIN else math.cos(a[i])


@operator
def apply_built_in(code: int, values: Array, to: int, first: int, second: int, rows: int) -> None:
    prefer_wide_vectors()
    out, a, b = values[to : to + rows], values[first : first + rows], values[second : second + rows]
    huge = 0
    if code == ADD:
        for i in range(rows):
            out[i] = a[i] + b[i]
    elif code == SUB:
        for i in range(rows):
            out[i] = a[i] - b[i]
    elif code == MUL:
        for i in range(rows):
            out[i] = a[i] * b[i]
    elif code == DIV:
        for i in range(rows):
            out[i] = a[i] / b[i]
    elif code == MIN:
        for i in range(rows):
            out[i] = choose((a[i] < b[i]) | (a[i] != a[i]), a[i], b[i])
    elif code == MAX:
        for i in range(rows):
            out[i] = choose((a[i] > b[i]) | (a[i] != a[i]), a[i], b[i])
    elif code == EXP:
        for i in range(rows):
            out[i] = elementary.exp(a[i])
    elif code == POW:
        for i in range(rows):
            out[i] = elementary.power(a[i], b[i])
    elif code == LOG:
        for i in range(rows):
            out[i] = elementary.log(a[i])
    elif code == SQRT:
        for i in range(rows):
            out[i] = np.sqrt(a[i])
    elif code == SIN:
        for i in range(rows):
            huge += abs(a[i]) > elementary.REDUCIBLE
            out[i] = elementary.sine(a[i])
    elif code == COS:
        for i in range(rows):
            huge += abs(a[i]) > elementary.REDUCIBLE
            out[i] = elementary.cosine(a[i])
    elif code == ASIN:
        for i in range(rows):
            out[i] = elementary.arcsine(a[i])
    else:
        for i in range(rows):
            out[i] = elementary.arccosine(a[i])
    if huge:
        _mend_huge_angles(code, out, a)


def with_function(apply: Any, number: int, function: Function) -> Any:
    """`apply` with one more function."""
    scalar = function.scalar
    binary = scalar if function.arity == 2 else compiled()(lambda a, b: scalar(a))

    @compiled(no_cfunc_wrapper=False, _nrt=True)
    def extended(code: int, values: Array, to: int, first: int, second: int, rows: int) -> None:
        if code != number:
            apply(code, values, to, first, second, rows)
            return
        out, a, b = values[to : to + rows], values[first : first + rows], values[second : second + rows]
        for i in range(rows):
            out[i] = binary(a[i], b[i])

    return extended

"""Each function of numbers as a compiled loop over a stretch of rows."""

import math
from collections.abc import Sequence
from functools import cache
from typing import Any

import numba
import numpy as np

from cgpcore.compiler.arrays import Array
from cgpcore.compiler.intrinsics import choose, prefer_wide_vectors
from cgpcore.compiler.jit import compiled, inline, kernel, noinline
from cgpcore.compiler.structs import Closure, Struct
from cgpcore.expressions.functions import Function
from cgpcore.expressions.protected import STORED_FUNCTIONS
from cgpcore.graph.program import OF_LINKS
from cgpcore.objectives import elementary

_CODES = {function: code for code, function in enumerate(STORED_FUNCTIONS.values())}
ADD, SUB, MUL, DIV, MIN, MAX, EXP, POW, LOG, SQRT, SIN, COS, ASIN, ACOS, *_EXTRA = _CODES.values()
SQUARE, ABS, TANH, LOG10, NEG, ATAN, ERF, SIGMOID, RELU, PDIV, PPOW, PLOG, PLOG10, PSQRT, PASIN, PACOS = _EXTRA

_ROWS = numba.float64[::1]
APPLY = numba.void(numba.int64, _ROWS, _ROWS, _ROWS, _ROWS)
"""The number of one of the run's functions, where its results go, and its arguments."""


class _Codes(Struct):
    codes: Array
    """For each of the run's functions, which built-in one it is."""


class _Extension(Struct):
    """Some more functions, and what applies all the others. Runs that use none of them never compile their loops."""

    codes: Array
    others: Closure


@noinline
def _mend_huge_angles(code: int, out: Array, a: Array) -> None:
    for i in range(out.size):
        if elementary.REDUCIBLE < abs(a[i]) < np.inf:
            out[i] = math.sin(a[i]) if code == SIN else math.cos(a[i])


@kernel
def _apply_paper_function(chosen: _Codes, function: int, out: Array, a: Array, b: Array, c: Array) -> None:
    prefer_wide_vectors()
    code, rows, huge = chosen.codes[function], out.size, 0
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


@kernel
def _apply_extra_function(chosen: _Extension, function: int, out: Array, a: Array, b: Array, c: Array) -> None:
    prefer_wide_vectors()
    code, rows = chosen.codes[function], out.size
    if code == SQUARE:
        for i in range(rows):
            out[i] = a[i] * a[i]
    elif code == ABS:
        for i in range(rows):
            out[i] = abs(a[i])
    elif code == TANH:
        for i in range(rows):
            out[i] = elementary.tanh(a[i])
    elif code == LOG10:
        for i in range(rows):
            out[i] = elementary.log(a[i]) / math.log(10.0)
    elif code == NEG:
        for i in range(rows):
            out[i] = -a[i]
    elif code == ATAN:
        for i in range(rows):
            out[i] = math.atan(a[i])
    elif code == ERF:
        for i in range(rows):
            out[i] = math.erf(a[i])
    elif code == SIGMOID:
        for i in range(rows):
            out[i] = 1.0 / (1.0 + elementary.exp(-a[i]))
    elif code == RELU:
        for i in range(rows):
            out[i] = choose(a[i] < 0.0, 0.0, a[i])
    else:
        chosen.others(function, out, a, b, c)


@inline
def _within_one(value: float) -> float:
    return choose(value > 1.0, 1.0, choose(value < -1.0, -1.0, value))


@kernel
def _apply_protected_function(chosen: _Extension, function: int, out: Array, a: Array, b: Array, c: Array) -> None:
    prefer_wide_vectors()
    code, rows = chosen.codes[function], out.size
    if code < PDIV:
        chosen.others(function, out, a, b, c)
    elif code == PDIV:
        for i in range(rows):
            out[i] = choose(b[i] == 0, 1.0, a[i] / b[i])
    elif code == PPOW:
        for i in range(rows):
            out[i] = choose((a[i] == 0) & (b[i] < 0), 1.0, elementary.power(abs(a[i]), b[i]))
    elif code == PSQRT:
        for i in range(rows):
            out[i] = np.sqrt(abs(a[i]))
    elif code == PASIN:
        for i in range(rows):
            out[i] = elementary.arcsine(_within_one(a[i]))
    elif code == PACOS:
        for i in range(rows):
            out[i] = elementary.arccosine(_within_one(a[i]))
    else:
        log_of_base = math.log(10.0) if code == PLOG10 else 1.0
        for i in range(rows):
            out[i] = choose(a[i] == 0, 0.0, elementary.log(abs(a[i])) / log_of_base)


@cache
def _loop_of(own: Function) -> Any:
    scalar = own.scalar
    forms = (lambda a, b, c: scalar(), lambda a, b, c: scalar(a), lambda a, b, c: scalar(a, b))
    of_three = compiled(_nrt=True)(forms[own.arity]) if own.arity < 3 else scalar

    @compiled(_nrt=True)
    def apply(chosen: _Extension, function: int, out: Array, a: Array, b: Array, c: Array) -> None:
        if not chosen.codes[function]:
            chosen.others(function, out, a, b, c)
            return
        for i in range(out.size):
            out[i] = of_three(a[i], b[i], c[i])

    return apply


def codes_of(functions: Sequence[Function]) -> Array:
    """Which built-in function of numbers each is, or -1. Those of links follow."""
    return np.array([_CODES.get(function, -1) for function in (*functions, *OF_LINKS)])


def applier(functions: Sequence[Function]) -> Closure:
    """`apply(function, out, a, b, c)` for these functions, by their numbers, and after them for those of links."""
    codes, functions = codes_of(functions), [*functions, *OF_LINKS]
    apply = Closure(_apply_paper_function, _Codes(codes), APPLY)
    if ((codes > ACOS) & (codes < PDIV)).any():
        apply = Closure(_apply_extra_function, _Extension(codes, apply), APPLY)
    if (codes >= PDIV).any():
        apply = Closure(_apply_protected_function, _Extension(codes, apply), APPLY)
    for own in (function for function in functions if function.scalar):
        apply = Closure(_loop_of(own), _Extension(np.array([each is own for each in functions]), apply), APPLY)
    return apply

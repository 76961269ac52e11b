"""The elementary functions as polynomials without branches, which LLVM can vectorise where it cannot libm's.

Each follows NumPy over the whole range of float64, NaN and infinities included: to a few units in the last place,
and for `power` to |b·log a| units.
"""

import math

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial

from cgpcore.compiler.intrinsics import bits_of, choose, float_of, fma
from cgpcore.compiler.jit import FUSED, compiled

polynomial = compiled(no_cpython_wrapper=True, forceinline=True, fastmath=FUSED)

REDUCIBLE = 1e13
"""`sine` and `cosine` hold up to here."""

_ROUND = 1.5 * 2.0**52  # Adding this leaves a number's nearest integer in the low bits.
_LN2_HIGH, _LN2_LOW = 0.6931471803691238, 1.9082149292705877e-10
_PI_LOW, _PI_LOWER = 1.2246467991473532e-16, -2.9947698097183397e-33
_ROOT_HALF = 0x3FE6A09E667F3BCD


def _economised(taylor: list[float], low: float, high: float, terms: int) -> tuple[float, ...]:
    """Shorten a power series for an interval by dropping its highest Chebyshev terms. Highest power first."""
    series = Polynomial(taylor).convert(domain=[low, high], kind=Chebyshev).truncate(terms).convert(kind=Polynomial)
    return tuple(series.coef[::-1].tolist())


_EXP = _economised([1 / math.factorial(k + 1) for k in range(20)], -0.35, 0.35, 11)
_LOG = _economised([2 / (2 * k + 3) for k in range(16)], 0, 0.03, 7)
_SIN = _economised([(-1) ** (k + 1) / math.factorial(2 * k + 3) for k in range(14)], 0, 2.5, 8)
_ASIN = _economised([math.comb(2 * k, k) / 4**k / (2 * k + 1) for k in range(1, 30)], 0, 0.25, 12)


@polynomial
def _horner(coefficients: tuple[float, ...], x: float) -> float:
    total = coefficients[0]
    for coefficient in coefficients[1:]:
        total = total * x + coefficient
    return total


@polynomial
def exp(x: float) -> float:
    # Results that underflow are made from 0, not by underflowing, which is slow on most CPUs.
    vanishes = x < -746.0
    x = choose(x > 710.0, 710.0, choose(vanishes, 0.0, x))
    rounded = x * (1 / math.log(2.0)) + _ROUND
    k = rounded - _ROUND
    r = (x - k * _LN2_HIGH) - k * _LN2_LOW
    # 2^k in two halves, so that neither leaves the range of normal numbers.
    biased = (bits_of(rounded) + 2046) & 0xFFF
    half = biased >> 1
    value = (1.0 + r * _horner(_EXP, r)) * float_of(half << 52) * float_of((biased - half) << 52)
    return float(choose(vanishes, 0.0, value))


@polynomial
def log(x: float) -> float:
    tiny = x < 2.0**-1022
    shifted = bits_of(x * choose(tiny, 2.0**54, 1.0)) - _ROOT_HALF
    mantissa = float_of((shifted & (2**52 - 1)) + _ROOT_HALF)
    k = np.int32(shifted >> 52) - choose(tiny, 54.0, 0.0)
    s = (mantissa - 1.0) / (mantissa + 1.0)
    value = k * _LN2_HIGH + (k * _LN2_LOW + s * (2.0 + s * s * _horner(_LOG, s * s)))
    return float(choose((x > 0.0) & (x < np.inf), value, choose(x == 0.0, -np.inf, choose(x < 0.0, np.nan, x))))


@polynomial
def tanh(x: float) -> float:
    # Near 0, e^r - 1 comes straight from the series, since subtracting 1 would cancel its digits.
    r = 2.0 * abs(x)
    grown = choose(r < 0.35, r * _horner(_EXP, r), exp(choose(r > 50.0, 50.0, r)) - 1.0)
    return math.copysign(grown / (grown + 2.0), x)


@polynomial
def power(a: float, b: float) -> float:
    size = choose((b == 0.0) | (abs(a) == 1.0) & ((a > 0.0) | (b == b)), 1.0, exp(b * log(abs(a))))
    whole = np.floor(b) == b
    odd = whole & (np.floor(0.5 * b) != 0.5 * b)
    signed = choose(odd, math.copysign(size, a), size)
    return float(choose((a < 0.0) & (a > -np.inf) & ~whole, np.nan, signed))


@polynomial
def _sine_after(x: float, turns: float, parity: int) -> float:
    """sin(x - turns·π), negated for odd `parity`. The fused products are exact, so the small remainder is too."""
    r = fma(-turns, _PI_LOWER, fma(-turns, _PI_LOW, fma(-turns, math.pi, x)))
    value = r * (1.0 + r * r * _horner(_SIN, r * r))
    value = choose(abs(value) > 1.0, math.copysign(1.0, value), value)
    return float(float_of(bits_of(value) ^ (parity << 63)))


@polynomial
def sine(x: float) -> float:
    rounded = x * (1 / math.pi) + _ROUND
    return float(choose(x == 0.0, x, _sine_after(x, rounded - _ROUND, bits_of(rounded))))


@polynomial
def cosine(x: float) -> float:
    rounded = (x * (1 / math.pi) + 0.5) + _ROUND
    return float(choose(abs(x) < 1e-8, 1.0, _sine_after(x, (rounded - _ROUND) - 0.5, bits_of(rounded))))


@polynomial
def _folded_arcsine(x: float) -> float:
    """asin |x| up to one half, and beyond that asin √((1 - |x|) / 2), which is half of acos |x|."""
    near = abs(x) <= 0.5
    z = choose(near, x * x, 0.5 - 0.5 * abs(x))
    return float(choose(near, abs(x), np.sqrt(z)) * (1.0 + z * _horner(_ASIN, z)))


@polynomial
def arcsine(x: float) -> float:
    folded = _folded_arcsine(x)
    return math.copysign(choose(abs(x) <= 0.5, folded, math.pi / 2 - 2.0 * folded), x)


@polynomial
def arccosine(x: float) -> float:
    folded = _folded_arcsine(x)
    far = choose(x > 0.0, 2.0 * folded, math.pi - 2.0 * folded)
    return float(choose(abs(x) <= 0.5, math.pi / 2 - math.copysign(folded, x), far))

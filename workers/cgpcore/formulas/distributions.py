"""The tail of Fisher's F, from which those of χ² and Student's t follow. The core does without SciPy."""

import math

MANY_DEGREES = 1e6
"""So many degrees of freedom that a variance is as good as known."""


def _incomplete_beta(x: float, a: float, b: float) -> float:
    """The regularised one, by its continued fraction (DLMF 8.17.22), which is evaluated from the far end."""
    if not 0 < x < 1:
        return float(x >= 1)
    if x > (a + 1) / (a + b + 2):
        return 1 - _incomplete_beta(1 - x, b, a)
    fraction = 1.0
    for m in range(50 + math.ceil(5 * math.sqrt(min(a, b))), -1, -1):
        even = (m + 1) * (b - m - 1) * x / ((a + 2 * m + 1) * (a + 2 * m + 2))
        odd = -(a + m) * (a + b + m) * x / ((a + 2 * m) * (a + 2 * m + 1))
        fraction = 1 + odd / (1 + even / fraction)
    logarithm = a * math.log(x) + b * math.log1p(-x) + math.lgamma(a + b) - math.lgamma(a) - math.lgamma(b)
    return math.exp(logarithm) / (a * fraction)


def f_tail(ratio: float, top: float, bottom: float = MANY_DEGREES) -> float:
    """The chance that the ratio of two estimates of one variance, with these degrees of freedom, exceeds this."""
    return _incomplete_beta(bottom / (bottom + top * ratio), bottom / 2, top / 2)


def t_quantile(level: float, degrees: float) -> float:
    """The t for which Student's distribution has this share between -t and t, by bisection of its logarithm."""
    low, high = -50.0, 50.0
    for _ in range(50):
        middle = (low + high) / 2
        low, high = (middle, high) if f_tail(math.exp(2 * middle), 1, degrees) > 1 - level else (low, middle)
    return math.exp(high)

"""Numbers such as -999, which instruments and archives write where they have no value.

A number is taken for such a code only if it is spelled like one and also lies apart from the rest of its column.
"""

import re

import numpy as np

from cgpcore.compiler.arrays import Array

_NINES = r"-?99+(\.9+)?|-9\.99+|-999\.25|-(777+|888+)"
_ENDS_OF_INTEGERS = r"-3276[78]|32767|65535|-214748364[78]|2147483647|4294967295"
_ENORMOUS = r"-?(1e\+(20|3[0-8]|99|30[0-8])|9\.9\d*e\+\d+|3\.40?\d*e\+38|1\.797\d*e\+308)"
_CODE = re.compile(f"{_NINES}|{_ENDS_OF_INTEGERS}|{_ENORMOUS}")
_NEIGHBOURS = 5
_MANY_VALUES = 10


def spelled(value: float) -> str:
    """With the digits of a float32, in which many codes were once stored."""
    return f"{value:.0f}" if float(value).is_integer() and abs(value) < 1e15 else f"{value:.7g}"


def _looks_like_code(value: float) -> bool:
    return _CODE.fullmatch(spelled(value)) is not None


def _lies_apart(code: float, count: int, others: Array) -> bool:
    """`others` are the column's other values, each once, from the nearest to the code to the farthest."""
    gap, span, size = abs(code - others[0]), abs(others[0] - others[-1]), np.abs(others).max()
    if abs(code) >= 1e15:
        return bool(abs(code) / 1e9 > size)
    if code < 0 <= others[0]:  # It is the only negative value.
        steps = np.diff(others[: _NEIGHBOURS + 1])
        return bool(gap > 2 * span or (code < -100 and gap > 3 * np.median(steps)))
    nearest = others[:_NEIGHBOURS]
    if sum(spelled(each).endswith("9") for each in nearest) > max(1, 0.7 * len(nearest)):  # Prices: 49, 99, 999.
        return False
    # In a series such as 1, 10, 100, 999 each value is far from all before it.
    series = nearest[:3][nearest[:3] * code > 0]
    if len(series) > 2 and code / series[0] < 2 * (series[:-1] / series[1:]).max():
        return False
    if 0 < code < 100:  # A percentage or an age may well be 99.
        return bool(count > 1 and code > 5 * size)
    return bool(abs(code) > 2 * size and gap > (1 if count > 1 and len(others) >= _MANY_VALUES else 3) * span)


def find_codes(values: Array) -> list[float]:
    """The values of a column that stand for a missing one."""
    values = values[np.isfinite(values)]
    if not len(values) or not (_looks_like_code(values.min()) or _looks_like_code(values.max())):
        return []
    distinct, counts = np.unique(values, return_counts=True)
    low, high = 0, len(distinct) - 1
    while low <= high and distinct[low] < 0 and _looks_like_code(distinct[low]):
        low += 1
    while low <= high and distinct[high] > 0 and _looks_like_code(distinct[high]):
        high -= 1
    if high <= low:  # One other value says nothing of how far apart real ones lie.
        return []
    # From the inside outwards, a suspect that does not lie apart joins the real values.
    while low > 0 and not _lies_apart(distinct[low - 1], counts[low - 1], distinct[low : high + 1]):
        low -= 1
    while high + 1 < len(distinct) and not _lies_apart(
        distinct[high + 1], counts[high + 1], distinct[low : high + 1][::-1]
    ):
        high += 1
    return [*distinct[:low].tolist(), *distinct[high + 1 :].tolist()]


def find_new_codes(values: Array, low: float, high: float) -> list[float]:
    """In new rows for a formula that was fitted from `low` to `high`. A user may well ask for its value at 999."""
    suspects = find_codes(np.append(values, [low, high]))
    return [code for code in suspects if code < min(low, 0) or code > max(high, 1e15)]

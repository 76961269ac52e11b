"""Functions that undo each other on the rows, such as asin(sin(u)), although they do not for all numbers."""

import numpy as np

from cgpcore.compiler.arrays import Array
from cgpcore.formulas.algebra import Base, Call, Sum, add, constant, parts, rebuilt, scaled
from cgpcore.formulas.autodiff import values_of

_WAVES, _ANGLES = ("sin", "cos"), ("asin", "acos")
_INVERSES = dict.fromkeys(_WAVES, _ANGLES) | dict.fromkeys(_ANGLES, _WAVES) | {"log": ("exp",), "log10": ("exp",)}
_NEARLY_ONE, _STRAIGHT = 0.03, 1e-3


def _line_in_place_of(outer: Base, columns: Array) -> Sum | None:
    """If it is f(c * g(u) + d) with g the inverse of f, and just undoes g: the line in u that it follows."""
    if not isinstance(outer, Call) or outer.name not in _INVERSES:
        return None
    terms = [term for term in outer.arguments[0].terms if term.factors]
    match terms:
        case [(size, ((Call(name, (inner,), _), 1.0),))] if name in _INVERSES[outer.name]:
            u, values = values_of(inner, columns), values_of(outer, columns)
        case _:
            return None
    if not np.isfinite(u + values).all() or not np.ptp(u) > 0:
        return None
    order = np.argsort(u)
    slope = float(np.nanmedian(np.diff(values[order]) / np.diff(u[order])))  # That of the branch with the most rows.
    offset = float(np.median(values - slope * u))
    is_straight = np.std(values - slope * u) < _STRAIGHT * np.std(values)
    is_bare = len(outer.arguments[0].terms) == 1 and abs(abs(size) - 1) < _NEARLY_ONE
    return add(scaled(inner, slope), constant(offset)) if is_straight or is_bare else None


def without_cancelling(formula: Sum, columns: Array) -> Sum:
    """`columns` is features × rows."""
    while any(_line_in_place_of(part, columns) is not None for part in parts(formula)):
        formula = rebuilt(formula, lambda part: _line_in_place_of(part, columns))
    return formula

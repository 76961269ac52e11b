"""What is reported of a formula is computed here in plain NumPy, never taken from the fast evaluator."""

from itertools import combinations

import numpy as np

from cgpcore.compiler.arrays import Array
from cgpcore.expressions.expression import Expression
from cgpcore.objectives.formulas.fitness import FLAT

SAME = 1e-5


def linear_scaling(values: Array, y: Array) -> tuple[float, float]:
    """The least-squares intercept and slope."""
    size = np.abs(values).max() or 1.0
    centred = (values - values.mean()) / size
    slope = 0.0 if centred.std() <= FLAT else np.mean(centred * (y - y.mean())) / centred.var() / size
    return float(y.mean() - slope * values.mean()), float(slope)


def squared_error(predictions: Array, y: Array) -> float:
    return float(np.mean((predictions - y) ** 2))


def r_squared(predictions: Array, y: Array) -> float | None:
    """None where there are no rows, or their target is constant."""
    if len(y) == 0 or y.var() == 0:
        return None
    return float(1 - squared_error(predictions, y) / y.var())


def has_undefined_part(formula: Expression, x: Array) -> bool:
    """Whether a part, such as 1 / (x - x), is finite on no row. NumPy may recover from that; algebra cannot."""
    finite = np.any([[np.isfinite(value).any() for value in values] for values in formula.parts(x)], axis=0)
    return not finite.all()


def reuse(formula: Expression, x: Array) -> int:
    """The pairs of operator occurrences in the unfolded tree whose values agree on these rows."""
    occurrences, operators = formula.occurrences(), [number for number, _ in formula.operations()]
    pairs = list(combinations(reversed(operators), 2))
    for rows in (x[:8], x):  # A few rows rule out most pairs.
        for values in formula.parts(rows):
            pairs = [(i, j) for i, j in pairs if np.isclose(values[i], values[j], 0, SAME, equal_nan=True).all()]
    repeats = sum(occurrences[i] * (occurrences[i] - 1) // 2 for i in operators)
    return repeats + sum(occurrences[i] * occurrences[j] for i, j in pairs)

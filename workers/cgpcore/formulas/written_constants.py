"""A formula's fitted constants as they are written, which may be functions of those that were fitted."""

from collections.abc import Collection

import numpy as np

from cgpcore.compiler.arrays import Array
from cgpcore.formulas.autodiff import AutodiffGraph
from cgpcore.formulas.writing import written_numbers

_STEP = 1e-7


def written_constants(graph: AutodiffGraph, free: Array, functions: Collection[str]) -> tuple[Array, Array]:
    """Their values, and their derivatives by the graph's free constants (written × free) for the delta method.

    In a formula without places and widths, they are the free constants themselves.
    """
    fitted = graph.constants[free]

    def numbers(factors: Array) -> list[float]:
        constants = graph.constants.copy()
        constants[free] *= factors
        return written_numbers(graph.formula(constants), functions)

    steps, values = _STEP * np.eye(len(free)), np.array(numbers(np.ones(len(free))))
    moved = [numbers(1 + step) for step in (*steps, *-steps)]
    if len(free) and all(len(each) == len(values) for each in moved):
        changes = np.subtract(*np.split(np.array(moved), 2)).T
        places = np.flatnonzero(changes.any(axis=1))
        places = places[np.sort(np.unique(np.abs(values[places]), return_index=True)[1])]  # A shared part counts once.
        if len(places) == len(free) and sorted(np.abs(values[places])) != sorted(np.abs(fitted)):
            return values[places], changes[places] / (2 * _STEP * fitted)
    return fitted, np.eye(len(free))

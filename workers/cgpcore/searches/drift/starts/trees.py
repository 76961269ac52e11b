"""Decision trees over any signals. They need no full table, so they serve few rows of many inputs."""

import math
from collections.abc import Mapping

from cgpcore.circuits.builder import Builder
from cgpcore.circuits.specification import Specification

_COMPARED = 200


def _impurity(ones: int, rows: int) -> float:
    """Gini's impurity, times the rows."""
    return ones * (rows - ones) / rows


def _best_split(signals: Mapping[int, int], on: int, care: int) -> int:
    ones, rows = on.bit_count(), care.bit_count()

    def impurity(literal: int) -> float:
        high_ones, high_rows = (on & signals[literal]).bit_count(), (care & signals[literal]).bit_count()
        if high_rows in (0, rows):
            return math.inf
        return _impurity(high_ones, high_rows) + _impurity(ones - high_ones, rows - high_rows)

    return min(signals, key=impurity)


def trees(builder: Builder, signals: Mapping[int, int], rows: Specification, chained: bool = False) -> list[int]:
    """A tree for each output over `signals`, the values of some literals. If `chained`, it may read earlier ones."""
    splits, true = dict(signals), rows.true
    given, recent = [(0, 0), *signals.items()], list[tuple[int, int]]()

    def subtree(on: int, care: int) -> tuple[int, int]:
        for literal, values in given + recent:
            if (wrong := values & care ^ on) in (0, care):
                return (literal ^ 1, values ^ true) if wrong else (literal, values)
        select = _best_split(splits, on, care)
        where = splits[select]
        if care & where in (0, care):
            raise ValueError("the table gives the same inputs two different outputs")
        (if_high, high), (if_low, low) = subtree(on & where, care & where), subtree(on & ~where, care & ~where)
        made = builder.mux(select, if_high, if_low), high & where | low & ~where
        recent[:] = [made, *recent[:_COMPARED]]
        return made

    outputs = []
    for on, care in zip(rows.on, rows.care, strict=True):
        literal, values = subtree(on, care)
        outputs.append(literal)
        if chained:
            splits[literal] = values
    return outputs

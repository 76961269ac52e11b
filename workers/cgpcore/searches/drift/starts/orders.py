"""Variable orders under which a table has a small binary decision diagram."""

from typing import NamedTuple

import numpy as np

from cgpcore.circuits.specification import Specification, as_bits
from cgpcore.compiler.arrays import Array

_DENSE_PAIRS = 2**16


class _PartialOrder(NamedTuple):
    """The lowest levels of a diagram."""

    nodes: int
    order: tuple[int, ...]
    cofactors: Array
    """For each output and value of the other inputs, a literal that stands for the function of those in `order`."""


def _extended(bottom: _PartialOrder, position: int, chosen: int) -> _PartialOrder:
    """With one more level, for the input at this position among those that are left."""
    halves = bottom.cofactors.reshape(-1, 2, 2**position)
    low, high = halves[:, 0].ravel(), halves[:, 1].ravel()
    sign, span = low & 1, (int(bottom.cofactors.max()) | 1) + 1
    keys = (low ^ sign).astype(np.int64) * span + (high ^ sign)
    if span * span <= max(_DENSE_PAIRS, len(keys)):
        seen = np.bincount(keys) > 0
        pairs, number = np.flatnonzero(seen), (np.cumsum(seen, dtype=np.int32) - 1)[keys]
    else:
        pairs, number = np.unique(keys, return_inverse=True)
    nodes = bottom.nodes + int(np.count_nonzero(pairs // span != pairs % span))
    return _PartialOrder(nodes, (*bottom.order, chosen), 2 * number.astype(np.int32) + sign)


def good_orders(table: Specification, width: int) -> list[tuple[int, ...]]:
    """By a beam search of this width from the lowest level up. The best order comes first, with its lowest input first.

    The nodes of a level depend on the set of inputs below it, not on their order (Friedman and Supowit, 1990).
    """
    inputs = range(len(table.inputs))
    beam = [_PartialOrder(0, (), np.concatenate([as_bits(on, table.rows) for on in table.on]).astype(np.int32))]
    for _ in inputs:
        best: dict[object, _PartialOrder] = {}
        for bottom in beam:
            for position, chosen in enumerate(i for i in inputs if i not in bottom.order):
                longer = _extended(bottom, position, chosen)
                key = frozenset(longer.order) if len(longer.order) < len(inputs) else longer.order
                if key not in best or longer.nodes < best[key].nodes:
                    best[key] = longer
                if len(best) > width:
                    del best[max(best, key=lambda key: _estimated_size(best[key]))]
        beam = sorted(best.values(), key=_estimated_size)
    return [bottom.order for bottom in beam]


def _estimated_size(bottom: _PartialOrder) -> int:
    """The nodes so far, and the different functions that the levels above must tell apart."""
    return bottom.nodes + int(bottom.cofactors.max()) // 2

"""Sparse regression: a beam search for the few columns that describe a target most briefly."""

from collections.abc import Iterator, Sequence

import numpy as np

from cgpcore.compiler.arrays import Array

_WIDTH, _MOST_COLUMNS, _PATIENCE = 120, 9, 2
_DEPENDENT = 1e-11
"""A column is skipped once those that were chosen leave no more than this share of its squares."""


def best_subsets(
    columns: Array, target: Array, costs: Array, kept: Sequence[int] = ()
) -> Iterator[tuple[float, list[int], Array]]:
    """Description lengths, the numbers of the columns and their coefficients, the shortest description first.

    `columns` is rows × columns, and each has its cost in nats. Larger subsets all contain those that are `kept`.
    Every subset in the beam has its own Cholesky factor, so adding any column to any subset is one array operation.
    """
    norms = np.linalg.norm(columns, axis=0) + 1e-300
    gram, products = (columns / norms).T @ (columns / norms), target @ columns / norms
    floor, half = 1e-13 * (target @ target) + 1e-300, len(target) / 2
    subsets, factors = np.zeros((1, 0), int), np.zeros((1, 0, len(costs)))
    left, along, squares = gram.diagonal()[None], products[None], np.array([target @ target])
    marks = np.random.PCG64(0).random_raw(len(costs))  # Their sum tells a subset whatever its order.
    found: list[tuple[float, list[int]]] = [(half * np.log(squares[0] + floor), [])]
    best, idle = found[0][0], 0
    for size in range(min(_MOST_COLUMNS, len(costs))):
        explained = along**2 / np.maximum(left, _DEPENDENT)
        after = np.where(left > _DEPENDENT, np.maximum(squares[:, None] - explained, 0), np.inf)
        lengths = half * np.log(after + floor) + costs[subsets].sum(axis=1)[:, None] + costs
        if size < len(kept):
            lengths[:, np.arange(len(costs)) != kept[size]] = np.inf
        order = np.argpartition(lengths, min(3 * _WIDTH, lengths.size - 1), axis=None)[: 3 * _WIDTH]
        parents, added = np.divmod(order[np.isfinite(lengths.flat[order])], len(costs))
        distinct = np.unique(marks[subsets[parents]].sum(axis=1) + marks[added], return_index=True)[1]
        chosen = distinct[np.argsort(lengths[parents[distinct], added[distinct]], kind="stable")[:_WIDTH]]
        if not len(chosen):
            break
        parents, added = parents[chosen], added[chosen]
        root = np.sqrt(left[parents, added])[:, None]
        line = (gram[added] - (factors[parents, :, added][:, None] @ factors[parents])[:, 0]) / root
        along = along[parents] - line * along[parents, added][:, None] / root
        left, squares = left[parents] - line**2, after[parents, added]
        factors = np.concatenate([factors[parents], line[:, None]], axis=1)
        subsets = np.column_stack([subsets[parents], added])
        found += zip(lengths[parents, added].tolist(), subsets.tolist(), strict=True)
        idle = 0 if lengths.min() < best or size < len(kept) else idle + 1
        best = min(best, lengths.min())
        if idle == _PATIENCE:
            break
    for length, subset in sorted(found):
        yield length, subset, np.linalg.solve(gram[np.ix_(subset, subset)], products[subset]) / norms[subset]

"""A mapped circuit that is being changed, with the value of every node on every row."""

from typing import Any

import numpy as np

from cgpcore.circuits.mapped import CELL, PINS, TABLE
from cgpcore.compiler.arrays import Array, scalars
from cgpcore.compiler.intrinsics import is_empty, load, ones, prefer_small_code, splat, store
from cgpcore.compiler.jit import inline, noinline
from cgpcore.compiler.structs import Struct
from cgpcore.searches.drift.mapped.kernels.network import SIDE, USES, Network
from cgpcore.searches.drift.mapped.kernels.solver import Solver

STATE = scalars(
    *("pivot", "divisors", "tfo_size", "near", "classes", "spares", "fresh", "refuted", "needs_proof", "moves"),
    floats=("delay_price", "pin_price"),
)

# Columns of the scratch space. ON and OFF have the rows on which the pivot must be 1 and 0, and the next two the same
# for the inner one of two LUTs. Two columns for each class of rows follow.
ON, OFF, INNER_ON, INNER_OFF, CLASSES = range(5)
SCRATCH_COLUMNS = CLASSES + 2 * 66
SPARES_FOR_A_FORM = 16


class Workspace(Struct):
    """The terms are those of the search over gates: *column*, *quad*, *pivot*, *tfo* and *divisor*."""

    unchecked = True

    network: Network
    before: Network
    """A copy from before the move under way."""
    best: Network
    state: Any
    rng: Array

    values: Array
    """Two columns for each node."""
    care: Array
    care_columns: int
    """For each output a column of the rows that matter, or one for all."""
    quads: int
    sampled: int
    stride: int
    scratch: Array
    """Columns of `sampled` quads."""

    divisors: Array
    tfo: Array
    in_tfo: Array
    near: Array
    """The signals that the pivot reads, and those that they read."""
    support: Array
    """The signals that a replacement is to read."""
    listed: Array
    stack: Array

    spare: Array
    fresh: Array
    anchors: Array
    """The cells that the move has made, and for each the node of the `tfo` after which it has its place."""
    stands_for: Array

    has_all_rows: bool
    """If not, the `solver` must prove each move that the rows allow."""
    solver: Solver
    variables: Array
    versions: Array
    """The solver's variable for each version of a node, and the other way round."""


@inline
def column(space: Workspace, node: int) -> int:
    return int((2 * node + space.network.nodes[node, SIDE]) * space.stride)


@inline
def other_column(space: Workspace, node: int) -> int:
    return int((2 * node + 1 - space.network.nodes[node, SIDE]) * space.stride)


@inline
def care_column(space: Workspace, output: int) -> int:
    return (output if space.care_columns > 1 else 0) * space.quads


@inline
def are_equal(space: Workspace, first: int, second: int, quads: int) -> bool:
    """Whether two columns agree on their first so many quads."""
    q = 0
    while q < quads and is_empty(load(space.values, first + q) ^ load(space.values, second + q)):
        q += 1
    return q == quads


@inline
def lowest_bit(bits: int) -> int:
    """The place of the lowest bit that is set."""
    return int(ones(np.uint64((bits & -bits) - 1)))


@inline
def _read(space: Workspace, node: int, pin: int, flipped: int) -> int:
    source = space.network.nodes[node, pin]
    return int((2 * source + (space.network.nodes[source, SIDE] ^ space.in_tfo[source] & flipped)) * space.stride)


@inline
def _select(signal: Any, high: Any, low: Any) -> Any:
    return low ^ (low ^ high) & signal


@inline
def _of_one(table: int, a: Any) -> Any:
    return _select(a, splat(np.uint64(-(table >> 1 & 1))), splat(np.uint64(-(table & 1))))


@inline
def _of_two(table: int, a: Any, b: Any) -> Any:
    return _select(b, _of_one(table >> 2, a), _of_one(table, a))


@inline
def _of_three(table: int, a: Any, b: Any, c: Any) -> Any:
    return _select(c, _of_two(table >> 4, a, b), _of_two(table, a, b))


@noinline
def simulate(space: Workspace, node: int, to: int, quads: int, flipped: int) -> None:
    """Write a cell's values into a column. If `flipped` is 1, it reads the other columns of the `tfo`."""
    prefer_small_code()
    values, table, pins = space.values, space.network.nodes[node, TABLE], space.network.nodes[node, PINS]
    a, b = _read(space, node, 0, flipped), _read(space, node, 1, flipped)
    if pins <= 2:
        for q in range(quads):
            store(values, to + q, _of_two(table, load(values, a + q), load(values, b + q)))
        return
    c = _read(space, node, 2, flipped)
    if pins == 3:
        for q in range(quads):
            store(values, to + q, _of_three(table, load(values, a + q), load(values, b + q), load(values, c + q)))
        return
    d, e, f = _read(space, node, 3, flipped), _read(space, node, 4, flipped), _read(space, node, 5, flipped)
    for part in range(1 << pins - 4):  # A pin that the cell lacks reads the constant 0.
        sixteen = table >> 16 * part
        not_e, not_f = splat(np.uint64((part & 1) - 1)), splat(np.uint64((part >> 1) - 1))
        for q in range(quads):
            x, y, z = load(values, a + q), load(values, b + q), load(values, c + q)
            value = _select(load(values, d + q), _of_three(sixteen >> 8, x, y, z), _of_three(sixteen, x, y, z))
            rows = (load(values, e + q) ^ not_e) & (load(values, f + q) ^ not_f)
            store(values, to + q, _select(rows, value, load(values, to + q)))


@noinline
def reference(space: Workspace, node: int, change: int) -> float:
    """Count (1) or discount (-1) what a cell reads. Returns the area of its maximum fanout-free cone (MFFC)."""
    prefer_small_code()
    network, nodes, stack = space.network, space.network.nodes, space.stack
    stack[0], waiting, area = node, 1, 0.0
    while waiting:
        waiting -= 1
        node = stack[waiting]
        area += network.costs.areas[nodes[node, CELL]]
        for pin in range(nodes[node, PINS]):
            source = nodes[node, pin]
            nodes[source, USES] += change
            if source >= network.first_cell and 2 * nodes[source, USES] == 1 + change:
                stack[waiting] = source
                waiting += 1
    return area


@noinline
def kept_area(space: Workspace, count: int) -> float:
    """The part of the pivot's MFFC that must stay if the first signals of the `support` are read."""
    prefer_small_code()
    nodes, area = space.network.nodes, 0.0
    for change in (1, -1):
        for i in range(count):
            node = space.support[i]
            nodes[node, USES] += change
            if node >= space.network.first_cell and 2 * nodes[node, USES] == 1 + change:
                area += reference(space, node, change) / 2
    return area

"""The check of a move on all rows. A row that refutes it joins the sample."""

import numpy as np

from cgpcore.circuits.cells import MOST_PINS
from cgpcore.compiler.arrays import Array
from cgpcore.compiler.intrinsics import LANES, is_empty, lane, load
from cgpcore.compiler.jit import inline, signed
from cgpcore.compiler.rng import below
from cgpcore.searches.drift.mapped.kernels.network import (
    SIDE,
)
from cgpcore.searches.drift.mapped.kernels.workspace import (
    Workspace,
    are_equal,
    care_column,
    column,
    lowest_bit,
    other_column,
    simulate,
)


@inline
def resimulate(space: Workspace) -> None:
    """On all rows, into the other columns, as far as values change."""
    network, nodes = space.network, space.network.nodes
    for node in range(len(nodes)):
        network.has_changed[node] = False
    for i in range(network.figures.cells):
        node = network.order[i]
        is_stale = network.is_new[node]
        for pin in range(MOST_PINS):
            is_stale |= network.has_changed[nodes[node, pin]]
        if is_stale:
            old, new = column(space, node), other_column(space, node)
            simulate(space, node, new, space.quads, 0)
            network.has_changed[node] = not are_equal(space, old, new, space.quads)
            nodes[node, SIDE] ^= 1


@inline
def wrong_row(space: Workspace) -> int:
    """A row on which an output has changed although it matters, or -1."""
    network, before, values = space.network, space.before, space.values
    for i in range(len(network.outputs)):
        old, new = before.outputs[i], network.outputs[i]
        at = (2 * old + before.nodes[old, SIDE]) * space.stride
        for q in range(space.quads if old != new or network.has_changed[new] else 0):
            changed = load(values, at + q) ^ load(values, column(space, new) + q)
            wrong = changed & load(space.care, care_column(space, i) + q)
            for word in range(0 if is_empty(wrong) else LANES):
                bits = lane(wrong, word)
                if bits:
                    return int(64 * (LANES * q + word) + lowest_bit(bits))
    return -1


@inline
def _swap_bits(words: Array, first: int, a: int, b: int) -> None:
    at_a, at_b = LANES * first + (a >> 6), LANES * first + (b >> 6)
    differ = (signed(words[at_a]) >> (a & 63) ^ signed(words[at_b]) >> (b & 63)) & 1
    words[at_a] ^= np.uint64(differ << (a & 63))
    words[at_b] ^= np.uint64(differ << (b & 63))


@inline
def add_to_sample(space: Workspace, row: int) -> None:
    """A counterexample changes places with a random row of the sample."""
    other = below(space.rng, 64 * LANES * space.sampled)
    for node in range(len(space.network.nodes)):
        _swap_bits(space.values, column(space, node), row, other)
    for i in range(space.care_columns):
        _swap_bits(space.care, care_column(space, i), row, other)
    space.state.refuted += 1

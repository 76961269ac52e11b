"""A move is found on a sample of the rows, and validated here on all of them by event-driven simulation.

A change seldom travels far before other signals mask it, so this costs little beside finding the move.
"""

import numpy as np

from cgpcore.compiler.intrinsics import is_empty, load, ones, prefer_small_code, store
from cgpcore.compiler.jit import inline, noinline, signed
from cgpcore.compiler.rng import below
from cgpcore.searches.drift.kernels.workspace import OUTPUTS_CARE, Workspace, scratch, simulate


@inline
def has_changed(space: Workspace, node: int) -> bool:
    return bool(space.column[node] != node * space.stride)


@inline
def propagate(space: Workspace) -> None:
    """Give each node of the transitive fanout whose values change a second column with the new ones."""
    gates, values = space.gates, space.values
    for i in range(space.state.tfo_size):
        node = signed(space.tfo[i])
        space.column[node] = own = node * space.stride
        is_touched = i == 0
        for field in range(3):
            is_touched |= has_changed(space, gates[node, field] >> 1)
        if is_touched:
            second = (len(gates) + i) * space.stride
            simulate(space, node, second, space.quads)
            for q in range(space.quads):
                if not is_empty(load(values, own + q) ^ load(values, second + q)):
                    space.column[node] = second
                    break


@noinline
def add_counterexample(space: Workspace, word: int, rows: np.uint64) -> None:
    """Swap the first of these rows of a word, which has refuted a move, with a random one of the sample."""
    prefer_small_code()
    values, nodes, one = space.values, space.state.nodes, np.uint64(1)
    bit, other_bit = np.uint64(ones(~rows & rows - one)), np.uint64(below(space.rng, 64))
    other_word = below(space.rng, 4 * space.sampled)
    space.state.refuted += 1
    for i in range(nodes + space.table_columns):
        if i < nodes:
            node = space.order[i] if i < space.state.divisors else space.tfo[i - space.state.divisors]
            start = 4 * node * space.stride
        else:
            start = 4 * scratch(space, OUTPUTS_CARE + i - nodes)
        unlike = (values[start + word] >> bit ^ values[start + other_word] >> other_bit) & one
        values[start + word] ^= unlike << bit
        values[start + other_word] ^= unlike << other_bit


@inline
def changes_an_output(space: Workspace) -> bool:
    values = space.values
    for output in range(len(space.outputs)):
        node = space.outputs[output] >> 1
        own, second, care = 4 * node * space.stride, 4 * space.column[node], 4 * scratch(space, OUTPUTS_CARE + output)
        for word in range(4 * space.quads * has_changed(space, node)):
            rows = (values[own + word] ^ values[second + word]) & values[care + word]
            if rows:
                add_counterexample(space, word, rows)
                return True
    return False


@inline
def take_new_values(space: Workspace) -> None:
    for i in range(space.state.tfo_size):
        node = space.tfo[i]
        for q in range(space.quads * has_changed(space, node)):
            store(space.values, node * space.stride + q, load(space.values, space.column[node] + q))

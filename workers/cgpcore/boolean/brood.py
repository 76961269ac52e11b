"""Scoring four children at once, each in a lane of the same vectors.

The parent's active gates run once for all lanes. Where a child changed one, a short list of *patches* recomputes that
gate in the child's lane alone, along with whatever inactive gates it now needs.
"""

from typing import Any, NamedTuple

import numpy as np

from cgpcore.arrays import Array, aligned, record, scalars
from cgpcore.boolean.gates import gate, gate_of_quads
from cgpcore.intrinsics import LANES, both, choose, differ, lane, load, ones, plus, splat, store
from cgpcore.jit import inner, signed
from cgpcore.tasks import TruthTable
from cgpcore.variation.genome import Genome

_CURSOR = scalars("word", "active", "child")
_AFTER, _SLOT, _FUNCTION, _A, _B = range(5)
_END = 0xFFFFFFFF


class Table(NamedTuple):
    inputs: Array
    outputs: Array
    care: Array
    masks: Array


def table_of(task: TruthTable, masks: Array) -> Table:
    # Arrays that arrive through Ray are read-only, which numba would take for another type.
    inputs, outputs, care = (
        np.require(array, requirements=["C", "W"]) for array in (task.inputs, task.outputs, task.care)
    )
    return Table(inputs, outputs, care, masks)


class Brood(NamedTuple):
    values: Array
    """A quad for each slot: its value in each child, on one word of the table."""
    order: Array
    """The parent's active nodes."""
    patches: Array
    """For each lane, gates to compute once the parent's gates have run up to a slot."""
    patched: Array
    """For each slot, the last child whose patches compute it."""
    heads: Array
    wrong: Array
    """For each lane, the wrong bits so far."""
    cursor: Any


def empty_brood(genome: Genome) -> Brood:
    slots = len(genome.genes)
    return Brood(
        aligned(LANES * slots, np.uint64),
        np.zeros(slots, np.uint32),
        np.empty((LANES, 2 * slots + 1, 5), np.uint32),
        np.zeros(slots, np.int64),
        np.zeros(LANES, np.uint32),
        np.zeros(LANES, np.int64),
        record(_CURSOR),
    )


@inner
def _unknown(genome: Genome, brood: Brood, source: int, slot: int) -> bool:
    """Whether the child's value of `source` is yet to be computed when the parent's gates have run up to `slot`."""
    return bool(((genome.uses[source] == 0) | (source > slot)) & (brood.patched[source] != brood.cursor.child))


@inner
def write_patches(genome: Genome, brood: Brood, child: int, changes: Array, count: int) -> bool:
    """Note how the mutated genome differs from its parent. Tells whether an active gene has changed."""
    genes, path, patches = genome.genes, genome.scratch, brood.patches[child]
    brood.cursor.child += 1
    size, last = np.uint64(0), np.uint32(_END)
    for i in range(count):
        slot = changes[i, 0]
        if genome.uses[slot] == 0 or slot == last:
            continue
        last = path[0] = slot
        depth = 0
        while depth >= 0:
            node = path[np.uint64(depth)]
            a = genes[node, 1]
            b = genes[node, 2] if node < genome.nodes_end else a
            needs_a = _unknown(genome, brood, a, slot)
            if needs_a | _unknown(genome, brood, b, slot):
                depth += 1
                path[np.uint64(depth)] = choose(needs_a, a, b)
                continue
            patches[size, _AFTER], patches[size, _SLOT], patches[size, _FUNCTION] = slot, node, genes[node, 0]
            patches[size, _A], patches[size, _B] = a, b
            brood.patched[node] = brood.cursor.child
            size, depth = size + np.uint64(1), depth - 1
    patches[size, _AFTER] = _END
    return bool(size > 0)


@inner
def clear_patches(brood: Brood, child: int) -> None:
    brood.patches[child, 0, _AFTER] = _END


@inner
def run_gates(genome: Genome, masks: Array, values: Array, order: Array, start: int, stop: int, last: int) -> int:
    """Run the gates `order[start:stop]` on quads, but none after slot `last`. Returns where to go on."""
    genes, i = genome.genes, np.uint64(start)
    while i < np.uint64(stop) and order[i] <= last:
        node = order[i]
        a, b = load(values, genes[node, 1]), load(values, genes[node, 2])
        store(values, node, gate_of_quads(masks, genes[node, 0], a, b))
        i += np.uint64(1)
    return signed(i)


@inner
def _run_patches(genome: Genome, table: Table, brood: Brood, child: int, after: int, word: int) -> int:
    values, patches = brood.values, brood.patches[child]
    at = start = brood.heads[child]
    while patches[at, _AFTER] == after:
        slot = patches[at, _SLOT]
        a = values[np.uint64(LANES * patches[at, _A] + child)]
        if slot < genome.nodes_end:
            b = values[np.uint64(LANES * patches[at, _B] + child)]
            values[np.uint64(LANES * slot + child)] = gate(table.masks, patches[at, _FUNCTION], a, b)
        else:  # An output with a new source: take back the errors that the parent's source is about to be charged.
            output = slot - genome.nodes_end
            wanted, care = table.outputs[word, output], table.care[word, output]
            old = values[np.uint64(LANES * genome.genes[slot, 1] + child)]
            brood.wrong[child] += ones((a ^ wanted) & care) - ones((old ^ wanted) & care)
        at = np.uint32(at + 1)
    brood.heads[child] = at
    return int(at - start)


@inner
def _score_word(genome: Genome, table: Table, brood: Brood, word: int) -> int:
    """Add each child's wrong bits on one word of the table. Returns the gates that this took."""
    values, done, patched = brood.values, 0, 0
    for i in range(genome.inputs):
        store(values, i, splat(table.inputs[word, i]))
    for child in range(LANES):
        brood.heads[child] = 0
    while True:
        soonest = _END * LANES
        for child in range(LANES):
            soonest = min(soonest, signed(brood.patches[child, brood.heads[child], _AFTER]) * LANES + child)
        after, child = soonest >> 2, soonest & 3
        done = run_gates(genome, table.masks, values, brood.order, done, brood.cursor.active, after)
        if after == _END:
            break
        patched += _run_patches(genome, table, brood, child, after, word)
    wrong = load(brood.wrong, 0)
    for output in range(table.outputs.shape[1]):
        got = load(values, genome.genes[genome.nodes_end + output, 1])
        errors = both(differ(got, splat(table.outputs[word, output])), splat(table.care[word, output]))
        wrong = plus(wrong, ones(errors))
    store(brood.wrong, 0, wrong)
    return done + patched + genome.inputs + table.outputs.shape[1]


@inner
def score(genome: Genome, table: Table, brood: Brood, bound: int, effort: int) -> int:
    """Add up `brood.wrong`, and return the effort left. `cursor.word` is 0 when done, or else where to go on.

    It gives up once every child is over `bound`, since wrong bits only add up.
    """
    word = brood.cursor.word
    while True:
        effort -= 4 * _score_word(genome, table, brood, word)
        word += 1
        wrong = load(brood.wrong, 0)
        if word == len(table.inputs) or min(lane(wrong, 0), lane(wrong, 1), lane(wrong, 2), lane(wrong, 3)) > bound:
            word = 0
        if word == 0 or effort <= 0:
            brood.cursor.word = word
            return effort

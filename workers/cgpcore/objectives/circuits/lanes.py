"""Scoring four children at once, each in a lane of the same vectors.

The parent's active gates run once for all lanes. Where a child changed one, a short list of *patches* recomputes that
gate in the child's lane alone, along with whatever inactive gates it now needs. This takes two-input gates only.
"""

from typing import Any

import numpy as np

from cgpcore.compiler.arrays import Array, record, scalars
from cgpcore.compiler.intrinsics import LANES, choose, load, ones, plus, splat, store
from cgpcore.compiler.jit import inline, kernel, signed
from cgpcore.compiler.structs import Closure, Struct
from cgpcore.graph.changes import adopt
from cgpcore.graph.genome import Genome, list_active
from cgpcore.objectives.children import BEGIN, CHILD, PARENT, Children, ChildScorer, changes_of
from cgpcore.objectives.circuits.fitness import Fitness, loss_when_correct, note_wrong_bits
from cgpcore.objectives.circuits.simulation import gate_of_words, output_quad, run_gates
from cgpcore.runs.search import UNLIMITED, spend

_AFTER, _SLOT, _FUNCTION, _A, _B = range(5)
_END = 0xFFFFFFFF
_ABSENT = UNLIMITED // 2


class _Lanes(Struct):
    fitness: Fitness
    genome: Genome
    children: Children
    patches: Array
    """For each child, gates to compute once the parent's gates have run up to a slot."""
    patched: Array
    """For each slot, the last child whose patches compute it."""
    heads: Array
    """For each lane, its next patch."""
    wrong: Array
    """For each lane, the wrong bits so far."""
    made: Any


def four_at_once(fitness: Fitness, children: Children) -> ChildScorer:
    genome = fitness.simulator.genome
    slots, room = len(genome.genes), len(children.losses) + LANES
    patches, patched = np.empty((room, 2 * slots + 1, 5), np.uint32), np.zeros(slots, np.int64)
    heads, wrong = np.zeros(LANES, np.uint32), np.zeros(LANES, np.int64)
    lanes = _Lanes(fitness, genome, children, patches, patched, heads, wrong, record(scalars("children")))
    score = _score_and_charge_for_gates if fitness.minimize else _score
    return ChildScorer(Closure(_begin, lanes, BEGIN), Closure(_add, lanes, CHILD), Closure(score, lanes, CHILD))


@kernel
def _begin(lanes: _Lanes, moved: bool, survived: bool) -> None:
    simulator = lanes.fitness.simulator
    if moved:
        simulator.listed.active = list_active(lanes.genome, simulator.order)
        spend(lanes.fitness.progress, simulator.order.size)


@kernel
def _add(lanes: _Lanes, child: int) -> None:
    """Note how the mutated genome differs from its parent."""
    genome, changes = lanes.genome, changes_of(lanes.children, child)
    patches, patched = lanes.patches[child], lanes.patched
    genes, uses, path = genome.genes, genome.uses, genome.scratch
    serial = lanes.made.children = lanes.made.children + 1
    size, last = np.uint64(0), np.uint32(_END)
    for i in range(len(changes)):
        slot = changes[i, 0]
        if uses[slot] == 0 or slot == last:
            continue
        last = path[0] = slot
        depth = 0
        while depth >= 0:
            node = path[np.uint64(depth)]
            a = genes[node, 1]
            b = genes[node, 2] if node < genome.nodes_end else a
            # A source is needed if the parent's gates leave it out or come to it later, and no patch has it.
            needs_a = ((uses[a] == 0) | (a > slot)) & (patched[a] != serial)
            needs_b = ((uses[b] == 0) | (b > slot)) & (patched[b] != serial)
            if needs_a | needs_b:
                depth += 1
                path[np.uint64(depth)] = choose(needs_a, a, b)
                continue
            patch = patches[size]
            patch[_AFTER], patch[_SLOT], patch[_FUNCTION], patch[_A], patch[_B] = slot, node, genes[node, 0], a, b
            patched[node] = serial
            size, depth = size + np.uint64(1), depth - 1
    patches[size, _AFTER] = _END
    lanes.fitness.progress.counts.evaluations += size > 0


@inline
def _run_patches(lanes: _Lanes, patches: Array, lane: int, after: int, wanted: Array, care: Array) -> None:
    genome, values, at = lanes.genome, lanes.fitness.simulator.values, lanes.heads[lane]
    while patches[at, _AFTER] == after:
        patch = patches[at]
        slot, a = patch[_SLOT], values[np.uint64(LANES * patch[_A] + lane)]
        if slot < genome.nodes_end:
            b = values[np.uint64(LANES * patch[_B] + lane)]
            values[np.uint64(LANES * slot + lane)] = gate_of_words(
                lanes.fitness.simulator.masks, patch[_FUNCTION], a, b
            )
        else:  # An output with a new source: take back the errors that the parent's source is about to be charged.
            output = np.uint64(LANES * (slot - genome.nodes_end))
            old = values[np.uint64(LANES * genome.genes[slot, 1] + lane)]
            lanes.wrong[lane] += ones((a ^ wanted[output]) & care[output]) - ones((old ^ wanted[output]) & care[output])
        at = np.uint32(at + 1)
    lanes.heads[lane] = at


@inline
def _score_word(lanes: _Lanes, patches: Array, word: int) -> None:
    """Add the wrong bits, on one word of the table, of the four children that have these patches."""
    simulator, table, genome, done = lanes.fitness.simulator, lanes.fitness.table, lanes.genome, 0
    quad, within = np.uint64(word >> 2), np.uint64(word & 3)
    inputs, wanted, care = table.inputs[quad][within:], table.outputs[quad][within:], table.care[quad][within:]
    for i in range(genome.inputs):
        store(simulator.values, i, splat(inputs[np.uint64(LANES * i)]))
    for lane in range(LANES):
        lanes.heads[lane] = 0
    while True:
        soonest = _END * LANES
        for lane in range(LANES):
            soonest = min(soonest, signed(patches[lane, lanes.heads[lane], _AFTER]) * LANES + lane)
        after, lane = soonest >> 2, soonest & 3
        done = run_gates(simulator, simulator.order, done, simulator.listed.active, after)
        if after == _END:
            break
        _run_patches(lanes, patches[np.uint64(lane)], lane, after, wanted, care)
    wrong = load(lanes.wrong, 0)
    for output in range(len(genome.genes) - genome.nodes_end):
        at = np.uint64(LANES * output)
        wrong = plus(wrong, ones((output_quad(simulator, output) ^ splat(wanted[at])) & splat(care[at])))
    store(lanes.wrong, 0, wrong)


@inline
def _fewest(wrong: Array) -> int:
    return min(min(wrong[0], wrong[1]), min(wrong[2], wrong[3]))


@inline
def _score_four(lanes: _Lanes, first: int, count: int, bound: int) -> None:
    """Fill `wrong`, but give up once every child is over `bound`, since wrong bits only add up."""
    fitness, patches, wrong = lanes.fitness, lanes.patches[first:], lanes.wrong
    for lane in range(LANES):
        if first + lane >= count:
            patches[lane, 0, _AFTER] = _END
        wrong[lane] = choose(patches[lane, 0, _AFTER] == _END, _ABSENT, 0)
    word = 0
    while word < fitness.words and _fewest(wrong) <= bound:
        _score_word(lanes, patches, word)
        spend(fitness.progress, 100 + 4 * fitness.simulator.listed.active)
        word += 1
        if fitness.progress.pace.late and word < fitness.words and bound <= fitness.bits:  # The run ends without them.
            store(wrong, 0, splat(np.uint64(fitness.bits + 1)))


@kernel
def _score(lanes: _Lanes, count: int) -> None:
    fitness, losses = lanes.fitness, lanes.children.losses
    parents = fewest = fitness.best.wrong
    for first in range(0, count, LANES):
        _score_four(lanes, first, count, fewest)
        for lane in range(min(LANES, count - first)):
            wrong = choose(lanes.wrong[lane] < _ABSENT, lanes.wrong[lane], parents)
            losses[np.uint64(first + lane)], fewest = wrong / fitness.bits, min(fewest, wrong)
    spend(fitness.progress, 50 * count + 20 * signed(lanes.children.starts[count]))
    losses[PARENT] = parents / fitness.bits
    if fewest < parents:
        note_wrong_bits(fitness, fewest)


@kernel
def _score_and_charge_for_gates(lanes: _Lanes, count: int) -> None:
    """Among correct circuits, fewer gates are better. A run's first genomes are judged by their errors alone."""
    fitness, losses = lanes.fitness, lanes.children.losses
    _score(lanes, count)
    if losses[PARENT] > 0 or fitness.progress.counts.iterations == 0:
        return
    gates = fitness.simulator.listed.active
    losses[PARENT] = loss_when_correct(gates)
    for child in range(count):
        if losses[child] == 0:
            changes = changes_of(lanes.children, child)
            on, off = adopt(lanes.genome, changes, False)
            adopt(lanes.genome, changes, True)
            losses[child] = loss_when_correct(gates + on - off)

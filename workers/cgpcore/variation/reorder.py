"""Operators that move nodes without changing the phenotype. Each only says where the nodes go; `move` moves them."""

import numba
import numpy as np

from cgpcore.compiler.arrays import Array
from cgpcore.compiler.intrinsics import choose, flat
from cgpcore.compiler.jit import inline, kernel, signed
from cgpcore.compiler.rng import below, random_bits, scaled
from cgpcore.compiler.structs import Closure
from cgpcore.graph.constants import weight_of
from cgpcore.graph.genome import Genome, random_gene
from cgpcore.variation.arrival import REORDER
from cgpcore.variation.dag import DAG
from cgpcore.variation.operators import NEVER, WHEN_ACTIVE_SET_CHANGES, Reorder

MOVE, REDRAW = numba.void(numba.uint32[::1], numba.uint64[::1]), numba.void(numba.uint64[::1])


def identity_places(genome: Genome) -> Array:
    return np.arange(len(genome.genes), dtype=np.uint32)


@inline
def _backward(source: int, slot: int, rng: Array) -> int:
    return source if source < slot else below(rng, slot)


@kernel
def move(genome: Genome, place: Array, rng: Array) -> None:
    """Move each node to its place. A link that would point forward, which no active one does, is drawn again."""
    genes, uses, width = flat(genome.genes), genome.uses, np.uint64(genome.genes.shape[1])
    old_genes, old_uses = genome.scratch[: genes.size], genome.scratch[genes.size :]
    for i in range(genes.size):
        old_genes[i] = genes[i]
    for i in range(uses.size):
        old_uses[i] = uses[i]
    one, two, three = np.uint64(1), np.uint64(2), np.uint64(3)
    for node in range(np.uint64(genome.inputs), np.uint64(genome.nodes_end)):
        to = place[node]
        old, new = width * node, width * to
        a, b = place[old_genes[old + one]], place[old_genes[old + two]]
        if (a >= to) | (b >= to):
            a, b = _backward(a, to, rng), _backward(b, to, rng)
        genes[new], genes[new + one], genes[new + two], uses[to] = old_genes[old], a, b, old_uses[node]
        if width > three:
            genes[new + three] = _backward(place[old_genes[old + three]], to, rng)
    for output in range(genome.nodes_end, uses.size):
        genome.genes[output, 1] = place[genome.genes[output, 1]]


@kernel
def move_network(genome: Genome, place: Array, rng: Array) -> None:
    """The same for a genome with weights or memories, which go with their nodes. It leaves `place` in order."""
    genes, uses = genome.genes, genome.uses
    for slot in range(genome.inputs, len(genes)):
        for field in range(1, genes.shape[1] if slot < genome.nodes_end else 2):
            source = genes[slot, field]
            is_memory = genome.features <= source < genome.features + genome.memories
            offset = genome.inputs - genome.features if is_memory else 0
            genes[slot, field] = place[source + offset] - offset
    for node in range(genome.inputs, genome.nodes_end):
        while place[node] != node:
            to = signed(place[node])
            place[node], place[to], uses[node], uses[to] = place[to], to, uses[to], uses[node]
            if genome.memories:
                own, its = node - genome.inputs + genome.features, to - genome.inputs + genome.features
                uses[own], uses[its] = uses[its], uses[own]
            for field in range(genes.shape[1]):
                genes[node, field], genes[to, field] = genes[to, field], genes[node, field]
                if genome.weighted and field:
                    own, its = weight_of(genome, node, field), weight_of(genome, to, field)
                    genome.constants[own], genome.constants[its] = genome.constants[its], genome.constants[own]
        for field in range(1, genes.shape[1]):
            if genes[node, field] >= node:
                genes[node, field] = random_gene(genome, node, field, rng)


def mover(genome: Genome) -> Closure:
    return Closure(move_network if genome.weighted or genome.memories else move, genome, MOVE)


@kernel
def stay(genome: Genome, place: Array, rng: Array) -> None:
    """Stands for `move` where nothing ever moves, so that it need not be compiled."""


@kernel
def stay_timeless(genome: Genome, rng: Array) -> None:
    """Likewise for `redraw_times`."""


@inline
def _active_count(genome: Genome) -> int:
    """The number of active nodes."""
    count = 0
    for node in range(np.uint64(genome.inputs), np.uint64(genome.nodes_end)):
        count += genome.uses[node] > 0
    return count


@inline
def _place_in_order(genome: Genome, taken: Array, place: Array) -> None:
    """Put the active nodes in the taken slots and the others in the free ones, both in their present order."""
    first, end = np.uint64(genome.inputs), np.uint64(genome.nodes_end)
    # Taken slots are listed upwards from the start and free ones downwards from the end, with no branch on which.
    slots = genome.scratch[genome.nodes_end : 2 * genome.nodes_end]
    up, down = 0, slots.size - 1
    for slot in range(first, end):
        here = taken[slot] != 0
        slots[np.uint64(choose(here, up, down))] = slot
        up, down = up + here, down - 1 + here
    up, down = 0, slots.size - 1
    for node in range(first, end):
        here = genome.uses[node] > 0
        place[node] = slots[np.uint64(choose(here, up, down))]
        up, down = up + here, down - 1 + here


@kernel
def equidistant_reorder(genome: Genome, rng: Array, parameters: Array, place: Array, work: Array) -> bool:
    """Algorithm 2 of Cui, Margraf and Hähner (2023): the j-th of n active nodes goes to the ⌊j·N/n⌋-th of N places.

    The paper spaces the active nodes out in one loop, and fills the gaps with the inactive ones in another; the tests
    keep that plain form. The gaps leave the ⌊(k·N - 1)/(N - n)⌋-th place for the k-th inactive node, or the k-th if
    none is active, so here one loop without branches places both.
    """
    uses, places = genome.uses[genome.inputs : genome.nodes_end], place[genome.inputs : genome.nodes_end]
    nodes, active = uses.size, 0
    for node in range(nodes):
        active += uses[node] > 0
        places[node] = active
    # Half a unit keeps a quotient far enough from the whole numbers for multiplying by an inverse to be exact.
    per_active, per_other, half = 1 / active, 1 / (nodes - active), -0.5 if active else 0.5
    for node in range(nodes):
        j, k = float(np.int32(places[node])), float(np.int32(node + 1 - places[node]))
        number = choose(uses[node] > 0, (j * nodes + 0.5) * per_active, (k * nodes + half) * per_other)
        places[node] = genome.inputs - 1 + np.int32(number)
    return True


@kernel
def uniform_reorder(genome: Genome, rng: Array, parameters: Array, place: Array, work: Array) -> bool:
    """Put the active nodes in a uniformly random set of places."""
    taken, left = genome.scratch, _active_count(genome)
    for slot in range(genome.inputs, genome.nodes_end):
        here = below(rng, genome.nodes_end - slot) < left
        taken[slot] = here
        left -= here
    _place_in_order(genome, taken, place)
    return True


@kernel
def end_reorder(genome: Genome, rng: Array, parameters: Array, place: Array, work: Array) -> bool:
    """Put the active nodes last."""
    taken = genome.scratch[: genome.nodes_end]
    taken[:] = 0
    taken[genome.nodes_end - _active_count(genome) :] = 1
    _place_in_order(genome, taken, place)
    return True


@kernel
def skewed_reorder(genome: Genome, rng: Array, parameters: Array, place: Array, work: Array) -> bool:
    """Draw the active nodes' places from Beta(6, 1), the largest of six uniform draws."""
    taken, left = genome.scratch, _active_count(genome)
    taken[: genome.nodes_end] = 0
    for _ in range(left):
        largest = np.uint64(0)
        for _ in range(3):
            bits = random_bits(rng)
            largest = max(largest, bits >> np.uint64(32), bits & np.uint64(0xFFFFFFFF))
        taken[genome.inputs + scaled(largest, genome.nodes_end - genome.inputs)] += 1
    # Draws that coincide spill to the free places before them, and take the first places if no others are left.
    spilled = 0
    for slot in range(genome.nodes_end - 1, genome.inputs - 1, -1):
        spilled += taken[slot]
        here = (spilled > 0) | (left > slot - genome.inputs)
        taken[slot] = here
        spilled, left = spilled - here, left - here
    _place_in_order(genome, taken, place)
    return True


@kernel
def no_reorder(genome: Genome, rng: Array, parameters: Array, place: Array, work: Array) -> bool:
    return False


REORDERS = (
    Reorder("none", no_reorder, when=NEVER),
    REORDER,
    Reorder("equidistant", equidistant_reorder, when=WHEN_ACTIVE_SET_CHANGES),
    Reorder("uniform", uniform_reorder),
    Reorder("end", end_reorder, when=WHEN_ACTIVE_SET_CHANGES),
    Reorder("skewed", skewed_reorder),
    DAG,
)

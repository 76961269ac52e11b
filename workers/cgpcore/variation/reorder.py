"""Operators that move nodes without changing the phenotype. Each only says where the nodes go; `move` moves them."""

import numpy as np

from cgpcore.arrays import Array
from cgpcore.intrinsics import choose
from cgpcore.jit import kernel, operator, small
from cgpcore.rng import below, random_bits, scaled
from cgpcore.variation.arrival import REORDER
from cgpcore.variation.dag import DAG
from cgpcore.variation.genome import Genome
from cgpcore.variation.operators import NEVER, WHEN_ACTIVE_SET_CHANGES, Reorder


def identity_places(genome: Genome) -> Array:
    return np.arange(len(genome.genes), dtype=np.uint32)


@kernel
def move(genome: Genome, place: Array, rng: Array) -> None:
    """Move each node to its place. A link that would point forward, which no active one does, is drawn again."""
    genes, uses, end = genome.genes.reshape(genome.genes.size), genome.uses, np.uint64(genome.nodes_end)
    old_genes, old_uses = genome.scratch[: genes.size], genome.scratch[genes.size :]
    for i in range(genes.size):
        old_genes[i] = genes[i]
    for i in range(uses.size):
        old_uses[i] = uses[i]
    one, two, three = np.uint64(1), np.uint64(2), np.uint64(3)
    for node in range(np.uint64(genome.inputs), end):
        to = place[node]
        a, b = place[old_genes[three * node + one]], place[old_genes[three * node + two]]
        if max(a, b) >= to:
            a = a if a < to else np.uint32(below(rng, to))
            b = b if b < to else np.uint32(below(rng, to))
        genes[three * to], genes[three * to + one], genes[three * to + two] = old_genes[three * node], a, b
        uses[to] = old_uses[node]
    for output in range(genome.nodes_end, uses.size):
        genes[3 * output + 1] = place[genes[3 * output + 1]]


@small
def _active_count(genome: Genome) -> int:
    """The number of active nodes."""
    count = 0
    for node in range(np.uint64(genome.inputs), np.uint64(genome.nodes_end)):
        count += genome.uses[node] > 0
    return count


@small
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


@operator
def equidistant_reorder(genome: Genome, rng: Array, parameters: Array, place: Array, work: Array) -> bool:
    """Algorithm 2 of Cui, Margraf and Hähner (2023): the j-th of n active nodes goes to the ⌊j·N/n⌋-th of N places.

    That leaves the ⌊(k·N - 1)/(N - n)⌋-th place for the k-th of the others, or the k-th if none is active.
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


@operator
def uniform_reorder(genome: Genome, rng: Array, parameters: Array, place: Array, work: Array) -> bool:
    """Put the active nodes in a uniformly random set of places."""
    taken, left = genome.scratch, _active_count(genome)
    for slot in range(genome.inputs, genome.nodes_end):
        here = below(rng, genome.nodes_end - slot) < left
        taken[slot] = here
        left -= here
    _place_in_order(genome, taken, place)
    return True


@operator
def end_reorder(genome: Genome, rng: Array, parameters: Array, place: Array, work: Array) -> bool:
    """Put the active nodes last."""
    taken = genome.scratch[: genome.nodes_end]
    taken[:] = 0
    taken[genome.nodes_end - _active_count(genome) :] = 1
    _place_in_order(genome, taken, place)
    return True


@operator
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


@operator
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

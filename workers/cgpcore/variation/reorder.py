"""Operators that move nodes without changing the phenotype. Each only says where the nodes go; `move` moves them."""

import numpy as np

from cgpcore.arrays import Array
from cgpcore.intrinsics import choose, prefer_wide_vectors
from cgpcore.jit import inner, kernel, operator, small
from cgpcore.rng import below, fill_exponential, random_bits, scaled
from cgpcore.variation.dag import DAG
from cgpcore.variation.genome import Genome
from cgpcore.variation.operators import NEVER, WHEN_ACTIVE_SET_CHANGES, Reorder


def identity_places(genome: Genome) -> Array:
    return np.arange(len(genome.genes), dtype=np.uint32)


@kernel
def move(genome: Genome, place: Array, rng: Array) -> None:
    """Move each node to its place. A link that would point forward, which no active one does, is drawn again."""
    genes, uses, moved = genome.genes, genome.uses, genome.scratch
    first, end = np.uint64(genome.inputs), np.uint64(genome.nodes_end)
    for node in range(first, end):
        to = place[node]
        a, b = place[genes[node, 1]], place[genes[node, 2]]
        if max(a, b) >= to:
            a = a if a < to else np.uint32(below(rng, to))
            b = b if b < to else np.uint32(below(rng, to))
        at = np.uint64(4 * to)
        moved[at], moved[at + np.uint64(1)], moved[at + np.uint64(2)] = genes[node, 0], a, b
        moved[at + np.uint64(3)] = uses[node]
    for node in range(first, end):
        at = np.uint64(4) * node
        genes[node, 0], genes[node, 1], genes[node, 2] = moved[at], moved[at + np.uint64(1)], moved[at + np.uint64(2)]
        uses[node] = moved[at + np.uint64(3)]
    for output in range(genome.nodes_end, len(genes)):
        genes[output, 1] = place[genes[output, 1]]


@small
def active_count(genome: Genome) -> int:
    """The number of active nodes."""
    count = 0
    for node in range(np.uint64(genome.inputs), np.uint64(genome.nodes_end)):
        count += genome.uses[node] > 0
    return count


@small
def place_in_order(genome: Genome, taken: Array, place: Array) -> None:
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
    """Algorithm 2 of Cui, Margraf and Hähner (2023): the j-th of n active nodes goes to the ⌊j·N/n⌋-th of N places."""
    taken, nodes, active = genome.scratch, genome.nodes_end - genome.inputs, active_count(genome)
    taken[: genome.nodes_end] = 0
    for j in range(1, active + 1):
        # Dividing floats is exact enough here (both sides are below 2^53), and several times faster.
        taken[np.uint64(genome.inputs - 1 + int(j * nodes / active))] = 1
    place_in_order(genome, taken, place)
    return True


@operator
def original_reorder(genome: Genome, rng: Array, parameters: Array, place: Array, work: Array) -> bool:
    """Reorder (Goldman and Punch, 2013): place, again and again, a random node whose sources are all placed.

    Let each node wait an exponential time once its sources are placed. Such waits have no memory, so every waiting
    node is equally likely to be next, and sorting by time gives Reorder's distribution with no list of dependents.
    """
    prefer_wide_vectors()
    genes, time, latest = genome.genes, work, 0.0
    time[: genome.inputs] = 0.0
    fill_exponential(rng, time[genome.inputs : genome.nodes_end])
    for node in range(np.uint64(genome.inputs), np.uint64(genome.nodes_end)):
        a, b = time[genes[node, 1]], time[genes[node, 2]]
        time[node] += choose(a > b, a, b)
        latest = choose(time[node] > latest, time[node], latest)
    _rank(time[genome.inputs : genome.nodes_end], latest, genome.scratch, place[genome.inputs :], genome.inputs)
    return True


@inner
def _rank(keys: Array, largest: float, scratch: Array, ranks: Array, first: int) -> None:
    """A stable sort in linear time: a counting sort into fine buckets, then an insertion sort within them."""
    n = keys.size
    order, starts = scratch[:n], scratch[n : 5 * n + 2]
    scale = 4 * n / (largest + 1e-9)
    starts[:] = 0
    for i in range(n):
        ranks[i] = np.int32(keys[i] * scale)
    for i in range(n):
        starts[ranks[i]] += 1
    total = np.uint32(0)
    for bucket in range(starts.size):
        starts[bucket], total = total, np.uint32(total + starts[bucket])
    for i in range(n):
        order[starts[ranks[i]]] = i
        starts[ranks[i]] += 1
    for i in range(1, n):
        item, j = order[i], i
        while j > 0 and keys[order[np.uint64(j - 1)]] > keys[item]:
            order[np.uint64(j)] = order[np.uint64(j - 1)]
            j -= 1
        order[np.uint64(j)] = item
    for i in range(n):
        ranks[order[i]] = first + i


@operator
def uniform_reorder(genome: Genome, rng: Array, parameters: Array, place: Array, work: Array) -> bool:
    """Put the active nodes in a uniformly random set of places."""
    taken, left = genome.scratch, active_count(genome)
    for slot in range(genome.inputs, genome.nodes_end):
        here = below(rng, genome.nodes_end - slot) < left
        taken[slot] = here
        left -= here
    place_in_order(genome, taken, place)
    return True


@operator
def end_reorder(genome: Genome, rng: Array, parameters: Array, place: Array, work: Array) -> bool:
    """Put the active nodes last."""
    taken = genome.scratch[: genome.nodes_end]
    taken[:] = 0
    taken[genome.nodes_end - active_count(genome) :] = 1
    place_in_order(genome, taken, place)
    return True


@operator
def skewed_reorder(genome: Genome, rng: Array, parameters: Array, place: Array, work: Array) -> bool:
    """Draw the active nodes' places from Beta(6, 1), the largest of six uniform draws."""
    taken, left = genome.scratch, active_count(genome)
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
    place_in_order(genome, taken, place)
    return True


@operator
def no_reorder(genome: Genome, rng: Array, parameters: Array, place: Array, work: Array) -> bool:
    return False


REORDERS = (
    Reorder("none", no_reorder, when=NEVER),
    Reorder("original", original_reorder),
    Reorder("equidistant", equidistant_reorder, when=WHEN_ACTIVE_SET_CHANGES),
    Reorder("uniform", uniform_reorder),
    Reorder("end", end_reorder, when=WHEN_ACTIVE_SET_CHANGES),
    Reorder("skewed", skewed_reorder),
    DAG,
)

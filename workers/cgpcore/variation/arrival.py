"""Reorder (Goldman and Punch, 2013): place, again and again, a random node whose sources are all placed.

Let each node wait an exponential time once its sources have arrived. Such waits have no memory, so every waiting node
is equally likely to be next, and the order of arrival has Reorder's distribution.

That order only decides which sources a link may mutate to. So the built-in mutations can compare times, and the nodes
need not move at all until an accepted link points forward. That is `REORDER_BY_TIMES`.
"""

import numpy as np

from cgpcore.compiler.arrays import Array
from cgpcore.compiler.intrinsics import choose
from cgpcore.compiler.jit import inline, kernel, noinline
from cgpcore.compiler.rng import below, fill_exponential
from cgpcore.graph.genome import Genome
from cgpcore.variation.dag import topological
from cgpcore.variation.operators import WHEN_A_LINK_POINTS_FORWARD, Reorder


@noinline
def draw_arrivals(genome: Genome, rng: Array, time: Array) -> None:
    """Write when each input and node arrives. No link may point forward."""
    genes = genome.genes
    time[: genome.inputs] = 0.0
    fill_exponential(rng, time[genome.inputs : genome.nodes_end])
    for node in range(np.uint64(genome.inputs), np.uint64(genome.nodes_end)):
        a, b = time[genes[node, 1]], time[genes[node, 2]]
        latest = choose(a > b, a, b)
        for field in range(3, genes.shape[1]):
            latest = max(latest, time[genes[node, field]])
        time[node] += latest


@kernel
def redraw_times(genome: Genome, rng: Array) -> None:
    draw_arrivals(genome, rng, genome.times)


@inline
def earlier_source(genome: Genome, slot: int, old: int, rng: Array) -> int:
    """A uniform draw from the sources, other than `old`, that arrive before `slot`. Two inputs ensure there is one."""
    arrival = genome.times[np.uint64(slot)]
    while True:
        source = below(rng, genome.nodes_end)
        if ((genome.times[np.uint64(source)] < arrival) | (source < genome.inputs)) & (source != old):
            return source


@kernel
def original_reorder(genome: Genome, rng: Array, parameters: Array, place: Array, work: Array) -> bool:
    """Move the nodes into their order of arrival."""
    draw_arrivals(genome, rng, work)
    _rank(work[genome.inputs : genome.nodes_end], genome.scratch, place[genome.inputs :], genome.inputs)
    return True


@inline
def _rank(keys: Array, scratch: Array, ranks: Array, first: int) -> None:
    """A stable sort in linear time: a counting sort into fine buckets, then an insertion sort within them."""
    n, largest = keys.size, 1e-9
    order, starts = scratch[:n], scratch[n : 5 * n + 2]
    for i in range(n):
        largest = max(largest, keys[i])
    starts[:] = 0
    for i in range(n):
        ranks[i] = np.int32(keys[i] * (4 * n / largest))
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


REORDER = Reorder("original", original_reorder)
REORDER_BY_TIMES = Reorder("original", topological, when=WHEN_A_LINK_POINTS_FORWARD, any_direction=True, timed=True)

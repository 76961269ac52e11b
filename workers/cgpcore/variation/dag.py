"""DAG (Goldman and Punch, 2013): a link may go to any node that makes no cycle.

A node's place then plays no part in the search, so the genome is sorted between iterations and evaluated in order
like any other.
"""

import numpy as np

from cgpcore.compiler.arrays import Array
from cgpcore.compiler.intrinsics import choose
from cgpcore.compiler.jit import kernel, noinline, signed
from cgpcore.compiler.rng import below
from cgpcore.graph.genome import Genome
from cgpcore.variation.operators import WHEN_A_LINK_POINTS_FORWARD, Reorder

_UNKNOWN, _FREE, _DEPENDS = range(3)


@noinline
def acyclic_source(genome: Genome, slot: int, old: int, rng: Array) -> int:
    """A uniform draw from the sources, other than `old`, that do not depend on `slot`; `old` if there is none."""
    genes, end, last = genome.genes, genome.nodes_end, genome.genes.shape[1] - 1
    known, untried, path = genome.scratch[:end], genome.scratch[end : 2 * end], genome.scratch[2 * end :]
    for source in range(end):
        untried[source], known[source] = source, _FREE if source < genome.inputs else _UNKNOWN
    known[slot] = _DEPENDS
    for left in range(end, 0, -1):
        pick = below(rng, left)
        source = signed(untried[pick])
        untried[pick] = untried[left - 1]
        path[0], depth = source, 0
        while known[source] == _UNKNOWN:
            node = path[depth]
            a, b, c = genes[node, 1], genes[node, 2], genes[node, last]
            depends = (known[a] == _DEPENDS) | (known[b] == _DEPENDS) | (known[c] == _DEPENDS)
            if depends | ((known[a] & known[b] & known[c]) == _FREE):
                known[node] = _FREE + depends
                depth -= 1
            else:
                depth += 1
                path[depth] = choose(known[a] == _UNKNOWN, a, choose(known[b] == _UNKNOWN, b, c))
        if known[source] == _FREE and source != old:
            return source
    return old


@kernel
def topological(genome: Genome, rng: Array, parameters: Array, place: Array, work: Array) -> bool:
    """Put every node after its sources."""
    genes, path, last = genome.genes, genome.scratch, np.uint64(genome.genes.shape[1] - 1)
    first, end, unplaced = np.uint64(genome.inputs), np.uint64(genome.nodes_end), np.uint32(len(genes))
    place[first:end] = unplaced
    free = np.uint32(first)
    for start in range(first, end):
        latest = max(place[genes[start, 1]], place[genes[start, 2]], place[genes[start, last]])
        if place[start] == unplaced and latest < unplaced:
            place[start], free = free, np.uint32(free + 1)
            continue
        path[0], depth = start, 0
        while place[start] == unplaced:
            node = path[depth]
            a, b, c = genes[node, 1], genes[node, 2], genes[node, last]
            if max(place[a], place[b], place[c]) == unplaced:
                depth += 1
                path[depth] = choose(place[a] == unplaced, a, choose(place[b] == unplaced, b, c))
            else:
                place[node], free, depth = free, np.uint32(free + 1), depth - 1
    return True


DAG = Reorder("dag", topological, when=WHEN_A_LINK_POINTS_FORWARD, any_direction=True)

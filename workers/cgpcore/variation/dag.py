"""DAG (Goldman and Punch, 2013): a link may go to any node that makes no cycle.

A node's place then plays no part in the search, so the genome is sorted between iterations and evaluated in order
like any other.
"""

import numpy as np

from cgpcore.arrays import Array
from cgpcore.jit import compiled, operator, signed
from cgpcore.rng import below
from cgpcore.variation.genome import Genome
from cgpcore.variation.operators import WHEN_A_LINK_POINTS_FORWARD, Reorder

_UNKNOWN, _FREE, _DEPENDS = range(3)


@compiled(no_cpython_wrapper=True)
def acyclic_source(genome: Genome, slot: int, old: int, rng: Array) -> int:
    """A uniform draw from the sources, other than `old`, that do not depend on `slot`; `old` if there is none."""
    genes, end = genome.genes, genome.nodes_end
    known, untried, path = genome.scratch[:end], genome.scratch[end : 2 * end], genome.scratch[2 * end :]
    known[:] = _UNKNOWN
    known[: genome.inputs] = _FREE
    known[slot] = _DEPENDS
    for source in range(end):
        untried[source] = source
    for left in range(end, 0, -1):
        pick = below(rng, left)
        source = signed(untried[pick])
        untried[pick] = untried[left - 1]
        path[0], depth = source, 0
        while known[source] == _UNKNOWN:
            node = path[depth]
            a, b = genes[node, 1], genes[node, 2]
            if known[a] == _DEPENDS or known[b] == _DEPENDS or (known[a] == _FREE and known[b] == _FREE):
                known[node] = max(known[a], known[b])
                depth -= 1
            else:
                depth += 1
                path[depth] = a if known[a] == _UNKNOWN else b
        if known[source] == _FREE and source != old:
            return source
    return old


@operator
def topological(genome: Genome, rng: Array, parameters: Array, place: Array, work: Array) -> bool:
    """Put every node after its sources."""
    genes, path = genome.genes, genome.scratch
    first, end, unplaced = np.uint64(genome.inputs), np.uint64(genome.nodes_end), np.uint32(len(genes))
    place[first:end] = unplaced
    free = np.uint32(first)
    for start in range(first, end):
        if place[start] == unplaced and max(place[genes[start, 1]], place[genes[start, 2]]) < unplaced:
            place[start], free = free, np.uint32(free + 1)
            continue
        path[0], depth = start, 0
        while place[start] == unplaced:
            node = path[depth]
            a, b = genes[node, 1], genes[node, 2]
            if place[a] == unplaced or place[b] == unplaced:
                depth += 1
                path[depth] = a if place[a] == unplaced else b
            else:
                place[node], free, depth = free, np.uint32(free + 1), depth - 1
    return True


DAG = Reorder("dag", topological, when=WHEN_A_LINK_POINTS_FORWARD, any_direction=True)

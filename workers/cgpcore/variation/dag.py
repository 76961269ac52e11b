"""DAG (Goldman and Punch, 2013): a link may go to any node that makes no cycle.

A node's place then plays no part in the search, so the genome is sorted between iterations and evaluated in order
like any other.
"""

from cgpcore.arrays import Array
from cgpcore.jit import compiled, operator, signed
from cgpcore.rng import below
from cgpcore.variation.genome import Genome
from cgpcore.variation.operators import Reorder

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
    unplaced = len(genes)
    place[genome.inputs : genome.nodes_end] = unplaced
    free, moved = genome.inputs, False
    for start in range(genome.inputs, genome.nodes_end):
        path[0], depth = start, 0
        while place[start] == unplaced:
            node = path[depth]
            a, b = genes[node, 1], genes[node, 2]
            if place[a] == unplaced or place[b] == unplaced:
                depth += 1
                path[depth] = a if place[a] == unplaced else b
            else:
                place[node] = free
                moved |= node != free
                free, depth = free + 1, depth - 1
    return moved


DAG = Reorder("dag", topological, any_direction=True)

"""The built-in quantities of a graph. Each takes a genome whose `uses` are true.

`record` asks for them now and then, in plain Python. As objectives they are measured at every evaluation, by a kernel.
"""

from graphlib import TopologicalSorter

import numpy as np

from cgpcore.compiler.arrays import Array
from cgpcore.compiler.jit import inline
from cgpcore.compiler.structs import Struct
from cgpcore.graph.genome import ALWAYS_ACTIVE, Genome, active_positions, list_active

_LARGEST = 2.0**53  # Re-use can double the unfolded expression at every node, so counts stop here.


def _sources(genome: Genome) -> dict[int, list[int]]:
    """What each active node reads. Each comes after those."""
    slots = [genome.inputs + position for position in active_positions(genome)]
    sources = {slot: genome.genes[slot, 1 : 1 + genome.arity[genome.genes[slot, 0]]].tolist() for slot in slots}
    return {slot: sources[slot] for slot in TopologicalSorter(sources).static_order() if slot in sources}


def _remembered(genome: Genome) -> Array:
    """The nodes whose memory is read, counted from the first. Each is unfolded once, as an output is."""
    return np.flatnonzero(genome.uses[genome.features : genome.features + genome.memories] > ALWAYS_ACTIVE)


def _occurrences(genome: Genome) -> Array:
    """How often each input and node is in the outputs' unfolded expressions."""
    counts = np.bincount(genome.genes[genome.nodes_end :, 1], minlength=genome.nodes_end).astype(float)
    counts[genome.inputs + _remembered(genome)] += 1
    for slot, sources in reversed(_sources(genome).items()):
        counts[slot] = min(counts[slot], _LARGEST)
        np.add.at(counts, sources, counts[slot])
    return counts


def active_nodes(genome: Genome) -> float:
    return len(active_positions(genome))


def depth(genome: Genome) -> float:
    """The most nodes on a path from an input to an output."""
    depths: dict[int, int] = {}
    for slot, sources in _sources(genome).items():
        depths[slot] = 1 + max((depths.get(source, 0) for source in sources), default=0)
    return max(depths.values(), default=0)


def inputs_used(genome: Genome) -> float:
    """The problem's inputs that the outputs depend on."""
    return int(np.count_nonzero(genome.uses[: genome.features] > ALWAYS_ACTIVE))


def length(genome: Genome) -> float:
    """The symbols in the unfolded expressions, with one for each output."""
    counts, outputs = _occurrences(genome), len(genome.genes) - genome.nodes_end
    symbols = counts.sum() + outputs + len(_remembered(genome))
    if genome.weighted:  # Each link has a weight and a product, and a neuron's links have sums between them.
        functions = genome.genes[genome.inputs : genome.nodes_end, 0]
        links = genome.arity[functions].astype(float)
        symbols += 2 * outputs + counts[genome.inputs :] @ (2 * links + genome.is_neuron[functions] * (links - 1))
    return float(min(symbols, _LARGEST))


def reuse(genome: Genome) -> float:
    """The pairs of places in the unfolded expressions that hold the same node. A table adds nodes that agree on it."""
    counts = _occurrences(genome)[genome.inputs :]
    return float(min((counts * (counts - 1) / 2).sum(), _LARGEST))


COMPILED = active_nodes, depth, inputs_used, length, reuse
ACTIVE_NODES, DEPTH, INPUTS_USED, LENGTH, REUSE = range(len(COMPILED))


class Ruler(Struct):
    genome: Genome
    order: Array
    depths: Array
    occurrences: Array
    """For each active node, how often it is in the unfolded expressions."""


def new_ruler(genome: Genome) -> Ruler:
    slots = len(genome.genes)
    return Ruler(genome, np.zeros(slots, np.uint32), np.zeros(slots, np.uint32), np.zeros(slots))


@inline
def measure_graph(ruler: Ruler, measured: Array) -> int:
    """Write all of `COMPILED`, for a genome whose links point backward. Returns the effort that it took."""
    genome, order, depths, occurrences = ruler.genome, ruler.order, ruler.depths, ruler.occurrences
    genes, count, deepest, used = genome.genes, list_active(genome, order), 0, 0
    for i in range(count):
        node, longest = order[i], 0
        for field in range(genome.arity[genes[node, 0]]):
            longest = max(longest, depths[genes[node, 1 + field]])
        depths[node], occurrences[node], deepest = longest + 1, 0.0, max(deepest, longest + 1)
    for slot in range(genome.inputs):
        occurrences[slot] = 0.0
        used += (genome.uses[slot] > ALWAYS_ACTIVE) & (slot < genome.features)
    symbols = pairs = 0.0
    for output in range(genome.nodes_end, len(genes)):
        occurrences[genes[output, 1]] += 1.0
        symbols += 2.0 + 2.0 * genome.weighted
    for node in range(genome.memories):
        if genome.uses[genome.features + node] > ALWAYS_ACTIVE:
            occurrences[genome.inputs + node] += 1.0
            symbols += 2.0
    for i in range(count):
        node = order[np.uint64(count - 1 - i)]
        times = min(occurrences[node], _LARGEST)
        pairs += times * (times - 1.0) / 2.0
        for field in range(genome.arity[genes[node, 0]]):
            occurrences[genes[node, 1 + field]] += times
            symbols += times
        if genome.weighted:
            links = float(genome.arity[genes[node, 0]])
            symbols += times * (2.0 * links + genome.is_neuron[genes[node, 0]] * (links - 1.0))
    measured[ACTIVE_NODES], measured[DEPTH], measured[INPUTS_USED] = count, deepest, used
    measured[LENGTH], measured[REUSE] = min(symbols, _LARGEST), min(pairs, _LARGEST)
    return genome.nodes_end // 2 + 6 * count

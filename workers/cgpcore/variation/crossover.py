"""Crossovers. Each makes one child, in the genome that holds the first parent."""

import numpy as np

from cgpcore.compiler.arrays import Array
from cgpcore.compiler.intrinsics import bits_of, choose, flat, part
from cgpcore.compiler.jit import inline, kernel, signed
from cgpcore.compiler.rng import below, fill_coins, shuffle
from cgpcore.graph.constants import weight_of
from cgpcore.graph.genome import Genome, list_active, past_memories
from cgpcore.runs.settings import Setting
from cgpcore.variation.operators import Crossover


@kernel
def no_crossover(genome: Genome, other: Genome, rng: Array, parameters: Array) -> None:
    pass


@inline
def _take_weight(genome: Genome, other: Genome, slot: int, field: int) -> None:
    """A weight goes with its link."""
    if genome.weighted and field > 0 and slot >= genome.inputs:
        genome.constants[weight_of(genome, slot, field)] = other.constants[weight_of(genome, slot, field)]


@inline
def _take_genes(genome: Genome, other: Genome, start: int, stop: int) -> None:
    """Genes are counted from the first of slot 0."""
    own, theirs = flat(genome.genes), flat(other.genes)
    for gene in range(np.uint64(start), np.uint64(stop)):
        own[gene] = theirs[gene]
    for gene in range(start, stop if genome.weighted else start):
        _take_weight(genome, other, gene // genome.genes.shape[1], gene % genome.genes.shape[1])


@kernel
def one_point(genome: Genome, other: Genome, rng: Array, parameters: Array) -> None:
    """The genes after a random cut are the other parent's."""
    width, outputs = genome.genes.shape[1], len(genome.genes) - genome.nodes_end
    node_genes = width * (genome.nodes_end - genome.inputs)
    cut = 1 + below(rng, node_genes + outputs - 1)
    cut = cut if cut < node_genes else node_genes + width * (cut - node_genes)  # An output has one gene in its slot.
    _take_genes(genome, other, width * genome.inputs + cut, genome.genes.size)


@kernel
def uniform_crossover(genome: Genome, other: Genome, rng: Array, parameters: Array) -> None:
    """Each gene is from either parent, with an even chance."""
    first = genome.inputs * genome.genes.shape[1]
    size = genome.genes.size - first
    own, theirs, takes = part(flat(genome.genes), first, size), part(flat(other.genes), first, size), genome.scratch
    fill_coins(rng, part(takes, 0, size))
    for gene in range(size):
        own[gene] = choose(takes[gene] > 0, theirs[gene], own[gene])
    for gene in range(size if genome.weighted else 0):
        if takes[gene]:
            _take_weight(genome, other, genome.inputs + gene // genome.genes.shape[1], gene % genome.genes.shape[1])


@inline
def _active_lists(genome: Genome, other: Genome) -> tuple[Array, Array]:
    """Both parents' active nodes. They may share their scratch, so both lists are in the first's."""
    own, theirs = genome.scratch[: genome.nodes_end], genome.scratch[genome.nodes_end : 2 * genome.nodes_end]
    return own[: list_active(genome, own)], theirs[: list_active(other, theirs)]


@inline
def _random_active_connect(genome: Genome, front: Array, back: Array, cut: int, rng: Array) -> None:
    """Links of the back part that lead to an inactive node go to an input or to an earlier active node instead."""
    kept = genome.scratch[2 * genome.nodes_end : 3 * genome.nodes_end]
    is_kept = genome.scratch[3 * genome.nodes_end : 4 * genome.nodes_end]
    for slot in range(genome.nodes_end):
        is_kept[slot] = slot < genome.inputs
    count, one = np.uint64(0), np.uint64(1)
    for node in front:
        if node <= cut:
            kept[count], is_kept[node], count = node, 1, count + one
    for node in back:
        if node > cut:
            for field in range(one, one + np.uint64(genome.arity[genome.genes[node, 0]])):
                if not is_kept[genome.genes[node, field]]:
                    if below(rng, 2):
                        genome.genes[node, field] = past_memories(genome, below(rng, genome.inputs - genome.memories))
                    else:
                        genome.genes[node, field] = kept[below(rng, signed(count))]
            kept[count], is_kept[node], count = node, 1, count + one
    for output in range(genome.nodes_end, len(genome.genes)):
        if not is_kept[genome.genes[output, 1]]:
            genome.genes[output, 1] = kept[below(rng, signed(count))]


@kernel
def subgraph(genome: Genome, other: Genome, rng: Array, parameters: Array) -> None:
    """Kalkreuth, Rudolph and Droschinsky (2017): cut behind an active node, and join the two active subgraphs.

    An active node is drawn in each parent. The parent with the earlier one gives the front part, up to that node.
    """
    front, back = _active_lists(genome, other)
    if front.size == 0 or back.size == 0:
        return
    own_point, other_point = signed(front[below(rng, front.size)]), signed(back[below(rng, back.size)])
    cut, width = min(own_point, other_point), genome.genes.shape[1]
    if own_point <= other_point:
        _take_genes(genome, other, width * (cut + 1), genome.genes.size)
    else:
        _take_genes(genome, other, 0, width * (cut + 1))
        front, back = back, front
    for node in back:
        if node > cut:  # Neighbourhood connect: the first active node behind the cut reads the last one before it.
            genome.genes[node, 1] = cut
            break
    _random_active_connect(genome, front, back, cut, rng)


@kernel
def block(genome: Genome, other: Genome, rng: Array, parameters: Array) -> None:
    """Husa and Kalkreuth (2018): some active nodes take the functions of as many of the other parent's."""
    own, theirs = _active_lists(genome, other)
    size = min(bits_of(parameters[0]), own.size, theirs.size)
    shuffle(rng, own, size)
    shuffle(rng, theirs, size)
    for i in range(size):
        genome.genes[own[i], 0] = other.genes[theirs[i], 0]


CROSSOVERS = (
    Crossover("none", no_crossover),
    Crossover("one-point", one_point),
    Crossover("uniform", uniform_crossover),
    Crossover("subgraph", subgraph, keeps_reach=False),
    Crossover("block", block, (Setting("block_size", 3, "The nodes whose functions cross.", low=1, high=100_000),)),
)

"""The genome, and which of its nodes are active."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cgpcore.compiler.arrays import Array
from cgpcore.compiler.intrinsics import nonzero_bits, ones, part, prefer_small_code
from cgpcore.compiler.jit import inline, kernel, noinline, signed, small
from cgpcore.compiler.rng import below, uniform
from cgpcore.compiler.structs import Struct

ALWAYS_ACTIVE = 1 << 30
"""What `uses` starts from for an input."""


@dataclass(frozen=True)
class Shape:
    """How a search wants its nodes arranged. The objective adds the inputs, the outputs and the functions."""

    nodes: int
    rows: int = 1
    levels_back: int | None = None
    """The columns that a node's link may reach back. Inputs are always in reach, and so is everything of an output."""
    any_direction: bool = False
    timed: bool = False
    tree_size: int = 0
    """For a template of trees, its places, each of which has a constant of its own."""


@dataclass(frozen=True)
class Network:
    """What a graph has beyond plain links: Turner and Miller's weights (2013) and recurrence (2014)."""

    weight_range: tuple[float, float] | None = None
    """Where new weights are drawn, if links have weights."""
    links: int = 1
    """Those of a neuron, which is a node that applies a function of one argument to the sum of its links."""
    recurrent: float = 0.0
    """The chance that a new link reads a memory."""


PLAIN = Network()


class Genome(Struct):
    """Slots hold the inputs, then the nodes, column by column, then the outputs.

    The inputs are the problem's features, then any memories, then any constants.
    """

    genes: Array
    """Slots × 3: a function and two sources; or × 4 if some function reads three. An output has one source."""
    uses: Array
    """For each slot the number of active links to it. A slot is active where this is not 0."""
    constants: Array
    """The values of the last inputs, and after those any weights."""
    arity: Array
    """For each function the number of sources that it reads."""
    inputs: int
    nodes_end: int
    reach: Array
    """Slots × 2: the first node that a slot may read, and the first that it may not."""
    any_direction: bool
    """Whether a link may point forward, as long as it makes no cycle."""
    times: Array
    """Empty, or when each input and node arrives under Reorder; a link may then go to any that arrives earlier."""
    scratch: Array
    """Room for a kernel's work, which none expects to outlast its call."""
    features: int
    memories: int
    """0, or one for each node: an input that holds the node's value from the step before."""
    recurrent: float
    is_neuron: Array
    """For each function, whether it takes one argument, which is then the sum of the node's links."""
    weighted: bool
    weight_low: float
    weight_high: float


def links_a_node(arity: Sequence[int]) -> int:
    return max(2, *arity)


def empty_genome(
    features: int, outputs: int, arity: Sequence[int], shape: Shape, constants: int = 0, network: Network = PLAIN
) -> Genome:
    is_neuron, arity = np.array(arity) == 1, [network.links if each == 1 else each for each in arity]
    width, memories = 1 + links_a_node(arity), shape.nodes if network.recurrent else 0
    weights = (shape.nodes + outputs) * (width - 1) if network.weight_range else 0
    weight_low, weight_high = network.weight_range or (0.0, 0.0)
    inputs = features + memories + constants
    nodes_end = inputs + shape.nodes
    slots, column = nodes_end + outputs, np.arange(shape.nodes) // shape.rows
    reach = np.full((slots, 2), (inputs, nodes_end), np.uint32)
    reach[inputs:nodes_end, 0] = inputs + shape.rows * np.maximum(0, column - (shape.levels_back or shape.nodes))
    reach[inputs:nodes_end, 1] = inputs + shape.rows * column
    return Genome(
        genes=np.zeros((slots, width), np.uint32),
        uses=np.zeros(slots, np.uint32),
        constants=np.zeros(constants + weights),
        arity=np.array(arity, np.uint32),
        inputs=inputs,
        nodes_end=nodes_end,
        reach=reach,
        any_direction=shape.any_direction,
        times=np.zeros(nodes_end if shape.timed else 0),
        scratch=np.zeros(max(8, width + 4) * slots + 8, np.uint32),
        features=features,
        memories=memories,
        recurrent=float(network.recurrent),
        is_neuron=is_neuron,
        weighted=weights > 0,
        weight_low=float(weight_low),
        weight_high=float(weight_high),
    )


def copy_of(genome: Genome) -> Genome:
    return genome.replace(genes=genome.genes.copy(), uses=genome.uses.copy(), constants=genome.constants.copy())


@small
def choices(genome: Genome, slot: int, field: int) -> int:
    """Count the values that a gene may have. Under `levels_back`, the earliest nodes among them are out of reach.

    Args:
        genome: The genome that an operator is given.
        slot: A node or an output.
        field: 0 for the function, and from 1 on for the sources.

    Example:
        >>> genome.genes[slot, 1] = below(rng, choices(genome, slot, 1))
    """
    return genome.arity.size if field == 0 else min(slot, genome.nodes_end)


@inline
def links(genome: Genome, slot: int) -> int:
    """The number of sources that a node or an output reads."""
    return signed(genome.arity[genome.genes[slot, 0]]) if slot < genome.nodes_end else 1


@inline
def is_active_gene(genome: Genome, slot: int, field: int) -> bool:
    return genome.uses[np.uint64(slot)] > 0 and field <= links(genome, slot)


@inline
def past_memories(genome: Genome, source: int) -> int:
    """The slot of a source that is numbered without the memories."""
    return source + genome.memories * (source >= genome.features)


@noinline
def recurrent_source(genome: Genome, slot: int, old: int, rng: Array) -> int:
    """A memory with the chance `recurrent`, and else any other source in reach. It is `old` only if it must be."""
    memory = genome.features + below(rng, genome.memories)
    if uniform(rng) < genome.recurrent and memory != old:
        return memory
    out_of_reach = genome.reach[slot, 0] - genome.inputs
    values = genome.reach[slot, 1] - out_of_reach - genome.memories
    while True:
        source = past_memories(genome, below(rng, values))
        source += out_of_reach * (source >= genome.inputs)
        if source != old or values == 1:
            return source


@inline
def random_gene(genome: Genome, slot: int, field: int, rng: Array) -> int:
    """A draw from a gene's valid values, which is uniform but for memories."""
    if field == 0:
        return below(rng, genome.arity.size)
    if genome.memories:
        return recurrent_source(genome, slot, -1, rng)
    out_of_reach = genome.reach[slot, 0] - genome.inputs
    source = below(rng, genome.reach[slot, 1] - out_of_reach)
    return source if source < genome.inputs else source + out_of_reach


@inline
def draw_node(genome: Genome, slot: int, rng: Array) -> None:
    for field in range(genome.genes.shape[1]):
        genome.genes[slot, field] = random_gene(genome, slot, field, rng)


@kernel
def draw_genes(genome: Genome, rng: Array) -> None:
    prefer_small_code()
    for slot in range(genome.inputs, genome.nodes_end):
        draw_node(genome, slot, rng)
    for slot in range(genome.nodes_end, len(genome.genes)):
        genome.genes[slot, 1] = random_gene(genome, slot, 1, rng)


@inline
def list_active(genome: Genome, order: Array) -> int:
    """Write the active nodes to `order`, first to last, and count them."""
    count, one = np.uint64(0), np.uint64(1)
    for start in range(genome.inputs, genome.nodes_end, 64):  # Most are inactive, so each 64 first become one word.
        uses, word = part(genome.uses, start, min(64, genome.nodes_end - start)), np.uint64(0)
        if uses.size == 64:
            word = nonzero_bits(uses)
        else:
            for i in range(uses.size):
                word |= np.uint64(uses[i] > 0) << np.uint64(i)
        while word:
            order[count] = start + ones(~word & (word - one))
            count, word = count + one, word & (word - one)
    return signed(count)


@inline
def _spread(genome: Genome, source: int, step: int) -> int:
    """Add a link to `source` (step 1) or take one away (-1), and count the nodes that this turns on or off."""
    pending, size, turned = genome.scratch, 1, 0
    pending[0] = source
    while size:
        size -= 1
        node = pending[np.uint64(size)]
        before = genome.uses[node]
        genome.uses[node] = before + step
        if before == 0 or before + step == 0:
            turned += 1
            for field in range(1, 1 + genome.arity[genome.genes[node, 0]]):
                pending[np.uint64(size)] = genome.genes[node, field]
                size += 1
    return turned


@kernel
def count_uses(genome: Genome) -> None:
    """Find the active nodes from nothing."""
    uses = genome.uses
    for slot in range(uses.size):
        uses[slot] = ALWAYS_ACTIVE * (slot < genome.inputs) + (slot >= genome.nodes_end)
    for output in range(genome.nodes_end, uses.size):
        _spread(genome, signed(genome.genes[output, 1]), 1)
    node = genome.memories - 1
    while node >= 0:  # A node whose memory is read is active, and may read the memories of yet others.
        if uses[genome.features + node] > ALWAYS_ACTIVE and uses[genome.inputs + node] == 0:
            _spread(genome, genome.inputs + node, 1)
            node = genome.memories
        node -= 1


@inline
def set_gene(genome: Genome, slot: int, field: int, value: int) -> tuple[int, int]:
    """Change a gene and keep `uses` true, touching only what is affected. Counts the nodes turned on and off.

    Through memories, nodes that no output needs can keep each other in use. Such a genome is counted from nothing,
    and every change to an active node is said to have turned one node on and one off.
    """
    genes = genome.genes
    old = signed(genes[slot, field])
    if genome.uses[slot] == 0:
        genes[slot, field] = value
        return 0, 0
    before = links(genome, slot)
    genes[slot, field] = value
    if genome.memories:
        count_uses(genome)
        return 1, 1
    after, on, off = links(genome, slot), 0, 0
    for link in range(1, 1 + max(before, after)):
        if link > before or link == field:
            on += _spread(genome, signed(genes[slot, link]), 1)
        if link > after or link == field:
            off += _spread(genome, old if link == field else signed(genes[slot, link]), -1)
    return on, off


def active_positions(genome: Genome) -> list[int]:
    """The active nodes, counted from the first node."""
    positions: list[int] = np.flatnonzero(genome.uses[genome.inputs : genome.nodes_end]).tolist()
    return positions

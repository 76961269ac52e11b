"""The genome, and which of its nodes are active."""

from typing import NamedTuple

import numpy as np

from cgpcore.arrays import Array
from cgpcore.jit import inner, kernel, signed, small
from cgpcore.rng import below

# Single mutation hits an output with chance 1/slots or more at each step, so this many steps a slot have a chance of
# e^-40 of being too few. Pages that are never written cost no memory.
_CHANGES_A_SLOT = 40
_ALWAYS_ACTIVE = 1 << 30


class Genome(NamedTuple):
    """Slots hold the inputs, then the nodes, then the outputs."""

    genes: Array
    """For each slot its function, first source and second source. An output has a first source only."""
    uses: Array
    """For each slot the number of active links to it. A slot is active where this is not 0."""
    arity: Array
    """For each function the number of sources that it reads."""
    inputs: int
    nodes_end: int
    any_direction: bool
    """Whether a link may point forward, as long as it makes no cycle."""
    times: Array
    """Empty, or when each input and node arrives under Reorder; a link may then go to any that arrives earlier."""
    scratch: Array


def empty_genome(
    inputs: int, nodes: int, outputs: int, arity: Array, any_direction: bool = False, timed: bool = False
) -> Genome:
    slots = inputs + nodes + outputs
    genes, uses = np.zeros((slots, 3), np.uint32), np.zeros(slots, np.uint32)
    times, scratch = np.zeros(inputs + nodes if timed else 0), np.zeros(8 * slots + 8, np.uint32)
    return Genome(genes, uses, arity.astype(np.uint32), inputs, inputs + nodes, any_direction, times, scratch)


def empty_changes(genome: Genome, children: int) -> Array:
    """Room for each child's changes. A change is a slot, a field and the value that the genome does not hold now."""
    return np.empty((children, _CHANGES_A_SLOT * len(genome.genes), 3), np.uint32)


@small
def choices(genome: Genome, slot: int, field: int) -> int:
    """The number of values that a gene may have."""
    return genome.arity.size if field == 0 else min(slot, genome.nodes_end)


@small
def links(genome: Genome, slot: int) -> int:
    """The number of sources that a node or an output reads."""
    return int(genome.arity[genome.genes[slot, 0]]) if slot < genome.nodes_end else 1


@inner
def is_active_gene(genome: Genome, slot: int, field: int) -> bool:
    return bool(genome.uses[slot] > 0 and field <= links(genome, slot))


@inner
def draw_node(genome: Genome, slot: int, rng: Array) -> None:
    for field in range(3):
        genome.genes[slot, field] = below(rng, choices(genome, slot, field))


@kernel
def randomise(genome: Genome, rng: Array) -> None:
    for slot in range(genome.inputs, genome.nodes_end):
        draw_node(genome, slot, rng)
    for slot in range(genome.nodes_end, len(genome.genes)):
        genome.genes[slot, 1] = below(rng, genome.nodes_end)
    count_uses(genome)


@kernel
def count_uses(genome: Genome) -> None:
    """Find the active nodes from nothing, in a genome with no forward link."""
    uses = genome.uses
    uses[: genome.inputs] = _ALWAYS_ACTIVE
    uses[genome.inputs : genome.nodes_end] = 0
    uses[genome.nodes_end :] = 1
    for slot in range(len(uses) - 1, genome.inputs - 1, -1):
        if uses[slot]:
            for field in range(1, 1 + links(genome, slot)):
                uses[genome.genes[slot, field]] += 1


@inner
def copy_genes(source: Array, target: Array) -> None:
    for slot in range(len(source)):
        for field in range(3):
            target[slot, field] = source[slot, field]


@inner
def list_active(genome: Genome, order: Array) -> int:
    """Write the active nodes to `order`, first to last, and count them."""
    count = np.uint64(0)
    for slot in range(np.uint64(genome.inputs), np.uint64(genome.nodes_end)):
        order[count] = slot
        count += np.uint64(genome.uses[slot] > 0)
    return signed(count)


@inner
def _spread(genome: Genome, source: int, step: int) -> int:
    """Add a link to `source` (step 1) or take one away (-1), and count the nodes that this turns on or off."""
    pending, size, turned = genome.scratch, 1, 0
    pending[0] = source
    while size:
        size -= 1
        node = pending[size]
        before = genome.uses[node]
        genome.uses[node] = before + step
        if before == 0 or before + step == 0:
            turned += 1
            pending[size], pending[size + 1] = genome.genes[node, 1], genome.genes[node, 2]
            size += links(genome, node)
    return turned


@inner
def set_gene(genome: Genome, slot: int, field: int, value: int) -> tuple[int, int]:
    """Change a gene and keep `uses` true, touching only what is affected. Counts the nodes turned on and off."""
    genes = genome.genes
    old, before = genes[slot, field], links(genome, slot)
    genes[slot, field] = value
    if genome.uses[slot] == 0 or field > before:
        return 0, 0
    if field > 0:
        return _spread(genome, value, 1), _spread(genome, signed(old), -1)
    step = links(genome, slot) - before
    turned = _spread(genome, signed(genes[slot, 2]), step) if step else 0
    return (turned, 0) if step > 0 else (0, turned)


@inner
def undo(genome: Genome, changes: Array, count: int) -> None:
    """Turn a freshly mutated child back into its parent. The changes then hold the child's values."""
    for i in range(count - 1, -1, -1):
        slot, field = changes[i, 0], changes[i, 1]
        genome.genes[slot, field], changes[i, 2] = changes[i, 2], genome.genes[slot, field]


@inner
def adopt(genome: Genome, changes: Array, count: int, backwards: bool) -> tuple[int, int]:
    """Turn the parent into an undone child, or that child back. Counts the nodes turned on and off."""
    on = off = 0
    for step in range(count):
        i = count - 1 - step if backwards else step
        slot, field, value = signed(changes[i, 0]), signed(changes[i, 1]), signed(changes[i, 2])
        changes[i, 2] = genome.genes[slot, field]
        more, fewer = set_gene(genome, slot, field, value)
        on, off = on + more, off + fewer
    return on, off


def active_positions(genome: Genome) -> list[int]:
    """The active nodes, counted from the first node."""
    positions: list[int] = np.flatnonzero(genome.uses[genome.inputs : genome.nodes_end]).tolist()
    return positions


def flat_genes(genome: Genome) -> Array:
    """Three genes a node and then one an output, as they are stored."""
    genes = genome.genes
    return np.concatenate([genes[genome.inputs : genome.nodes_end].ravel(), genes[genome.nodes_end :, 1]])

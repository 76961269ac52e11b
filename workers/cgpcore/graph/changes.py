"""A child as the few genes in which it differs from its parent, so that no genome is copied to make one.

A change is a slot, a field and the value that the genome does not hold now. A change to a constant or a weight is
instead `OF_A_CONSTANT` plus its place, and the two halves of that value.
"""

import numpy as np

from cgpcore.compiler.arrays import Array
from cgpcore.compiler.intrinsics import bits_of, float_of, prefer_small_code
from cgpcore.compiler.jit import inline, noinline, signed
from cgpcore.graph.constants import is_active_constant
from cgpcore.graph.genome import Genome, is_active_gene, set_gene

# Single mutation hits an output with chance 1/slots or more at each step, so this many steps a slot have a chance of
# e^-40 of being too few. Pages that are never written cost no memory.
_SPARE_CHANGES_A_SLOT = 40

OF_A_CONSTANT = 1 << 31


def empty_changes(genome: Genome, children: int = 1) -> Array:
    """Room for the changes of this many children, one after the other."""
    of_a_child = genome.genes.size + 2 * genome.constants.size
    return np.empty((_SPARE_CHANGES_A_SLOT * len(genome.genes) + children * of_a_child, 3), np.uint32)


@inline
def list_constant(changes: Array, i: int, constant: int, value: float) -> None:
    """Write change number `i`, for a constant that had this value."""
    bits = bits_of(value)
    changes[i, 0], changes[i, 1], changes[i, 2] = OF_A_CONSTANT + constant, bits >> 32, bits & 0xFFFFFFFF


@inline
def _swap_constant(genome: Genome, changes: Array, i: int) -> None:
    constant, value = signed(changes[i, 0]) - OF_A_CONSTANT, float_of(signed(changes[i, 1]) << 32 | changes[i, 2])
    list_constant(changes, i, constant, genome.constants[constant])
    genome.constants[constant] = value


@inline
def touches_an_active_gene(genome: Genome, changes: Array) -> bool:
    """Of a freshly mutated child, whose `uses` are still its parent's."""
    touched = False
    for i in range(len(changes)):
        if changes[i, 0] >= OF_A_CONSTANT:
            touched |= is_active_constant(genome, signed(changes[i, 0]) - OF_A_CONSTANT)
        else:
            touched |= is_active_gene(genome, signed(changes[i, 0]), signed(changes[i, 1]))
    return touched


@inline
def undo(genome: Genome, changes: Array) -> None:
    """Turn a freshly mutated child back into its parent. The changes then hold the child's values."""
    genes = genome.genes
    for step in range(len(changes)):
        i = np.uint64(len(changes) - 1 - step)
        slot, field = changes[i, 0], changes[i, 1]
        if genome.constants.size and slot >= OF_A_CONSTANT:  # The first test takes the second out of circuits' loop.
            _swap_constant(genome, changes, signed(i))
        else:
            genes[slot, field], changes[i, 2] = changes[i, 2], genes[slot, field]


@noinline
def adopt(genome: Genome, changes: Array, backwards: bool) -> tuple[int, int]:
    """Turn the parent into an undone child, or that child back. Counts the nodes turned on and off."""
    prefer_small_code()
    on = off = 0
    for step in range(len(changes)):
        i = np.uint64(len(changes) - 1 - step if backwards else step)
        slot, field, value = changes[i, 0], changes[i, 1], signed(changes[i, 2])
        if slot >= OF_A_CONSTANT:
            _swap_constant(genome, changes, signed(i))
            continue
        changes[i, 2] = genome.genes[slot, field]
        more, fewer = set_gene(genome, signed(slot), signed(field), value)
        on, off = on + more, off + fewer
    return on, off

"""Point mutation, Single (Goldman and Punch, 2013), and mutation with a rate for each gene."""

import math

import numpy as np

from cgpcore.compiler.arrays import Array
from cgpcore.compiler.intrinsics import choose
from cgpcore.compiler.jit import inline, kernel, signed, small
from cgpcore.compiler.rng import below, exponential, random_bits, scaled
from cgpcore.graph.genome import Genome, is_active_gene, recurrent_source
from cgpcore.runs.settings import Setting
from cgpcore.variation.arrival import earlier_source
from cgpcore.variation.dag import acyclic_source
from cgpcore.variation.operators import Mutation

Forward = bool | None
"""None where the genome has neither `any_direction` nor memories. Most runs then never compile the draws for those."""


@inline
def _other_than(old: int, values: int, bits: np.uint64) -> int:
    new = scaled(bits, values - 1)
    return new + ((new >= old) & (values > 1))


@inline
def _another_value(genome: Genome, slot: int, field: int, bits: np.uint64, rng: Array, forward: Forward) -> int:
    """A uniform draw from a gene's other valid values; its own if it has no other. `bits` are random."""
    at = np.uint64(slot)
    old = signed(genome.genes[at, np.uint64(field)])
    if forward is not None:  # numba drops a branch on None alone, before it compiles what is inside.
        if genome.memories and field > 0:
            return recurrent_source(genome, slot, old, rng)
        if genome.any_direction and field > 0 and slot < genome.nodes_end:
            timed = genome.times.size > 0
            return earlier_source(genome, slot, old, rng) if timed else acyclic_source(genome, slot, old, rng)
    out_of_reach = genome.reach[at, 0] - genome.inputs
    if out_of_reach and field > 0:  # Only under `levels_back`. The values are numbered without those nodes.
        new = _other_than(old - out_of_reach * (old >= genome.inputs), genome.reach[at, 1] - out_of_reach, bits)
        return new + out_of_reach * (new >= genome.inputs)
    return _other_than(old, choose(field > 0, signed(genome.reach[at, 1]), genome.arity.size), bits)


@inline
def _random_field(genome: Genome, slot: int, bits: np.uint64) -> int:
    """From the high half of `bits`, which leaves the low half for the gene's value."""
    return choose(slot < genome.nodes_end, scaled(bits >> np.uint64(32), genome.genes.shape[1]), 1)


@small
def mutate_slot(genome: Genome, slot: int, rng: Array) -> None:
    """Give one random gene of a node or an output another valid value.

    Args:
        genome: The genome that an operator is given.
        slot: From `genome.inputs` up to, but not including, `len(genome.genes)`.
        rng: The operator's generator.

    Example:
        >>> mutate_slot(genome, genome.nodes_end, rng)  # Connects the first output elsewhere.
    """
    if not genome.inputs <= slot < len(genome.genes):
        raise IndexError("mutate_slot needs a slot from genome.inputs up to, but not including, len(genome.genes)")
    bits = random_bits(rng)
    field = _random_field(genome, signed(slot), bits)
    if genome.memories and field > 0:
        genome.genes[slot, field] = recurrent_source(genome, signed(slot), signed(genome.genes[slot, field]), rng)
    else:
        genome.genes[slot, field] = _another_value(genome, signed(slot), field, bits, rng, None)


@inline
def _change(genome: Genome, slot: int, field: int, new: int, changes: Array, count: int) -> int:
    """Set a gene, and list that as change number `count`. Returns the new count."""
    old, entry = genome.genes[np.uint64(slot), np.uint64(field)], np.uint64(count)
    genome.genes[np.uint64(slot), np.uint64(field)] = new
    changes[entry, 0], changes[entry, 1], changes[entry, 2] = slot, field, old
    return count + (new != old)


@inline
def _single(genome: Genome, rng: Array, parameters: Array, changes: Array, forward: Forward) -> int:
    """Mutate random slots until an active gene has changed."""
    count = 0
    while count < len(changes):
        slot = genome.inputs + below(rng, len(genome.genes) - genome.inputs)
        bits = random_bits(rng)
        field = _random_field(genome, slot, bits)
        new = _another_value(genome, slot, field, bits, rng, forward)
        before, count = count, _change(genome, slot, field, new, changes, count)
        if count > before and is_active_gene(genome, slot, field):
            break
    return count


@inline
def _gap(rng: Array, mean_gap: float) -> int:
    """The trials that fail before the next success. Jumping over them is far quicker than making each."""
    return signed(exponential(rng) * mean_gap)


@inline
def _point(genome: Genome, rng: Array, parameters: Array, changes: Array, forward: Forward) -> int:
    """Change one gene of each node and output with the same chance."""
    mean_gap = -1.0 / math.log1p(-parameters[0])
    count, slot = 0, genome.inputs + _gap(rng, mean_gap)
    while slot < len(genome.genes):
        bits = random_bits(rng)
        field = _random_field(genome, slot, bits)
        count = _change(genome, slot, field, _another_value(genome, slot, field, bits, rng, forward), changes, count)
        slot += 1 + _gap(rng, mean_gap)
    return count


@inline
def _probabilistic(genome: Genome, rng: Array, parameters: Array, changes: Array, forward: Forward) -> int:
    """Change each gene with the same chance."""
    mean_gap, width = -1.0 / math.log1p(-parameters[0]), genome.genes.shape[1]
    count, gene = 0, width * genome.inputs + _gap(rng, mean_gap)
    while gene < genome.genes.size:
        slot, field = gene // width, gene % width
        if slot < genome.nodes_end or field == 1:
            new = _another_value(genome, slot, field, random_bits(rng), rng, forward)
            count = _change(genome, slot, field, new, changes, count)
        gene += 1 + _gap(rng, mean_gap)
    return count


@kernel
def single(genome: Genome, rng: Array, parameters: Array, changes: Array) -> int:
    return _single(genome, rng, parameters, changes, None)


@kernel
def single_any_direction(genome: Genome, rng: Array, parameters: Array, changes: Array) -> int:
    return _single(genome, rng, parameters, changes, True)


@kernel
def point(genome: Genome, rng: Array, parameters: Array, changes: Array) -> int:
    return _point(genome, rng, parameters, changes, None)


@kernel
def point_any_direction(genome: Genome, rng: Array, parameters: Array, changes: Array) -> int:
    return _point(genome, rng, parameters, changes, True)


@kernel
def probabilistic(genome: Genome, rng: Array, parameters: Array, changes: Array) -> int:
    return _probabilistic(genome, rng, parameters, changes, None)


@kernel
def probabilistic_any_direction(genome: Genome, rng: Array, parameters: Array, changes: Array) -> int:
    return _probabilistic(genome, rng, parameters, changes, True)


def _rate(meaning: str) -> tuple[Setting]:
    return (Setting("rate", None, meaning, form="float", low=1e-6, high=1),)


SINGLE = Mutation("single", single, any_direction=single_any_direction)
POINT = Mutation(
    "point", point, _rate("The chance that a node or an output has one gene changed."), point_any_direction
)
PROBABILISTIC = Mutation(
    "probabilistic", probabilistic, _rate("The chance that a gene is changed."), probabilistic_any_direction
)

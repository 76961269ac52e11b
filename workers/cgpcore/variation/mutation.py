"""Point mutation and Single (Goldman and Punch, 2013)."""

import math

import numpy as np

from cgpcore.arrays import Array
from cgpcore.intrinsics import choose
from cgpcore.jit import inner, operator, signed, small
from cgpcore.rng import below, exponential, random_bits, scaled
from cgpcore.settings import Setting
from cgpcore.variation.arrival import earlier_source
from cgpcore.variation.dag import acyclic_source
from cgpcore.variation.genome import Genome, choices, is_active_gene
from cgpcore.variation.operators import Mutation


@inner
def _change(genome: Genome, slot: int, rng: Array) -> tuple[int, int]:
    """Give one gene of the slot another value, where it has one. Returns the field and its old value."""
    bits = random_bits(rng)
    field = choose(slot < genome.nodes_end, scaled(bits >> np.uint64(32), 3), 1)
    old = signed(genome.genes[np.uint64(slot), np.uint64(field)])
    if genome.any_direction and field > 0 and slot < genome.nodes_end:
        new = earlier_source(genome, slot, old, rng) if genome.times.size else acyclic_source(genome, slot, old, rng)
    else:
        others = choices(genome, slot, field) - 1
        new = scaled(bits, others)
        new += (new >= old) & (others > 0)
    genome.genes[np.uint64(slot), np.uint64(field)] = new
    return field, old


@small
def mutate_slot(genome: Genome, slot: int, rng: Array) -> None:
    """Give one random gene of a node or an output another valid value."""
    if not genome.inputs <= slot < len(genome.genes):
        raise IndexError("mutate_slot needs a slot from genome.inputs up to, but not including, len(genome.genes)")
    _change(genome, slot, rng)


@inner
def _logged_change(genome: Genome, slot: int, rng: Array, changes: Array, count: int) -> int:
    field, old = _change(genome, slot, rng)
    entry = np.uint64(count)
    changes[entry, 0], changes[entry, 1], changes[entry, 2] = slot, field, old
    return count + int(genome.genes[np.uint64(slot), np.uint64(field)] != old)


@operator
def single(genome: Genome, rng: Array, parameters: Array, changes: Array) -> int:
    """Mutate random slots until an active gene has changed."""
    count = 0
    while count < len(changes):
        slot = genome.inputs + below(rng, len(genome.genes) - genome.inputs)
        before, count = count, _logged_change(genome, slot, rng, changes, count)
        if count > before and is_active_gene(genome, slot, signed(changes[before, 1])):
            break
    return count


@operator
def point(genome: Genome, rng: Array, parameters: Array, changes: Array) -> int:
    """Mutate each node and output with the same chance, jumping between the chosen ones by geometric gaps."""
    mean_gap = -1.0 / math.log1p(-parameters[0])
    count, slot = 0, genome.inputs + int(exponential(rng) * mean_gap)
    while slot < len(genome.genes):
        count = _logged_change(genome, slot, rng, changes, count)
        slot += 1 + int(exponential(rng) * mean_gap)
    return count


_RATE = Setting(
    "rate", None, "The chance that a node or an output has one gene changed.", form="float", low=1e-6, high=1
)

MUTATIONS = (
    Mutation("single", single, follows_dag=True),
    Mutation("point", point, (_RATE,), follows_dag=True),
)

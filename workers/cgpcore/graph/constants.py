"""A genome's `constants`: first those that are inputs, and then any weights, one for each link of each slot."""

from cgpcore.compiler.arrays import Array
from cgpcore.compiler.jit import inline, small
from cgpcore.compiler.rng import uniform
from cgpcore.graph.genome import ALWAYS_ACTIVE, Genome, is_active_gene


@inline
def first_weight(genome: Genome) -> int:
    """Its place among `constants`, which is the number of constants that are inputs."""
    return genome.inputs - genome.features - genome.memories


@inline
def weight_of(genome: Genome, slot: int, field: int) -> int:
    """The place among `constants` of a link's weight."""
    return first_weight(genome) + (slot - genome.inputs) * (genome.genes.shape[1] - 1) + field - 1


@inline
def is_active_constant(genome: Genome, constant: int) -> bool:
    """Of a place among `constants`, which may be a weight's."""
    if constant < first_weight(genome):
        return bool(genome.uses[genome.features + genome.memories + constant] > ALWAYS_ACTIVE)
    node, link = divmod(constant - first_weight(genome), genome.genes.shape[1] - 1)
    return is_active_gene(genome, genome.inputs + node, 1 + link)


@small
def random_constant(genome: Genome, constant: int, low: float, high: float, rng: Array) -> float:
    """A new value for a place among `constants`: from `low` to `high`, unless it is a weight's."""
    if constant >= first_weight(genome):
        low, high = genome.weight_low, genome.weight_high
    return low + (high - low) * uniform(rng)

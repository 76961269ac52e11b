"""Mutating constants and weights, which some children get in the place of a mutation of genes."""

from cgpcore.compiler.arrays import Array
from cgpcore.compiler.jit import inline, kernel, noinline
from cgpcore.compiler.rng import below, uniform
from cgpcore.compiler.structs import Closure, Struct
from cgpcore.graph.changes import list_constant
from cgpcore.graph.constants import first_weight, is_active_constant, random_constant, weight_of
from cgpcore.graph.genome import Genome, links
from cgpcore.runs.settings import Setting, Settings
from cgpcore.variation.operators import Mutation

CONSTANT_RATE = Setting(
    "constant_rate",
    0.3,
    "The chance that a child has active constants changed, and no genes.",
    low=0,
    high=1,
    when=("constants", True),
)
WEIGHT_RATE = Setting(
    "weight_rate",
    0.1,
    "The chance that a child has active weights changed, and no genes.",
    low=0,
    high=1,
    when=("weights", True),
)

WEIGHT_RENEWAL = Setting(
    "weight_renewal",
    0.15,
    "The chance that each weight is drawn anew in a child whose genes are mutated.",
    low=0,
    high=1,
    when=("weights", True),
)

_DRAWN_ANEW = 0.1
_HALVINGS_FOR_CONSTANTS, _HALVINGS_FOR_WEIGHTS = 16, 8
_LARGEST = 1e100


class _Tuner(Struct):
    genome: Genome
    of_genes: Closure
    constant_rate: float
    weight_rate: float
    weight_renewal: float
    low: float
    high: float
    """The range of new constants."""


@inline
def _list_constants(genome: Genome, active: Array) -> int:
    count = 0
    for constant in range(first_weight(genome)):
        active[count] = constant
        count += is_active_constant(genome, constant)
    return count


@inline
def _list_weights(genome: Genome, active: Array) -> int:
    count = 0
    for slot in range(genome.inputs, len(genome.genes)):
        for field in range(1, 1 + (links(genome, slot) if genome.uses[slot] else 0)):
            active[count] = weight_of(genome, slot, field)
            count += 1
    return count


@inline
def _nudge(tuner: _Tuner, active: Array, count: int, rng: Array, changes: Array) -> int:
    """Move one of the listed constants, or several at once, which is what follows a narrow valley.

    No step size suits all stages of a run, so each child draws one, from the whole range down to a tiny part of it. A
    step is as often a share of the constant itself, which may have left its range by orders of magnitude.
    """
    genome = tuner.genome
    of_weights = active[0] >= first_weight(genome)
    width = (genome.weight_high - genome.weight_low if of_weights else tuner.high - tuner.low) or 1.0
    halvings = _HALVINGS_FOR_WEIGHTS if of_weights else _HALVINGS_FOR_CONSTANTS
    size = 1.0 / (1 << min(below(rng, halvings), below(rng, halvings)))
    moved = 1 + below(rng, count) * below(rng, 2)
    for i in range(moved):
        pick = i + below(rng, count - i)
        constant, active[pick] = active[pick], active[i]
        old = genome.constants[constant]
        new = old + (2.0 * uniform(rng) - 1.0) * size * (2.0 * abs(old) if below(rng, 2) else 0.5 * width)
        if (moved == 1 and uniform(rng) < _DRAWN_ANEW) or not abs(new) < _LARGEST:
            new = random_constant(genome, constant, tuner.low, tuner.high, rng)
        if of_weights:  # A saturated neuron's weights would drift out and never return.
            new = min(max(new, min(old, genome.weight_low)), max(old, genome.weight_high))
        list_constant(changes, i, constant, old)
        genome.constants[constant] = new
    return moved


@noinline
def _renew(tuner: _Tuner, constant: int, rng: Array, changes: Array, count: int) -> int:
    genome = tuner.genome
    list_constant(changes, count, constant, genome.constants[constant])
    genome.constants[constant] = random_constant(genome, constant, tuner.low, tuner.high, rng)
    return count + 1


@kernel
def _mutate(tuner: _Tuner, rng: Array, parameters: Array, changes: Array) -> int:
    genome, count = tuner.genome, 0
    if uniform(rng) < tuner.constant_rate:
        count = _list_constants(genome, genome.scratch)
    if count == 0 and uniform(rng) < tuner.weight_rate:
        count = _list_weights(genome, genome.scratch)
    if count:
        return _nudge(tuner, genome.scratch, count, rng, changes)
    constant = below(rng, first_weight(genome))
    if tuner.constant_rate and not is_active_constant(genome, constant):  # So they drift, as inactive genes do.
        count = _renew(tuner, constant, rng, changes, count)
    for weight in range(first_weight(genome), genome.constants.size):
        if uniform(rng) < tuner.weight_renewal:
            count = _renew(tuner, weight, rng, changes, count)
    return count + int(tuner.of_genes(rng, parameters, changes[count:]))


def mutator(mutation: Mutation, genome: Genome, settings: Settings, constant_range: tuple[float, float]) -> Closure:
    """`mutation.on(genome)`, together with the changes to constants and weights that the settings ask for."""
    rates = [
        float(settings[rate.name]) if rate.applies(settings) else 0.0
        for rate in (CONSTANT_RATE, WEIGHT_RATE, WEIGHT_RENEWAL)
    ]
    if not any(rates):
        return mutation.on(genome)
    tuner = _Tuner(genome, mutation.on(genome), rates[0], rates[1], rates[2], *map(float, constant_range))
    return Closure(_mutate, tuner, Mutation.signature)

"""Making one child from parents in a stock: crossover, then reordering, then mutation."""

import numpy as np

from cgpcore.compiler.arrays import Array
from cgpcore.compiler.intrinsics import part
from cgpcore.compiler.jit import inline, noinline, signed
from cgpcore.compiler.structs import Closure, Struct
from cgpcore.graph.changes import adopt, empty_changes, touches_an_active_gene, undo
from cgpcore.graph.constants import is_active_constant
from cgpcore.graph.genome import Genome, copy_of, count_uses, is_active_gene, list_active
from cgpcore.runs.search import Progress, spend
from cgpcore.searches.evolution.base import GraphSearch
from cgpcore.searches.evolution.stock import Stock, take
from cgpcore.variation.operators import NEVER, WHEN_ACTIVE_SET_CHANGES
from cgpcore.variation.parameters import mutator
from cgpcore.variation.parent import Parent, new_parent, reorder_parent

NO_MATE = -1

_MOST_UPDATES = 24
"""After more changes than this it is quicker to find the active nodes from nothing."""


class Breeder(Struct):
    genome: Genome
    mate: Genome
    crossover_rate: float
    cross: Closure
    crossover_parameters: Array
    parent: Parent
    mutate: Closure
    mutation_parameters: Array
    changes: Array
    differences: Array
    active: Array
    progress: Progress
    rng: Array


def new_breeder(search: GraphSearch) -> Breeder:
    settings, parts, genome = search.settings, search.parts, search.genome
    crossover, mutation = parts.crossovers[settings["crossover"]], parts.mutations[settings["mutation"]]
    return Breeder(
        genome=genome,
        mate=copy_of(genome),
        crossover_rate=0.0 if crossover.name == "none" else settings["crossover_rate"],
        cross=crossover.on(genome),
        crossover_parameters=crossover.parameters(settings),
        parent=new_parent(genome, parts.reorders[settings["reorder"]], settings),
        mutate=mutator(mutation, genome, settings, search.objective.constant_range),
        mutation_parameters=mutation.parameters(settings),
        changes=empty_changes(genome),
        differences=empty_changes(genome),
        active=np.zeros(len(genome.genes), np.uint32),
        progress=search.progress,
        rng=search.rng,
    )


@noinline
def _active_differences(breeder: Breeder, genes: Array) -> Array:
    """As changes from these packed genes, those of the genome that differ in a slot that is active by its `uses`."""
    genome, changes, count = breeder.genome, breeder.differences, np.uint64(0)
    width, active = genome.genes.shape[1], list_active(genome, breeder.active)
    for i in range(active):
        slot = breeder.active[i]
        own, theirs = genome.genes[slot], part(genes, width * (slot - genome.inputs), width)
        if (own[0] != theirs[0]) | (own[1] != theirs[1]) | (own[2] != theirs[2]) or width > 3:
            for field in range(width):
                changes[count, 0], changes[count, 1], changes[count, 2] = slot, field, theirs[field]
                count += np.uint64(own[field] != theirs[field])
    for slot in range(genome.nodes_end, len(genome.genes)):
        changes[count, 0], changes[count, 1], changes[count, 2] = slot, 1, genes[slot - len(genome.genes)]
        count += np.uint64(genome.genes[slot, 1] != changes[count, 2])
    return changes[:count]


@noinline
def _update_uses(genome: Genome, changes: Array) -> None:
    """Make `uses` true again after these changes to genes. Only those to active slots can matter."""
    count = np.uint64(0)
    for i in range(len(changes)):
        slot = changes[i, 0]
        if slot < genome.uses.size and genome.uses[slot]:
            changes[count, 0], changes[count, 1], changes[count, 2] = slot, changes[i, 1], changes[i, 2]
            count += np.uint64(1)
    if count > _MOST_UPDATES:
        count_uses(genome)
    else:
        undo(genome, changes[:count])
        adopt(genome, changes[:count], False)


@inline
def _constants_differ(genome: Genome, constants: Array) -> bool:
    for i in range(constants.size):  # noqa: SIM110 (numba compiles no generator)
        if genome.constants[i] != constants[i] and is_active_constant(genome, i):
            return True
    return False


@inline
def _may_have_undone(genome: Genome, changes: Array, genes: Array) -> bool:
    """Whether every active gene of a node that the mutation changed is now as in these packed genes."""
    for i in range(len(changes)):
        slot, field = signed(changes[i, 0]), signed(changes[i, 1])
        is_active = slot < genome.nodes_end and is_active_gene(genome, slot, field)
        if is_active and genome.genes[slot, field] != genes[genome.genes.shape[1] * (slot - genome.inputs) + field]:
            return False
    return True


@noinline
def breed(breeder: Breeder, stock: Stock, first: int, mate: int) -> bool:
    """Leave the child in the genome, with true `uses`. Tells whether an active gene is not its first parent's."""
    genome, crossed = breeder.genome, False
    take(genome, stock, first)
    if mate != NO_MATE:
        take(breeder.mate, stock, mate)
        breeder.cross(breeder.mate, breeder.rng, breeder.crossover_parameters)
        differences = _active_differences(breeder, stock.genes[first])
        crossed = touches_an_active_gene(genome, differences) or _constants_differ(genome, stock.constants[first])
        _update_uses(genome, differences)
    reorders = breeder.parent.reorder_when != NEVER
    if reorders:
        breeder.parent.flags.happened = WHEN_ACTIVE_SET_CHANGES
        reorder_parent(breeder.parent, breeder.progress, breeder.rng)
    changes = breeder.changes[: breeder.mutate(breeder.rng, breeder.mutation_parameters, breeder.changes)]
    mutated = touches_an_active_gene(genome, changes)
    is_new = mutated or crossed
    if mutated and crossed and not reorders and _may_have_undone(genome, changes, stock.genes[first]):
        differences = _active_differences(breeder, stock.genes[first])
        is_new = touches_an_active_gene(genome, differences) or _constants_differ(genome, stock.constants[first])
    _update_uses(genome, changes)
    spend(breeder.progress, 100 + 10 * len(changes) + genome.genes.size // (4 if mate == NO_MATE else 2))
    return is_new

"""Making one child from parents in a stock: crossover, then reordering, then mutation."""

import numpy as np

from cgpcore.compiler.arrays import Array
from cgpcore.compiler.jit import inline, noinline
from cgpcore.compiler.structs import Closure, Struct
from cgpcore.graph.changes import adopt, empty_changes, touches_an_active_gene, undo
from cgpcore.graph.genome import Genome, copy_of, count_uses, links, list_active
from cgpcore.runs.search import Progress, spend
from cgpcore.searches.evolution.base import GraphSearch
from cgpcore.searches.evolution.stock import Stock, take
from cgpcore.variation.operators import NEVER, WHEN_ACTIVE_SET_CHANGES
from cgpcore.variation.parent import Parent, new_parent, reorder_parent

NO_MATE = -1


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
        mutate=mutation.on(genome),
        mutation_parameters=mutation.parameters(settings),
        changes=empty_changes(genome),
        active=np.zeros(len(genome.genes), np.uint32),
        progress=search.progress,
        rng=search.rng,
    )


@noinline
def _differs_actively(breeder: Breeder, genes: Array) -> bool:
    """Whether a gene of the genome that is active by its `uses` is not as in these packed genes."""
    genome, width = breeder.genome, breeder.genome.genes.shape[1]
    for slot in range(genome.nodes_end, len(genome.genes)):
        if genome.genes[slot, 1] != genes[slot - len(genome.genes)]:
            return True
    for i in range(list_active(genome, breeder.active)):
        slot = breeder.active[i]
        for field in range(1 + links(genome, slot)):
            if genome.genes[slot, field] != genes[np.uint64(width * (slot - genome.inputs) + field)]:
                return True
    return False


@inline
def _constants_differ(genome: Genome, constants: Array) -> bool:
    differs = False
    for i in range(constants.size):
        differs |= genome.constants[i] != constants[i]
    return differs


@noinline
def breed(breeder: Breeder, stock: Stock, first: int, mate: int) -> bool:
    """Leave the child in the genome, with true `uses`. Tells whether an active gene is not its first parent's."""
    genome, crossed = breeder.genome, False
    take(genome, stock, first)
    if mate != NO_MATE:
        take(breeder.mate, stock, mate)
        breeder.cross(breeder.mate, breeder.rng, breeder.crossover_parameters)
        crossed = _differs_actively(breeder, stock.genes[first]) or _constants_differ(genome, stock.constants[first])
        if crossed:
            count_uses(genome)
    reorders = breeder.parent.reorder_when != NEVER
    if reorders:
        breeder.parent.flags.happened = WHEN_ACTIVE_SET_CHANGES
        reorder_parent(breeder.parent, breeder.progress, breeder.rng)
    changes = breeder.changes[: breeder.mutate(breeder.rng, breeder.mutation_parameters, breeder.changes)]
    mutated = touches_an_active_gene(genome, changes)
    is_new = mutated or crossed
    if mutated and crossed and not reorders:  # The mutation may have undone the crossover.
        is_new = _differs_actively(breeder, stock.genes[first]) or _constants_differ(genome, stock.constants[first])
    undo(genome, changes)
    adopt(genome, changes, False)
    spend(breeder.progress, 100 + 20 * len(changes) + genome.genes.size // (4 if mate == NO_MATE else 1))
    return is_new

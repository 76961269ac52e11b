"""The (1+λ) strategy with neutral drift, on a table of numbers."""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from cgpcore.arrays import Array, record, scalars
from cgpcore.jit import driver, inner, signed
from cgpcore.regression.constants import optimise_constants
from cgpcore.regression.evaluator import Evaluator, evaluate, work_done
from cgpcore.regression.functions import APPLY
from cgpcore.regression.individuals import Individuals
from cgpcore.regression.layout import decode
from cgpcore.regression.search import FormulaSearch
from cgpcore.rng import uniform
from cgpcore.search import Progress, may_go_on
from cgpcore.settings import Settings
from cgpcore.tasks import Dataset
from cgpcore.variation.genome import (
    Genome,
    copy_genes,
    count_uses,
    empty_changes,
    is_active_gene,
    randomise,
    undo,
)
from cgpcore.variation.operators import MUTATE, PLACE
from cgpcore.variation.strategy import Parent, new_parent, parent_arrays, reorder_parent, replace_parent

if TYPE_CHECKING:
    from cgpcore.catalogue import Catalogue

_STATUS = scalars("drawn", "made", "best", "best_count", "individual", floats=("best_loss",))


class Strategy(NamedTuple):
    parent: Parent
    individual: Individuals
    """The parent as a population of one. Its genes are a view of the genome's."""
    first: Array
    changes: Array
    """Those of the child in hand and of the best so far, in either order."""
    status: Any
    offspring: int


@inner
def _loss(apply: Any, evaluator: Evaluator, es: Strategy, threshold: float, progress: Progress) -> float:
    genes, constants = es.individual.genes[0], es.individual.constants[0]
    decode(evaluator.layout, genes, constants, evaluator.program)
    return evaluate(apply, evaluator, genes, constants, threshold, progress)


@inner
def _draw(apply: Any, evaluator: Evaluator, es: Strategy, progress: Progress, rng: Array) -> None:
    """One of the 1 + λ random genomes, the best of which is the first parent."""
    genome = es.parent.genome
    randomise(genome, rng)
    loss = _loss(apply, evaluator, es, np.inf, progress)
    if loss < es.individual.loss[0]:
        es.individual.loss[0] = loss
        copy_genes(genome.genes, es.first)
    es.status.drawn += 1
    copy_genes(es.first, genome.genes)
    count_uses(genome)


@inner
def _make_child(apply: Any, mutate: Any, evaluator: Evaluator, es: Strategy, progress: Progress, rng: Array) -> int:
    genome, status, loss = es.parent.genome, es.status, es.individual.loss[0]
    changes = es.changes[1 - status.best]
    count = mutate(genome, rng, es.parent.mutation_parameters, changes)
    for i in range(count):
        if is_active_gene(genome, signed(changes[i, 0]), signed(changes[i, 1])):
            loss = _loss(apply, evaluator, es, min(loss, status.best_loss), progress)
            break
    undo(genome, changes, count)
    if loss < status.best_loss:
        status.best, status.best_loss, status.best_count = 1 - status.best, loss, count
    status.made += 1
    return int(count)


@driver(APPLY, MUTATE, PLACE)
def _evolve(
    apply: Any,
    mutate: Any,
    reorder: Any,
    evaluator: Evaluator,
    es: Strategy,
    progress: Progress,
    rng: Array,
    effort: int,
) -> None:
    """Returns early after an improvement, and after ending an iteration that an earlier call began."""
    status, until, resumed = es.status, work_done(evaluator) + effort, es.status.made > 0
    while work_done(evaluator) < until and may_go_on(progress):
        if status.drawn <= es.offspring:
            _draw(apply, evaluator, es, progress, rng)
            until -= 20 * len(es.first)
            continue
        if status.made == 0:
            status.best_loss = np.inf
            until -= 5 * len(es.first) * reorder_parent(reorder, es.parent, rng)
        until -= 50 + 20 * _make_child(apply, mutate, evaluator, es, progress, rng)
        if status.made == es.offspring or not may_go_on(progress):
            progress.counts.iterations += 1
            status.made, before = 0, es.individual.loss[0]
            if status.best_loss <= before:
                replace_parent(es.parent, es.changes[status.best], status.best_count)
                es.individual.loss[0] = status.best_loss
            if resumed or status.best_loss < before:
                return


@driver(APPLY)
def _full_loss(apply: Any, evaluator: Evaluator, es: Strategy, progress: Progress) -> float:
    return _loss(apply, evaluator, es, np.inf, progress)


class FormulaStrategy(FormulaSearch):
    def __init__(self, task: Dataset, settings: Settings, seed: int, catalogue: "Catalogue") -> None:
        super().__init__(task, settings, seed, catalogue, (1, settings["nodes"], settings["nodes"]))
        layout = self.layout
        terminals = layout.features + layout.constants
        mutation, reorder = catalogue.mutations[settings["mutation"]], catalogue.reorders[settings["reorder"]]
        self._operators = mutation.function, reorder.function
        parent = new_parent(terminals, 1, layout.arity, settings, mutation, reorder)
        # The output has a slot like a node's, with its source in the middle.
        self.layout = layout._replace(output=layout.output + 1)
        genes = parent.genome.genes[terminals:].reshape(1, -1)
        front = self.evaluator.front._replace(genes=np.zeros((len(self.evaluator.front.loss), genes.size), np.uint32))
        self.evaluator = self.evaluator._replace(layout=self.layout, front=front)
        constants = [layout.low + (layout.high - layout.low) * uniform(self.rng) for _ in range(layout.constants)]
        individual = Individuals(genes, np.array([constants]), np.array([np.inf]))
        first, changes = np.zeros_like(parent.genome.genes), empty_changes(parent.genome, 2)
        self.es = Strategy(parent, individual, first, changes, record(_STATUS), settings["offspring"])

    def advance(self, effort: int) -> None:
        es = self.es
        earlier, drawing = es.individual.loss.copy(), es.status.drawn <= es.offspring
        # The first parent is drawn one genome at a time, so that optimising never depends on the slices.
        _evolve(self.apply, *self._operators, self.evaluator, es, self.progress, self.rng, 1 if drawing else effort)
        if self.optimiser and not drawing:
            es.status.individual = 0
            optimise_constants(
                self.apply, self.evaluator, self.optimiser, es.individual, earlier, es.status, self.progress, 1
            )

    @property
    def genome(self) -> Genome:
        return self.es.parent.genome

    def loss_of_genome(self) -> float:
        return float(_full_loss(self.apply, self.evaluator, self.es, self.progress))

    @property
    def settled(self) -> bool:
        return bool(self.es.status["made"] == 0)

    def arrays(self) -> dict[str, Array]:
        es = self.es
        own = {
            "status": es.status.base,
            "first": es.first,
            "constants": es.individual.constants,
            "loss": es.individual.loss,
        }
        return super().arrays() | parent_arrays(es.parent) | own

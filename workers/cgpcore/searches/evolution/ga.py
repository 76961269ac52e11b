"""A genetic algorithm: μ parents, λ children by crossover and mutation, and plus, comma or tournament selection."""

from typing import Any

import numpy as np

from cgpcore.compiler.arrays import Array
from cgpcore.compiler.jit import inline, kernel, noinline
from cgpcore.compiler.rng import uniform
from cgpcore.compiler.structs import Closure, Struct
from cgpcore.graph.changes import empty_changes
from cgpcore.graph.genome import Genome, Shape, copy_of, count_uses, links
from cgpcore.graph.packed import pack, unpack
from cgpcore.objectives.objective import Frame
from cgpcore.runs.parts import Parts
from cgpcore.runs.search import has_effort, spend
from cgpcore.runs.settings import Settings
from cgpcore.searches.evolution.base import GraphSearch
from cgpcore.searches.evolution.individuals import Encoding, Individuals
from cgpcore.searches.evolution.options import levels_back
from cgpcore.searches.evolution.population import Population, tournament_winner
from cgpcore.searches.evolution.schedule import Generations


class _State(Struct):
    encoding: Encoding
    other: Genome
    """The second parent."""
    tournament: int
    """1 where parents are picked at random."""
    crossover_rate: float
    cross: Closure
    crossover_parameters: Array
    mutate: Closure
    mutation_parameters: Array
    changes: Array
    rng: Array


@noinline
def _take_parent(ga: _State, parents: Individuals, genome: Genome) -> int:
    parent = tournament_winner(parents.loss, ga.tournament, ga.rng)
    unpack(genome, parents.genes[parent], parents.constants[parent])
    count_uses(genome)
    return parent


@inline
def _differs_actively(genome: Genome, genes: Array) -> bool:
    """Whether an active gene of the genome is not as in these packed genes."""
    width, differs = genome.genes.shape[1], False
    for slot in range(genome.inputs, genome.nodes_end):
        for field in range(1 + links(genome, slot) if genome.uses[slot] else 0):
            differs |= genome.genes[slot, field] != genes[width * (slot - genome.inputs) + field]
    for slot in range(genome.nodes_end, len(genome.genes)):
        differs |= genome.genes[slot, 1] != genes[slot - len(genome.genes)]
    return differs


@kernel
def _breed(ga: _State, parents: Individuals, children: Individuals, at: Any) -> None:
    """As in `es`, a child whose active genes are its first parent's is not evaluated, unless the problem is noisy."""
    encoding, genome, rng = ga.encoding, ga.encoding.genome, ga.rng
    while at.individual < len(children.loss) and has_effort(encoding.progress):
        i, parent = at.individual, _take_parent(ga, parents, genome)
        if uniform(rng) < ga.crossover_rate:
            _take_parent(ga, parents, ga.other)
            ga.cross(ga.other, rng, ga.crossover_parameters)
            count_uses(genome)
        ga.mutate(rng, ga.mutation_parameters, ga.changes)
        pack(genome, children.genes[i], children.constants[i])
        is_new = encoding.noisy or _differs_actively(genome, parents.genes[parent])
        children.loss[i] = encoding.loss(np.inf) if is_new else parents.loss[parent]
        at.individual += 1
        spend(encoding.progress, 100 + 5 * genome.genes.size)


@kernel
def _evaluate_again(encoding: Encoding, parents: Individuals, at: Any) -> None:
    while at.step < len(parents.loss) and has_effort(encoding.progress):
        unpack(encoding.genome, parents.genes[at.step], parents.constants[at.step])
        parents.loss[at.step] = encoding.loss(np.inf)
        at.step += 1


class _GeneticPopulation(Population):
    def __init__(self, search: GraphSearch, encoding: Encoding, size: int) -> None:
        settings, genome = search.settings, search.genome
        super().__init__(search, encoding, size, settings["offspring"])
        crossover = search.parts.crossovers[settings["crossover"]]
        mutation = search.parts.mutations[settings["mutation"]]
        self._state = _State(
            encoding=encoding,
            other=copy_of(genome),
            tournament=settings["tournament"] if settings["selection"] == "tournament" else 1,
            crossover_rate=0.0 if crossover.name == "none" else settings["crossover_rate"],
            cross=crossover.on(genome),
            crossover_parameters=crossover.parameters(settings),
            mutate=mutation.on(genome),
            mutation_parameters=mutation.parameters(settings),
            changes=empty_changes(genome),
            rng=search.rng,
        )

    def breed(self) -> None:
        if self.encoding.noisy and self.at["step"] < self.size and self.search.settings["selection"] != "comma":
            _evaluate_again(self.encoding, self.parents, self.at)
        else:
            _breed(self._state, self.parents, self.children, self.at)

    def refined_below(self) -> Array:
        return np.full(len(self.children.loss), self.parents.loss.min())

    def select(self) -> None:
        """Among equals, children go before parents, which is neutral drift."""
        selection, count = self.search.settings["selection"], len(self.children.loss)
        order = np.argsort(np.concatenate([self.children.loss, self.parents.loss]), kind="stable")
        if selection != "plus":  # The children replace the worst parents; after tournaments, never the very best.
            young = order[order < count][: self.size - (selection == "tournament")]
            order = np.concatenate([young, order[order >= count]])
        for name, array in self.parents.fields().items():
            array[:] = np.concatenate([getattr(self.children, name), array])[order[: self.size]]
        self.at["step"] = 0

    def update_statistics(self) -> None:
        """Mutation never runs dry, so only the budget or a solution ends it."""

    @property
    def converged(self) -> bool:
        return False


class GeneticAlgorithm(Generations):
    new_population = _GeneticPopulation

    @classmethod
    def shape(cls, settings: Settings, parts: Parts, frame: Frame) -> Shape:
        return Shape(settings["nodes"], 1, levels_back(settings))

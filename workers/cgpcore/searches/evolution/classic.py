"""CGP-Classic: a generation has one elite, tournament selection, and mutation until the expression changes."""

from typing import Any

import numpy as np

from cgpcore.compiler.arrays import Array
from cgpcore.compiler.jit import inline, kernel
from cgpcore.compiler.rng import below
from cgpcore.compiler.structs import Closure, Struct
from cgpcore.graph.genome import Genome, Shape, count_uses, is_active_gene, random_gene
from cgpcore.graph.packed import pack, unpack
from cgpcore.graph.program import Program
from cgpcore.objectives.objective import Frame
from cgpcore.runs.parts import Parts
from cgpcore.runs.search import Progress, has_effort, spend
from cgpcore.runs.settings import Settings
from cgpcore.searches.evolution.base import GraphSearch
from cgpcore.searches.evolution.individuals import Encoding, Individuals, express
from cgpcore.searches.evolution.options import grid
from cgpcore.searches.evolution.population import Population
from cgpcore.searches.evolution.schedule import Generations
from cgpcore.selection.parents import tournament_winner


class _State(Struct):
    genome: Genome
    program: Program
    decode: Closure
    loss_of_program: Closure
    tournament: int
    progress: Progress
    rng: Array


@inline
def _mutate_an_active_gene(genome: Genome, rng: Array) -> None:
    """Draw random genes again until an active one has changed. An output is as likely as a node."""
    width = genome.genes.shape[1]
    count_uses(genome)
    while True:
        gene = below(rng, width * (len(genome.genes) - genome.inputs))
        slot = genome.inputs + gene // width
        field = gene % width if slot < genome.nodes_end else 1
        old, genome.genes[slot, field] = genome.genes[slot, field], random_gene(genome, slot, field, rng)
        if genome.genes[slot, field] != old and is_active_gene(genome, slot, field):
            return


@kernel
def _breed(state: _State, parents: Individuals, children: Individuals, at: Any) -> None:
    genome, program = state.genome, state.program
    while at.individual < len(children.loss) and has_effort(state.progress):
        i, parent = at.individual, tournament_winner(parents.loss, state.tournament, state.rng)
        unpack(genome, parents.genes[parent], parents.constants[parent])
        state.decode(program)
        original = program.totals.hash
        while program.totals.hash == original:
            _mutate_an_active_gene(genome, state.rng)
            state.decode(program)
        pack(genome, children.genes[i], children.constants[i])
        children.loss[i] = state.loss_of_program(np.inf)
        at.individual += 1
        spend(state.progress, 5 * genome.genes.size + 10 * state.tournament)


class _ClassicPopulation(Population):
    def __init__(self, search: GraphSearch, encoding: Encoding, size: int) -> None:
        super().__init__(search, encoding, size)
        objective = search.objective
        evaluation = objective.program, objective.decode, objective.loss_of_program
        self._state = _State(search.genome, *evaluation, search.settings["tournament"], search.progress, search.rng)

    def breed(self) -> None:
        if self.at["individual"] == 0:
            elite = self.parents.loss.argmin()
            for name, array in self.children.fields().items():
                array[0] = getattr(self.parents, name)[elite]
            if self.encoding.noisy:
                express(self.encoding, self.children, 0)
                self.children.loss[0] = self.encoding.loss(np.inf)
            self.at["individual"] = 1
        _breed(self._state, self.parents, self.children, self.at)

    def refined_below(self) -> Array:
        """Only a child that beats the elite is worth it: most are worse than their parents."""
        return np.full(self.size, self.children.loss[0])


class Classic(Generations):
    def populate(self, size: int) -> Population:
        return _ClassicPopulation(self, self.encoding, size)

    @classmethod
    def shape(cls, settings: Settings, parts: Parts, frame: Frame) -> Shape:
        return grid(settings)

"""GOMEA, on grids (CGP-GOMEA) or on trees (GP-GOMEA). A generation learns the linkage tree, and then mixes."""

import numpy as np

from cgpcore.compiler.arrays import Array
from cgpcore.graph.genome import Shape, links_a_node
from cgpcore.graph.trees import forest
from cgpcore.objectives.objective import Frame
from cgpcore.runs.parts import Parts
from cgpcore.runs.settings import Settings
from cgpcore.searches.evolution.base import GraphSearch
from cgpcore.searches.evolution.individuals import Encoding
from cgpcore.searches.evolution.linkage_population import LinkagePopulation
from cgpcore.searches.evolution.mixing import gene_pool_optimal_mixing
from cgpcore.searches.evolution.multi_gomea import MultiObjectivePopulation
from cgpcore.searches.evolution.options import grid
from cgpcore.searches.evolution.population import Population
from cgpcore.searches.evolution.schedule import Generations


class _GomeaPopulation(LinkagePopulation):
    def __init__(self, search: GraphSearch, encoding: Encoding, size: int) -> None:
        super().__init__(search, encoding, size, size)
        self._trees = np.zeros(1, np.int64)

    def breed(self) -> None:
        if self._trees[0] == self.at["generation"]:
            self._trees[0] += self.learn_linkage(self.parents.genes, self.parents.constants)
        else:
            gene_pool_optimal_mixing(self.encoding, self.mixer, self.parents, self.children, self.at, self.search.rng)

    def arrays(self) -> dict[str, Array]:
        return super().arrays() | {"trees": self._trees}


class GridGomea(Generations):
    def populate(self, size: int) -> Population:
        return (_GomeaPopulation if self.archive is None else MultiObjectivePopulation)(self, self.encoding, size)

    @classmethod
    def shape(cls, settings: Settings, parts: Parts, frame: Frame) -> Shape:
        return grid(settings)


class TreeGomea(Generations):
    def populate(self, size: int) -> Population:
        return _GomeaPopulation(self, self.encoding, size)

    @classmethod
    def shape(cls, settings: Settings, parts: Parts, frame: Frame) -> Shape:
        return forest(settings["height"], links_a_node([each.arity for each in frame.functions]), frame.outputs)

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
from cgpcore.searches.evolution.linkage import learn_tree, measure_entropies, new_frequencies, similarity
from cgpcore.searches.evolution.mixing import gene_pool_optimal_mixing, new_mixer
from cgpcore.searches.evolution.options import grid
from cgpcore.searches.evolution.population import Population
from cgpcore.searches.evolution.schedule import Generations


class _GomeaPopulation(Population):
    def __init__(self, search: GraphSearch, encoding: Encoding, size: int) -> None:
        super().__init__(search, encoding, size)
        mix_constants, truncate = search.settings.get("mix_constants", False), search.settings.get("truncate", "none")
        self.mixer = new_mixer(encoding, mix_constants, None if truncate == "none" else truncate)
        self._frequencies = new_frequencies(encoding, encoding.genes, size)
        self._initial_entropy = np.zeros((encoding.genes, encoding.genes))
        self._trees = np.zeros(1, np.int64)
        self._pairs_done = 0

    @property
    def settled(self) -> bool:
        return self._pairs_done == 0

    def breed(self) -> None:
        if self._trees[0] == self.at["generation"]:
            self._learn_linkage()
        else:
            gene_pool_optimal_mixing(self.encoding, self.mixer, self.parents, self.children, self.at, self.search.rng)

    def _learn_linkage(self) -> None:
        genes, constants, effort = self.parents.genes, self.parents.constants, self.search.progress.pace["effort"]
        self._pairs_done = measure_entropies(
            self.encoding, genes, constants, self._frequencies, self._pairs_done, effort
        )
        if self._pairs_done < 0:
            if self.at["generation"] == 0:
                self._initial_entropy[:] = self._frequencies.entropy
            learn_tree(
                similarity(self._frequencies.entropy, self._initial_entropy), self.search.rng, self.mixer.subsets
            )
            self._trees[0], self._pairs_done = self._trees[0] + 1, 0

    def arrays(self) -> dict[str, Array]:
        subsets = {f"subsets.{name}": array for name, array in self.mixer.subsets.fields().items()}
        own = {"order": self.mixer.order, "initial_entropy": self._initial_entropy, "trees": self._trees}
        return super().arrays() | subsets | own


class GridGomea(Generations):
    new_population = _GomeaPopulation

    @classmethod
    def shape(cls, settings: Settings, parts: Parts, frame: Frame) -> Shape:
        return grid(settings)


class TreeGomea(Generations):
    new_population = _GomeaPopulation

    @classmethod
    def shape(cls, settings: Settings, parts: Parts, frame: Frame) -> Shape:
        return forest(settings["height"], links_a_node([each.arity for each in frame.functions]), frame.outputs)

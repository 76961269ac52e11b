"""A generation of GOMEA, on grids (CGP-GOMEA) or on trees (GP-GOMEA): learn the linkage tree, then mix."""

import numpy as np

from cgpcore.arrays import Array
from cgpcore.regression.layout import gene_count
from cgpcore.regression.linkage import learn_tree, measure_entropies, new_tally, similarity
from cgpcore.regression.mixing import gene_pool_optimal_mixing, new_mixer
from cgpcore.regression.population import Population
from cgpcore.regression.search import FormulaSearch


class GomeaPopulation(Population):
    def __init__(self, search: FormulaSearch, size: int) -> None:
        super().__init__(search, size)
        genes, truncate = gene_count(search.layout), search.settings.get("truncate", "none")
        mix_constants = search.settings.get("mix_constants", False)
        self.mixer = new_mixer(search.layout, mix_constants, None if truncate == "none" else truncate)
        self._tally = new_tally(search.layout, genes, size)
        self._initial_entropy = np.zeros((genes, genes))
        self._trees = np.zeros(1, np.int64)
        self._pairs_done = 0

    @property
    def settled(self) -> bool:
        return self._pairs_done == 0

    def breed(self, effort: int) -> None:
        search = self.search
        if self._trees[0] == self.at.generation:
            self._learn_linkage(effort)
            return
        gene_pool_optimal_mixing(
            search.apply,
            search.evaluator,
            self.mixer,
            self.parents,
            self.children,
            self.at,
            search.progress,
            search.rng,
            effort,
        )

    def _learn_linkage(self, effort: int) -> None:
        genes, constants, _ = self.parents
        self._pairs_done = measure_entropies(
            self.search.layout, genes, constants, self._tally, self._pairs_done, effort
        )
        if self._pairs_done < 0:
            if self.at.generation == 0:
                self._initial_entropy[:] = self._tally.entropy
            learn_tree(similarity(self._tally.entropy, self._initial_entropy), self.search.rng, self.mixer.subsets)
            self._trees[0], self._pairs_done = self._trees[0] + 1, 0

    def arrays(self) -> dict[str, Array]:
        subsets = {f"subsets.{name}": array for name, array in self.mixer.subsets._asdict().items()}
        own = {"order": self.mixer.order, "initial_entropy": self._initial_entropy, "trees": self._trees}
        return super().arrays() | subsets | own

"""A population that learns linkage trees, to mix by."""

import numpy as np

from cgpcore.compiler.arrays import Array
from cgpcore.searches.evolution.base import GraphSearch
from cgpcore.searches.evolution.individuals import Encoding
from cgpcore.searches.evolution.linkage import learn_tree, measure_entropies, new_frequencies, similarity
from cgpcore.searches.evolution.mixing import new_mixer
from cgpcore.searches.evolution.population import Population


class LinkagePopulation(Population):
    def __init__(self, search: GraphSearch, encoding: Encoding, size: int, sample: int) -> None:
        """A tree is learned from `sample` individuals."""
        super().__init__(search, encoding, size)
        mix_constants, truncate = search.settings.get("mix_constants", False), search.settings.get("truncate", "none")
        self.mixer = new_mixer(encoding, mix_constants, None if truncate == "none" else truncate)
        self._frequencies = new_frequencies(encoding, encoding.genes, sample)
        self._initial_entropy = np.zeros((encoding.genes, encoding.genes))
        self._pairs_done = 0

    @property
    def settled(self) -> bool:
        return self._pairs_done == 0

    def learn_linkage(self, genes: Array, constants: Array) -> bool:
        """Go on for one slice. Tells whether the mixer now has the tree of these individuals."""
        frequencies, effort = self._frequencies, self.search.progress.pace["effort"]
        self._pairs_done = measure_entropies(self.encoding, genes, constants, frequencies, self._pairs_done, effort)
        if self._pairs_done >= 0:
            return False
        if self.at["generation"] == 0:
            self._initial_entropy[:] = frequencies.entropy
        learn_tree(similarity(frequencies.entropy, self._initial_entropy), self.search.rng, self.mixer.subsets)
        self._pairs_done = 0
        return True

    def arrays(self) -> dict[str, Array]:
        subsets = {f"subsets.{name}": array for name, array in self.mixer.subsets.fields().items()}
        return super().arrays() | subsets | {"order": self.mixer.order, "initial_entropy": self._initial_entropy}

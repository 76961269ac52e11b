"""A population that goes from generation to generation, and the rules by which it has converged."""

from abc import ABC, abstractmethod

import numpy as np

from cgpcore.compiler.arrays import Array, record, scalars
from cgpcore.graph.genome import draw_genes
from cgpcore.graph.packed import packed
from cgpcore.objectives.objective import INVALID
from cgpcore.searches.evolution.base import GraphSearch
from cgpcore.searches.evolution.es import draw_constants
from cgpcore.searches.evolution.individuals import Encoding, Individuals, empty_individuals, initialise, refine_improved
from cgpcore.searches.evolution.options import START

_MEAN_PATIENCE, BEST_PATIENCE = 5, 100

_INITIALISING, _BREEDING, _REFINING = range(3)
_CURSOR = scalars("phase", "individual", "step", "generation", "mean_stalled", "best_stalled", floats=("mean", "best"))


def draw_start(search: GraphSearch) -> bool:
    """If the settings give a graph to start from, put it into an otherwise random genome. Tells whether they do."""
    if search.settings.get(START.name, START.default) == START.default:
        return False
    draw_genes(search.genome, search.rng)
    draw_constants(search.objective, search.rng)
    return search.write_start()


class Population(ABC):
    """`parents` are the last complete generation, and `children` the one being made."""

    def __init__(self, search: GraphSearch, encoding: Encoding, size: int) -> None:
        self.search, self.encoding, self.size = search, encoding, size
        self.parents, self.children = empty_individuals(encoding, size), empty_individuals(encoding, size)
        self.at = record(_CURSOR)

    @abstractmethod
    def breed(self) -> None:
        """Make children, from `at.individual` on."""

    def refined_below(self) -> Array:
        """The losses that the children must be below to have their constants fitted."""
        return self.parents.loss

    @property
    def settled(self) -> bool:
        return True

    def _initialise(self) -> None:
        search, parents = self.search, self.parents
        if self.at["individual"] == 0 and draw_start(search):
            parents.genes[0], parents.constants[0] = packed(search.genome), search.genome.constants
            parents.loss[0], self.at["individual"] = self.encoding.loss(np.inf), 1
        longest = search.settings["max_length"] - 1 if search.settings.get("initialization") == "capped" else 0
        initialise(self.encoding, parents, self.at, longest, search.rng)

    def advance(self) -> bool:
        """Tells whether a generation has ended."""
        at, phase = self.at, self.at["phase"]
        if phase == _INITIALISING:
            self._initialise()
        elif phase == _BREEDING:
            self.breed()
        else:
            refine_improved(self.encoding, self.children, self.refined_below(), at)
        if at["individual"] < self.size:
            return False
        ended = phase == (_REFINING if self.search.objective.refines else _BREEDING)
        if ended:
            self.parents, self.children = self.children, self.parents
            at["generation"] += 1
            self.search.counts["iterations"] += 1
        if ended or phase == _INITIALISING:
            self.update_statistics()
        at["phase"], at["individual"] = _BREEDING if ended else phase + 1, 0
        return bool(ended)

    def update_statistics(self) -> None:
        at, losses, tolerance = self.at, self.parents.loss, self.search.objective.tolerance
        valid = losses[losses < INVALID]
        # With fewer than two valid individuals the others count too, so that getting shorter is progress.
        mean, best = (valid / len(valid) if len(valid) > 1 else losses / len(losses)).sum(), losses.min()
        at.mean_stalled = at.mean_stalled + 1 if abs(mean - at["mean"]) <= tolerance else 0
        at.best_stalled = at.best_stalled + 1 if abs(best - at.best) <= tolerance else 0
        at["mean"], at.best = mean, best

    @property
    def mean(self) -> float:
        """The mean loss of the last generation's valid individuals."""
        return float(self.at["mean"]) if self.at.generation else np.inf

    @property
    def converged(self) -> bool:
        at = self.at
        uniform = self.mean - at.best <= self.search.objective.tolerance
        return bool(uniform or at.mean_stalled >= _MEAN_PATIENCE or at.best_stalled >= BEST_PATIENCE)

    def arrays(self) -> dict[str, Array]:
        groups: dict[str, Individuals] = {"parents": self.parents, "children": self.children}
        named = {f"{group}.{name}": array for group, each in groups.items() for name, array in each.fields().items()}
        return {"at": self.at.base, **named}

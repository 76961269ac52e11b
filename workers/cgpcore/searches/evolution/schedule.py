"""One population run to convergence, or the interleaved multistart scheme (after Harik and Lobo, 1999)."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np

from cgpcore.compiler.arrays import Array
from cgpcore.graph.genome import Genome, copy_of, count_uses
from cgpcore.graph.trees import tree_columns
from cgpcore.objectives.objective import Objective
from cgpcore.runs.parts import Parts
from cgpcore.runs.search import CONVERGED, RUNNING
from cgpcore.runs.settings import Settings
from cgpcore.searches.evolution.base import GraphSearch
from cgpcore.searches.evolution.individuals import express, new_encoding
from cgpcore.searches.evolution.population import Population

_SMALLEST, LARGEST_AUTOMATIC = 64, 2**15
_TURNS = 8
SURVIVORS_SHOWN = 8


class Generations(GraphSearch):
    """Under `population: auto`, for every few generations of a population the next, of twice its size, makes one.

    A population then ends when it has converged or a larger one has a better mean. The search itself never converges:
    there is always a next population, so more time always helps.
    """

    def __init__(self, objective: type[Objective], task: Any, settings: Settings, seed: int, parts: Parts) -> None:
        super().__init__(objective, task, settings, seed, parts)
        self.encoding, self._interleaved = new_encoding(self.objective), settings["population"] == "auto"
        self.populations: list[Population] = []
        self._turn, self._next_size = 0, _SMALLEST if self._interleaved else settings["population"]

    @abstractmethod
    def populate(self, size: int) -> Population: ...

    def work(self) -> None:
        if self._turn == len(self.populations):
            self.populations.append(self.populate(self._next_size))
            self._next_size = min(2 * self._next_size, LARGEST_AUTOMATIC)
        current = self.populations[self._turn]
        if not current.advance():
            return
        if self._interleaved:
            self._pass_turn(current)
        elif current.converged and self.counts.status == RUNNING:
            self.counts.status = CONVERGED

    def _pass_turn(self, current: Population) -> None:
        passes_turn = current.at.generation % _TURNS == 0
        ended = [smaller for smaller in self.populations[: self._turn] if smaller.mean > current.mean]
        ended += [current] if current.converged else []
        self._turn = self._turn + 1 - len(ended) if passes_turn else 0
        self.populations = [population for population in self.populations if population not in ended]

    @property
    def settled(self) -> bool:
        return all(population.settled for population in self.populations)

    def survivors(self) -> Sequence[Genome]:
        if not self.populations:
            return super().survivors()
        parents, genomes = min((each.parents for each in self.populations), key=lambda each: each.loss.min()), []
        for i in np.argsort(parents.loss, kind="stable")[: SURVIVORS_SHOWN if self.objective.noisy else 1]:
            if parents.loss[i] < np.inf:
                express(self.encoding, parents, i)
                count_uses(self.genome)
                genomes.append(copy_of(self.genome))
        return genomes

    def columns(self, genome: Genome) -> dict[str, Any]:
        return tree_columns(genome) if self.encoding.is_tree else super().columns(genome)

    def own_arrays(self) -> dict[str, Array]:
        own = {f"{i}.{name}": array for i, each in enumerate(self.populations) for name, array in each.arrays().items()}
        return own | {"schedule": np.array([self._turn, self._next_size, *(each.size for each in self.populations)])}

    def restore(self, saved: dict[str, Array]) -> None:
        self._turn, self._next_size, *sizes = saved["schedule"].tolist()
        self.populations = [self.populate(size) for size in sizes]
        super().restore(saved)

"""One population run to convergence, or ever larger ones interleaved."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from cgpcore.arrays import Array
from cgpcore.regression.population import Population
from cgpcore.regression.search import FormulaSearch
from cgpcore.search import CONVERGED, RUNNING
from cgpcore.settings import Settings
from cgpcore.tasks import Dataset

if TYPE_CHECKING:
    from cgpcore.catalogue import Catalogue

Breed = Callable[[FormulaSearch, int], Population]

_SMALLEST, LARGEST_AUTOMATIC = 64, 2**15
_TURNS = 8


class SinglePopulation(FormulaSearch):
    def __init__(
        self,
        task: Dataset,
        settings: Settings,
        seed: int,
        catalogue: "Catalogue",
        shape: tuple[int, int, int] | int,
        breed: Breed,
    ) -> None:
        super().__init__(task, settings, seed, catalogue, shape)
        self.population = breed(self, settings["population"])

    def advance(self, effort: int) -> None:
        if self.population.advance(effort) and self.population.converged and self.counts.status == RUNNING:
            self.counts.status = CONVERGED

    @property
    def settled(self) -> bool:
        return self.population.settled

    def arrays(self) -> dict[str, Array]:
        return super().arrays() | self.population.arrays()


class InterleavedPopulations(FormulaSearch):
    """`population: auto`. For every few generations of a population, the next, of twice its size, makes one.

    A population ends when it has converged or a larger one has a better mean. The search itself never converges:
    there is always a next population, so more time always helps.
    """

    def __init__(
        self,
        task: Dataset,
        settings: Settings,
        seed: int,
        catalogue: "Catalogue",
        shape: tuple[int, int, int] | int,
        breed: Breed,
    ) -> None:
        super().__init__(task, settings, seed, catalogue, shape)
        self._breed = breed
        self.populations: list[Population] = []
        self._turn, self._next_size = 0, _SMALLEST

    def advance(self, effort: int) -> None:
        if self._turn == len(self.populations):
            self.populations.append(self._breed(self, self._next_size))
            self._next_size = min(2 * self._next_size, LARGEST_AUTOMATIC)
        current = self.populations[self._turn]
        if not current.advance(effort):
            return
        hands_on = current.at.generation % _TURNS == 0
        ended = [smaller for smaller in self.populations[: self._turn] if smaller.mean > current.mean]
        ended += [current] if current.converged else []
        self._turn = self._turn + 1 - len(ended) if hands_on else 0
        self.populations = [population for population in self.populations if population not in ended]

    @property
    def settled(self) -> bool:
        return all(population.settled for population in self.populations)

    def arrays(self) -> dict[str, Array]:
        own = {f"{i}.{name}": array for i, each in enumerate(self.populations) for name, array in each.arrays().items()}
        schedule = np.array([self._turn, self._next_size, *(population.size for population in self.populations)])
        return super().arrays() | own | {"schedule": schedule}

    def restore(self, saved: dict[str, Array]) -> None:
        self._turn, self._next_size, *sizes = saved["schedule"].tolist()
        self.populations = [self._breed(self, size) for size in sizes]
        super().restore(saved)

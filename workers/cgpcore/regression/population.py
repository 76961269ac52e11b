"""A population that goes from generation to generation, and the rules by which it has converged."""

from abc import ABC, abstractmethod

import numpy as np

from cgpcore.arrays import Array, record, scalars
from cgpcore.regression.constants import optimise_constants
from cgpcore.regression.fitness import PENALTY
from cgpcore.regression.individuals import Individuals, empty_individuals, initialise
from cgpcore.regression.search import FormulaSearch

# Losses are shares of the target's variance, so a change of units changes nothing.
_TOLERANCE = 1e-6
_MEAN_PATIENCE, _BEST_PATIENCE = 5, 100

_INITIALISING, _BREEDING, _OPTIMISING = range(3)
_CURSOR = scalars("phase", "individual", "step", "generation", "mean_stood", "best_stood", floats=("mean", "best"))


class Population(ABC):
    """`parents` are the last complete generation, and `children` the one being made."""

    def __init__(self, search: FormulaSearch, size: int) -> None:
        self.search, self.size = search, size
        self.parents, self.children = (empty_individuals(search.layout, size) for _ in range(2))
        self.at = record(_CURSOR)

    @abstractmethod
    def breed(self, effort: int) -> None:
        """Make children, from `at.individual` on."""

    def optimised_unless_at(self) -> Array:
        """The losses that the first children must be below to have their constants optimised."""
        return self.parents.loss

    @property
    def settled(self) -> bool:
        return True

    def advance(self, effort: int) -> bool:
        """Tells whether a generation has ended."""
        search, at, size = self.search, self.at, self.size
        common = search.apply, search.evaluator
        if at.phase == _INITIALISING:
            longest = search.settings["max_length"] - 1 if search.settings.get("initialization") == "capped" else 0
            initialise(*common, self.parents, at, longest, search.progress, search.rng, effort)
        elif at.phase == _BREEDING:
            self.breed(effort)
        else:
            earlier = self.optimised_unless_at()
            optimise_constants(*common, search.optimiser, self.children, earlier, at, search.progress, effort)
            size = len(earlier)
        if at.individual < size:
            return False
        ended = at.phase == (_OPTIMISING if search.optimiser else _BREEDING)
        if ended:
            self.parents, self.children = self.children, self.parents
            at.generation += 1
            search.counts.iterations += 1
        if ended or at.phase == _INITIALISING:
            self._take_stock()
        at.phase, at.individual = _BREEDING if ended else at.phase + 1, 0
        return bool(ended)

    def _take_stock(self) -> None:
        at, losses = self.at, self.parents.loss
        valid = losses[losses < PENALTY]
        # With fewer than two valid individuals the others count too, so that getting shorter is progress.
        mean, best = (valid / len(valid) if len(valid) > 1 else losses / len(losses)).sum(), losses.min()
        at.mean_stood = at.mean_stood + 1 if abs(mean - at["mean"]) <= _TOLERANCE else 0
        at.best_stood = at.best_stood + 1 if abs(best - at.best) <= _TOLERANCE else 0
        at["mean"], at.best = mean, best

    @property
    def mean(self) -> float:
        """The mean loss of the last generation's valid individuals."""
        return float(self.at["mean"]) if self.at.generation else np.inf

    @property
    def converged(self) -> bool:
        at = self.at
        uniform = self.mean - at.best <= _TOLERANCE
        return bool(uniform or at.mean_stood >= _MEAN_PATIENCE or at.best_stood >= _BEST_PATIENCE)

    def arrays(self) -> dict[str, Array]:
        groups: dict[str, Individuals] = {"parents": self.parents, "children": self.children}
        named = {f"{group}.{name}": array for group, each in groups.items() for name, array in each._asdict().items()}
        return {"at": self.at.base, **named}

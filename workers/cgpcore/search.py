"""The one interface of every search."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from cgpcore.arrays import Array, record, scalars
from cgpcore.intrinsics import bits_of
from cgpcore.jit import small
from cgpcore.rng import generator
from cgpcore.settings import Setting, Settings
from cgpcore.tasks import Task

if TYPE_CHECKING:
    from cgpcore.catalogue import Catalogue

RUNNING, SOLVED, CONVERGED = range(3)
UNLIMITED = 2**62

_COUNTS = scalars("iterations", "evaluations", "status", "max_iterations", "max_evaluations", floats=("loss",))
_POINTS_A_DOUBLING = 4


class Progress(NamedTuple):
    """How far a search has come, and how far it may go."""

    counts: Any
    curve: Array
    """Evaluations and loss at the last improvement within each quarter of a doubling of the evaluations."""


@small
def improve(progress: Progress, loss: float) -> None:
    """Note a new best loss."""
    evaluations = progress.counts.evaluations
    point = (bits_of(float(evaluations)) >> 50) - 1023 * _POINTS_A_DOUBLING  # the exponent and two bits more
    progress.counts.loss = loss
    progress.curve[point, 0] = evaluations
    progress.curve[point, 1] = loss


@small
def may_go_on(progress: Progress) -> bool:
    counts = progress.counts
    return bool(
        counts.status == RUNNING
        and counts.iterations < counts.max_iterations
        and counts.evaluations < counts.max_evaluations
    )


class Search(ABC):
    """A state made of arrays, and a way to advance it. How the work is sliced never changes the result."""

    def __init__(self, seed: int) -> None:
        self.rng = generator(seed)
        self.counts = record(_COUNTS)
        self.counts.max_iterations = self.counts.max_evaluations = UNLIMITED
        self.counts.loss = math.inf
        self.progress = Progress(self.counts, np.zeros((63 * _POINTS_A_DOUBLING, 2)))

    @abstractmethod
    def advance(self, effort: int) -> None:
        """Work for roughly `effort` nanoseconds, or until `may_go_on` says no."""

    @abstractmethod
    def solution(self) -> dict[str, Any]:
        """The columns of the run's record that describe the best solution."""

    @abstractmethod
    def arrays(self) -> dict[str, Array]:
        """The live arrays, beyond the generator and the progress, on which the rest of the search depends."""

    @property
    def settled(self) -> bool:
        """Whether `state` is complete now. While it is not, `advance` returns as soon as it is."""
        return True

    def state(self) -> dict[str, Array]:
        return {"rng": self.rng, "counts": self.counts.base, "curve": self.progress.curve, **self.arrays()}

    def restore(self, saved: dict[str, Array]) -> None:
        """Take up the `state` of a search that was made with the same arguments."""
        for name, array in self.state().items():
            array[...] = saved[name]


@dataclass(frozen=True)
class Kind:
    """An algorithm on one family of problems, as the experiment file names it."""

    name: str
    family: str
    settings: Callable[["Catalogue"], Sequence[Setting]]
    start: Callable[[Any, Settings, int, "Catalogue"], Search]
    check: Callable[[Any, Settings, "Catalogue"], None] = lambda task, settings, catalogue: None
    """Raises `SettingError` for settings that are valid one by one, but not together or not on this task."""
    memory: Callable[[Task, Settings], int] = lambda task, settings: 0
    """Roughly the bytes that a run needs."""
    revision: int = 1
    """Raised by a fix that changes results, which gives the runs new ids."""

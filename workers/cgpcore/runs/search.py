"""The one interface of every search."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from cgpcore.compiler.arrays import Array, record, scalars
from cgpcore.compiler.jit import inline, search_clock, small
from cgpcore.compiler.rng import generator
from cgpcore.compiler.structs import Callback, Struct
from cgpcore.expressions.expression import Expression
from cgpcore.runs.curve import POINTS, compiled_point_of

RUNNING, SOLVED, CONVERGED = range(3)
UNLIMITED = 2**62

INVALID = 1e300
"""The loss of an invalid or infeasible candidate is at least this, and every other's is less."""
WORST = 2000 * INVALID
"""The loss of an invalid candidate where some are merely infeasible. Theirs is less, and grows with the violation."""

Outcome = dict[str, Any]
"""The columns of a run's record that the run itself decides."""

_COUNTS = scalars("iterations", "evaluations", "status", "max_iterations", "max_evaluations", floats=("loss",))
_PACE = scalars("effort", "pause_at", "look_at", "late", "goes_on", floats=("deadline",))
_EFFORT_BETWEEN_LOOKS = 10**7


class Progress(Struct):
    """How far a search has come, and how far it may go."""

    counts: Any
    curve: Array
    """Evaluations and loss at the last improvement within each point of `cgpcore.runs.curve`."""
    pace: Any
    """The effort left of this slice, an iteration at which it ends anyway, when the run's time is over, and whether
    the run goes on after a solution."""
    overdue: Callback


def new_progress() -> Progress:
    counts, pace = record(_COUNTS), record(_PACE)
    counts.max_iterations = counts.max_evaluations = pace.pause_at = UNLIMITED
    counts.loss = pace.deadline = math.inf
    return Progress(counts, np.zeros((POINTS, 2)), pace, Callback(partial(_overdue, pace)))


def _overdue(pace: Any) -> float:
    return float(search_clock() >= pace["deadline"])


def begin_slice(progress: Progress, effort: int) -> None:
    pace = progress.pace
    pace["effort"], pace["look_at"], pace["late"] = effort, -_EFFORT_BETWEEN_LOOKS, False


@inline
def spend(progress: Progress, effort: int) -> None:
    """Account for work of about this many nanoseconds.

    A slice ends between two iterations. While one overruns it, the clock is read here, so that a time limit holds.
    """
    pace = progress.pace
    pace.effort -= effort
    if pace.effort < pace.look_at:
        pace.look_at, pace.late = pace.effort - _EFFORT_BETWEEN_LOOKS, progress.overdue() > 0


@small
def improve(progress: Progress, loss: float) -> None:
    """Note a new best loss."""
    evaluations = progress.counts.evaluations
    point = compiled_point_of(evaluations)
    progress.counts.loss = loss
    progress.curve[point, 0] = evaluations
    progress.curve[point, 1] = loss


@small
def note_solution(progress: Progress) -> None:
    """It ends the run, unless that has a front or a grid to fill."""
    if not progress.pace.goes_on:
        progress.counts.status = SOLVED


@small
def may_go_on(progress: Progress) -> bool:
    counts = progress.counts
    within_budget = (counts.iterations < counts.max_iterations) & (counts.evaluations < counts.max_evaluations)
    return within_budget & (counts.status == RUNNING) & (progress.pace.late == 0)


@inline
def has_effort(progress: Progress) -> bool:
    """Whether the run may go on, and the slice too."""
    pace = progress.pace
    return may_go_on(progress) & (pace.effort > 0) & (progress.counts.iterations < pace.pause_at)


class Search(ABC):
    """A state made of arrays, and a way to advance it. How the work is sliced never changes the result."""

    def __init__(self, seed: int) -> None:
        self.rng = generator(seed)
        self.progress = new_progress()
        self.counts = self.progress.counts

    @abstractmethod
    def advance(self, effort: int) -> None:
        """Work for roughly `effort` nanoseconds, or until `may_go_on` says no."""

    @abstractmethod
    def solution(self) -> dict[str, Any]:
        """The columns of the run's record that describe the best solution."""

    @abstractmethod
    def arrays(self) -> dict[str, Array]:
        """The live arrays, beyond the generator and the progress, on which the rest of the search depends."""

    def preview(self) -> dict[str, Any]:
        """What is quick to tell of the best solution between two slices. Its `rank` is lower for a better one."""
        return {"rank": (float(self.counts["loss"]),)}

    def take_in(self, earlier: Sequence[Expression]) -> None:
        """Hold an earlier search's front before the first step, free of charge. Its selected solution comes first."""
        raise NotImplementedError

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

"""What a selection and a survival are, and what they are shown of a population."""

from dataclasses import dataclass
from typing import Any

import numba
import numpy as np

from cgpcore.compiler.arrays import Array, record, scalars
from cgpcore.compiler.intrinsics import choose
from cgpcore.compiler.jit import noinline
from cgpcore.compiler.structs import Closure, Struct
from cgpcore.variation.operators import Operator


class Workspace(Struct):
    """Room for the built-in parts."""

    lists: Array
    """Six lists of individuals. The first is the room of `sort_by`."""
    numbers: Array
    """Two numbers for each individual."""
    case_order: Array
    epsilons: Array
    """For each case, how much worse than the best an error may be; NaN until it is needed."""
    known: Any
    """Whether lexicase has looked at these parents before, and how many different ones it found."""


def new_workspace(size: int, cases: int = 0) -> Workspace:
    for_cases = np.zeros(cases, np.int64), np.zeros(cases), record(scalars("parents", "different"))
    return Workspace(np.zeros((6, size), np.int64), np.zeros((2, size)), *for_cases)


class Candidates(Struct):
    """Lower is better throughout. An invalid or infeasible individual has a loss of `INVALID` or more."""

    loss: Array
    objectives: Array
    """Individuals × objectives, with those that are maximised negated."""
    cases: Array
    """Individuals × cases, or no columns if neither part reads them."""
    children: int
    """The first so many are this generation's children, and the others their parents."""
    workspace: Workspace


def new_candidates(children: int, parents: int, objectives: int, cases: int) -> Candidates:
    size = children + parents
    scores = (np.full(shape, np.inf) for shape in (size, (size, objectives), (size, cases)))
    return Candidates(next(scores), next(scores), next(scores), children, new_workspace(size, cases))


def parents_among(candidates: Candidates) -> Candidates:
    """A view, which shares their arrays."""
    first = candidates.children
    scores = candidates.loss[first:], candidates.objectives[first:], candidates.cases[first:]
    return Candidates(*scores, 0, candidates.workspace)


CANDIDATES = numba.typeof(new_candidates(1, 1, 1, 1))
_RNG, _PARAMETERS = numba.uint64[::1], numba.float64[::1]


@dataclass(frozen=True)
class Chooser(Operator):
    """A kernel whose first argument is `Candidates`."""

    reads_cases: bool = False
    reads_objectives: bool = False

    def among(self, candidates: Candidates) -> Closure:
        return Closure(self.function, candidates, self.signature)


@dataclass(frozen=True)
class Selection(Chooser):
    """Gives the number of one parent."""

    signature = numba.int64(_RNG, _PARAMETERS)

    survival: str = "elitist"
    """The survival that goes with it, unless another is named."""


@dataclass(frozen=True)
class Survival(Chooser):
    """Fills an array with the numbers of the children and parents that become the next parents."""

    signature = numba.void(_RNG, _PARAMETERS, numba.int64[::1])


@noinline
def sort_by(keys: Array, items: Array, workspace: Workspace) -> None:
    """A stable merge sort of `items` by `keys[item]`."""
    size, width, merged = items.size, 1, workspace.lists[0]
    while width < size:
        for start in range(0, size - width, 2 * width):
            left, right = np.uint64(start), np.uint64(start + width)
            middle, stop, one = right, np.uint64(min(start + 2 * width, size)), np.uint64(1)
            if not keys[np.uint64(items[right])] < keys[np.uint64(items[right - one])]:
                continue  # Populations are full of equals, and parents come sorted.
            count = np.uint64(0)
            while (left < middle) & (right < stop):
                a, b = items[left], items[right]
                takes_right = np.uint64(keys[np.uint64(b)] < keys[np.uint64(a)])
                merged[count] = choose(takes_right > 0, b, a)
                left, right, count = left + one - takes_right, right + takes_right, count + one
            for i in range(left, middle):
                merged[count], count = items[i], count + one
            for i in range(count):
                items[np.uint64(start) + i] = merged[i]
        width *= 2

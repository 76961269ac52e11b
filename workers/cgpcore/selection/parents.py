"""Selections: each picks one parent."""

import numpy as np

from cgpcore.compiler.arrays import Array
from cgpcore.compiler.intrinsics import bits_of, part
from cgpcore.compiler.jit import inline, kernel, noinline
from cgpcore.compiler.rng import below, mix
from cgpcore.runs.search import INVALID
from cgpcore.runs.settings import Setting
from cgpcore.selection.candidates import Candidates, Selection, sort_by

TOURNAMENT = Setting("tournament", 4, "The individuals in a tournament.", low=1, high=1000)

_POOL, _DIFFERENT, _FIRST_TWIN, _SORTED, _REMAINS = range(1, 6)
"""Lexicase's lists in the workspace."""


@inline
def tournament_winner(loss: Array, size: int, rng: Array) -> int:
    winner = below(rng, loss.size)
    for _ in range(size - 1):
        rival = below(rng, loss.size)
        winner = rival if loss[rival] < loss[winner] else winner
    return winner


@kernel
def tournament(parents: Candidates, rng: Array, parameters: Array) -> int:
    return tournament_winner(parents.loss, bits_of(parameters[0]), rng)


@kernel
def any_parent(parents: Candidates, rng: Array, parameters: Array) -> int:
    return below(rng, parents.loss.size)


@kernel
def ranked(parents: Candidates, rng: Array, parameters: Array) -> int:
    """A tournament that the one whom the survival listed first wins. After NSGA-II's, it is the crowded tournament."""
    winner = parents.loss.size
    for _ in range(bits_of(parameters[0])):
        winner = min(winner, below(rng, parents.loss.size))
    return winner


@noinline
def _find_twins(parents: Candidates) -> None:
    """List one of each group of eligible parents with the same errors, since no case would ever tell those apart.

    The valid parents are eligible; if there is none, those with the least loss are.
    """
    room, cases, size = parents.workspace, parents.cases, parents.loss.size
    digests, order, least = room.numbers[0], part(room.lists[_SORTED], 0, size), np.inf
    for parent in range(size):
        digest = np.uint64(0)
        for case in range(cases.shape[1]):
            digest += mix(np.uint64(bits_of(cases[parent, case]) + case))
        digests[parent], order[parent], least = digest >> np.uint64(11), parent, min(least, parents.loss[parent])
    sort_by(digests, order, room)
    count, first = 0, -1
    for parent in order:
        room.lists[_FIRST_TWIN, parent] = -1
        if parents.loss[parent] < INVALID or parents.loss[parent] == least:
            differs = first < 0 or digests[parent] != digests[first]
            for case in range(0 if differs else cases.shape[1]):
                differs |= cases[parent, case] != cases[first, case]
            if differs:
                first = room.lists[_DIFFERENT, count] = parent
                count += 1
            room.lists[_FIRST_TWIN, parent] = first
    for case in range(cases.shape[1]):
        room.case_order[case], room.epsilons[case] = case, np.nan
    room.known.parents, room.known.different = 1, count


@inline
def _median(parents: Candidates, values: Array, order: Array) -> float:
    sort_by(values, order, parents.workspace)
    return float(0.5 * values[order[(order.size - 1) // 2]] + 0.5 * values[order[order.size // 2]])


@noinline
def _median_absolute_deviation(parents: Candidates, case: int) -> float:
    """Of the finite errors on this case."""
    values, order, count = parents.workspace.numbers[0], parents.workspace.lists[_SORTED], 0
    for parent in range(parents.loss.size):
        values[count], order[count] = parents.cases[parent, case], count
        count += abs(values[count]) < np.inf
    if count == 0:
        return 0.0
    median = _median(parents, values, part(order, 0, count))
    for i in range(count):
        values[i] = abs(values[i] - median)
    return _median(parents, values, part(order, 0, count))


@noinline
def _lexicase(parents: Candidates, rng: Array, lenient: bool) -> int:
    room, cases = parents.workspace, parents.cases
    if not room.known.parents:
        _find_twins(parents)
    pool, size, order, done = room.lists[_POOL], room.known.different, room.case_order, 0
    for i in range(size):
        pool[i] = room.lists[_DIFFERENT, i]
    while size > 1 and done < order.size:
        drawn = done + below(rng, order.size - done)
        case = order[drawn]
        order[drawn], order[done], done = order[done], case, done + 1
        if lenient and room.epsilons[case] != room.epsilons[case]:
            room.epsilons[case] = _median_absolute_deviation(parents, case)
        best, kept = np.inf, 0
        for i in range(size):
            best = min(best, cases[pool[i], case])
        limit = best + room.epsilons[case] if lenient else best
        for i in range(size):
            pool[kept] = pool[i]
            kept += cases[pool[i], case] <= limit
        size = kept
    # Each parent that remains is equally likely, and so are its twins.
    remains, count = room.lists[_REMAINS], 0
    for parent in range(parents.loss.size):
        remains[parent] = 0
    for i in range(size):
        remains[pool[i]] = 1
    for parent in range(parents.loss.size):
        pool[count], first = parent, room.lists[_FIRST_TWIN, parent]
        count += first >= 0 and remains[first] > 0
    return int(pool[below(rng, count)])


@kernel
def lexicase(parents: Candidates, rng: Array, parameters: Array) -> int:
    """Helmuth, Spector and Matheson (2015): go through the cases in random order, and keep the best on each."""
    return _lexicase(parents, rng, False)


@kernel
def epsilon_lexicase(parents: Candidates, rng: Array, parameters: Array) -> int:
    """La Cava, Spector and Danai (2016), in the semi-dynamic form of La Cava et al. (2019).

    It also keeps those whose error is within ε of the best that remains. A case's ε is the median absolute deviation
    of all parents' errors on it.
    """
    return _lexicase(parents, rng, True)


SELECTIONS = (
    Selection("tournament", tournament, (TOURNAMENT,)),
    Selection("plus", any_parent, survival="plus"),
    Selection("comma", any_parent, survival="comma"),
    Selection("ranked", ranked, (TOURNAMENT,), survival="plus"),
    Selection("lexicase", lexicase, reads_cases=True),
    Selection("epsilon-lexicase", epsilon_lexicase, reads_cases=True),
)

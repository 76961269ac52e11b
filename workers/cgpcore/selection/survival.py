"""Survivals: each lists the next parents. Among equals, children go before parents, which is neutral drift."""

from cgpcore.compiler.arrays import Array
from cgpcore.compiler.intrinsics import part
from cgpcore.compiler.jit import inline, kernel
from cgpcore.runs.search import INVALID
from cgpcore.selection.candidates import Candidates, Survival, sort_by
from cgpcore.selection.pareto import crowding_distances, non_dominated_sort

_ORDER = 5


@inline
def _best(candidates: Candidates, start: int, stop: int, chosen: Array) -> None:
    """Fill `chosen` with those from `start` up to `stop` that have the least losses."""
    order = part(candidates.workspace.lists[_ORDER], 0, stop - start)
    for i in range(order.size):
        order[i] = start + i
    sort_by(candidates.loss, order, candidates.workspace)
    for i in range(chosen.size):
        chosen[i] = order[i]


@kernel
def plus(candidates: Candidates, rng: Array, parameters: Array, survivors: Array) -> None:
    _best(candidates, 0, candidates.loss.size, survivors)


@kernel
def comma(candidates: Candidates, rng: Array, parameters: Array, survivors: Array) -> None:
    _best(candidates, 0, candidates.children, survivors)


@kernel
def elitist(candidates: Candidates, rng: Array, parameters: Array, survivors: Array) -> None:
    """The best children replace the worst parents, but never the very best."""
    young = min(candidates.children, survivors.size - 1)
    _best(candidates, 0, candidates.children, part(survivors, 0, young))
    _best(candidates, candidates.children, candidates.loss.size, part(survivors, young, survivors.size - young))


@kernel
def rank_and_crowding(candidates: Candidates, rng: Array, parameters: Array, survivors: Array) -> None:
    """NSGA-II's: front by front, and in each the least crowded first. Invalid ones follow, in order of their loss."""
    room, points = candidates.workspace, candidates.objectives
    order, numbers, valid, taken = room.lists[_ORDER], room.numbers[1], 0, 0
    for i in range(candidates.loss.size):
        order[valid] = i
        valid += candidates.loss[i] < INVALID
    non_dominated_sort(points, part(order, 0, valid), numbers, room)
    while taken < min(valid, survivors.size):
        stop = taken + 1
        while stop < valid and numbers[order[stop]] == numbers[order[taken]]:
            stop += 1
        front = part(order, taken, stop - taken)
        crowding_distances(points, front, numbers, room)
        _sort_widest_first(candidates, front)
        taken = stop
    count = valid
    for i in range(candidates.loss.size if valid < survivors.size else 0):
        if candidates.loss[i] >= INVALID:
            order[count], count = i, count + 1
    sort_by(candidates.loss, part(order, valid, count - valid), room)
    for i in range(survivors.size):
        survivors[i] = order[i]


@inline
def _sort_widest_first(candidates: Candidates, front: Array) -> None:
    """Repeated points have no distance. Of those, every point's second copy goes before any third, and so on."""
    distances, copies = candidates.workspace.numbers[1], 0
    for item in front:
        copies = 0 if distances[item] > 0 else copies + 1
        distances[item] = copies - distances[item]
    sort_by(distances, front, candidates.workspace)


SURVIVALS = (
    Survival("elitist", elitist),
    Survival("plus", plus),
    Survival("comma", comma),
    Survival("nsga2", rank_and_crowding, reads_objectives=True),
)

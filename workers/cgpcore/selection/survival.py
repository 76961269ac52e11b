"""Survivals: each lists the next parents. Among equals, children go before parents, which is neutral drift."""

from cgpcore.compiler.arrays import Array
from cgpcore.compiler.intrinsics import bits_of, part
from cgpcore.compiler.jit import inline, kernel
from cgpcore.runs.search import INVALID
from cgpcore.runs.settings import Setting
from cgpcore.selection.candidates import Candidates, Survival, sort_by
from cgpcore.selection.pareto import crowding_distances, no_worse, non_dominated_sort

_REPEATS, _ORDER = 4, 5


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


@inline
def _set_repeats_aside(candidates: Candidates, order: Array) -> int:
    """Move all but the first of each run of equal points to the end, in their order. Counts those that stay."""
    points, repeats, kept = candidates.objectives, candidates.workspace.lists[_REPEATS], 0
    for i in range(order.size):
        item = order[i]
        if kept and no_worse(points[item], points[order[kept - 1]]):
            repeats[i - kept] = item
        else:
            order[kept], kept = item, kept + 1
    for i in range(kept, order.size):
        order[i] = repeats[i - kept]
    return kept


@kernel
def rank_and_crowding(candidates: Candidates, rng: Array, parameters: Array, survivors: Array) -> None:
    """NSGA-II's: front by front, and in each the least crowded first. Invalid ones come last, in order of their loss.

    With `distinct`, a repeated point goes behind all different ones. Small graphs' children mostly repeat their
    parents' scores, and would soon be the whole population (Liu, Virgolin, Alderliesten and Bosman, 2022).
    """
    room, points = candidates.workspace, candidates.objectives
    order, numbers, valid, taken = room.lists[_ORDER], room.numbers[1], 0, 0
    for i in range(candidates.loss.size):
        order[valid] = i
        valid += candidates.loss[i] < INVALID
    non_dominated_sort(points, part(order, 0, valid), numbers, room)
    ranked = _set_repeats_aside(candidates, part(order, 0, valid)) if bits_of(parameters[0]) else valid
    while taken < min(ranked, survivors.size):
        stop = taken + 1
        while stop < ranked and numbers[order[stop]] == numbers[order[taken]]:
            stop += 1
        front, taken = part(order, taken, stop - taken), stop
        crowding_distances(points, front, numbers, room)
        for item in front:
            numbers[item] = -numbers[item]
        sort_by(numbers, front, room)
    count = valid
    for i in range(candidates.loss.size if valid < survivors.size else 0):
        if candidates.loss[i] >= INVALID:
            order[count], count = i, count + 1
    sort_by(candidates.loss, part(order, valid, count - valid), room)
    for i in range(survivors.size):
        survivors[i] = order[i]


_DISTINCT = Setting("distinct", True, "Put an individual that repeats another's objectives behind all that do not.")
SURVIVALS = (
    Survival("elitist", elitist),
    Survival("plus", plus),
    Survival("comma", comma),
    Survival("nsga2", rank_and_crowding, (_DISTINCT,), reads_objectives=True),
)

"""The one parent of a (1+λ) strategy, which is reordered before each iteration."""

from typing import Any

import numpy as np

from cgpcore.compiler.arrays import Array, record, scalars
from cgpcore.compiler.jit import inline
from cgpcore.compiler.structs import Closure, Struct
from cgpcore.graph.changes import OF_A_CONSTANT, adopt
from cgpcore.graph.genome import Genome, copy_of
from cgpcore.runs.search import Progress, spend
from cgpcore.runs.settings import Settings
from cgpcore.variation.arrival import redraw_times
from cgpcore.variation.dag import topological
from cgpcore.variation.operators import ALWAYS, NEVER, WHEN_A_LINK_POINTS_FORWARD, WHEN_ACTIVE_SET_CHANGES, Reorder
from cgpcore.variation.reorder import MOVE, REDRAW, identity_places, move, mover, stay, stay_timeless

_FLAGS = scalars("happened")


class Parent(Struct):
    genome: Genome
    find_places: Closure
    move: Closure
    redraw_times: Closure
    reorder_parameters: Array
    reorder_when: int
    place: Array
    work: Array
    flags: Any


def new_parent(genome: Genome, reorder: Reorder, settings: Settings) -> Parent:
    flags = record(_FLAGS)
    flags.happened = WHEN_ACTIVE_SET_CHANGES
    return Parent(
        genome,
        reorder.on(genome),
        Closure(stay, genome, MOVE) if reorder.when == NEVER else mover(genome),
        Closure(redraw_times if reorder.timed else stay_timeless, genome, REDRAW),
        reorder.parameters(settings),
        reorder.when,
        identity_places(genome),
        np.empty(len(genome.genes)),
        flags,
    )


def parent_arrays(parent: Parent) -> dict[str, Array]:
    genome = parent.genome
    own = {"genes": genome.genes, "uses": genome.uses, "constants": genome.constants, "times": genome.times}
    return own | {"flags": parent.flags.base}


@inline
def replace_parent(parent: Parent, changes: Array) -> None:
    """Adopt a child, and note what that makes due."""
    genome = parent.genome
    on, off = adopt(genome, changes, False)
    parent.flags.happened = WHEN_ACTIVE_SET_CHANGES * (on + off > 0)
    for i in range(len(changes) if genome.any_direction else 0):
        slot, field = changes[i, 0], changes[i, 1]
        if slot < OF_A_CONSTANT and field > 0 and genome.genes[slot, field] > slot:
            parent.flags.happened |= WHEN_A_LINK_POINTS_FORWARD


@inline
def reorder_parent(parent: Parent, progress: Progress, rng: Array) -> bool:
    """Reorder as an iteration begins. Tells whether the active nodes may be in other slots than last time."""
    happened, moved = parent.flags.happened | ALWAYS, False
    parent.flags.happened = 0
    if happened & parent.reorder_when:
        moved = parent.find_places(rng, parent.reorder_parameters, parent.place, parent.work)
        spend(progress, 5 * parent.place.size)
    if moved:
        parent.move(parent.place, rng)
    if parent.genome.times.size:
        parent.redraw_times(rng)
        spend(progress, 2 * parent.place.size)
    return moved | (happened & WHEN_ACTIVE_SET_CHANGES != 0)


def without_forward_links(genome: Genome) -> Genome:
    """The genome as it is stored: in its order of arrival if it has one, and with the last accepted links backward."""
    if not genome.any_direction:
        return genome
    copy = copy_of(genome)
    place, unused = identity_places(copy), np.zeros(1, np.uint64)
    if genome.times.size:
        place[np.argsort(genome.times, kind="stable")] = np.arange(genome.nodes_end)
    else:
        topological(copy, unused, np.zeros(1), place, np.zeros(1))
    move(copy, place, unused)
    return copy

"""What the (1+λ) strategy is on any problem: its settings, and a parent with its operators."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import product
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from cgpcore.arrays import Array, record, scalars
from cgpcore.jit import inner
from cgpcore.settings import Setting, SettingError, Settings
from cgpcore.variation.arrival import draw_arrivals
from cgpcore.variation.dag import topological
from cgpcore.variation.genome import Genome, adopt, empty_genome
from cgpcore.variation.operators import (
    ALWAYS,
    WHEN_A_LINK_POINTS_FORWARD,
    WHEN_ACTIVE_SET_CHANGES,
    Mutation,
    Operator,
    Reorder,
)
from cgpcore.variation.reorder import identity_places, move

if TYPE_CHECKING:
    from cgpcore.catalogue import Catalogue

NODES = Setting("nodes", 100, "The nodes in the genome.", low=1, high=100_000)

_FLAGS = scalars("happened")


def strategy_settings(catalogue: "Catalogue", more_mutations: tuple[str, ...] = ()) -> list[Setting]:
    def own(role: str, operators: Iterable[Operator]) -> list[Setting]:
        return [replace(setting, when=(role, each.name)) for each in operators for setting in each.settings]

    return [
        NODES,
        Setting("offspring", 4, "λ, the children in an iteration.", low=1, high=1000),
        Setting("mutation", "single", "How a child is made.", words=(*catalogue.mutations, *more_mutations)),
        *own("mutation", catalogue.mutations.values()),
        Setting("reorder", "none", "How nodes move before each iteration.", words=tuple(catalogue.reorders)),
        *own("reorder", catalogue.reorders.values()),
    ]


def check_operators(settings: Settings, catalogue: "Catalogue") -> None:
    mutation, reorder = catalogue.mutations.get(settings["mutation"]), catalogue.reorders[settings["reorder"]]
    for one, other in product(mutation.settings if mutation else (), reorder.settings):
        if one.name == other.name and one != other:
            raise SettingError(one.name, f"both {settings['mutation']} and {reorder.name} declare it; rename one")
    if reorder.any_direction and not (mutation and mutation.follows_dag):
        raise SettingError("reorder", f"dag works with single or point mutation, not with {settings['mutation']}")


class Parent(NamedTuple):
    genome: Genome
    mutation_parameters: Array
    reorder_parameters: Array
    reorder_when: int
    place: Array
    work: Array
    flags: Any


def new_parent(
    inputs: int, outputs: int, arity: Array, settings: Settings, mutation: Mutation, reorder: Reorder
) -> Parent:
    genome = empty_genome(inputs, settings["nodes"], outputs, arity, reorder.any_direction, reorder.timed)
    flags = record(_FLAGS)
    flags.happened = WHEN_ACTIVE_SET_CHANGES
    return Parent(
        genome,
        mutation.parameters(settings),
        reorder.parameters(settings),
        reorder.when,
        identity_places(genome),
        np.empty(len(genome.genes)),
        flags,
    )


def copy_of(parent: Parent) -> Parent:
    flags = record(_FLAGS)
    flags.happened = parent.flags.happened
    return parent._replace(genome=_with_own_genes(parent.genome), flags=flags)


def _with_own_genes(genome: Genome) -> Genome:
    return genome._replace(genes=genome.genes.copy(), uses=genome.uses.copy())


def parent_arrays(parent: Parent) -> dict[str, Array]:
    genome = parent.genome
    return {"genes": genome.genes, "uses": genome.uses, "times": genome.times, "flags": parent.flags.base}


@inner
def replace_parent(parent: Parent, changes: Array, count: int) -> None:
    """Adopt a child, and note what that makes due."""
    genes = parent.genome.genes
    on, off = adopt(parent.genome, changes, count, False)
    parent.flags.happened = WHEN_ACTIVE_SET_CHANGES * (on + off > 0)
    for i in range(count if parent.genome.any_direction else 0):
        slot = changes[i, 0]
        parent.flags.happened |= WHEN_A_LINK_POINTS_FORWARD * (max(genes[slot, 1], genes[slot, 2]) > slot)


@inner
def reorder_parent(reorder: Any, parent: Parent, rng: Array) -> bool:
    """Reorder as an iteration begins. Tells whether the active nodes may be in other slots than last time."""
    genome, happened = parent.genome, parent.flags.happened | ALWAYS
    parent.flags.happened = 0
    moved = happened & parent.reorder_when != 0 and reorder(
        genome, rng, parent.reorder_parameters, parent.place, parent.work
    )
    if moved:
        move(genome, parent.place, rng)
    if genome.times.size:
        draw_arrivals(genome, rng, genome.times)
    return bool(moved or happened & WHEN_ACTIVE_SET_CHANGES)


def without_forward_links(genome: Genome) -> Genome:
    """The genome as it is stored: in its order of arrival if it has one, and with the last accepted links backward."""
    if not genome.any_direction:
        return genome
    copy = _with_own_genes(genome)
    place, unused = identity_places(copy), np.zeros(1, np.uint64)
    if genome.times.size:
        place[np.argsort(genome.times, kind="stable")] = np.arange(genome.nodes_end)
    else:
        topological(copy, unused, np.zeros(1), place, np.zeros(1))
    move(copy, place, unused)
    return copy

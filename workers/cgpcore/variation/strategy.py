"""What the (1+λ) strategy is on any problem: its settings, and a parent with its operators."""

from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from cgpcore.arrays import Array, record, scalars
from cgpcore.jit import inner
from cgpcore.settings import Setting, SettingError, Settings
from cgpcore.variation.dag import topological
from cgpcore.variation.genome import Genome, empty_genome
from cgpcore.variation.operators import ALWAYS, NEVER, Operator
from cgpcore.variation.reorder import identity_places, move

if TYPE_CHECKING:
    from cgpcore.catalogue import Catalogue

NODES = Setting("nodes", 100, "The nodes in the genome.", low=1, high=100_000)

_FLAGS = scalars("active_set_changed")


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
    mutation = catalogue.mutations.get(settings["mutation"])
    if catalogue.reorders[settings["reorder"]].any_direction and not (mutation and mutation.follows_dag):
        raise SettingError("reorder", f"dag works with single or point mutation, not with {settings['mutation']}")


class Parent(NamedTuple):
    genome: Genome
    mutation_parameters: Array
    reorder_parameters: Array
    reorder_when: int
    place: Array
    work: Array
    flags: Any


def new_parent(inputs: int, outputs: int, arity: Array, settings: Settings, catalogue: "Catalogue") -> Parent:
    mutation, reorder = catalogue.mutations.get(settings["mutation"]), catalogue.reorders[settings["reorder"]]
    genome = empty_genome(inputs, settings["nodes"], outputs, arity, reorder.any_direction)
    flags = record(_FLAGS)
    flags.active_set_changed = True
    return Parent(
        genome,
        mutation.parameters(settings) if mutation else np.zeros(1),
        reorder.parameters(settings),
        reorder.when,
        identity_places(genome),
        np.empty(len(genome.genes)),
        flags,
    )


def parent_arrays(parent: Parent) -> dict[str, Array]:
    return {"genes": parent.genome.genes, "uses": parent.genome.uses, "flags": parent.flags.base}


@inner
def reorder_parent(reorder: Any, parent: Parent, rng: Array) -> bool:
    """Reorder as an iteration begins. Tells whether the active nodes may be in other slots than last time."""
    changed = parent.flags.active_set_changed != 0
    parent.flags.active_set_changed = False
    due = parent.reorder_when == ALWAYS or (changed and parent.reorder_when != NEVER)
    if due and reorder(parent.genome, rng, parent.reorder_parameters, parent.place, parent.work):
        move(parent.genome, parent.place, rng)
        return True
    return bool(changed)


def without_forward_links(genome: Genome) -> Genome:
    """The genome as it is stored. Only under DAG can the last accepted child have a forward link."""
    if not genome.any_direction:
        return genome
    copy = genome._replace(genes=genome.genes.copy(), uses=genome.uses.copy())
    place, unused = identity_places(copy), np.zeros(1, np.uint64)
    topological(copy, unused, np.zeros(1), place, np.zeros(1))
    move(copy, place, unused)
    return copy

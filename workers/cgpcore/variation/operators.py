"""What a mutation and a reorder operator are."""

from dataclasses import dataclass
from typing import Any

import numba
import numpy as np

from cgpcore.arrays import Array
from cgpcore.settings import Setting, Settings
from cgpcore.variation.genome import empty_genome

_GENOME = numba.typeof(empty_genome(1, 1, 1, np.array([2])))
_RNG, _PARAMETERS = numba.uint64[::1], numba.float64[::1]

MUTATE = numba.int64(_GENOME, _RNG, _PARAMETERS, numba.uint32[:, ::1])
"""Mutates the genes in place, lists the changes and counts them. Changes to active slots are in slot order."""

PLACE = numba.boolean(_GENOME, _RNG, _PARAMETERS, numba.uint32[::1], numba.float64[::1])
"""Writes each node's new slot, with a float a slot to work in. Tells whether any node may have moved."""

# When a reorder operator is due. Each is a bit, to be matched with what has happened since the last iteration.
NEVER, WHEN_ACTIVE_SET_CHANGES, WHEN_A_LINK_POINTS_FORWARD, ALWAYS = 0, 1, 2, 4


def parameter_layout(settings: tuple[Setting, ...]) -> np.dtype[Any]:
    """An operator's settings as a record of eight bytes each, which is how they travel through the kernels."""
    for setting in settings:
        if setting.form not in ("int", "float", "bool") or setting.words:
            raise ValueError(f"an operator's setting must be a number, True or False, and {setting.name!r} is not")
    fields = [(setting.name, np.float64 if setting.form == "float" else np.int64) for setting in settings]
    return np.dtype([*fields, ("_end", np.int64)])


@dataclass(frozen=True)
class Operator:
    name: str
    function: Any
    settings: tuple[Setting, ...] = ()

    def parameters(self, settings: Settings) -> Array:
        values = (*(settings[setting.name] for setting in self.settings), 0)
        return np.array([values], parameter_layout(self.settings)).view(np.float64)


@dataclass(frozen=True)
class Mutation(Operator):
    follows_dag: bool = False
    """Whether it can make forward links."""


@dataclass(frozen=True)
class Reorder(Operator):
    when: int = ALWAYS
    """An operator that depends on the set of active nodes alone would move nothing while that set stands."""
    any_direction: bool = False
    timed: bool = False
    """Whether the order that counts is that of `Genome.times`."""

"""What a mutation, a reorder operator and a crossover are."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

import numba
import numpy as np

from cgpcore.compiler.arrays import Array
from cgpcore.compiler.structs import Closure
from cgpcore.graph.genome import Genome, Shape, empty_genome
from cgpcore.runs.settings import Setting, Settings

GENOME = numba.typeof(empty_genome(1, 1, [2], Shape(1)))
_RNG, _PARAMETERS = numba.uint64[::1], numba.float64[::1]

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
    """A kernel whose first argument is the genome that it changes."""

    signature: ClassVar[Any]
    """Of the other arguments."""

    name: str
    function: Any
    settings: tuple[Setting, ...] = ()

    def parameters(self, settings: Settings) -> Array:
        values = (*(settings[setting.name] for setting in self.settings), 0)
        return np.array([values], parameter_layout(self.settings)).view(np.float64)

    def on(self, genome: Genome) -> Closure:
        return Closure(self.function, genome, self.signature)


@dataclass(frozen=True)
class OwnSearch:
    """What takes the place of `es` under a mutation that looks at the problem. `start` and `check` are a kind's."""

    family: str
    start: Callable[..., Any]
    check: Callable[..., None]


@dataclass(frozen=True)
class Mutation(Operator):
    """Changes genes in place, lists the changes and counts them. Changes to active slots are in slot order."""

    signature = numba.int64(_RNG, _PARAMETERS, numba.uint32[:, ::1])

    any_direction: Any = None
    """Its kernel for a genome whose links may point forward or to memories, if it has one."""
    own_search: OwnSearch | None = None

    def on(self, genome: Genome) -> Closure:
        is_general = self.any_direction and (genome.any_direction or genome.memories)
        return Closure(self.any_direction if is_general else self.function, genome, self.signature)


@dataclass(frozen=True)
class Reorder(Operator):
    """Writes each node's new slot, with a float a slot to work in. Tells whether any node may have moved."""

    signature = numba.boolean(_RNG, _PARAMETERS, numba.uint32[::1], numba.float64[::1])

    when: int = ALWAYS
    """An operator that depends on the set of active nodes alone would move nothing while that set stands."""
    any_direction: bool = False
    timed: bool = False
    """Whether the order that counts is that of `Genome.times`."""


@dataclass(frozen=True)
class Crossover(Operator):
    """Turns the genome, which holds the first parent, into a child of that and another. Both have true `uses`."""

    signature = numba.void(GENOME, _RNG, _PARAMETERS)

    keeps_reach: bool = True
    """Whether the child's links are within `levels_back` if its parents' are."""

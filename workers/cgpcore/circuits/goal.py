"""What a search for a circuit minimises, and its limits on depth and error."""

import math
from dataclasses import dataclass

from cgpcore.circuits.circuit import Circuit
from cgpcore.circuits.libraries import GateLibrary
from cgpcore.runs.settings import Settings

GIVEN = "given"
ERROR_BOUNDS = {"max_error": "worst_error", "mean_error": "mean_error", "max_relative_error": "worst_relative_error"}
"""The settings that bound an error, and the name under which each error is stored."""


def _limit(value: float | str) -> float:
    return math.inf if isinstance(value, str) else value


@dataclass(frozen=True)
class Goal:
    """A limit that was not given is infinite."""

    library: GateLibrary
    least_depth: bool
    max_depth: float
    max_error: float
    mean_error: float
    max_relative_error: float = math.inf
    wants_front: bool = False
    """Whether the whole trade of gates against depth is searched. `max_depth` then only selects from it."""

    @classmethod
    def of(cls, settings: Settings, given_depth: float = math.inf) -> "Goal":
        """`given_depth` is what `max_depth: given` stands for."""
        library, objective = GateLibrary.named(settings["functions"]), settings["objective"]
        depth = given_depth if settings["max_depth"] == GIVEN else _limit(settings["max_depth"])
        worst, mean, relative = (_limit(settings[name]) for name in ERROR_BOUNDS)
        return cls(library, objective == "depth", depth, worst, mean, relative, objective == "front")

    @property
    def is_timed(self) -> bool:
        return self.least_depth or self.max_depth < math.inf

    @property
    def is_approximate(self) -> bool:
        return 0 < min(self.max_error, self.mean_error, self.max_relative_error) < math.inf

    @property
    def error_bound(self) -> str:
        """The setting whose error an approximate search trades against gates: the first that is given."""
        return next((name for name in ERROR_BOUNDS if getattr(self, name) < math.inf), "max_error")

    def rank_of(self, gates: int, depth: int) -> tuple[float, int]:
        """Lower is better. Depth comes first as long as it is the objective, or beyond its limit."""
        return depth if self.least_depth or depth > self.max_depth else 0, gates

    def rank(self, circuit: Circuit) -> tuple[float, int]:
        return self.rank_of(len(circuit), circuit.depth if self.is_timed else 0)

    def required_time(self, circuit: Circuit, tighten: bool) -> int | None:
        """The outputs' required time while this circuit is changed. With `tighten` a level is to be saved."""
        if self.least_depth:
            return circuit.depth - tighten
        return int(self.max_depth) if self.is_timed else None

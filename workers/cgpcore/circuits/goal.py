"""What a search for a circuit minimises, and its limits on depth and error."""

import math
from dataclasses import dataclass

from cgpcore.circuits.circuit import Circuit
from cgpcore.circuits.libraries import GateLibrary
from cgpcore.runs.settings import Settings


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

    @classmethod
    def of(cls, settings: Settings) -> "Goal":
        limits = (_limit(settings[name]) for name in ("max_depth", "max_error", "mean_error"))
        return cls(GateLibrary.named(settings["functions"]), settings["objective"] == "depth", *limits)

    @property
    def is_timed(self) -> bool:
        return self.least_depth or self.max_depth < math.inf

    @property
    def is_approximate(self) -> bool:
        return 0 < min(self.max_error, self.mean_error) < math.inf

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

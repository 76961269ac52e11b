"""What a search for a mapped circuit minimises, and its bound on the delay."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from cgpcore.circuits.goal import GIVEN
from cgpcore.runs.settings import Settings

START = "start"


def area_and_delay(entry: Mapping[str, Any]) -> tuple[Any, Any]:
    """Of a stored circuit, in the units of what it is made of."""
    return (
        (entry["area"], entry["delay"]) if "area" in entry else (entry.get("luts", entry.get("gates")), entry["depth"])
    )


@dataclass(frozen=True)
class MappedGoal:
    """For LUTs the area is their number, and the delay their depth."""

    least_delay: bool
    wants_front: bool
    max_delay: float
    """With `wants_front` it only selects from the front."""

    @classmethod
    def of(cls, settings: Settings, given_delay: float) -> "MappedGoal":
        """`given_delay` is what the bounds `given` and `start` stand for."""
        bound, objective = settings["max_delay" if settings["lut"] == "none" else "max_depth"], settings["objective"]
        limit = given_delay if bound in (GIVEN, START) else math.inf if bound == "none" else bound
        return cls(objective in ("delay", "depth"), objective == "front", limit)

    def rank(self, area: float, delay: float) -> tuple[float, float]:
        """Lower is better. Delay comes first as long as it is the objective, or beyond its bound."""
        return delay if self.least_delay or delay > self.max_delay else 0, area

"""The one archive of fronts: the solutions that no other dominates."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

Entry = TypeVar("Entry")
Objectives = tuple[Any, ...]
"""A value for each objective. Lower is better, and each need only be comparable with its like."""


def weakly_dominates(first: Objectives, second: Objectives) -> bool:
    return all(ours <= theirs for ours, theirs in zip(first, second, strict=True))


@dataclass
class Archive(Generic[Entry]):
    """A Pareto archive, sorted by its objectives. Of two equal entries the earlier stays."""

    objectives: Callable[[Entry], Objectives]
    entries: list[Entry] = field(default_factory=list)
    """It is changed in place, so a checkpoint may own it."""
    dominates: Callable[[Objectives, Objectives], bool] = weakly_dominates

    def admits(self, objectives: Objectives) -> bool:
        return not any(self.dominates(self.objectives(entry), objectives) for entry in self.entries)

    def add(self, entry: Entry) -> bool:
        """Tells whether it has entered. Those that it dominates then leave."""
        if not self.admits(objectives := self.objectives(entry)):
            return False
        kept = [other for other in self.entries if not self.dominates(objectives, self.objectives(other))]
        self.entries[:] = sorted([*kept, entry], key=self.objectives)
        return True


def pareto_front(entries: Iterable[Entry], objectives: Callable[[Entry], Objectives]) -> list[Entry]:
    archive = Archive(objectives)
    for entry in entries:
        archive.add(entry)
    return archive.entries

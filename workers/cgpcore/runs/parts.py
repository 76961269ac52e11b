"""What an experiment file can name inside an algorithm's entry, and what a kind of algorithm is."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from cgpcore.expressions.functions import Function
from cgpcore.runs.search import Outcome, Search
from cgpcore.runs.settings import Setting, Settings
from cgpcore.selection.candidates import Selection, Survival
from cgpcore.variation.operators import Crossover, Mutation, Reorder


@dataclass(frozen=True)
class Quantity:
    """A number for a genome, which `record` can follow and which may be an objective or a descriptor."""

    name: str
    measure: Callable[[Any], float]


@dataclass(frozen=True)
class Parts:
    mutations: dict[str, Mutation]
    reorders: dict[str, Reorder]
    crossovers: dict[str, Crossover]
    functions: dict[str, Function]
    quantities: dict[str, Quantity]
    selections: dict[str, Selection]
    survivals: dict[str, Survival]


@dataclass(frozen=True)
class Kind:
    """An algorithm on one family of problems, as the experiment file names it."""

    name: str
    family: str
    settings: Callable[[Parts], Sequence[Setting]]
    start: Callable[[Any, Settings, int, Parts], Search]
    """From a task, the settings and a seed."""
    check: Callable[[Any, Settings, Parts], None] = lambda task, settings, parts: None
    """Raises `SettingError` for settings that are valid one by one, but not together or not on this task."""
    memory: Callable[[Any, Settings], int] = lambda task, settings: 0
    """Roughly the bytes that a run needs."""
    revision: int = 1
    """Raised by a fix that changes results, which gives the runs new ids."""
    objective: str | None = None
    """What tuning minimises by default, where that is not the task's own choice."""
    start_another: Callable[[Any, Settings, int, Parts, int], Search] | None = None
    """Like `start`, with a number from 1: a search of the same rows whose course is independent of the others'."""
    merge: Callable[[Sequence[Outcome], Settings], Outcome] | None = None
    """One result from those of such searches, whose counts it leaves as they are. Among equals the earlier wins."""
    to_map: Callable[[Any, Settings], Sequence[Any]] = lambda task, settings: ()
    """The circuits that the driver is to map to cells or LUTs before a run, which gets them as a `Target`."""

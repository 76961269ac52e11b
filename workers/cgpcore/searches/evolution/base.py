"""What all searches over a genome share: an objective, a place to start from, a history, and how they report."""

import json
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np

from cgpcore.compiler.arrays import Array
from cgpcore.graph.genome import Genome, Shape, copy_of, count_uses
from cgpcore.graph.packed import genome_columns, load
from cgpcore.graph.seeding import write_expression
from cgpcore.objectives.objective import Frame, Objective
from cgpcore.runs.curve import next_point_after
from cgpcore.runs.goals import goals_of
from cgpcore.runs.parts import Parts
from cgpcore.runs.search import UNLIMITED, Search, begin_slice
from cgpcore.runs.settings import Settings, nearest
from cgpcore.searches.evolution.fronts import RunArchive
from cgpcore.searches.evolution.options import RECORD, START
from cgpcore.variation.guards import RuleError

_NO_GENOME = {"active_nodes": 0, "active_positions": [], "genome": {"genes": [], "constants": []}}
_CLOCKS = "iterations", "evaluations"


class GraphSearch(Search):
    """Subclasses are made from the class of the objective, the task, the settings, the seed and the parts."""

    spare_nodes: ClassVar[int] = 0
    """Those of its genome that a graph to start from must leave free."""
    reports_values: ClassVar[bool] = False
    """Whether `values` has names of its own."""

    def __init__(self, objective: type[Objective], task: Any, settings: Settings, seed: int, parts: Parts) -> None:
        super().__init__(seed)
        self.settings, self.parts = settings, parts
        shape = self.shape(settings, parts, objective.frame_for(task, settings, parts))
        self.objective = objective(task, settings, parts, shape, self.progress, seed)
        self.genome = self.objective.genome
        self.archive = RunArchive(self.objective, parts, goals) if (goals := goals_of(settings)).names else None
        self._history: dict[str, list[float | None]] = {name: [] for name in _CLOCKS}
        self._recorded = settings[RECORD.name]
        self._history |= {name: [] for name in self._recorded}

    @classmethod
    @abstractmethod
    def shape(cls, settings: Settings, parts: Parts, frame: Frame) -> Shape: ...

    @abstractmethod
    def work(self) -> None:
        """Go on until `has_effort` says no, or for one short step."""

    @abstractmethod
    def own_arrays(self) -> dict[str, Array]:
        """Its part of a checkpoint."""

    def survivors(self) -> Sequence[Genome]:
        """Its best few individuals as they stand now, best first, with true `uses`."""
        return [load(copy_of(self.genome), genes, constants) for genes, constants, _ in self.objective.elites()[-1:]]

    def columns(self, genome: Genome) -> dict[str, Any]:
        return genome_columns(genome)

    def write_start(self) -> bool:
        """If the settings give a graph to start from, write it into the genome. Tells whether they do."""
        if (text := self.settings[START.name]) == START.default:
            return False
        frame = self.objective.frame
        write_expression(self.genome, self.objective.starting_point(text, frame, self.settings), frame.functions)
        count_uses(self.genome)
        return True

    def advance(self, effort: int) -> None:
        begin_slice(self.progress, effort)
        last = int((self._history["iterations"] or [0])[-1] or 0)
        due = self.progress.pace["pause_at"] = next_point_after(last) if self._recorded else UNLIMITED
        with self.objective.guarded():
            self.work()
        if self.counts["iterations"] >= due:
            self._sample(self._history)

    def values(self) -> Mapping[str, Any]:
        """What a plug-in has named, and `record` may follow beside the quantities."""
        return self.objective.values()

    def _sample(self, history: dict[str, list[float | None]]) -> None:
        survivors, values = self.survivors(), self.values()
        for name, series in history.items():
            series.append(int(self.counts[name]) if name in _CLOCKS else self._measure(name, survivors, values))

    def _measure(self, name: str, survivors: Sequence[Genome], values: Mapping[str, Any]) -> float | None:
        """None while there is no valid solution to measure."""
        if name in values:
            value = values[name]
        elif not survivors or not (name in self.parts.quantities or self.objective.elites()):
            return None
        elif name in self.parts.quantities:
            value = self.objective.measure(self.parts.quantities[name], copy_of(survivors[0]))
        else:
            raise RuleError(f"record: {name!r} is unknown; {nearest(name, [*self.parts.quantities, *values])}")
        if not isinstance(value, int | float | np.number | np.bool_):
            raise RuleError(f"record: {name} must be a number, and is {value!r:.40}")
        return float(value) if np.isfinite(value) else None

    def solution(self) -> dict[str, Any]:
        columns, genome = self.objective.solution(self.survivors())
        if self.archive is not None:
            columns["extra"] |= self.archive.extra()
        if self._recorded:
            history = {name: list(series) for name, series in self._history.items()}
            if history["evaluations"][-1:] != [self.counts["evaluations"]]:
                self._sample(history)
            columns["extra"]["history"] = history
        return columns | (_NO_GENOME if genome is None else self.columns(genome))

    def arrays(self) -> dict[str, Array]:
        objective = {f"objective.{name}": array for name, array in self.objective.arrays().items()}
        archive = {} if self.archive is None else self.archive.arrays()
        return self.own_arrays() | objective | archive | {"history": np.array(json.dumps(self._history))}

    def restore(self, saved: dict[str, Array]) -> None:
        if self.archive is not None:
            self.archive.make_room_for(saved)
        super().restore(saved)
        self._history = json.loads(str(saved["history"]))
        self.objective.restore({name.removeprefix("objective."): array for name, array in saved.items()})

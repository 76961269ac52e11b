"""An entry under `algorithms`, on one problem."""

import hashlib
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any

from cgpcore.circuits.mapped import TARGET
from cgpcore.runs.parts import Kind
from cgpcore.runs.settings import Setting, SettingError, resolve
from cgplab.experiment.plugins import Plugin, catalogue_with, contributions
from cgplab.experiment.space import Axis, Grid, Interval
from cgplab.problems.problem import Problem
from cgplab.store.cell import Cell, canonical, shown


@dataclass(frozen=True)
class Entry:
    problem: Problem
    label: str
    kind: Kind
    fixed: Mapping[str, Any]
    axes: Mapping[str, Axis]
    budget: Mapping[str, float]
    plugins: tuple[Plugin, ...] = ()

    @cached_property
    def declared(self) -> Sequence[Setting]:
        return self.kind.settings(catalogue_with(self.plugins))

    @property
    def ranges(self) -> list[str]:
        return [name for name, axis in self.axes.items() if type(axis) is not Grid]

    @property
    def grid_size(self) -> int:
        return math.prod(len(axis.values) for axis in self.axes.values())

    def cell(self, point: Mapping[str, Any], seeds: Sequence[int]) -> Cell:
        """The cell with these values on the axes."""
        catalogue, task = catalogue_with(self.plugins), self.problem.task
        params, changed = resolve(self.declared, {**self.fixed, **point})
        self.kind.check(task, params, catalogue)
        resources = {}
        if circuits := self.kind.to_map(task, params):
            from cgplab.hardware.targets import prepared_target  # Few experiments need ABC.

            libraries = self.axes["liberty"].values if "liberty" in self.axes else ()
            resources[TARGET], stored, digest = prepared_target(task, circuits, params, libraries)
            params, changed = params | stored, changed | stored | {TARGET: digest}
        used = catalogue.parts_used(self.kind, params)
        sources = sorted(
            p.identity for p in self.plugins if any(part in used for c in contributions(p) for part in c.parts)
        )
        # Defaults are left out, so that a release that adds a setting keeps the ids.
        facts = canonical([self.problem.hash, self.kind.name, self.kind.revision, changed, sources])
        return Cell(
            self.problem.name,
            self.problem.hash,
            task.family,
            self.label,
            self.kind.name,
            params,
            tuple(self.axes),
            hashlib.sha256(facts.encode()).hexdigest()[:32],
            self.budget,
            seeds,
            self.kind.memory(task, params),
            resources,
        )

    def cells(self, seeds: Sequence[int]) -> list[Cell]:
        """Every point of the grids; for ranges, their corners. Points that differ in nothing that applies are one."""
        points = product(*(axis.values for axis in self.axes.values()))
        cells = (self.cell(dict(zip(self.axes, point, strict=True)), seeds) for point in points)
        return list({cell.identity: cell for cell in cells}.values())

    def check(self) -> None:
        """Refuse any value that a run or a trial could not use, and a setting that never applies."""
        applied = {name for cell in self.cells(()) for name in cell.params}
        for setting in self.declared:
            axis = self.axes.get(setting.name)
            if isinstance(axis, Interval) and not axis.whole and setting.form == "int":
                raise SettingError(setting.name, "is a whole number, so its range must be `int`")
            if setting.when and setting.name not in applied and (axis or setting.name in self.fixed):
                raise SettingError(setting.name, f"applies only with {setting.when[0]}: {shown(setting.when[1])}")

"""Formulas for a gap, by backfitting: the search for laws is given the values that the gap's part should have."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from cgpcore.compiler.arrays import Array
from cgpcore.expressions.functions import FUNCTIONS
from cgpcore.expressions.parsing import parse
from cgpcore.runs.parts import Parts
from cgpcore.runs.search import RUNNING
from cgpcore.runs.settings import Settings
from cgpcore.searches.forms.estimation import Training
from cgpcore.searches.forms.parts import Part, opened
from cgpcore.searches.forms.reading import Template
from cgpcore.searches.laws.search import LawSearch
from cgpcore.tasks.dataset import Dataset, Rows

_FEWEST_ROWS, _MOST_ROWS = 4, 2000
_BEYOND_SELECTED = 2
"""How many of the longer formulas are taken too. All groups together may support what one alone does not."""


@dataclass(frozen=True)
class GapSearch:
    template: Template
    training: Training
    settings: Settings
    parts: Parts
    spend: Callable[[int], None]
    is_overdue: Callable[[], bool]

    def _values(self, text: str, constants: dict[str, Array]) -> Array:
        form = self.template.read(text)
        x = self.training.x[:, : len(form.variables)]
        return form.expression.values(np.column_stack([x, *(constants[name] for name in form.constants)]))

    def wanted(self, gap: int, parts: Sequence[str], values: dict[str, list[float]]) -> tuple[Array, Array]:
        """For each row: the part's value that would make its residual 0, to first order, and the weight of that."""
        rows, (shift,) = self.training, self.template.new_names(1, list(values))
        constants = {name: np.array(own)[rows.task.group_of(rows.x)] for name, own in values.items()}
        part = self._values(parts[gap], constants)
        step = 1e-6 * (np.abs(part) + np.abs(part).mean()) + 1e-100
        text = self.template.filled([*parts[:gap], f"{parts[gap]} + {shift}", *parts[gap + 1 :]])
        fitted, moved = (self._values(text, constants | {shift: times * step}) for times in (0, 1))
        slopes = (moved - fitted) / step
        roots = rows.roots / rows.y if rows.loss == "log" else rows.roots
        return part + (rows.y - fitted) / slopes, (roots * slopes) ** 2

    def found(self, gap: int, wanted: Array, weights: Array, evaluations: int, seed: int) -> list[Part]:
        """The parts on the front of a brief search, the most promising first. A row of weight 0 is left out."""
        weights = np.where(np.isfinite(wanted) & np.isfinite(weights), weights, 0.0)
        rows, columns = np.flatnonzero(weights > 1e-8 * weights.max())[:_MOST_ROWS], self.template.gaps[gap]
        if len(rows) < _FEWEST_ROWS or not 0 < np.ptp(wanted[rows]) < 1e140:
            return []
        names, weights = tuple(self.template.variables[i] for i in columns), weights[rows] / weights[rows].max()
        task = Dataset(Rows(self.training.x[rows][:, columns], wanted[rows]), names, "part", 0)
        task = task if weights.min() > 0.99 else replace(task, weights=weights)
        loss = "auto" if self.training.loss == "auto" else "squared"
        start = self.settings["start"] if len(columns) == len(self.template.variables) else "none"
        search = LawSearch(task, {**self.settings, "loss": loss, "annealing": 0.0, "start": start}, seed, self.parts)
        counts = search.counts
        counts["max_evaluations"] = evaluations
        while counts["status"] == RUNNING and counts["evaluations"] < evaluations and not self.is_overdue():
            before = int(counts["evaluations"])
            search.advance(1)
            self.spend(int(counts["evaluations"]) - before)
        front = search.solution()["extra"]["front"]
        selected = next(i for i, entry in enumerate(front) if entry["selected"])
        chosen = [*front[selected::-1][:4], *front[selected + 1 :][:_BEYOND_SELECTED]]
        functions = {**FUNCTIONS, **self.parts.functions}
        return [opened(parse(entry["expression"], len(names), functions), names) for entry in chosen]

"""Scoring a search's genomes, keeping the best in the run's archive, and storing that."""

from collections.abc import Mapping
from typing import Any

import numba
import numpy as np

from cgpcore.compiler.arrays import Array
from cgpcore.compiler.jit import kernel
from cgpcore.compiler.structs import Closure, Struct
from cgpcore.graph.genome import Genome
from cgpcore.graph.quantities import COMPILED, active_nodes
from cgpcore.objectives.objective import Objective
from cgpcore.objectives.scoring import scorer
from cgpcore.runs.archive import pareto_front
from cgpcore.runs.goals import DESCRIPTORS, MAX_CELLS, Goals, goals_of
from cgpcore.runs.parts import Parts
from cgpcore.runs.search import INVALID, WORST
from cgpcore.runs.settings import SettingError, Settings, nearest
from cgpcore.searches.evolution.elites import OFFER, cell_of, elites_arrays, new_elites, offer_to_front, offer_to_grid
from cgpcore.searches.evolution.stock import genome_in

ASSESS = numba.float64(numba.float64, numba.float64[::1])

_NO_SCORES = ("cases", "solved", "violation", "expression", "cell", "evaluations")
"""They mean something else in a problem's answer, in an entry or in the history."""


class _Assessor(Struct):
    score: Closure
    offer: Closure


@kernel
def _assess(assessor: _Assessor, loss: float, scores: Array) -> float:
    if not assessor.score(loss, scores) and loss < INVALID:
        loss = WORST
    assessor.offer(loss, scores)
    return loss


@kernel
def _unassessed(genome: Genome, loss: float, scores: Array) -> float:
    return loss


def no_assessment(genome: Genome) -> Closure:
    """Stands for `RunArchive.assess` in a run that has no archive, so that none of it need be compiled."""
    return Closure(_unassessed, genome, ASSESS)


class RunArchive:
    """What a run with `objectives` or `descriptors` keeps. Such a run goes on after it has found a solution."""

    def __init__(self, objective: Objective, parts: Parts, goals: Goals) -> None:
        self.objective, self.goals, self.elites = objective, goals, new_elites(objective, goals)
        self.score = scorer(objective, parts, goals.names, goals.signs)
        self.offer = Closure(offer_to_grid if goals.ranges else offer_to_front, self.elites, OFFER)
        self.assess = Closure(_assess, _Assessor(self.score, self.offer), ASSESS)
        """`assess(loss, scores)` scores and offers the genome that was evaluated last, which has true `uses`. It
        returns the loss, or `WORST` if a score is infinite."""
        self._counts = {name for name, each in parts.quantities.items() if each.measure in COMPILED}
        self._unit = objective.scores_from_loss()["loss"][0]
        objective.progress.pace["goes_on"] = True

    def __len__(self) -> int:
        return int(self.elites.state["size"])

    def genome(self, row: int) -> Genome:
        return genome_in(self.elites.stock, row, self.objective.genome)

    def _plain(self, signed_scores: Array) -> dict[str, float]:
        """By name and as the problem gave them. Adding 0 turns -0.0 into 0.0."""
        scores = zip(self.goals.names, (signed_scores * self.goals.signs + 0.0).tolist(), strict=True)
        return {name: int(value) if name in self._counts and value.is_integer() else value for name, value in scores}

    def scores(self, row: int) -> dict[str, float]:
        return self._plain(self.elites.scores[row]) | {"loss": self._unit * float(self.elites.loss[row])}

    def _entries(self) -> list[dict[str, Any]]:
        """The objective has the last word on each entry's scores, so they are compared once more."""
        names, signs, genomes = self.goals.names, self.goals.signs, map(self.genome, range(len(self)))
        found = (
            self.objective.front_entry(genome, {"active_nodes": active_nodes(genome)} | self.scores(row))
            for row, genome in enumerate(genomes)
        )
        entries = [entry for entry in found if entry is not None]
        if not self.goals.ranges:
            return pareto_front(entries, lambda e: tuple(s * e[name] for name, s in zip(names, signs, strict=True)))
        cells = {}
        for entry in sorted(entries, key=lambda entry: -entry["loss"]):
            cell = cell_of(self.elites.ranges, np.array([entry[name] for name in names]))
            cells[tuple(cell)] = entry | {"cell": cell}
        return [cells[cell] for cell in sorted(cells)]

    def _history(self) -> dict[str, list[float]]:
        elites, size = self.elites, len(self)
        lines = elites.log[: elites.state["lines"]]
        if self.goals.ranges:
            last = [(elites.state["changed_at"], size, elites.loss[:size].sum())] * (size > 0)
            evaluations, filled, losses = np.array([*lines, *last]).reshape(-1, 3).T
            columns = {"coverage": (filled / self.goals.capacity).tolist(), "loss_sum": (self._unit * losses).tolist()}
        else:
            lines = np.unique(
                np.vstack([lines, np.column_stack([elites.entered[:size], elites.scores[:size]])]), axis=0
            )
            evaluations, points = lines[:, 0], [self._plain(line[1:]) for line in lines]
            columns = {name: [point[name] for point in points] for name in self.goals.names}
        return {"evaluations": evaluations.astype(np.int64).tolist(), **columns}

    def extra(self) -> dict[str, Any]:
        return {"front": self._entries(), "front_history": self._history()}

    def arrays(self) -> dict[str, Array]:
        return {f"elites.{name}": array for name, array in elites_arrays(self.elites).items()}

    def make_room_for(self, saved: Mapping[str, Array]) -> None:
        self.elites.state.base[:] = saved["elites.state"]


def check_goals(objective: type[Objective], task: Any, settings: Settings, parts: Parts) -> None:
    goals, own = goals_of(settings), objective.score_names(task)
    known = [name for name in (*(own or ()), *parts.quantities) if name not in _NO_SCORES]
    for name in goals.names:
        if name in _NO_SCORES:
            raise SettingError(goals.setting, f"{name!r} has a meaning of its own; return the number by another name")
        if goals.ranges and name.startswith("-"):
            raise SettingError(goals.setting, f"a descriptor has no direction; write {name[1:]!r}")
        if own is not None and name not in known:
            raise SettingError(goals.setting, f"{name!r} is no score of this problem; {nearest(name, known)}")
    if goals.ranges and goals.capacity > MAX_CELLS:
        raise SettingError(DESCRIPTORS.name, f"make {goals.capacity:,} cells, and the limit is {MAX_CELLS:,}")
    if goals.ranges and goals_of({**settings, DESCRIPTORS.name: {}}).names:
        raise SettingError(DESCRIPTORS.name, "a run has one archive, so give either these or objectives")
    if goals.names and settings.get("minimize"):
        raise SettingError("minimize", f"does not go with {goals.setting}; list active_nodes among those")

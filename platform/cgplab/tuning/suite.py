"""An algorithm on the problems for which one setting is chosen: a single problem, or all with `across: problems`."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from cgpcore.compiler.arrays import Array
from cgplab.analysis.order import places_across
from cgplab.experiment.entry import Entry
from cgplab.experiment.experiment import Experiment
from cgplab.experiment.space import Axis
from cgplab.store.cell import Cell
from cgplab.tuning.references import References, indicator_of
from cgplab.tuning.scores import Score, TuningAim, aim_of

_NEGLIGIBLE = 1e-12
NO_REFERENCES: References = {}


def _signed_log(value: float) -> float:
    """A logarithm that goes on through zero, since a loss may be zero or negative."""
    return math.copysign(math.log1p(abs(value) / _NEGLIGIBLE), value)


def _signed_exp(logarithm: float) -> float:
    return math.copysign(math.expm1(abs(logarithm)) * _NEGLIGIBLE, logarithm)


@dataclass(frozen=True)
class Suite:
    """Its lists of cells, outcomes and scores have an item for each problem, in the order of `entries`."""

    entries: Sequence[Entry]
    aims: Sequence[TuningAim]

    @property
    def label(self) -> str:
        return self.entries[0].label

    @property
    def problems(self) -> str:
        return self.entries[0].problem.name if len(self.entries) == 1 else f"{len(self.entries)} problems"

    @property
    def axes(self) -> Mapping[str, Axis]:
        return self.entries[0].axes

    @property
    def has_ranges(self) -> bool:
        return bool(self.entries[0].ranges)

    @property
    def metric_name(self) -> str:
        """What the dashboard calls `value`."""
        name = " or ".join(dict.fromkeys(aim.metric_name for aim in self.aims))
        return name if len(self.entries) == 1 else f"geometric mean over problems of {name}"

    def cells(self, point: Mapping[str, Any], seeds: Sequence[int]) -> list[Cell]:
        return [entry.cell(point, seeds) for entry in self.entries]

    def scores(self, cells: Sequence[Cell], outcomes: Sequence[Array]) -> list[Score]:
        return list(map(TuningAim.score, self.aims, map(tuned_settings, cells), outcomes))

    def value(self, scores: Sequence[Score]) -> float:
        """One number for TPE, infinite after a failed run. In a geometric mean no problem's scale outweighs another."""
        values = list(map(TuningAim.value, self.aims, scores, (entry.budget for entry in self.entries)))
        if not all(map(math.isfinite, values)):
            return math.inf
        return values[0] if len(values) == 1 else _signed_exp(float(np.mean(list(map(_signed_log, values)))))

    def places(self, candidates: Sequence[Sequence[Score]]) -> Array:
        """Of candidates that ran on different seeds, and so cannot be compared seed by seed."""
        by_problem = []
        for aim, scores in zip(self.aims, zip(*candidates, strict=True), strict=True):
            order = {rank: number for number, rank in enumerate(sorted(set(map(aim.rank, scores))))}
            by_problem.append(np.array([order[aim.rank(score)] for score in scores]))
        return places_across(by_problem)

    def summaries(self, method: str, candidates: Sequence[Sequence[Score]], places: Array) -> list[dict[str, Any]]:
        """Its part of tuning.json: for each problem, how the winner and all other candidates did there.

        Of candidates that tie for the first place, the earliest is taken, since one must be.
        """
        across = {"across": [entry.problem.name for entry in self.entries]} if len(self.entries) > 1 else {}
        summaries = []
        for entry, aim, scores in zip(self.entries, self.aims, zip(*candidates, strict=True), strict=True):
            by_loss = aim.may_be_unsolvable and all(score.unsolved == score.runs for score in scores)
            trials: list[dict[str, Any]] = [
                {"params": each.params, "score": each.loss if by_loss else each.mean, "unsolved": each.unsolved}
                | {"loss": each.loss if math.isfinite(each.loss) else None, "place": place}
                for each, place in zip(scores, places.tolist(), strict=True)
            ]
            best = trials[int(places.argmin())]
            if aim.may_be_unsolvable and not by_loss:  # The first release's trials hold a loss where the cost belongs.
                trials = [trial for trial in trials if trial["score"] != trial["loss"]]
            summaries.append(
                {"problem": entry.problem.name, "label": entry.label, "method": method}
                | {"objective": "loss" if by_loss else aim.name, "best": best["params"], "runs": scores[0].runs}
                | {"shortfall": aim.shortfall}
                | (
                    {"subject": aim.indicator.subject, "reference": aim.indicator.stated_reference}
                    if aim.indicator
                    else {}
                )
                | {name: best[name] for name in ("score", "unsolved", "loss")}
                | {"trials": [trial for trial in trials if math.isfinite(trial["score"])], **across}
            )
        return summaries


def tuned_settings(cell: Cell) -> dict[str, Any]:
    return {name: cell.params[name] for name in cell.swept if name in cell.params}


def _aim(entry: Entry, experiment: Experiment, references: References) -> TuningAim:
    if (indicator := indicator_of(entry)) and (placed := references.get((entry.problem.name, indicator))):
        return TuningAim("loss", indicator=placed)
    return aim_of(entry, experiment)


def suites_of(experiment: Experiment, references: References = NO_REFERENCES) -> list[Suite]:
    """Those of the entries that have something to tune."""
    groups: dict[object, list[Entry]] = {}
    for number, entry in enumerate(experiment.entries):
        algorithm = entry.label, entry.kind.name, repr(entry.fixed), repr(entry.axes)
        if entry.axes:
            groups.setdefault(algorithm if experiment.tuning["across"] == "problems" else number, []).append(entry)
    return [Suite(group, [_aim(entry, experiment, references) for entry in group]) for group in groups.values()]

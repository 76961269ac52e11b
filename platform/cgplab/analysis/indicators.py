"""One number for a run's front or grid: its hypervolume, or its QD score (the summed quality of its filled cells).

The report, tuning and MLflow all measure with this module. Inside it every score is signed so that lower is better.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from cgpcore.runs.goals import goals_of

MARGIN, WIDE_MARGIN = 0.1, 1.0
"""How far a reference lies beyond the worst scores, as a share of their range: of all runs, and of only the first."""

_FENCE = 3
"""A loss that is this many interquartile ranges above the upper quartile does not set the reference."""
_POINTS_OF_A_CURVE = 40


def _beyond(values: np.ndarray, margin: float) -> float:
    """A round number that the worst value is better than, so that it too adds to the measure."""
    worst = float(values.max(initial=-np.inf)) if len(values) else 0.0
    step = margin * (float(np.ptp(values)) if len(values) else 0.0) or abs(worst) * margin or 1.0
    digits = 1 - math.floor(math.log10(step))
    return round(worst + step, digits)


@dataclass(frozen=True)
class Indicator:
    """Runs are compared only if they have equal ones."""

    names: tuple[str, ...]
    """The objectives, in the order of the alphabet; for a grid, `loss` alone."""
    signs: tuple[int, ...]
    grid: tuple[tuple[str, float, float, int], ...] = ()
    """Each descriptor with its low end, its high end and its cells."""
    reference: tuple[float, ...] = ()

    @classmethod
    def of(cls, params: Mapping[str, Any]) -> "Indicator | None":
        """Without its reference yet. None for a setting that keeps neither a front of objectives nor a grid."""
        goals = goals_of(params)
        if goals.ranges:
            return cls(
                ("loss",), (1,), tuple((name, *each) for name, each in zip(goals.names, goals.ranges, strict=True))
            )
        return cls(*zip(*sorted(zip(goals.names, goals.signs, strict=True)), strict=True)) if goals.names else None

    @property
    def name(self) -> str:
        return "qd_score" if self.grid else "hypervolume"

    @property
    def cells(self) -> int:
        return math.prod(cells for *_, cells in self.grid)

    @property
    def subject(self) -> str:
        """What sets its runs apart from others on their problem."""
        if self.grid:
            return "grid of " + " × ".join(
                f"{name} ({low:g} to {high:g} in {cells})" for name, low, high, cells in self.grid
            )
        return "front of " + ", ".join(
            "-" * (sign < 0) + name for name, sign in zip(self.names, self.signs, strict=True)
        )

    @property
    def stated_reference(self) -> dict[str, float]:
        """By name and unsigned, as `report.reference` takes it."""
        return {name: sign * at + 0.0 for name, sign, at in zip(self.names, self.signs, self.reference, strict=True)}

    @property
    def reference_text(self) -> str:
        return ", ".join(f"{name} = {value:.10g}" for name, value in self.stated_reference.items())

    def points(self, front: Iterable[Mapping[str, Any]]) -> np.ndarray:
        """Entries × `names`, for the entries whose scores are all finite."""
        points = np.array([[entry.get(name) for name in self.names] for entry in front], float).reshape(
            -1, len(self.names)
        )
        return np.asarray(points[np.isfinite(points).all(axis=1)] * self.signs)

    def placed(self, seen: Sequence[np.ndarray], given: Mapping[str, float], margin: float = MARGIN) -> "Indicator":
        """With the `given` reference, and where that lacks a name, one beyond the points that were seen."""
        columns = np.vstack([np.empty((0, len(self.names))), *seen]).T
        if self.grid and columns.size:
            low, high = np.quantile(columns[0], [0.25, 0.75])
            columns = columns[:, columns[0] <= high + _FENCE * (high - low)]
        parts = zip(self.names, self.signs, columns, strict=True)
        return replace(
            self, reference=tuple(s * float(given[n]) if n in given else _beyond(c, margin) for n, s, c in parts)
        )

    def value(self, points: np.ndarray) -> float:
        """Higher is better. A point that is no better than the reference adds nothing."""
        points = points[(points < self.reference).all(axis=1)]
        if self.grid:
            return float(np.sum(self.reference[0] - points))
        import moocore

        return float(moocore.hypervolume(points, ref=self.reference)) if len(points) else 0.0

    def curves(self, extra: Mapping[str, Any]) -> dict[str, list[float]]:
        """`evaluations`, and at each of them the measure, and for a grid its coverage. It ends at the stored front."""
        history = extra.get("front_history") or {}
        if not len(at := np.array(history.get("evaluations", []))):
            return {}
        final = self.value(self.points(extra["front"]))
        if self.grid:  # The history has only the sum of the losses, in which a cell beyond the reference counts too.
            coverage = np.array(history["coverage"])
            scores = coverage * self.cells * self.reference[0] - np.array(history["loss_sum"], float)
            values = np.clip(np.nan_to_num(scores), 0, final).tolist()
            return {"evaluations": at.tolist(), self.name: [*values[:-1], final], "coverage": coverage.tolist()}
        points = np.array([history[name] for name in self.names], float).T * self.signs
        steps = np.unique(np.geomspace(max(1, at.min()), max(1, at.max()), _POINTS_OF_A_CURVE).round().astype(int))
        values = [self.value(points[at <= step]) for step in steps[:-1]]
        return {"evaluations": steps.tolist(), self.name: [*values, final]}


def given_reference(report: Mapping[str, Any], problem: str) -> dict[str, float]:
    """From `report.reference`, which has a value for each score, and may have others under a problem's name."""
    given = report.get("reference") or {}
    own = given.get(problem)
    return {name: value for name, value in given.items() if not isinstance(value, dict)} | (
        own if isinstance(own, dict) else {}
    )

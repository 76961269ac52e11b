"""The quantities by which runs can be compared."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from cgplab.analysis.order import R2_DECIMALS, rounded
from cgplab.reporting.notation import Writer, capitalised, number, r_squared
from cgplab.reporting.results import SettingRuns

UNEXPLAINED = "1 - train_r2"
"""What tuning minimises where formulas were fitted to different losses."""
WILD_R2 = -1.0
"""An R² below this is an unprotected operator at work. It counts in medians and tests, but not in deviations."""


@dataclass(frozen=True)
class Measure:
    name: str
    """As `report.measure` takes it: a stored column, or a number in `extra`."""
    title: str
    """As it stands in a sentence."""
    higher_is_better: bool = False
    is_effort: bool = False
    """Whether it is what a solution costs, so that an unsolved run gives only a lower bound."""
    needs_solution: bool = False
    """Whether an unsolved run ranks last, whatever its value."""
    stand_in: str | None = None
    """The column to read for runs that do not record it."""
    decimals: int | None = None
    """Beyond which two values differ by rounding alone, and so tie."""
    held_out: bool = False
    """Whether it comes from data that the search never saw. Choosing a run by it would spoil it as an estimate."""
    wild_below: float = -np.inf
    averaged: bool = False
    """Whether tables give its mean and not its median."""
    write: Writer = number
    column_heading: str = ""
    terminal_format: str = ",.6g"

    @property
    def heading(self) -> str:
        return self.column_heading or capitalised(self.title)

    @property
    def least_drawn(self) -> float:
        """Where an effort of zero stands on a logarithmic axis."""
        return 1e-6 if self.name == "seconds" else 0.5

    @property
    def _sign(self) -> int:
        return 1 if self.higher_is_better else -1

    def is_in(self, setting: SettingRuns) -> bool:
        has_values = setting.has(self.name) or bool(self.stand_in and setting.has(self.stand_in))
        return has_values and (setting.has("solved") or not self.needs_solution)

    def values(self, setting: SettingRuns) -> np.ndarray:
        if self.is_effort:
            return setting.effort(self.name)
        values = setting[self.stand_in if self.stand_in and not setting.has(self.name) else self.name]
        return np.where(setting.solved, values, np.nan) if self.needs_solution else values

    def scores(self, setting: SettingRuns) -> np.ndarray:
        """The values turned so that higher is better, with −∞ for each run that ranks last."""
        values = self.values(setting) if self.decimals is None else rounded(self.values(setting), self.decimals)
        counts = np.isfinite(values) & (setting.solved | (not self.needs_solution))
        return np.where(counts, self._sign * values, -np.inf)

    def ordered_values(self, setting: SettingRuns) -> np.ndarray:
        """The values, with the worst possible one for each run that ranks last."""
        return np.where(np.isfinite(self.scores(setting)), self.values(setting), -self._sign * np.inf)

    def median(self, setting: SettingRuns) -> float:
        return float(np.median(self.ordered_values(setting)))

    def tame_values(self, setting: SettingRuns) -> np.ndarray:
        """Those that a mean, a deviation or a figure can take."""
        values = self.values(setting)
        return np.asarray(values[np.isfinite(values) & (values >= self.wild_below)])


def _of_a_solution(value: float | None) -> str:
    return "unsolved" if value == np.inf else number(value)


def recorded_value(name: str) -> Measure:
    """A number that a user's problem or a search stores under a name of its own."""
    return Measure(name, name, column_heading=name)


EFFORTS = ITERATIONS, EVALUATIONS, SECONDS = tuple(
    Measure(unit, unit, is_effort=True, needs_solution=True, terminal_format=",.0f")
    for unit in ("iterations", "evaluations", "seconds")
)
LOSS = Measure("loss", "loss")
TEST_SCORE = Measure("test_score", "test score", higher_is_better=True, held_out=True)
ACTIVE_NODES = Measure("active_nodes", "number of active nodes", averaged=True, column_heading="Active nodes")
GATES = Measure(
    "gates",
    "number of gates",
    needs_solution=True,
    stand_in="active_nodes",
    write=_of_a_solution,
    column_heading="Gates",
)
DEPTH = Measure("depth", "depth", needs_solution=True, write=_of_a_solution)
AREA, DELAY = (Measure(name, name, needs_solution=True, write=_of_a_solution) for name in ("area", "delay"))
LUTS = Measure("luts", "number of LUTs", needs_solution=True, write=_of_a_solution, column_heading="LUTs")
TRAIN_R2, TEST_R2 = (
    Measure(
        name,
        title,
        higher_is_better=True,
        decimals=R2_DECIMALS,
        held_out=name == "test_r2",
        wild_below=WILD_R2,
        write=r_squared,
        column_heading=heading,
        terminal_format=".4f",
    )
    for name, title, heading in (("train_r2", "training R²", "Train R²"), ("test_r2", "test R²", "Test R²"))
)
LENGTH = Measure("length", "length", averaged=True)
REUSE = Measure("reuse", "re-use", averaged=True)
ARCHIVE_MEASURES = tuple(
    Measure(name, title, higher_is_better=True)
    for name, title in (("hypervolume", "hypervolume"), ("qd_score", "QD score"), ("coverage", "coverage"))
)
"""For runs with objectives or descriptors, on any problem. The first that they have decides by default."""


def size_and_speed(params: Mapping[str, Any]) -> tuple[Measure, Measure]:
    """Of the circuits that a setting makes."""
    if params.get("liberty", "none") != "none":
        return AREA, DELAY
    return GATES if params.get("lut", "none") == "none" else LUTS, DEPTH


def mean_objective(setting: SettingRuns, objective: str) -> float:
    """What tuning would score these runs: the plain mean, solved or not."""
    if objective == UNEXPLAINED:
        return float(1 - setting[TRAIN_R2.name].mean())
    if objective.startswith("-"):
        return -float(setting[objective[1:]].mean())
    return float(setting[ACTIVE_NODES.name if objective == GATES.name else objective].mean())

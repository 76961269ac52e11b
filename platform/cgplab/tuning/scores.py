"""How a setting did in tuning. Only training results count: a run's test score is not even passed here."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from cgpcore.compiler.arrays import Array
from cgplab.analysis.indicators import Indicator
from cgplab.analysis.order import R2_DECIMALS, rounded, run_costs
from cgplab.experiment.entry import Entry
from cgplab.experiment.experiment import Experiment
from cgplab.reporting.families import family_named
from cgplab.reporting.measures import GATES, UNEXPLAINED

_NO_CEILING = 1e12


@dataclass(frozen=True)
class Score:
    params: Mapping[str, Any]
    runs: int
    unsolved: int
    mean: float
    loss: float


@dataclass(frozen=True)
class TuningAim:
    """What tuning minimises on one problem."""

    objective: str
    shortfall: str = "loss"
    """What stands for the loss: 1 − training R² where the settings' losses differ, and the depth under `max_depth`."""
    may_be_unsolvable: bool = False
    """Whether only runs can tell if the problem is ever solved. Until one is, the loss is what is minimised."""
    indicator: Indicator | None = None
    """For runs with objectives or descriptors. Its negative then stands for the loss."""

    @property
    def name(self) -> str:
        if self.indicator:
            return f"-{self.indicator.name}"
        return self.shortfall if self.objective == "loss" else self.objective

    @property
    def metric_name(self) -> str:
        """What the dashboard calls `value`."""
        if self.may_be_unsolvable:
            return "mean loss"
        return f"mean {self.name}" + " + penalty for unsolved runs" * (self.objective != "loss")

    def _values_and_losses(self, outcomes: Array) -> tuple[Array, Array]:
        if self.indicator:
            values = np.array(
                [np.inf if each is None else -self.indicator.value(each) for each in outcomes["points"].flat]
            )
            return (values.reshape(outcomes.shape),) * 2
        by_r2 = self.shortfall == UNEXPLAINED
        losses = 1 - rounded(outcomes["train_r2"], R2_DECIMALS) if by_r2 else outcomes[self.shortfall]
        losses = np.where(np.isfinite(losses), losses, np.inf)
        return losses if self.objective == "loss" else outcomes[self.objective], losses

    def costs(self, outcomes: Array) -> Array:
        """The runs in the order that the report gives them too."""
        values, losses = self._values_and_losses(outcomes)
        if self.objective != "loss":
            return run_costs(values, outcomes["solved"], losses)
        is_exact = (rounded(outcomes["train_r2"], R2_DECIMALS) == 1) & (self.indicator is None)
        return run_costs(np.where(is_exact, 0, values), np.full(values.shape, True), losses)

    def score(self, params: Mapping[str, Any], outcomes: Array) -> Score:
        values, losses = self._values_and_losses(outcomes)
        return Score(
            params, len(outcomes), int((~outcomes["solved"]).sum()), float(values.mean()), float(losses.mean())
        )

    def rank(self, score: Score) -> tuple[float, ...]:
        """Lower is better. A setting with a failed run comes last, and what unsolved runs spent alone says nothing."""
        if not math.isfinite(score.mean):
            return (math.inf,)
        if self.objective == "loss":
            return 0, score.mean
        return score.unsolved, score.loss if score.unsolved == score.runs else score.mean

    def value(self, score: Score, budget: Mapping[str, float]) -> float:
        """`rank` as one number, for TPE: each unsolved run adds more than any mean can be.

        Under `may_be_unsolvable` it is the plain loss, since the first solution ends that study (see phases.py).
        """
        if self.objective == "loss" or not math.isfinite(score.mean):
            return score.mean
        ceiling = budget.get(self.objective, _NO_CEILING) + 1
        if score.unsolved < score.runs:
            return score.unsolved * ceiling + score.mean
        if self.may_be_unsolvable:
            return score.loss
        closeness = score.loss / (1 + abs(score.loss)) if math.isfinite(score.loss) else 1
        return (score.runs + 1) * ceiling - 1 + closeness * (1 if self.objective in budget else _NO_CEILING / 2)


def objective_of(entry: Entry, tuning: Mapping[str, Any]) -> str:
    if tuning["objective"] != "auto":
        return str(tuning["objective"])
    return entry.kind.objective or entry.problem.task.default_objective


def aim_of(entry: Entry, experiment: Experiment) -> TuningAim:
    family = family_named(entry.problem.task.family)
    if experiment.tuning["objective"] == "auto" and family.may_be_unsolvable:
        return TuningAim("evaluations", may_be_unsolvable=True)
    rivals = (each for each in experiment.entries if each.problem.name == entry.problem.name)
    losses = {family.loss_name(cell.params) for each in rivals for cell in each.cells(())}
    objective, params = objective_of(entry, experiment.tuning), [cell.params for cell in entry.cells(())]
    if experiment.tuning["objective"] == "auto" and objective == GATES.name:
        objective = family.aim(params).name
    if objective != "loss" and (speed := family.bounded_speed(params[0])):
        return TuningAim(objective, speed.name)
    return TuningAim(objective, UNEXPLAINED if len(losses) > 1 else "loss")

"""`cgp-laws` behind the `Search` interface: one `TargetSearch` for each target, taking turns."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from cgpcore.compiler.arrays import Array
from cgpcore.expressions.expression import Expression
from cgpcore.formulas.algebra import Sum, alone
from cgpcore.formulas.losses import Sample, training_samples
from cgpcore.formulas.units import Units
from cgpcore.formulas.writing import algebra_name, from_expression
from cgpcore.runs.parts import Parts
from cgpcore.runs.search import RUNNING, SOLVED, UNLIMITED, Search
from cgpcore.runs.settings import Settings
from cgpcore.runs.steps import BudgetSpentError, note_loss
from cgpcore.searches.laws.annealed import annealed
from cgpcore.searches.laws.checkpoints import packed, unpacked
from cgpcore.searches.laws.front import Constraints, FormulaFront
from cgpcore.searches.laws.plans import OPENING_ATTEMPTS
from cgpcore.searches.laws.results import LawResults
from cgpcore.searches.laws.starts import parse_starts
from cgpcore.searches.laws.target_search import TargetSearch
from cgpcore.tasks.dataset import Dataset

_PARSIMONY = {"simplest": 1.0, "accuracy": 0.15}


def _guide_next_attempt(target: TargetSearch) -> None:
    """Weight its rows by the best formula's noise. That may be what the formula misses, so some attempts go without.

    Outliers mislead the opening attempts, which find most laws, so those are made once more when the first are known.
    """
    state, front = target.state, target.front
    has_outliers = front.has_outliers
    if has_outliers and not front.state.has_reopened:
        front.state.has_reopened, state.attempt = True, min(state.attempt, int(bool(target.starts)))
    is_guided = has_outliers if state.attempt < OPENING_ATTEMPTS - 1 else state.attempt % 3 != 1
    front.state.guide = front.best.formula if is_guided else None


class LawSearch(Search):
    """An iteration is one step for one target. Searches with one seed and another `stream` share only the split."""

    @np.errstate(all="ignore")
    def __init__(self, task: Dataset, settings: Settings, seed: int, parts: Parts, stream: int = 0) -> None:
        super().__init__(seed)
        self._parts, self._evaluations, self._limit = parts, 0, 0
        self._chosen = {name: parts.functions[name] for name in settings["functions"]}
        self._functions = {algebra_name(function): function for function in self._chosen.values()}
        self._calls = {
            name: function.numpy
            for name, function in self._functions.items()
            if function.numpy
            and (name in ("min", "max") or (function.arity == 1 and name not in ("neg", "square", "sqrt")))
        }
        starts = parse_starts(settings["start"], task.features, self._chosen)
        names, parsimony, count = frozenset(self._functions), _PARSIMONY[settings["select"]], len(task.features)
        self.targets = []
        for number, sample in enumerate(training_samples(task, settings["loss"], seed)):
            units = None if task.units is None else Units(task.units[:count], task.units[count + number])
            constraints = Constraints(names, settings["max_length"], settings["intercept"], units, parsimony)
            front = FormulaFront(sample, constraints, seed, self._spend)
            seeds = seed, stream, number
            self.targets.append(TargetSearch(front, self._calls, starts, settings["annealing"], self._anneal, seeds))
        self._fronts = [target.front for target in self.targets]
        self.results = LawResults(task, seed, self._functions, self._fronts, settings["select"], len(starts))
        self.counts["loss"] = self._loss()

    @np.errstate(all="ignore")
    def take_in(self, earlier: Sequence[Expression]) -> None:
        if len(earlier[0].roots) != len(self.targets):
            return
        self._limit = UNLIMITED
        for number, target in enumerate(self.targets):
            inputs = [alone(feature) for feature in target.front.rows.features]
            formulas = [from_expression(expression, inputs)[number] for expression in earlier]
            for formula in formulas:
                target.front.take_in(formula)
            with suppress(ArithmeticError, np.linalg.LinAlgError):
                target.front.simplify(formulas[0])  # Reading has multiplied its brackets out.
        self.counts["loss"] = self._loss()

    def _loss(self) -> float:
        return sum(front.state.loss for front in self._fronts) / len(self._fronts)

    def _spend(self, evaluations: int) -> None:
        if self._evaluations + evaluations > self._limit:
            self._evaluations = self._limit
            raise BudgetSpentError
        self._evaluations += evaluations

    def _anneal(self, sample: Sample, inputs: Sequence[Sum], start: Sum | None, seed: int) -> list[Sum]:
        left = self._limit - self._evaluations
        formulas, evaluations = annealed(sample, inputs, start, list(self._chosen), self._parts, seed, left)
        self._spend(evaluations)
        return formulas

    @np.errstate(all="ignore")
    def advance(self, effort: int) -> None:
        """One step, whatever the effort."""
        counts = self.counts
        self._evaluations, self._limit = int(counts["evaluations"]), int(counts["max_evaluations"])
        if counts["status"] != RUNNING or counts["iterations"] >= counts["max_iterations"]:
            return
        if targets := [target for target in self.targets if not target.is_over]:
            target = targets[counts["iterations"] % len(targets)]
            if target.state.plan is None:
                _guide_next_attempt(target)
            try:
                self._spend(1)
                target.step([other.front.best.formula for other in self.targets if other is not target])
            except BudgetSpentError:
                pass
            except (ArithmeticError, np.linalg.LinAlgError):  # Its numbers left float64's range.
                target.end_attempt()
            counts["iterations"] += 1
        counts["evaluations"] = self._evaluations
        if (loss := self._loss()) != counts["loss"] or not self.progress.curve[:, 0].any():
            note_loss(self.progress, max(1, self._evaluations), loss)
        if all(target.is_over for target in self.targets):
            counts["status"] = SOLVED

    @np.errstate(all="ignore")
    def solution(self) -> dict[str, Any]:
        return self.results.columns() | {"solved": all(target.is_exact for target in self.targets)}

    def preview(self) -> dict[str, Any]:
        best = [front.best for front in self._fronts]
        return {"rank": (sum(scored.cost for scored in best),), "expression": self.results.expression(best)}

    def arrays(self) -> dict[str, Array]:
        return {"targets": packed([(target.state, target.front.state) for target in self.targets])}

    @np.errstate(all="ignore")
    def restore(self, saved: dict[str, Array]) -> None:
        for name, array in self.state().items():
            if name != "targets":
                array[...] = saved[name]
        for target, (state, front) in zip(self.targets, unpacked(saved["targets"], self._functions), strict=True):
            target.state = state
            target.front.restore(front)

"""What a search for laws reports. Every score is computed from the stored expression, on all rows."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from operator import itemgetter
from typing import Any

import numpy as np

from cgpcore.compiler.arrays import Array
from cgpcore.expressions.expression import Expression, Operation
from cgpcore.expressions.functions import FUNCTIONS, Function
from cgpcore.expressions.notation import stored_text
from cgpcore.formulas.algebra import Sum
from cgpcore.formulas.losses import class_probabilities, probability
from cgpcore.formulas.writing import to_expression
from cgpcore.objectives.formulas.scores import reuse
from cgpcore.runs.archive import pareto_front
from cgpcore.runs.search import Outcome
from cgpcore.runs.settings import Settings
from cgpcore.searches.laws.fitting import Fit, Free, Scored
from cgpcore.searches.laws.front import FormulaFront
from cgpcore.tasks.dataset import Dataset, Rows

Choice = tuple[Scored, ...]
"""A formula for each target."""

_ENOUGH_ROWS, _MOST_DIGITS = 5000, 17


def standard_errors(formula: Sum, front: FormulaFront) -> list[dict[str, float | None]]:
    """Each fitted constant with its standard error, from the curvature of the loss and the scatter of the residuals."""
    fit = Fit(formula, replace(front.scorer, spend=lambda _: None), Free.FITTED)
    spare = len(fit.scorer.sample) - len(fit.free)
    if not len(fit.free) or fit.nll == math.inf:
        return []
    covariance, units, squares = fit.covariance()
    variance = 1.0 if fit.scorer.sample.loss == "logistic" else squares / spare if spare > 0 else math.nan
    errors = np.sqrt(variance * covariance.diagonal()) * units
    pairs = zip(fit.constants[fit.free].tolist(), errors.tolist(), strict=True)
    return [{"value": value, "standard_error": error if math.isfinite(error) else None} for value, error in pairs]


def _genome(expression: Expression) -> dict[str, list[Any]]:
    """As a grid of one row, whose arcs number the features, the constants and the nodes."""
    constants = [number for number, step in expression.numbered() if not isinstance(step, Operation)]
    order = [*range(expression.inputs), *constants, *(number for number, _ in expression.operations())]
    arcs, names = {number: arc for arc, number in enumerate(order)}, list(FUNCTIONS)
    genes = []
    for _, (function, sources) in expression.operations():
        names += [function.name] * (function.name not in names)
        genes += [names.index(function.name), arcs[sources[0]], arcs[sources[-1]]]
    values = [expression.steps[number - expression.inputs] for number in constants]
    return {"genes": genes + [arcs[root] for root in expression.roots], "constants": values}


def _digits(expression: Expression, train: Rows) -> int:
    """The significant digits, six at least, with which the formula has the same R² to six decimals."""
    x = train.x[:_ENOUGH_ROWS]
    y = train.y[:_ENOUGH_ROWS].reshape(len(x), -1)

    def errors(digits: int) -> Array:
        steps = tuple(float(f"{step:.{digits}g}") if isinstance(step, float) else step for step in expression.steps)
        return np.asarray(np.mean((replace(expression, steps=steps).outputs(x) - y) ** 2, axis=0))

    full = errors(_MOST_DIGITS)
    enough = (each for each in range(6, _MOST_DIGITS) if (abs(errors(each) - full) <= 1e-7 * y.var(axis=0)).all())
    return next(enough, _MOST_DIGITS) if y.var(axis=0).all() else 6


def _names(task: Dataset) -> dict[str, Any]:
    """What is needed to apply the result to a new table."""
    names: dict[str, Any] = {"target": task.target}
    if task.classes:
        modelled = task.classes[len(task.classes) == 2 :]
        names |= {"classes": list(task.classes), "outputs": [f"log odds of {each}" for each in modelled]}
    if task.targets:
        names["outputs"] = list(task.targets)
    if task.categories:
        names["categories"] = {column: list(values) for column, values in task.categories.items()}
    if task.readings:
        names["readings"] = {column: reading._asdict() for column, reading in task.readings.items()}
    return names


class LawResults:
    def __init__(
        self, task: Dataset, seed: int, functions: Mapping[str, Function], fronts: Sequence[FormulaFront], select: str
    ) -> None:
        self._task, self._seed, self._functions, self._fronts, self._select = task, seed, functions, fronts, select

    @cached_property
    def _split(self) -> tuple[Rows, Rows]:
        return self._task.split(self._seed)

    def expression(self, choice: Sequence[Scored]) -> Expression:
        return to_expression([scored.formula for scored in choice], len(self._task.features), self._functions)

    def _r_squared(self, values: Array, rows: Rows) -> float | None:
        """The mean over the targets. For classes it is that of the probabilities, which is Brier's skill score."""
        y = rows.y.reshape(values.shape)
        if not len(y) or not (varying := y.var(axis=0) > 0).any():
            return None
        errors = ((probability(values) if self._task.classes else values) - y) ** 2
        return float(np.mean(1 - errors.mean(axis=0)[varying] / y.var(axis=0)[varying]))

    def _entry(self, choice: Choice) -> dict[str, Any]:
        expression, pairs = self.expression(choice), list(zip(choice, self._fronts, strict=True))
        entry: dict[str, Any] = {"length": max(front.constraints.length(scored.formula) for scored, front in pairs)}
        for name, rows in zip(("train", "test"), self._split, strict=True):
            values = expression.outputs(rows.x)
            entry[f"{name}_r2"] = self._r_squared(values, rows)
            if name == "train":
                losses = [front.rows.mean_loss(values[:, i]) for i, front in enumerate(self._fronts)]
            if self._task.classes and len(values):
                truth = rows.y.argmax(axis=1) if rows.y.ndim > 1 else rows.y
                entry[f"{name}_accuracy"] = float(np.mean(class_probabilities(values).argmax(axis=1) == truth))
        digits = _digits(expression, self._split[0])
        nats = sum(scored.cost * len(front.scorer.sample) for scored, front in pairs)
        return entry | {
            "expression": stored_text(expression),
            "loss": sum(losses) / len(losses),
            "description": nats,
            "digits": digits,
        }

    def _choices(self) -> list[Choice]:
        """For each length: up to the simplest supported formulas the best described, and beyond the most accurate."""
        simplest = max(front.constraints.length(front.best.formula) for front in self._fronts)
        lengths = sorted({2, *(size for front in self._fronts for size, _ in front.state.entries)})
        choices = []
        for longest in lengths:
            fitting = [[each for size, each in f.state.entries if size <= longest] for f in self._fronts]
            if all(fitting):
                key = "cost" if longest <= simplest else "nll"
                choices.append(tuple(min(each, key=lambda scored: getattr(scored, key)) for each in fitting))
        return list(dict.fromkeys([*choices, tuple(front.best for front in self._fronts)]))

    def columns(self) -> dict[str, Any]:
        choices = self._choices()
        entries = [self._entry(choice) for choice in choices]
        front = selected_front(entries, self._select)
        chosen = next(entry for entry in front if entry["selected"])
        choice = choices[[entry["expression"] for entry in entries].index(chosen["expression"])]
        expression, pairs = self.expression(choice), zip(choice, self._fronts, strict=True)
        nodes = len(expression.operations())
        noise = np.random.RandomState(self._seed).standard_normal((1000, expression.inputs))
        constants = [constant for each, own in pairs for constant in standard_errors(each.formula, own)]
        extra: dict[str, Any] = {"front": front, "constants": constants}
        extra |= {key: value for key, value in chosen.items() if key.endswith("_accuracy")}
        extra |= {"digits": max(entry["digits"] for entry in front)} | _names(self._task)
        if own := [function.name for function in expression.functions() if function.scalar]:
            extra["plugin_functions"] = own
        return {key: chosen[key] for key in ("length", "train_r2", "test_r2", "expression", "loss")} | {
            "active_nodes": nodes,
            "active_positions": list(range(nodes)),
            "reuse": reuse(expression, np.concatenate([self._split[0].x[:_ENOUGH_ROWS], noise])),
            "features": self._task.features,
            "genome": _genome(expression),
            "extra": extra,
        }


def selected_front(entries: Sequence[dict[str, Any]], select: str) -> list[dict[str, Any]]:
    """The selected formula, marked, among those that are each more accurate than all shorter ones."""
    key = "description" if select == "simplest" else "loss"
    chosen = min(entries, key=lambda entry: (entry["loss"] == math.inf, entry[key], entry["length"]))
    others = [
        entry
        for entry in entries
        if entry["length"] > chosen["length"] or (entry["length"] < chosen["length"] and entry["loss"] > chosen["loss"])
    ]
    front = pareto_front(
        [chosen, *(entry for entry in others if entry["loss"] < math.inf)], itemgetter("length", "loss")
    )
    return [entry | {"selected": entry is chosen} for entry in front]


def merged(outcomes: Sequence[Outcome], settings: Settings) -> Outcome:
    """One front of all, and the run that found its selected formula."""
    front = selected_front([entry for outcome in outcomes for entry in outcome["extra"]["front"]], settings["select"])
    selected = next(entry["expression"] for entry in front if entry["selected"])
    best = next((outcome for outcome in outcomes if outcome["expression"] == selected), outcomes[0])
    if best["expression"] != selected:
        return best
    return best | {"extra": best["extra"] | {"front": front, "digits": max(entry["digits"] for entry in front)}}

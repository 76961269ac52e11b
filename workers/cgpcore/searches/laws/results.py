"""What a search for laws reports. Every score is computed from the stored expression, on all rows."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from cgpcore.compiler.arrays import Array
from cgpcore.expressions.expression import Expression, Operation
from cgpcore.expressions.functions import FUNCTIONS, Function
from cgpcore.expressions.notation import stored_text
from cgpcore.formulas.algebra import Sum, constant_part
from cgpcore.formulas.losses import class_probabilities, probability
from cgpcore.formulas.writing import length, to_expression
from cgpcore.objectives.formulas.scores import reuse
from cgpcore.runs.archive import pareto_front
from cgpcore.runs.search import Outcome
from cgpcore.runs.settings import Settings
from cgpcore.searches.laws.errors import constants_and_uncertainty
from cgpcore.searches.laws.fitting import Scored
from cgpcore.searches.laws.front import FormulaFront
from cgpcore.tasks.dataset import Dataset, Rows

Choice = tuple[Scored, ...]
"""A formula for each target."""

_ENOUGH_ROWS, _MOST_DIGITS = 5000, 17


def stored_genome(expression: Expression) -> dict[str, list[Any]]:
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


def digits_needed(expression: Expression, train: Rows) -> int:
    """The significant digits, six at least, with which the formula has the same R² to six decimals."""
    x = train.x[:_ENOUGH_ROWS]
    y = train.y[:_ENOUGH_ROWS].reshape(len(x), -1)

    def errors(digits: int) -> Array:
        steps = tuple(float(f"{step:.{digits}g}") if isinstance(step, float) else step for step in expression.steps)
        return np.asarray(np.mean((replace(expression, steps=steps).outputs(x) - y) ** 2, axis=0))

    full = errors(_MOST_DIGITS)
    enough = (each for each in range(6, _MOST_DIGITS) if (abs(errors(each) - full) <= 1e-7 * y.var(axis=0)).all())
    return next(enough, _MOST_DIGITS) if y.var(axis=0).all() else 6


def stored_names(task: Dataset) -> dict[str, Any]:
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
        self,
        task: Dataset,
        seed: int,
        functions: Mapping[str, Function],
        fronts: Sequence[FormulaFront],
        select: str,
        starts: int = 0,
    ) -> None:
        self._task, self._seed, self._functions, self._fronts, self._select = task, seed, functions, fronts, select
        self._starts = starts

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

    def _loss(self, expression: Expression, values: Array, target: int) -> float:
        """`values` are those on the training rows, among which the target's sample has no copies."""
        rows = self._fronts[target].rows
        return rows.mean_loss((values if len(values) == len(rows) else expression.outputs(rows.columns.T))[:, target])

    def _entry(self, choice: Choice) -> dict[str, Any]:
        expression, pairs = self.expression(choice), list(zip(choice, self._fronts, strict=True))
        entry: dict[str, Any] = {"length": max(front.constraints.length(scored.formula) for scored, front in pairs)}
        for name, rows in zip(("train", "test"), self._split, strict=True):
            values = expression.outputs(rows.x)
            entry[f"{name}_r2"] = self._r_squared(values, rows)
            if name == "train":
                losses = [self._loss(expression, values, target) for target in range(len(self._fronts))]
            if self._task.classes and len(values):
                truth = rows.y.argmax(axis=1) if rows.y.ndim > 1 else rows.y
                entry[f"{name}_accuracy"] = float(np.mean(class_probabilities(values).argmax(axis=1) == truth))
        digits = digits_needed(expression, self._split[0])
        nats = sum(scored.cost * len(front.scorer.sample) for scored, front in pairs)
        return entry | {
            "expression": stored_text(expression),
            "loss": sum(losses) / len(losses),
            "description": nats,
            "digits": digits,
        }

    def _choices(self) -> list[Choice]:
        """For each length: up to the simplest supported formulas the best described, and beyond the most accurate."""
        simplest = max(front.constraints.rank(front.best.formula) for front in self._fronts)
        lengths = sorted({2, *(size for front in self._fronts for size, _ in front.state.entries)})
        choices = []
        for longest in lengths:
            fitting = [[each for size, each in f.state.entries if size <= longest] for f in self._fronts]
            if all(fitting):
                key = "cost" if longest <= simplest else "nll"
                choices.append(tuple(min(each, key=lambda scored: getattr(scored, key)) for each in fitting))
        return list(dict.fromkeys([*choices, tuple(front.best for front in self._fronts)]))

    def _start(self, number: int) -> dict[str, Any]:
        """A start's entry as it was fitted, or none but the cause, and what rules it out if anything does."""
        if any(len(front.state.starts) <= number for front in self._fronts):
            return {"refused": "the search ended before it was fitted"}
        choice = tuple(start for front in self._fronts if (start := front.state.starts[number]))
        if len(choice) < len(self._fronts):
            return {"refused": "it is undefined on some rows, with all the constants that were tried"}
        constraints, formulas = self._fronts[0].constraints, [scored.formula for scored in choice]
        if any(length(formula, constraints.functions) is None for formula in formulas):
            return {"refused": "it cannot be written with the `functions`"}
        entry = self._entry(choice)
        if entry["length"] > constraints.max_length:
            entry["refused"] = f"it is longer than the `max_length` of {constraints.max_length}"
        elif not constraints.intercept and any(map(constant_part, formulas)):
            entry["refused"] = "it has a constant term, which `intercept` forbids"
        elif not all(front.constraints.allow(each) for front, each in zip(self._fronts, formulas, strict=True)):
            entry["refused"] = "its units do not agree"
        return entry

    def _text(self, formula: Sum) -> str:
        return stored_text(to_expression([formula], len(self._task.features), {**FUNCTIONS, **self._functions}))

    def columns(self) -> dict[str, Any]:
        choices = self._choices()
        entries = [self._entry(choice) for choice in choices]
        front = selected_front(entries, self._select)
        chosen = next(entry for entry in front if entry["selected"])
        choice = choices[[entry["expression"] for entry in entries].index(chosen["expression"])]
        expression, pairs = self.expression(choice), zip(choice, self._fronts, strict=True)
        nodes = len(expression.operations())
        noise = np.random.RandomState(self._seed).standard_normal((1000, expression.inputs))
        errors = [constants_and_uncertainty(each.formula, own, self._task, self._text) for each, own in pairs]
        extra: dict[str, Any] = {"front": front, "constants": [each for constants, _ in errors for each in constants]}
        if all(stored for _, stored in errors):
            extra["uncertainty"] = [stored for _, stored in errors]
        if len(choice) == 1 and (rounded := self._fronts[0].round_reading(choice[0].formula)):
            extra["rounded"] = self._text(rounded)
        if self._starts:
            extra["starts"] = [self._start(number) for number in range(self._starts)]
        extra |= {key: value for key, value in chosen.items() if key.endswith("_accuracy")}
        extra |= {"digits": max(entry["digits"] for entry in front)} | stored_names(self._task)
        if own := [function.name for function in expression.functions() if function.scalar]:
            extra["plugin_functions"] = own
        return {key: chosen[key] for key in ("length", "train_r2", "test_r2", "expression", "loss")} | {
            "active_nodes": nodes,
            "active_positions": list(range(nodes)),
            "reuse": reuse(expression, np.concatenate([self._split[0].x[:_ENOUGH_ROWS], noise])),
            "features": self._task.features,
            "genome": stored_genome(expression),
            "extra": extra,
        }


def selected_front(entries: Sequence[dict[str, Any]], select: str) -> list[dict[str, Any]]:
    """The selected formula, marked, among those that are each more accurate than all shorter ones."""
    key = "description" if select == "simplest" else "loss"
    chosen = min(entries, key=lambda entry: (entry["loss"] == math.inf, entry[key], entry["length"]))
    others = [
        entry
        for entry in entries
        if entry["length"] > chosen["length"]
        or (entry["length"] < chosen["length"] and entry["loss"] > chosen["loss"])
        or (entry["length"] == chosen["length"] == 2 and entry["loss"] < chosen["loss"])
    ]
    front = pareto_front(  # A selected constant is as long as a line, and stays beside it.
        [chosen, *(entry for entry in others if entry["loss"] < math.inf)],
        lambda entry: (entry["length"] - 0.5 * (entry is chosen), entry["loss"]),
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

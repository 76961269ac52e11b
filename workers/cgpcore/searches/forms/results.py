"""What a fitted form reports. Its `expression` has numbers, as any formula's; `extra.form` keeps the names."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from cgpcore.compiler.arrays import Array
from cgpcore.expressions.expression import Expression
from cgpcore.expressions.notation import stored_text
from cgpcore.formulas.losses import PRECISE, Sample
from cgpcore.formulas.uncertainty import SHIFT
from cgpcore.objectives.formulas.scores import reuse
from cgpcore.searches.forms.estimation import Estimate, Training
from cgpcore.searches.forms.reading import Template
from cgpcore.searches.laws.results import digits_needed, stored_genome, stored_names
from cgpcore.tasks.dataset import Rows

_ROWS_FOR_REUSE = 1000


def mean_loss(training: Training, fitted: Array) -> float:
    weights = np.ones(len(fitted)) if training.weights is None else training.weights / training.weights.mean()
    return Sample(training.x.T, training.y, weights, "squared" if training.loss == "auto" else training.loss).mean_loss(
        fitted
    )


def is_exact(training: Training, fitted: Array) -> bool:
    """Whether it leaves no more than writing the rows with ten digits would."""
    return bool(np.mean((training.y - fitted) ** 2) <= 10 * PRECISE * np.mean(training.y**2))


def _expression(estimate: Estimate) -> Expression:
    features = len(estimate.training.task.features)
    return estimate.problem.form.over_features(features, estimate.problem.places, estimate.parameters)


def _r_squared(expression: Expression, rows: Rows) -> float | None:
    if not len(rows.y) or not rows.y.var():
        return None
    return float(1 - np.mean((expression.values(rows.x) - rows.y) ** 2) / rows.y.var())


def entry_of(estimate: Estimate, template: Template, parts: Sequence[str], seed: int) -> dict[str, Any]:
    """For the front."""
    task, form, expression = estimate.training.task, estimate.problem.form, _expression(estimate)
    train, test = task.split(seed)
    return {
        "length": sum(form.expression.occurrences()) + 1,
        "train_r2": _r_squared(expression, train),
        "test_r2": _r_squared(expression, test),
        "expression": stored_text(expression),
        "loss": mean_loss(estimate.training, estimate.fitted),
        "description": estimate.nats,
        "digits": digits_needed(expression, train),
        "form": {
            "text": form.text,
            "template": template.text,
            "parts": list(parts),
            "expression": stored_text(form.expression),
            "variables": list(form.variables),
            "constants": list(form.constants),
            "group": task.group,
            "groups": list(task.groups),
            "values": estimate.values.tolist(),
            "shared": estimate.shared.tolist(),
        },
    }


def _constants(estimate: Estimate) -> list[dict[str, Any]]:
    """One for each parameter. One that lies at a bound has no error, and the others' assume that it is right."""
    problem, groups = estimate.problem, estimate.training.task.groups
    errors, constants = np.where(estimate.unbounded, np.nan, estimate.errors).tolist(), []
    for parameter, (constant, value) in enumerate(zip(problem.constant_of, estimate.parameters.tolist(), strict=True)):
        error = None if math.isnan(errors[parameter]) else errors[parameter]
        entry = {"name": problem.form.constants[constant], "value": value, "standard_error": error}
        if not estimate.shared[constant]:
            entry["group"] = groups[parameter - problem.places[0, constant]]
        marks = {"at_bound": estimate.is_held, "unbounded": estimate.unbounded}
        constants.append(entry | {mark: True for mark, marked in marks.items() if marked[parameter]})
    return constants


def _among_all(estimate: Estimate, matrix: Array) -> Array:
    """From the parameters that are not held to all of them."""
    free, full = np.flatnonzero(~estimate.is_held), np.zeros((len(estimate.parameters),) * 2)
    full[np.ix_(free, free)] = np.nan_to_num(matrix)
    return full


def _shifted(estimate: Estimate) -> list[str]:
    """A row's interval needs only the covariance within its group, so one expression shifts all groups at once."""
    problem, covariance = estimate.problem, _among_all(estimate, estimate.uncertainty.covariance)
    blocks = covariance[problem.places[:, :, None], problem.places[:, None, :]]
    errors = np.sqrt(np.abs(blocks.diagonal(axis1=1, axis2=2)))[:, :, None] + 1e-150
    sizes, directions = np.linalg.eigh(blocks / errors / errors.transpose(0, 2, 1))
    shifts = (SHIFT * errors * directions * np.sqrt(sizes.clip(0))[:, None]).transpose(2, 0, 1)
    own, features = problem.sharing(np.zeros(len(shifts), bool)), len(estimate.training.task.features)
    return [
        stored_text(own.form.over_features(features, own.places, own.packed(estimate.values + each))) for each in shifts
    ]


def _uncertainty(estimate: Estimate) -> dict[str, Any]:
    """Its `correlations` and `confounded` number the entries of `extra.constants`."""
    rows, found, free = estimate.training, estimate.uncertainty, np.flatnonzero(~estimate.is_held)
    numbers = rows.places if rows.task.row_numbers is None else rows.task.row_numbers[rows.places]
    correlations = _among_all(estimate, found.correlations).round(8)
    np.fill_diagonal(correlations, 1.0)
    confounded = [free[each].tolist() for each in found.confounded]
    stored = found.stored(_shifted(estimate), numbers) | {
        "correlations": correlations.tolist(),
        "confounded": confounded,
    }
    ranges = np.column_stack([rows.x.min(axis=0), rows.x.max(axis=0)]).tolist()
    return stored | {"ranges": ranges, "ignores_dependence": found is not estimate.careful_uncertainty}


def columns(estimate: Estimate, front: Sequence[dict[str, Any]], seed: int) -> dict[str, Any]:
    """Of the run's record. `estimate` is that of the front's selected entry."""
    rows, chosen = estimate.training, next(entry for entry in front if entry["selected"])
    expression = _expression(estimate)
    nodes, noise = (
        len(expression.operations()),
        np.random.RandomState(seed).standard_normal((_ROWS_FOR_REUSE, expression.inputs)),
    )
    extra = {
        "front": front,
        "form": chosen["form"],
        "constants": _constants(estimate),
        "uncertainty": [_uncertainty(estimate)],
    }
    extra |= {"digits": max(entry["digits"] for entry in front)} | stored_names(rows.task)
    if own := [function.name for function in expression.functions() if function.scalar]:
        extra["plugin_functions"] = own
    return {key: chosen[key] for key in ("length", "train_r2", "test_r2", "expression", "loss")} | {
        "solved": is_exact(rows, estimate.fitted),
        "active_nodes": nodes,
        "active_positions": list(range(nodes)),
        "reuse": reuse(expression, np.concatenate([rows.x[:_ROWS_FOR_REUSE], noise])),
        "features": rows.task.features,
        "genome": stored_genome(expression),
        "extra": extra,
    }

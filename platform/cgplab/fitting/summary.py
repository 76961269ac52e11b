"""What `cgplab fit` prints of a formula."""

import json
import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from cgpcore.expressions.parsing import parse
from cgpcore.formulas.units import Units
from cgpcore.tasks.dataset import Dataset
from cgplab.fitting.cautions import cautions
from cgplab.fitting.names import counted_names
from cgplab.fitting.noise_lines import noise_lines
from cgplab.models.export.names import printable
from cgplab.models.export.readable import quoted
from cgplab.models.printing import published, reused
from cgplab.reporting.notation import counted

_R2_DECIMALS = 6
_WORTH_SHOWING = 0.9
_ACCURACIES = {"train_accuracy": "training", "test_accuracy": "test"}
_NO_UNITS_OF_CONSTANTS = "Constants have no units, so a formula or a start like x / (K + x) is ruled out if x has one."


def what_was_read(task: Dataset) -> str:
    rows, training = len(task.rows.y), task.training_size
    testing = rows - training if task.test_rows is None else len(task.test_rows.y)
    about = "about " * (task.split_conditions is not None and bool(np.ptp(np.bincount(task.split_conditions))))
    lines = [f"Read {training + testing:,} rows: {about}{training:,} to train on and {testing:,} to test on"]
    lines.append(counted_names(task.features, "feature"))
    lines.append(counted_names(task.targets, "target") if task.targets else f"target: {printable(task.target)}")
    if task.classes:
        lines.append(f"{len(task.classes)} classes: {', '.join(map(printable, task.classes))}")
    return "\n  ".join([*lines, *map(printable, task.notes), *_notes_on_split(task), *_notes_on_units(task)])


def _notes_on_split(task: Dataset) -> list[str]:
    notes = []
    if task.split_conditions is not None:
        count = task.split_conditions.max() + 1
        notes.append(f"The rows repeat {count:,} conditions, and a condition's rows stay on one side of the split.")
    if task.split_series is not None:
        notes.append("The noise seems correlated along the rows, so the test rows are blocks of neighbours.")
    return notes


def _notes_on_units(task: Dataset) -> list[str]:
    if task.units is None:
        return []
    features, targets = np.split(task.units, [len(task.features)])
    return [_NO_UNITS_OF_CONSTANTS] + [
        f"No product of the features has the unit of {printable(name)}, so a constant in front makes it up."
        for name, unit in zip(task.targets or [task.target], targets, strict=True)
        if Units(features, unit).needs_constant
    ]


def r2_text(value: float | None) -> str:
    if value is None or not math.isfinite(value):
        return "none" if value is None else "not finite"
    return f"{value:.{_R2_DECIMALS}f}" if value > -100 else f"{value:.2e}"


def scores_line(entry: Mapping[str, Any]) -> str:
    return f"Training R² {r2_text(entry['train_r2'])}, test R² {r2_text(entry['test_r2'])}, length {entry['length']}"


def _formulas(entry: Mapping[str, Any], features: Sequence[str]) -> list[str]:
    if "form" in entry:
        return [printable(entry["form"]["text"])]
    return published(parse(entry["expression"], len(features)), features, entry["digits"])


def front_lines(front: Sequence[Mapping[str, Any]], features: Sequence[str]) -> list[str]:
    """The selected and the last formula, and each that saves a tenth of the loss of the one shown before it."""
    row = "{} {:>5}  {:>6}  {:>11}  {:>10}  {}".format
    lines, loss = (
        ["Accuracy against length", row(" ", "entry", "length", "training R²", "test R²", "formula")],
        math.inf,
    )
    for place, entry in enumerate(front):
        if entry["selected"] or entry is front[-1] or entry["loss"] < _WORTH_SHOWING * loss:
            scores = place, entry["length"], r2_text(entry["train_r2"]), r2_text(entry["test_r2"])
            lines.append(row("*" if entry["selected"] else " ", *scores, "; ".join(_formulas(entry, features))))
            loss = entry["loss"]
    return lines


def constant_lines(constants: Sequence[Mapping[str, Any]], digits: int, formulas: str) -> list[str]:
    """With the digits and the order that they have in the printed formulas, where a minus between terms is no sign."""
    pairs = [(f"{abs(each['value']):.{digits}g}", each["standard_error"]) for each in constants]
    pairs.sort(key=lambda pair: formulas.find(pair[0]))
    pairs = [("-" * (f"-{value}" in formulas) + value, error) for value, error in pairs]
    lines = [f"  {value} ± {'unknown' if error is None else f'{error:.2g}'}" for value, error in pairs]
    return ["", "Fitted constants, with their standard errors", *lines] if lines else []


def _starts(starts: Sequence[Mapping[str, Any]], features: Sequence[str]) -> list[str]:
    lines = []
    for number, start in enumerate(starts, 1):
        lines += ["", f"Start {number}" if len(starts) > 1 else "The start"]
        if "expression" in start:
            scores = scores_line(start)
            lines += [f"  {'; '.join(_formulas(start, features))}", f"  {scores}"]
        lines += [f"  It cannot be the result, because {start['refused']}."] if "refused" in start else []
    return lines


def summary(record: Mapping[str, Any], task: Dataset, shows_starts: bool = True) -> str:
    extra, features = json.loads(record["extra"]), task.features
    selected = next(entry for entry in extra["front"] if entry["selected"])
    names = [printable(name) if task.classes else quoted(name) for name in extra.get("outputs", [task.target])]
    formulas = _formulas(selected, features)
    lines = [f"{name} = {formula}" for name, formula in zip(names, formulas, strict=True)]
    lines += [
        "",
        scores_line(record),
    ]
    if task.classes:
        shares = [f"{extra[key]:.1%} of the {rows} rows" for key, rows in _ACCURACIES.items() if key in extra]
        lines.append(f"Right on {' and '.join(shares)}")
    lines += noise_lines(extra, task) if not record["solved"] or task.sigmas is not None else []
    loss = json.loads(record["params"])["loss"]
    lines += [f"Warning: {printable(caution)}" for caution in cautions(task, record, extra, loss)]
    lines += constant_lines(extra["constants"], selected["digits"], " ".join(formulas))
    if "rounded" in extra:
        [rounded] = _formulas(selected | {"expression": extra["rounded"]}, features)
        lines += ["", "The rows also allow round numbers for the measured constants", f"  {names[0]} = {rounded}"]
    if repeats := reused(parse(record["expression"], len(features)), features, selected["digits"]):
        lines += ["", "Re-used subexpressions", *(f"  {count} × {text}" for text, count in repeats)]
    lines += _starts(extra.get("starts", []), features) if shows_starts else []
    lines += ["", *front_lines(extra["front"], features)]
    return "\n".join([*lines, "", f"{counted(record['evaluations'], 'evaluation')} in {record['seconds']:.1f} s"])

"""What `cgplab fit` prints of a system of rates."""

import json
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from cgpcore.dynamics.series import MOST_ROWS, check_series, split_in_time, state_names, variable_names
from cgpcore.expressions.parsing import parse
from cgpcore.runs.settings import SettingError
from cgpcore.tasks.dataset import Dataset
from cgplab.errors import InputError
from cgplab.fitting.names import counted_names
from cgplab.fitting.summary import constant_lines, r2_text, scores_line
from cgplab.models.export.names import printable
from cgplab.models.printing import published
from cgplab.reporting.notation import counted

_FAR_WORSE = 3.0
"""The ratio of the forecast's error to the fit's from which it is warned of."""


def what_was_read(task: Dataset) -> str:
    try:
        check_series(task)
    except SettingError as error:
        raise InputError(f"--{error.name}: {error.reason}") from None
    (train, test, goes_on), states = split_in_time(task), state_names(task)
    series = f" in {len(train.firsts)} series" * (len(train.firsts) > 1)
    first, last = ("the first ", "the last ") if goes_on and len(test) else ("", "")
    split = f"{first}{len(train):,} to train on and {last}{len(test):,} to test on"
    lines = [
        f"Read {len(train) + len(test):,} rows{series}: {split}",
        f"time: {printable(str(task.time))}",
        counted_names(states, "state"),
    ]
    if inputs := variable_names(task)[len(states) : -1]:
        lines.append(counted_names(inputs, "input"))
    if unused := len(task.rows.y) - len(train) - len(test) * goes_on:
        lines.append(
            f"Left out {unused:,} rows, which have no weight or lie between the {MOST_ROWS:,} that are trained on."
        )
    return "\n  ".join([*lines, *map(printable, task.notes)])


def equations(entry: Mapping[str, Any], features: Sequence[str], outputs: Sequence[str], digits: int) -> list[str]:
    formulas = published(parse(entry["expression"], len(features)), features, digits)
    return [f"{printable(name)} = {formula}" for name, formula in zip(outputs, formulas, strict=True)]


def rates_cautions(task: Dataset, result: Mapping[str, Any], extra: Mapping[str, Any]) -> Iterator[str]:
    """What a user should know before trusting the rates. `result` has the columns of a run's record."""
    facts = extra["rates"]
    if result["length"] == len(state_names(task)):
        yield "No rates describe the series better than noise or a random walk does."
        return
    if (pieces := len(facts["piece_rows"])) > facts["series"]:
        yield (
            f"No single simulation follows a whole series, so it was fitted in {pieces} pieces with their own "
            "starts. The system may be chaotic or disturbed, or these rates may be wrong or lack a state."
        )
    # A test file starts from a noisy row, and rows with other weights have errors of other sizes.
    is_comparable = task.test_rows is None and task.weights is None
    if result["test_r2"] is not None and not math.isfinite(result["test_r2"]):
        yield "The simulation blows up or leaves its domain on the test rows; a shorter system may be safer."
    elif is_comparable and not result["solved"] and (facts["test_error_ratio"] or 0) > _FAR_WORSE:
        yield f"The forecast of the test rows errs {facts['test_error_ratio']:.3g} times as much as the fit."
    if any(constant["standard_error"] is None for constant in extra["constants"]):
        yield "The series do not determine the constants whose errors are unknown."


def _noise(facts: Mapping[str, Any]) -> list[str]:
    each = zip(facts["states"], facts["errors"], facts["noise"], strict=True)
    errors = ", ".join(f"{printable(name)} {error:.3g} ({noise} noise)" for name, error, noise in each)
    lines = [f"Root mean square error of the simulation: {errors}"]
    if (ratio := facts["test_error_ratio"]) is not None:
        lines.append(f"On the test rows, which are forecast, the error is {ratio:.3g} times as large.")
    if (share := facts["independent_share"]) < 1:
        lines.append(
            f"The residuals are correlated in time, so the rows count as {share:.0%} as many independent ones."
        )
    return lines


def _named(constants: Sequence[Mapping[str, Any]]) -> list[str]:
    errors = ("unknown" if (error := each["standard_error"]) is None else f"{error:.2g}" for each in constants)
    lines = (f"  {each['name']} = {each['value']:.6g} ± {error}" for each, error in zip(constants, errors, strict=True))
    return ["", "Fitted constants, with their standard errors", *lines]


def _front(front: Sequence[Mapping[str, Any]], features: Sequence[str]) -> list[str]:
    """The selected system, and the few next to it."""
    row, at = "{} {:>6}  {:>6}  {:>11}  {:>10}  {}".format, [entry["selected"] for entry in front].index(True)
    lines = ["", "Accuracy against length", row(" ", "length", "pieces", "training R²", "test R²", "rates")]
    for entry in front[max(0, at - 4) : at + 3]:
        rates = "; ".join(published(parse(entry["expression"], len(features)), features, 3))
        scores = entry["length"], entry["pieces"], r2_text(entry["train_r2"]), r2_text(entry["test_r2"])
        lines.append(row("*" if entry["selected"] else " ", *scores, rates))
    return lines if len(front) > 1 else []


def summary(record: Mapping[str, Any], task: Dataset) -> str:
    extra, features = json.loads(record["extra"]), variable_names(task)
    lines = equations(record, features, extra["outputs"], extra["digits"])
    if written := extra["rates"].get("form"):
        lines = [printable(f"{name} = {rate}") for name, rate in zip(extra["outputs"], written, strict=True)]
        constants = _named(extra["constants"]) if extra["constants"] else []
    else:
        constants = constant_lines(extra["constants"], extra["digits"], " ".join(lines))
    lines += [
        "",
        scores_line(record),
    ]
    lines += [*_noise(extra["rates"]), *(f"Warning: {caution}" for caution in rates_cautions(task, record, extra))]
    lines += [*constants, *_front(extra["front"], features)]
    return "\n".join([*lines, "", f"{counted(record['evaluations'], 'evaluation')} in {record['seconds']:.1f} s"])

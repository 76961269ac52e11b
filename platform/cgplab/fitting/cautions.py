"""What a user should know before trusting a formula. The command prints it, and the estimators warn of it."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from cgpcore.tasks.dataset import Dataset

_DECADES = 3
_ROWS_A_CONSTANT = 4


def _decades(y: Any) -> float:
    """Between the sizes of all but the most extreme values, if they are of one sign."""
    if not ((y > 0).all() or (y < 0).all()):
        return 0.0
    low, high = np.quantile(np.log10(np.abs(y)), [0.05, 0.95])
    return float(high - low)


def cautions(task: Dataset, result: Mapping[str, Any], extra: Mapping[str, Any], loss: str) -> Iterator[str]:
    """`result` has the columns of a run's record."""
    train, test = result["train_r2"], result["test_r2"]
    if test is not None and not math.isfinite(test):
        yield "The formula is undefined on some test rows; a shorter one may be safer."
    elif test is not None and train is not None and "x" in result["expression"] and 1 - test > 2 * (1 - train) + 0.05:
        yield "The formula does far worse on the test rows, so it may be overfitted; prefer a shorter one."
    elif not result["solved"] and task.training_size < _ROWS_A_CONSTANT * len(extra["constants"]) / (
        len(task.targets) or 1
    ):
        yield f"{len(extra['constants'])} constants were fitted to {task.training_size} rows, so it may be overfitted."
    # A few constants can fit the few largest values exactly, and that counts as solved.
    is_law = result["solved"] and len(extra["constants"]) <= 1
    if is_law or loss in ("log", "relative") or task.weights is not None:
        return
    columns = task.rows.y.reshape(len(task.rows.y), -1).T
    are_relative = [each["relative"] for each in extra.get("uncertainty", [])] or [False] * len(columns)
    for name, y, is_relative in zip(task.targets or [task.target], columns, are_relative, strict=False):
        if not is_relative and (decades := _decades(y)) >= _DECADES:
            yield (
                f"The target {name!r} spans {decades:.0f} decades, so its largest values decide the fit and its R²; "
                "give `loss` as log to fit all of them."
            )

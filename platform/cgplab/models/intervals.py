"""Prediction intervals of a saved formula, from what its fit stored in `extra["uncertainty"]`."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from cgpcore.compiler.arrays import Array
from cgpcore.expressions.expression import Expression, ExpressionError
from cgpcore.expressions.parsing import parse
from cgpcore.expressions.protected import STORED_FUNCTIONS
from cgpcore.formulas.intervals import half_widths, outside_range
from cgpcore.runs.settings import is_number
from cgplab.errors import InputError
from cgplab.readers.tables.columns import Table

_ROWS_LISTED = 20


@contextmanager
def reading_uncertainty() -> Iterator[None]:
    try:
        yield
    except (TypeError, KeyError, IndexError, ValueError, ArithmeticError, ExpressionError):
        raise InputError("the model is damaged: its uncertainty cannot be read") from None


def has_intervals(uncertainty: Any) -> bool:
    """A fit with as many constants as rows has no scatter."""
    with reading_uncertainty():
        return bool(uncertainty) and all(each["scatter"] is not None for each in uncertainty)


def check_interval(level: Any, has_errors: bool) -> None:
    if not is_number(level) or not 0 < level < 1:
        raise InputError(f"interval: expected a probability between 0 and 1, such as 0.95, not {level!r}")
    if not has_errors:
        raise InputError(
            "interval: the model has no errors to give one from. They are stored by `fit` for a target of numbers, "
            "with more rows than constants; fit an older model again with --resume"
        )


def interval(uncertainty: Any, expression: Expression, x: Array, level: float) -> tuple[Array, Array]:
    """The lower and the upper ends, each rows × outputs, between which a new measurement lies with this probability."""
    check_interval(level, has_intervals(uncertainty))
    functions = {**STORED_FUNCTIONS, **{function.name: function for function in expression.functions()}}
    values = expression.outputs(x)

    def widths_of(output: int) -> Array:
        def evaluate(text: str) -> Array:
            shifted = parse(text, expression.inputs, functions).outputs(x)
            return shifted[:, output if shifted.shape[1] > 1 else 0]

        return half_widths(uncertainty[output], values[:, output], evaluate, level)

    with reading_uncertainty(), np.errstate(all="ignore"):
        widths = np.column_stack([widths_of(output) for output in range(values.shape[1])])
        return values - widths, values + widths


def beyond_fitted_range(uncertainty: Any, expression: Expression, x: Array) -> Array:
    """Rows × features: whether the formula uses the feature, and its value is outside those of the training rows."""
    with reading_uncertainty():
        return outside_range(uncertainty[0], x) & np.isin(np.arange(x.shape[1]), expression.used_inputs())


def notes_on_range(beyond: Array, features: Sequence[str], table: Table) -> Iterator[str]:
    if count := int(beyond.any(axis=1).sum()):
        lie = "lies" if count == 1 else "lie"
        yield f"{count:,} of {len(beyond):,} rows {lie} outside the fitted range, where the formula may not hold"
    for name, is_beyond in zip(features, beyond.T, strict=True):
        if len(rows := table.cells.index[is_beyond]):
            listed = ", ".join(map(str, rows[:_ROWS_LISTED])) + ", …" * (len(rows) > _ROWS_LISTED)
            yield f"  {name!r} on {table.row_word} {listed}"

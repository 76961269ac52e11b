"""A saved system of rates on the rows of another file: it is integrated from the first row of each series."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from cgpcore.compiler.arrays import Array
from cgpcore.dynamics.intervals import UncertainRates
from cgpcore.dynamics.series import Series, time_order
from cgpcore.dynamics.simulator import trajectories
from cgpcore.expressions.expression import Expression, ExpressionError
from cgpcore.expressions.parsing import parse
from cgpcore.formulas.intervals import outside_range
from cgpcore.runs.settings import SettingError
from cgpcore.tasks.dataset import ColumnReading
from cgplab.errors import InputError
from cgplab.models.intervals import check_interval, notes_on_range, reading_uncertainty
from cgplab.models.model import Solution
from cgplab.readers.tables.columns import Table
from cgplab.readers.tables.new_rows import columns_of, read_features


def _sizes(solution: Solution) -> Array:
    try:
        sizes = np.array(solution.extra["rates"]["sizes"], float)
        if sizes.shape == (len(solution.expression.roots),) and len(sizes) < len(solution.features):
            return sizes
    except (TypeError, KeyError, ValueError):
        pass
    raise InputError("the model is damaged: it does not say what its rates are of")


def uncertain_rates(expression: Expression, facts: Mapping[str, Any], level: Any) -> UncertainRates:
    """From a result's `extra["rates"]`, once it is known that an interval of this level can be given."""
    check_interval(level, "uncertainty" in facts)
    with reading_uncertainty():
        stored, states = facts["uncertainty"], len(expression.roots)
        shifted = [parse(text, expression.inputs) for text in stored["shifted"]]
        if any(len(each.roots) != states for each in shifted):
            raise ValueError
        arrays = (facts["sizes"], stored["least_scatter"], stored["relative_scatter"])
        sizes, least, relative = (np.array(each, float).reshape(states) for each in arrays)
        return UncertainRates(expression, shifted, sizes, least, relative, max(1.0, stored["degrees_of_freedom"]))


def beyond_fitted_states(facts: Mapping[str, Any], states: Array, inputs: Array) -> Array:
    """Rows × the states and the inputs but the time: whether the value is outside those of the training rows."""
    with reading_uncertainty():
        return outside_range(facts["uncertainty"], np.column_stack([states, inputs[:, :-1]]))


def _groups(table: Table, fitted: Any) -> tuple[Array, list[str]]:
    """Each row's group, and their names. They need not be those that were fitted, and one series needs no column."""
    if not isinstance(fitted, str) or fitted.casefold() not in map(str.casefold, table.names):
        return np.zeros(len(table.cells), int), []
    cells = table[table.find(fitted, "to group by")]
    if (cells.text == "").any():
        raise InputError(f"{table.path}: the group {fitted!r} is missing on {(cells.text == '').sum():,} of the rows")
    _, firsts, numbers = np.unique(cells.folded.to_numpy(str), return_index=True, return_inverse=True)
    return numbers, cells.text.iloc[firsts].tolist()


def _columns(
    solution: Solution, table: Table, categories: Mapping[str, tuple[str, ...]], readings: Mapping[str, ColumnReading]
) -> tuple[Array, list[str]]:
    """Rows × features, with 0 for an input that no rate uses; and notes on how they were read."""
    features, states = solution.features, len(solution.expression.roots)
    used = sorted({*range(states), *solution.expression.used_inputs(), len(features) - 1})
    names = [features[i] for i in used]
    purposes = dict.fromkeys(features[:states], "to start from") | {features[-1]: "to be the time"}

    def find(column: str) -> str:
        return table.find(column, purposes.get(column, "for the rates"), columns_of(names, categories))

    x = np.zeros((len(table.cells), len(features)))
    x[:, used], notes = read_features(table, names, find, categories, readings)
    return x, notes


def integrated(
    solution: Solution,
    table: Table,
    categories: Mapping[str, tuple[str, ...]],
    readings: Mapping[str, ColumnReading],
    note: Callable[[str], None],
    level: float | None,
) -> Array:
    """Rows × states, in the file's order. A series starts on its earliest row, and only that row needs the states.

    With a `level`, a last axis has the value and the lower and upper ends of its interval.
    """
    sizes, features = _sizes(solution), solution.features
    (x, notes), (groups, names) = (
        _columns(solution, table, categories, readings),
        _groups(table, solution.extra["rates"].get("group")),
    )
    for name, values in zip(features[len(sizes) :], x.T[len(sizes) :], strict=True):
        if missing := int(np.isnan(values).sum()):
            raise InputError(f"{table.path}: {name!r} is missing on {missing:,} of the rows, and each row needs it")
    try:
        order = time_order(x[:, -1], groups, features[-1], names)
    except SettingError as error:
        raise InputError(f"{table.path}: {error.reason.partition(';')[0]}; a series has each time once") from None
    series = Series(x[:, : len(sizes)], x[:, len(sizes) :], groups).rows(order)
    series = Series(series.states, np.ascontiguousarray(series.inputs), series.groups)

    def place(row: int) -> str:
        return f"{features[-1]} = {series.times[row]:g}" + (f" in {names[series.groups[row]]!r}" if names else "")

    for number, state in np.argwhere(np.isnan(series.states[series.firsts])):
        raise InputError(
            f"{table.path}: {features[state]!r} is missing on the first row, {place(series.firsts[number])}"
        )
    try:
        states = trajectories(solution.expression, series, series.states[series.firsts], sizes)
    except ExpressionError as error:
        raise InputError(f"the model is damaged: {error}") from None
    if len(failed := np.flatnonzero(np.isnan(states).any(axis=1))):
        notes.append(
            f"{len(failed):,} of {len(states):,} results are not finite: before {place(failed[0])} the system "
            "blows up, leaves its domain or is too stiff to follow; try a shorter --length"
        )
    if level is not None:
        facts = solution.extra["rates"]
        uncertain, parts = uncertain_rates(solution.expression, facts, level), [*map(series.rows, series.slices)]
        widths = np.vstack([uncertain.half_widths(each, each.states[0], each.rows(slice(1)), level) for each in parts])
        beyond = beyond_fitted_states(facts, states, series.inputs)[np.argsort(order)]
        notes += notes_on_range(beyond, features[:-1], table)
        states = np.stack([states, states - widths, states + widths], axis=2)
    if notes:
        note("\n".join(notes))
    return states[np.argsort(order)]

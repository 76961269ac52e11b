"""A saved system of rates on the rows of another file: it is integrated from the first row of each series."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from cgpcore.compiler.arrays import Array
from cgpcore.dynamics.series import Series, time_order
from cgpcore.dynamics.simulator import trajectories
from cgpcore.expressions.expression import ExpressionError
from cgpcore.runs.settings import SettingError
from cgpcore.tasks.dataset import ColumnReading
from cgplab.errors import InputError
from cgplab.models.model import Solution
from cgplab.readers.tables.cells import encoded_names
from cgplab.readers.tables.columns import Table
from cgplab.readers.tables.new_rows import read_as_fitted


def _sizes(solution: Solution) -> Array:
    try:
        sizes = np.array(solution.extra["rates"]["sizes"], float)
        if sizes.shape == (len(solution.expression.roots),) and len(sizes) < len(solution.features):
            return sizes
    except (TypeError, KeyError, ValueError):
        pass
    raise InputError("the model is damaged: it does not say what its rates are of")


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
    encoded = {name: column for column, values in categories.items() for name in encoded_names(column, values)}
    needed = list(dict.fromkeys(encoded.get(features[i], features[i]) for i in used))
    purposes = dict.fromkeys(features[:states], "to start from") | {features[-1]: "to be the time"}
    found = {table.find(column, purposes.get(column, "for the rates"), needed): column for column in needed}
    read, notes = read_as_fitted(table, found, categories, readings)
    names = [
        name for each in needed for name in (encoded_names(each, categories[each]) if each in categories else [each])
    ]
    x = np.zeros((len(table.cells), len(features)))
    x[:, used] = read[:, [names.index(features[i]) for i in used]]
    return x, notes


def integrated(
    solution: Solution,
    table: Table,
    categories: Mapping[str, tuple[str, ...]],
    readings: Mapping[str, ColumnReading],
    note: Callable[[str], None],
) -> Array:
    """Rows × states, in the file's order. A series starts on its earliest row, and only that row needs the states."""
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
    if notes:
        note("\n".join(notes))
    return states[np.argsort(order)]

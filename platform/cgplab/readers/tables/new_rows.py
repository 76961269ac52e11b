"""Rows to test on or to predict for, read as the columns of the fitted table were."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from cgpcore.compiler.arrays import Array
from cgpcore.tasks.dataset import ColumnReading
from cgplab.errors import InputError
from cgplab.readers.tables.cells import encoded_names
from cgplab.readers.tables.columns import Table
from cgplab.readers.tables.missing_codes import find_new_codes, spelled
from cgplab.readers.tables.units import are_same


def _check_unit(table: Table, name: str, fitted: str) -> None:
    """Plain numbers are taken to be in the fitted column's unit, and another unit is refused."""
    cells, unit = table[name], table.unit_of(name)
    place = f"{table.path}: the column {name!r}"
    if unit and fitted and not are_same(unit, fitted):
        raise InputError(f"{place} is in {unit}, and the fitted one was in {fitted}; convert it to {fitted}")
    if cells.unit and not fitted:
        raise InputError(f"{place} is in {unit}, and the fitted one had no unit; write plain numbers on its scale")
    if fitted == "%" and not unit:
        sizes = np.abs(cells.values[~np.isnan(cells.values)])
        if (sizes <= 1).all() and (sizes % 1).any():
            raise InputError(f"{place} may hold shares or percentages, and the fitted one was in %; write it as in 5%")


def read_as_fitted(
    table: Table,
    fitted_names: Mapping[str, str],
    categories: Mapping[str, tuple[str, ...]],
    readings: Mapping[str, ColumnReading],
) -> tuple[Array, list[str]]:
    """The values of the columns that `fitted_names` maps to the fitted table's, and notes on how they were read."""
    for name, fitted in fitted_names.items():
        reading = readings.get(fitted, ColumnReading())
        codes = reading.missing if table.missing is None else table.missing
        table.read_again(name, stated=codes)
        if reading.span and table.missing is None and (found := find_new_codes(table[name].values, *reading.span)):
            table.read_again(name, stated=(*codes, *map(spelled, found)))
        if fitted not in categories:
            _check_unit(table, name, reading.unit)
    known = {name: categories[fitted] for name, fitted in fitted_names.items() if fitted in categories}
    return table.numbers(list(fitted_names), known), table.notes_on_codes(list(fitted_names))


def columns_of(features: Sequence[str], categories: Mapping[str, tuple[str, ...]]) -> list[str]:
    """The fitted table's columns that these features come from. A column's indicators all give that column."""
    encoded = {name: column for column, values in categories.items() for name in encoded_names(column, values)}
    return list(dict.fromkeys(encoded.get(name, name) for name in features))


def read_features(
    table: Table,
    features: Sequence[str],
    find: Callable[[str], str],
    categories: Mapping[str, tuple[str, ...]],
    readings: Mapping[str, ColumnReading],
) -> tuple[Array, list[str]]:
    """Rows × features, and notes on how they were read. `find` gives this table's name for a fitted column."""
    needed = columns_of(features, categories)
    read, notes = read_as_fitted(table, {find(column): column for column in needed}, categories, readings)
    names = [
        name for each in needed for name in (encoded_names(each, categories[each]) if each in categories else [each])
    ]
    return read[:, [names.index(name) for name in features]], notes

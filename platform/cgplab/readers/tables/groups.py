"""The column that divides a table's rows into groups. It may hold words, numbers or dates."""

import re

import numpy as np

from cgpcore.compiler.arrays import Array
from cgplab.errors import InputError
from cgplab.readers.tables.cells import Content
from cgplab.readers.tables.columns import Table
from cgplab.readers.tables.options import MOST_GROUPS


def _in_natural_order(name: str) -> str:
    """So that run2 comes before run10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name.casefold())


def groups_in(table: Table, name: str, rows: Array) -> tuple[str, ...]:
    """The names of the groups on these rows, in order."""
    cells = table[name]
    if cells.content == Content.NUMBERS and not cells.unit and np.isfinite(cells.values[rows]).all():
        groups = tuple(repr(each).removesuffix(".0") for each in np.unique(cells.values[rows]).tolist())
    else:
        groups = tuple(sorted(cells.categories(rows), key=_in_natural_order))
    if len(groups) > MOST_GROUPS:
        raise InputError(
            f"{table.path}: the column {name!r} has {len(groups):,} groups, and the limit is {MOST_GROUPS}"
        )
    return groups

"""A table's cells as they were read, and its columns as numbers. No cell is dropped or retyped without a word."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cgpcore.compiler.arrays import Array
from cgpcore.runs.settings import nearest
from cgplab.errors import InputError
from cgplab.readers.tables.cells import UNCERTAIN, Cells, Content, are_row_numbers, unit_in
from cgplab.readers.tables.numerals import is_number, is_quantity
from cgplab.readers.tables.units import without_brackets

_FAULTS_LISTED = 30


@dataclass(frozen=True)
class Table:
    path: Path
    cells: Any
    """A data frame, indexed by the number that the user sees beside each row."""
    row_word: str = "line"
    decimal: str = "."
    has_header: bool = True
    units: Mapping[str, str] = field(default_factory=dict)
    """By column, from a row under the header."""
    outputs: int = 1
    """How many of the last columns the file itself declares to be targets."""
    notes: tuple[str, ...] = ()
    missing: tuple[str, ...] | None = None
    """The codes for a missing value, if the user stated them."""
    _columns: dict[str, Cells] = field(default_factory=dict, init=False)

    @property
    def names(self) -> list[str]:
        return list(self.cells.columns)

    def find(self, name: str, role: str, among: Sequence[str] = ()) -> str:
        """The column of this name or, unless case tells apart the names that it is `among`, of it in another case."""
        folded = name.strip().casefold()
        alike = [each for each in self.names if each.casefold() == folded]
        if name not in self.names and (len(alike) != 1 or sum(each.casefold() == folded for each in among) > 1):
            raise InputError(f"{self.path}: has no column {name!r} {role}; {nearest(name, self.names[:50])}")
        return name if name in self.names else alike[0]

    def find_all(self, names: Sequence[str], role: str) -> list[str]:
        """Each may be a list with commas, unless a column has exactly that name."""
        known = {each.casefold() for each in self.names}
        listed = [[name] if name.strip().casefold() in known else name.split(",") for name in names]
        return list(
            dict.fromkeys(self.find(name.strip() if len(each) > 1 else name, role) for each in listed for name in each)
        )

    def __getitem__(self, name: str) -> Cells:
        if name not in self._columns:
            self._columns[name] = Cells(self.cells[name], self.decimal, self.missing)
        return self._columns[name]

    def read_again(self, name: str, **how: Any) -> None:
        """Read a column with other values for some fields of `Cells`."""
        self._columns[name] = replace(self[name], **how)

    def unit_of(self, name: str) -> str:
        """The unit in its cells, or else in the row under the header."""
        return self[name].unit or without_brackets(self.units.get(name, ""))

    def notes_on_codes(self, names: Sequence[str]) -> list[str]:
        remedy = "; if it is a real value, give `missing` as none" if self.missing is None else ""
        return [
            f"Took {code} in {name!r} for a missing value, on {count:,} row{'s' * (count > 1)}{remedy}."
            for name in names
            if self[name].content == Content.NUMBERS
            for code, count in self[name].codes.items()
        ]

    def check(self, names: Sequence[str]) -> None:
        """Refuse all cells of these columns that are neither numbers nor missing, at once."""
        strays = {name: np.flatnonzero(~np.isfinite(self[name].values) & ~self[name].missing) for name in names}
        count, each = (
            sum(map(len, strays.values())),
            max(2, _FAULTS_LISTED // max(1, sum(len(rows) > 0 for rows in strays.values()))),
        )
        places = sorted((self.cells.index[i], name) for name, rows in strays.items() for i in rows[:each])
        faults = [f"{self.row_word} {row}, column {name!r}: {self._fault(name, row)}" for row, name in places]
        if count == 1:
            raise InputError(f"{self.path}: {faults[0]}")
        if count:
            more = [f"and {count - len(faults):,} more"] * (count > len(faults))
            raise InputError("\n  ".join([f"{self.path}: {count:,} cells are no numbers:", *faults, *more]))

    def numbers(self, names: Sequence[str], categories: Mapping[str, tuple[str, ...]] | None = None) -> Array:
        """NaN where a value is missing. A column with `categories` becomes their indicators."""
        categories = categories or {}
        self.check([name for name in names if name not in categories])
        columns = [
            self[name].indicators(categories[name]) if name in categories else self[name].values for name in names
        ]
        return np.column_stack(columns) if columns else np.zeros((len(self.cells), 0))

    def _fault(self, name: str, row: int) -> str:
        cell = self.cells.at[row, name]
        text = str(cell).strip()
        if row == self.cells.index[-1] and pd.isna(self.cells.iloc[-1, 1:]).all() and len(self.names) > 1:
            return f"{text[:40]!r} looks like a footer; remove the row"
        if re.fullmatch(UNCERTAIN, text):
            return f"{text[:40]!r} is a value with its uncertainty; put that in a column of its own, as for `sigma`"
        unit, its_unit = self[name].unit, unit_in(text) if is_quantity(text) else ""
        if (its_unit or is_number(text)) and its_unit != unit:
            others = f"are in {unit}" if unit else "have no unit"
            return f"{text!r} is among numbers that {others}; write the whole column in one unit"
        if (its_unit or is_number(text)) and not isinstance(cell, float):
            remedy = "remove thousands marks or give `decimal`"
            return f"{text!r} is no number with {self.decimal!r} as the decimal mark; {remedy}"
        if np.isnan(self[name].values).all():
            return f"{text[:40]!r} is no number; write this column as plain numbers, or `drop` it"
        may_be_header = row == self.cells.index[0] and not self.has_header
        remedy = "give `header` as true if this row holds the names, or " if may_be_header else ""
        return f"{text[:40]!r} is no finite number; {remedy}correct the cell, remove the row, `drop` the column " + (
            "or give it as `missing`"
        )


def named(cells: Any, names: Sequence[str] | None) -> Any:
    """With names, or else `x0, x1, …`, and without empty rows or unnamed columns that are empty or number the rows."""
    blank = cells.isna()
    kept = [i for i in range(cells.shape[1]) if (names and names[i]) or not blank.iloc[:, i].all()]
    if names and kept and not names[kept[0]] and are_row_numbers(Cells(cells.iloc[:, kept[0]].dropna(), ".").values):
        kept.pop(0)  # The index, as pandas and R write it.
    chosen = [names[i] for i in kept] if names else [f"x{i}" for i in range(len(kept))]
    if "" in chosen:
        column = kept[chosen.index("")] + 1
        raise InputError(f"column {column} has no name; name it, or remove it if it numbers the rows")
    if len(set(chosen)) < len(chosen):
        raise InputError(f"two columns are called {max(chosen, key=chosen.count)!r}; rename one")
    return cells.iloc[~blank.all(axis=1).to_numpy(), kept].set_axis(chosen, axis=1)

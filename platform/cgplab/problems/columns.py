"""A table's cells as they were read, and its columns as numbers. No cell is dropped or retyped without a word."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cgpcore.arrays import Array
from cgpcore.settings import nearest
from cgplab.errors import InputError
from cgplab.problems.numerals import is_missing, is_number


@dataclass(frozen=True)
class Table:
    path: Path
    cells: Any
    """A data frame, indexed by the number that the user sees beside each row."""
    row_word: str = "line"
    decimal: str = "."
    has_header: bool = True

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

    def numbers(self, names: Sequence[str]) -> Array:
        values = np.empty((len(self.cells), len(names)))
        for i, name in enumerate(names):
            values[:, i] = self._floats(self.cells[name])
            if (bad := ~np.isfinite(values[:, i])).any():
                row = self.cells.index[bad.argmax()]
                raise InputError(f"{self.path}: {self.row_word} {row}, column {name!r}: {self._fault(name, row, bad)}")
        return values

    def _floats(self, column: Any) -> Any:
        """NaN for a cell that is no number."""
        if column.dtype.kind in "iuf":
            return column.to_numpy(float, na_value=np.nan)
        text = column.astype(str).str.strip().str.replace("−", "-")
        number = f"[-+]?([0-9]+[{self.decimal}]?[0-9]*|[{self.decimal}][0-9]+)([eE][-+]?[0-9]+)?"
        plain = text.where(text.str.fullmatch(number, na=False), "nan")
        return plain.str.replace(",", ".").to_numpy(object).astype(float)

    def _fault(self, name: str, row: int, bad: Array) -> str:
        cell, is_alone = self.cells.at[row, name], bad.sum() == 1
        text = "" if pd.api.types.is_scalar(cell) and pd.isna(cell) else str(cell).strip()
        if is_alone and row == self.cells.index[-1] and pd.isna(self.cells.iloc[-1, -1]):
            return "the last row is missing a value; fill it in, or remove the row if it is a footer or was cut short"
        if is_missing(text):
            return f"a value is missing (on {bad.sum():,} of the rows); fill it in, remove the row or `drop` the column"
        if is_number(text) and not isinstance(cell, float):
            remedy = "remove thousands marks or give `decimal`"
            return f"{text!r} is no number with {self.decimal!r} as the decimal mark; {remedy}"
        if bad.all():
            return f"{text[:40]!r} is no number; write this column of text or dates as numbers, or `drop` it"
        may_be_header = row == self.cells.index[0] and not self.has_header
        remedy = "give `header` as true if this row holds the names, or " if may_be_header else ""
        return f"{text[:40]!r} is no finite number; {remedy}correct the cell, remove the row or `drop` the column"


def named(cells: Any, names: Sequence[str] | None) -> Any:
    """With names, `x0, x1, …` if there are none, and without a spreadsheet's empty rows and unnamed, empty columns."""
    blank = cells.isna()
    kept = [i for i in range(cells.shape[1]) if (names and names[i]) or not blank.iloc[:, i].all()]
    chosen = [names[i] for i in kept] if names else [f"x{i}" for i in range(len(kept))]
    if "" in chosen:
        column = kept[chosen.index("")] + 1
        raise InputError(f"column {column} has no name; name it, or remove it if it numbers the rows")
    if len(set(chosen)) < len(chosen):
        raise InputError(f"two columns are called {max(chosen, key=chosen.count)!r}; rename one")
    return cells.iloc[~blank.all(axis=1).to_numpy(), kept].set_axis(chosen, axis=1)

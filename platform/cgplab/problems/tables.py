"""Reading a table of numbers from text, a workbook or Parquet. No cell is dropped or retyped without a word."""

import csv
import gzip
import re
import warnings
import zipfile
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from cgpcore.arrays import Array
from cgpcore.settings import nearest
from cgplab.errors import InputError, check_size, gist, reading
from cgplab.problems.layout import find_layout, is_number
from cgplab.problems.table_options import MAX_BYTES, TableOptions, check_shape

_MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "?", "-"}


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

    def find(self, name: str, role: str) -> str:
        matches = [name] if name in self.names else [n for n in self.names if n.casefold() == name.strip().casefold()]
        if len(matches) != 1:
            raise InputError(f"{self.path}: has no column {name!r} {role}; {nearest(name, self.names[:50])}")
        return matches[0]

    def numbers(self, names: Sequence[str]) -> Array:
        values = np.empty((len(self.cells), len(names)))
        for i, name in enumerate(names):
            values[:, i] = self._floats(self.cells[name])
            if (bad := ~np.isfinite(values[:, i])).any():
                row = self.cells.index[bad.argmax()]
                raise InputError(f"{self.path}: {self.row_word} {row}, column {name!r}: {self._fault(name, row, bad)}")
        return values

    def _floats(self, column: Any) -> Any:
        if column.dtype.kind in "iuf":
            return column.to_numpy(float, na_value=np.nan)
        text = column.astype(str).str.strip()
        plain = text.str.fullmatch(rf"[-+]?(\d+[{self.decimal}]?\d*|[{self.decimal}]\d+)([eE][-+]?\d+)?", na=False)
        return text.where(plain, "nan").str.replace(",", ".").to_numpy(object).astype(float)

    def _fault(self, name: str, row: int, bad: Array) -> str:
        cell = self.cells.at[row, name]
        text = "" if pd.isna(cell) else str(cell).strip()
        if row == self.cells.index[-1] and bad.sum() == 1 and self.cells.loc[row].isna().any():
            return "the last row is incomplete; remove it if it is a footer, or see whether the file was cut short"
        if text.lower() in _MISSING:
            return f"a value is missing (on {bad.sum():,} of the rows); fill it in, remove the row or `drop` the column"
        if is_number(text) and not isinstance(cell, float):
            return f"{text!r} is no number with {self.decimal!r} as the decimal mark; remove thousands marks or give `decimal`"
        if bad.all():
            return f"{text[:40]!r} is no number; write this column of text or dates as numbers, or `drop` it"
        remedy = "give `header` as true if this row holds the names, or " if row == self.cells.index[0] else ""
        return f"{text[:40]!r} is no finite number; {remedy}correct the cell, remove the row or `drop` the column"


def _named(cells: Any, names: Sequence[str] | None) -> Any:
    """Without the empty rows and unnamed, empty columns of a spreadsheet."""
    blank = cells.isna()
    kept = [i for i in range(cells.shape[1]) if (names and names[i]) or not blank.iloc[:, i].all()]
    chosen = [names[i] for i in kept] if names else [f"x{i}" for i in range(len(kept))]
    if "" in chosen:
        raise InputError(
            f"column {kept[chosen.index('')] + 1} has no name; name it, or remove it if it numbers the rows"
        )
    if len(set(chosen)) < len(chosen):
        raise InputError(f"two columns are called {max(chosen, key=chosen.count)!r}; rename one")
    return cells.iloc[~blank.all(axis=1).to_numpy(), kept].set_axis(chosen, axis=1)


def _from_text(path: Path, content: bytes, options: TableOptions) -> Table:
    layout = find_layout(content, options)
    check_shape(max(content.count(b"\n"), content.count(b"\r")) - layout.first_row, layout.width)
    try:
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            cells = pd.read_csv(
                BytesIO(content),
                encoding="utf-8-sig",
                sep=r"\s+" if layout.separator == " " else layout.separator,
                decimal=layout.decimal,
                skiprows=layout.first_row - 1,
                names=range(layout.width + 1),  # One spare, for a separator at the end of each line.
                skip_blank_lines=False,
                skipinitialspace=True,
                keep_default_na=False,
                na_values=[""],
                float_precision="round_trip",
            )
    except pd.errors.ParserError as error:
        if wide := re.search(r"in line (\d+), saw (\d+)", str(error)):
            raise InputError(f"line {wide[1]}: has {wide[2]} cells, and the table {layout.width} columns") from None
        raise InputError(f"a quote is not closed ({gist(error)})") from None
    if not isinstance(cells.index, pd.RangeIndex):
        raise InputError(f"line {layout.first_row}: has more cells than the table's {layout.width} columns")
    cells.index += layout.first_row
    if (wide_row := cells.pop(layout.width).first_valid_index()) is not None:
        raise InputError(f"line {wide_row}: has more cells than the table's {layout.width} columns")
    return Table(path, _named(cells, layout.names), decimal=layout.decimal, has_header=layout.names is not None)


def _from_workbook(path: Path, options: TableOptions) -> Table:
    with zipfile.ZipFile(path) as archive:
        if sum(part.file_size for part in archive.infolist()) > MAX_BYTES:
            raise InputError(f"unpacks to more than the limit of {MAX_BYTES:,} bytes")
    sheets = pd.read_excel(path, sheet_name=None, header=None, dtype=object, na_filter=False, engine="openpyxl")
    filled = [name for name, sheet in sheets.items() if sheet.size]
    chosen = [name for name in filled if options.sheet is None or name.casefold() == options.sheet.casefold()]
    if len(chosen) != 1:
        raise InputError(f"give `sheet` as one of its sheets with data: {', '.join(filled) or 'it has none'}")
    text = sheets[chosen[0]].replace(r"[\r\n]+", " ", regex=True).to_csv(sep="\t", header=False, index=False)
    return replace(_from_text(path, text.encode(), replace(options, separator="\t")), row_word="row")


def _from_parquet(path: Path) -> Table:
    file = pq.ParquetFile(path)
    check_shape(file.metadata.num_rows, file.metadata.num_columns)
    cells = file.read().to_pandas()
    cells = cells.reset_index(drop=cells.index.name is None)
    cells.index += 1
    return Table(path, _named(cells, [str(name) for name in cells.columns]), "row")


def read_table(path: Path, options: TableOptions) -> Table:
    suffix = path.suffix.lower()
    with reading(path):
        check_size(path, MAX_BYTES)
        try:
            if suffix == ".parquet":
                return _from_parquet(path)
            if suffix in (".xlsx", ".xlsm"):
                return _from_workbook(path, options)
            if suffix in (".xls", ".ods"):
                raise InputError("save it as .xlsx or CSV")
            with (gzip.open if suffix == ".gz" else open)(path, "rb") as file:
                content = file.read(MAX_BYTES + 1)
            if len(content) > MAX_BYTES:
                raise InputError(f"unpacks to more than the limit of {MAX_BYTES:,} bytes")
            return _from_text(path, content, options)
        except (zipfile.BadZipFile, zlib.error, pa.ArrowInvalid, csv.Error, KeyError) as error:
            raise InputError(f"is damaged, or not what its name says: {gist(error)}") from None

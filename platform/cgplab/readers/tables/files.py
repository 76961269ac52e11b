"""Reading a table from text, a workbook or Parquet."""

import csv
import gzip
import re
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import replace
from io import BytesIO
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError

import pandas as pd
import pyarrow as pa

from cgplab.errors import InputError, check_size, gist, reading
from cgplab.readers.tables.columns import Table, named
from cgplab.readers.tables.layout import Layout, find_layout
from cgplab.readers.tables.lines import declared_outputs, with_cells_on_one_line
from cgplab.readers.tables.options import (
    MAX_BYTES,
    MAX_CELLS,
    MAX_LINE_BYTES,
    MAX_ROWS,
    TableOptions,
    check_shape,
    check_unpacked,
)
from cgplab.readers.tables.parquet_files import read_parquet

# From 3.1 on pandas always rounds correctly, and the option is deprecated.
_EXACT = {"float_precision": "round_trip"} if tuple(map(int, pd.__version__.split(".")[:2])) < (3, 1) else {}
# openpyxl and pandas raise the built-in ones for damaged parts of a workbook and for damaged Parquet metadata.
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    pa.ArrowException,
    ParseError,
    csv.Error,
    LookupError,
    TypeError,
    ValueError,
    RuntimeError,
)
_SURE_BYTES = 2**28
"""How much of a file is held in memory before all of it is known to be within the limits."""


def _too_wide(line: int, layout: Layout) -> InputError:
    return InputError(f"line {line}: has more cells than the table's {layout.width} columns; correct or remove it")


def _rows(content: bytes, layout: Layout) -> Any:
    """A data frame of the cells, indexed by line."""
    body = BytesIO(content)
    body.seek(layout.first_byte)
    try:
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            cells = pd.read_csv(
                body,
                encoding="utf-8",
                sep=r"\s+" if layout.separator == " " else layout.separator,
                decimal=layout.decimal,
                names=range(layout.width + layout.padding),
                skip_blank_lines=False,
                skipinitialspace=True,
                keep_default_na=False,
                na_values=[""],
                **_EXACT,
            )
    except pd.errors.ParserError as error:
        if wide := re.search(r"in line (\d+), saw", str(error)):
            raise _too_wide(layout.first_line + int(wide[1]) - 1, layout) from None
        if unclosed := re.search(r"starting at row (\d+)", str(error)):
            raise InputError(f"line {layout.first_line + int(unclosed[1])}: a quote is not closed") from None
        raise
    if not isinstance(cells.index, pd.RangeIndex) or cells.index.start:  # pandas took surplus cells for an index.
        raise _too_wide(layout.first_line, layout)
    cells.index += layout.first_line
    if (line := cells.iloc[:, layout.width :].first_valid_index()) is not None:
        raise _too_wide(line, layout)
    return cells.iloc[:, : layout.width]


def _from_text(path: Path, content: bytes, options: TableOptions, row_word: str = "line") -> Table:
    if b"\0" in content:  # pandas would end a cell there.
        raise InputError("is not UTF-8 text; save it as UTF-8")
    content, notes = with_cells_on_one_line(content), []
    if outputs := declared_outputs(content) if options.header is None else None:
        content = content[re.match(rb"[^\r\n]*", content).end() :]  # type: ignore[union-attr]
        notes.append("Read the first line as CGP-Library's counts of inputs, outputs and rows.")
    layout = find_layout(content, options)
    rows = max(content.count(end, layout.first_byte) for end in (b"\n", b"\r"))
    check_shape(rows, layout.width)
    if rows * (layout.width + layout.padding - 1) > MAX_CELLS:
        raise InputError(f"has more than the limit of {MAX_CELLS:,} cells, with the empty ones that end its lines")
    if layout.description:
        notes.append(f"Skipped the description above the table, which ends on {row_word} {layout.description}.")
    cells = named(_rows(content, layout), layout.names)
    units = {name: unit for name, unit in zip(layout.names or [], layout.units, strict=False) if name and unit}
    if units:
        notes.append("Read the row under the header as units; `units` as 'header' makes the formula obey them.")
    return Table(path, cells, row_word, layout.decimal, layout.names is not None, units, outputs or 1, tuple(notes))


def _from_parquet(path: Path) -> Table:
    cells = read_parquet(path)
    cells.index += 1
    return Table(path, named(cells, [str(name) for name in cells.columns]), "row")


def _pieces(path: Path) -> Iterator[bytes]:
    size = lines = 0
    with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
        while piece := file.read(MAX_LINE_BYTES):
            ends = max(piece.count(b"\n"), piece.count(b"\r"))
            if not ends and len(piece) == MAX_LINE_BYTES:
                raise InputError(f"has a line of more than the limit of {MAX_LINE_BYTES:,} bytes")
            if (lines := lines + ends) > 2 * MAX_ROWS:
                raise InputError(f"has over {2 * MAX_ROWS:,} lines, and the limit is {MAX_ROWS:,} rows")
            check_unpacked(size := size + len(piece))
            yield piece


def _content(path: Path) -> bytes:
    """A small file may unpack to an enormous one, so a long one is read through once before it is kept."""
    content, is_checked = BytesIO(), path.suffix.lower() != ".gz"
    for piece in _pieces(path):
        content.write(piece)
        if not is_checked and content.tell() > _SURE_BYTES:
            is_checked = all(_pieces(path))
    return content.getvalue()


def _read(path: Path, options: TableOptions) -> Table:
    suffix = path.suffix.lower()
    if suffix == ".parquet":
        return _from_parquet(path)
    if suffix in (".xlsx", ".xlsm"):
        from cgplab.readers.tables.workbooks import sheet_as_text  # openpyxl is slow to import.

        return _from_text(path, sheet_as_text(path, options.sheet), replace(options, separator="\t"), "row")
    if suffix in (".xls", ".ods"):
        raise InputError("save it as .xlsx or CSV")
    return _from_text(path, _content(path), options)


def read_table(path: Path, options: TableOptions) -> Table:
    with reading(path):
        check_size(path, MAX_BYTES)
        try:
            table = _read(path, options)
        except (InputError, UnicodeDecodeError):
            raise
        except _DAMAGE as error:
            raise InputError(f"is damaged, or not what its name says: {gist(error)}") from None
    return replace(table, missing=options.missing_codes(table.decimal))

"""A workbook's sheet as text with tabs, so that one set of rules finds the title, the header and the rows of both.

Only the cells that hold something are kept, so a stray cell far from the table takes no memory.
"""

import csv
import io
import re
import warnings
import zipfile
from contextlib import closing
from pathlib import Path
from typing import Any

import openpyxl
from openpyxl.worksheet.cell_range import CellRange

from cgplab.errors import InputError
from cgplab.readers.tables.numerals import is_number
from cgplab.readers.tables.options import MAX_CELL_LENGTH, MAX_CELLS, MAX_ROWS, check_shape, check_unpacked

Sheet = dict[int, dict[int, str]]
"""The text of the filled cells, by row and then by column, both counted from 1."""

_MERGED = re.compile(rb"""mergeCell\s+ref=["']([A-Z]+\d+:[A-Z]+\d+)["']""")


def _text(cell: Any) -> str:
    """An error such as #DIV/0! is a missing value."""
    if cell.data_type == "e":
        return ""
    if isinstance(cell.value, float):
        return repr(cell.value).removesuffix(".0")
    return re.sub(r"[\r\n]+", " ", str(cell.value)[:MAX_CELL_LENGTH]).strip()


def _filled_cells(worksheet: Any) -> Sheet:
    worksheet.reset_dimensions()  # Otherwise each row is padded to the farthest cell of the sheet.
    sheet, cells, size = {}, 0, 0
    for number, row in enumerate(worksheet.iter_rows(), 1):
        if (cells := cells + len(row)) > MAX_CELLS or number > MAX_ROWS:
            raise InputError(f"has a sheet beyond the limit of {MAX_ROWS:,} rows or {MAX_CELLS:,} cells")
        if filled := {cell.column: text for cell in row if cell.value is not None and (text := _text(cell))}:
            sheet[number] = filled
            check_unpacked(size := size + sum(map(len, filled.values())))
    return sheet


def _merged_ranges(worksheet: Any) -> list[Any]:
    """openpyxl lists them only if it loads the whole sheet, and then makes an object of each cell in them."""
    found, piece = set(), b""
    with worksheet._get_source() as source:
        while more := source.read(2**20):
            piece = piece[-100:] + more
            found.update(_MERGED.findall(piece))
    return [CellRange(each.decode()) for each in sorted(found)]


def _has_numbers(row: dict[int, str]) -> bool:
    return any(map(is_number, row.values()))


def _fill_merged(sheet: Sheet, ranges: list[Any]) -> None:
    """A merged cell's value holds for all of its rows, and a number among others also for all of its columns."""
    ranges = [each for each in ranges if each.min_col in sheet.get(each.min_row, {})]
    last = max(sheet, default=0)
    rows_of = [range(each.min_row, min(each.max_row, last) + 1) for each in ranges]
    if sum(len(rows) * each.size["columns"] for rows, each in zip(rows_of, ranges, strict=True)) > MAX_CELLS:
        raise InputError(f"has more merged cells than the limit of {MAX_CELLS:,}")
    # Where no row has a number, the data start under the first row with several cells.
    header = next((number for number, row in sheet.items() if len(row) > 1), 0)
    first = next((number for number, row in sheet.items() if len(row) > 1 and _has_numbers(row)), header + 1)
    grouping = {each.min_row for each in ranges if each.size["columns"] > 1}
    for rows, merged in zip(rows_of, ranges, strict=True):
        # A name that is merged with the cell under it stands beside units, unless its row has names of groups.
        if merged.max_row < first and merged.min_row not in grouping:
            continue
        text = sheet[merged.min_row][merged.min_col]
        is_wide = is_number(text) and len(sheet[merged.min_row]) > 1
        columns = range(merged.min_col, (merged.max_col if is_wide else merged.min_col) + 1)
        for number in filter(sheet.__contains__, rows):
            sheet[number] |= dict.fromkeys(columns, text)


def _chosen(book: Any, wanted: str | None) -> tuple[Any, Sheet]:
    """The sheet that is asked for, or else the only one with numbers, or else the only one with anything."""
    names = [each.title for each in book.worksheets]
    sheets = {name: _filled_cells(book[name]) for name in names if (wanted or name).casefold() == name.casefold()}
    chosen = [name for name, sheet in sheets.items() if any(map(_has_numbers, sheet.values()))]
    chosen = chosen or [name for name, sheet in sheets.items() if sheet]
    if sheets and not chosen:
        raise InputError("is empty")
    if len(chosen) != 1:
        raise InputError(f"give `sheet` as one of its sheets: {', '.join(chosen or names)}")
    return book[chosen[0]], sheets[chosen[0]]


def sheet_as_text(path: Path, wanted: str | None) -> bytes:
    """Each row is on the line of its own number."""
    with zipfile.ZipFile(path) as archive:
        check_unpacked(sum(part.file_size for part in archive.infolist()))
    with (
        warnings.catch_warnings(action="ignore"),  # They are about styles and extensions, which are not read.
        closing(openpyxl.load_workbook(path, read_only=True, data_only=True, keep_links=False)) as book,
    ):
        worksheet, sheet = _chosen(book, wanted)
        _fill_merged(sheet, _merged_ranges(worksheet))
    columns = sorted({column for row in sheet.values() for column in row})
    check_shape(len(sheet), len(columns))
    check_unpacked(sum(len(cell) for row in sheet.values() for cell in row.values()))
    text = io.StringIO()
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows(
        [sheet[number].get(column, "") for column in columns] if number in sheet else []
        for number in range(1, max(sheet) + 1)
    )
    return text.getvalue().encode()

"""Where the table is in a text file: its separator, its header, its first row and its decimal mark.

Libraries' sniffers misread ordinary files without a word. These rules either settle a question or ask the user.
"""

import csv
import io
import re
from collections import Counter
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from cgplab.errors import InputError
from cgplab.problems.table_options import TableOptions

_HEAD, _TAIL = 200, 20
_NUMBER = re.compile(r"[-+]?([0-9]+[.,]?[0-9]*|[.,][0-9]+)([eE][-+]?[0-9]+)?")
_GROUPED = re.compile(r"[-+]?[0-9]{1,3}([., '][0-9]{3})+([.,][0-9]+)?")
_QUOTED = re.compile(r'"[^"]*"')


class Line(NamedTuple):
    number: int
    cells: list[str]


@dataclass(frozen=True)
class Layout:
    separator: str
    """A space stands for any white space."""
    decimal: str
    names: list[str] | None
    first_row: int
    """The number of its line."""
    width: int


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell) or _GROUPED.fullmatch(cell))


def _separator(tail: list[str]) -> str:
    bare = [_QUOTED.sub("q", line).strip(" ") for line in tail]
    for separator in ";\t,|":
        if 2 * sum(separator in line for line in bare) > len(bare):
            words = bare[len(bare) // 2].split()
            decimal_commas = (
                separator == "," and len(words) > 1 and all(is_number(w) and w == w.strip(",") for w in words)
            )
            return " " if decimal_commas else separator
    return " "


def _cells(line: str, separator: str) -> list[str]:
    """Without the empty cells with which a spreadsheet pads a line."""
    if separator == " ":
        line = line.replace("\t", " ").strip()
    cells = [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _filled(line: Line) -> int:
    return sum(map(bool, line.cells))


def _first_row(head: list[Line], tail: list[list[str]]) -> int:
    """The first line with numbers in at least half of the columns that end in numbers, unless it is a title."""
    votes = Counter(column for cells in tail for column, cell in enumerate(cells) if is_number(cell))
    numeric = {column for column, count in votes.items() if 2 * count >= max(votes.values())}
    full = max(sum(map(bool, cells)) for cells in tail)

    def numbers(line: Line) -> int:
        return sum(is_number(cell) for column, cell in enumerate(line.cells) if column in numeric)

    for i, line in enumerate(head):
        if numbers(line) and 2 * numbers(line) >= len(numeric):
            has_words = numbers(line) < _filled(line)
            header_before, header_after = (
                any(_filled(other) >= full and not numbers(other) for other in others)
                for others in (head[:i], head[i + 1 : i + 4])
            )
            if header_before or not (has_words and (header_after or len(line.cells) <= max(numeric))):
                return i
    raise InputError("has no rows of numbers; if its separator is unusual, give `separator`")


def _header(head: list[Line], first: int, width: int, wanted: bool | None) -> tuple[list[str] | None, int]:
    """The names, if any, and the index of the first row."""
    row = head[first]
    if wanted is False:
        return None, first
    above = head[first - 1] if first else Line(0, [])
    cells = above.cells
    if cells and cells[0].startswith("#") and cells[0][1:2] in ("", " "):  # As numpy.savetxt writes it.
        cells = cells[1:] if cells[0] == "#" and len(cells) > width else [cells[0][2:] or "#", *cells[1:]]
    if _filled(above) < min(2, width):  # Nothing is above, or only a title.
        if wanted:
            return row.cells, first + 1
        if row.cells == [str(i) for i in range(width)]:
            raise InputError(f"line {row.number}: 0, 1, 2, … may be names or a row; give `header` as true or false")
        return None, first
    if len(cells) < width:
        raise InputError(
            f"line {above.number}: has {len(cells)} names for {width} columns; name each column or, if this line is "
            "a title, give `header` as false"
        )
    if (
        first > 1
        and head[first - 2].number == above.number - 1
        and _filled(head[first - 2]) == len(head[first - 2].cells) == len(cells)
    ):
        raise InputError(
            f"lines {above.number - 1} and {above.number} both look like the header; remove a row of units or text, "
            "or put an empty line under a title"
        )
    return cells, first


def _decimal(content: bytes, body: int, separator: str) -> str:
    """A mark is decimal if it is somewhere followed by other than three digits, or preceded by 0 or by four."""
    # Between commas, a decimal comma needs quotes. Only files with semicolons write 1.234 for a thousand and more.
    start, end, sign = ('"[-+]?', '"', b'"') if separator == "," else (r"(?<![\w.,])", r"(?![\w.,])", b",")
    marks = [","] if content.find(sign, body) >= 0 else []
    for mark in [*marks, "."] if separator == ";" else marks:
        any_number = rf"{start}\d+[{mark}]\d+([eE][-+]?\d+)?{end}"
        settling = rf"{start}((0|\d{{4,}})[{mark}]\d+|\d+[{mark}](\d\d?|\d{{4,}}|\d+[eE][-+]?\d+)){end}"
        if re.compile(settling.encode()).search(content, body):
            return mark
        if found := re.compile(any_number.encode()).search(content, body):
            raise InputError(
                f"in {found[0].decode()} the {mark!r} may mark decimals or thousands; give `decimal` as {mark!r}, or "
                "remove the thousands marks"
            )
    return "."


def _check_last_number(content: bytes, tail: list[list[str]]) -> None:
    decimals = [len(re.split("[.,]", cells[-1] + ".")[1]) for cells in tail]
    if content[-1:] not in b"\r\n" and len(tail) > 5 and is_number(tail[-1][-1]):
        others = set(decimals[:-1])
        if len(others) == 1 and decimals[-1] < others.pop():
            raise InputError(f"ends in {tail[-1][-1]}, which looks cut short; if it is whole, end the line")


def find_layout(content: bytes, options: TableOptions) -> Layout:
    text = enumerate(io.TextIOWrapper(io.BytesIO(content), encoding="utf-8-sig"), 1)
    head = list(islice(((number, line.rstrip("\n")) for number, line in text if line.strip(' ,;\t\n"')), _HEAD))
    if not head:
        raise InputError("is empty")
    ends = content[-(2**20) :].splitlines()[len(content) > 2**20 :]
    last = [line.decode("utf-8-sig") for line in [line for line in ends if line.strip(b' ,;\t"')][-_TAIL:]]
    last = [line for line in last if re.search("[0-9]", line)] or [head[-1][1]]
    last = last[len(last) // 2 if len(head) <= _TAIL else 0 :]  # In a short file, keep clear of the title and header.
    separator = options.separator or _separator(last)
    for number, line in head:
        if line.count('"') % 2 and re.search(rf'(^|{re.escape(separator)})\s*"', line):
            raise InputError(f"line {number}: a quote is not closed")
    lines = [Line(number, _cells(line, separator)) for number, line in head]
    tail = [cells for line in last if (cells := _cells(line, separator))]
    width = Counter(map(len, tail)).most_common(1)[0][0]
    names, first = _header(lines, _first_row(lines, tail), width, options.header)
    if first == len(lines):
        raise InputError("has no rows under its header")
    _check_last_number(content, tail)
    start = re.match(rb"(?:[^\r\n]*(?:\r\n?|\n)){%d}" % (lines[first].number - 1), content)
    decimal = options.decimal or _decimal(content, start.end() if start else 0, separator)
    return Layout(separator, decimal, names, lines[first].number, len(names) if names else width)

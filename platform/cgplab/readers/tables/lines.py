"""The first and the last lines of a text file, split into cells. They are all that its layout is found from."""

import csv
import io
import re
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from cgplab.errors import InputError
from cgplab.readers.tables.numerals import is_number, is_quantity

_HEAD_LINES, _TAIL_LINES, _TAIL_BYTES = 1000, 20, 2**20
_LEAST_BLOCK = 3
_PADDING = ' ,;\t\r\n"'
_OPEN_QUOTE = re.compile(rb'(?<![^\r\n])[^"\r\n]*+(?:"[^"\r\n]*+"[^"\r\n]*+)*+"[^"\r\n]*+[\r\n]')
_QUOTED_CELL = rb'(?<![^,;\t| \r\n\xbf])"(?:[^"]++|"")*+"(?![^,;\t| \r\n])'
_ROW_WITH_QUOTES = re.compile(rb'(?<![^\r\n])[^"\r\n]*+(?:' + _QUOTED_CELL + rb'[^"\r\n]*+)++(?![^\r\n])')


class Line(NamedTuple):
    number: int
    cells: list[str]
    """Without the empty cells with which a spreadsheet pads a line."""

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))


@dataclass(frozen=True)
class Excerpt:
    separator: str
    """A space stands for any white space."""
    head: list[Line]
    tail: list[list[str]]
    """The cells of the last lines, which are far from any title or header."""
    padding: int
    """The most separators at the end of one of those."""


def _head(content: bytes) -> dict[int, str]:
    lines = enumerate(io.TextIOWrapper(io.BytesIO(content), encoding="utf-8-sig"), 1)
    return dict(islice(((number, line.rstrip("\n")) for number, line in lines if line.strip(_PADDING)), _HEAD_LINES))


def _last_block(lines: list[bytes]) -> list[bytes]:
    """The last lines with numbers that no line of words interrupts, if they are enough to be the table's rows."""
    block: list[bytes] = []
    for line in reversed(lines):
        if re.search(rb"(?<!\w)[0-9]", line):
            block.append(line)
        elif len(block) >= _LEAST_BLOCK:
            break
        else:
            block.clear()
    return block[::-1] if len(block) >= _LEAST_BLOCK else []


def _tail(content: bytes) -> list[str]:
    """The last lines of the table; of a short one, only the later half of them."""
    lines = content[-_TAIL_BYTES:].splitlines()[len(content) > _TAIL_BYTES :][-2 * _HEAD_LINES :]
    lines = [line for line in lines if line.strip(_PADDING.encode())]
    with_digits = [line for line in lines if re.search(b"[0-9]", line)]
    has_only_words = not re.search(b"[0-9]", b"".join(lines[len(lines) // 4 :]))
    rows = lines if has_only_words else _last_block(lines) or with_digits
    return [line.decode("utf-8-sig") for line in rows[max(len(rows) // 2, len(rows) - _TAIL_LINES) :]]


def _has_decimal_commas(line: str) -> bool:
    """As in `1,5 2,25`, and not in `1, 5, 2`."""
    words = line.split()
    return len(words) > 1 and all(is_number(word) and word == word.strip(",") for word in words)


def _separator(tail: list[str]) -> str:
    """The first of semicolon, tab, comma and bar that most lines have outside quotes, else white space."""
    bare = [re.sub('"[^"]*"', "quoted", line) for line in tail]
    for separator in ";\t,|":
        having = [line for line in bare if separator in line]
        if 2 * len(having) > len(bare):
            return " " if separator == "," and _has_decimal_commas(having[0]) else separator
    is_one_column = all(is_quantity(line.strip()) and not is_number(line.strip()) for line in tail)  # Such as 10 mg.
    return "\t" if is_one_column else " "


def _cells(line: str, separator: str) -> list[str]:
    if separator == " ":
        line = line.replace("\t", " ").strip()
    cells = [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def sample(content: bytes, separator: str | None) -> Excerpt:
    if not (head := _head(content)):
        raise InputError("is empty")
    tail = _tail(content)
    separator = separator or _separator(tail)
    for number, line in head.items():
        if line.count('"') % 2 and re.search(rf'(^|{re.escape(separator)})\s*"[^"]*$', line):
            raise InputError(f"line {number}: a quote is not closed")
    lines = [Line(number, _cells(line, separator)) for number, line in head.items()]
    padding = max((line[len(line.rstrip(_PADDING + separator)) :].count(separator) for line in tail), default=0)
    return Excerpt(
        separator, [line for line in lines if line.cells], [_cells(line, separator) for line in tail], padding
    )


def with_cells_on_one_line(content: bytes) -> bytes:
    """A line break in quotes becomes a space. It moves to the end of its row, so later lines keep their numbers."""
    if b'"' not in content or not _OPEN_QUOTE.search(content):
        return content

    def joined(row: re.Match[bytes]) -> bytes:
        pieces = re.split(rb"(\r\n|\r|\n)", row[0])
        return b" ".join(pieces[::2]) + b"".join(pieces[1::2])

    return _ROW_WITH_QUOTES.sub(joined, content)


def declared_outputs(content: bytes) -> int | None:
    """From a first line such as `2,1,40,`, with which CGP-Library counts the inputs, the outputs and the rows."""
    counts = re.match(rb"(?:\xef\xbb\xbf)?(\d{1,4}),(\d{1,4}),(\d{1,9}),?[ \t]*[\r\n]+([^\r\n]+)", content)
    if not counts or int(counts[1]) + int(counts[2]) != counts[4].rstrip(b", \t").count(b",") + 1:
        return None
    rows = sum(1 for _ in re.finditer(rb"[0-9][^\r\n]*", content)) - 1
    return int(counts[2]) if rows == int(counts[3]) and int(counts[1]) else None


def start_of_line(content: bytes, number: int) -> int:
    above = re.match(rb"(?:\xef\xbb\xbf)?(?:[^\r\n]*(?:\r\n|\r|\n)){%d}" % (number - 1), content)
    return above.end() if above else len(content)

"""Which line of a text file is the table's first row, under any title, description and header."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

from cgplab.errors import InputError
from cgplab.readers.tables.lines import Line
from cgplab.readers.tables.numerals import is_missing, is_number, is_quantity

_TITLE_LINES = 3
"""How far below a title with a number in it the header is looked for."""
_LEAST_ROWS = 4
COMMENT_SIGNS = ("#", "%", "!", "//")


def _has_words(line: Line) -> bool:
    return not all(is_number(cell) or is_missing(cell) for cell in line.cells)


def is_setting(line: Line) -> bool:
    """Such as `Operator: Kim` or `gain = 2`."""
    return re.match(r"[^\d(\[][^(\[]*?(:(\s|$)|\s=)", " ".join(line.cells[:3])) is not None


def is_rule(line: Line) -> bool:
    """Such as `-----  -----`."""
    return re.fullmatch(r"[#|+: ]*[-=_]{3}[-=_|+: ]*", " ".join(line.cells)) is not None


@dataclass(frozen=True)
class RowShape:
    """What a row looks like, as learnt from the end of the file."""

    width: int
    filled: int
    numeric: set[int]
    stamped: set[int]
    """The columns whose cells all start with a digit, as numbers, dates and times do."""

    @classmethod
    def of(cls, rows: list[list[str]]) -> "RowShape":
        votes = Counter(column for cells in rows for column, cell in enumerate(cells) if is_number(cell))
        width = Counter(map(len, rows)).most_common(1)[0][0] if rows else 0
        if not votes and width < 2 and not all(is_quantity(cell) or cell.isalpha() for cells in rows for cell in cells):
            raise InputError("has no rows of numbers; if its separator is unusual, give `separator`")
        return cls(
            width=width,
            filled=max(sum(map(bool, cells)) for cells in rows) if rows else 0,
            numeric={column for column, count in votes.items() if 2 * count >= max(votes.values())},
            stamped={i for i in range(width) if all(cells[i:] and cells[i][:1].isdigit() for cells in rows)},
        )

    def numbers_in(self, line: Line) -> int:
        return sum(is_number(cell) for column, cell in enumerate(line.cells) if column in self.numeric)

    def could_be_header(self, line: Line) -> bool:
        is_comment = line.cells[0].startswith("#")
        return self.filled <= line.filled <= self.width and not self.numbers_in(line) and not is_comment

    def could_be_row(self, line: Line, is_under_header: bool, below: list[Line]) -> bool:
        """In doubt a line is a row: a wrong row is refused for its cells, but a wrong title would vanish."""
        numbers, has_words = self.numbers_in(line), _has_words(line)
        if numbers == len(self.numeric) and not has_words:
            return True
        if line.cells[0].partition(" ")[0] in COMMENT_SIGNS and not is_under_header:
            return False
        if not is_under_header and any(map(self.could_be_header, below)):
            return False  # A title, such as "Run 3".
        if not has_words or (is_under_header and (numbers or self.is_row_with_gaps(line))):
            return True
        return 2 * numbers >= len(self.numeric) and len(line.cells) > max(self.numeric)

    def starts_as_row(self, line: Line) -> bool:
        """Whether it fits the table up to its first number."""
        first = min(self.numeric)
        if first >= len(line.cells) or not is_number(line.cells[first]) or is_setting(line):
            return False
        if len(line.cells) > self.width and self.numbers_in(line) < len(self.numeric):
            return False
        return all(line.cells[column][:1].isdigit() for column in self.stamped if column < first)

    def is_surely_row(self, line: Line) -> bool:
        fits = self.starts_as_row(line) if _has_words(line) else len(line.cells) <= self.width
        return fits and self.numbers_in(line) == len(self.numeric)

    def is_row_with_gaps(self, line: Line) -> bool:
        """Such as `12:00,NA`. It has no word where a number belongs, and something where a digit does."""
        cells = [*line.cells, *[""] * self.width]
        is_marked = any(cells[i] for i in self.numeric) or any(cells[i][:1].isdigit() for i in self.stamped)
        return (
            is_marked
            and not is_setting(line)
            and all(is_number(cells[i]) or is_missing(cells[i]) for i in self.numeric)
        )


def _first_possible_row(head: list[Line], shape: RowShape) -> int:
    is_under_header = False
    for i, line in enumerate(head):
        if shape.could_be_row(line, is_under_header, head[i + 1 : i + 1 + _TITLE_LINES]):
            return i
        is_under_header = is_under_header or shape.could_be_header(line)
    return len(head)


def _starts_table(head: list[Line], i: int, shape: RowShape) -> bool:
    """A row of numbers shortly above a header and under none, such as a calibration's, does not."""
    is_under_header = i > 0 and shape.could_be_header(head[i - 1])
    return shape.is_surely_row(head[i]) and (
        is_under_header or not any(map(shape.could_be_header, head[i + 1 : i + 3]))
    )


def _belongs_to_rows(line: Line, row: Line, shape: RowShape) -> bool:
    """Rows with gaps or faults may stand above the first whole one."""
    if not _has_words(line) or shape.starts_as_row(line) or shape.is_row_with_gaps(line):
        return True
    is_near = line.number + 1 == row.number or line.filled >= shape.filled
    return is_near and len(line.cells) <= shape.width + 1 and shape.numbers_in(line) > 0 and not is_setting(line)


def first_row(head: list[Line], shape: RowShape) -> int:
    """A description may have numbers too. Words part it from the table, and none of its lines is like a row."""
    possible = _first_possible_row(head, shape)
    first = next((i for i in range(possible, len(head)) if _starts_table(head, i, shape)), possible)
    while first > possible and _belongs_to_rows(head[first - 1], head[first], shape):
        first -= 1
    if first == possible or shape.numbers_in(head[first - 1]) > 1:  # Such a line would be taken for the header.
        return possible
    skipped = head[possible:first]
    numeric = [line for line in skipped if sum(map(is_number, line.cells)) > max(1, len(line.cells) / 2)]
    if len(numeric) >= max(_LEAST_ROWS, len(head) - first):
        raise InputError(f"has tables at lines {numeric[0].number} and {head[first].number}; keep only one in the file")
    # An empty line or a heading such as [Data] above the header shows that what came before has ended.
    is_set_off = any(
        (upper.number + 1 < lower.number or upper.filled == 1)
        and lower.filled >= shape.filled
        and not shape.numbers_in(lower)
        for upper, lower in pairwise(head[max(possible, first - 3) : first])
    )
    has_rows = any(line.filled > 1 and (shape.starts_as_row(line) or not _has_words(line)) for line in skipped)
    return possible if has_rows and not is_set_off else first


def first_row_of_words(head: list[Line], shape: RowShape, header: bool | None) -> int:
    """Without numbers, the header is the first full line, unless its cells are like those under it."""
    full = next((i for i, line in enumerate(head) if line.filled >= shape.filled and not is_setting(line)), 0)
    below = {(column, cell) for line in head[full + 1 :] for column, cell in enumerate(line.cells)}
    alike = sum((column, cell) in below or is_quantity(cell) for column, cell in enumerate(head[full].cells))
    if len(head) == full + 1:
        raise InputError("has no rows of numbers or words under its first line")
    return full + (2 * alike <= shape.width if header is None else header)

"""Where the table is in a text file: under any description comes at most one header, and then the rows.

Libraries' sniffers misread ordinary files without a word. These rules either settle a question or ask the user.
"""

import re
from dataclasses import dataclass

from cgplab.errors import InputError
from cgplab.readers.tables.first_row import COMMENT_SIGNS, RowShape, first_row, first_row_of_words, is_rule, is_setting
from cgplab.readers.tables.lines import Line, sample, start_of_line
from cgplab.readers.tables.numerals import MISSING, check_last_number, find_decimal, is_number
from cgplab.readers.tables.options import TableOptions
from cgplab.readers.tables.units import is_row_of_units


@dataclass(frozen=True)
class Layout:
    separator: str
    decimal: str
    names: list[str] | None
    width: int
    padding: int
    """The empty cells that may follow a row."""
    first_line: int
    first_byte: int
    units: list[str]
    """The cells of a row of units under the header."""
    description: int
    """The last line of a description above the table, or 0 if there is no more than a title."""


def _without_label(cells: list[str], width: int, separator: str) -> list[str]:
    """numpy.savetxt writes `# ` before the header, and others `Data:`. A unit in brackets belongs to its name."""
    if separator == " " and len(cells) > width:
        cells = re.sub(r"\0(?=[(\[])", " ", "\0".join(cells)).split("\0")
    surplus = len(cells) - width
    if surplus > 0 and cells[surplus - 1].endswith(":"):
        return cells[surplus:]
    if surplus > 0 and cells[0] in (*COMMENT_SIGNS, "~A"):
        return cells[1:]
    return [cells[0].removeprefix("# "), *cells[1:]]


def _ends_with_setting(titles: list[Line], header: Line) -> bool:
    """Whether the last of these lines is one of a list of settings, such as `Mode,fast` under `Gain,2`."""
    if is_setting(titles[-1]):
        return True
    is_like_header = any(a == b for a, b in zip(titles[-1].cells, header.cells, strict=False))
    has_values = any(is_setting(line) or any(map(is_number, line.cells[1:])) for line in titles[:-1])
    return has_values and titles[-2].number + 1 == titles[-1].number and not is_like_header


def _names(above: list[Line], shape: RowShape, separator: str) -> list[str] | None:
    """From the last of the lines above the rows, unless that is a title."""
    if not above:
        return None
    *titles, last = above
    names = _without_label(last.cells, shape.width, separator)
    is_description = is_setting(last) and (len(names) != shape.width or shape.numbers_in(last) > 0)
    is_title = last.filled < min(2, shape.width) or is_description
    has_rival = titles and shape.could_be_header(titles[-1]) and not _ends_with_setting(titles, last)
    if has_rival and not is_description and (is_title or titles[-1].number + 1 == last.number):
        raise InputError(
            f"lines {titles[-1].number} and {last.number} both look like the header; remove a row of text, "
            "or put an empty line under a title"
        )
    if is_title:
        return None
    if len(names) < shape.width or (len(names) > shape.width and separator == " "):
        raise InputError(
            f"line {last.number}: has {len(names)} names for {shape.width} columns; name each column, in quotes if the "
            "name holds the separator, or give `header` as false if this line is a title"
        )
    return names


def _has_units(above: list[Line], shape: RowShape) -> bool:
    """Whether the last of the lines above the rows holds units, directly under the header."""
    if len(above) < 2 or above[-2].filled < shape.filled or shape.numbers_in(above[-2]):
        return False
    first = above[-2].cells[0]
    if first.startswith("#") or first in COMMENT_SIGNS or is_setting(above[-2]):  # The header is under it.
        return False
    is_bracketed = all(cell[0] in "[(" for cell in above[-1].cells if cell)
    return (is_bracketed or above[-2].number + 1 == above[-1].number) and is_row_of_units(above[-1].cells)


def find_layout(content: bytes, options: TableOptions) -> Layout:
    lines = sample(content, options.separator)
    words = {word.casefold() for word in options.missing_codes(".") or () if word and not is_number(word)}
    head = [
        Line(line.number, ["NA" if cell.casefold() in words - MISSING else cell for cell in line.cells])
        for line in lines.head
        if not is_rule(line)
    ] or lines.head
    shape = RowShape.of(lines.tail)
    first = first_row(head, shape) if shape.numeric else first_row_of_words(head, shape, options.header)
    above, rows = head[:first], head[first:]
    if head[0].cells[0] == "TOA5" and len(above) > 2:
        # Campbell's loggers write their own name, the header, the units, and how each value was sampled.
        above, units = head[:2], head[2].cells
    else:
        units = above.pop().cells if options.header is not False and _has_units(above, shape) else []
    names = None if options.header is False else _names(above, shape, lines.separator)
    if names is None and rows and options.header:
        names = rows.pop(0).cells
    if not rows:
        raise InputError(f"has no row of numbers in its first {head[-1].number} lines")
    if names is None and options.header is None and rows[0].cells == [str(i) for i in range(shape.width)]:
        raise InputError(f"line {rows[0].number}: 0, 1, 2, … may be names or a row; give `header` as true or false")
    if not content.endswith((b"\n", b"\r")):
        check_last_number([cells[-1] for cells in lines.tail if cells] or [""])
    start = start_of_line(content, rows[0].number)
    decimal = options.decimal or find_decimal(content, start, lines.separator)
    width = len(names) if names else shape.width
    titles = above[:-1] if names and above and first == len(head) - len(rows) else above
    description = titles[-1].number if len(titles) > 1 else 0
    padding = max(1, lines.padding)
    return Layout(lines.separator, decimal, names, width, padding, rows[0].number, start, units, description)

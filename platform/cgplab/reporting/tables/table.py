"""A table apart from its format, and its CSV and Markdown forms."""

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest

from cgplab.reporting.chances import Chances
from cgplab.reporting.notation import ABSENT, Writer, interval, number, probability

_NUMBER = re.compile(r"-(\d+\.?\d*(e[-+]?\d+)?|inf)")


@dataclass(frozen=True)
class TableEntry:
    text: str
    bold: bool = False
    underlined: bool = False
    numbers: Mapping[str, float | None] = field(default_factory=dict)
    """What the text shows, for the CSV. Each gets a column, whose heading ends in its key."""

    def __str__(self) -> str:
        return self.text


Row = Sequence[str | TableEntry]


def numeric(value: float | None, write: Writer = number, bold: bool = False) -> TableEntry:
    return TableEntry(write(value), bold, numbers={"": value})


def p_largest(chances: Chances | None) -> TableEntry:
    if chances is None or chances.is_shown:
        return numeric(chances.p_largest if chances else None, probability)
    return TableEntry("undecided", numbers={"": None})


def ranged(low: float | None, high: float | None, write: Writer = number) -> TableEntry:
    return TableEntry(interval(low, high, write), numbers={"from": low, "to": high})


def out_of(count: float, total: float) -> TableEntry:
    return TableEntry(f"{count:,}/{total:,}", numbers={"": count, "of": total})


@dataclass(frozen=True)
class ReportTable:
    name: str
    """The stem of its files."""
    title: str
    caption: str
    columns: Sequence[str]
    sections: Sequence[tuple[str, Sequence[Row]]]
    """Each is a heading and its rows."""
    text_columns: int = 1
    """How many of the columns, from the left, hold words."""
    spans: Sequence[tuple[str, int]] = ()
    """Headings above the other columns, each with the number that it covers."""
    folded: bool = False
    """Whether the page shows it only on demand."""
    last_text_columns: int = 0
    """How many of the columns, from the right, hold words."""
    section_name: str = "Problem"
    """What the sections' headings are."""

    def holds_words(self, column: int) -> bool:
        return not self.text_columns <= column < len(self.columns) - self.last_text_columns

    def __len__(self) -> int:
        return sum(len(rows) for _, rows in self.sections)

    def flat(self) -> list[Row]:
        """With a header, and without headings that span."""
        above = [""] * self.text_columns + [heading for heading, width in self.spans for _ in range(width)]
        columns = [f"{name} ({span})" if span else name for name, span in zip_longest(self.columns, above)]
        return [[self.section_name, *columns], *([heading, *row] for heading, rows in self.sections for row in rows)]

    def in_numbers(self) -> list[list[object]]:
        """As `flat`, but with numbers in full precision, one to a column, in place of their text."""
        columns: list[list[object]] = []
        for heading, *entries in zip(*self.flat(), strict=True):
            parts = [getattr(entry, "numbers", None) or {"": str(entry)} for entry in entries]
            for key in dict.fromkeys(key for part in parts for key, value in part.items() if value != ABSENT) or [""]:
                values = [part.get(key) for part in parts]
                columns.append([f"{heading} {key}".strip(), *(None if each == ABSENT else each for each in values)])
        return [list(row) for row in zip(*columns, strict=True)]


def _inert(value: object) -> object:
    """A spreadsheet runs what starts like a formula, unless an apostrophe comes first."""
    if not isinstance(value, str | TableEntry):
        return value
    text = str(value)
    risky = text.startswith(("\t", "\r")) or text.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{text}" if risky and not _NUMBER.fullmatch(text) else text


def csv_of(rows: Iterable[Iterable[object]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(map(_inert, row) for row in rows)
    return text.getvalue()


def _markdown(entry: str | TableEntry) -> str:
    text = re.sub(r"[\\`*_\[\]|$~]", r"\\\g<0>", " ".join(str(entry).split()))
    text = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    if isinstance(entry, TableEntry) and entry.underlined:
        text = f"<ins>{text}</ins>"
    return f"**{text}**" if isinstance(entry, TableEntry) and entry.bold else text


def markdown_of(table: ReportTable) -> str:
    header, *rows = ([_markdown(entry) for entry in row] for row in table.flat())
    rule = ["---" if table.holds_words(column - 1) else "---:" for column in range(len(header))]
    lines = [f"| {' | '.join(row)} |" for row in (header, rule, *rows)]
    return "\n".join([f"**{_markdown(table.title)}.** {_markdown(table.caption)}", "", *lines, ""])

"""A table apart from its format, and its CSV and Markdown forms."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

_NUMBER = re.compile(r"-(\d+\.?\d*(e[-+]?\d+)?|inf)")


@dataclass(frozen=True)
class Marked:
    text: str
    bold: bool = False
    underlined: bool = False

    def __str__(self) -> str:
        return self.text


Row = Sequence[str | Marked]


@dataclass(frozen=True)
class Table:
    name: str
    """The stem of its files."""
    title: str
    caption: str
    columns: Sequence[str]
    sections: Sequence[tuple[str, Sequence[Row]]]
    """Each has a problem as its heading."""
    text_columns: int = 1
    """How many of the columns, from the left, hold words."""
    spans: Sequence[tuple[str, int]] = ()
    """Headings above the other columns, each with the number that it covers."""
    folded: bool = False
    """Whether the page shows it only on demand."""

    def __len__(self) -> int:
        return sum(len(rows) for _, rows in self.sections)

    def flat(self) -> list[Row]:
        """With a header, and without headings that span."""
        above = [""] * self.text_columns + [heading for heading, width in self.spans for _ in range(width)]
        columns = [f"{name} ({above[i]})" if self.spans and above[i] else name for i, name in enumerate(self.columns)]
        return [["Problem", *columns], *([heading, *row] for heading, rows in self.sections for row in rows)]


def _inert(value: object) -> object:
    """A spreadsheet runs what starts like a formula, unless an apostrophe comes first."""
    if not isinstance(value, str | Marked):
        return value
    text = str(value)
    risky = text.startswith(("\t", "\r")) or text.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{text}" if risky and not _NUMBER.fullmatch(text) else text


def csv_of(rows: Iterable[Iterable[object]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(map(_inert, row) for row in rows)
    return text.getvalue()


def _markdown(entry: str | Marked) -> str:
    text = re.sub(r"[\\`*_\[\]|$~]", r"\\\g<0>", " ".join(str(entry).split()))
    text = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    if isinstance(entry, Marked) and entry.underlined:
        text = f"<ins>{text}</ins>"
    return f"**{text}**" if isinstance(entry, Marked) and entry.bold else text


def markdown_of(table: Table) -> str:
    header, *rows = ([_markdown(entry) for entry in row] for row in table.flat())
    rule = ["---" if column <= table.text_columns else "---:" for column in range(len(header))]
    lines = [f"| {' | '.join(row)} |" for row in (header, rule, *rows)]
    return "\n".join([f"**{_markdown(table.title)}.** {_markdown(table.caption)}", "", *lines, ""])

"""What a user can say about a table of numbers, and its limits."""

from dataclasses import dataclass
from pathlib import Path

from cgplab.errors import InputError
from cgplab.readers.tables.numerals import is_number

MAX_ROWS = 10_000_000
MAX_COLUMNS = 1000
MAX_CELLS = 100_000_000
MAX_BYTES = 2**31
MAX_LINE_BYTES = 2**20
MAX_CELL_LENGTH = 1000
"""The characters that are read of a cell of a workbook or of Parquet, where one text can fill any number of cells."""
MOST_TARGETS = MOST_CLASSES = 50
MOST_GROUPS = 200

_SEPARATORS = {"tab": "\t", "\\t": "\t", "space": " ", "whitespace": " ", "comma": ",", "semicolon": ";"}


@dataclass(frozen=True)
class TableOptions:
    target: str | tuple[str, ...] | None = None
    drop: tuple[str, ...] = ()
    test_fraction: float | None = None
    test_file: Path | None = None
    separator: str | None = None
    decimal: str | None = None
    header: bool | None = None
    sheet: str | None = None
    features: tuple[str, ...] = ()
    weights: str | None = None
    sigma: str | None = None
    units: str | None = None
    classify: bool = False
    missing: tuple[str, ...] = ()
    group: str | None = None
    time: str | None = None

    @property
    def targets(self) -> tuple[str, ...]:
        return (self.target,) if isinstance(self.target, str) else self.target or ()

    def missing_codes(self, decimal: str) -> tuple[str, ...] | None:
        """None if none are stated. Each may be a list with commas, unless it is a number with a decimal comma."""
        lists = ([each] if decimal == "," and is_number(each) else each.split(",") for each in self.missing)
        return tuple(code.strip() for each in lists for code in each) or None

    def __post_init__(self) -> None:
        if self.separator is not None:
            object.__setattr__(self, "separator", _SEPARATORS.get(self.separator.lower(), self.separator))
            if len(self.separator.encode()) != 1 or self.separator in '"\r\n':
                raise InputError(f"separator: expected one character, tab or space, not {self.separator!r}")
        if self.decimal not in (None, ".", ","):
            raise InputError(f"decimal: expected '.' or ',', not {self.decimal!r}")
        if self.test_fraction is not None and not 0 <= self.test_fraction < 1:
            raise InputError(f"test_fraction: expected a number from 0 to below 1, not {self.test_fraction}")
        if self.test_fraction is not None and self.test_file is not None:
            raise InputError("give test_fraction or test_file, not both")
        if self.weights is not None and self.sigma is not None:
            raise InputError("give weights or sigma, not both")


def check_unpacked(size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(f"unpacks to more than the limit of {MAX_BYTES:,} bytes")


def check_shape(rows: int, columns: int) -> None:
    for count, limit, what in (
        (rows, MAX_ROWS, "rows"),
        (columns, MAX_COLUMNS, "columns"),
        (rows * columns, MAX_CELLS, "cells"),
    ):
        if count > limit:
            raise InputError(f"has {count:,} {what}, and the limit is {limit:,}")

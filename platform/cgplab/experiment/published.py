"""`report.published`: a CSV of a paper's values, with a row for a problem and a label."""

import csv
from pathlib import Path

from cgplab.errors import InputError, check_size, reading

MAX_BYTES = 2**20


def read_published(path: Path) -> list[dict[str, str]]:
    with reading(path):
        check_size(path, MAX_BYTES)
        lines = list(enumerate(path.read_text(encoding="utf-8-sig").splitlines(), 1))
        for start, (_, line) in enumerate(lines):
            for separator in ",;\t":
                names = [name.strip().lower() for name in next(csv.reader([line], delimiter=separator), [])]
                if {"problem", "label"} <= set(names):
                    return _rows(lines[start + 1 :], names, separator)
        raise InputError("needs a header with the columns problem and label")


def _rows(lines: list[tuple[int, str]], names: list[str], separator: str) -> list[dict[str, str]]:
    rows = []
    for number, line in lines:
        cells = [cell.strip() for cell in next(csv.reader([line], delimiter=separator), [])]
        if any(cells) and len(cells) != len(names):
            raise InputError(f"line {number}: has {len(cells)} cells, and the header {len(names)}")
        if any(cells):
            rows.append({name: cell for name, cell in zip(names, cells, strict=True) if name and cell})
    return rows

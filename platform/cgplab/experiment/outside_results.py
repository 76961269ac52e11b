"""`report.baselines`: what another program achieved on each seed, from a CSV file."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from cgplab.errors import InputError, reading, say
from cgplab.experiment.document import as_name
from cgplab.experiment.published import read_labelled_rows
from cgplab.readers.tables.numerals import is_missing, is_number

MAX_BYTES = 2**23

_KEYS = ("problem", "label", "seed")
_EFFORTS = ("iterations", "evaluations", "seconds")
_TRUTHS = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}
_NOT_FINITE = re.compile(r"[-+−]?(inf(inity)?|nan)", re.IGNORECASE)


def _is_value(cell: str) -> bool:
    return is_number(cell) or cell.lower() in _TRUTHS


def _value(name: str, cell: str, decimal: str) -> float | None:
    """None stands for a value that is missing or not finite, which ranks last."""
    if is_missing(cell) or _NOT_FINITE.fullmatch(cell):
        return None
    if cell.lower() in _TRUTHS:
        return _TRUTHS[cell.lower()]
    whole, _, decimals = cell.replace("−", "-").partition(decimal)
    is_grouped = re.fullmatch(r"[-+]?\d{1,3}([.,'\s]\d{3})+", whole)
    try:
        value = float((re.sub(r"[.,'\s]", "", whole) if is_grouped else whole) + (f".{decimals}" if decimals else ""))
    except ValueError:
        raise InputError(f"{name} is {cell!r:.40}, which is no number") from None
    return value if math.isfinite(value) else None


def _check(name: str, value: float | None) -> None:
    if name == "seed" and not (value is not None and value.is_integer() and 0 <= value < 2**53):
        raise InputError("seed must be a whole number from 0")
    if name == "solved" and value not in (0, 1):
        raise InputError("solved must be true or false")
    if name in _EFFORTS and (value is None or value < 0):
        raise InputError(f"{name} must be a number from 0; for an unsolved run, give what it had spent when it stopped")


def _results_in(rows: Iterable[Mapping[str, str]]) -> list[str]:
    """The columns that hold a result in some of these rows. Others, such as a formula's text, are left out."""
    cells = ((name, cell) for row in rows for name, cell in row.items() if name not in _KEYS)
    return list(dict.fromkeys(name for name, cell in cells if _is_value(cell) or _NOT_FINITE.fullmatch(cell)))


def _baseline(
    problem: str, label: str, rows: Mapping[int, Mapping[str, str]], elsewhere: Sequence[str], decimal: str
) -> dict[str, Any]:
    """`elsewhere` are the label's results on all problems. Where it has no score, it has failed, and ranks last."""
    has_failed = not any(
        _is_value(row[name]) for row in rows.values() for name in row if name not in (*_KEYS, "solved")
    )
    checked = [name for row in rows.values() for name in row if name in ("solved", *_EFFORTS)]
    scores = [name for name in elsewhere if name not in ("solved", *_EFFORTS)]
    names = ["seed", *checked, *_results_in(rows.values()), *scores]
    columns: dict[str, list[Any]] = {name: [] for name in names}
    lines: dict[float, int] = {}
    for line, row in rows.items():
        try:
            for name, values in columns.items():
                values.append(_value(name, row.get(name, ""), decimal))
                if not (has_failed and name != "seed" and values[-1] is None):
                    _check(name, values[-1])
            if (first := lines.setdefault(columns["seed"][-1], line)) != line:
                raise InputError(f"repeats the problem, label and seed of line {first}")
        except InputError as error:
            raise InputError(f"line {line}: {error}") from None
    return {"problem": problem, "label": label, "seeds": list(map(int, columns.pop("seed"))), "values": columns}


def read_baselines(path: Path, problems: Sequence[str]) -> list[dict[str, Any]]:
    """For each problem and label, its seeds and a list of values for each column. Other problems' rows are left out."""
    with reading(path):
        table, groups = read_labelled_rows(path, _KEYS, MAX_BYTES), dict[tuple[str, str], dict[int, dict[str, str]]]()
        ours = {problem.casefold(): problem for problem in problems} | {problem: problem for problem in problems}
        for line, row in table.rows.items():
            if absent := [name for name in _KEYS if name not in row]:
                raise InputError(f"line {line}: has no {absent[0]}")
            if problem := ours.get(row["problem"]) or ours.get(row["problem"].casefold()):
                groups.setdefault((problem, as_name(row["label"])), {})[line] = row
        if not groups:
            raise InputError(f"has no row for a problem of this experiment, such as {problems[0]}")
        if strangers := {row["problem"] for row in table.rows.values() if row["problem"].casefold() not in ours}:
            say(f"{path}: leaving out the rows of {', '.join(sorted(strangers))!r:.200}, which is no problem here.")
        numbers = [cell for row in table.rows.values() for name, cell in row.items() if name not in _KEYS[:2]]
        decimal = _decimal_mark([cell for cell in numbers if is_number(cell)], table.separator)
        if not _results_in(table.rows.values()):
            problem, label = next(iter(groups))
            raise InputError(f"has no results for {label} on {problem}; add a column such as test_r2 or loss")
        given: dict[str, list[str]] = {}
        for (_, label), rows in groups.items():
            given[label] = list(dict.fromkeys([*given.get(label, ()), *_results_in(rows.values())]))
        return [_baseline(problem, label, rows, given[label], decimal) for (problem, label), rows in groups.items()]


def _decimal_mark(numbers: Sequence[str], separator: str) -> str:
    """A number such as 0,5 or 0.25 settles it. 1,234 does not, and nor does 1.234 in a file with semicolons."""
    for mark in ".,":
        if any(
            re.search(rf"(^[-+−]?(0|\d{{4,}})?[{mark}]|[{mark}](\d\d?|\d{{4,}})$|[{mark}]\d+[eE])", n) for n in numbers
        ):
            return mark
    if doubtful := [number for number in numbers if "," in number or ("." in number and separator == ";")]:
        raise InputError(
            f"in {doubtful[0]} the mark may stand for decimals or thousands; write it without thousands marks"
        )
    return "."

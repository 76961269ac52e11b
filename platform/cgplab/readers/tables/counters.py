"""Columns that only count the rows. In a sorted table such a column would pass for the law."""

import math
import re

import numpy as np

from cgpcore.compiler.arrays import Array

_TIMES = re.compile(
    r"t|.*time.*|(year|yr|month|week|day|hour|hr|minute|min|second|sec|step|cycle|period|generation|epoch|quarter)s?"
    r"|date|age|h|s|ms|jahr|tag|zeit|temps|jour|année|año"
)
_IDENTIFIER = re.compile("id|idx|no|nr|#|rowid|sampleid|serial")
_ROW_WORD = re.compile(
    f"{_IDENTIFIER.pattern}|index|number|num|counter|row|line|sample|specimen|run|trial|obs|observation|record|entry"
    "|case|item|subject|patient|participant|measurement|experiment|test|point|rank|unnamed"
)
_YEARS = range(1500, 2200)


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+|#", re.sub("([a-z])([A-Z])", r"\1 \2", name).lower())


def _is_merely_sorted(target: Array) -> bool:
    """Sorted values lie at irregular distances, where those of a law in the counter change smoothly."""
    steps = np.diff(target)
    is_sorted = (steps >= 0).all() or (steps <= 0).all()
    return bool(is_sorted and np.median(np.abs(np.diff(steps))) >= 0.5 * np.median(np.abs(steps)))


def _changes_along(target: Array) -> bool:
    ranks = np.argsort(np.argsort(target)) - (len(target) - 1) / 2
    trend = np.corrcoef(ranks, np.arange(len(ranks)))[0, 1]
    return bool(max(abs(trend), ranks[1:] @ ranks[:-1] / (ranks @ ranks)) > 2.5 / math.sqrt(len(ranks)))


def is_counter(name: str, values: Array, target: Array) -> bool:
    """Whole numbers that differ on every row are a counter if their name says so, or if they go up in steps of 1.

    A time or a year is none, nor is a quantity that was set to 1, 2, 3 and so on, and on which the target depends.
    """
    known = ~np.isnan(values)
    values, target, words = values[known], target[known], _words(name)
    if len(values) < 4 or (values[:100] % 1).any() or (values % 1).any() or not np.diff(np.sort(values)).all():
        return False
    is_named = words and (words[0] == "id" or _IDENTIFIER.fullmatch(words[-1]) or all(map(_ROW_WORD.fullmatch, words)))
    is_time = any(map(_TIMES.fullmatch, words)) and not (is_named and words[-1] == "id")
    if is_time or np.ptp(values) >= (math.inf if "id" in words else 2 * len(values) if is_named else len(values)):
        return False
    if is_named:
        return True
    if int(values.min()) in _YEARS and int(values.max()) in _YEARS:
        return False
    target = target[np.argsort(values)]
    if len(target := target[~np.isnan(target)]) < 4:
        return False
    is_symbol = len(name) == 1
    return not is_symbol and (_is_merely_sorted(target) or (values.min() in (0, 1) and not _changes_along(target)))

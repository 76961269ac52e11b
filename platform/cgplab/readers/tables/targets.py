"""Which columns are the targets. The target never moves to another column because its own cannot be read."""

import re
from collections.abc import Sequence

from cgplab.errors import InputError
from cgplab.readers.tables.cells import Content
from cgplab.readers.tables.columns import Table
from cgplab.readers.tables.numerals import is_number
from cgplab.readers.tables.options import TableOptions

_NAME_OF_REMARKS = re.compile(
    r"(?<![a-z])(note|remark|comment|description|id|name|file(name)?|date(time)?|timestamp)s?$", re.IGNORECASE
)
_CALENDAR_DATE = r"\d{1,4}(-\d\d?-|\.\d\d?\.|/\d\d?/)\d{1,4}([T ,].*)?|\d{4}-\d\d"
_FAILURE = re.compile(r"err(or)?|n\.?d\.?|over(flow|load)?|ovl|bdl|lo[dq]|invalid|missing", re.IGNORECASE)
"""What instruments write in place of a measurement."""


def _is_passed_over(table: Table, name: str, classify: bool) -> bool:
    """Whether a last column is plainly no target. Where it may be one that cannot be read, the user is asked."""
    cells = table[name]
    if not cells.is_remark and cells.content != Content.NOTHING:
        return False
    if _NAME_OF_REMARKS.search(name) and not (classify and cells.content == Content.TEXT and cells.repeats):
        return True
    if cells.content == Content.NOTHING:  # It is more likely a target that was not exported than a remark.
        return False
    text, is_full = cells.sample, cells.missing.mean() <= 0.5
    if text.str.fullmatch(_CALENDAR_DATE).mean() > 0.5:
        return True
    if cells.content == Content.TEXT and is_full and classify:
        return False
    # Prose may have a digit in it, but it has more words than a number with something around it.
    is_prose = text.map(lambda cell: len(re.findall(r"[^\W\d]{2,}", cell)) > 2 and not is_number(cell.split()[0]))
    is_word = text.map(lambda cell: cell[0].isalpha() and not re.search(r"\d", cell) and not _FAILURE.fullmatch(cell))
    if cells.content == Content.TEXT and is_full and cells.repeats:
        doubt = "may hold classes; give `classify` if it does"
    elif (is_prose | is_word).mean() < 0.5:
        doubt = f"holds no plain numbers, but cells such as {text.iloc[0][:40]!r}; rewrite it if it is the target"
    else:
        return True
    raise InputError(f"{table.path}: the last column, {name!r}, {doubt}, or else `drop` it or give `target`")


def find_targets(table: Table, free: Sequence[str], options: TableOptions) -> list[str]:
    """`free` are the columns that have no other role."""
    if options.targets:
        return table.find_all(options.targets, "to be the target")
    if named := [name for name in free if name.casefold() == "target"]:
        return named[:1]
    not_x = [name for name in free if not re.fullmatch(r"[xX]_?\d*", name)]
    if table.outputs == 1 and not_x in (["y"], ["Y"]):
        return not_x
    targets: list[str] = []
    for name in reversed(free):
        if len(targets) < table.outputs and not _is_passed_over(table, name, options.classify):
            targets.insert(0, name)
    return targets

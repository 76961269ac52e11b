"""How the cells of a table spell numbers."""

import re
from collections.abc import Sequence

from cgplab.errors import InputError


def plain_number(marks: str) -> str:
    """A pattern for numbers with these decimal marks. Fortran's D needs a mark or a sign, since 1D2 may be a label."""
    return (
        f"[-+−]?(?:(?:[0-9]+[{marks}][0-9]*|[{marks}][0-9]+)(?:[eEdD][-+−]?[0-9]+)?"
        "|[0-9]+(?:[eE][-+−]?[0-9]+|[dD][-+−][0-9]+)?)"
    )


_PLAIN = re.compile(plain_number(".,"))
_GROUPED = re.compile(r"[-+−]?[0-9]{1,3}([.,'\s][0-9]{3})+([.,][0-9]+)?")
NUMBER = f"{_PLAIN.pattern}|{_GROUPED.pattern}"
_SYMBOL = r"[A-Za-zµμΩΩÅÅ°º%‰℃℉²³⁻¹$€£¥]{1,12}(?:\^?-?[1-3])?"
AMOUNT = f"(?:{_GROUPED.pattern}|{_PLAIN.pattern})"
QUANTITY = f"[-+−]?[$€£¥] ?{AMOUNT}|{AMOUNT}[ \u00a0\u202f]?(?:(?:deg|°) [CFK]|/?{_SYMBOL}(?:[/*·]{_SYMBOL}){{0,3}})"
"""A number with a unit, such as 10 mg, 5% or $12."""
MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "?", "-"}
_ROWS_TO_TRUST = 5


def is_number(cell: str) -> bool:
    """With either decimal mark, and with or without thousands marks."""
    return bool(_PLAIN.fullmatch(cell) or _GROUPED.fullmatch(cell))


def is_quantity(cell: str) -> bool:
    return re.fullmatch(QUANTITY, cell) is not None


def is_missing(cell: str) -> bool:
    return cell.lower() in MISSING


def find_decimal(content: bytes, start: int, separator: str) -> str:
    """The decimal mark of the rows from `start`. One number such as 0,123 or 1,23 settles it; 1,234 does not."""
    # Between commas, a decimal comma needs quotes. Only files with semicolons write 1.234 for a thousand and more.
    before, after = ('"[-+]?', '"') if separator == "," else (r"(?<![\w.,])", r"(?![\w.,])")

    def find(number: str) -> re.Match[bytes] | None:
        return re.compile(f"{before}({number}){after}".encode()).search(content, start)

    for mark in ",." if separator == ";" else ",":
        if content.find(b'"' if separator == "," else mark.encode(), start) < 0:  # Far quicker than the patterns.
            continue
        if find(rf"(0|\d{{4,}})[{mark}]\d+|\d+[{mark}](\d\d?|\d{{4,}}|\d+[eE][-+]?\d+)"):
            return mark
        if found := find(rf"\d+[{mark}]\d+"):
            raise InputError(
                f"in {found[0].decode()} the {mark!r} may mark decimals or thousands; give `decimal` as {mark!r}, or "
                "remove the thousands marks"
            )
    return "."


def check_last_number(column: Sequence[str]) -> None:
    """For a file whose last line is not ended: its last number must not have fewer decimals than all above it."""
    *others, last = (len(re.split("[.,]", f"{cell}.")[1]) for cell in column)
    if len(others) >= _ROWS_TO_TRUST and len(set(others)) == 1 and last < others[0] and is_number(column[-1]):
        raise InputError(f"ends in {column[-1]}, which looks cut short; if it is whole, end the line")

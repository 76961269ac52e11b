"""Physical units as users write them, read by Pint."""

import re
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np

from cgpcore.compiler.arrays import Array
from cgplab.errors import InputError

_NONE = ("", "-", "–", "1", "none", "dimensionless")
_NAME, _POWER = r"(?:[^\W\d]|[%°])[\w°⁻]{0,40}+|1", r"(?:(?:\^|\*\*)(?:-?\d\d?(?:\.\d+)?|\(-?\d\d?(?:/[1-9])?\)))?"
# Pint computes what it reads, so it is given nothing but names with small powers.
_WELL_FORMED = re.compile(rf"(?:[(\s]*+(?:{_NAME}){_POWER}(?:\s*+\){_POWER})*+\s*+[*/·]?){{1,12}}")

_WORD = r"(?<![^\W\d])(?:{})(?![^\W\d])".format
_AMBIGUOUS = {
    _WORD("[kmcµμd]?Nms?"): "N*m for a torque, or nm for a length",
    _WORD("ms") + r"\^?\(?[-⁻]|kg\s*/\s*\(?ms\b": "m/s, m/s^2 or m*s for metres and seconds, or millisecond",
    r"W.*" + _WORD("mK") + "|" + _WORD("mK") + ".*W": "W/(m*K) for metres and kelvins, or millikelvin",
    r"(?i:deg(?:rees?)?|°)\s+(?:[CFKR]\b|(?i:cel|fah|kel))": "degC, degF or K",
    _WORD("AU"): "astronomical_unit, or 1 for absorbance and arbitrary units",
    _WORD("pH"): "1 for acidity, or picohenry",
    _WORD("[mµμk]?Pas"): "Pa*s for a viscosity, or Pa",
    _WORD("ppt"): "1 for parts per thousand or trillion",
    _WORD("mb"): "mbar or millibarn",
    _WORD("fps|cps"): "1/s for a rate, ft/s for a speed, or cP for a viscosity",
    _WORD("kt"): "knot or kilotonne",
    r"[^\W\d]\s*%|%\s*[^\W\d]": "% alone",
    r"/\s*[^\s()/*·]+(?:\s*[*·]\s*|\s+)[^\s/*·)]": "brackets, as in J/(kg*K), or the divisor last",
}
"""Spellings that Pint reads in one way and many people in another, each with what to write instead."""
_RARE = re.compile(
    r"^(?:quetta|ronna|yotta|zetta|exa|peta|atto|zepto|yocto|ronto|quecto)"
    r"|^(?:tera|giga|mega|kilo|hecto|deca|deci|centi|milli|micro|nano|pico|femto)"
    r"(?:year|day|hour|minute|inch|foot|pint|metric_ton|ton|thou|cup|unified|speed|elementary)"
    r"|^(?:mega|giga|tera)molar|constant$|^(?:rod|thou|carat|pint|technical_atmosphere)$"
)
"""What Pint makes of short symbols that were almost surely meant otherwise, such as `pa`, a picoyear."""
_TEMPERATURE = re.compile(r"(?i:temp|theta|θ)|^T(?:$|[\W\d_])")


@cache
def _registry() -> Any:
    import pint

    return pint.UnitRegistry()


def without_brackets(text: str) -> str:
    bracketed = re.fullmatch(r"\[(.*)\]|\(([^()]*)\)", text := text.strip())
    return (bracketed[1] or bracketed[2] or "").strip() if bracketed else text


def _parsed(text: str) -> Any:
    """Pint's unit, or None if this is no unit."""
    if (text := without_brackets(text)).lower() in _NONE:
        return _registry().dimensionless
    text = re.sub(r" ?(\^|\*\*) ?", r"\1", text)
    text = re.sub(r"(?<=[^\W\d_])(-?[2-4]|-1)\b", r"^\1", text)  # As in m/s2 and kg m-3.
    if len(text) > 100 or not _WELL_FORMED.fullmatch(text):
        return None
    try:
        unit = _registry().parse_units(text)
        unit.dimensionality  # noqa: B018  Some units are parsed, and only then turn out to be undefined.
    except Exception:  # Pint's parser raises many kinds of error, the tokeniser's among them.
        return None
    return unit


def dimensions(text: str) -> dict[str, float] | None:
    """The exponents of the base dimensions, or None if this is no unit."""
    if without_brackets(text).lower() in _NONE:  # Pint takes long to start.
        return {}
    return None if (unit := _parsed(text)) is None else dict(unit.dimensionality)


def spelled_out(text: str) -> str:
    """How a unit is read, such as `kilogram / meter ** 3`."""
    return str(_parsed(text))


def are_same(first: str, second: str) -> bool:
    """Whether they spell one unit, as `s` and `sec` do."""
    return first == second or ((unit := _parsed(first)) is not None and unit == _parsed(second))


def has_offset(text: str) -> bool:
    """Whether its zero is not the absolute one, as with °C."""
    return dimensions(text) == {"[temperature]": 1} and _registry().Quantity(0, _parsed(text)).m_as("K") != 0


def _plain_spellings(text: str, column: str) -> str | None:
    """What to write instead of a unit that is ambiguous, or None if it is not."""
    if text in ("C", "F") and _TEMPERATURE.search(column):
        return f"deg{text} for a temperature, or {spelled_out(text)}"
    for pattern, plain in _AMBIGUOUS.items():
        if re.search(pattern, re.sub(r" ?(\^|\*\*) ?", "^", text)):
            return plain
    for symbol in re.findall(r"[^\W\d⁻¹²³]+", text):
        if (found := dimensions(symbol)) and any(power % 1 for power in found.values()):
            return f"an SI unit such as T or A/m, since {spelled_out(symbol)} has the dimensions of the Gaussian system"
        if len(symbol) <= 3 and _RARE.search(name := spelled_out(symbol)):
            return f"{name} if that is what {symbol} means, or else the unit's full name"
    return None


def is_row_of_units(cells: Sequence[str]) -> bool:
    """Most must be units, or in brackets; a table also counts in things that no library knows, such as `counts`."""
    filled = [cell for cell in cells if cell]
    known = sum(without_brackets(cell) != cell or dimensions(cell) is not None for cell in filled)
    return 3 * known >= 2 * len(filled)


def parse_units(text: str) -> dict[str, str]:
    """`r=m,F=kg*m/s^2` by column."""
    pairs = re.findall(r"(.+?)=([^,=]*)(?:,|$)", text.strip())
    if not pairs or not re.fullmatch(r"(?:.+?=[^,=]*+(?:,|$))++", text.strip()):
        raise InputError(f"units: expected a list like 'r=m,F=kg*m/s^2', or 'header', not {text[:60]!r}")
    return {name.strip(): unit.strip() for name, unit in pairs}


def exponents(units: Mapping[str, str], names: Sequence[str]) -> Array:
    """A line for each name, and a column for each base dimension. A name without a unit is dimensionless."""
    lines = []
    for name in names:
        text = without_brackets(units.get(name, ""))
        if len(text) <= 100 and (plain := _plain_spellings(text, name)):
            raise InputError(f"units: {text!r}, of {name!r}, is ambiguous; write {plain}")
        if (line := dimensions(text)) is None:
            raise InputError(f"units: {units[name][:60]!r}, of {name!r}, is no known unit; write it like kg*m/s^2")
        lines.append(line)
    bases = sorted({base for line in lines for base in line}) or ["none"]
    return np.array([[line.get(base, 0) for base in bases] for line in lines], float)

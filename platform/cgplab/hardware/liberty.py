"""A library of standard cells. ABC reads the Liberty file, and writes its combinational cells back in a plain form."""

import hashlib
import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

from cgpcore.circuits.cells import MOST_PINS, NEGATIVE, POSITIVE, Cell, Pin, Surface, Technology
from cgpcore.circuits.mapped import all_rows
from cgpcore.runs.settings import SettingError
from cgplab.errors import InputError, check_size, reading, say
from cgplab.hardware.abc import abc_program, run_abc

_MAX_BYTES = 2**29
_SENSES = {"positive_unate": POSITIVE, "negative_unate": NEGATIVE}
_NEEDED = {
    "an inverter": (1, {0b01}),
    "a buffer": (1, {0b10}),
    "a NAND, NOR, AND or OR of two inputs": (2, {7, 1, 8, 14}),
}


class Library(NamedTuple):
    technology: Technology
    text: str
    """Its usable cells as a Liberty file for ABC."""
    content: str
    """Its name and a hash of its file, which a run's settings show in place of the path."""


def _groups(kind: str, text: str) -> list[tuple[str, str]]:
    """The name and the text of each group of this kind. The text goes on to the next such group."""
    parts = re.split(rf"(?m)^ *{kind}\((.*)\) \{{$", text)
    return list(zip(parts[1::2], parts[2::2], strict=True))


def _attribute(name: str, text: str) -> str:
    found = re.search(rf'\b{name} [:=] "?([^\s";]+)', text)
    return found[1] if found else ""


def _surface(kind: str, timing: str) -> Surface:
    lists = re.findall(r'"([^"]*)"', _groups(kind, timing)[0][1].partition("}")[0])
    slews, loads, values = (np.array(each.replace("\\", "").split(","), float) for each in lists)
    return Surface(slews, loads, values.reshape(len(slews), len(loads)))


def _pin(name: str, text: str, output: str) -> Pin:
    rise, fall = (float(_attribute(f"{edge}_capacitance", text) or 0) for edge in ("rise", "fall"))
    for _, timing in _groups("timing", output):
        if _attribute("related_pin", timing) == name:
            delays = _surface("cell_rise", timing), _surface("cell_fall", timing)
            slews = _surface("rise_transition", timing), _surface("fall_transition", timing)
            sense = _SENSES.get(_attribute("timing_sense", timing), POSITIVE | NEGATIVE)
            return Pin(name, (rise, fall), sense, delays, slews)
    raise ValueError(f"the pin {name} has no timing")


def _cell(name: str, text: str) -> Cell | None:
    """None for one that the search cannot use: it needs one output, 1 to 6 inputs, an area, and tables of delay."""
    pins = _groups("pin", text)
    inputs = [pin for pin in pins if _attribute("direction", pin[1]) == "input"]
    if len(pins) != len(inputs) + 1 or not 1 <= len(inputs) <= MOST_PINS:
        return None
    output, about = pins[-1]
    try:
        table, area = int(_attribute("truth table", about), 16) & all_rows(len(inputs)), float(_attribute("area", text))
        return Cell(name, tuple(_pin(*pin, about) for pin in inputs), output, table, area) if area > 0 else None
    except (ValueError, IndexError):
        return None


@lru_cache(4)
def _plain_text(path: Path, digest: str) -> str:
    """The digest only keeps the cache true."""
    with TemporaryDirectory() as folder:
        (Path(folder) / "given.lib").symlink_to(path.absolute())
        try:
            return run_abc(Path(folder), "read_lib given.lib; write_lib plain.lib", "plain.lib")[0]
        except InputError as error:
            raise InputError(
                f"is no Liberty file with an inverter, a buffer and a gate of two inputs that ABC can read ({error})"
            ) from None


@lru_cache(4)
def _library(text: str, digest: str, dont_use: tuple[str, ...]) -> Library:
    head, groups = text[text.index("library(") :].partition("\n  cell(")[0], dict(_groups("cell", text.rstrip()[:-1]))
    for pattern in dont_use:
        if not any(fnmatchcase(name, pattern) for name in groups):
            say(f"No combinational cell of the library matches {pattern!r}, so that pattern leaves none out.")
    allowed = (name for name in groups if not any(fnmatchcase(name, pattern) for pattern in dont_use))
    cells = [cell for name in allowed if (cell := _cell(name, groups[name]))]
    for what, (pins, tables) in _NEEDED.items():
        if not any(len(cell.pins) == pins and cell.table in tables for cell in cells):
            is_excluded = any(
                (c := _cell(*group)) and len(c.pins) == pins and c.table in tables for group in groups.items()
            )
            if is_excluded:
                raise SettingError("dont_use", f"must leave {what}, which a mapping needs")
            raise SettingError("liberty", f"a mapping needs {what} with an area and tables of delay, and it has none")
    name, chosen = _groups("library", head)[0][0], " ".join([digest, *(cell.name for cell in cells)])
    usable = "".join([head, *(f"\n  cell({cell.name}) {{{groups[cell.name]}" for cell in cells), "}\n"])
    technology = Technology.of_library(name, hashlib.sha256(chosen.encode()).hexdigest(), cells)
    return Library(technology, usable, f"{name}#{digest[:12]}")


def read_library(path: Path, dont_use: Sequence[str] = ()) -> Library:
    abc_program()
    try:
        with reading(path):
            check_size(path, _MAX_BYTES)
            with path.open("rb") as file:
                digest = hashlib.file_digest(file, "sha256").hexdigest()
            text = _plain_text(path, digest)
    except InputError as error:
        raise SettingError("liberty", str(error)) from None
    return _library(text, digest, tuple(dont_use))

"""What a mapped circuit is made of: the standard cells of a library, or lookup tables (LUTs)."""

from dataclasses import dataclass, field
from typing import NamedTuple

from cgpcore.compiler.arrays import Array

MOST_PINS = 6
POSITIVE, NEGATIVE = 1, 2
"""The bits of a pin's sense: whether an edge on it can give the same edge on the output, and whether the opposite."""


class Surface(NamedTuple):
    """A table of Liberty's non-linear delay model: ps by the input's slew in ps and the output's load in fF."""

    slews: Array
    loads: Array
    values: Array


class Pin(NamedTuple):
    """An input of a cell. Each pair is for a rising and a falling edge."""

    name: str
    capacitances: tuple[float, float] = (0.0, 0.0)
    sense: int = 0
    delays: tuple[Surface, ...] = ()
    slews: tuple[Surface, ...] = ()


class Cell(NamedTuple):
    name: str
    pins: tuple[Pin, ...]
    output: str
    table: int
    """A bit for each row, in whose number the first pin is the lowest bit."""
    area: float


CONSTANT, LUT = range(2)
"""A constant is the first cell of every technology, and costs nothing. A LUT takes its function from its node."""
_CONSTANT_CELL = Cell("constant", (), "", 0, 0.0)


@dataclass(frozen=True)
class Technology:
    name: str
    digest: str
    """Of a library's content and of the choice of its cells. It tells technologies apart."""
    cells: tuple[Cell, ...] = field(compare=False)
    lut: int = 0
    """The inputs of a LUT, or 0 for a library. A LUT has an area of 1 and a delay of 1."""

    @classmethod
    def of_library(cls, name: str, digest: str, cells: list[Cell]) -> "Technology":
        return cls(name, digest, (_CONSTANT_CELL, *cells))

    @classmethod
    def of_luts(cls, inputs: int) -> "Technology":
        return cls(f"{inputs}-LUTs", "", (_CONSTANT_CELL, Cell("lut", (), "", 0, 1.0)), inputs)

    @property
    def unit_area(self) -> float:
        """That of the smallest cell with two or more pins, in which temperatures are given."""
        return 1.0 if self.lut else min(cell.area for cell in self.cells if len(cell.pins) > 1)

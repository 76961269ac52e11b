"""A circuit of cells or LUTs as arrays. Its nodes are numbered as those of a `Circuit`, but none is read inverted."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from cgpcore.circuits.builder import Builder
from cgpcore.circuits.cells import CONSTANT, LUT, MOST_PINS, Technology
from cgpcore.circuits.circuit import Circuit
from cgpcore.circuits.covers import factored, shorter_cover
from cgpcore.compiler.arrays import Array

PINS, CELL, TABLE, COLUMNS = range(MOST_PINS, MOST_PINS + 4)
"""The columns of a node after those of the nodes that it reads: how many it reads, its cell, and its truth table."""


def all_rows(pins: int) -> int:
    return (1 << (1 << pins)) - 1


def node_of(cell: int, table: int, sources: Sequence[int]) -> list[int]:
    """The table is repeated to fill a signed word, so that it does not depend on the pins that the node lacks."""
    word = (table & all_rows(len(sources))) * (all_rows(MOST_PINS) // all_rows(len(sources)))
    return [*sources, *[0] * (MOST_PINS - len(sources)), len(sources), cell, word - (word >> 63 << 64)]


class Instance(NamedTuple):
    cell: str
    """Its name, which is empty for a LUT or a constant."""
    table: int
    sources: list[int]


@lru_cache(2**14)
def _in_gates(table: int, pins: int) -> Circuit:
    """A factored sum of products, after the inputs that only invert the function are taken out by XOR."""
    builder, true = Builder(pins), all_rows(pins)
    rest, parity = table, []
    for pin, literal in enumerate(builder.inputs):
        low = true // ((1 << (1 << pin)) + 1)
        if (rest ^ rest >> (1 << pin)) & low == low:
            rest = (rest & low) * ((1 << (1 << pin)) + 1)
            parity.append(literal)
    cover, sign = shorter_cover(rest, true, builder.inputs, 2**MOST_PINS)
    output = factored(builder, cover) ^ sign
    for literal in parity:
        output = builder.xor(output, literal)
    return builder.circuit([output])


@dataclass(frozen=True, eq=False)
class MappedCircuit:
    inputs: int
    nodes: Array
    """Cells × `COLUMNS`, each after those that it reads."""
    outputs: Array

    @classmethod
    def of(cls, inputs: int, nodes: Sequence[Sequence[int]] | Array, outputs: Sequence[int] | Array) -> "MappedCircuit":
        return cls(inputs, np.array(nodes, np.int64).reshape(-1, COLUMNS), np.array(outputs, np.int64))

    def __len__(self) -> int:
        return len(self.nodes)

    @property
    def first_cell(self) -> int:
        return self.inputs + 1

    def _cells(self) -> Iterator[tuple[int, int, list[int]]]:
        for node in self.nodes.tolist():
            yield node[CELL], node[TABLE] & all_rows(node[PINS]), node[: node[PINS]]

    def as_circuit(self) -> Circuit:
        """The same function in ANDs and XORs with free inverters."""
        builder = Builder(self.inputs, limit=2**31)
        literals = [0, *builder.inputs]
        for _, table, sources in self._cells():
            literals += builder.copy(_in_gates(table, len(sources)), [literals[source] for source in sources])
        return builder.circuit([literals[output] for output in self.outputs.tolist()])

    def stored(self, technology: Technology) -> dict[str, Any]:
        """All that an export needs. A node is a cell's name or a table in hexadecimal, and then the nodes it reads."""
        nodes, used = [], {}
        for number, table, sources in self._cells():
            if number == CONSTANT or technology.lut:
                nodes.append([f"{table:x}", *sources])
            else:
                cell = technology.cells[number]
                used[cell.name] = {
                    "pins": [pin.name for pin in cell.pins],
                    "output": cell.output,
                    "table": f"{table:x}",
                }
                nodes.append([cell.name, *sources])
        made_of = {"lut": technology.lut} if technology.lut else {"library": technology.name, "cells": used}
        return made_of | {"nodes": nodes, "outputs": self.outputs.tolist()}

    @classmethod
    def of_instances(
        cls, inputs: int, instances: Sequence[Instance], outputs: Sequence[int], technology: Technology
    ) -> "MappedCircuit | None":
        """None if the technology lacks one of them."""
        numbers, nodes = {(cell.name, cell.table): i for i, cell in enumerate(technology.cells)}, []
        for name, table, sources in instances:
            is_lut = not name and len(sources) <= technology.lut
            if (cell := CONSTANT if not sources else LUT if is_lut else numbers.get((name, table))) is None:
                return None
            nodes.append(node_of(cell, table, sources))
        return cls.of(inputs, nodes, outputs)


@dataclass(frozen=True, eq=False)
class Target:
    """What the driver adds to the settings of a mapped search, under the key `TARGET`, since a run reads no file."""

    technology: Technology
    starts: tuple[MappedCircuit, ...]
    """Mappings of the task. The first gives the default bound on the delay, and a `start_mapping` is the last."""


TARGET = "target"

"""Reading a mapped circuit from BLIF as ABC writes it."""

from collections.abc import Iterator
from graphlib import TopologicalSorter
from typing import NamedTuple

from cgpcore.circuits.cells import MOST_PINS, Technology
from cgpcore.circuits.mapped import Instance, MappedCircuit, all_rows
from cgpcore.circuits.specification import counting_inputs
from cgplab.errors import InputError

_CONSTANTS = {"_const0_": 0, "_const1_": 1}
_WIRE = "", 0b10


class MappedModel(NamedTuple):
    name: str
    inputs: list[str]
    outputs: list[str]
    circuit: MappedCircuit


def _statements(text: str) -> Iterator[tuple[list[str], list[list[str]]]]:
    """The words of each, and those of the lines of its cover."""
    for statement in text.replace("\\\n", " ").split("\n.")[1:]:
        head, *cover = (line.split() for line in statement.splitlines() if line.strip() and line[0] != "#")
        yield head, cover


def _table(cover: list[list[str]], pins: int) -> int:
    table, true = 0, all_rows(pins)
    for line in cover:
        rows = true
        for sign, signal in zip(line[0], counting_inputs(pins), strict=False):
            rows &= {"1": signal, "0": ~signal, "-": true}[sign]
        table |= rows
    return table ^ true if cover and cover[0][-1] == "0" else table


def read_mapped(text: str, technology: Technology) -> MappedModel:
    """A buffer that is no cell becomes a wire."""
    cells, made = {cell.name: cell for cell in technology.cells}, dict[str, tuple[str, int, list[str]]]()
    lists: dict[str, list[str]] = {"model": [], "inputs": [], "outputs": [], "end": []}
    for (kind, *words), cover in _statements(f"\n{text}"):
        if kind in lists:
            lists[kind] += words
        elif kind == "barbuf":
            made[words[1]] = *_WIRE, words[:1]
        elif kind == "names" and len(words) <= MOST_PINS + 1:
            made[words[-1]] = "", _table(cover, len(words) - 1), words[:-1]
        elif kind == "gate" and words[0] in _CONSTANTS:
            made[words[1].partition("=")[2]] = "", _CONSTANTS[words[0]], []
        elif kind == "gate" and (cell := cells.get(words[0])):
            signals = dict(word.split("=", 1) for word in words[1:])
            made[signals[cell.output]] = cell.name, cell.table, [signals[pin.name] for pin in cell.pins]
        else:
            raise InputError(f"ABC's mapping has `.{kind} {words[0]}`, which the search cannot use")
    inputs, instances = lists["inputs"], list[Instance]()
    numbers = {name: 1 + i for i, name in enumerate(inputs)}
    for signal in TopologicalSorter({signal: sources for signal, (_, _, sources) in made.items()}).static_order():
        if signal in made:
            name, table, sources = made[signal]
            if (name, table) == _WIRE and len(sources) == 1:
                numbers[signal] = numbers[sources[0]]
                continue
            instances.append(Instance(name, table, [numbers[source] for source in sources]))
            numbers[signal] = len(inputs) + len(instances)
    outputs = [numbers[name] for name in lists["outputs"]]
    if (circuit := MappedCircuit.of_instances(len(inputs), instances, outputs, technology)) is None:
        raise InputError("ABC's mapping has a cell that the search cannot use")
    return MappedModel(" ".join(lists["model"]), inputs, lists["outputs"], circuit)

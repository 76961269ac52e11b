"""A mapped circuit in Verilog and in BLIF, from what its run has stored. No library is needed."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from pydantic import BaseModel, ValidationError

from cgpcore.circuits.cells import MOST_PINS
from cgpcore.circuits.covers import isop
from cgpcore.circuits.mapped import Instance, all_rows
from cgpcore.expressions.expression import Expression
from cgplab.errors import InputError
from cgplab.models.export.names import output_names
from cgplab.models.export.netlists import blif_model, identifier, verilog_module

_DAMAGED = "the stored run is damaged: its mapping does not match its circuit"
_NAME = re.compile(r"[!$-<>-\[\]-_a-~]+")
"""Of a cell or a pin: printable ASCII without the signs that mean something in BLIF or to a preprocessor."""


class _StoredCell(BaseModel):
    pins: list[str]
    output: str
    table: str


class _StoredMapping(BaseModel):
    nodes: list[list[int | str]]
    outputs: list[int]
    cells: dict[str, _StoredCell] | None = None


class StoredMapping(NamedTuple):
    instances: list[Instance]
    outputs: list[int]
    cells: dict[str, _StoredCell] | None
    """None for LUTs."""


def read_mapping(stored: Any, inputs: int, outputs: int) -> StoredMapping:
    """From a run's `extra.mapping`, given the size of its circuit."""
    try:
        mapping, instances = _StoredMapping.model_validate(stored), list[Instance]()
        for node, (first, *rest) in enumerate(mapping.nodes, inputs + 1):
            name, sources = str(first), [*map(int, rest)]
            cell = mapping.cells[name] if mapping.cells is not None and sources else None
            instances.append(Instance(name if cell else "", int(cell.table if cell else name, 16), sources))
            names = [name, cell.output, *cell.pins] if cell else []
            is_whole = len(cell.pins) == len(sources) if cell else len(sources) <= MOST_PINS
            if not (is_whole and all(0 < source < node for source in sources) and all(map(_NAME.fullmatch, names))):
                raise InputError(_DAMAGED)
    except (ValidationError, ValueError, KeyError):
        raise InputError(_DAMAGED) from None
    if len(mapping.outputs) != outputs or not all(0 < node <= inputs + len(instances) for node in mapping.outputs):
        raise InputError(_DAMAGED)
    return StoredMapping(instances, mapping.outputs, mapping.cells)


class _Named(NamedTuple):
    cells: list[tuple[Instance, list[str], str]]
    """Each with the signals that it reads, and its own."""
    wires: list[str]
    copies: list[tuple[str, str]]
    """Each output that repeats an input or another output, after what it repeats."""


def _named(mapping: StoredMapping, inputs: list[str], outputs: list[str], free: Iterator[str]) -> _Named:
    driven = dict(zip(mapping.outputs[::-1], outputs[::-1], strict=True))
    nodes = range(len(inputs) + 1, len(inputs) + 1 + len(mapping.instances))
    signals = ["", *inputs, *(driven.get(node) or next(free) for node in nodes)]
    cells = [
        (each, [signals[i] for i in each.sources], signals[node])
        for node, each in zip(nodes, mapping.instances, strict=True)
    ]
    copies = []
    for node, output in zip(mapping.outputs, outputs, strict=True):
        if (
            signals[node] != output
            and node in nodes
            and not (constant := mapping.instances[node - nodes.start]).sources
        ):
            cells.append((constant, [], output))
        elif signals[node] != output:
            copies.append((signals[node], output))
    return _Named(cells, [signals[node] for node in nodes if node not in driven], copies)


def _products(table: int, sources: Sequence[str]) -> tuple[list[str], list[dict[str, int]]]:
    """The distinct signals, and a sum of products over them, each with the value that it asks of some."""
    signals = list(dict.fromkeys(sources))
    places = [signals.index(source) for source in sources]
    rows = (sum((row >> place & 1) << pin for pin, place in enumerate(places)) for row in range(2 ** len(signals)))
    on = sum((table >> old & 1) << row for row, old in enumerate(rows))
    cover = isop(on, on, range(0, 2 * len(signals), 2), all_rows(MOST_PINS))
    return signals, [{signals[literal >> 1]: 1 - (literal & 1) for literal in product[::-1]} for product in cover]


def _verilog_logic(mapping: StoredMapping, inputs: list[str], outputs: list[str], free: Iterator[str]) -> list[str]:
    named = _named(mapping, inputs, outputs, free)
    lines = [f"wire {wire};" for wire in named.wires]
    for (name, table, _), sources, signal in named.cells:
        if mapping.cells and name:
            pins = zip((*mapping.cells[name].pins, mapping.cells[name].output), (*sources, signal), strict=True)
            links = ", ".join(f".{identifier(pin)}({wire})" for pin, wire in pins)
            lines.append(f"{identifier(name)} {next(free)} ({links});")
        else:
            products = _products(table, sources)[1]
            terms = (
                " & ".join("~" * (1 - value) + wire for wire, value in each.items()) or "1'b1" for each in products
            )
            lines.append(f"assign {signal} = " + (" | ".join(terms) or "1'b0") + ";")
    return lines + [f"assign {output} = {source};" for source, output in named.copies]


def _blif_logic(mapping: StoredMapping, inputs: list[str], outputs: list[str], free: Iterator[str]) -> list[str]:
    """ABC takes no `.names` among cells, so a constant is then written in its own way."""
    named, lines = _named(mapping, inputs, outputs, free), []
    for (name, table, _), sources, signal in named.cells:
        if mapping.cells is None:
            signals, products = _products(table, sources)
            lines.append(f".names {' '.join([*signals, signal] if products else [signal])}")
            lines += (f"{''.join(str(each.get(wire, '-')) for wire in signals)} 1".strip() for each in products)
        elif name:
            pins = zip((*mapping.cells[name].pins, mapping.cells[name].output), (*sources, signal), strict=True)
            lines.append(f".gate {name} {' '.join(map('='.join, pins))}")
        else:
            lines.append(f".gate _const{table & 1}_ z={signal}")
    return lines + [f".names {source} {output}\n1 1" for source, output in named.copies]


def verilog(
    expression: Expression,
    features: Sequence[str],
    outputs: Sequence[str],
    module: Mapping[str, Any],
    name: str | None,
    buses: bool,
    registers: Any,
    mapping: Any,
) -> str:
    """A LUT is one assignment."""
    logic = partial(_verilog_logic, read_mapping(mapping, expression.inputs, len(expression.roots)))
    return verilog_module(logic, features, output_names(expression, outputs), module, name, buses, registers)


def blif(
    expression: Expression,
    features: Sequence[str],
    outputs: Sequence[str],
    module: Mapping[str, Any],
    name: str | None,
    registers: Any,
    mapping: Any,
) -> str:
    stored = read_mapping(mapping, expression.inputs, len(expression.roots))
    names = output_names(expression, outputs)
    for i, root in enumerate(expression.roots):  # BLIF lets an input be an output too, which no buffer can drive.
        if root < expression.inputs and features[root] == names[i]:
            stored.outputs[i] = root + 1
    roots = [node - 1 for node in stored.outputs]
    return blif_model(partial(_blif_logic, stored), features, names, roots, module, name, registers)

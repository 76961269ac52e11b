"""The ports of a Verilog module, each of which is one signal or a bus."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from cgplab.errors import InputError

_BIT_OF_BUS = re.compile(r"(.+)\[(0|-?[1-9][0-9]{0,8})\]")
_DAMAGED = "the stored run is damaged: its module's ports are not its inputs and outputs"


class Port(NamedTuple):
    direction: str
    name: str
    signals: list[str]
    """From the lowest bit up."""
    indices: list[int]
    """Of those signals in a bus; empty for a single signal."""
    is_signed: bool = False


def _single(direction: str, signal: str) -> Port:
    return Port(direction, signal, [signal], [])


def _bus(direction: str, signals: list[str]) -> Port | None:
    """None unless they are `name[i]` with one name and indices that follow one another, up or down."""
    matches = [match for signal in signals if (match := _BIT_OF_BUS.fullmatch(signal))]
    indices = [int(match[2]) for match in matches]
    if len(matches) < len(signals) or len({match[1] for match in matches}) != 1:
        return None
    rising = list(range(min(indices), min(indices) + len(indices)))
    return Port(direction, matches[0][1], signals, indices) if indices in (rising, rising[::-1]) else None


def singles(inputs: Sequence[str], outputs: Sequence[str]) -> list[Port]:
    return [*(_single("input", name) for name in inputs), *(_single("output", name) for name in outputs)]


def joined(inputs: Sequence[str], outputs: Sequence[str]) -> list[Port]:
    """`a[0]`, `a[1]`, … become a bus, unless a bit is missing, its name is taken, or it would go both ways."""
    groups: dict[str, list[tuple[int, Port]]] = defaultdict(list)
    for port in singles(inputs, outputs):
        match = _BIT_OF_BUS.fullmatch(port.name)
        groups[match[1] if match else port.name].append((int(match[2]) if match else 0, port))
    ports = []
    for group in groups.values():
        bus = _bus(group[0][1].direction, [port.name for _, port in sorted(group)])
        one_way = len({port.direction for _, port in group}) == 1
        ports += [bus] if bus and one_way else [port for _, port in group]
    return ports


def _declared(direction: str, signals: list[str], declared: Any) -> Port:
    match declared:
        case {"name": str(name), "range": [], "signed": bool(is_signed)} if len(signals) == 1:
            return Port(direction, name, signals, [], is_signed)
        case {"name": str(name), "range": [int(left), int(right)], "signed": bool(is_signed)}:
            step = 1 if left >= right else -1
            if abs(left - right) + 1 == len(signals):
                return Port(direction, name, signals, list(range(right, left + step, step)), is_signed)
    raise InputError(_DAMAGED)


def as_stored(module: Mapping[str, Any], inputs: Sequence[str], outputs: Sequence[str]) -> list[Port]:
    """The ports of the module that the circuit was read from.

    They are stored as the signals of each, with a declaration where the names of those do not tell all.
    """
    groups, declared = module.get("ports"), module.get("declared", {})
    directions = {port.name: port.direction for port in singles(inputs, outputs)}
    try:
        is_whole = isinstance(groups, list) and sorted(each for group in groups for each in group) == sorted(directions)
    except TypeError:
        is_whole = False
    if not isinstance(groups, list) or not is_whole or not all(groups) or not isinstance(declared, dict):
        raise InputError(_DAMAGED)
    ports = []
    for signals in groups:
        if signals[0] in declared:
            ports.append(_declared(directions[signals[0]], signals, declared[signals[0]]))
            continue
        bus = _bus(directions[signals[0]], signals) if len(signals) > 1 else None
        for port in [bus] if bus else [_single(directions[signal], signal) for signal in signals]:
            ports.append(port._replace(name=port.name.removeprefix("\\")))  # Older models have Yosys's own escape.
    return ports

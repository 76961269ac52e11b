"""Which outputs of a netlist form the number whose error is bounded, and whether it has a sign."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from cgpcore.circuits.number import Number
from cgpcore.runs.settings import nearest
from cgpcore.tasks.netlist import Netlist
from cgplab.errors import InputError

_BIT_OF_BUS = re.compile(r"(.+)[\[<](-?[0-9]{1,9})[\]>]")


def _declared_ports(netlist: Netlist) -> dict[str, Number]:
    places, ports = {name: i for i, name in enumerate(netlist.output_names)}, {}
    for signals in netlist.module["ports"]:
        if signals[0] in places:
            plain = {"name": signals[0].rpartition("[")[0] if len(signals) > 1 else signals[0], "signed": False}
            declared = netlist.module.get("declared", {}).get(signals[0], plain)
            ports[declared["name"]] = Number(tuple(places[signal] for signal in signals), declared["signed"])
    return ports


def _ports_by_name(outputs: Sequence[str]) -> dict[str, Number]:
    """BLIF and AIGER have no buses, but the tools that write them call the bits of one `sum[0]`, `sum[1]`, …"""
    bits: dict[str, list[tuple[int, int]]] = defaultdict(list)
    for place, name in enumerate(outputs):
        match = _BIT_OF_BUS.fullmatch(name)
        bits[match[1] if match else name].append((int(match[2]) if match else 0, place))
    return {name: Number(tuple(place for _, place in sorted(each))) for name, each in bits.items()}


def _stated_number(netlist: Netlist, ports: dict[str, Number], stated: Sequence[str]) -> Number:
    """It has the sign of its most significant part. An exact name wins over splitting at commas."""
    known = {name: Number((place,)) for place, name in enumerate(netlist.output_names)} | ports
    names = [part.strip() for each in stated for part in ([each] if each in known else each.strip("{}").split(","))]
    for name in names:
        if name not in known:
            raise InputError(f"has no output {name[:60]!r} to be part of the number; {nearest(name, list(ports))}")
    outputs = tuple(place for name in reversed(names) for place in known[name].outputs)
    if len(set(outputs)) < len(outputs):
        raise InputError(f"the number {','.join(names)[:100]} has an output twice")
    return Number(outputs, known[names[0]].is_signed)


def with_number(netlist: Netlist, stated: Sequence[str]) -> Netlist:
    """Unless the user states the number, it is the only output port, or all outputs of a netlist that has no bus."""
    names = netlist.output_names[: netlist.registers.outputs if netlist.registers else None]
    ports = _declared_ports(netlist) if netlist.module else _ports_by_name(names)
    if stated:
        return replace(netlist, number=_stated_number(netlist, ports, stated))
    if netlist.module and len(ports) == 1:
        return replace(netlist, number=next(iter(ports.values())))
    is_one_rising_bus = [*ports.values()] == [Number.of_all(len(names))]
    if not netlist.module and (is_one_rising_bus or tuple(ports) == names):
        return replace(netlist, number=Number.of_all(len(names))) if netlist.registers else netlist
    return replace(netlist, unclear_ports=tuple(ports))

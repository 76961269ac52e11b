"""What is refused in an elaborated design, since gates could not stand in for it, or it cannot be what was meant.

A module is as Yosys's `write_json` gives it: each net is a number, and a constant is one of "0", "1", "x" and "z".
"""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from cgpcore.circuits.circuit import MOST_GATES
from cgplab.errors import InputError
from cgplab.readers.circuits.verilog_text import NAME
from cgplab.readers.circuits.wiring import loop_error
from cgplab.readers.circuits.yosys import place

Module = Mapping[str, Any]

_OUT_OF_RANGE = re.compile(r"(.*)Warning: Range.* out of bounds on signal `\\?(\S+)'")
_IMPLICIT = re.compile(r"(.*)Warning: Identifier `\\(\S+)' is implicitly declared")
_UNDRIVEN = re.compile(r"Warning: Wire \S+?\.\\?(\S+)( \[-?[0-9]+\])? is used but has no driver")
_DRIVEN_TWICE = re.compile(r"Warning: (?:multiple conflicting drivers for \S+?\.|Drivers conflicting with a )\\?(.+):")
_ARRAY = re.compile(r"\b(?:wire|reg|logic)\b[^;=(]*\w\s*\[[^;=]*;")
UNKNOWN_VALUE = re.compile(r"'s?[bodh]?\s*[0-9a-f_]*x", re.IGNORECASE)
_PRODUCTS = ("$mul", "$div", "$mod")


def own_name(name: str) -> str:
    """Yosys keeps the backslash of an escaped name that starts with a digit, a `$` or another backslash."""
    return name.removeprefix("\\")


def _place_of(part: Mapping[str, Any]) -> str:
    return place(part["attributes"].get("src", ""))


def _pins(cell: Mapping[str, Any], direction: str) -> list[list[int | str]]:
    return [bits for pin, bits in cell["connections"].items() if cell.get("port_directions", {}).get(pin) == direction]


def _nets(bits: list[int | str]) -> set[int]:
    return {bit for bit in bits if isinstance(bit, int)}


def _named_nets(module: Module) -> Iterator[tuple[str, Any]]:
    """The ports come first."""
    for name in [*module["ports"], *module["netnames"]]:
        if not module["netnames"][name]["hide_name"]:
            yield own_name(name), module["netnames"][name]


def _check_no_tri_state(module: Module) -> None:
    remedy = "which gates cannot give; make its value and its enable two outputs, and keep the tri-state outside"
    for name, net in _named_nets(module):
        if "z" in net["bits"]:
            raise InputError(f"{_place_of(net)}the signal {name[:60]!r} is z, high impedance, {remedy}")
    for cell in module["cells"].values():
        if cell["type"] == "$tribuf" or any("z" in bits for bits in cell["connections"].values()):
            name = _first_name_after(cell, module)
            raise InputError(f"{_place_of(cell)}the signal {name[:60]!r} can be z, high impedance, {remedy}")


def _first_name_after(cell: Mapping[str, Any], module: Module) -> str:
    """Of the nearest signal that this cell drives, and that has a name of the user's."""
    reached: set[int] = set()
    cells = [cell]
    while fresh := {net for each in cells for bits in _pins(each, "output") for net in _nets(bits)} - reached:
        for name, net in _named_nets(module):
            if not fresh.isdisjoint(net["bits"]):
                return name
        reached |= fresh
        cells = [each for each in module["cells"].values() if any(fresh & {*bits} for bits in _pins(each, "input"))]
    return "unnamed"


def _check_array_indices(module: Module, code: str) -> None:
    """Yosys gives x, with no warning, for a constant index outside an array."""
    if not _ARRAY.search(code):
        return
    fault = "reads an array outside the range that it is declared with"
    for cell in module["cells"].values():
        if cell["type"].startswith("$memrd") and set(address := cell["connections"]["ADDR"]) <= {"0", "1"}:
            memory = module["memories"][own_name(cell["parameters"]["MEMID"])]
            if (int("".join(address[::-1]), 2) - memory["start_offset"]) % 2 ** len(address) >= memory["size"]:
                raise InputError(f"{_place_of(cell)}{fault}")
    if not UNKNOWN_VALUE.search(code):  # An array of wires has been replaced by its elements, and by x.
        logic = (cell for cell in module["cells"].values() if not re.search("mux|mem|ff|latch", cell["type"]))
        readers = [(cell, bits) for cell in logic for bits in _pins(cell, "input")]
        readers += [(module["netnames"][name], port["bits"]) for name, port in module["ports"].items()]
        for reader in (reader for reader, bits in readers if "x" in bits):
            raise InputError(f"{_place_of(reader)}uses a value that is never set, as it does if it {fault}")


def _check_no_driven_constant(module: Module) -> None:
    """Yosys merges a net with the constant that is assigned to it, and then overlooks its other driver."""
    drivers = [(cell, bits) for cell in module["cells"].values() for bits in _pins(cell, "output")]
    drivers += [(module, port["bits"]) for port in module["ports"].values() if port["direction"] == "input"]
    for driver in (driver for driver, bits in drivers if "0" in bits or "1" in bits):
        raise InputError(f"{_place_of(driver)}a signal has several drivers, one of which is a constant")


def _cut_nets(module: Module) -> set[int | str]:
    """The lowest bit of each result of several bits, of which a higher one goes nowhere."""
    cells = module["cells"].values()
    used = {bit for _, net in _named_nets(module) for bit in net["bits"]}
    used |= {bit for cell in cells for bits in _pins(cell, "input") for bit in bits}

    def is_wide(cell: Mapping[str, Any]) -> bool:
        """`c ? 1 : 0` and `a & 1` have 32 bits, of which only one means something."""
        is_bitwise = cell["type"] in ("$mux", "$and", "$or", "$xor")
        return not is_bitwise or any(bit != "0" for bits in _pins(cell, "input") for bit in bits[1:])

    return {bits[0] for cell in cells for bits in _pins(cell, "output") if set(bits[1:]) - used and is_wide(cell)}


def _check_implicit_nets(module: Module, code: str, places: Mapping[str, str]) -> None:
    """A net that is not declared has one bit. Netlists of gates rely on that, so only a loss of bits is refused."""
    nets = dict(_named_nets(module))
    if not (implicit := [name for name in places if name in nets and len(nets[name]["bits"]) == 1]):
        return
    cut, is_wide = _cut_nets(module), {name: len(net["bits"]) > 1 for name, net in nets.items()}
    copies = re.findall(
        rf"(?:assign|,)\s*((?>{NAME}))\s*=\s*(?:(\{{|[2-9]|1[0-9])|((?>{NAME}))\s*(?:[;,]|\[[^\];]*:))", code
    )
    cut_copies = {own_name(name) for name, several, source in copies if several or is_wide.get(own_name(source))}
    for name in implicit:
        if nets[name]["bits"][0] in cut or name in cut_copies:
            raise InputError(
                f"{places[name]}{name[:60]!r} is not declared, so it has one bit, but it is given more; declare it"
            )


def _check_drivers(modules: Mapping[str, Module], warnings: str, implicit: Mapping[str, str]) -> None:
    places = {name: _place_of(net) for module in modules.values() for name, net in _named_nets(module)}
    if found := _UNDRIVEN.search(warnings):
        name = found[1] if found[1] in places else found[1].rpartition(".")[2]
        fault = "is not declared and has no driver" if name in implicit else "is used but has no driver"
        raise InputError(f"{places.get(name, '')}the signal {found[1][:60] + (found[2] or '').strip()!r} {fault}")
    if found := _DRIVEN_TWICE.search(warnings):
        raise InputError(f"{places.get(found[1].split()[0], '')}the signal {found[1][:60]!r} has several drivers")


def check_design(modules: Mapping[str, Module], bodies: Mapping[str, str], warnings: str) -> None:
    """`modules` are the top one and all that it uses, `bodies` has their code, and `warnings` are Yosys's."""
    lines = warnings.splitlines()
    for found in filter(None, map(_OUT_OF_RANGE.match, lines)):
        raise InputError(f"{place(found[1])}selects a bit outside the range that {found[2][:60]!r} is declared with")
    implicit = {found[2]: place(found[1]) for found in filter(None, map(_IMPLICIT.match, lines))}
    for name, module in modules.items():
        if "blackbox" in module["attributes"]:
            raise InputError(f"{_place_of(module)}the module {own_name(name)[:60]!r} has no logic in it")
        _check_no_tri_state(module)
        _check_no_driven_constant(module)
        code = bodies.get(own_name(module["attributes"].get("hdlname", name)), "")
        _check_array_indices(module, code)
        own = {net: where for net, where in implicit.items() if _is_first_used_at(module, net, where)}
        _check_implicit_nets(module, code, own)
    _check_drivers(modules, warnings, implicit)


def check_no_loop(warnings: str) -> None:
    """Given Yosys's warnings on single gates. A loop of inverters has by then become a wire with no driver."""
    if found := _UNDRIVEN.search(warnings):
        raise loop_error(found[1] + (found[2] or "").strip())


def _is_first_used_at(module: Module, name: str, where: str) -> bool:
    """This tells an implicit net from a declared one of the same name in another module."""
    net = module["netnames"].get(name) or module["netnames"].get(f"\\{name}")
    return net is not None and _place_of(net) == where


def check_memories(module: Module) -> None:
    """Each bit that can be written becomes a register, and needs a gate to be read."""
    written = {own_name(cell["parameters"]["MEMID"]) for cell in module["cells"].values() if "memwr" in cell["type"]}
    for name, memory in module.get("memories", {}).items():
        if name in written and (bits := memory["size"] * memory["width"]) > MOST_GATES:
            raise InputError(
                f"the memory {name[:60]!r} has {bits:,} bits, which as registers pass the limit of {MOST_GATES:,} "
                "gates; keep it outside the module"
            )


def check_products(module: Module) -> None:
    """A product or a quotient needs more than a gate for each pair of its operands' bits, so its size is foreseen."""
    for cell in module["cells"].values():
        if cell["type"] in _PRODUCTS:
            a, b = (len(_nets(cell["connections"][pin])) for pin in "AB")
            if a * b > MOST_GATES:
                what = "multiplies" if cell["type"] == "$mul" else "divides"
                raise InputError(
                    f"{_place_of(cell)}{what} numbers of {a:,} and {b:,} bits, which takes more than {a * b:,} gates, "
                    f"and the limit is {MOST_GATES:,}"
                )

"""The names and the registers of a module as Yosys's `write_json` gives it, and the gates that it makes."""

from collections.abc import Mapping
from typing import Any

from cgplab.readers.circuits.registers import RegisterCut
from cgplab.readers.circuits.verilog_checks import Module, own_name

Bit = int | str

GATES = {
    "$_BUF_": ("A", ["1 1"]),
    "$_NOT_": ("A", ["0 1"]),
    "$_AND_": ("AB", ["11 1"]),
    "$_OR_": ("AB", ["1- 1", "-1 1"]),
    "$_XOR_": ("AB", ["10 1", "01 1"]),
    "$_XNOR_": ("AB", ["11 1", "00 1"]),
    "$_MUX_": ("ABS", ["1-0 1", "-11 1"]),
}
"""For each gate that Yosys makes, its input pins and its cover."""


def indices_of(net: Mapping[str, Any]) -> range:
    """As they are declared, from the lowest bit up."""
    rising = range(net.get("offset", 0), net.get("offset", 0) + len(net["bits"]))
    return rising[::-1] if net.get("upto") else rising


def signals_of(name: str, net: Mapping[str, Any]) -> list[str]:
    return [f"{name}[{index}]" for index in indices_of(net)] if len(net["bits"]) > 1 else [name]


def name_of(bit: Bit, module: Module) -> str:
    for name in [*module["ports"], *module["netnames"]]:
        if bit in (net := module["netnames"][name])["bits"] and not net["hide_name"]:
            return signals_of(own_name(name), net)[net["bits"].index(bit)]
    return "unnamed"


def flip_flops(module: Module) -> dict[Bit, Any]:
    """The cells that store a bit, by that bit."""
    stores = (cell for cell in module["cells"].values() if cell["type"].startswith("$_") and "Q" in cell["connections"])
    return {cell["connections"]["Q"][0]: cell for cell in stores}


def registers_of(module: Module) -> RegisterCut[Bit]:
    """A register is named after a net that it drives. One that drives only a port `y` is called `y_reg`."""
    cells, nets, cut = flip_flops(module), module["netnames"], RegisterCut[Bit]()
    names: dict[Bit, str] = {}
    first_values: dict[Bit, int] = {}

    def preference(name: str) -> tuple[bool, ...]:
        return bool(nets[name]["hide_name"]), not cells.keys() >= {*nets[name]["bits"]}, name in module["ports"]

    for name in sorted(nets, key=preference) if cells else ():
        net = nets[name]
        signals = signals_of(own_name(name) + "_reg" * (name in module["ports"]), net)
        for bit, signal in zip(net["bits"], signals, strict=True):
            if bit in cells and bit not in names:
                names[bit] = f"state{len(names)}" if net["hide_name"] else signal
        given = zip(net["bits"], net["attributes"].get("init", "")[::-1], strict=False)
        first_values |= {bit: int(value) for bit, value in given if value in "01"}
    for bit, name in names.items():
        pins = {pin: bits[0] for pin, bits in cells[bit]["connections"].items()}
        is_flip_flop = "FF" in cells[bit]["type"]
        cut.add_cell(name if is_flip_flop else name_of(bit, module), cells[bit]["type"], pins, first_values.get(bit))
    return cut

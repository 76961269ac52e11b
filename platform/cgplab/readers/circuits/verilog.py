"""Verilog, which Yosys turns into gates.

Yosys runs three times: to preprocess the file, to elaborate the design so that it can be checked, and to synthesise it.
"""

import re
import shutil
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from cgpcore.tasks.netlist import Netlist
from cgplab.errors import InputError
from cgplab.readers.circuits.covers import circuit_of
from cgplab.readers.circuits.verilog_checks import Module, check_design, check_no_loop, check_products, own_name
from cgplab.readers.circuits.verilog_text import VerilogText
from cgplab.readers.circuits.wiring import check_gates, check_ports, latch_error
from cgplab.readers.circuits.yosys import BESIDE, SOURCE, RefusedError, Yosys

_FLATTEN = (
    "delete t:$assert t:$assume t:$cover t:$check t:$print; setattr -mod -unset keep_hierarchy; "
    "setattr -unset keep_hierarchy; flatten -wb; opt_clean"
)
_GATES = {
    "$_BUF_": ("A", ["1 1"]),
    "$_NOT_": ("A", ["0 1"]),
    "$_AND_": ("AB", ["11 1"]),
    "$_OR_": ("AB", ["1- 1", "-1 1"]),
    "$_XOR_": ("AB", ["10 1", "01 1"]),
    "$_XNOR_": ("AB", ["11 1", "00 1"]),
    "$_MUX_": ("ABS", ["1-0 1", "-11 1"]),
}
"""For each gate that Yosys makes, its input pins and its cover."""


def _preprocessed(yosys: Yosys, path: Path) -> VerilogText:
    (yosys.folder / "source.v").write_text(path.read_text(encoding="utf-8-sig"), encoding="utf-8")
    (yosys.folder / BESIDE).symlink_to(path.absolute().parent)
    refusal = None
    try:
        yosys.run(f"tee -q -o text.log read_verilog -defer -ppdump -I{BESIDE} source.v")
    except RefusedError as error:  # The parser comes after the preprocessor, and gets another try.
        refusal = error
    log = yosys.written("text.log").decode(errors="replace")
    if not (found := re.search(r'(?s)`file_push "source.v"(.*)-- END OF DUMP --', log)):
        raise refusal or InputError("Yosys has not preprocessed it; its version may be too old")
    text = VerilogText(f'`file_push "{SOURCE}"{found[1]}')
    (yosys.folder / "design.v").write_text(text.for_synthesis(), encoding="utf-8")
    return text


def _reading_command(yosys: Yosys, path: Path) -> str:
    """SystemVerilog is often kept in a `.v` file, but has keywords that are plain names in Verilog."""
    plain, system = (f"read_verilog -nopp -defer {dialect} design.v" for dialect in ("", "-sv"))
    if path.suffix.lower() != ".sv":
        with suppress(RefusedError):
            yosys.run(plain)
            if not re.search(rb"\bassert  ?(property )?\(1\);", yosys.written("design.v")):
                return plain
    yosys.run(system)
    return system


def _top_of(modules: Mapping[str, Module]) -> Module:
    return next(module for module in modules.values() if "top" in module["attributes"])


def _synthesised(yosys: Yosys, text: VerilogText, elaborate: str) -> Module:
    warnings = yosys.run(
        elaborate, "proc -noopt; write_json parts.json", _FLATTEN, "check; opt_expr; wreduce; write_json flat.json"
    )
    check_design(yosys.modules("parts.json"), text.bodies, warnings)
    flat, steps = _top_of(yosys.modules("flat.json")), []
    for name, port in flat["ports"].items():
        if port["direction"] == "inout":
            raise InputError(f"the port {own_name(name)[:60]!r} is an inout; make it an input or an output")
    check_products(flat)
    if any(cell["type"] == "$pow" for cell in flat["cells"].values()):
        shutil.copy(Path(__file__).with_name("power.v"), yosys.folder)
        steps.append("opt_expr; techmap -autoproc -map power.v")
    if "logic loop" in warnings:  # A bus may be computed from its own other bits, which is no loop among gates.
        steps.append("techmap; opt_expr -keepdc")
        check_no_loop(yosys.run(elaborate, "proc", _FLATTEN, *steps, "check"))
    steps = ["proc", _FLATTEN, *steps, "synth -flatten -noabc; setattr -unset src; write_json gates.json"]
    try:
        # With -defer Yosys numbers its cells otherwise and makes other gates, so stored runs would get other ids.
        yosys.run(elaborate.replace(" -defer", "", 1), *steps)
    except RefusedError:  # The fault may lie in a module that is not used, or not with its default parameters.
        yosys.run(elaborate, *steps)
    return _top_of(yosys.modules("gates.json"))


def _indices(net: Mapping[str, Any]) -> range:
    """As they are declared, from the lowest bit up."""
    rising = range(net.get("offset", 0), net.get("offset", 0) + len(net["bits"]))
    return rising[::-1] if net.get("upto") else rising


def _signals(name: str, net: Mapping[str, Any]) -> list[str]:
    return [f"{name}[{index}]" for index in _indices(net)] if len(net["bits"]) > 1 else [name]


def _name_of(bit: int | str, module: Module) -> str:
    for name in [*module["ports"], *module["netnames"]]:
        if bit in (net := module["netnames"][name])["bits"] and not net["hide_name"]:
            return _signals(own_name(name), net)[net["bits"].index(bit)]
    return "unnamed"


def _ports(module: Module) -> dict[str, Any]:
    """`ports` has the signals of each. `declared` has, by its first signal, each port that these do not describe."""
    ports, declared, taken = [], {}, set[str]()
    for written, port in module["ports"].items():
        name, indices = own_name(written), _indices(port)
        signals = plain = _signals(name, port)
        while not taken.isdisjoint(signals):  # The escaped name `\a[0] ` is not a bit of the bus `a`.
            signals = [f"{signal}_" for signal in signals]
        taken.update(signals)
        ports.append(signals)
        has_range = indices != range(1)
        if port.get("signed") or signals != plain or name.startswith("\\") or (has_range and len(indices) == 1):
            bounds = [indices[-1], indices[0]] if has_range else []
            declared[signals[0]] = {"name": name, "range": bounds, "signed": bool(port.get("signed"))}
    return {"ports": ports} | ({"declared": declared} if declared else {})


def _netlist(name: str, module: Module) -> Netlist:
    sources: dict[int | str, list[int | str]] = {"0": [], "1": [], "x": []}
    covers: dict[int | str, list[str]] = {"0": [], "1": [" 1"], "x": []}
    for cell in module["cells"].values():
        pins = cell["connections"]
        if cell["type"] in _GATES:
            read, covers[pins["Y"][0]] = _GATES[cell["type"]]
            sources[pins["Y"][0]] = [pins[pin][0] for pin in read]
        elif "Q" in pins:
            raise latch_error(_name_of(pins["Q"][0], module))
        elif cell["type"] != "$scopeinfo":
            raise InputError(f"uses {own_name(cell['type'])[:60]!r}, which Yosys does not turn into gates")
    check_gates(sum(len(each) > 1 for each in sources.values()))
    ports = _ports(module)
    inputs: dict[str, int | str] = {}
    outputs: dict[str, int | str] = {}
    for port, signals in zip(module["ports"].values(), ports["ports"], strict=True):
        (inputs if port["direction"] == "input" else outputs).update(zip(signals, port["bits"], strict=True))
    check_ports(len(inputs), len(outputs))
    circuit = circuit_of([*inputs.values()], [*outputs.values()], sources, covers, lambda bit: _name_of(bit, module))
    fixed = tuple(module.get("parameter_default_values", ()))
    stored_name = f"\\{name}" if name.startswith("\\") else name  # A stored name's first backslash is an escape.
    return Netlist(circuit, tuple(inputs), tuple(outputs), {"name": stored_name, **ports}, parameters=fixed)


def read_verilog(path: Path, top: str | None = None) -> Netlist:
    """The top module, flattened. Its name and its ports are kept, each with its signals from the lowest bit up."""
    with TemporaryDirectory() as folder:
        yosys = Yosys(Path(folder))
        text = _preprocessed(yosys, path)
        read, top = _reading_command(yosys, path), text.top(top)
        if top.endswith(";"):
            raise InputError(
                f"Yosys cannot be told the name {top[:60]!r}, which ends in a semicolon; rename the module"
            )
        return _netlist(top, _synthesised(yosys, text, f"{read}; hierarchy -check -top \\{top}"))

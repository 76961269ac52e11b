"""Verilog, which Yosys turns into gates.

Yosys runs three times: to preprocess the file, to elaborate the design so that it can be checked, and to synthesise it.
A small design with an `x` gets a fourth run, which finds its don't-cares.
"""

import re
import shutil
from collections.abc import Mapping, Sequence
from contextlib import nullcontext, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from cgpcore.circuits.specification import MOST_INPUTS
from cgpcore.tasks.netlist import Netlist
from cgplab.errors import InputError, check_size, reading
from cgplab.readers.circuits.covers import circuit_of
from cgplab.readers.circuits.verilog_checks import (
    UNKNOWN_VALUE,
    Module,
    check_design,
    check_memories,
    check_no_loop,
    check_products,
    own_name,
)
from cgplab.readers.circuits.verilog_nets import GATES, Bit, indices_of, name_of, registers_of, signals_of
from cgplab.readers.circuits.verilog_parameters import replacements, values_of
from cgplab.readers.circuits.verilog_text import VerilogText
from cgplab.readers.circuits.verilog_unknowns import UNOPTIMISED, unknown_rows
from cgplab.readers.circuits.wiring import MAX_BYTES, check_gates
from cgplab.readers.circuits.yosys import BESIDE, SOURCE, RefusedError, Yosys

_FLATTEN = (
    "delete t:$assert t:$assume t:$cover t:$check t:$print; setattr -mod -unset keep_hierarchy; "
    "setattr -unset keep_hierarchy; flatten -wb; opt_clean"
)


def _joined(yosys: Yosys, paths: Sequence[Path], links: Sequence[str]) -> str:
    """The files as one text, each under a name in its own folder. A macro thus holds in the later files too."""
    parts = []
    for i, (path, link) in enumerate(zip(paths, links, strict=True)):
        name = f"{link}/{re.sub(r'[^A-Za-z0-9.-]', '_', path.name)}" if i else SOURCE
        with reading(path) if i else nullcontext():  # The caller names the first file in every message.
            check_size(path, MAX_BYTES)
            parts.append(f'`file_push "{name}"\n{path.read_text(encoding="utf-8-sig")}\n`file_pop\n')
        (yosys.folder / link).symlink_to(path.absolute().parent)
    return "".join(parts)


def _preprocessed(yosys: Yosys, paths: Sequence[Path]) -> VerilogText:
    links, refusal = [f"{BESIDE}{i or ''}" for i in range(len(paths))], None
    (yosys.folder / "source.v").write_text(_joined(yosys, paths, links), encoding="utf-8")
    try:
        yosys.run(f"tee -q -o text.log read_verilog -defer -ppdump {' '.join(f'-I{link}' for link in links)} source.v")
    except RefusedError as error:  # The parser comes after the preprocessor, and gets another try.
        refusal = error
    log = yosys.written("text.log").decode(errors="replace")
    if not (found := re.search(r'(?s)(`file_push "source.v".*)-- END OF DUMP --', log)):
        raise refusal or InputError("Yosys has not preprocessed it; its version may be too old")
    return VerilogText(found[1])


def _reading_command(yosys: Yosys, paths: Sequence[Path]) -> str:
    """SystemVerilog is often kept in a `.v` file, but has keywords that are plain names in Verilog."""
    plain, system = (f"read_verilog -nopp -defer {dialect} design.v" for dialect in ("", "-sv"))
    if all(path.suffix.lower() != ".sv" for path in paths):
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
    check_memories(flat)
    if any(cell["type"] == "$pow" for cell in flat["cells"].values()):
        shutil.copy(Path(__file__).with_name("power.v"), yosys.folder)
        steps.append("opt_expr; techmap -autoproc -map power.v")
    if "logic loop" in warnings:  # A bus may be computed from its own other bits, which is no loop among gates.
        steps.append("techmap; opt_expr -keepdc")
        check_no_loop(yosys.run(elaborate, "proc", _FLATTEN, *steps, "check"))
    has_registers = any(re.search("dff|memwr", cell["type"]) for cell in flat["cells"].values())
    synth = "synth -flatten -noabc" + " -nofsm -nordff" * has_registers  # These two steps would change the registers.
    steps = ["proc", _FLATTEN, *steps, f"{synth}; setattr -unset src; write_json gates.json"]
    try:
        # With -defer Yosys numbers its cells otherwise and makes other gates, so stored runs would get other ids.
        yosys.run(elaborate.replace(" -defer", "", 1), *steps)
    except RefusedError:  # The fault may lie in a module that is not used, or not with its default parameters.
        yosys.run(elaborate, *steps)
    return _top_of(yosys.modules("gates.json"))


def _ports(module: Module) -> dict[str, Any]:
    """`ports` has the signals of each. `declared` has, by its first signal, each port that these do not describe."""
    ports, declared, taken = [], {}, set[str]()
    for written, port in module["ports"].items():
        name, indices = own_name(written), indices_of(port)
        signals = plain = signals_of(name, port)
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
    sources: dict[Bit, list[Bit]] = {"0": [], "1": [], "x": []}
    covers: dict[Bit, list[str]] = {"0": [], "1": [" 1"], "x": []}
    for cell in module["cells"].values():
        pins = cell["connections"]
        if cell["type"] in GATES:
            read, covers[pins["Y"][0]] = GATES[cell["type"]]
            sources[pins["Y"][0]] = [pins[pin][0] for pin in read]
        elif cell["type"].startswith("$mem"):
            memory = own_name(cell["parameters"]["MEMID"])[:60]
            raise InputError(f"the memory {memory!r} is written without a clock or by several, which cannot be kept")
        elif cell["type"] != "$scopeinfo" and not (cell["type"].startswith("$_") and "Q" in pins):
            raise InputError(f"uses {own_name(cell['type'])[:60]!r}, which Yosys does not turn into gates")
    check_gates(sum(len(each) > 1 for each in sources.values()))
    ports = _ports(module)
    inputs: dict[str, Bit] = {}
    outputs: dict[str, Bit] = {}
    for port, signals in zip(module["ports"].values(), ports["ports"], strict=True):
        (inputs if port["direction"] == "input" else outputs).update(zip(signals, port["bits"], strict=True))
    build = partial(circuit_of, sources=sources, covers=covers, name_of=partial(name_of, module=module))
    netlist, fixed = registers_of(module).netlist(inputs, outputs, build), module.get("parameter_default_values", ())
    stored_name = f"\\{name}" if name.startswith("\\") else name  # A stored name's first backslash is an escape.
    return replace(netlist, module={"name": stored_name, **ports}, parameters=tuple(fixed))


def _with_dont_cares(netlist: Netlist, module: Module, yosys: Yosys, elaborate: str) -> Netlist:
    try:
        yosys.run(elaborate, "proc", _FLATTEN, UNOPTIMISED, "setattr -unset src; write_json plain.json")
    except RefusedError:
        return netlist
    plain, states = _top_of(yosys.modules("plain.json")), registers_of(module).states
    return replace(netlist, dont_cares=unknown_rows(plain, module, states, len(netlist.output_names)))


def read_verilog(paths: Sequence[Path], top: str | None = None, parameters: Sequence[str] = ()) -> Netlist:
    """The top module, flattened. Its name and its ports are kept, each with its signals from the lowest bit up."""
    values, paths = values_of(parameters), list({path.resolve(): path for path in paths}.values())
    with TemporaryDirectory() as folder:
        yosys = Yosys(Path(folder))
        text, design = _preprocessed(yosys, paths), yosys.folder / "design.v"
        design.write_text(text.for_synthesis(), encoding="utf-8")
        read, top = _reading_command(yosys, paths), text.top(top)
        if top.endswith(";"):
            raise InputError(
                f"Yosys cannot be told the name {top[:60]!r}, which ends in a semicolon; rename the module"
            )
        if values:
            text = text.changed(top, replacements(text.bodies[top], values))
            design.write_text(text.for_synthesis(), encoding="utf-8")
        elaborate = f"{read}; hierarchy -check -top \\{top}"
        netlist = _netlist(top, module := _synthesised(yosys, text, elaborate))
        # After `===` an x is an ordinary value, which gates cannot follow.
        has_dont_cares = UNKNOWN_VALUE.search(text.code) and not re.search("[=!]==", text.code)
        if has_dont_cares and netlist.circuit.inputs <= MOST_INPUTS:
            return _with_dont_cares(netlist, module, yosys, elaborate)
        return netlist

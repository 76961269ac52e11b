"""Which reader a file needs, if it is a truth table or a netlist."""

from pathlib import Path

from cgpcore.tasks.netlist import Netlist
from cgpcore.tasks.truth_table import TruthTable
from cgplab.errors import InputError, check_size, reading
from cgplab.readers.circuits import truth_files
from cgplab.readers.circuits.aiger import read_aiger
from cgplab.readers.circuits.bit_tables import read_bit_table
from cgplab.readers.circuits.blif import read_blif
from cgplab.readers.circuits.numbers import with_number
from cgplab.readers.circuits.options import NO_CIRCUIT_OPTIONS, CircuitOptions
from cgplab.readers.circuits.verilog import read_verilog
from cgplab.readers.circuits.wiring import MAX_BYTES
from cgplab.readers.tables.options import TableOptions

_VERILOG_SUFFIXES = (".v", ".sv")
NETLIST_SUFFIXES = (".blif", ".aig", ".aag", ".aiger", *_VERILOG_SUFFIXES)


def _read(path: Path, suffix: str, circuit: CircuitOptions) -> Netlist:
    if suffix in _VERILOG_SUFFIXES:
        return read_verilog([path, *map(Path, circuit.sources)], circuit.top, circuit.parameter)
    return read_blif(path.read_text(encoding="utf-8-sig")) if suffix == ".blif" else read_aiger(path.read_bytes())


def read_netlist(path: Path, circuit: CircuitOptions = NO_CIRCUIT_OPTIONS) -> Netlist:
    with reading(path):
        if (suffix := path.suffix.lower()) not in NETLIST_SUFFIXES:
            raise InputError(f"is no netlist, whose name ends in one of {', '.join(NETLIST_SUFFIXES)}")
        check_size(path, MAX_BYTES)
        return with_number(_read(path, suffix, circuit), circuit.number)


def read_circuit_task(path: Path, options: TableOptions, circuit: CircuitOptions) -> TruthTable | Netlist | None:
    """None for a table of numbers."""
    outputs = circuit.outputs
    is_netlist = path.suffix.lower() in NETLIST_SUFFIXES
    if circuit.top is not None and path.suffix.lower() not in _VERILOG_SUFFIXES:
        raise InputError(f"{path}: is not Verilog, so it has no top module to choose")
    if circuit.parameter and path.suffix.lower() not in _VERILOG_SUFFIXES:
        raise InputError(f"{path}: is not Verilog, so it has no parameter to set")
    for each in (path, *map(Path, circuit.sources)) if circuit.sources else ():
        if each.suffix.lower() not in (*_VERILOG_SUFFIXES, ".vh", ".svh"):
            raise InputError(f"{each}: is not Verilog, and only Verilog files can be given together")
    if circuit.number and not is_netlist:
        raise InputError(
            f"{path}: is no netlist, so no number is chosen in it; "
            "the outputs of a truth table are one number, with the first as its lowest bit"
        )
    if not is_netlist and path.suffix.lower() not in truth_files.SUFFIXES:
        return read_bit_table(path, options, outputs) if outputs else None
    if outputs or options != TableOptions():
        what = "a netlist" if is_netlist else "a truth table"
        raise InputError(f"{path}: is {what}, which takes none of the options for a table of numbers")
    return read_netlist(path, circuit) if is_netlist else truth_files.read_truth_table(path)

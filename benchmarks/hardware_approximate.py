"""Approximate 8 × 8 multipliers in cells, over EvoApproxLib's at the same worst error and no more delay.

The folder is that library's. Its circuits get ABC's best mapping, after ABC's search unless --no-peer is given.
"""

from argparse import Namespace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from cgpcore.circuits.specification import as_bits, counting_inputs
from cgplab.readers.circuits.files import read_netlist
from hardware_peers import abc, as_aiger, parser, peer, result, table

NAMES = ["mul8u_2HH", "mul8u_19DB", "mul8u_17KS"]
EXACT = "module multiplier(input [7:0] A, B, output [15:0] O); assign O = A * B; endmodule\n"

options = parser(__doc__, seconds=60)
options.add_argument("--liberty", type=Path, required=True)
arguments = options.parse_args()


def worst_error(aiger):
    netlist, rows = read_netlist(aiger), np.arange(2**16)
    signals = dict(zip((f"{port}[{i}]" for port in "AB" for i in range(8)), counting_inputs(16), strict=True))
    values = netlist.circuit.simulate([signals[name] for name in netlist.input_names], 2**2**16 - 1)
    bits = dict(zip(netlist.output_names, values, strict=True))
    product = sum(as_bits(bits[f"O[{i}]"], 2**16).astype(int) << i for i in range(16))
    return int(np.abs(product - (rows & 255) * (rows >> 8)).max())


def row(name, folder):
    theirs = as_aiger(min(arguments.folder.rglob(f"{name}.v")), folder / f"{name}.aig")
    seconds = 2 if arguments.no_peer else arguments.seconds
    given = peer(Namespace(**vars(arguments) | {"seconds": seconds, "no_peer": False}), theirs, arguments.liberty)
    source, aiger, error = folder / "exact.v", folder / "ours.aig", worst_error(theirs)
    source.write_text(EXACT)
    found = result(arguments, source, aiger, arguments.liberty, is_exact=False, max_error=error, max_delay=given[1])
    mapped = aiger.with_suffix(".found.blif")
    abc(arguments, f"read_lib {arguments.liberty}; read {mapped}; strash; write_aiger -s {aiger}")
    if worst_error(aiger) > error:
        raise SystemExit(f"the circuit for {name} passes its worst error")
    return f"{name}, error {error}", given, found, given


with TemporaryDirectory() as temporary:
    table(row(name, Path(temporary)) for name in arguments.only or NAMES)

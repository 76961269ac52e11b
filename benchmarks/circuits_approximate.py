"""Approximate 8 × 8 multipliers beside EvoApproxLib's, at the same worst error.

The folder is the library's multiplers/8x8_unsigned/pareto_pwr_wce. The search starts from its exact multiplier. Both
sides are counted as two-input ANDs and XORs with free inverters, and both errors are measured here on all rows.
"""

import numpy as np

from cgpcore.circuits.expressions import as_expression
from cgpcore.circuits.libraries import XAIG
from cgpcore.expressions.parsing import parse
from cgplab.readers.circuits.files import read_netlist
from circuit_peers import fitted, parser

PAIRS = np.arange(2**16)
ROWS = PAIRS[:, None] >> np.arange(16) & 1 == 1


def worst_error(expression):
    return int(abs(expression.outputs(ROWS) @ 2 ** np.arange(16) - (PAIRS & 255) * (PAIRS >> 8)).max())


options = parser(__doc__, seconds=600)
options.add_argument("--circuits", nargs="+", default=["CK5", "2HH", "19DB"])
arguments = options.parse_args()

print("circuit", "worst error", "its gates", "cgplab", "worst error", sep="\t")
for name in arguments.circuits:
    theirs = XAIG.mapped(read_netlist(arguments.folder / f"mul8u_{name}.v").circuit)
    bound = worst_error(as_expression(theirs, XAIG))
    record = fitted(arguments.folder / "mul8u_1JFF.v", arguments, gates="xaig", max_error=bound, max_depth="none")
    gates, error = record["active_nodes"], worst_error(parse(record["expression"], 16))
    print(name, bound, len(theirs), gates, error, sep="\t", flush=True)

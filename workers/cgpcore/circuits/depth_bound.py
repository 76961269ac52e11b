"""A depth below which no circuit for a task exists."""

import numpy as np

from cgpcore.circuits.checking import table_to_check
from cgpcore.circuits.circuit import MAJ, MUX
from cgpcore.circuits.libraries import GateLibrary
from cgpcore.circuits.specification import MOST_INPUTS, Specification, counting_inputs
from cgpcore.tasks.netlist import Netlist
from cgpcore.tasks.truth_table import TruthTable


def least_depth(task: TruthTable | Netlist, library: GateLibrary) -> int:
    """An output that depends on n inputs needs log₂ n levels, or log₃ n with gates of three inputs.

    The bound is 0 for a task that has too many inputs to be written out.
    """
    if (inputs := len(task.input_names)) > MOST_INPUTS:
        return 0
    rows = Specification.of_table(table_to_check(task))
    table, needed = rows.over(rows.inputs), np.zeros(len(task.output_names), int)
    for i, is_one in enumerate(counting_inputs(inputs)):
        for output, (on, care) in enumerate(zip(table.on, table.care, strict=True)):
            needed[output] += bool((on ^ on << 2**i) & care & care << 2**i & is_one)
    fan_in, depth = 3 if library.codes & {MUX, MAJ} else 2, 0
    while fan_in**depth < needed.max():
        depth += 1
    return depth

"""A circuit's error on each row of its truth table."""

import numpy as np

from cgpcore.compiler.arrays import Array
from cgpcore.compiler.intrinsics import LANES, store
from cgpcore.compiler.jit import kernel
from cgpcore.compiler.structs import Struct
from cgpcore.objectives.circuits.fitness import Fitness
from cgpcore.objectives.circuits.simulation import errors, output_quad, simulate
from cgpcore.runs.search import spend


class Cases(Struct):
    fitness: Fitness
    rows: Array
    """The rows on which some output counts."""
    wrong: Array
    """Outputs × a quad of wrong bits."""


@kernel
def wrong_bits_by_row(cases: Cases, out: Array) -> int:
    """Of the circuit that was evaluated last, whose active gates the simulator still lists."""
    simulator, table, rows, case = cases.fitness.simulator, cases.fitness.table, cases.rows, 0
    for quad in range(len(table.inputs)):
        simulate(simulator, table, quad)
        for output in range(len(cases.wrong)):
            store(cases.wrong[output], 0, errors(table, quad, output, output_quad(simulator, output)))
        while case < rows.size and rows[case] < 64 * LANES * (quad + 1):
            word, bit, count = np.uint64((rows[case] >> 6) % LANES), np.uint64(rows[case] & 63), np.uint64(0)
            for output in range(len(cases.wrong)):
                count += (cases.wrong[output, word] >> bit) & np.uint64(1)
            out[case], case = count, case + 1
    spend(cases.fitness.progress, rows.size * (1 + len(cases.wrong)))
    return rows.size

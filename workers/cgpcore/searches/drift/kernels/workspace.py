"""A circuit that is being changed, with the value of every node on every row."""

from typing import Any

import numpy as np

from cgpcore.circuits.circuit import CODE, MUX, XOR
from cgpcore.compiler.arrays import Array, scalars
from cgpcore.compiler.intrinsics import load, prefer_small_code, splat, store
from cgpcore.compiler.jit import inline, noinline, signed
from cgpcore.compiler.structs import Struct

STATE = scalars(
    *("nodes", "divisors", "tfo_size", "spares", "pivot", "required_time", "fewest", "refuted", "relaxed"),
    floats=("delay_penalty", "gate_budget", "negative_slack"),
)

# Columns beyond those of the nodes. ON and OFF have the rows on which the pivot must be 1 and 0, and the next two the
# same for the inner gate of a two-gate replacement.
ON, OFF, INNER_ON, INNER_OFF, OUTPUTS_CARE = range(5)
BEST, LAST = range(2)
TOO_LATE = 1e6


class Workspace(Struct):
    """A *column* holds one signal on all rows, in `quads` vectors of 256 rows, and is addressed by its first quad.

    The gate that a move replaces is the *pivot*. Its *transitive fanout*, `tfo`, is the pivot and all that depends on
    it. Every other node is a *divisor*: a signal that the replacement may read.
    """

    unchecked = True

    state: Any
    rng: Array
    first_gate: int
    gates: Array
    """Nodes × 4, as in a `Circuit`, but with a line for every node, and in no order."""
    outputs: Array
    order: Array
    """The nodes in use, each after those that it reads. During a move it starts with the divisors."""
    spare: Array
    uses: Array
    tfo: Array
    in_tfo: Array

    values: Array
    quads: int
    sampled: int
    """The first quads, on which moves are looked for."""
    table_columns: int
    """From `OUTPUTS_CARE` on: for each output the rows that matter, and then perhaps for each its right values."""
    stride: int
    column: Array
    """For each node its own column or, in the `tfo`, a second one with its values after a change of the pivot."""
    scratch: int
    """The column `ON`."""

    allowed: int
    """A bit for each code that a new gate may have."""
    free_inverters: bool

    levels: Array
    required_times: Array

    literals: Array
    literal_counts: Array
    """For each of `ON` to `INNER_OFF`, the divisors' literals that are true on all of its rows."""
    probes: Array
    spots: Array
    keys: Array
    buckets: Array
    stack: Array

    kept_gates: Array
    kept_outputs: Array
    """The `BEST` and the `LAST` circuit, as a `Circuit` has them."""


@inline
def scratch(space: Workspace, which: int) -> int:
    return space.scratch + which * space.stride


@inline
def inversion(literal: int) -> Any:
    """A quad that inverts another by XOR if the literal is odd."""
    return splat(np.uint64(-(signed(literal) & 1)))


@inline
def literal_quad(space: Workspace, literal: int, quad: int) -> Any:
    """Of a divisor."""
    return load(space.values, (literal >> 1) * space.stride + quad) ^ inversion(literal)


@noinline
def simulate(space: Workspace, node: int, to: int, quads: int) -> None:
    """Write a gate's values into the first quads of a column."""
    prefer_small_code()
    values, gates = space.values, space.gates
    first, second, third, code = gates[node, 0], gates[node, 1], gates[node, 2], gates[node, CODE]
    a, b, flip = space.column[first >> 1], space.column[second >> 1], inversion(code)
    if code < XOR:
        flip_a, flip_b = inversion(first ^ (code >> 1)), inversion(second ^ (code >> 1))
        for q in range(quads):
            store(values, to + q, (load(values, a + q) ^ flip_a) & (load(values, b + q) ^ flip_b) ^ flip)
    elif code < MUX:
        flip = inversion(first ^ second ^ code)
        for q in range(quads):
            store(values, to + q, load(values, a + q) ^ load(values, b + q) ^ flip)
    else:
        for q in range(quads):
            x, y = load(values, a + q) ^ inversion(first), load(values, b + q) ^ inversion(second)
            z = load(values, space.column[third >> 1] + q) ^ inversion(third)
            store(values, to + q, x & y | z & (~x if code == MUX else x | y))


@noinline
def count_uses(space: Workspace, gate: int, change: int) -> int:
    """Reference (1) or dereference (-1) what a gate reads. Counts the rest of its maximum fanout-free cone (MFFC)."""
    prefer_small_code()
    stack, waiting, crossed = space.stack, 1, 0
    stack[0] = gate
    while waiting:
        waiting -= 1
        node = stack[waiting]
        for field in range(CODE):
            source = space.gates[node, field] >> 1
            if source >= space.first_gate:
                space.uses[source] += change
                if 2 * space.uses[source] == 1 + change:
                    stack[waiting] = source
                    waiting += 1
                    crossed += 1
    return crossed


@inline
def divisor_cost(space: Workspace, literal: int, gates_above: int) -> float:
    """Roughly what reading a divisor costs: a gate of the pivot's MFFC that must stay, or a missed required time."""
    level = space.levels[literal >> 1]
    late = level + gates_above > space.state.required_time
    return float((space.uses[literal >> 1] == 0) + TOO_LATE * late + space.state.delay_penalty * level)


@inline
def write_gate(space: Workspace, node: int, code: int, a: int, b: int, c: int) -> None:
    gates = space.gates
    gates[node, 0], gates[node, 1], gates[node, 2], gates[node, CODE] = a, b, c, code


@inline
def allows(space: Workspace, code: int) -> bool:
    return bool(space.allowed >> code & 1)

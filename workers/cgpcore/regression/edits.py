"""Small edits to a formula's graph. Unlike a mutation of genes, one can put a node into an arc or take one out.

They work on a one-row grid that holds the active nodes first and in order, and free nodes and constants after them.
"""

from typing import Any

from cgpcore.arrays import Array
from cgpcore.jit import compiled, inner, kernel, signed
from cgpcore.regression.layout import Layout
from cgpcore.regression.program import Program
from cgpcore.rng import below, uniform

SPARE = 4
"""The free nodes, and the free constants, that two edits may take."""


@kernel
def encode(layout: Layout, program: Program, genes: Array, constants: Array, used: Any) -> None:
    """Write a program as such a grid, and count in `used` its nodes and constants."""
    arcs, steps = layout.path, program.steps
    nodes = values = 0
    for i in range(layout.features):
        arcs[i] = i
    for i in range(layout.features, program.ends.size):
        if steps[i].code < 0:
            arcs[i], constants[values] = layout.features + values, steps[i].constant
            values += 1
            continue
        function = 0
        while layout.codes[function] != steps[i].code:
            function += 1
        genes[3 * nodes], genes[3 * nodes + 1], genes[3 * nodes + 2] = function, arcs[steps[i].a], arcs[steps[i].b]
        arcs[i] = layout.features + layout.constants + nodes
        nodes += 1
    genes[3 * nodes : layout.output] = 0
    genes[layout.output] = arcs[program.ends.root]
    used.nodes = used.nodes_taken = nodes
    used.constants = used.constants_taken = values


@compiled(no_cpython_wrapper=True)
def _operand(layout: Layout, constants: Array, used: Any, before: int, rng: Array) -> int:
    """A node before node `before`, a new constant or a feature."""
    draw = uniform(rng)
    if draw < 0.15 and before > 0:
        return layout.features + layout.constants + below(rng, before)
    if draw > 0.8 and used.constants_taken < layout.constants:
        constants[used.constants_taken] = layout.low + (layout.high - layout.low) * uniform(rng)
        used.constants_taken += 1
        return int(layout.features + used.constants_taken - 1)
    return below(rng, layout.features)


@compiled(no_cpython_wrapper=True)
def _new_node(layout: Layout, genes: Array, used: Any, a: int, b: int, rng: Array) -> int:
    """A random operator that reads `a`, and `b` on either side of it if it reads two."""
    at, function = 3 * used.nodes_taken, below(rng, layout.codes.size)
    swapped = layout.arity[function] == 2 and below(rng, 2) == 1
    genes[at], genes[at + 1], genes[at + 2] = function, b if swapped else a, a if swapped else b
    used.nodes_taken += 1
    return int(layout.features + layout.constants + used.nodes_taken - 1)


@inner
def edit(layout: Layout, genes: Array, constants: Array, used: Any, rng: Array) -> None:
    """Nudge a constant, change an operator, or at a random arc take out a node, point elsewhere or put in a node."""
    terminals, draw, node = layout.features + layout.constants, uniform(rng), below(rng, used.nodes + 1)
    gene = layout.output if node == used.nodes else 3 * node + 1 + below(rng, layout.arity[genes[3 * node]])
    source = signed(genes[gene])
    if draw < 0.08 and used.constants > 0:
        constants[below(rng, used.constants)] *= 1.0 + (2.0 * uniform(rng) - 1.0) * 2.0 ** (1 - below(rng, 8))
    elif draw < 0.22 and node < used.nodes:
        if layout.arity[genes[3 * node]] == 1:
            genes[3 * node + 2] = _operand(layout, constants, used, node, rng)
        genes[3 * node] = below(rng, layout.codes.size)
    elif draw < 0.45 and source >= terminals:
        skipped = 3 * (source - terminals)
        genes[gene] = genes[skipped + 1 + below(rng, layout.arity[genes[skipped]])]
    elif draw < 0.62:
        genes[gene] = _operand(layout, constants, used, node, rng)
    else:
        other = source if draw < 0.66 else _operand(layout, constants, used, node, rng)
        if draw > 0.88:
            other = _new_node(layout, genes, used, other, _operand(layout, constants, used, node, rng), rng)
        genes[gene] = _new_node(layout, genes, used, source, other, rng)

"""Small edits to a graph. Unlike a mutation of genes, one can put a node into an arc or take one out.

They work on a one-row genome that holds the active nodes first and in order, and free nodes and constants after them.
"""

from typing import Any

import numba

from cgpcore.compiler.arrays import Array, record, scalars
from cgpcore.compiler.intrinsics import prefer_small_code
from cgpcore.compiler.jit import inline, kernel, noinline, signed
from cgpcore.compiler.rng import below, uniform
from cgpcore.compiler.structs import Closure, Struct
from cgpcore.graph.genome import Genome
from cgpcore.graph.program import CONSTANT, Program

SPARE = 4
"""The free nodes that two edits may take."""

_USED = scalars("nodes", "constants", "nodes_taken", "constants_taken")

# An edit draws a number from 0 to 1, and makes the first of these moves that is above it and can be made.
_NUDGE_A_CONSTANT, _CHANGE_A_FUNCTION, _TAKE_OUT_A_NODE, _POINT_ELSEWHERE = 0.08, 0.22, 0.45, 0.62
_PUT_IN_A_NODE_OF_ITSELF, _PUT_IN_ONE_NODE = 0.66, 0.88
# A new operand is a node below the first of these, a new constant above the second, and else a feature.
_A_NODE, _A_CONSTANT = 0.15, 0.8


class Editor(Struct):
    genome: Genome
    used: Any
    """The nodes and constants of the graph, and those with the ones that edits have taken since."""
    low: float
    high: float
    """The range of new constants."""


def new_editor(genome: Genome, constant_range: tuple[float, float]) -> Editor:
    return Editor(genome, record(_USED), *constant_range)


@kernel
def encode(editor: Editor, program: Program) -> None:
    """Write a program as such a genome."""
    prefer_small_code()
    genome, steps = editor.genome, program.steps
    slots, genes = genome.scratch, genome.genes
    nodes = constants = 0
    for i in range(program.totals.size):
        if i < program.features:
            slots[i] = i
        elif steps[i].function == CONSTANT:
            slots[i], genome.constants[constants] = program.features + constants, steps[i].constant
            constants += 1
        else:
            node = slots[i] = genome.inputs + nodes
            genes[node, 0], genes[node, genes.shape[1] - 1] = steps[i].function, slots[steps[i].c]
            genes[node, 1], genes[node, 2] = slots[steps[i].a], slots[steps[i].b]
            nodes += 1
    for output in range(program.roots.size):
        genes[genome.nodes_end + output, 1] = slots[program.roots[output]]
    editor.used.nodes = editor.used.nodes_taken = nodes
    editor.used.constants = editor.used.constants_taken = constants


def encoder(editor: Editor, program: Program) -> Closure:
    return Closure(encode, editor, numba.void(numba.typeof(program)))


@noinline
def _operand(editor: Editor, before: int, rng: Array) -> int:
    """A node before node `before`, a new constant or a feature."""
    genome, used, draw = editor.genome, editor.used, uniform(rng)
    features = genome.inputs - genome.constants.size
    if draw < _A_NODE and before > 0:
        return genome.inputs + below(rng, before)
    if draw > _A_CONSTANT and used.constants_taken < genome.constants.size:
        genome.constants[used.constants_taken] = editor.low + (editor.high - editor.low) * uniform(rng)
        used.constants_taken += 1
        return features + used.constants_taken - 1
    return below(rng, features)


@noinline
def _new_node(editor: Editor, a: int, b: int, before: int, rng: Array) -> int:
    """A random function that reads `a`, and `b` on either side of it if it reads more."""
    genome = editor.genome
    slot, function = genome.inputs + editor.used.nodes_taken, below(rng, genome.arity.size)
    swapped = genome.arity[function] >= 2 and below(rng, 2) == 1
    genes = genome.genes[slot]
    genes[0], genes[1], genes[2] = function, b if swapped else a, a if swapped else b
    if genes.size > 3:
        genes[3] = _operand(editor, before, rng)
    editor.used.nodes_taken += 1
    return slot


@inline
def _random_link(genome: Genome, slot: int, rng: Array) -> int:
    return 1 + below(rng, signed(genome.arity[genome.genes[slot, 0]]))


@inline
def edit(editor: Editor, rng: Array) -> None:
    """Nudge a constant, change a function, or at a random arc take out a node, point elsewhere or put in a node."""
    genome, used, genes = editor.genome, editor.used, editor.genome.genes
    draw, pick = uniform(rng), below(rng, used.nodes + len(genes) - genome.nodes_end)
    node, is_node = min(pick, used.nodes), pick < used.nodes
    slot = genome.inputs + pick if is_node else genome.nodes_end + pick - used.nodes
    field = _random_link(genome, slot, rng) if is_node else 1
    source = signed(genes[slot, field])
    if draw < _NUDGE_A_CONSTANT and used.constants > 0:
        constant = below(rng, used.constants)
        genome.constants[constant] *= 1.0 + (2.0 * uniform(rng) - 1.0) * 2.0 / (1 << below(rng, 8))
    elif draw < _CHANGE_A_FUNCTION and is_node:
        for unread in range(signed(genome.arity[genes[slot, 0]]) + 1, genes.shape[1]):
            genes[slot, unread] = _operand(editor, node, rng)
        genes[slot, 0] = below(rng, genome.arity.size)
    elif draw < _TAKE_OUT_A_NODE and source >= genome.inputs:
        genes[slot, field] = genes[source, _random_link(genome, source, rng)]
    elif draw < _POINT_ELSEWHERE:
        genes[slot, field] = _operand(editor, node, rng)
    else:
        other = source if draw < _PUT_IN_A_NODE_OF_ITSELF else _operand(editor, node, rng)
        if draw > _PUT_IN_ONE_NODE:
            other = _new_node(editor, other, _operand(editor, node, rng), node, rng)
        genes[slot, field] = _new_node(editor, source, other, node, rng)

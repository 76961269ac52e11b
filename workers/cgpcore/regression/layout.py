"""What the genes of an individual mean: a Cartesian grid, or the template of a full binary tree.

A grid has an operator and two arcs for each node, column by column, and then the output's arc. Arcs number the
features, then the individual's constants, then the nodes.

A tree has a symbol for each node, level by level. Symbols number the operators, then the features, then one that
stands for the node's own constant.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cgpcore.arrays import Array
from cgpcore.jit import compiled, inner, kernel, signed, small
from cgpcore.regression.program import Program, add_constant, add_operator, empty_program
from cgpcore.rng import below, uniform

_TRIES = 8


class Layout(NamedTuple):
    is_tree: bool
    features: int
    constants: int
    nodes: int
    rows: int
    levels_back: int
    output: int
    """Where the output's arc is among the genes."""
    codes: Array
    arity: Array
    """The code and the arity of each operator in use."""
    low: float
    high: float
    """The range of new constants."""
    steps: Array
    """Scratch: for each arc value, 1 + its step in the program being written, or 0."""
    path: Array


def new_layout(
    features: int,
    constants: int,
    shape: tuple[int, int, int] | int,
    operators: Sequence[tuple[int, int]],
    constant_range: tuple[float, float],
) -> Layout:
    """A grid of (rows, columns, levels back), or a tree of a height. Operators are pairs of code and arity."""
    if isinstance(shape, int):
        nodes, rows, levels_back = 2 ** (shape + 1) - 1, 0, 0
        constants = nodes if constants else 0
    else:
        nodes, rows, levels_back = shape[0] * shape[1], shape[0], shape[2]
    codes, arity = np.array(operators, np.int64).T.copy()
    steps, path = np.zeros((2, features + constants + nodes + 1), np.uint32)
    sizes = features, constants, nodes, rows, levels_back, 3 * nodes
    return Layout(rows == 0, *sizes, codes, arity, *constant_range, steps, path)


def gene_count(layout: Layout) -> int:
    return layout.nodes if layout.is_tree else layout.output + 1


def program_for(layout: Layout) -> Program:
    return empty_program(layout.features, layout.nodes + layout.constants)


@inner
def _decode_grid(layout: Layout, genes: Array, constants: Array, program: Program) -> None:
    steps, path, terminals = layout.steps, layout.path, layout.features + layout.constants
    for feature in range(layout.features):
        steps[feature] = feature + 1
    root = path[0] = genes[layout.output]
    depth = 0 if root >= layout.features else -1
    while depth >= 0:
        arc = path[np.uint64(depth)]
        if arc < terminals:
            steps[arc] = 1 + add_constant(program, arc - layout.features, constants[arc - layout.features])
            depth -= 1
            continue
        node = arc - terminals
        function = genes[np.uint64(3 * node)]
        arity = layout.arity[function]
        a, b = genes[np.uint64(3 * node + 1)], genes[np.uint64(3 * node + arity)]
        if steps[a] == 0 or steps[b] == 0:
            depth += 1
            path[np.uint64(depth)] = a if steps[a] == 0 else b
            continue
        steps[arc] = 1 + add_operator(program, node, layout.codes[function], steps[a] - 1, steps[b] - 1, arity == 2)
        depth -= 1
    program.ends.root = steps[root] - 1
    for step in program.steps[layout.features : program.ends.size]:
        steps[np.uint64(step.gene + (layout.features if step.code < 0 else terminals))] = 0


@small
def mark_tree(layout: Layout, genes: Array, active: Array) -> None:
    """Set `active` for each node of the template."""
    active[0] = 1
    for node in range(layout.nodes // 2):
        arity = layout.arity[genes[node]] if active[node] and genes[node] < layout.codes.size else 0
        active[2 * node + 1], active[2 * node + 2] = arity >= 1, arity >= 2


@inner
def _decode_tree(layout: Layout, genes: Array, constants: Array, program: Program) -> None:
    steps, active, operators = layout.steps, layout.path, layout.codes.size
    mark_tree(layout, genes, active)
    for node in range(layout.nodes - 1, -1, -1):
        if not active[node]:
            continue
        symbol = genes[node]
        if symbol < operators:
            arity = layout.arity[symbol]
            a, b = signed(steps[2 * node + 1]), signed(steps[2 * node + arity])
            steps[node] = add_operator(program, node, layout.codes[symbol], a, b, arity == 2)
        elif symbol < operators + layout.features:
            steps[node] = symbol - operators
        else:
            steps[node] = add_constant(program, node, constants[node])
    program.ends.root = steps[0]


@kernel
def decode(layout: Layout, genes: Array, constants: Array, program: Program) -> None:
    program.ends.size = layout.features
    if layout.is_tree:
        _decode_tree(layout, genes, constants, program)
    else:
        _decode_grid(layout, genes, constants, program)


@inner
def mark_active(layout: Layout, genes: Array, program: Program, active: Array) -> None:
    """Set `active` for each gene of the decoded individual, and after those for each of its constants."""
    active[:] = 0
    if layout.is_tree:
        mark_tree(layout, genes, active)
    else:
        active[layout.output] = 1
    for step in program.steps[layout.features : program.ends.size]:
        if step.code < 0:
            active[genes.size + step.gene] = 1
        elif not layout.is_tree:
            at = 3 * step.gene
            active[at], active[at + 1], active[at + 2] = 1, 1, layout.arity[genes[at]] == 2


@compiled(no_cpython_wrapper=True)
def random_gene(layout: Layout, gene: int, rng: Array) -> int:
    """A uniform draw from the valid values of a grid's gene."""
    terminals = layout.features + layout.constants
    if gene == layout.output:
        return below(rng, terminals + layout.nodes)
    if gene % 3 == 0:
        return below(rng, layout.codes.size)
    column = gene // 3 // layout.rows
    out_of_reach = layout.rows * max(0, column - layout.levels_back)
    arc = below(rng, terminals + layout.rows * column - out_of_reach)
    return arc if arc < terminals else arc + out_of_reach


@inner
def _draw_grid(layout: Layout, genes: Array, longest: int, rng: Array) -> None:
    """With `longest` above 0, draw each node's arcs again until its expression is no longer than that."""
    terminals, lengths = layout.features + layout.constants, layout.path
    lengths[:terminals] = 1
    for node in range(layout.nodes):
        function = genes[3 * node] = random_gene(layout, 3 * node, rng)
        for attempt in range(_TRIES + 1):
            for gene in range(3 * node + 1, 3 * node + 3):
                genes[gene] = random_gene(layout, gene, rng) if attempt < _TRIES else below(rng, terminals)
            length = 1 + lengths[genes[3 * node + 1]] + (layout.arity[function] - 1) * lengths[genes[3 * node + 2]]
            lengths[terminals + node] = length
            if longest == 0 or length <= longest:
                break
    genes[layout.output] = random_gene(layout, layout.output, rng)
    while 0 < longest < lengths[genes[layout.output]]:
        genes[layout.output] = random_gene(layout, layout.output, rng)


@inner
def _draw_tree(layout: Layout, genes: Array, full: bool, rng: Array) -> None:
    operators = layout.codes.size
    for node in range(layout.nodes):
        if node < layout.nodes // 2 and (full or below(rng, 2)):
            genes[node] = below(rng, operators)
        else:
            genes[node] = operators + below(rng, layout.features + (layout.constants > 0))


@inner
def draw_individual(layout: Layout, genes: Array, constants: Array, number: int, longest: int, rng: Array) -> None:
    """Trees are drawn half and half: by turns full, and grown with an even chance of a terminal."""
    if layout.is_tree:
        _draw_tree(layout, genes, number % 2 == 0, rng)
    else:
        _draw_grid(layout, genes, longest, rng)
    for i in range(constants.size):
        constants[i] = layout.low + (layout.high - layout.low) * uniform(rng)

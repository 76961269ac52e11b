"""GP-GOMEA's genotype: for each output a full tree, as a graph whose wiring is fixed.

A tree has a symbol for each place, level by level. Symbols number the functions, then the features, then one that
stands for the place's own constant. Each place that is no leaf has a node in the genome, after those of its children.
"""

from typing import Any

import numpy as np

from cgpcore.compiler.arrays import Array
from cgpcore.compiler.jit import inline, signed, small
from cgpcore.compiler.rng import below
from cgpcore.graph.genome import Genome, Shape


def forest(height: int, branching: int, outputs: int) -> Shape:
    inner_places = (branching**height - 1) // (branching - 1)
    return Shape(outputs * inner_places, tree_size=outputs * (branching * inner_places + 1))


@small
def _sizes(genome: Genome) -> tuple[int, int, int]:
    """The children of a place; and the places of one tree that are no leaves, and all of them."""
    branching = genome.genes.shape[1] - 1
    inner_places = (genome.nodes_end - genome.inputs) // (len(genome.genes) - genome.nodes_end)
    return branching, inner_places, branching * inner_places + 1


@inline
def _source(genome: Genome, symbol: int, place: int, slot: int) -> int:
    """The slot whose value a place has, given its node's."""
    features, terminal = genome.inputs - genome.constants.size, symbol - genome.arity.size
    return slot if terminal < 0 else terminal if terminal < features else features + place


@inline
def unpack_trees(genome: Genome, symbols: Array, constants: Array) -> None:
    branching, inner_places, places = _sizes(genome)
    for tree in range(len(genome.genes) - genome.nodes_end):
        first, root = tree * places, genome.inputs + (tree + 1) * inner_places - 1
        genome.genes[genome.nodes_end + tree, 1] = _source(genome, signed(symbols[first]), first, root)
        for place in range(inner_places):
            symbol, node = symbols[np.uint64(first + place)], np.uint64(root - place)
            genome.genes[node, 0] = symbol * (symbol < genome.arity.size)
            for field in range(1, 1 + branching):
                child = branching * place + field
                symbol = symbols[np.uint64(first + child)]
                genome.genes[node, np.uint64(field)] = _source(genome, signed(symbol), first + child, root - child)
    for i in range(constants.size):
        genome.constants[i] = constants[i]


@small
def mark_trees(genome: Genome, symbols: Array, active: Array) -> None:
    """Set `active` for each place."""
    branching, inner_places, places = _sizes(genome)
    for first in range(0, symbols.size, places):
        active[first] = 1
        for place in range(inner_places):
            symbol = symbols[first + place]
            arity = genome.arity[symbol] if active[first + place] and symbol < genome.arity.size else 0
            for field in range(1, 1 + branching):
                active[first + branching * place + field] = field <= arity


@inline
def draw_trees(genome: Genome, symbols: Array, full: bool, rng: Array) -> None:
    """Full, or grown with an even chance of a terminal."""
    _, inner_places, places = _sizes(genome)
    functions, terminals = genome.arity.size, genome.inputs - genome.constants.size + (genome.constants.size > 0)
    for place in range(symbols.size):
        if place % places < inner_places and (full or below(rng, 2)):
            symbols[place] = below(rng, functions)
        else:
            symbols[place] = functions + below(rng, terminals)


def tree_columns(genome: Genome) -> dict[str, Any]:
    """What a run's record says of its best trees. Each symbol is read back from the link that leads to its place."""
    _, inner_places, _ = _sizes(genome)
    features, sources = genome.inputs - len(genome.constants), list[int]()
    nodes = genome.genes[genome.inputs : genome.nodes_end].reshape(-1, inner_places, genome.genes.shape[1])
    for root, own in zip(genome.genes[genome.nodes_end :, 1].tolist(), nodes, strict=True):
        sources += [root, *own[::-1, 1:].ravel().tolist()]
    functions = genome.genes[:, 0].tolist()
    symbols = [functions[s] if s >= genome.inputs else len(genome.arity) + min(s, features) for s in sources]
    marks = np.zeros(len(symbols), np.uint8)
    mark_trees(genome, np.array(symbols, np.uint16), marks)
    positions, stored = np.flatnonzero(marks).tolist(), {"genes": symbols, "constants": genome.constants.tolist()}
    return {"active_nodes": len(positions), "active_positions": positions, "genome": stored}

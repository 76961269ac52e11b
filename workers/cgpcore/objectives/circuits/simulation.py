"""Bit-parallel simulation of a circuit on a *quad*: four words of a truth table, which is 256 rows."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from cgpcore.compiler.arrays import Array, aligned, record, scalars
from cgpcore.compiler.intrinsics import LANES, load, splat, store
from cgpcore.compiler.jit import inline, signed
from cgpcore.compiler.structs import Struct
from cgpcore.expressions.functions import MOST_ARGUMENTS, Function
from cgpcore.graph.genome import Genome
from cgpcore.tasks.truth_table import TruthTable

# Any gate is an exclusive or of products of its arguments. Masks say which, and so choose a gate without a branch.
_ONE, _A, _B, _AB, _C, _AC, _BC, _ABC = range(8)


@cache
def _terms(gate: Function) -> list[int]:
    """The Reed–Muller coefficients of a gate's truth table."""
    terms = [int(tuple(bool(row >> i & 1) for i in range(gate.arity)) in gate.on_set) for row in range(8)]
    for bit in (1 << i for i in range(MOST_ARGUMENTS)):
        terms = [term ^ terms[row ^ bit] if row & bit else term for row, term in enumerate(terms)]
    return terms


def gate_masks(gates: Sequence[Function]) -> Array:
    return -np.array([_terms(gate) for gate in gates], np.uint64)


class Quads(Struct):
    """A truth table with a line for each four words, in which each signal has a quad."""

    inputs: Array
    outputs: Array
    care: Array


def quads_of(table: TruthTable) -> Quads:
    return Quads(*table.in_quads)


class Simulator(Struct):
    genome: Genome
    masks: Array
    two_input: bool
    """Whether all gates are among the six that read two inputs, which is quicker."""
    values: Array
    """A quad for each slot."""
    order: Array
    """The active nodes."""
    listed: Any


def new_simulator(genome: Genome, gates: Sequence[Function]) -> Simulator:
    slots, two_input = len(genome.genes), all(gate.arity == 2 and gate.commutative for gate in gates)
    values, order = aligned(LANES * slots, np.uint64), np.zeros(slots, np.uint32)
    return Simulator(genome, gate_masks(gates), two_input, values, order, record(scalars("active")))


@inline
def gate_of_words(masks: Array, function: int, a: np.uint64, b: np.uint64) -> np.uint64:
    """One of the six two-input gates. All are symmetric, so one mask serves for `a` and `b`."""
    return (a & b & masks[function, _AB]) ^ ((a ^ b) & masks[function, _A]) ^ masks[function, _ONE]


@inline
def gate_of_quads(masks: Array, function: int, a: Any, b: Any) -> Any:
    return (a & b & splat(masks[function, _AB])) ^ ((a ^ b) & splat(masks[function, _A])) ^ splat(masks[function, _ONE])


@inline
def any_gate(masks: Array, function: int, a: np.uint64, b: np.uint64, c: np.uint64) -> np.uint64:
    terms = masks[function]
    without_c = terms[_ONE] ^ (a & terms[_A]) ^ (b & (terms[_B] ^ (a & terms[_AB])))
    return without_c ^ (c & (terms[_C] ^ (a & terms[_AC]) ^ (b & (terms[_BC] ^ (a & terms[_ABC])))))


@inline
def run_gates(simulator: Simulator, order: Array, start: int, stop: int, last: int) -> int:
    """Run the two-input gates `order[start:stop]`, but none after slot `last`. Returns where to go on."""
    genes, masks, values, i = simulator.genome.genes, simulator.masks, simulator.values, np.uint64(start)
    while i < np.uint64(stop) and order[i] <= last:
        node = order[i]
        a, b = load(values, genes[node, 1]), load(values, genes[node, 2])
        store(values, node, gate_of_quads(masks, genes[node, 0], a, b))
        i += np.uint64(1)
    return signed(i)


@inline
def _run_any_gates(simulator: Simulator) -> None:
    genes, values = simulator.genome.genes, simulator.values
    for i in range(simulator.listed.active):
        node = simulator.order[i]
        a, b, c = LANES * genes[node, 1], LANES * genes[node, 2], LANES * genes[node, genes.shape[1] - 1]
        for word in range(LANES):
            result = any_gate(simulator.masks, genes[node, 0], values[a + word], values[b + word], values[c + word])
            values[LANES * node + word] = result


@inline
def load_inputs(simulator: Simulator, table: Quads, quad: int) -> None:
    for i in range(simulator.genome.inputs):
        store(simulator.values, i, load(table.inputs[quad], i))


@inline
def simulate(simulator: Simulator, table: Quads, quad: int) -> None:
    """Run the listed active gates on a quad of rows."""
    load_inputs(simulator, table, quad)
    if simulator.two_input:
        run_gates(simulator, simulator.order, 0, simulator.listed.active, simulator.genome.nodes_end)
    else:
        _run_any_gates(simulator)


@inline
def errors(table: Quads, quad: int, output: int, got: Any) -> Any:
    """A bit for each row of the quad on which `got` is the wrong value for this output."""
    return (got ^ load(table.outputs[quad], output)) & load(table.care[quad], output)


@inline
def output_quad(simulator: Simulator, output: int) -> Any:
    genome = simulator.genome
    return load(simulator.values, genome.genes[genome.nodes_end + output, 1])

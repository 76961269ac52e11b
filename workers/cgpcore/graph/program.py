"""The active part of a genome as a list of steps, each after those that it reads."""

from collections.abc import Sequence
from typing import Any

import numba
import numpy as np

from cgpcore.compiler.arrays import Array, record, scalars
from cgpcore.compiler.intrinsics import bits_of, choose
from cgpcore.compiler.jit import inline, kernel, signed
from cgpcore.compiler.rng import mix
from cgpcore.compiler.structs import Closure, Struct
from cgpcore.expressions.expression import Expression, Operation, Step
from cgpcore.expressions.functions import Function
from cgpcore.graph.genome import ALWAYS_ACTIVE, Genome

CONSTANT = -1

_STEP = np.dtype(
    [
        ("function", np.int32),
        ("slot", np.uint32),
        ("a", np.uint32),
        ("b", np.uint32),
        ("c", np.uint32),
        ("length", np.uint32),
        ("hash", np.uint64),
        ("constant", np.float64),
    ]
)
_TOTALS = scalars("size", "nodes", "length", "hash")
_LONGEST = 10**7  # Re-use can double the length at every node.
_ODD = np.uint64(0x9E3779B97F4A7C15)


class Program(Struct):
    steps: Array
    """The features, then constants and operations. Each has its slot in the genome, the steps `a`, `b` and `c` that it
    reads, and the length and a hash of its unfolded expression."""
    roots: Array
    """The step of each output."""
    totals: Any
    """The steps in use, the nodes among them, and the length (with one for each output) and a hash of the whole."""
    features: int
    commutes: Array
    """For each function, whether swapping its arguments leaves every bit of its result as it was."""
    step_of: Array
    """While decoding: for each slot, 1 + its step, or 0."""


def empty_program(genome: Genome, functions: Sequence[Function]) -> Program:
    features, steps = genome.inputs - len(genome.constants), np.zeros(genome.nodes_end, _STEP)
    steps["length"] = 1
    steps["hash"][:features] = np.arange(1, features + 1, dtype=np.uint64) ** 3 * _ODD
    step_of = np.zeros(genome.nodes_end, np.uint32)
    step_of[:features] = np.arange(1, features + 1)
    commutes = np.array([function.commutative and bool(function.sign) for function in functions])
    roots = np.zeros(len(genome.genes) - genome.nodes_end, np.uint32)
    return Program(steps, roots, record(_TOTALS), features, commutes, step_of)


@inline
def _write_operation(program: Program, step: Any, function: int, arity: int, a: int, b: int, c: int) -> None:
    first, second, third = program.steps[a], program.steps[b], program.steps[c]
    step.function, step.a, step.b, step.c = function, a, b, c
    length = 1 + (arity > 0) * first.length + (arity > 1) * second.length + (arity > 2) * third.length
    step.length = choose(length < _LONGEST, length, _LONGEST)
    swap = program.commutes[function] & (first.hash > second.hash)
    left, right = choose(swap, second.hash, first.hash), choose(swap, first.hash, second.hash)
    step.hash = mix(left * _ODD + (right ^ np.uint64(function + 1)))
    if arity > 2:
        step.hash = mix(step.hash * _ODD + third.hash)


@inline
def _decode_from(genome: Genome, program: Program, root: int, size: int) -> int:
    """Add the steps that `root` needs, depth first. Returns the new number of steps."""
    genes, step_of, path = genome.genes, program.step_of, genome.scratch
    path[0], depth = root, -signed(step_of[root] > 0)
    while depth >= 0:
        slot, step = path[np.uint64(depth)], program.steps[np.uint64(size)]
        if slot < genome.inputs:
            step.function, step.length = CONSTANT, 1
            step.constant = genome.constants[np.uint64(slot - program.features)]
            step.hash = mix(np.uint64(bits_of(step.constant)) + np.uint64(1))
        else:
            function = genes[slot, 0]
            arity = genome.arity[function]
            # A function repeats its last source in the places that it does not read; one that reads none, a feature.
            a, b, c = genes[slot, 1], genes[slot, choose(arity > 1, 2, 1)], genes[slot, arity]
            if arity == 0:
                a = b = c = np.uint32(0)
            if (step_of[a] == 0) | (step_of[b] == 0) | (step_of[c] == 0):
                depth += 1
                path[np.uint64(depth)] = choose(step_of[a] == 0, a, choose(step_of[b] == 0, b, c))
                continue
            one = np.uint32(1)
            _write_operation(program, step, function, arity, step_of[a] - one, step_of[b] - one, step_of[c] - one)
            program.totals.nodes += 1
        size, depth = size + 1, depth - 1
        step.slot, step_of[slot] = slot, size
    return size


@kernel
def decode(genome: Genome, program: Program) -> None:
    """Links may point forward, and `uses` need not be true."""
    totals, size = program.totals, program.features
    totals.nodes = totals.length = totals.hash = 0
    for output in range(program.roots.size):
        source = genome.genes[genome.nodes_end + output, 1]
        size = _decode_from(genome, program, source, size)
        program.roots[output] = program.step_of[source] - 1
        root = program.steps[program.roots[output]]
        totals.length, totals.hash = totals.length + root.length + 1, np.uint64(totals.hash) * _ODD + root.hash
    totals.size = size
    for i in range(np.uint64(program.features), np.uint64(size)):
        program.step_of[program.steps[i].slot] = 0


def decoder(genome: Genome, program: Program) -> Closure:
    """`decode` for kernels that call it in several places, and so would compile it several times."""
    return Closure(decode, genome, numba.void(numba.typeof(program)))


def expression_of(genome: Genome, functions: Sequence[Function], is_circuit: bool) -> Expression:
    """For a genome whose `uses` are true. The steps are in the order of the slots, as far as the links allow."""
    features, steps = genome.inputs - len(genome.constants), list[Step]()
    active = features + np.flatnonzero(genome.uses[features : genome.nodes_end] % ALWAYS_ACTIVE)
    genes = dict(zip(active.tolist(), genome.genes[active].tolist(), strict=True))
    number, waiting = {slot: slot for slot in range(features)}, list(reversed(genes))
    while waiting:
        slot = waiting.pop()
        if slot in number:
            continue
        function = functions[genes[slot][0]]
        sources = genes[slot][1 : 1 + function.arity]
        if slot < genome.inputs:
            steps.append(float(genome.constants[slot - features]))
        elif later := [source for source in sources if source not in number]:
            waiting += [slot, *later]
            continue
        else:
            steps.append(Operation(function, tuple(number[source] for source in sources)))
        number[slot] = features + len(steps) - 1
    roots = tuple(number[root] for root in genome.genes[genome.nodes_end :, 1].tolist())
    return Expression(features, tuple(steps), roots, is_circuit)

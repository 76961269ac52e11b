"""The active part of a genome as a list of steps, each after those that it reads."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from cgpcore.compiler.arrays import Array, record, scalars
from cgpcore.compiler.intrinsics import bits_of, choose
from cgpcore.compiler.jit import inline, kernel, signed
from cgpcore.compiler.rng import mix
from cgpcore.compiler.structs import Struct
from cgpcore.expressions.expression import Delay, Expression, Operation, Step
from cgpcore.expressions.functions import FUNCTIONS, Function
from cgpcore.graph.genome import ALWAYS_ACTIVE, Genome

CONSTANT, DELAY, WEIGHTED, WEIGHTED_MORE = -1, -2, -3, -4
"""Steps that call no function. Only a recurrent program has the last two: `constant` times `a`, and that plus the
step before."""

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
_TOTALS = scalars("size", "nodes", "length", "hash", "delays")
_LONGEST = 10**7  # Re-use can double the length at every node.
_ODD = np.uint64(0x9E3779B97F4A7C15)

OF_LINKS = FUNCTIONS["mul"], FUNCTIONS["add"]
"""What weighted links are made of. A program numbers them after the run's own functions."""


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
    delays: Array
    """The steps that read a memory. The `a` of each is the step whose earlier value it has."""


def empty_program(genome: Genome, functions: Sequence[Function]) -> Program:
    of_links = 3 * genome.genes.size if genome.weighted else 0  # Each link has a weight, a product and a sum.
    features, steps, functions = genome.features, np.zeros(genome.nodes_end + of_links, _STEP), [*functions, *OF_LINKS]
    steps["length"] = 1
    steps["hash"][:features] = np.arange(1, features + 1, dtype=np.uint64) ** 3 * _ODD
    step_of = np.zeros(genome.nodes_end, np.uint32)
    step_of[:features] = np.arange(1, features + 1)
    commutes = np.array([function.commutative and bool(function.sign) for function in functions])
    roots = np.zeros(len(genome.genes) - genome.nodes_end, np.uint32)
    delays = np.zeros(genome.memories, np.uint32)
    return Program(steps, roots, record(_TOTALS), features, commutes, step_of, delays)


@inline
def chained(digest: np.uint64, more: np.uint64) -> np.uint64:
    return np.uint64(digest) * _ODD + np.uint64(more)


@inline
def write_constant(step: Any, value: float) -> None:
    step.function, step.length, step.constant = CONSTANT, 1, value
    step.hash = mix(np.uint64(bits_of(value)) + np.uint64(1))


@inline
def write_operation(program: Program, step: Any, function: int, arity: int, a: int, b: int, c: int) -> None:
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
            write_constant(step, genome.constants[np.uint64(slot - program.features)])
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
            write_operation(program, step, function, arity, step_of[a] - one, step_of[b] - one, step_of[c] - one)
            program.totals.nodes += 1
        size, depth = size + 1, depth - 1
        step.slot, step_of[slot] = slot, size
    return size


@kernel
def decode(genome: Genome, program: Program) -> None:
    """For a genome without weights or memories. Links may point forward, and `uses` need not be true."""
    totals, size = program.totals, program.features
    totals.nodes = totals.length = totals.hash = 0
    for output in range(program.roots.size):
        source = genome.genes[genome.nodes_end + output, 1]
        size = _decode_from(genome, program, source, size)
        program.roots[output] = program.step_of[source] - 1
        root = program.steps[program.roots[output]]
        totals.length, totals.hash = totals.length + root.length + 1, chained(totals.hash, root.hash)
    totals.size = size
    for i in range(np.uint64(program.features), np.uint64(size)):
        program.step_of[program.steps[i].slot] = 0


def expression_of(genome: Genome, functions: Sequence[Function], is_circuit: bool) -> Expression:
    """For a genome whose `uses` are true. The steps are in the order of the slots, as far as the links allow."""
    features, steps = genome.features, list[Step]()
    first_constant, links = features + genome.memories, genome.genes.shape[1] - 1
    active = features + np.flatnonzero(genome.uses[features : genome.nodes_end] % ALWAYS_ACTIVE)
    genes = dict(zip(active.tolist(), genome.genes[active].tolist(), strict=True))
    number, waiting = {slot: slot for slot in range(features)}, list(reversed(genes))
    weights = genome.constants[genome.inputs - first_constant :].reshape(-1, links).tolist()

    def appended(step: Step) -> int:
        steps.append(step)
        return features + len(steps) - 1

    def link(slot: int, place: int, source: int) -> int:
        if not weights:
            return number[source]
        return appended(Operation(OF_LINKS[0], (appended(weights[slot - genome.inputs][place]), number[source])))

    while waiting:
        if (slot := waiting.pop()) in number:
            continue
        function = functions[genes[slot][0]]
        sources = genes[slot][1 : 1 + genome.arity[genes[slot][0]]]
        if slot < genome.inputs:
            is_memory = slot < first_constant
            number[slot] = appended(Delay(-1) if is_memory else float(genome.constants[slot - first_constant]))
        elif later := [source for source in sources if source not in number]:
            waiting += [slot, *later]
        else:
            arguments = [link(slot, place, source) for place, source in enumerate(sources)]
            while len(arguments) > function.arity:
                arguments[:2] = [appended(Operation(OF_LINKS[1], tuple(arguments[:2])))]
            number[slot] = appended(Operation(function, tuple(arguments)))
    for slot in (slot for slot in genes if slot < first_constant):
        steps[number[slot] - features] = Delay(number[genome.inputs + slot - features])
    outputs = enumerate(genome.genes[genome.nodes_end :, 1].tolist(), genome.nodes_end)
    roots = tuple(link(slot, 0, source) for slot, source in outputs)
    return Expression(features, tuple(steps), roots, is_circuit)

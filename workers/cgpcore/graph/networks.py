"""Decoding a genome with weights or memories.

A weighted link becomes a constant and a product, and a neuron's links are added up by plain sums. So whatever can run,
cache or fit a program of formulas can do so for a network. A recurrent program is only ever run one row at a time,
where each step costs a branch, so there a link is a single step.
"""

import numba
import numpy as np

from cgpcore.compiler.intrinsics import prefer_small_code
from cgpcore.compiler.jit import inline, kernel, noinline, signed
from cgpcore.compiler.rng import mix
from cgpcore.compiler.structs import Closure
from cgpcore.graph.constants import weight_of
from cgpcore.graph.genome import Genome, links
from cgpcore.graph.program import (
    DELAY,
    WEIGHTED,
    WEIGHTED_MORE,
    Program,
    chained,
    decode,
    write_constant,
    write_operation,
)

_OF_A_DELAY = np.uint64(0x7FF4D5A1C3B2E697)  # The bits of a NaN, which no constant is.


@inline
def _new_step(program: Program, slot: int) -> int:
    step = program.totals.size
    program.steps[step].slot, program.totals.size = slot, step + 1
    return signed(step)


@noinline
def _operation(program: Program, slot: int, function: int, arity: int, a: int, b: int, c: int) -> int:
    step = _new_step(program, slot)
    write_operation(program, program.steps[step], function, arity, a, b, c)
    return step


@inline
def _constant(genome: Genome, program: Program, constant: int) -> int:
    """A weight has no slot, and is numbered as if it followed the last constant."""
    step = _new_step(program, genome.features + genome.memories + constant)
    write_constant(program.steps[step], genome.constants[constant])
    return step


@inline
def _fused_link(program: Program, slot: int, source: int, weight: float, adds: bool) -> int:
    number = _new_step(program, slot)
    step = program.steps[number]
    write_constant(step, weight)
    step.function, step.a = WEIGHTED_MORE if adds else WEIGHTED, source
    step.hash = mix(
        chained(mix(chained(step.hash, program.steps[source].hash)), program.steps[number - 1].hash * np.uint64(adds))
    )
    return number


@noinline
def _link(genome: Genome, program: Program, slot: int, field: int, adds: bool) -> int:
    """The step that has a link's value, with `adds` on top of the last step's. Its source is decoded already."""
    source = signed(program.step_of[genome.genes[slot, field]]) - 1
    if not genome.weighted:
        return source
    if genome.memories:
        return _fused_link(program, slot, source, genome.constants[weight_of(genome, slot, field)], adds)
    before = program.totals.size - 1
    weight = _constant(genome, program, weight_of(genome, slot, field))
    term = _operation(program, slot, genome.arity.size, 2, weight, source, source)
    return _operation(program, slot, genome.arity.size + 1, 2, before, term, term) if adds else term


@inline
def _node(genome: Genome, program: Program, slot: int) -> int:
    function, count = signed(genome.genes[slot, 0]), links(genome, slot)
    program.totals.nodes += 1
    a = _link(genome, program, slot, 1, False) if count else 0
    if genome.is_neuron[function]:
        for field in range(2, 1 + count):
            a = _link(genome, program, slot, field, True)
        count = 1
    b = _link(genome, program, slot, 2, False) if count > 1 else a
    c = _link(genome, program, slot, 3, False) if count > 2 else b
    return _operation(program, slot, function, count, a, b, c)


@inline
def _delay(program: Program, slot: int) -> int:
    """Its hash tells only which of the program's delays it is. What each delays goes into the hash of the whole."""
    step, totals = _new_step(program, slot), program.totals
    program.steps[step].function, program.steps[step].length = DELAY, 1
    program.steps[step].hash = mix(_OF_A_DELAY + np.uint64(totals.delays))
    program.delays[totals.delays] = step
    totals.delays += 1
    return step


@noinline
def _decode_from(genome: Genome, program: Program, root: int) -> None:
    """Add the steps that `root` needs within one step in time, depth first."""
    prefer_small_code()
    step_of, path, first_constant = program.step_of, genome.scratch, genome.features + genome.memories
    path[0], depth = root, -signed(step_of[root] > 0)
    while depth >= 0:
        slot, before = signed(path[depth]), depth
        for field in range(1, 1 + (links(genome, slot) if slot >= genome.inputs else 0)):
            if step_of[genome.genes[slot, field]] == 0:
                depth += 1
                path[depth] = genome.genes[slot, field]
                break
        if depth > before:
            continue
        if slot < first_constant:
            step = _delay(program, slot)
        elif slot < genome.inputs:
            step = _constant(genome, program, slot - first_constant)
        else:
            step = _node(genome, program, slot)
        step_of[slot], depth = 1 + step, depth - 1


@inline
def _count_in(program: Program, step: int) -> None:
    totals, root = program.totals, program.steps[step]
    totals.length, totals.hash = totals.length + root.length + 1, chained(totals.hash, root.hash)


@kernel
def decode_network(genome: Genome, program: Program) -> None:
    """The outputs' steps come first, and then those that only a memory needs. `uses` need not be true."""
    totals = program.totals
    totals.size, totals.nodes, totals.length, totals.hash, totals.delays = program.features, 0, 0, 0, 0
    for output in range(program.roots.size):
        _decode_from(genome, program, signed(genome.genes[genome.nodes_end + output, 1]))
        program.roots[output] = _link(genome, program, genome.nodes_end + output, 1, False)
        _count_in(program, signed(program.roots[output]))
    done = 0
    while done < totals.delays:  # Decoding the source of one may add more.
        delay = program.steps[program.delays[done]]
        node = genome.inputs + delay.slot - genome.features
        _decode_from(genome, program, node)
        delay.a, done = program.step_of[node] - 1, done + 1
        _count_in(program, signed(delay.a))
    for slot in range(program.features, program.step_of.size):
        program.step_of[slot] = 0


def decoder(genome: Genome, program: Program) -> Closure:
    """`decode(program)` for any genome. Only a run on networks compiles their decoding."""
    function = decode_network if genome.weighted or genome.memories else decode
    return Closure(function, genome, numba.void(numba.typeof(program)))

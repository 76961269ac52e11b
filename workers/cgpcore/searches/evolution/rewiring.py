"""A step of semantic mutation, after SOMO (Hodan, Mrazek and Vasicek, 2020).

A step picks a wire into an active gate or an output, and redraws the inactive gates before it. Simulating the circuit
with the wire at 0 and at 1 tells, for each row, which value is wanted there and how many bits depend on it. The wire
then goes to the source that leaves the fewest wrong bits. Its present source competes, so no step is for the worse.

Here the four lanes of a quad are four words of the table.
"""

from typing import Any

import numpy as np

from cgpcore.compiler.arrays import Array, aligned
from cgpcore.compiler.intrinsics import LANES, is_empty, load, ones, plus, shifted, splat, store, total
from cgpcore.compiler.jit import inline, kernel, signed
from cgpcore.compiler.rng import below
from cgpcore.compiler.structs import Struct
from cgpcore.graph.genome import Genome, draw_node, list_active, set_gene
from cgpcore.objectives.circuits.fitness import Fitness, note_wrong_bits
from cgpcore.objectives.circuits.simulation import errors, gate_of_quads, load_inputs, run_gates, simulate
from cgpcore.runs.search import has_effort, spend
from cgpcore.variation.operators import WHEN_ACTIVE_SET_CHANGES
from cgpcore.variation.parent import Parent, reorder_parent

_ALL = np.uint64(2**64 - 1)
_SCRAMBLE = 0x9E3779B1  # A prime, so its multiples visit every quad of the table, far apart.


class Workspace(Struct):
    parent: Parent
    fitness: Fitness
    demand: Array
    """For each quad of rows, the value wanted on the wire and then the binary digits of what the other value costs."""
    digits: Array
    """For each quad of rows, how many of those digits are in use."""
    candidates: Array
    costs: Array
    needed: Array
    marks: Array


def new_workspace(parent: Parent, fitness: Fitness) -> Workspace:
    slots, quads = len(parent.genome.genes), len(fitness.table.inputs)
    width = LANES * ((slots - parent.genome.nodes_end).bit_length() + 2)
    return Workspace(
        parent,
        fitness,
        aligned(quads * width, np.uint64).reshape(-1, width),
        np.zeros(quads, np.int64),
        np.zeros(slots, np.uint32),
        np.zeros(slots, np.int64),
        np.zeros(slots, np.uint32),
        np.zeros(slots, np.uint8),
    )


@inline
def _count(counter: Array, digits: int, rows: Any, down: bool) -> None:
    """Add or subtract 1, on these rows, in a two's complement counter that has a quad for each digit."""
    carry, flip = rows, splat(_ALL if down else np.uint64(0))
    for digit in range(1, digits + 1):
        before = load(counter, digit)
        store(counter, digit, before ^ carry)
        carry = (before ^ flip) & carry


@inline
def _to_sign_and_size(counter: Array, digits: int) -> int:
    """Rewrite the counter as its sign, in quad 0, and its size. Returns the number of digits that the size needs."""
    carry = sign = load(counter, digits)
    store(counter, 0, sign)
    used = 0
    for digit in range(1, digits + 1):
        flipped = load(counter, digit) ^ sign
        size = flipped ^ carry
        carry = flipped & carry
        store(counter, digit, size)
        if not is_empty(size):
            used = digit
    return used


@inline
def _list_downstream(space: Workspace, slot: int) -> int:
    """List in `space.needed` the active gates that depend on `slot`."""
    genes, simulator, count = space.parent.genome.genes, space.fitness.simulator, 0
    space.marks[:] = 0
    space.marks[slot] = 1
    for node in simulator.order[: simulator.listed.active]:
        depends = space.marks[genes[node, 1]] | space.marks[genes[node, 2]]
        space.marks[node] |= depends
        space.needed[count] = node
        count += depends
    return count


@inline
def _find_demand(space: Workspace, slot: int, field: int) -> int:
    """Fill `space.demand`, and return the cost of the wire's present source."""
    simulator, table = space.fitness.simulator, space.fitness.table
    genes, end, values = simulator.genome.genes, simulator.genome.nodes_end, simulator.values
    downstream, digits, cost = _list_downstream(space, slot), space.demand.shape[1] // LANES - 1, 0
    for quad in range(len(table.inputs)):
        counter = space.demand[quad]  # The wrong bits with the wire at 1, less those with it at 0.
        counter[:] = 0
        simulate(simulator, table, quad)
        for level in (np.uint64(0), _ALL):
            if slot < end:
                other = load(values, genes[slot, 3 - field])
                store(values, slot, gate_of_quads(simulator.masks, genes[slot, 0], splat(level), other))
                run_gates(simulator, space.needed, 0, downstream, end)
            for output in range(end, len(genes)):
                if output == slot or space.marks[genes[output, 1]]:
                    got = splat(level) if output == slot else load(values, genes[output, 1])
                    _count(counter, digits, errors(table, quad, output - end, got), level == 0)
        space.digits[quad] = _to_sign_and_size(counter, digits)
        cost += _cost(counter, space.digits[quad], load(values, genes[slot, field]))
    return cost


@inline
def _cost(demand: Array, digits: int, value: Any) -> int:
    """How many more bits are wrong with this value on the wire than with the wanted one."""
    unwanted, cost = value ^ load(demand, 0), splat(np.uint64(0))
    for digit in range(digits):
        cost = plus(cost, shifted(ones(unwanted & load(demand, digit + 1)), splat(np.uint64(digit))))
    return total(cost)


@inline
def _list_needed(genome: Genome, space: Workspace, candidates: int, end: int) -> int:
    """List in `space.needed` the gates that the remaining candidates depend on."""
    marks, count = space.marks, 0
    marks[:end] = 0
    for source in space.candidates[:candidates]:
        marks[source] = 1
    for node in range(end - 1, genome.inputs - 1, -1):
        marks[genome.genes[node, 1]] |= marks[node]
        marks[genome.genes[node, 2]] |= marks[node]
    for node in range(genome.inputs, end):
        space.needed[count] = node
        count += marks[node]
    return count


@inline
def _best_source(space: Workspace, end: int, bound: int, rng: Array) -> int:
    """The cheapest source before slot `end`, at random among equals. One that costs more than `bound` drops out."""
    simulator, table = space.fitness.simulator, space.fitness.table
    genome, values, quads = simulator.genome, simulator.values, len(table.inputs)
    for source in range(end):
        space.candidates[source], space.costs[source], space.needed[source] = source, 0, genome.inputs + source
    candidates, listed, needed = end, end, end - genome.inputs
    for step in range(quads):
        quad = step * _SCRAMBLE % quads
        demand, digits = space.demand[quad], space.digits[quad]
        if digits == 0:
            continue
        if 2 * candidates < listed:
            needed, listed = _list_needed(genome, space, candidates, end), candidates
        load_inputs(simulator, table, quad)
        run_gates(simulator, space.needed, 0, needed, end)
        kept = np.uint64(0)
        for i in range(candidates):
            source = space.candidates[i]
            space.costs[source] += _cost(demand, digits, load(values, source))
            space.candidates[kept] = source
            kept += np.uint64(space.costs[source] <= bound)
        candidates = signed(kept)
    ties = 0
    for i in range(candidates):
        source = space.candidates[i]
        if space.costs[source] < bound:
            bound, ties = space.costs[source], 0
        space.candidates[ties] = source
        ties += space.costs[source] == bound
    return signed(space.candidates[below(rng, ties)])


@kernel
def rewire(space: Workspace, rng: Array) -> None:
    fitness, genome, progress = space.fitness, space.parent.genome, space.fitness.progress
    order, outputs = fitness.simulator.order, len(genome.genes) - genome.nodes_end
    while fitness.best.wrong > 0 and has_effort(progress):
        reorder_parent(space.parent, progress, rng)
        active = fitness.simulator.listed.active = list_active(genome, order)
        pick = below(rng, active + outputs)
        slot = signed(order[pick]) if pick < active else genome.nodes_end + pick - active
        field = 1 + below(rng, 2) if pick < active else 1
        end = min(slot, genome.nodes_end)
        for node in range(genome.inputs, end):
            if genome.uses[node] == 0:
                draw_node(genome, node, rng)
        present = _find_demand(space, slot, field)
        source = _best_source(space, end, present, rng)
        on, off = set_gene(genome, slot, field, source)
        space.parent.flags.happened = WHEN_ACTIVE_SET_CHANGES * (on + off > 0)
        progress.counts.iterations += 1
        progress.counts.evaluations += 1
        if space.costs[source] < present:
            note_wrong_bits(fitness, fitness.best.wrong - present + space.costs[source])
        spend(progress, 10 * len(genome.genes) * len(fitness.table.inputs))

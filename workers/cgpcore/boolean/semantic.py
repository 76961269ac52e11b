"""Semantic mutation, after SOMO (Hodan, Mrazek and Vasicek, 2020).

A step picks a wire into an active gate or an output, and redraws the inactive gates before it. Simulating the circuit
with the wire at 0 and at 1 tells, for each row, which value is wanted there and how many bits depend on it. The wire
then goes to the source that leaves the fewest wrong bits. Its present source competes, so no step is for the worse.

Here the four lanes of a quad are four words of the table.
"""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from cgpcore.arrays import Array, aligned
from cgpcore.boolean.brood import run_gates
from cgpcore.boolean.es import CircuitStrategy, Strategy, note_wrong_bits
from cgpcore.boolean.gates import gate_of_quads
from cgpcore.intrinsics import LANES, both, differ, lane, load, ones, plus, shifted, splat, store, total
from cgpcore.jit import driver, inner, signed
from cgpcore.rng import below
from cgpcore.search import Progress, may_go_on
from cgpcore.settings import Settings
from cgpcore.tasks import TruthTable
from cgpcore.variation.genome import Genome, draw_node, list_active, set_gene
from cgpcore.variation.operators import PLACE, WHEN_ACTIVE_SET_CHANGES
from cgpcore.variation.strategy import reorder_parent

if TYPE_CHECKING:
    from cgpcore.catalogue import Catalogue

MAX_NODES_TIMES_ROWS = 2**31
"""A pass over all rows cannot be interrupted, and beyond this would take longer than a time budget may overshoot."""

_ALL = np.uint64(2**64 - 1)
_SCRAMBLE = 0x9E3779B1  # A prime, so its multiples visit every quad of the table, far apart.


class Probe(NamedTuple):
    inputs: Array
    outputs: Array
    care: Array
    """The table, with a line for each quad of words."""
    demand: Array
    """For each quad of rows, the value wanted on the wire and then the binary digits of what the other value costs."""
    digits: Array
    """For each quad of rows, how many of those digits are in use."""
    candidates: Array
    costs: Array
    needed: Array
    marks: Array


def _in_quads(words: Array) -> Array:
    padded = np.pad(words, ((0, -len(words) % LANES), (0, 0)))
    return padded.reshape(-1, LANES, words.shape[1]).transpose(0, 2, 1).reshape(len(padded) // LANES, -1).copy()


def new_probe(task: TruthTable, slots: int) -> Probe:
    inputs, outputs, care = map(_in_quads, (task.inputs, task.outputs, task.care))
    width = LANES * (len(task.output_names).bit_length() + 2)
    return Probe(
        inputs,
        outputs,
        care,
        aligned(len(inputs) * width, np.uint64).reshape(-1, width),
        np.zeros(len(inputs), np.int64),
        np.zeros(slots, np.uint32),
        np.zeros(slots, np.int64),
        np.zeros(slots, np.uint32),
        np.zeros(slots, np.uint8),
    )


@inner
def _load_inputs(genome: Genome, probe: Probe, values: Array, quad: int) -> None:
    for i in range(genome.inputs):
        store(values, i, load(probe.inputs[quad], i))


@inner
def simulate(es: Strategy, probe: Probe, quad: int) -> None:
    """Run the listed active gates on a quad of rows."""
    genome, brood = es.parent.genome, es.brood
    _load_inputs(genome, probe, brood.values, quad)
    run_gates(genome, es.table.masks, brood.values, brood.order, 0, brood.cursor.active, genome.nodes_end)


@inner
def _count(counter: Array, digits: int, rows: Any, down: bool) -> None:
    """Add or subtract 1, on these rows, in a two's complement counter that has a quad for each digit."""
    carry, flip = rows, splat(_ALL if down else np.uint64(0))
    for digit in range(1, digits + 1):
        before = load(counter, digit)
        store(counter, digit, differ(before, carry))
        carry = both(differ(before, flip), carry)


@inner
def _to_sign_and_size(counter: Array, digits: int) -> int:
    """Rewrite the counter as its sign, in quad 0, and its size. Returns the number of digits that the size needs."""
    carry = sign = load(counter, digits)
    store(counter, 0, sign)
    used = 0
    for digit in range(1, digits + 1):
        flipped = differ(load(counter, digit), sign)
        size = differ(flipped, carry)
        carry = both(flipped, carry)
        store(counter, digit, size)
        if lane(size, 0) | lane(size, 1) | lane(size, 2) | lane(size, 3):
            used = digit
    return used


@inner
def _list_downstream(es: Strategy, probe: Probe, slot: int) -> int:
    """List in `probe.needed` the active gates that depend on `slot`."""
    genes, count = es.parent.genome.genes, 0
    probe.marks[:] = 0
    probe.marks[slot] = 1
    for node in es.brood.order[: es.brood.cursor.active]:
        depends = probe.marks[genes[node, 1]] | probe.marks[genes[node, 2]]
        probe.marks[node] |= depends
        probe.needed[count] = node
        count += depends
    return count


@inner
def _find_demand(es: Strategy, probe: Probe, slot: int, field: int) -> int:
    """Fill `probe.demand`, and return the cost of the wire's present source."""
    genome, values, masks = es.parent.genome, es.brood.values, es.table.masks
    genes, end = genome.genes, genome.nodes_end
    downstream, digits, cost = _list_downstream(es, probe, slot), probe.demand.shape[1] // LANES - 1, 0
    for quad in range(len(probe.inputs)):
        counter = probe.demand[quad]  # The wrong bits with the wire at 1, less those with it at 0.
        counter[:] = 0
        simulate(es, probe, quad)
        for level in (np.uint64(0), _ALL):
            if slot < end:
                store(
                    values,
                    slot,
                    gate_of_quads(masks, genes[slot, 0], splat(level), load(values, genes[slot, 3 - field])),
                )
                run_gates(genome, masks, values, probe.needed, 0, downstream, end)
            for output in range(end, len(genes)):
                if output == slot or probe.marks[genes[output, 1]]:
                    got = splat(level) if output == slot else load(values, genes[output, 1])
                    wanted, care = load(probe.outputs[quad], output - end), load(probe.care[quad], output - end)
                    _count(counter, digits, both(differ(got, wanted), care), level == 0)
        probe.digits[quad] = _to_sign_and_size(counter, digits)
        cost += _cost(counter, probe.digits[quad], load(values, genes[slot, field]))
    return cost


@inner
def _cost(demand: Array, digits: int, value: Any) -> int:
    """How many more bits are wrong with this value on the wire than with the wanted one."""
    unwanted, cost = differ(value, load(demand, 0)), splat(np.uint64(0))
    for digit in range(digits):
        cost = plus(cost, shifted(ones(both(unwanted, load(demand, digit + 1))), splat(np.uint64(digit))))
    return total(cost)


@inner
def _list_needed(genome: Genome, probe: Probe, candidates: int, end: int) -> int:
    """List in `probe.needed` the gates that the remaining candidates depend on."""
    marks, count = probe.marks, 0
    marks[:end] = 0
    for source in probe.candidates[:candidates]:
        marks[source] = 1
    for node in range(end - 1, genome.inputs - 1, -1):
        marks[genome.genes[node, 1]] |= marks[node]
        marks[genome.genes[node, 2]] |= marks[node]
    for node in range(genome.inputs, end):
        probe.needed[count] = node
        count += marks[node]
    return count


@inner
def _best_source(es: Strategy, probe: Probe, end: int, bound: int, rng: Array) -> int:
    """The cheapest source before slot `end`, at random among equals. One that costs more than `bound` drops out."""
    genome, values, quads = es.parent.genome, es.brood.values, len(probe.inputs)
    for source in range(end):
        probe.candidates[source], probe.costs[source], probe.needed[source] = source, 0, genome.inputs + source
    candidates, listed, needed = end, end, end - genome.inputs
    for step in range(quads):
        quad = step * _SCRAMBLE % quads
        demand, digits = probe.demand[quad], probe.digits[quad]
        if digits == 0:
            continue
        if 2 * candidates < listed:
            needed, listed = _list_needed(genome, probe, candidates, end), candidates
        _load_inputs(genome, probe, values, quad)
        run_gates(genome, es.table.masks, values, probe.needed, 0, needed, end)
        kept = np.uint64(0)
        for i in range(candidates):
            source = probe.candidates[i]
            probe.costs[source] += _cost(demand, digits, load(values, source))
            probe.candidates[kept] = source
            kept += np.uint64(probe.costs[source] <= bound)
        candidates = signed(kept)
    ties = 0
    for i in range(candidates):
        source = probe.candidates[i]
        if probe.costs[source] < bound:
            bound, ties = probe.costs[source], 0
        probe.candidates[ties] = source
        ties += probe.costs[source] == bound
    return int(probe.candidates[below(rng, ties)])


@driver(PLACE)
def rewire(reorder: Any, es: Strategy, probe: Probe, progress: Progress, rng: Array, effort: int) -> None:
    genome, order = es.parent.genome, es.brood.order
    outputs = len(genome.genes) - genome.nodes_end
    while effort > 0 and es.status.wrong > 0 and may_go_on(progress):
        reorder_parent(reorder, es.parent, rng)
        active = es.brood.cursor.active = list_active(genome, order)
        pick = below(rng, active + outputs)
        slot = signed(order[pick]) if pick < active else genome.nodes_end + pick - active
        field = 1 + below(rng, 2) if pick < active else 1
        end = min(slot, genome.nodes_end)
        for node in range(genome.inputs, end):
            if genome.uses[node] == 0:
                draw_node(genome, node, rng)
        present = _find_demand(es, probe, slot, field)
        source = _best_source(es, probe, end, present, rng)
        on, off = set_gene(genome, slot, field, source)
        es.parent.flags.happened = WHEN_ACTIVE_SET_CHANGES * (on + off > 0)
        progress.counts.iterations += 1
        progress.counts.evaluations += 1
        if probe.costs[source] < present:
            note_wrong_bits(es, progress, es.status.wrong - present + probe.costs[source])
        effort -= 10 * len(genome.genes) * len(probe.inputs)


class SemanticStrategy(CircuitStrategy):
    def __init__(self, task: TruthTable, settings: Settings, seed: int, catalogue: "Catalogue") -> None:
        super().__init__(task, settings, seed, catalogue)
        self.probe = new_probe(task, len(self.es.parent.genome.genes))

    def evolve(self, effort: int) -> None:
        if self.es.status["wrong"] > 0:
            rewire(self._reorder, self.es, self.probe, self.progress, self.rng, effort)
        else:
            super().evolve(effort)

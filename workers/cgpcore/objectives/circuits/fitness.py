"""A circuit's loss: its share of wrong bits and then, if gates are to be saved, their number."""

from typing import Any

from cgpcore.compiler.arrays import Array
from cgpcore.compiler.intrinsics import ones, total
from cgpcore.compiler.jit import inline, kernel, small
from cgpcore.compiler.structs import Closure, Struct
from cgpcore.graph.genome import list_active
from cgpcore.graph.packed import pack
from cgpcore.graph.program import Program
from cgpcore.objectives.circuits.simulation import Quads, Simulator, errors, output_quad, simulate
from cgpcore.runs.search import Progress, improve, note_solution, spend


class Fitness(Struct):
    simulator: Simulator
    table: Quads
    words: int
    bits: int
    minimize: bool
    progress: Progress
    best: Any
    """The fewest wrong bits so far, the iteration at which they came to 0, and the least loss."""


class Evaluator(Struct):
    """For scoring one circuit at a time."""

    fitness: Fitness
    decode: Closure
    program: Program
    best_genes: Array
    trusts_uses: bool


@inline
def loss_when_correct(gates: int) -> float:
    """Below every wrong circuit's, and the lower the fewer gates."""
    return -1.0 / (1 + gates)


@small
def note_wrong_bits(fitness: Fitness, wrong: int) -> None:
    """Take note of a circuit with fewer than any before."""
    fitness.best.wrong = wrong
    improve(fitness.progress, wrong / fitness.bits)
    if wrong == 0:
        fitness.best.solved_at = fitness.progress.counts.iterations
        if not fitness.minimize:
            note_solution(fitness.progress)


@inline
def _list_gates(evaluator: Evaluator) -> int:
    """Write the active gates to the simulator's order, and count them."""
    simulator, program = evaluator.fitness.simulator, evaluator.program
    if evaluator.trusts_uses:
        return list_active(simulator.genome, simulator.order)
    evaluator.decode(program)
    for i in range(program.totals.nodes):
        simulator.order[i] = program.steps[simulator.genome.inputs + i].slot
    return int(program.totals.nodes)


@kernel
def circuit_loss(evaluator: Evaluator, bound: float) -> float:
    """Wrong bits only add up, so it gives up once they are over the bound."""
    fitness, simulator = evaluator.fitness, evaluator.fitness.simulator
    table, genome, counts = fitness.table, simulator.genome, fitness.progress.counts
    gates = simulator.listed.active = _list_gates(evaluator)
    counts.evaluations += 1
    wrong = 0
    for quad in range(len(table.inputs)):
        simulate(simulator, table, quad)
        for output in range(len(genome.genes) - genome.nodes_end):
            wrong += total(ones(errors(table, quad, output, output_quad(simulator, output))))
        if wrong > 0 and wrong / fitness.bits > bound and wrong > fitness.best.wrong:
            break
    spend(fitness.progress, 100 + (gates + genome.inputs) * (10 + 2 * quad))
    # A run's first genomes are judged by their errors alone.
    loss = loss_when_correct(gates) if wrong == 0 and fitness.minimize and counts.iterations else wrong / fitness.bits
    if wrong < fitness.best.wrong:
        note_wrong_bits(fitness, wrong)
    if loss < fitness.best.loss:
        fitness.best.loss = loss
        pack(genome, evaluator.best_genes, genome.constants)
    return loss

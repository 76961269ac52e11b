"""Optimising a formula's constants by Levenberg–Marquardt, together with its linear scaling."""

import numpy as np

from cgpcore.compiler.arrays import Array
from cgpcore.compiler.intrinsics import prefer_small_code
from cgpcore.compiler.jit import inline, kernel, noinline
from cgpcore.compiler.structs import Closure, Struct
from cgpcore.graph.genome import Genome
from cgpcore.graph.program import CONSTANT, Program
from cgpcore.objectives.formulas.columns import bind, run_block
from cgpcore.objectives.formulas.fitness import Fitness, scale_for, summing
from cgpcore.objectives.objective import INVALID
from cgpcore.runs.search import Progress, may_go_on, spend

SAMPLE_ROWS = 4096
_MOST = 16
_ROUNDS, _DAMPINGS = 4, (1e-6, 1e-3, 1e-1)
_WORTH_ANOTHER_ROUND = 0.999


class Optimiser(Struct):
    genome: Genome
    program: Program
    decode: Closure
    loss_of_program: Closure
    progress: Progress
    sample: Fitness
    """Steps are worked out on a sample of the rows, and then judged on all."""
    last_first: bool
    """Whether constants are taken from the genome's last on, as a tree's are, and not as the program meets them."""
    vectors: Array
    """The program's values, their change with each constant, and last the residuals."""
    gram: Array
    system: Array
    chosen: Array
    start: Array
    probes: Array


def workspace(rows: int, constants: int) -> tuple[Array, ...]:
    """An optimiser's fields from `vectors` on."""
    gram, system = np.zeros((2, _MOST + 2, _MOST + 2))
    return np.zeros((_MOST + 2, rows)), gram, system, np.zeros(constants, np.int64), *np.zeros((2, _MOST))


@summing
def _dot(a: Array, b: Array) -> float:
    total = 0.0
    for i in range(a.size):
        total += a[i] * b[i]
    return total


@summing
def _centre(values: Array) -> None:
    mean = 0.0
    for i in range(values.size):
        mean += values[i]
    for i in range(values.size):
        values[i] -= mean / values.size


@noinline
def _values(optimiser: Optimiser, out: Array) -> None:
    columns = optimiser.sample.columns
    optimiser.decode(optimiser.program)
    bind(columns, optimiser.program, False)
    for block in range(columns.bounds.size - 1):
        values, start = run_block(columns, optimiser.program, block, False), np.uint64(columns.bounds[block])
        for i in range(np.uint64(min(values.size, out.size - columns.bounds[block]))):
            out[start + i] = values[i]
    spend(optimiser.progress, 10 * out.size)


@inline
def _linearise(optimiser: Optimiser, count: int) -> None:
    """Fill the Gram matrix of the model, its forward differences and its residuals."""
    sample, vectors, constants = optimiser.sample, optimiser.vectors, optimiser.genome.constants
    model, residuals = vectors[0], vectors[count + 1]
    _values(optimiser, model)
    scale = scale_for(model) if sample.scaling else sample.unit
    for k in range(count):
        constant, vector = optimiser.chosen[k], vectors[k + 1]
        optimiser.start[k] = constants[constant]
        optimiser.probes[k] = 1e-7 * (abs(constants[constant]) or 1.0)
        constants[constant] += optimiser.probes[k]
        _values(optimiser, vector)
        constants[constant] = optimiser.start[k]
        for i in range(vector.size):
            vector[i] = (vector[i] - model[i]) * scale
    for i in range(model.size):
        model[i] *= scale
    slope = 1.0
    if sample.scaling:
        for k in range(count + 1):
            _centre(vectors[k])
        slope = _dot(model, sample.target) / _dot(model, model)
    for i in range(model.size):
        residuals[i] = sample.target[i] / slope - model[i]
    for i in range(0 if sample.scaling else model.size):
        model[i] = 0.0
    for k in range(count + 1):
        for other in range(k, count + 2):
            optimiser.gram[k, other] = optimiser.gram[other, k] = _dot(vectors[k], vectors[other])


@noinline
def _solve(optimiser: Optimiser, unknowns: int, damping: float) -> float:
    """Gauss–Jordan on the damped normal equations, leaving the solution in the last column. No effect, no step.

    Returns how much the linear model expects the step to gain.
    """
    prefer_small_code()
    system, gain = optimiser.system, 0.0
    for i in range(unknowns):
        for j in range(unknowns + 1):
            system[i, j] = optimiser.gram[i, j]
        system[i, i] = system[i, i] * (1.0 + damping * (i > 0)) or 1.0
    for i in range(unknowns):
        for j in range(unknowns, i - 1, -1):
            system[i, j] /= system[i, i]
        for row in range(unknowns):
            factor = system[row, i] * (row != i)
            for j in range(i, unknowns + 1):
                system[row, j] -= factor * system[i, j]
    for i in range(unknowns):
        gain += system[i, unknowns] * optimiser.gram[i, unknowns]
    return gain


@noinline
def _choose_constants(optimiser: Optimiser) -> int:
    prefer_small_code()
    program, chosen, count = optimiser.program, optimiser.chosen, 0
    optimiser.decode(program)
    for i in range(program.features, program.totals.size):
        if program.steps[i].function == CONSTANT:
            constant, at = program.steps[i].slot - program.features, count
            while optimiser.last_first and at > 0 and chosen[at - 1] < constant:
                chosen[at], at = chosen[at - 1], at - 1
            chosen[at], count = constant, count + 1
    return min(count, _MOST)


@kernel
def optimise_constants(optimiser: Optimiser, loss: float) -> float:
    """The genome, which has this loss, never gets worse."""
    constants, progress, counts = optimiser.genome.constants, optimiser.progress, optimiser.progress.counts
    count = _choose_constants(optimiser) if loss < INVALID and may_go_on(progress) else 0
    for _ in range(_ROUNDS if count else 0):
        counts.evaluations = min(counts.evaluations + count, counts.max_evaluations)  # One for each difference.
        _linearise(optimiser, count)
        before = loss
        for damping in _DAMPINGS:
            if not (0.0 < _solve(optimiser, count + 1, damping) < np.inf and may_go_on(progress)):
                break
            for k in range(count):
                move = optimiser.system[k + 1, count + 1] * optimiser.probes[k]
                constants[optimiser.chosen[k]] = optimiser.start[k] + move
            optimiser.decode(optimiser.program)
            loss = min(loss, optimiser.loss_of_program(loss))
            if loss < before:
                break
            for k in range(count):
                constants[optimiser.chosen[k]] = optimiser.start[k]
        if loss > _WORTH_ANOTHER_ROUND * before or not may_go_on(progress):
            break
    return loss

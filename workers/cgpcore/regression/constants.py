"""Optimising an individual's constants by Levenberg–Marquardt, together with its linear scaling."""

from typing import Any, NamedTuple

import numpy as np

from cgpcore.arrays import Array
from cgpcore.jit import compiled, driver, flag, inner
from cgpcore.regression.columns import bind, run_block
from cgpcore.regression.evaluator import Evaluator, evaluate, work_done
from cgpcore.regression.fitness import PENALTY, Fitness, new_fitness, scale_for, summing
from cgpcore.regression.functions import APPLY
from cgpcore.regression.individuals import Individuals
from cgpcore.regression.layout import decode
from cgpcore.search import Progress, may_go_on
from cgpcore.tasks import Rows

_SAMPLE = 4096
_MOST = 16
_ROUNDS, _DAMPINGS = 4, (1e-6, 1e-3, 1e-1)
_WORTH_ANOTHER_ROUND = 0.999


class Optimiser(NamedTuple):
    sample: Fitness
    """Steps are worked out on a sample of the rows, and then judged on all."""
    vectors: Array
    """The program's values, their change with each constant, and last the residuals."""
    gram: Array
    system: Array
    chosen: Array
    start: Array
    probes: Array


def new_optimiser(train: Rows, max_length: int, scaling: bool) -> Optimiser:
    rows = min(len(train.y), _SAMPLE)  # The split has shuffled them.
    sample = new_fitness(train, np.arange(rows), max_length, scaling)
    gram, system = np.zeros((2, _MOST + 2, _MOST + 2))
    start, probes = np.zeros((2, _MOST))
    return Optimiser(sample, np.zeros((_MOST + 2, rows)), gram, system, np.zeros(_MOST, np.int64), start, probes)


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


@compiled(no_cpython_wrapper=True)
def _values(apply: Any, evaluator: Evaluator, sample: Fitness, genes: Array, constants: Array, out: Array) -> None:
    columns = sample.columns
    decode(evaluator.layout, genes, constants, evaluator.program)
    bind(columns, evaluator.program, flag(False))
    for block in range(columns.bounds.size - 1):
        start = columns.bounds[block]
        at = run_block(apply, columns, evaluator.program, block, flag(False))
        values, part = columns.values[at:], out[start : columns.bounds[block + 1]]
        for i in range(part.size):
            part[i] = values[i]
    evaluator.fitness.columns.clock.work += 10 * out.size


@inner
def _linearise(
    apply: Any, evaluator: Evaluator, optimiser: Optimiser, genes: Array, constants: Array, count: int
) -> None:
    """Fill the Gram matrix of the model, its forward differences and its residuals."""
    sample, vectors = optimiser.sample, optimiser.vectors
    model, residuals = vectors[0], vectors[count + 1]
    _values(apply, evaluator, sample, genes, constants, model)
    scale = scale_for(model) if sample.scaling else sample.unit
    for k in range(count):
        constant, vector = optimiser.chosen[k], vectors[k + 1]
        optimiser.start[k] = constants[constant]
        optimiser.probes[k] = 1e-7 * (abs(constants[constant]) or 1.0)
        constants[constant] += optimiser.probes[k]
        _values(apply, evaluator, sample, genes, constants, vector)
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
    if not sample.scaling:
        model[:] = 0.0
    for k in range(count + 1):
        for other in range(k, count + 2):
            optimiser.gram[k, other] = optimiser.gram[other, k] = _dot(vectors[k], vectors[other])


@inner
def _solve(optimiser: Optimiser, unknowns: int, damping: float) -> None:
    """Gauss–Jordan on the damped normal equations, leaving the solution in the last column. No effect, no step."""
    system = optimiser.system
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


@inner
def _optimise(
    apply: Any,
    evaluator: Evaluator,
    optimiser: Optimiser,
    genes: Array,
    constants: Array,
    loss: float,
    progress: Progress,
) -> float:
    layout, program, counts, count = evaluator.layout, evaluator.program, progress.counts, 0
    decode(layout, genes, constants, program)
    for step in program.steps[layout.features : program.ends.size]:
        if step.code < 0 and count < _MOST:
            optimiser.chosen[count], count = step.gene, count + 1
    for _ in range(_ROUNDS if count else 0):
        counts.evaluations = min(counts.evaluations + count, counts.max_evaluations)  # One for each difference.
        _linearise(apply, evaluator, optimiser, genes, constants, count)
        before = loss
        for damping in _DAMPINGS:
            _solve(optimiser, count + 1, damping)
            gain = 0.0
            for k in range(count + 1):
                gain += optimiser.system[k, count + 1] * optimiser.gram[k, count + 1]
            if not (0.0 < gain < np.inf and may_go_on(progress)):
                break
            for k in range(count):
                move = optimiser.system[k + 1, count + 1] * optimiser.probes[k]
                constants[optimiser.chosen[k]] = optimiser.start[k] + move
            decode(layout, genes, constants, program)
            loss = min(loss, evaluate(apply, evaluator, genes, constants, loss, progress))
            if loss < before:
                break
            for k in range(count):
                constants[optimiser.chosen[k]] = optimiser.start[k]
        if loss > _WORTH_ANOTHER_ROUND * before or not may_go_on(progress):
            break
    return loss


@driver(APPLY)
def optimise_constants(
    apply: Any,
    evaluator: Evaluator,
    optimiser: Optimiser,
    individuals: Individuals,
    earlier: Array,
    at: Any,
    progress: Progress,
    effort: int,
) -> None:
    """From `at.individual` on, optimise each individual that is better than its `earlier` loss. None gets worse."""
    until = work_done(evaluator) + effort
    while at.individual < len(earlier) and work_done(evaluator) < until and may_go_on(progress):
        i = at.individual
        if individuals.loss[i] < min(earlier[i], PENALTY):
            genes, constants = individuals.genes[i], individuals.constants[i]
            individuals.loss[i] = _optimise(
                apply, evaluator, optimiser, genes, constants, individuals.loss[i], progress
            )
        at.individual += 1

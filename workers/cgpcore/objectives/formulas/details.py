"""What only some searches ask of a formula: its error on each row, its re-use, and whether its loss can be trusted."""

import numpy as np

from cgpcore.compiler.arrays import Array
from cgpcore.compiler.intrinsics import part
from cgpcore.compiler.jit import inline, kernel
from cgpcore.compiler.structs import Closure, Struct
from cgpcore.graph.program import CONSTANT, Program
from cgpcore.objectives.formulas.columns import bind, run_block
from cgpcore.objectives.formulas.evaluator import survives_nudging
from cgpcore.objectives.formulas.fitness import FLAT, Fitness
from cgpcore.objectives.formulas.scores import SAME
from cgpcore.runs.search import Progress, spend

_FIRST_ROWS, BLOCK = 8, 128


class Formula(Struct):
    decode: Closure
    program: Program
    fitness: Fitness
    order: Array
    """The training row that each of the fitness's rows is."""


@kernel
def is_robust(formula: Formula, loss: float) -> bool:
    formula.decode(formula.program)
    return survives_nudging(formula.fitness, formula.program, loss)


@kernel
def row_errors(formula: Formula, errors: Array) -> int:
    """The absolute error on each training row, after linear scaling if that is on."""
    fitness, program, order, rows = formula.fitness, formula.program, formula.order, formula.order.size
    formula.decode(program)
    bind(fitness.columns, program, False)
    mean = size = 0.0
    for block in range(len(fitness.totals)):
        values, start = run_block(fitness.columns, program, block, False), fitness.columns.bounds[block]
        for i in range(min(values.size, rows - start)):
            errors[order[start + i]], mean, size = values[i], mean + values[i] / rows, max(size, abs(values[i]))
    origin, scale, slope = 0.0, 1.0, fitness.unit
    if fitness.scaling:
        origin, scale, squares, products = mean, size if size else 1.0, 0.0, 0.0
        for i in range(rows):
            centred = (errors[order[i]] - origin) / scale
            squares, products = squares + centred * centred, products + centred * fitness.target[i]
        slope = products / squares if squares > rows * FLAT**2 else 0.0
    for i in range(rows):
        error = abs((errors[order[i]] - origin) / scale * slope - fitness.target[i]) / fitness.unit
        errors[order[i]] = error if error == error else np.inf
    spend(fitness.columns.progress, 6 * rows)
    return rows


class Twins(Struct):
    decode: Closure
    program: Program
    apply: Closure
    columns: Array
    """Features × the rows on which two operators must agree."""
    values: Array
    """Steps × a block of rows."""
    pairs: Array
    progress: Progress


@inline
def _line(twins: Twins, step: int, start: int, size: int) -> Array:
    if step < twins.program.features:
        return part(twins.columns[step], start, size)
    return part(twins.values[step - twins.program.features], 0, size)


@inline
def _agree(first: Array, second: Array) -> bool:
    for row in range(first.size):
        a, b = first[row], second[row]
        if not (abs(a - b) <= SAME or a == b or (a != a and b != b)):
            return False
    return True


@kernel
def count_twins(twins: Twins, occurrences: Array) -> float:
    """The pairs of occurrences of different operators whose values agree, as `scores.reuse` counts them."""
    program, pairs, steps, count, total = twins.program, twins.pairs, twins.program.steps, 0, 0.0
    twins.decode(program)
    for i in range(program.features, program.totals.size):
        for j in range(program.features, i if steps[i].function != CONSTANT else 0):
            if steps[i].hash == steps[j].hash:  # The same expression, so no row need be looked at.
                total += occurrences[steps[i].slot] * occurrences[steps[j].slot]
            elif steps[j].function != CONSTANT:
                pairs[count, 0], pairs[count, 1], count = i, j, count + 1
    start, rows = 0, twins.columns.shape[1]
    while count and start < rows:
        size, kept = min(BLOCK if start else _FIRST_ROWS, rows - start), 0
        for i in range(program.features, program.totals.size):
            step, out = steps[i], _line(twins, i, start, size)
            if step.function == CONSTANT:
                out[:] = step.constant
            else:
                a, b = _line(twins, step.a, start, size), _line(twins, step.b, start, size)
                twins.apply(step.function, out, a, b, _line(twins, step.c, start, size))
        for pair in range(count):
            i, j = pairs[kept, 0], pairs[kept, 1] = pairs[pair, 0], pairs[pair, 1]
            kept += _agree(_line(twins, i, start, size), _line(twins, j, start, size))
        spend(twins.progress, 2 * size * program.totals.nodes + 3 * count)
        start, count = start + size, kept
    for pair in range(count):
        total += occurrences[steps[pairs[pair, 0]].slot] * occurrences[steps[pairs[pair, 1]].slot]
    return total

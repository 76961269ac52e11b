"""A program's loss: its mean squared error after linear scaling (Keijzer, 2003), over the target's variance."""

import numpy as np

from cgpcore.compiler.arrays import Array, aligned
from cgpcore.compiler.intrinsics import part, prefer_wide_vectors
from cgpcore.compiler.jit import SUMS, compiled, inline, noinline, signed
from cgpcore.compiler.structs import Closure, Struct
from cgpcore.graph.program import Program
from cgpcore.objectives.formulas.columns import Columns, bind, new_columns, run_block
from cgpcore.objectives.objective import INVALID
from cgpcore.runs.search import Progress
from cgpcore.tasks.dataset import Rows

FLAT = 1e-12
"""Outputs that vary by less than this share of their size are a constant with rounding noise, and get slope 0."""

# A partial error must pass the threshold by more than rounding can explain before it rules a candidate out.
MARGIN = 1e-9

summing = compiled(no_cpython_wrapper=True, forceinline=False, fastmath=SUMS)


class Fitness(Struct):
    columns: Columns
    target: Array
    """In units of its standard deviation, centred under linear scaling, and padded with zeros."""
    totals: Array
    """For each block, the rows, the sum of the targets and the sum of their squares up to its end."""
    unit: float
    scaling: bool


def new_fitness(rows: Rows, order: Array, longest: int, scaling: bool, apply: Closure, progress: Progress) -> Fitness:
    columns, spread = new_columns(rows.x, order, longest, apply, progress), float(rows.y.std()) or 1.0
    target = aligned(columns.bounds[-1], np.float64)
    target[: len(order)] = (rows.y[order] - (rows.y[order].mean() if scaling else 0.0)) / spread
    sums = [np.add.reduceat(values, columns.bounds[:-1]).cumsum() for values in (target, target**2)]
    totals = np.column_stack([np.minimum(columns.bounds[1:], len(order)), *sums])
    return Fitness(columns, target, totals, 1 / spread, scaling)


def extremes_first(y: Array) -> Array:
    """The order of rows in which a poor fit gives itself away soonest."""
    return np.argsort(-np.abs(y - y.mean()), kind="stable")


@summing
def scale_for(values: Array) -> float:
    """A factor that keeps the squares of values like these within range."""
    size = 0.0
    for i in range(values.size):
        size += abs(values[i])
    return min(max(1.0 / size, 1e-200), 1e100)


@summing
def _moments(values: Array, target: Array, origin: float, scale: float) -> tuple[float, float, float]:
    prefer_wide_vectors()
    total = squares = products = 0.0
    for i in range(values.size):
        d = _from_origin(values[i], origin, scale)
        total, squares, products = total + d, squares + d * d, products + d * target[i]
    return total, squares, products


@inline
def _from_origin(value: float, origin: float, scale: float) -> float:
    # Apart from the sums, so that it is not rearranged: subtracting first is what resolves values like timestamps.
    return (value - origin) * scale


@summing
def _squared_error(values: Array, target: Array, unit: float) -> float:
    prefer_wide_vectors()
    total = 0.0
    for i in range(values.size):
        total += (values[i] * unit - target[i]) ** 2
    return total


@noinline
def measure(fitness: Fitness, program: Program, threshold: float, nudged: bool) -> tuple[float, bool]:
    """The loss, infinite if the program is not finite on some row, and whether it is complete.

    The best line through some of the rows errs no more on them than the best line through all, so the error so far
    is a lower bound. Once that is over `threshold` it is returned instead.
    """
    columns, rows = fitness.columns, fitness.totals[len(fitness.totals) - 1, 0]
    bind(columns, program, nudged)
    origin = scale = total = squares = products = error = 0.0
    for block in range(len(fitness.totals)):
        values, start = run_block(columns, program, block, nudged), columns.bounds[block]
        target = part(fitness.target, start, values.size)
        seen, target_sum, target_squares = fitness.totals[block, 0], fitness.totals[block, 1], fitness.totals[block, 2]
        if fitness.scaling:
            if block == 0:  # The padding repeats the first row, so measured from there it adds nothing.
                origin, scale = values[0], scale_for(values)
            more = _moments(values, target, origin, scale)
            total, squares, products = total + more[0], squares + more[1], products + more[2]
            if not squares < np.inf:
                return np.inf, True
            variation, covariation = squares - total * (total / seen), products - total * (target_sum / seen)
            error = target_squares - target_sum * target_sum / seen
            if variation > seen * (FLAT * origin * scale) ** 2 + 1e-290:
                error = max(0.0, error - covariation * (covariation / variation))
        else:
            error += _squared_error(part(values, 0, signed(seen) - start), target, fitness.unit)
            if not error < INVALID:
                return np.inf, True
        if seen < rows and error / rows > threshold + MARGIN:
            return error / rows, False
    return error / rows, True

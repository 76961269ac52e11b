"""Running programs over the rows, a block at a time, with a cache of the values of recent subexpressions.

The cache is keyed by a subexpression's hash, so a changed individual recomputes only what lies downstream of the
change, and individuals share what they have in common. It holds exact values and so never changes a result.
"""

from typing import Any

import numpy as np

from cgpcore.compiler.arrays import Array, aligned, record, scalars
from cgpcore.compiler.intrinsics import part
from cgpcore.compiler.jit import inline, noinline, signed
from cgpcore.compiler.structs import Closure, Struct
from cgpcore.graph.program import CONSTANT, Program
from cgpcore.runs.search import Progress, spend

_PAD = 32  # Loops over a multiple of this need no scalar tail.
_FIRST_BLOCK, _LARGEST_BLOCK = 64, 1024
_NEAR_BYTES, _MOST_BYTES = 2**19, 2**28
_INDEX = 4096
_NUDGE = 1.0 - 2.0**-44

_LINE = np.dtype([("hash", np.uint64), ("blocks", np.int64), ("used", np.int64)])
_CLOCK = scalars("hand", "now")


class Columns(Struct):
    values: Array
    """The features' columns, then the cache's lines."""
    bounds: Array
    """Where each block of rows starts, and where the last ends."""
    cached_rows: int
    """A line keeps this many rows. Later blocks pass through one block's room at its end."""
    width: int
    lines: Array
    line_of: Array
    """The line in which a hash was last put."""
    bound: Array
    """The line of each step of the program in hand."""
    clock: Any
    apply: Closure
    progress: Progress


def _line_count(rows: int, longest: int) -> int:
    return max(2 * longest, min(512, _NEAR_BYTES // (8 * rows)))


def bytes_needed(rows: int, features: int, longest: int) -> int:
    return 8 * rows * features + min(_MOST_BYTES, 8 * rows * _line_count(rows, longest))


def new_columns(x: Array, order: Array, longest: int, apply: Closure, progress: Progress) -> Columns:
    """For the rows `x[order]`, and programs of at most `longest` steps. The padding repeats the first row."""
    order = np.append(order, np.full(-len(order) % _PAD, order[0]))
    rows, features, lines = len(order), x.shape[1], _line_count(len(order), longest)
    bounds, size = [0], _FIRST_BLOCK
    while bounds[-1] < rows:
        bounds.append(min(rows, bounds[-1] + size))
        size = min(2 * size, _LARGEST_BLOCK)
    cached_rows = max(bound for bound in bounds if 8 * bound * lines <= _MOST_BYTES)
    width = cached_rows + (_LARGEST_BLOCK if cached_rows < rows else 0)
    values = aligned(features * rows + lines * width, np.float64)
    for feature in range(features):
        values[feature * rows : (feature + 1) * rows] = x[order, feature]
    line_of, bound = np.zeros(_INDEX, np.uint32), np.zeros(features + longest, np.uint32)
    cache = np.zeros(lines, _LINE), line_of, bound, record(_CLOCK)
    return Columns(values, np.array(bounds), cached_rows, width, *cache, apply, progress)


@inline
def bind(columns: Columns, program: Program, nudged: bool) -> None:
    """Give each step a line: the one that has its values already, or else one that has not been used of late."""
    lines, clock = columns.lines, columns.clock
    clock.now += 1
    for i in range(program.features, program.totals.size):
        key = program.steps[i].hash + np.uint64(nudged)
        line = signed(columns.line_of[key % np.uint64(_INDEX)])
        if lines[line].hash != key:
            while True:
                line = clock.hand = clock.hand + 1 if clock.hand + 1 < lines.size else 0
                if lines[line].used == 0:
                    break
                if lines[line].used != clock.now:
                    lines[line].used = 0
            lines[line].hash, lines[line].blocks = key, 0
            columns.line_of[key % np.uint64(_INDEX)] = line
        lines[line].used = clock.now
        columns.bound[i] = line


@inline
def _stretch(columns: Columns, features: int, step: int, start: int, size: int) -> Array:
    """Where a step's values on a block of rows are."""
    rows = columns.bounds[np.uint64(columns.bounds.size - 1)]
    line = features * rows + columns.bound[step] * columns.width + min(start, columns.cached_rows)
    return part(columns.values, step * rows + start if step < features else line, size)


@noinline
def _nudge(values: Array) -> None:
    """Do to each value what a few hundred roundings might, but leave small whole numbers, which are exact."""
    for i in range(values.size):
        if abs(values[i]) > 2.0**31 or values[i] != np.floor(values[i]):
            values[i] *= _NUDGE


@inline
def run_block(columns: Columns, program: Program, block: int, nudged: bool) -> Array:
    """Run a bound program on a block, all earlier blocks being done. Returns its values there."""
    start, features = columns.bounds[block], program.features
    size, computed = columns.bounds[block + 1] - start, 0
    for i in range(np.uint32(features), np.uint32(program.totals.size)):
        step, line = program.steps[i], columns.lines[columns.bound[i]]
        if line.blocks > block:
            continue
        out = _stretch(columns, features, i, start, size)
        if step.function == CONSTANT:
            for row in range(size):
                out[row] = step.constant
        else:
            a, b = _stretch(columns, features, step.a, start, size), _stretch(columns, features, step.b, start, size)
            columns.apply(step.function, out, a, b, _stretch(columns, features, step.c, start, size))
            if nudged:
                _nudge(out)
        line.blocks += start < columns.cached_rows
        computed += 1
    spend(columns.progress, (1 + 2 * computed) * size)
    return _stretch(columns, features, program.roots[0], start, size)

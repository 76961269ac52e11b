"""Evaluating an individual, and keeping the best formula of each length."""

from typing import Any, NamedTuple

import numpy as np

from cgpcore.arrays import Array
from cgpcore.jit import compiled, flag, inner
from cgpcore.regression.fitness import MARGIN, PENALTY, Fitness, extremes_first, measure, new_fitness
from cgpcore.regression.layout import Layout, gene_count, program_for
from cgpcore.regression.program import Program, hash_of, length_of
from cgpcore.search import SOLVED, Progress, improve
from cgpcore.tasks import Rows

EXACT = 1e-10
"""A fit is exact when it leaves this share of the variance, or less."""

_MEMO = 2**16
_MEMO_ENTRY = np.dtype([("hash", np.uint64), ("loss", np.float64)])


class Front(NamedTuple):
    """Each array has a line for each length."""

    loss: Array
    """The least loss at that length or less."""
    genes: Array
    constants: Array


def front_lengths(front: Front) -> list[int]:
    """The lengths at which a formula is better than all shorter ones."""
    lengths: list[int] = np.flatnonzero(np.diff(front.loss, prepend=PENALTY) < 0).tolist()
    return lengths


class Evaluator(NamedTuple):
    layout: Layout
    program: Program
    fitness: Fitness
    memo: Array
    """Losses by the hash of their expression; a lower bound is stored negated."""
    front: Front
    variance: float


def new_evaluator(layout: Layout, train: Rows, max_length: int, scaling: bool) -> Evaluator:
    lengths = max_length + 1
    front = Front(
        np.full(lengths, PENALTY),
        np.zeros((lengths, gene_count(layout)), np.uint32),
        np.zeros((lengths, layout.constants)),
    )
    fitness = new_fitness(train, extremes_first(train.y), max_length, scaling)
    memo = np.zeros(_MEMO, _MEMO_ENTRY)
    return Evaluator(layout, program_for(layout), fitness, memo, front, float(train.y.var()) or 1.0)


@inner
def _enter_front(evaluator: Evaluator, genes: Array, constants: Array, loss: float, progress: Progress) -> None:
    front, length = evaluator.front, length_of(evaluator.program)
    if loss < front.loss[front.loss.size - 1]:
        improve(progress, loss * evaluator.variance)
    if loss <= EXACT:
        progress.counts.status = SOLVED
    for longer in range(length, front.loss.size):
        front.loss[longer] = min(front.loss[longer], loss)
    for i in range(genes.size):
        front.genes[length, i] = genes[i]
    for i in range(constants.size):
        front.constants[length, i] = constants[i]


@compiled(no_cpython_wrapper=True)
def evaluate(
    apply: Any, evaluator: Evaluator, genes: Array, constants: Array, threshold: float, progress: Progress
) -> float:
    """The loss of the individual just decoded or, where that is over `threshold`, perhaps only a number that is too."""
    program, front, length = evaluator.program, evaluator.front, length_of(evaluator.program)
    progress.counts.evaluations += 1
    evaluator.fitness.columns.clock.work += 300
    if length >= front.loss.size:
        return PENALTY * length
    # What could enter the front is measured in full, however its caller fares.
    threshold = max(threshold, front.loss[length])
    entry = evaluator.memo[hash_of(program) % np.uint64(_MEMO)]
    if entry.hash == hash_of(program) and (entry.loss >= 0.0 or -entry.loss > threshold + MARGIN):
        return float(abs(entry.loss))
    loss, complete = measure(apply, evaluator.fitness, program, threshold, flag(False))
    loss = loss if loss < np.inf else PENALTY * length
    entry.hash, entry.loss = hash_of(program), loss if complete else -loss
    if loss < front.loss[length] * (1.0 - MARGIN):
        # Search exploits rounding. A formula whose loss hangs on the last bits of its parts is never reported.
        nudged, _ = measure(apply, evaluator.fitness, program, np.inf, flag(True))
        if abs(nudged - loss) <= EXACT + 1e-6 * loss:
            _enter_front(evaluator, genes, constants, loss, progress)
    return loss


@inner
def work_done(evaluator: Evaluator) -> int:
    """A running total of effort."""
    return int(evaluator.fitness.columns.clock.work)

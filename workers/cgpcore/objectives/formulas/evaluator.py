"""Evaluating a formula, with a memo of losses and the Pareto front of loss and length."""

import numpy as np

from cgpcore.compiler.arrays import Array
from cgpcore.compiler.intrinsics import prefer_small_code
from cgpcore.compiler.jit import inline, kernel, noinline
from cgpcore.compiler.structs import Closure, Struct
from cgpcore.graph.genome import Genome
from cgpcore.graph.packed import gene_count, pack
from cgpcore.graph.program import Program
from cgpcore.objectives.formulas.fitness import MARGIN, Fitness, measure
from cgpcore.objectives.objective import INVALID
from cgpcore.runs.search import Progress, improve, note_solution, spend

EXACT = 1e-10
"""A fit is exact when it leaves this share of the variance, or less."""

_MEMO_ENTRY = np.dtype([("hash", np.uint64), ("loss", np.float64)])


class Front(Struct):
    """Each array has a line for each length."""

    loss: Array
    """The least loss at that length or less."""
    genes: Array
    constants: Array


def front_lengths(front: Front) -> list[int]:
    """The lengths at which a formula is better than all shorter ones."""
    lengths: list[int] = np.flatnonzero(np.diff(front.loss, prepend=INVALID) < 0).tolist()
    return lengths


class Evaluator(Struct):
    genome: Genome
    program: Program
    fitness: Fitness
    memo: Array
    """Losses by the hash of their expression. A lower bound is stored with a minus sign."""
    front: Front
    variance: float
    progress: Progress


def _memo_size(rows: int) -> int:
    """A power of two. A larger memo is slower to read, which pays only where there are many rows to be spared."""
    return 2 ** min(max(rows.bit_length() + 6, 16), 18)


def new_evaluator(
    genome: Genome, program: Program, fitness: Fitness, max_length: int, variance: float, progress: Progress
) -> Evaluator:
    lengths = max_length + 1
    genes, constants = np.zeros((lengths, gene_count(genome)), np.uint32), np.zeros((lengths, len(genome.constants)))
    front = Front(np.full(lengths, INVALID), genes, constants)
    memo = np.zeros(_memo_size(len(fitness.target)), _MEMO_ENTRY)
    return Evaluator(genome, program, fitness, memo, front, variance, progress)


@noinline
def _enter_front(evaluator: Evaluator, length: int, loss: float) -> None:
    prefer_small_code()
    front = evaluator.front
    if loss < front.loss[front.loss.size - 1]:
        improve(evaluator.progress, loss * evaluator.variance)
    if loss <= EXACT:
        note_solution(evaluator.progress)
    for longer in range(length, front.loss.size):
        if loss < front.loss[longer]:
            front.loss[longer] = loss
    pack(evaluator.genome, front.genes[length], front.constants[length])


@inline
def survives_nudging(fitness: Fitness, program: Program, loss: float) -> bool:
    """Search exploits rounding. A formula whose loss hangs on the last bits of its parts is never reported."""
    nudged, _ = measure(fitness, program, np.inf, True)
    return abs(nudged - loss) <= EXACT + 1e-6 * loss


@kernel
def loss_of_program(evaluator: Evaluator, bound: float) -> float:
    """An invalid formula's loss grows with its length, so that getting shorter is progress."""
    program, front, length = evaluator.program, evaluator.front, evaluator.program.totals.length
    evaluator.progress.counts.evaluations += 1
    spend(evaluator.progress, 300 + 10 * program.totals.nodes)
    if length >= front.loss.size:
        return INVALID * length
    # What could enter the front is measured in full, however its caller fares.
    bound, key = max(bound, front.loss[length]), np.uint64(program.totals.hash)
    known = evaluator.memo[key & np.uint64(evaluator.memo.size - 1)]
    if known.hash == key and (known.loss >= 0.0 or -known.loss > bound + MARGIN):
        return abs(known.loss)
    loss, complete = measure(evaluator.fitness, program, bound, False)
    loss = loss if loss < np.inf else INVALID * length
    known.hash, known.loss = key, loss if complete else -loss
    if loss < front.loss[length] * (1.0 - MARGIN) and survives_nudging(evaluator.fitness, program, loss):
        _enter_front(evaluator, length, loss)
    return loss


class Decoder(Struct):
    decode: Closure
    program: Program
    loss_of_program: Closure


@kernel
def loss_of_genome(decoder: Decoder, bound: float) -> float:
    decoder.decode(decoder.program)
    return decoder.loss_of_program(bound)

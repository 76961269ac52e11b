"""Evaluating a genome on a user's problem. Python is called back only for what is new, or wrong."""

from typing import Any

import numpy as np

from cgpcore.compiler.arrays import Array
from cgpcore.compiler.jit import kernel
from cgpcore.compiler.structs import Callback, Closure, Struct
from cgpcore.graph.program import Program
from cgpcore.objectives.custom.answers import VIOLATION
from cgpcore.objectives.custom.problems import penalised
from cgpcore.runs.search import INVALID, WORST, Progress, improve, spend


class Evaluator(Struct):
    decode: Closure
    program: Program
    evaluate: Closure | Callback
    review: Callback
    """Python's part: it gives the loss that counts, for an answer that is odd, the best so far or said to solve."""
    verdict: Any
    returned: Array
    seen: Any
    stats: Any
    noisy: bool
    progress: Progress


@kernel
def custom_loss(evaluator: Evaluator, bound: float) -> float:
    verdict, stats = evaluator.verdict, evaluator.stats
    evaluator.decode(evaluator.program)
    evaluator.progress.counts.evaluations += 1
    evaluator.seen.extreme = 0
    own = evaluator.evaluate()
    violation = evaluator.returned[VIOLATION]
    loss, is_nan = penalised(own, violation), own != own or violation != violation
    newly_solved = verdict.solved and not stats.solved and not violation > 0
    if is_nan and evaluator.seen.extreme:
        loss = np.inf
    elif is_nan or newly_solved or loss < stats.best or 0 < verdict.cases != stats.cases:
        loss = evaluator.review()
    # Under noise the best loss so far is luck. Survivors are evaluated with no bound, and the curve follows those.
    if evaluator.noisy and bound == np.inf and loss < INVALID:
        improve(evaluator.progress, loss)
    spend(evaluator.progress, 200 + stats.nanoseconds)
    return loss if loss < INVALID or (own < INVALID and loss < WORST) else WORST


class Cases(Struct):
    returned: Array
    verdict: Any
    seen: Any
    refuse: Callback


@kernel
def returned_cases(cases: Cases, errors: Array) -> int:
    """A NaN that comes of outputs that were not finite is the worst of errors."""
    count, has_nan = cases.verdict.cases, False
    for case in range(count):
        has_nan |= cases.returned[case] != cases.returned[case]
    if count == 0 or (has_nan and not cases.seen.extreme):
        cases.refuse()
    for case in range(count if count == errors.size else 0):
        error = cases.returned[case]
        errors[case] = error if error == error else np.inf
    return int(count)

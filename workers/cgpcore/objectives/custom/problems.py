"""A user's function as kernels call it, and the loss that they rank its answers by."""

import math
import time
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from cgpcore.compiler.arrays import Array, record
from cgpcore.compiler.jit import small
from cgpcore.compiler.structs import Callback
from cgpcore.objectives.custom.answers import ALWAYS_READ, MOST_CASES, VERDICT, VIOLATION, Answer, ProblemError
from cgpcore.runs.search import INVALID

_LOG_OF_SMALLEST = -746.0
_MOST_NUMBERS = 2**20


@small
def penalised(loss: float, violation: float) -> float:
    """Deb's (2000) rules in one number: feasible answers go by their loss, and all others after them by violation.

    The logarithm fits every violation between `INVALID` and `WORST`.
    """
    if violation > 0 and loss < INVALID:
        return float(INVALID * (np.log(min(violation, 1e308)) - _LOG_OF_SMALLEST))
    return loss


def standing(answer: Answer) -> float:
    return penalised(answer["loss"], answer.get("violation", 0.0))


def is_solution(answer: Answer) -> bool:
    return bool(answer.get("solved")) and not answer.get("violation", 0) > 0


class PythonProblem:
    """The same as `CompiledProblem`, for a function that stays in Python."""

    def __init__(self, call: Callable[[], dict[str, Any]], stats: Any, wanted: Sequence[str]) -> None:
        self._call, self._stats = call, stats.base["nanoseconds"]
        self.verdict, self.evaluate = record(VERDICT), Callback(self._evaluate)
        self._solved, self._count = self.verdict.base["solved"], self.verdict.base["cases"]  # Quicker than records.
        self.names = list(dict.fromkeys([*ALWAYS_READ, *wanted]))
        self.returned, self.cases = np.zeros(len(self.names) + 1 + _MOST_NUMBERS), np.empty(MOST_CASES)
        """After the numbers of `names` come the place in `_keys` of the last answer's keys, and its values."""
        self._numbers, self._keys = self.verdict.base["numbers"], dict[tuple[str, ...], int]()
        self._wanted = list(enumerate(self.names))[len(ALWAYS_READ) :]

    def _evaluate(self) -> float:
        start = time.perf_counter_ns()
        answer = self._call()
        cases: Array | tuple[()] = answer.pop("cases", ())
        self._count[0], self.returned[VIOLATION] = len(cases), answer.get("violation", -math.inf)
        if 0 < len(cases) <= MOST_CASES:
            self.cases[: len(cases)] = cases
        for place, name in self._wanted:
            self.returned[place] = answer.get(name, math.nan)
        first = len(self.names)
        self._numbers[0] = end = first + 1 + len(answer)
        self.returned[first:end] = self._keys.setdefault(tuple(answer), len(self._keys)), *answer.values()
        self._solved[0], self._stats[0] = answer.get("solved", 0) > 0, time.perf_counter_ns() - start
        return float(answer["loss"])

    def answer(self) -> Answer:
        """It is read back from `returned`, so that one which the memo has recalled is there too."""
        keys, *values = self.returned[len(self.names) : self._numbers[0]].tolist()
        return dict(zip(list(self._keys)[int(keys)], values, strict=True))


def check_case_count(count: int, before: int) -> None:
    if count > MOST_CASES:
        raise ProblemError(f"it returned {count:,} cases, and the limit is {MOST_CASES:,}")
    if before and count != before:
        raise ProblemError(f"it returned {before:,} cases and then {count:,}; their number must stay the same")

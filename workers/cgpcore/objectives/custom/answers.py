"""What a user's function returns, checked."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from cgpcore.compiler.arrays import Array, scalars

Answer = dict[str, float]

ALWAYS_READ = "loss", "solved", "violation"
VIOLATION = ALWAYS_READ.index("violation")
"""Its place among the numbers that kernels read. Where none was returned, they find minus infinity."""
VERDICT = scalars("solved", "numbers", "cases")
MOST_CASES = 2**20

_NUMBERS = (float, int, np.floating, np.integer, np.bool_)
_DRIVERS_OWN = {
    *("outputs", "front", "front_history", "history", "infeasible_loss"),
    *("iterations_to_solve", "plugin_functions", "test_score"),
}


class ProblemError(RuntimeError):
    """A user's problem failed. The message is one line, and names it."""


def _number(name: str, value: Any) -> float:
    if isinstance(value, _NUMBERS) or (isinstance(value, np.ndarray) and not value.ndim and value.dtype.kind in "biuf"):
        return float(value)
    what = f"an array of shape {value.shape}" if isinstance(value, np.ndarray) else f"{value!r:.40}"
    raise TypeError(f"its {name} must be one number, and is {what}")


def _cases(value: Any) -> Array:
    cases = np.asarray(value)
    if cases.dtype.kind not in "biuf" or not cases.ndim:
        raise TypeError(f"its cases must be an array of numbers, and are {value!r:.40}")
    return cases.ravel()


def checked(returned: Any, main: str = "loss") -> dict[str, Any]:
    """One number stands for the value called `main`. All values are numbers, but for `cases`."""
    if not isinstance(returned, Mapping):
        return {main: _number(main, returned)}
    if main == "loss" and main not in returned:
        raise TypeError("it returned a dict without the key 'loss'")
    for name in returned:
        if not isinstance(name, str) or name in _DRIVERS_OWN:
            raise TypeError(f"a value cannot be called {name!r}")
    return {name: _cases(value) if name == "cases" else _number(name, value) for name, value in returned.items()}


def mean_of(answers: Sequence[Answer]) -> Answer:
    names = dict.fromkeys(name for answer in answers for name in answer)
    return {name: float(np.mean([answer[name] for answer in answers if name in answer])) for name in names}


def for_json(answer: Answer) -> dict[str, float | None]:
    return {name: value if math.isfinite(value) else None for name, value in answer.items()}

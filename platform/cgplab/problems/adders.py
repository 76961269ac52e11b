"""`approximate_adder`: the built-in problem that trades error against gates. Numbers have their lowest bit first."""

from functools import cache
from typing import Any

import numpy as np

from cgpcore.runs.settings import Setting
from cgpcore.tasks.custom import Definition, signal_names
from cgplab.problems.families import bits

NAME, REVISION = "approximate_adder", 1
SETTINGS = (
    Setting("bits", 2, "The bits of each of the two numbers.", low=1, high=8),
    Setting("price", 0.05, "What a gate adds to the loss.", low=0),
)


@cache
def approximate_adder(width: int) -> Definition:
    """`error` is the mean distance from the true sum, and `worst_error` the largest. Each row is a case."""
    numbers = np.arange(4**width)
    rows, sums, weights = bits(numbers, 2 * width), numbers % 2**width + (numbers >> width), 2.0 ** np.arange(width + 1)

    def evaluate(program: Any, rng: Any, settings: Any) -> dict[str, Any]:
        errors = abs(program(rows) @ weights - sums)
        error = errors.sum() / errors.size
        loss = error + settings.price * program.active_nodes
        return {"loss": loss, "error": error, "worst_error": errors.max(), "cases": errors}

    inputs, outputs = signal_names(2 * width, "inputs", "x"), signal_names(width + 1, "outputs", "y")
    return Definition(NAME, evaluate, inputs, outputs, "bool", SETTINGS)

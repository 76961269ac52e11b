"""Users' problems as tasks, without a plug-in file."""

import numpy as np

import naive
from cgpcore.plugin import Setting, problem
from cgpcore.tasks.custom import FAMILIES, CustomTask
from cgplab.problems.families import bits

ROWS = bits(np.arange(16), 4)
SUMS = np.arange(16) % 4 + np.arange(16) // 4
X = np.random.default_rng(0).uniform(-1, 1, (20, 2))
Y = np.column_stack([np.sin(3 * X[:, 0]) * X[:, 1], np.exp(X[:, 0] - X[:, 1])])


def task_of(contribution, **settings):
    [definition] = contribution.parts
    defaults = {setting.name: setting.default for setting in definition.settings}
    return CustomTask(lambda: definition, FAMILIES[definition.domain], defaults | settings, definition.name)


@problem(Setting("price", 0.05, "The cost of a gate."), inputs=4, outputs=3, domain="bool")
def approximate_adder(program, rng, settings):
    errors = abs(program(ROWS) @ [1, 2, 4] - SUMS)
    return {"loss": errors.mean() + settings.price * program.active_nodes, "error": errors.mean(), "cases": errors}


@problem(inputs=2, outputs=2)
def two_curves(program, rng, settings):
    return np.mean((program(X) - Y) ** 2) - 5


@problem(inputs=2, outputs=2, noisy=True)
def noisy_curves(program, rng, settings):
    return np.mean((program(X) - Y) ** 2) - 5 + rng.normal(0, 0.1)


BITS, NUMBERS, NOISY = map(task_of, (approximate_adder, two_curves, noisy_curves))


def true_loss(task, outcome):
    """Of the stored expression, by the oracle."""
    if task is BITS:
        sums = naive.circuit_outputs(outcome["expression"], ROWS) @ [1, 2, 4]
        return abs(sums - SUMS).mean() + 0.05 * outcome["expression"].count("= ") - 0.05 * 3
    with np.errstate(all="ignore"):
        return np.mean((naive.circuit_outputs(outcome["expression"], X) - Y) ** 2) - 5

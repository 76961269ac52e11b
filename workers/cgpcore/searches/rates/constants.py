"""Between an expression with numbers in it, and one whose constants are further inputs that can be fitted."""

from collections.abc import Sequence

import numpy as np

from cgpcore.compiler.arrays import Array
from cgpcore.expressions.expression import Expression, Operation, Step
from cgpcore.formulas.round_numbers import round_number


def joined(expressions: Sequence[Expression], inputs: int, values: Sequence[float] = ()) -> Expression:
    """One with the outputs of all. Their inputs beyond the first so many become these values."""
    steps, roots = list[Step](values), list[int]()
    for each in expressions:
        numbers = [*range(each.inputs), *range(inputs + len(steps), inputs + len(steps) + len(each.steps))]
        steps += [_renumbered(step, numbers) for step in each.steps]
        roots += [numbers[root] for root in each.roots]
    return Expression(inputs, tuple(steps), tuple(roots))


def _renumbered(step: Step, numbers: Sequence[int]) -> Step:
    return step._replace(sources=tuple(numbers[i] for i in step.sources)) if isinstance(step, Operation) else step


def with_values(expression: Expression, values: Array) -> Expression:
    """With these numbers in place of its last inputs."""
    return joined([expression], expression.inputs - len(values), values.tolist()).pruned()


def with_inputs_for_constants(expression: Expression) -> tuple[Expression, Array]:
    """With a further input in place of each fitted number as it is written, and those numbers."""
    fitted = {
        i: step for i, step in expression.numbered() if isinstance(step, float) and step and not round_number(step)
    }
    others = {i: step for i, step in expression.numbered() if i not in fitted}
    numbers = np.argsort([*range(expression.inputs), *fitted, *others]).tolist()
    steps, roots = tuple(_renumbered(step, numbers) for step in others.values()), expression.roots
    free = Expression(expression.inputs + len(fitted), steps, tuple(numbers[root] for root in roots))
    return free, np.array([*fitted.values()], float)

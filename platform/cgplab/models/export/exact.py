"""Round constants written out for people: 0.07957747… × q / r becomes q / (4 × π × r)."""

import math
from functools import reduce
from typing import Any

from cgpcore.expressions.expression import Expression, Operation, Step
from cgpcore.expressions.functions import FUNCTIONS
from cgpcore.formulas.round_numbers import round_number

Tree = Any
"""An input's number, a constant, or a function and its arguments."""

_MUL, _DIV, _POW, _NEG, _SQRT = (FUNCTIONS[name] for name in ("mul", "div", "pow", "neg", "sqrt"))


def _factors(tree: Tree) -> list[Tree]:
    return [*_factors(tree[1]), tree[2]] if isinstance(tree, tuple) and tree[0] is _MUL else [tree]


def _product(factors: list[Tree]) -> Tree:
    return reduce(lambda first, second: (_MUL, first, second), factors or [1.0])


def _above_and_below(size: float) -> tuple[list[Tree], list[Tree]]:
    if (number := round_number(size)) is None:
        return [size], []
    sides = []
    for whole, power in ((number.numerator, number.pi_power), (number.denominator, -number.pi_power)):
        side: list[Tree] = [float(whole)] * (whole > 1)
        side += [] if power < 1 else [math.pi] if power == 1 else [(_POW, math.pi, float(power))]
        sides.append([(_SQRT, _product(side))] if number.is_root and side else side)
    return sides[0], sides[1]


def _exact(tree: Tree) -> Tree:
    if isinstance(tree, int):
        return tree
    is_quotient = isinstance(tree, tuple) and tree[0] is _DIV
    (first, *rest), under = _factors(tree[1] if is_quotient else tree), _factors(tree[2]) if is_quotient else []
    if not isinstance(first, float):
        return tree[0], *map(_exact, tree[1:])
    above, below = _above_and_below(abs(first))
    above, below = above + [_exact(each) for each in rest] or [1.0], below + [_exact(each) for each in under]
    if first < 0:
        above[0] = -above[0] if isinstance(above[0], float) and above[0] != math.pi else (_NEG, above[0])
    return (_DIV, _product(above), _product(below)) if below else _product(above)


def with_exact_constants(expression: Expression) -> Expression:
    """The same formula, in which a round coefficient is made of whole numbers and of `math.pi`."""
    trees: list[Tree] = list(range(expression.inputs))
    for step in expression.steps:
        trees.append((step.function, *(trees[i] for i in step.sources)) if isinstance(step, Operation) else step)
    numbers: dict[Step, int] = {}

    def number(tree: Tree) -> int:
        if isinstance(tree, int):
            return tree
        step = tree if isinstance(tree, float) else Operation(tree[0], tuple(map(number, tree[1:])))
        return numbers.setdefault(step, expression.inputs + len(numbers))

    roots = tuple(number(_exact(trees[root])) for root in expression.roots)
    return Expression(expression.inputs, tuple(numbers), roots)

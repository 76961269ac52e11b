"""Between the normal form and expressions: a formula written with the chosen functions, and its length."""

import math
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence

from cgpcore.expressions.expression import Expression, Operation, Step
from cgpcore.expressions.functions import FUNCTIONS, Function
from cgpcore.formulas.algebra import Feature, Sum, Term, call, constant, is_constant, varying_part
from cgpcore.formulas.trees import Tree, UnwritableError, Writer
from cgpcore.formulas.widths import NEEDED_FUNCTIONS, WidthWriter

_SCALING = frozenset({"add", "sub", "mul"})
"""The intercept and the slope are there whatever the functions, as under the other kinds' linear scaling."""


def algebra_name(function: Function) -> str:
    """The algebra simplifies by name, so a plug-in's function that hides a built-in one gets another there."""
    return f"{function.name}'" if function.scalar and function.name in FUNCTIONS else function.name


def _tree(formula: Sum, functions: Collection[str], further: frozenset[str] = frozenset()) -> Tree:
    writer = WidthWriter if NEEDED_FUNCTIONS.issubset(functions) else Writer
    return writer(further.union(functions)).tree(formula)


def _numbers(tree: Tree, sign: float = 1.0, is_dividend: bool = False) -> Iterator[float]:
    """A coefficient takes the sign before its term. The place in (x − place) / width does not."""
    if isinstance(tree, float):
        yield sign * tree
    elif not isinstance(tree, Feature):
        name, first, *others = tree
        yield from _numbers(first, sign if name in ("mul", "div") else 1.0, name == "div")
        for other in others:
            yield from _numbers(
                other, -1.0 if name == "sub" and not (is_dividend and isinstance(other, float)) else 1.0
            )


def written_numbers(formula: Sum, functions: Collection[str]) -> list[float]:
    """All its numbers, from left to right."""
    return list(_numbers(_tree(formula, functions, _SCALING)))


def _symbols(tree: Tree) -> int:
    return 1 if isinstance(tree, float | Feature) else 1 + sum(map(_symbols, tree[1:]))


def length(formula: Sum, functions: Collection[str]) -> int | None:
    """The symbols and one for the output, without the intercept and the slope. None if it cannot be written."""
    if is_constant(formula):
        return 2
    if not all(0 < abs(term.coefficient) < math.inf for term in formula.terms):
        return None
    varying = varying_part(formula)
    slope = Counter(abs(term.coefficient) for term in varying.terms).most_common(1)[0][0]
    signed = [term.coefficient for term in varying.terms if abs(term.coefficient) == slope]
    inner = Sum(tuple(Term(term.coefficient / max(signed), term.factors) for term in varying.terms))
    try:
        return 1 + _symbols(_tree(inner, functions))
    except UnwritableError:
        return None


def to_expression(formulas: Sequence[Sum], inputs: int, functions: Mapping[str, Function]) -> Expression:
    """One graph with an output for each formula, in which equal parts are one node."""
    numbers: dict[Step, int] = {}

    def number(tree: Tree) -> int:
        if isinstance(tree, Feature):
            return tree.column
        if isinstance(tree, float):
            return numbers.setdefault(tree, inputs + len(numbers))
        step = Operation(functions.get(tree[0]) or FUNCTIONS[tree[0]], tuple(map(number, tree[1:])))
        return numbers.setdefault(step, inputs + len(numbers))

    roots = tuple(number(_tree(formula, functions, _SCALING)) for formula in formulas)
    return Expression(inputs, tuple(numbers), roots)


def from_expression(expression: Expression, inputs: Sequence[Sum]) -> list[Sum]:
    """Each output in the normal form, with these formulas as the inputs."""
    made = list(inputs)
    for step in expression.steps:
        if isinstance(step, Operation):
            assert step.function.numpy
            arguments = [made[source] for source in step.sources]
            made.append(call(algebra_name(step.function), step.function.numpy, *arguments))
        else:
            assert isinstance(step, float)
            made.append(constant(step))
    return [made[root] for root in expression.roots]

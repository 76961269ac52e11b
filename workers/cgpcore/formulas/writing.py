"""Between the normal form and expressions: a formula written with the chosen functions, and its length."""

import math
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from functools import reduce
from typing import Any

from cgpcore.expressions.expression import Expression, Operation, Step
from cgpcore.expressions.functions import FUNCTIONS, Function
from cgpcore.formulas.algebra import Base, Call, Factor, Feature, Sum, Term, call, constant, is_constant, varying_part

Tree = float | Feature | tuple[Any, ...]
"""A constant, a feature, or a function's name and its arguments."""

_SCALING = frozenset({"add", "sub", "mul"})
"""The intercept and the slope are there whatever the functions, as under the other kinds' linear scaling."""

_MOST_REPEATS = 8


def algebra_name(function: Function) -> str:
    """The algebra simplifies by name, so a plug-in's function that hides a built-in one gets another there."""
    return f"{function.name}'" if function.scalar and function.name in FUNCTIONS else function.name


class UnwritableError(ValueError):
    """The formula needs a function that was not chosen."""


class Writer:
    def __init__(self, functions: Collection[str]) -> None:
        self._functions = functions

    def _applied(self, name: str, *arguments: Tree) -> Tree:
        if name not in self._functions:
            raise UnwritableError(name)
        return name, *arguments

    def _product(self, parts: Sequence[Tree]) -> Tree:
        return reduce(lambda first, second: self._applied("mul", first, second), parts)

    def _power(self, base: Base, exponent: float) -> Tree:
        tree, functions = self.tree(base), self._functions
        if exponent == 1:
            return tree
        if (name := {0.5: "sqrt", 2.0: "square"}.get(exponent)) in functions:
            return name, tree
        if "pow" in functions or not 0 < exponent <= _MOST_REPEATS or exponent % 0.5:
            return self._applied("pow", tree, exponent)
        return self._product([tree] * int(exponent) + ([self._applied("sqrt", tree)] if exponent % 1 else []))

    def _sides(self, factors: Sequence[Factor]) -> tuple[list[Tree], list[Tree]]:
        """What multiplies and what divides. Several square roots become one."""
        divides = "div" in self._functions
        roots = [(base, 2 * exponent) for base, exponent in factors if abs(exponent) == 0.5]
        if len(roots) > 1 and "sqrt" in self._functions:
            side = max(exponent for _, exponent in roots)
            shared = Sum((Term(1.0, tuple((base, side * exponent) for base, exponent in roots)),))
            factors = [*(factor for factor in factors if abs(factor[1]) != 0.5), (shared, side / 2)]
        above = [self._power(base, exponent) for base, exponent in factors if exponent > 0 or not divides]
        return above, [self._power(base, -exponent) for base, exponent in factors if exponent < 0 and divides]

    def _term(self, term: Term) -> Tree:
        above, below = self._sides(term.factors)
        if term.coefficient == -1 and above and "neg" in self._functions:
            above[0] = "neg", above[0]
        elif term.coefficient != 1 or not above:
            above.insert(0, term.coefficient)
        return ("div", self._product(above), self._product(below)) if below else self._product(above)

    def tree(self, base: Base) -> Tree:
        if isinstance(base, Feature):
            return base
        if isinstance(base, Call):
            return self._applied(base.name, *map(self.tree, base.arguments))
        if not base.terms:
            return 0.0
        first = next((term for term in base.terms if term.coefficient > 0), base.terms[0])
        tree = self._term(first)
        for term in base.terms:
            if term is first:
                continue
            if "sub" in self._functions and (term.coefficient < 0 or "add" not in self._functions):
                tree = "sub", tree, self._term(Term(-term.coefficient, term.factors))
            else:
                tree = self._applied("add", tree, self._term(term))
        return tree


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
        return 1 + _symbols(Writer(functions).tree(inner))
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

    roots = tuple(number(Writer(_SCALING | set(functions)).tree(formula)) for formula in formulas)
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

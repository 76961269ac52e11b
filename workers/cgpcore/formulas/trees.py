"""A formula in the normal form as a tree of the chosen functions."""

from collections.abc import Collection, Sequence
from functools import reduce
from typing import Any

from cgpcore.formulas.algebra import Base, Call, Factor, Feature, Sum, Term

Tree = float | Feature | tuple[Any, ...]
"""A constant, a feature, or a function's name and its arguments."""

_MOST_REPEATS = 8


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

    def _base(self, base: Base) -> Tree:
        """A base as it stands in a product."""
        return self.tree(base)

    def _power(self, base: Base, exponent: float) -> Tree:
        tree, functions = self._base(base), self._functions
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

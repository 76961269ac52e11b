"""Between the normal form and expressions: a formula written with the chosen functions, and its length."""

import math
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from functools import reduce
from typing import Any

from cgpcore.expressions.expression import Expression, Operation, Step
from cgpcore.expressions.functions import FUNCTIONS, Function
from cgpcore.formulas.algebra import Base, Call, Factor, Feature, Sum, Term, alone, call, constant, constant_part, features_in, is_constant, varying_part
from cgpcore.formulas.round_numbers import round_number

Tree = float | Feature | tuple[Any, ...]
"""A constant, a feature, or a function's name and its arguments."""

_SCALING = frozenset({"add", "sub", "mul"})
"""The intercept and the slope are there whatever the functions, as under the other kinds' linear scaling."""

_MOST_REPEATS = 8
_FOR_WIDTHS = _SCALING | {"div", "pow"}
_LEAST_EXPONENT, _LARGEST_LOGARITHM = 0.15, 100
"""Beyond these, a width would be absurdly large or small."""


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


def _is_fitted(value: float) -> bool:
    return round_number(value) is None and 0 < abs(value) < math.inf


def _one_term_and_constant(base: Base) -> tuple[Term, float] | None:
    if isinstance(base, Sum) and len(base.terms) == 2 and constant_part(base):
        return base.terms[0], constant_part(base)
    return None


def _as_line(base: Base) -> tuple[Base, float, float] | None:
    """u, k and c of k × u + c, where c is fitted."""
    pair = _one_term_and_constant(base)
    if pair and _is_fitted(pair[1]) and len(pair[0].factors) == 1 and pair[0].factors[0][1] == 1:
        return pair[0].factors[0][0], pair[0].coefficient, pair[1]
    return None


def _is_step(term: Term) -> bool:
    return any(isinstance(base, Call) and _as_line(base.arguments[0]) for base, _ in term.factors)


def _has_width(term: Term) -> bool:
    """Whether it is a multiple of exp(k × x) with k fitted, or of a power of a feature or of a shifted one."""
    match term.factors:
        case ((Call("exp", (Sum((Term(rate, ((Feature(), 1.0),)),)),), _), 1.0),):
            return _is_fitted(rate)
        case ((base, exponent),) if isinstance(base, Feature) or _as_line(base):
            return abs(exponent) > _LEAST_EXPONENT and abs(exponent) != 1
    return False


class CurveWriter(Writer):
    """Writes fitted constants as places and widths: `tanh((x - 321)/4.6)`, and not `tanh(0.217*x - 69.8)`.

    Each rule turns fitted constants into as many others, and leaves round numbers alone.
    """

    def _term(self, term: Term) -> Tree:
        """A fitted coefficient takes the scale of a bracket such as x² + 86, which becomes 1 + x²/86."""
        coefficient, factors = term.coefficient, list(term.factors)
        for place, (base, exponent) in enumerate(term.factors if _is_fitted(coefficient) else ()):
            match _one_term_and_constant(base):
                case Term(size, ((Feature() as feature, -1.0),)), 1.0 if exponent == -1 and feature not in dict(factors):
                    factors[place] = Sum((Term(1.0, ((feature, 1.0),)), Term(size, ()))), exponent
                    factors.append((feature, 1.0))
            others = [feature for each, _ in term.factors if each != base for feature in features_in(alone(each))]
            if exponent < 0 and (pair := _one_term_and_constant(base)) and _is_fitted(pair[1]) and pair[1] > 0:
                (inner, size), scale = pair, abs(pair[1]) ** max(exponent, -2)
                if inner.coefficient == 1 and _has_width(inner) and not {*others} & {*features_in(alone(base))}:
                    if exponent >= -2 and 0 < abs(coefficient * scale) < math.inf:
                        factors[place] = Sum((Term(1 / size, inner.factors), Term(1.0, ()))), exponent
                        coefficient *= scale
        return super()._term(Term(coefficient, tuple(factors)))

    def _centred(self, axis: Base, place: float, width: float) -> Tree:
        """(axis − place) / width, with the order of the difference such that the width is positive."""
        tree = self.tree(axis)
        if isinstance(axis, Call) and axis.name == "log" and abs(place) < _LARGEST_LOGARITHM:
            quotient = self.tree(axis.arguments[0]), math.exp(place)
            return "div", ("log", ("div", *(quotient if width > 0 else quotient[::-1]))), abs(width)
        if width < 0 < place:
            return "div", ("sub", place, tree), -width
        return "div", ("sub", tree, place) if place > 0 else ("add", tree, -place), width

    def _over_width(self, term: Term) -> Tree | None:
        """The size of k × u^p as (u / width)^p, and that of C × exp(k × x) as exp((x − place) / width)."""
        size = abs(term.coefficient)
        if not (_is_fitted(size) and _has_width(term)):
            return None
        ((base, exponent),) = term.factors
        if isinstance(base, Call) and base.name == "exp":
            (rate,) = base.arguments[0].terms
            return "exp", self._centred(rate.factors[0][0], -math.log(size) / rate.coefficient, 1 / rate.coefficient)
        if abs(math.log(size) / exponent) > _LARGEST_LOGARITHM:
            return None
        width, line = size ** (-1 / exponent), _as_line(base)
        if line and exponent == 2 and abs(line[1]) == 1:
            quotient = self._centred(line[0], -line[2] / line[1], width)
        else:
            quotient = ("div", self.tree(base), width) if exponent > 0 else ("div", width, self.tree(base))
        return ("square", quotient) if abs(exponent) == 2 and "square" in self._functions else ("pow", quotient, abs(exponent))

    def _argument(self, name: str, argument: Sum) -> Tree | None:
        if (line := _as_line(argument)) and _is_fitted(line[1]) and name not in ("sin", "cos", "log"):
            return self._centred(line[0], -line[2] / line[1], 1 / line[1])
        if len(argument.terms) != 1 or not _is_fitted((term := argument.terms[0]).coefficient) or name != "exp":
            return None
        is_bell = term.coefficient < 0 and len(term.factors) == 1 and term.factors[0][1] == 2
        if (tree := self._over_width(Term(term.coefficient * (1 + is_bell), term.factors))) is None:
            return None
        if is_bell:  # So that the width is the standard deviation.
            return "mul", -0.5, tree
        return tree if term.coefficient > 0 else ("neg", tree) if "neg" in self._functions else ("mul", -1.0, tree)

    def _base(self, base: Base) -> Tree:
        if isinstance(base, Call) and len(base.arguments) == 1:
            if argument := self._argument(base.name, base.arguments[0]):
                return self._applied(base.name, argument)
        elif (pair := _one_term_and_constant(base)) and abs(pair[1]) == 1 and (tree := self._over_width(pair[0])):
            if pair[1] > 0:
                return "add" if pair[0].coefficient > 0 else "sub", 1.0, tree
            if pair[0].coefficient > 0:
                return "sub", tree, 1.0
        elif pair and pair[0].coefficient == pair[1] == 1 and _is_step(pair[0]):
            return "add", 1.0, self._term(pair[0])
        return self.tree(base)


def _writer(functions: Collection[str]) -> Writer:
    return (CurveWriter if all(name in functions for name in _FOR_WIDTHS) else Writer)(functions)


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
        return 1 + _symbols(_writer(functions).tree(inner))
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

    roots = tuple(number((_writer if _FOR_WIDTHS <= set(functions) else Writer)(_SCALING | set(functions)).tree(formula)) for formula in formulas)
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
            made.append(constant(step))
    return [made[root] for root in expression.roots]

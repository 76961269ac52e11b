"""Formulas in a normal form: a sum of terms, each a coefficient times powers of features, sums and calls.

The functions here keep that form. They fold constants, and collect like terms and powers of one base, so a formula is
simplified from the moment that it is made. Equal parts are equal tuples, and so one node of the graph.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from cgpcore.compiler.arrays import Array
from cgpcore.formulas.round_numbers import round_number, snapped


class Feature(NamedTuple):
    column: int
    positive: bool
    """Whether it is above zero on every row, so that any power of it is defined."""
    binary: bool = False
    """Whether it is only 0 or 1, so that all its positive powers are the same."""


class Call(NamedTuple):
    name: str
    arguments: tuple["Sum", ...]
    numpy: Callable[..., Array]


class Term(NamedTuple):
    coefficient: float
    factors: tuple[tuple["Base", float], ...]
    """Bases and their exponents."""


class Sum(NamedTuple):
    terms: tuple[Term, ...]
    """Any constant comes last. Zero has no terms."""


Base = Feature | Sum | Call
Factor = tuple[Base, float]

_ODD, _EVEN = ("sin", "asin", "tanh", "atan", "erf"), ("cos", "abs")
_CANCELLED = 1e-12
_AS_POWERS = {"sqrt": 0.5, "square": 2.0}


def _order(base: Base) -> tuple[Any, ...]:
    if isinstance(base, Feature):
        return 0, base.column
    if isinstance(base, Sum):
        return 1, [(_order_of_factors(term.factors), term.coefficient) for term in base.terms]
    return 2, base.name, [_order(argument) for argument in base.arguments]


def _order_of_factors(factors: Sequence[Factor]) -> list[Any]:
    return [(_order(base), -exponent) for base, exponent in factors] or [((3,), 0)]


def constant(value: float) -> Sum:
    return Sum((Term(snapped(float(value)), ()),) if value else ())


ZERO, ONE = constant(0), constant(1)


def alone(base: Base) -> Sum:
    """A feature or a call as a whole formula."""
    return base if isinstance(base, Sum) else Sum((Term(1.0, ((base, 1.0),)),))


def constant_part(formula: Sum) -> float:
    return formula.terms[-1].coefficient if formula.terms and not formula.terms[-1].factors else 0.0


def varying_part(formula: Sum) -> Sum:
    return Sum(formula.terms[:-1]) if constant_part(formula) else formula


def without(formula: Sum, *terms: Term) -> Sum:
    return Sum(tuple(term for term in formula.terms if term not in terms))


def is_constant(formula: Sum) -> bool:
    return not formula.terms or not formula.terms[0].factors


def _expanded(term: Term) -> Sequence[Term]:
    """A multiple of a sum, multiplied out. But c * (a + 2 * b) stays, or it would have two constants to fit."""
    if len(term.factors) != 1 or term.factors[0][1] != 1 or not isinstance(inner := term.factors[0][0], Sum):
        return (term,)
    if not round_number(term.coefficient) and all(round_number(each.coefficient) for each in inner.terms):
        return (term,)
    return [Term(term.coefficient * each.coefficient, each.factors) for each in inner.terms]


def add(*formulas: Sum) -> Sum:
    terms = [each for formula in formulas for term in formula.terms for each in _expanded(term)]
    collected: dict[tuple[Factor, ...], float] = {}
    for term in terms:
        total = collected.get(term.factors, 0.0) + term.coefficient
        collected[term.factors] = 0.0 if abs(total) < _CANCELLED * abs(term.coefficient) else total
    kept = [Term(snapped(coefficient), factors) for factors, coefficient in collected.items() if coefficient]
    return Sum(tuple(sorted(kept, key=lambda term: _order_of_factors(term.factors)) if len(kept) > 1 else kept))


def scaled(formula: Sum, by: float) -> Sum:
    return add(Sum(tuple(Term(by * term.coefficient, term.factors) for term in formula.terms)))


def _raised(value: float, exponent: float) -> float:
    try:
        return math.pow(value, exponent)
    except (ValueError, OverflowError):
        return math.nan


def is_positive(base: Base) -> bool:
    """Whether the form alone shows that it is never negative."""
    if isinstance(base, Feature):
        return base.positive
    if isinstance(base, Call):
        return base.name in ("exp", "abs", "acos")
    return all(
        term.coefficient > 0 and all(exponent % 2 != 1 or is_positive(each) for each, exponent in term.factors)
        for term in base.terms
    )


def _distributed(term: Term, exponent: float) -> tuple[list[Factor], list[Factor]] | None:
    """(a * b)^p as a^p * b^p for the factors where their signs allow it, and the factors that stay inside."""
    unsigned = [(b, own) for b, own in term.factors if exponent % 1 and own % 1 == 0 and not is_positive(b)]
    if exponent % 1 and (term.coefficient < 0 or sum(own % 2 for _, own in unsigned) > 1):
        return None
    inside = [(base, own) for base, own in unsigned if own % 2 == 0 and own * exponent % 2]
    return [(base, own * exponent) for base, own in term.factors if (base, own) not in inside], inside


def _scale_of(inner: Sum, exponent: float) -> float:
    """What is taken out of a sum in a product, so that one of its coefficients is 1 and needs no fitting."""
    sizes = [abs(term.coefficient) for term in inner.terms]
    scale = 1.0 if 1.0 in sizes else sizes[0] if exponent % 2 == 0 else sizes[-1]
    return -scale if exponent % 1 == 0 and all(term.coefficient < 0 for term in inner.terms) else scale


def product(coefficient: float, factors: Iterable[Factor]) -> Sum:
    waiting, powers, exponentials = list(factors), dict[Base, float](), []
    while waiting:
        base, exponent = waiting.pop()
        if exponent == 0:
            continue
        if isinstance(base, Sum):
            if not base.terms:
                return ZERO if exponent > 0 else constant(math.nan)
            if len(base.terms) == 1 and (split := _distributed(base.terms[0], exponent)):
                coefficient *= _raised(base.terms[0].coefficient, exponent)
                waiting += split[0]
                if not split[1]:
                    continue
                base = Sum((Term(1.0, tuple(split[1])),))
            if (scale := _scale_of(base, exponent)) != 1:
                coefficient *= _raised(scale, exponent)
                base = Sum(tuple(Term(snapped(t.coefficient / scale), t.factors) for t in base.terms))
        elif isinstance(base, Call) and base.name == "exp":
            exponentials.append(base.arguments[0] if exponent == 1 else scaled(base.arguments[0], exponent))
            continue
        exponent += powers.get(base, 0.0)
        powers[base] = 1.0 if isinstance(base, Feature) and base.binary and exponent > 0 else exponent
    if exponentials and (argument := add(*exponentials)).terms:
        if constant_part(argument) and 0 < abs(coefficient) < math.inf and not round_number(coefficient):
            # A constant too large to leave the exponent takes the coefficient in, since the two are one.
            argument, coefficient = add(argument, constant(math.log(abs(coefficient)))), math.copysign(1, coefficient)
        powers[Call("exp", (argument,), np.exp)] = 1.0
    kept = [(base, snapped(exponent)) for base, exponent in powers.items() if abs(exponent) > 1e-15]
    return add(Sum((Term(coefficient, tuple(sorted(kept, key=lambda factor: _order(factor[0])))),)))


def multiply(*formulas: Base) -> Sum:
    return product(1.0, [(formula, 1.0) for formula in formulas])


def power(formula: Base, exponent: float) -> Sum:
    return product(1.0, [(formula, exponent)])


def _exponential(argument: Sum) -> Sum:
    """A logarithm in the argument becomes a power, and a constant in it a coefficient."""
    factors: list[Factor] = []
    rest = []
    for term in argument.terms:
        match term.factors:
            case ((Call("log", (inner,), _), 1.0),):
                factors.append((inner, term.coefficient))
            case () if abs(term.coefficient) < 50:
                factors.append((constant(math.e), term.coefficient))
            case _:
                rest.append(term)
    return product(1.0, [*factors, (Call("exp", (Sum(tuple(rest)),), np.exp), 1.0)])


def _sinusoid(name: str, argument: Sum) -> Sum:
    """A sine or a cosine with the smallest phase."""
    turns = round(constant_part(argument) / (math.pi / 2)) if abs(constant_part(argument)) < 1e6 else 0
    if turns:
        argument = add(argument, constant(-turns * math.pi / 2))
    quarter = (turns + (name == "cos")) % 4
    sinusoid = Call("cos", (argument,), np.cos) if quarter % 2 else Call("sin", (argument,), np.sin)
    return Sum((Term(-1.0 if quarter > 1 else 1.0, ((sinusoid, 1.0),)),))


def call(name: str, numpy: Callable[..., Array], *arguments: Sum) -> Sum:
    """Any function of formulas, arithmetic included."""
    first, last = arguments[0], arguments[-1]
    if all(map(is_constant, arguments)):
        with np.errstate(all="ignore"):
            return constant(float(numpy(*(np.array([constant_part(each)]) for each in arguments))[0]))
    if name in _ODD + _EVEN and first.terms[0].coefficient < 0:
        return scaled(call(name, numpy, scaled(first, -1)), -1 if name in _ODD else 1)
    match name, first.terms:
        case "sin" | "cos", (Term(1.0, ((Call("asin" | "acos" as inverse, (inner,), _), 1.0),)),):
            return inner if inverse == f"a{name}" else power(add(ONE, scaled(power(inner, 2.0), -1)), 0.5)
        case "log", (Term(size, ((Call("exp", (inner,), _), 1.0),)),) if size > 0:
            return add(inner, constant(math.log(size)))
    match name:
        case "add" | "sub":
            return add(first, last if name == "add" else scaled(last, -1))
        case "mul" | "div":
            return product(1.0, [(first, 1.0), (last, 1.0 if name == "mul" else -1.0)])
        case "neg":
            return scaled(first, -1)
        case "sqrt" | "square":
            return power(first, _AS_POWERS[name])
        case "pow" if is_constant(last):
            return power(first, constant_part(last))
        case "exp":
            return _exponential(first)
        case "sin" | "cos":
            return _sinusoid(name, first)
        case "abs" if is_positive(first):
            return first
        case "min" | "max" if first == last:
            return first
    return alone(Call(name, arguments, numpy))


def rebuilt(formula: Sum, change: Callable[[Base], Base | None]) -> Sum:
    """With each part for which `change` gives something replaced by that."""

    def of(base: Base) -> Sum:
        if (new := change(base)) is not None:
            return alone(new)
        if isinstance(base, Sum):
            return add(*(product(t.coefficient, [(of(b), exponent) for b, exponent in t.factors]) for t in base.terms))
        return call(base.name, base.numpy, *map(of, base.arguments)) if isinstance(base, Call) else alone(base)

    return of(formula)


def replaced(formula: Sum, old: Base, new: Base) -> Sum:
    return rebuilt(formula, lambda base: new if base == old else None)


def substituted(formula: Sum, columns: Sequence[Sum]) -> Sum:
    """With a formula in place of each feature."""
    return rebuilt(formula, lambda base: columns[base.column] if isinstance(base, Feature) else None)


def parts(base: Base) -> Iterator[Base]:
    """Every feature, sum and call in it, as often as it occurs, each after its own parts."""
    if isinstance(base, Sum):
        for term in base.terms:
            for inner, _ in term.factors:
                yield from parts(inner)
    elif isinstance(base, Call):
        for argument in base.arguments:
            yield from parts(argument)
    yield base


def features_in(formula: Sum) -> list[Feature]:
    return sorted({part for part in parts(formula) if isinstance(part, Feature)})

"""Rewrite rules that keep a formula's values: factoring, expanding, completing squares, rescaling and dividing."""

from collections.abc import Callable, Iterator, Sequence
from itertools import combinations

from cgpcore.formulas.algebra import (
    ONE,
    Base,
    Factor,
    Sum,
    Term,
    add,
    alone,
    constant,
    multiply,
    parts,
    product,
    replaced,
    scaled,
    without,
)

_MOST_TERMS = 16


def _common(terms: tuple[Term, ...], least: bool) -> list[Factor]:
    """The factors that all terms share. With `least`, those that leave no term a denominator."""
    powers = [dict(term.factors) for term in terms]
    common = []
    for base in dict.fromkeys(base for each in powers for base in each):
        exponents = [each.get(base, 0.0) for each in powers]
        if least or min(exponents) > 0:
            common.append((base, min(exponents)))
        elif max(exponents) < 0:
            common.append((base, max(exponents)))
    return [factor for factor in common if factor[1]]


def _taken_out(terms: tuple[Term, ...], factors: Sequence[Factor]) -> Sum:
    inverse = [(base, -exponent) for base, exponent in factors]
    return product(1.0, [*factors, (add(*(product(t.coefficient, [*t.factors, *inverse]) for t in terms)), 1.0)])


def _factored(formula: Sum) -> Iterator[Sum]:
    terms = formula.terms
    if len(terms) < 2:
        return
    for factors in (_common(terms, False), _common(terms, True), *(term.factors for term in terms[:3])):
        if factors:
            yield _taken_out(terms, factors)
    if len(terms) > 2:
        groups = {base: tuple(t for t in terms if base in dict(t.factors)) for t in terms for base, _ in t.factors}
        pairs = combinations(terms, 2) if len(terms) < 5 else ()
        for group in dict.fromkeys([*groups.values(), *pairs]):
            if 1 < len(group) < len(terms) and (factors := _common(group, False)):
                yield add(without(formula, *group), _taken_out(group, factors))


def _multiplied_out(first: Sum, second: Sum) -> Sum:
    return add(*(multiply(Sum((a,)), Sum((b,))) for a in first.terms for b in second.terms))


def _expanded(formula: Sum) -> Iterator[Sum]:
    for term in formula.terms:
        for base, exponent in term.factors:
            if isinstance(base, Sum) and exponent in (1, 2) and len(base.terms) ** exponent <= _MOST_TERMS:
                rest = product(term.coefficient, [factor for factor in term.factors if factor[0] != base])
                opened = _multiplied_out(rest, _multiplied_out(base, base if exponent == 2 else ONE))
                yield add(without(formula, term), opened)


def _squares_completed(formula: Sum) -> Iterator[Sum]:
    """a u² + b u v + … as a (u + b v / 2a)² + …"""
    for square in formula.terms:
        if square.factors and all(exponent % 2 == 0 for _, exponent in square.factors):
            root = [(base, exponent / 2) for base, exponent in square.factors]
            for mixed in formula.terms:
                if mixed != square and all(factor in mixed.factors for factor in root):
                    other = [factor for factor in mixed.factors if factor not in root]
                    shift = product(mixed.coefficient / square.coefficient / 2, other)
                    rest = without(formula, square, mixed)
                    whole = product(square.coefficient, [(add(product(1.0, root), shift), 2.0)])
                    yield add(rest, whole, product(-square.coefficient, [(shift, 2.0)]))


def _rescaled(formula: Sum) -> Iterator[Sum]:
    """With another term of a bracket as the one whose coefficient is 1."""
    for term in formula.terms:
        for base, exponent in term.factors:
            sizes = [abs(each.coefficient) for each in base.terms] if isinstance(base, Sum) else []
            for size in [each for each in dict.fromkeys(sizes) if each != 1][:3]:
                others = [factor for factor in term.factors if factor[0] != base]
                bracket = [(scaled(alone(base), 1 / size), exponent), (constant(size), exponent)]
                yield add(without(formula, term), product(term.coefficient, [*others, *bracket]))


def _divided(formula: Sum) -> Iterator[Sum]:
    """N / D as q + (N - q D) / D, where the monomial q cancels two terms of N or more."""
    for term in formula.terms:
        tops, bottoms = ([b for b, e in term.factors if isinstance(b, Sum) and e == side] for side in (1, -1))
        for top, bottom in zip(tops, bottoms, strict=False):
            others = [factor for factor in term.factors if factor[0] not in (top, bottom)]
            for first in top.terms[:_MOST_TERMS]:
                quotient = product(1.0, [(Sum((first,)), 1.0), (Sum(bottom.terms[:1]), -1.0)])
                rest = add(top, scaled(_multiplied_out(quotient, bottom), -1))
                if len(rest.terms) < len(top.terms) - 1:
                    pieces = [(quotient, 1.0)], [(rest, 1.0), (bottom, -1.0)]
                    yield add(without(formula, term), *(product(term.coefficient, others + each) for each in pieces))


def rewritings(formula: Sum) -> list[Sum]:
    """Those that are one step away."""
    sums: dict[Base, None] = dict.fromkeys(parts(formula))
    found = [
        replaced(formula, old, new)
        for old in sums
        if isinstance(old, Sum)
        for rule in (_factored, _expanded, _squares_completed, _rescaled, _divided)
        for new in rule(old)
    ]
    return [each for each in dict.fromkeys(found) if each != formula]


def cheapest(formula: Sum, cost: Callable[[Sum], float], patience: int = 1) -> Sum:
    """By a best-first search, which ends once this many formulas in a row have led to nothing cheaper."""
    best, costs, waiting, idle = formula, {formula: cost(formula)}, [formula], 0
    while waiting and idle < patience:
        new = [each for each in rewritings(waiting.pop(0)) if each not in costs]
        costs |= {each: cost(each) for each in new}
        waiting, idle = sorted(waiting + new, key=costs.__getitem__), idle + 1
        if waiting and costs[waiting[0]] < costs[best] - 1e-9:
            best, idle = waiting[0], 0
    return best

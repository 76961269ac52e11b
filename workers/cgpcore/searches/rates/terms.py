"""The terms that rates are commonly sums of, in families. Constants inside a term are first guesses, fitted later."""

from collections.abc import Callable, Iterator, Sequence
from itertools import combinations, combinations_with_replacement

import numpy as np

from cgpcore.compiler.arrays import Array
from cgpcore.formulas.algebra import ONE, Feature, Sum, add, alone, call, constant, multiply, power, scaled

Family = Callable[[Sequence[Feature], Array], Iterator[Sum]]
"""Its terms, given the variables and a typical size for each."""


def monomials(variables: Sequence[Feature], degrees: Sequence[int]) -> Iterator[Sum]:
    return (multiply(*each) for degree in degrees for each in combinations_with_replacement(variables, degree))


def _times_each(variables: Sequence[Feature], *parts: Sum) -> Iterator[Sum]:
    return (multiply(part, factor) for part in parts for factor in [ONE, *map(alone, variables)])


def _saturations(variables: Sequence[Feature], sizes: Array) -> Iterator[Sum]:
    """The laws of Michaelis and Menten, of Holling and of Hill."""
    for u, size in zip(variables, sizes.tolist(), strict=True):
        for degree in (1, 2) if u.positive else (2,):
            for half in (0.15 * size, 0.5 * size, 1.5 * size):
                below = power(add(power(u, degree), constant(half**degree)), -1)
                yield from _times_each(variables, below, multiply(below, u))


def _ratios(variables: Sequence[Feature], sizes: Array) -> Iterator[Sum]:
    for u in variables:
        if u.positive:
            yield from (multiply(each, power(u, -1)) for each in monomials(variables, (0, 1, 2)))
            yield from _times_each(variables, power(u, -2))


def _waves(variables: Sequence[Feature], sizes: Array) -> Iterator[Sum]:
    """Of angles in radians."""
    waves = [call(name, wave, alone(u)) for u in variables for name, wave in (("sin", np.sin), ("cos", np.cos))]
    yield from _times_each(variables, *waves)
    yield from (multiply(*pair) for pair in combinations(waves, 2))
    yield from (call("sin", np.sin, add(alone(u), scaled(alone(v), -1))) for u, v in combinations(variables, 2))


def _exponentials(variables: Sequence[Feature], sizes: Array) -> Iterator[Sum]:
    for u, size in zip(variables, sizes.tolist(), strict=True):
        for rate in (-3 / size, -1 / size, 1 / size):
            yield from _times_each(variables, call("exp", np.exp, scaled(alone(u), rate)))


def _powers(variables: Sequence[Feature], sizes: Array) -> Iterator[Sum]:
    for u in variables:
        yield from (power(u, 4), power(u, 5), multiply(u, call("abs", np.absolute, alone(u))))
        if u.positive:
            yield from _times_each(variables, call("log", np.log, alone(u)), power(u, 0.5), power(u, 1.37))


FAMILIES: tuple[Family, ...] = (_waves, _saturations, _powers, _ratios, _exponentials)

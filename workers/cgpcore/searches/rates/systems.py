"""A system of rates as formulas, with its fitted constants and the length of its description."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from cgpcore.compiler.arrays import Array
from cgpcore.dynamics.simulator import Simulator
from cgpcore.expressions.functions import FUNCTIONS
from cgpcore.formulas.algebra import Base, Call, Factor, Feature, Sum, Term, alone, constant, substituted
from cgpcore.formulas.writing import to_expression
from cgpcore.searches.laws.description_length import CodeLengths, is_fitted_exponent
from cgpcore.searches.rates.shooting import Shooting, Shot

Rates = tuple[Sum, ...]
"""A formula for each state."""

_TERM = 2.5
"""What a term costs, in nats, beyond its symbols and its coefficient. Among so many, some term fits any noise."""
_REPEATED = 1.5
"""What it costs, in nats, to name a term that another rate has already, as where one state flows into another."""
_HIGH_DEGREE = 2.0
"""For each degree of a term beyond the third. Few processes need four things to meet, and such terms blow up."""
_WITHIN_REACH, _MOST_GROWTH = 8.0, 50.0


class System(NamedTuple):
    cost: float
    """The description of the rates, of the pieces' starts and of the rows, in nats."""
    nll: float
    rates: Rates
    level: int
    starts: list[list[float]]


def with_free_constants(rates: Rates, variables: int) -> tuple[Rates, list[float]]:
    """With a further feature in place of each constant, and their values. A factor of ±1 inside a term is none."""
    values: list[float] = []

    def freed(value: float) -> Feature:
        values.append(value)
        return Feature(variables + len(values) - 1, False)

    def factor(base: Base, exponent: float) -> Factor:
        if isinstance(base, Call):
            base = base._replace(arguments=tuple(of(each, False) for each in base.arguments))
        elif isinstance(base, Sum):
            base = of(base, False)
        if is_fitted_exponent(exponent):
            return Call("pow", (alone(base), alone(freed(exponent))), np.power), 1.0
        return base, exponent

    def of(formula: Sum, is_whole: bool) -> Sum:
        terms = []
        for coefficient, factors in formula.terms:
            own = [(freed(coefficient), 1.0)] if is_whole or abs(coefficient) != 1 else []
            terms.append(Term(1.0 if own else coefficient, (*own, *(factor(*each) for each in factors))))
        return Sum(tuple(terms))

    return tuple(of(rate, True) for rate in rates), values


@lru_cache(4096)
def shape_of(factors: tuple[Factor, ...]) -> str:
    """The same for terms that differ only in their constants."""

    def of(base: Base) -> str:
        if isinstance(base, Feature):
            return f"x{base.column}"
        if isinstance(base, Call):
            return f"{base.name}({','.join(map(of, base.arguments))})"
        return f"({'+'.join(sorted('c' * bool(abs(size) != 1) + shape_of(inner) for size, inner in base.terms))})"

    return "*".join(
        f"{of(base)}^{'c' if is_fitted_exponent(exponent) else float(exponent)}" for base, exponent in factors
    )


def shapes_of(rates: Rates) -> str:
    return ";".join("+".join(sorted(shape_of(term.factors) or "1" for term in rate.terms)) for rate in rates)


def _tidied(value: float) -> float:
    """A constant of exact data, without the integrator's error."""
    short = float(f"{value:.4g}")
    return short if math.isclose(short, value, rel_tol=1e-7) else value


class SystemFitter:
    def __init__(self, shooting: Shooting, variables: Sequence[Feature]) -> None:
        """The variables are the states, the inputs and the time."""
        self.shooting, self.variables = shooting, variables
        self._nats = CodeLengths(len(variables) - 1, len(shooting.series))

    def term_cost(self, factors: tuple[Factor, ...], is_repeated: bool = False) -> float:
        degree = sum(abs(exponent) for _, exponent in factors)
        cost = self._nats.term(Term(1.0, factors)) + _HIGH_DEGREE * max(0.0, degree - 3)
        return _TERM + self._nats.fitted + (min(cost, _REPEATED) if is_repeated else cost)

    def description(self, rates: Rates) -> float:
        cost, earlier = 0.0, set[tuple[Factor, ...]]()
        for factors in (term.factors for rate in rates for term in rate.terms):
            cost += self.term_cost(factors, factors in earlier)
            earlier.add(factors)
        return cost

    def _simulator(self, rates: Rates) -> tuple[Simulator, Rates, Array]:
        free, values = with_free_constants(rates, len(self.variables))
        return Simulator(to_expression(free, len(self.variables) + len(values), FUNCTIONS)), free, np.array(values)

    def shot(self, system: System) -> Shot | None:
        simulator, _, constants = self._simulator(system.rates)
        return self.shooting.shoot(simulator, constants, system.level, np.array(system.starts))

    def steady_shot(self, system: System) -> Shot | None:
        """In pieces so short that none amplifies a change of its start much, as a chaotic system's long ones do.

        Only then does the linearisation hold, and only then does a similar system stay near enough to be fitted.
        """
        shooting, sizes = self.shooting, self.shooting.series.sizes
        (simulator, _, constants), shot = self._simulator(system.rates), self.shot(system)
        while shot and shot.level < shooting.finest:
            growth = shot.derivatives[:, :, len(constants) :] * (shot.noise / sizes)[:, :, None] * sizes
            if np.abs(growth).max() < _MOST_GROWTH:
                break
            level = shot.level + 1
            shot = shooting.shoot(simulator, constants, level, shot.states[shooting.pieces[level].firsts])
        return shot

    def fitted(self, rates: Rates, level: int, path: Array, to_beat: float = math.inf) -> System | None:
        """Starting from these constants, and from a trajectory near the rows. None if it cannot be simulated."""
        shooting, (simulator, free, constants) = self.shooting, self._simulator(rates)
        nll_to_beat = to_beat + _WITHIN_REACH - self.description(rates) - shooting.cost_of_starts(level)
        shot = shooting.fit(simulator, constants, level, path, to_beat=nll_to_beat)
        if shot is None and level < shooting.finest:
            rough = shooting.fit(simulator, constants, shooting.finest, path, steps=5)
            shot = rough and (shooting.fit(simulator, rough.constants, level, path, to_beat=nll_to_beat) or rough)
        if shot is None:
            return None
        if shot.nll < nll_to_beat:
            shot = shooting.fit(simulator, shot.constants, shot.level, shot.states, steps=30) or shot
            shot = shooting.at_best_level(simulator, shot)
        values = map(_tidied if shooting.is_exact(shot.nll) else float, shot.constants.tolist())
        columns = [*map(alone, self.variables), *map(constant, values)]
        rates = tuple(substituted(rate, columns) for rate in free)
        cost = shot.nll + self.description(rates) + shooting.cost_of_starts(shot.level)
        return System(cost, shot.nll, rates, shot.level, shot.states[shooting.pieces[shot.level].firsts].tolist())

"""The search for a system of rates: an iterated local search that replaces one rate at a time."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any
from zlib import crc32

import numpy as np

from cgpcore.compiler.arrays import Array
from cgpcore.dynamics.simulator import Simulator
from cgpcore.expressions.expression import Expression
from cgpcore.formulas.algebra import ZERO, Feature, Sum, alone, constant_part
from cgpcore.formulas.writing import from_expression, length, to_expression
from cgpcore.runs.archive import Archive
from cgpcore.runs.parts import Parts
from cgpcore.runs.search import CONVERGED, SOLVED
from cgpcore.runs.settings import Settings
from cgpcore.searches.rates import derivative_laws
from cgpcore.searches.rates.constants import with_inputs_for_constants, with_values
from cgpcore.searches.rates.given import read_rates, rough_constants
from cgpcore.searches.rates.proposals import Proposer
from cgpcore.searches.rates.results import Simulated, length_of
from cgpcore.searches.rates.simulating import SimulatingSearch
from cgpcore.searches.rates.systems import Rates, System, SystemFitter, shapes_of
from cgpcore.searches.rates.terms import FAMILIES
from cgpcore.tasks.dataset import Dataset, Rows

_TRIED_A_STEP, _ELITE = 6, 8
_LIBRARIES = [(2, None), (3, None), *((2, family) for family in range(len(FAMILIES)))]
"""The degrees of the monomials and the families, which a descent goes through for each rate."""
_UNEARNED = 0.9
"""The share of a further start's cost that it does not earn back by fitting noise."""
_STALE_DESCENTS = 25
_DERIVATIVE_ROWS = 300


@dataclass
class _State:
    """What a checkpoint holds."""

    descents: int = 0
    stale: int = 0
    """The descents since the best system last changed much."""
    moves: int = 0
    idle: int = 0
    """The moves since the current system last improved."""
    tried: list[int] = field(default_factory=list)
    """Checksums of the shapes that this descent has simulated."""
    current: list[System] = field(default_factory=list)
    """The system that the descent has come to, if one is under way."""
    elite: list[System] = field(default_factory=list)
    """The systems with the shortest descriptions, the best first."""
    front: list[System] = field(default_factory=list)


class RateSearch(SimulatingSearch):
    """An iteration begins a descent, or tries a few replacements for one rate."""

    @np.errstate(all="ignore")
    def __init__(self, task: Dataset, settings: Settings, seed: int, parts: Parts, stream: int = 0) -> None:
        super().__init__(task, settings, seed, stream)
        self._parts, self._functions = parts, {name: parts.functions[name] for name in settings["functions"]}
        series = self.shooting.series
        self._count = series.states.shape[1]
        # Noise may take a measured amount a little below zero.
        least = np.append(np.quantile(self.shooting.smooth.values, 0.1, axis=0), series.inputs.min(axis=0))
        switches = np.append(np.zeros(self._count, bool), np.isin(series.inputs, (0, 1)).all(axis=0))
        self._variables = [Feature(column, bool(each > 0), bool(switches[column])) for column, each in enumerate(least)]
        self._fitter = SystemFitter(self.shooting, self._variables)
        self._proposer, self._state = Proposer(self._fitter, self._allows), _State()
        self._lengths: dict[Rates, int] = {}
        self._try((ZERO,) * self._count, 0, self.shooting.smooth.values)
        self._state.current.clear()
        self._given = None if settings["start"] == "none" else read_rates(task, settings, parts, "start")
        self.counts["loss"] = self.loss()

    def _allows(self, rate: Sum) -> bool:
        is_short = (length(rate, self._functions) or math.inf) <= self.settings["max_length"]
        return is_short and (self.settings["intercept"] or not constant_part(rate))

    def _length(self, system: System) -> int:
        if system.rates not in self._lengths:
            self._lengths[system.rates] = length_of(self._expression(system))
        return self._lengths[system.rates]

    def _keep(self, system: System) -> None:
        state, shapes = self._state, shapes_of(system.rates)
        if not state.current or system.cost < state.current[0].cost:
            state.idle *= bool(state.current) and system.cost > state.current[0].cost - 0.5
            state.current = [system]
        if state.elite and system.cost < state.elite[0].cost - 1:
            state.stale = 0
        same = [each for each in state.elite if shapes_of(each.rates) == shapes]
        others = [each for each in state.elite if each not in same]
        state.elite = sorted([*others, min([*same, system], key=_cost)], key=_cost)[:_ELITE]
        cost_of_starts = self.shooting.cost_of_starts
        Archive(lambda each: (self._length(each), each.nll + cost_of_starts(each.level)), state.front).add(system)
        self._lengths = {each.rates: self._length(each) for each in state.front}

    def _try(self, rates: Rates, level: int, path: Array, is_start: bool = False) -> None:
        to_beat, cost_of_starts = math.inf, self.shooting.cost_of_starts
        for current in () if is_start else self._state.current:  # It is compared in pieces of the same length.
            to_beat = current.cost + _UNEARNED * max(0.0, cost_of_starts(level) - cost_of_starts(current.level))
        system = self._fitter.fitted(rates, level, path, to_beat)
        if system and math.isfinite(system.cost) and all(map(self._allows, system.rates)):
            self._keep(system)

    def _take(self, expression: Expression) -> None:
        rates = tuple(from_expression(expression, [*map(alone, self._variables)]))
        self._try(rates, max(0, self.shooting.finest - 1), self.shooting.smooth.values, is_start=True)

    def _untried(self, candidates: Iterable[Rates]) -> Iterator[Rates]:
        tried = set(self._state.tried)
        for rates in candidates:
            if (checksum := crc32(shapes_of(rates).encode())) not in tried and all(map(self._allows, rates)):
                tried.add(checksum)
                self._state.tried.append(checksum)
                yield rates

    def _begin_from_integral_form(self, rng: np.random.Generator) -> None:
        """The first descents start from polynomials, and later ones from any family."""
        shooting, is_early = self.shooting, self._state.descents < 2
        level, choices = max(0, shooting.finest - int(rng.integers(1, 4))), []
        for state in range(self._count):
            degree, family = _LIBRARIES[self._state.descents if is_early else rng.integers(len(_LIBRARIES))]
            sums = self._proposer.by_integral_form(state, self._proposer.library(degree, family, rng), level)
            by_size: dict[int, Sum] = {}
            for rate in filter(self._allows, sums):
                by_size.setdefault(len(rate.terms), rate)
            choices.append(list(by_size.values()) or [ZERO])
        systems = (tuple(each[min(rank, len(each) - 1)] for each in choices) for rank in range(3))
        for rates in self._untried(systems):
            self._try(rates, max(0, shooting.finest - 1), shooting.smooth.values, is_start=True)

    def _begin_from_derivatives(self, rng: np.random.Generator) -> None:
        """The best system, with one of its rates replaced by a law of the smoothed derivative."""
        shooting, best, state = self.shooting, self._state.elite[0], int(rng.integers(self._count))
        chosen = rng.permutation(len(shooting.series))[:_DERIVATIVE_ROWS]
        x = np.column_stack([shooting.smooth.values, shooting.series.inputs[:, :-1]])
        rows = Rows(x[chosen], shooting.smooth.slopes[chosen, state])
        self.spend(derivative_laws.EVALUATIONS)
        laws = derivative_laws.laws_for(
            rows, self._variables[:-1], self.settings, int(rng.integers(2**31)), self._parts
        )
        for rates in self._untried(_replacing(best.rates, state, laws)):
            self._try(rates, best.level, shooting.smooth.values)

    def _renew_noise(self) -> None:
        state = self._state
        if self.has_new_noise(shot := self._fitter.shot(state.elite[0])) and shot:
            systems, state.elite, state.front, state.current = [*state.elite, *state.front], [], [], []
            for rates, level in {(ZERO,) * self._count: 0, **{each.rates: each.level for each in systems}}.items():
                self._try(rates, level, shot.states, is_start=True)

    def _begin(self, rng: np.random.Generator) -> None:
        state = self._state
        state.tried, state.moves, state.idle = [], 0, 0
        if self._given and not self.counts["iterations"]:
            self._take(with_values(self._given.expression, rough_constants(self._given, self, 0.3, rng)))
        elif state.descents % 5 == 4:
            self._begin_from_derivatives(rng)
        elif state.descents % 5 == 2:
            with self.uncounted():
                self._renew_noise()
            state.current = [state.elite[0 if state.descents == 2 else rng.integers(len(state.elite))]]
        else:
            self._begin_from_integral_form(rng)

    def _move(self, system: System, rng: np.random.Generator) -> None:
        turn, state = divmod(self._state.moves, self._count)
        if (shot := self._fitter.steady_shot(system)) is None:
            return
        degree, family = _LIBRARIES[turn % len(_LIBRARIES)]
        library = self._proposer.library(max(degree, 2 + (rng.random() < 0.3)), family, rng)
        keeps_some = turn > 1 and rng.random() < 0.3
        kept = [term.factors for term in system.rates[state].terms if keeps_some and rng.random() < 0.7]
        sums = self._proposer.by_linearising(system.rates, shot, state, library, kept)
        for rates in islice(self._untried(_replacing(system.rates, state, sums)), _TRIED_A_STEP):
            self._try(rates, shot.level, shot.states)

    def step(self, rng: np.random.Generator) -> None:
        state = self._state
        try:
            if state.current:
                self._move(state.current[0], rng)
            else:
                self._begin(rng)
        finally:  # Also if its numbers left float64's range.
            state.moves, state.idle = state.moves + 1, state.idle + 1
            # A descent that has joined the best system, or lags far behind it, gets less patience.
            is_leading = state.stale == 0 or state.descents % 5 == 2
            if not state.current or state.idle > self._count * (len(_LIBRARIES) if is_leading else 3):
                state.current, state.descents, state.stale = [], state.descents + 1, state.stale + 1
        if state.stale >= (3 if (is_exact := self.shooting.is_exact(state.elite[0].nll)) else _STALE_DESCENTS):
            self.counts["status"] = SOLVED if is_exact else CONVERGED

    @np.errstate(all="ignore")
    def take_in(self, earlier: Sequence[Expression]) -> None:
        """Their constants are fitted again, since the pieces' starts are not stored."""
        with self.uncounted():
            for expression in (each for each in earlier if len(each.roots) == self._count):
                self._take(expression)
            self._renew_noise()
        self._state.current = self._state.elite[:1]
        self.counts["loss"] = self.loss()

    def best_nll(self) -> float:
        return self._state.elite[0].nll

    def _expression(self, system: System) -> Expression:
        return to_expression(system.rates, len(self._variables), self._functions)

    def preview(self) -> dict[str, Any]:
        best = self._state.elite[0]
        return {"rank": (best.cost,), "expression": self._expression(best)}

    def candidates(self) -> list[Simulated]:
        best = self._state.elite[0]
        found = []
        for system in [best, *(each for each in self._state.front if each != best)]:
            free, constants = with_inputs_for_constants(self._expression(system))
            if shot := self.on_all_rows(Simulator(free), constants, system.level, system.starts):
                found.append(Simulated(free, shot, self._fitter.description(system.rates)))
        return found

    def fits(self) -> list[Any]:
        *counts, current, elite, front = vars(self._state).values()
        return [counts, *([*map(tuple, each)] for each in (current, elite, front))]

    def restore_fits(self, fits: list[Any]) -> None:
        (descents, stale, moves, idle, tried), *lists = fits
        current, elite, front = ([System(*each) for each in systems] for systems in lists)
        self._state = _State(descents, stale, moves, idle, tried, current, elite, front)


def _cost(system: System) -> float:
    return system.cost


def _replacing(rates: Rates, state: int, sums: Iterable[Sum]) -> Iterator[Rates]:
    return ((*rates[:state], each, *rates[state + 1 :]) for each in sums)

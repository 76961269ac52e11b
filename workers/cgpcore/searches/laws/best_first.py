"""One attempt at the law: a best-first search that grows and prunes formulas, in one view of a sample of the rows."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from cgpcore.formulas.algebra import Feature, Sum, constant, is_constant
from cgpcore.formulas.losses import PRECISE
from cgpcore.formulas.rewriting import cheapest, rewritings
from cgpcore.searches.laws.fitting import Fit, Freedom, Judge, Scored, fitted
from cgpcore.searches.laws.growth import Growth, Proposal
from cgpcore.searches.laws.library import Functions, PartLibrary
from cgpcore.searches.laws.linear_starts import power_laws, single_calls, sparse_sums
from cgpcore.searches.laws.simplification import Allowed, tidied

_FIRST_STEPS, _MORE_STEPS, _FINALISTS = 3, 9, 3
_POOL = 12


@dataclass
class Trail:
    """All that a pursuit has learnt, and so all of it that a checkpoint holds."""

    waiting: list[Scored] = field(default_factory=list)
    """Formulas that have not been grown yet, the best first."""
    records: list[Scored] = field(default_factory=list)
    """Each formula that was the best so far."""
    seen: list[int] = field(default_factory=list)
    steps: int = 0
    idle: int = 0
    """The steps since the last that made a real gain."""


def _signature(scored: Scored) -> int:
    """Formulas with the same misfit are taken to be the same."""
    return round(scored.misfit * 2000)


@dataclass
class Pursuit:
    judge: Judge
    features: Sequence[Feature]
    """Those that new parts may use."""
    functions: Functions
    allowed: Allowed
    length: Callable[[Sum], int]
    longest: int
    is_empirical: bool
    """Whether there seems to be no neat law, so that many plain terms serve better than a few special ones."""
    blocks: Sequence[Sum]
    """Parts of good formulas, to build with."""
    seed: Sequence[int]
    trail: Trail

    @cached_property
    def library(self) -> PartLibrary:
        rng = np.random.default_rng(self.seed)
        return PartLibrary(self.judge.sample, self.features, self.functions, rng, rich=not self.is_empirical)

    @property
    def is_precise(self) -> bool:
        records = self.trail.records
        return bool(records) and self.judge.sample.is_within(records[-1].misfit, PRECISE)

    def _keep(self, found: Iterable[Scored]) -> None:
        trail, prices = self.trail, self.judge.prices
        for scored in sorted(found, key=lambda each: each.cost):
            if scored.cost == math.inf:
                break
            if not trail.records or scored.cost < trail.records[-1].cost:
                scored = self.judge.scored(cheapest(scored.formula, prices.of), scored.misfit)
            is_record = not trail.records or scored.cost < trail.records[-1].cost
            if (is_record or _signature(scored) not in trail.seen) and self.allowed(scored.formula):
                if is_record:
                    if not trail.records or scored.cost < trail.records[-1].cost - 0.01:
                        trail.idle = 0
                    trail.records.append(scored)
                trail.seen.append(_signature(scored))
                trail.waiting.append(scored)
        trail.waiting = sorted(trail.waiting, key=lambda each: each.cost)[:_POOL]

    def _race(self, fits: Iterable[Fit]) -> Iterator[Scored]:
        """All get a few steps of fitting, and the best of them the rest."""
        judge, ranked = self.judge, {}
        for fit in fits:
            if fit.improve(_FIRST_STEPS).misfit < math.inf:
                price = judge.prices.of(fit.network.nodes[-1].base)
                ranked[round(fit.misfit, 4)] = fit.misfit + judge.thrift * price, fit
        for _, fit in sorted(ranked.values(), key=lambda pair: pair[0])[:_FINALISTS]:
            yield from tidied(fit.improve(_MORE_STEPS))

    def _defined(self, proposal: Proposal) -> Fit:
        """A step that leaves the formula's domain is shortened."""
        for share in (1.0, 0.3, 0.03):
            if (fit := Fit(proposal(share), self.judge, Freedom.EXPONENTS)).misfit < math.inf:
                break
        return fit

    def best_fits(self, guesses: Iterable[Sum]) -> list[Sum]:
        """Of guesses at one formula's constants, the one that is best once they are fitted; none if none is defined."""
        fits = sorted((Fit(each, self.judge, Freedom.FITTED).improve(6) for each in guesses), key=lambda f: f.misfit)
        best = min((fit.improve(40) for fit in fits[:_FINALISTS]), key=lambda fit: fit.misfit)
        return [best.scored().formula] if best.misfit < math.inf else []

    def start_from(self, formulas: Iterable[Sum]) -> None:
        self._keep(fitted(formula, self.judge) for formula in formulas)

    def start_from_best_of(self, formulas: Iterable[Sum]) -> None:
        self._keep(self._race(Fit(formula, self.judge, Freedom.EXPONENTS) for formula in formulas))

    def start_from_constant(self) -> None:
        self.start_from([constant(self.judge.sample.best_constant or 1.0)])

    def start_from_power_laws(self) -> None:
        self.start_from_best_of(power_laws(self.judge, self.features, self.library))

    def start_from_sums(self) -> None:
        self.start_from_best_of(sparse_sums(self.judge, self.library, self.longest))
        if not self.is_precise and len(self.library.calls):
            self.start_from_best_of(single_calls(self.judge, self.library))

    def start_near(self, formula: Sum, rng: np.random.Generator) -> None:
        """From the formula with a part taken out, which may be replaced by a better one."""
        removals = [each for each in Growth(formula, self.judge, self.library, (), rng).removals() if each.terms]
        self.start_from([removals[rng.integers(len(removals))]] if removals else [formula])

    def step(self) -> None:
        """Grow the best formula that is waiting."""
        trail = self.trail
        trail.steps, trail.idle = trail.steps + 1, trail.idle + 1
        rng, formula = np.random.default_rng([*self.seed, trail.steps]), trail.waiting.pop(0).formula
        if rng.random() < 0.4 and (others := rewritings(formula)):
            formula = others[rng.integers(len(others))]
        if is_constant(formula):
            formula = constant(self.judge.sample.best_constant or 1.0)
        growth = Growth(formula, self.judge, self.library, self.blocks, rng)
        self._keep(
            self._race(map(self._defined, growth.proposals((self.longest - self.length(formula)) * self.is_empirical)))
        )

"""One attempt: a best-first search with a bounded queue, which grows and prunes formulas on one transformed sample."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from cgpcore.formulas.algebra import Feature, Sum, constant, is_constant
from cgpcore.formulas.losses import PRECISE
from cgpcore.formulas.rewriting import cheapest, rewritings
from cgpcore.searches.laws.fitting import Fit, Free, MDLScorer, Scored, fitted
from cgpcore.searches.laws.front import Constraints
from cgpcore.searches.laws.growth import Growth, Proposal
from cgpcore.searches.laws.library import Functions, PartLibrary
from cgpcore.searches.laws.linear_starts import single_calls, sparse_sums
from cgpcore.searches.laws.simplification import Allowed, rounded_and_refitted

_FIRST_STEPS, _MORE_STEPS, _FINALISTS = 3, 9, 3
_BEAM_WIDTH = 12


@dataclass
class Beam:
    """What a checkpoint holds of a `BestFirstSearch`."""

    waiting: list[Scored] = field(default_factory=list)
    """Formulas that have not been grown yet, the best first."""
    incumbents: list[Scored] = field(default_factory=list)
    """Each formula that was the best so far."""
    seen: list[int] = field(default_factory=list)
    steps: int = 0
    idle: int = 0
    """The steps since the last that made a real gain."""


def _signature(scored: Scored) -> int:
    """Formulas with the same NLL are taken to be the same."""
    return round(scored.nll * 2000)


@dataclass
class BestFirstSearch:
    scorer: MDLScorer
    features: Sequence[Feature]
    """Those that new parts may use."""
    functions: Functions
    allowed: Allowed
    constraints: Constraints
    is_empirical: bool
    """Whether there seems to be no neat law, so that many plain terms serve better than a few special ones."""
    blocks: Sequence[Sum]
    """Parts of good formulas, to build with."""
    seed: Sequence[int]
    beam: Beam

    @cached_property
    def library(self) -> PartLibrary:
        rng = np.random.default_rng(self.seed)
        return PartLibrary(self.scorer.sample, self.features, self.functions, rng, rich=not self.is_empirical)

    @property
    def is_precise(self) -> bool:
        incumbents = self.beam.incumbents
        return bool(incumbents) and self.scorer.sample.is_within(incumbents[-1].nll, PRECISE)

    def _keep(self, found: Iterable[Scored]) -> None:
        beam = self.beam
        for scored in sorted(found, key=lambda each: each.cost):
            if scored.cost == math.inf:
                break
            least = beam.incumbents[-1].cost if beam.incumbents else math.inf
            if scored.cost < least:
                scored = self.scorer.scored(cheapest(scored.formula, self.scorer.nats.of), scored.nll)
            is_incumbent = not beam.incumbents or scored.cost < least
            if (is_incumbent or _signature(scored) not in beam.seen) and self.allowed(scored.formula):
                if not beam.incumbents or scored.cost < least - 0.01:
                    beam.idle = 0
                if is_incumbent:
                    beam.incumbents.append(scored)
                beam.seen.append(_signature(scored))
                beam.waiting.append(scored)
        beam.waiting = sorted(beam.waiting, key=lambda each: each.cost)[:_BEAM_WIDTH]

    def _race(self, fits: Iterable[Fit]) -> Iterator[Scored]:
        """Racing: all get a few steps of fitting, and only the best of them get more."""
        scorer, ranked = self.scorer, {}
        for fit in fits:
            if fit.improve(_FIRST_STEPS).nll < math.inf:
                code_length = scorer.nats.of(fit.graph.nodes[-1].base)
                ranked[round(fit.nll, 4)] = fit.nll + scorer.parsimony * code_length, fit
        for _, fit in sorted(ranked.values(), key=lambda pair: pair[0])[:_FINALISTS]:
            yield from rounded_and_refitted(fit.improve(_MORE_STEPS))

    def _defined(self, proposal: Proposal) -> Fit:
        """A step that leaves the formula's domain is shortened."""
        for share in (1.0, 0.3, 0.03):
            if (fit := Fit(proposal(share), self.scorer, Free.EXPONENTS)).nll < math.inf:
                break
        return fit

    def best_fits(self, guesses: Iterable[Sum]) -> list[Sum]:
        """Of guesses at one formula's constants, the one that is best once they are fitted; none if none is defined."""
        fits = sorted((Fit(each, self.scorer, Free.FITTED).improve(6) for each in guesses), key=lambda f: f.nll)
        best = min((fit.improve(40) for fit in fits[:_FINALISTS]), key=lambda fit: fit.nll)
        return [best.scored().formula] if best.nll < math.inf else []

    def start_from(self, formulas: Iterable[Sum]) -> None:
        self._keep(fitted(formula, self.scorer) for formula in formulas)

    def start_from_best_of(self, formulas: Iterable[Sum]) -> None:
        self._keep(self._race(Fit(formula, self.scorer, Free.EXPONENTS) for formula in formulas))

    @property
    def best_constant(self) -> Sum:
        """Never 0, which has no term to grow from."""
        return constant(self.scorer.sample.best_constant or 1.0)

    def start_from_sums(self) -> None:
        self.start_from_best_of(sparse_sums(self.scorer, self.library, self.constraints.max_length))
        if not self.is_precise and len(self.library.calls):
            self.start_from_best_of(single_calls(self.scorer, self.library))

    def start_near(self, formula: Sum, rng: np.random.Generator) -> None:
        """From the formula with a part taken out, which may be replaced by a better one."""
        removals = [each for each in Growth(formula, self.scorer, self.library, (), rng).removals() if each.terms]
        self.start_from([removals[rng.integers(len(removals))]] if removals else [formula])

    def step(self) -> None:
        """Grow the best formula that is waiting."""
        beam = self.beam
        beam.steps, beam.idle = beam.steps + 1, beam.idle + 1
        rng, formula = np.random.default_rng([*self.seed, beam.steps]), beam.waiting.pop(0).formula
        if rng.random() < 0.4 and (others := rewritings(formula)):
            formula = others[rng.integers(len(others))]
        if is_constant(formula):
            formula = self.best_constant
        growth = Growth(formula, self.scorer, self.library, self.blocks, rng)
        room = (self.constraints.max_length - self.constraints.length(formula)) * self.is_empirical
        self._keep(self._race(map(self._defined, growth.proposals(room))))

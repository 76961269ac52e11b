"""One attempt at a sum of shapes: a best-first search that adds, multiplies, exchanges, splits and removes them."""

import math
import zlib
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from cgpcore.compiler.arrays import Array
from cgpcore.formulas.algebra import ONE, Sum, Term, alone, call, multiply, power
from cgpcore.formulas.autodiff import values_of
from cgpcore.searches.laws.best_first import BestFirstSearch
from cgpcore.searches.laws.candidate_terms import CandidateTerms, as_evaluations, best_matches, orthonormal
from cgpcore.searches.laws.projection import Component, Components, Projection, ShapeFitter
from cgpcore.searches.laws.shape_changes import exchanged, reduced, times, uniform, with_others
from cgpcore.searches.laws.shapes import SHAPES, PlacedShape, grid, usable_shapes

_FIRST_STEPS, _MORE_STEPS, _FINALISTS, _OFFERED = 3, 25, 8, 3
_NEW_TERMS, _NEW_FACTORS, _MOST_EXCHANGES, _MOST_FACTORS = 8, 2, 14, 3
_GENTLE_DECAYS = 8
"""The grid's first decays are the gentlest, on the feature itself."""


class RankedSum(NamedTuple):
    cost: float
    """An estimate of the description length, per row."""
    constants: int
    components: Components


@dataclass
class ShapeBeam:
    """What a checkpoint holds of a `ShapeSearch`."""

    waiting: list[RankedSum] = field(default_factory=list)
    """The sums that have not been changed yet."""
    kept: list[RankedSum] = field(default_factory=list)
    seen: list[int] = field(default_factory=list)
    steps: int = 0
    idle: int = 0
    """The steps since the last that made a real gain."""


SHAPE_CLASSES = ShapeBeam, RankedSum, Component, PlacedShape
"""What a checkpoint has to know."""


def _ranks(sums: Collection[RankedSum]) -> dict[RankedSum, int]:
    """For each, how many others cost less and have no more constants."""
    costs, constants = np.reshape([each[:2] for each in sums], (-1, 2)).T
    counts = ((costs < costs[:, None]) & (constants <= constants[:, None])).sum(axis=1)
    return dict(zip(sums, counts.tolist(), strict=True))


class ShapeSearch:
    """`attempt` gives the rows, the features, the building blocks and the limits. `families` may enter."""

    def __init__(self, attempt: BestFirstSearch, families: Collection[str], beam: ShapeBeam) -> None:
        self._attempt, self._scorer, self.beam = attempt, attempt.scorer, beam
        self._fitter = ShapeFitter(attempt.scorer.sample, attempt.scorer.spend)
        self._names = [name for name in usable_shapes(attempt.constraints.functions) if SHAPES[name].family in families]

    @cached_property
    def _pool(self) -> tuple[list[Component], CandidateTerms, list[Array]]:
        """The components that may enter, their values, and the numbers of each sort: a family on an axis."""
        attempt, sample = self._attempt, self._scorer.sample
        placed, values = grid(attempt.features, self._names, sample, np.random.default_rng(attempt.seed))
        plain = [power(feature, exponent) for feature in attempt.features for exponent in (1.0, 2.0, -1.0)]
        if "log" in attempt.functions:
            plain += [call("log", np.log, alone(feature)) for feature in attempt.features if feature.positive]
        if len(attempt.features) > 1:
            plain += [multiply(a, power(b, e)) for a in attempt.features for b in attempt.features for e in (1, -1)]
            plain += attempt.blocks
        plain = list(dict.fromkeys([ONE, *plain]))
        components = [*(Component(ONE, (shape,)) for shape in placed), *map(Component, plain)]
        values = np.vstack([values, *(values_of(each, sample.columns) for each in plain)])
        values = np.nan_to_num(values / np.abs(values).max(axis=1, keepdims=True) * np.isfinite(values.sum(1))[:, None])
        values[np.abs(values) < 1e-30] = 0  # Products of the far tails would be subnormal numbers, which are slow.
        sorts: dict[object, list[int]] = {}
        for number, (fixed, shapes) in enumerate(components):
            sort = (shapes[0].family, shapes[0].feature, shapes[0].axis) if shapes else fixed in attempt.blocks
            sorts.setdefault(sort, []).append(number)
        pool = CandidateTerms(values, np.zeros(len(values)), lambda number: components[number].fixed)
        return components, pool, [np.array(numbers) for numbers in sorts.values()]

    def _ranked(self, fit: Projection) -> RankedSum:
        nats, rows = self._scorer.nats, len(self._scorer.sample)
        constants = len(fit.components) + len(fit.slopes)
        length = constants * nats.fitted + sum(
            nats.of(c.fixed) + sum(shape.nats for shape in c.shapes) for c in fit.components
        )
        cost = self._fitter.nll(fit) + self._scorer.parsimony * length if constants < rows - 1 else math.inf
        return RankedSum(cost, constants, fit.components)

    def _signature(self, fit: Projection) -> int:
        """Sums of the same sorts of components, with the same error, are taken to be the same."""
        sorts = [
            (f"{self._scorer.nats.of(fixed):.2f}", sorted(each[:3] for each in own)) for fixed, own in fit.components
        ]
        return zlib.crc32(repr((sorted(sorts), round(100 * self._fitter.nll(fit)))).encode())

    def _matches(self, sites: Array, residuals: Array, lines: list[Array], most: int) -> list[tuple[int, Component]]:
        """The best pairs of a site and a component, of different sorts. `lines` span what a new fit would make up."""
        components, pool, sorts = self._pool
        basis = orthonormal(np.reshape(lines, (-1, len(residuals))))
        shares = best_matches(pool, sites, residuals, basis)[0]
        self._scorer.spend(as_evaluations(shares.size // 4))
        pairs = {(0, int(numbers[shares[0, numbers].argmax()])) for numbers in sorts}
        for numbers in sorts:
            site, place = divmod(int(shares[:, numbers].argmax()), len(numbers))
            pairs.add((site, int(numbers[place])))
        # The first site is the plainest, and keeps its turn unless another explains much more.
        ranked = sorted(pairs, key=lambda pair: (-shares[pair] * (0.7 if pair[0] else 1), pair))[:most]
        return [(site, components[number]) for site, number in ranked if shares[site, number] > 0]

    def _with_new_term(self, fit: Projection) -> Iterator[Components]:
        """A shape or a plain term, by itself or times a feature or a formula that is there already."""
        factors = [ONE, *(each.fixed for each in fit.components), *map(alone, self._attempt.features)]
        factors += [power(feature, 2.0) for feature in self._attempt.features if len(self._attempt.features) < 3]
        factors = [each for each in dict.fromkeys(factors) if np.isfinite(self._fitter.weighted(each)).all()]
        sites = np.array([self._fitter.weighted(each) for each in factors])
        lines = [*fit.values, *(slope for _, slope in fit.slopes)]
        for site, new in self._matches(sites, fit.residuals, lines, _NEW_TERMS):
            yield *fit.components, times(Component(factors[site]), new)
        if len(self._attempt.features) == 1:  # A baseline may explain little until the shapes have moved.
            plain = [each for each in self._pool[0] if not each.shapes and each not in fit.components]
            yield from ((*fit.components, each) for each in plain)

    def _with_new_factor(self, fit: Projection) -> Iterator[Components]:
        for number, old in enumerate(fit.components):
            if old != Component() and len(old.shapes) < _MOST_FACTORS:
                lines = [line for owner, line in [*enumerate(fit.values), *fit.slopes] if owner != number]
                missing = fit.residuals + fit.coefficients[number] * fit.values[number]
                for _, new in self._matches(
                    fit.values[number][None], missing, lines, _NEW_FACTORS * (3 if len(fit.slopes) < 3 else 1)
                ):
                    yield with_others(fit.components, number, times(old, new))

    def _with_new_baseline(self, fit: Projection) -> Iterator[Components]:
        """The narrow peaks and steps stay, and all the broad parts give way to a constant, a line or a decay."""
        sample = self._scorer.sample
        narrow = tuple(each for each in fit.components if any(shape.is_narrow(sample) for shape in each.shapes))
        if narrow and len(self._attempt.features) == 1:
            line, level = Component(alone(self._attempt.features[0])), Component()
            decays = [each for each in self._pool[0] if each.shapes and each.shapes[0].family == "decay"]
            yield from ((*narrow, *baseline) for baseline in ((level,), (level, line)))
            fits = [each for decay in decays[:_GENTLE_DECAYS] if (each := self._fitter.projected((*narrow, decay)))]
            for best in sorted(fits, key=lambda each: each.squares)[:1]:
                yield from (best.components, (*best.components, level))

    def _keep(self, trials: Iterable[Components]) -> None:
        """Racing: all get a few steps of fitting, and only the best of each size get more."""
        beam, fitter, sample = self.beam, self._fitter, self._scorer.sample
        fits = [fitter.improved(fit, _FIRST_STEPS) for fit in map(fitter.projected, dict.fromkeys(trials)) if fit]
        raced = {self._ranked(fit): fit for fit in fits if self._signature(fit) not in beam.seen}
        least, ranks = min((each.cost for each in beam.kept), default=math.inf), _ranks([*raced, *beam.kept])
        by_cost, by_rank = sorted(raced, key=lambda each: each.cost), sorted(raced, key=lambda e: (ranks[e], e.cost))
        for finalist in list(dict.fromkeys([*by_cost[: _FINALISTS // 2], *by_rank]))[:_FINALISTS]:
            ranked = self._ranked(fit := fitter.improved(raced[finalist], _MORE_STEPS))
            if ranked.cost < math.inf and (signature := self._signature(fit)) not in beam.seen:
                beam.seen.append(signature)
                is_sound = all(shape.suits(sample) for each in fit.components for shape in each.shapes)
                if is_sound and self._attempt.allowed(fitter.formula(fit)):
                    beam.waiting.append(ranked)
                    beam.kept.append(ranked)
                    beam.idle *= ranked.cost > least - 0.01

    def _next(self) -> RankedSum:
        """By turns the best sum, and a small one that is among the best of its size and so may lead elsewhere."""
        beam, ranks = self.beam, _ranks(self.beam.kept)
        if beam.steps % 2:
            return min(beam.waiting, key=lambda each: each.cost)
        return min(beam.waiting, key=lambda each: (each.constants + 1.5 * ranks.get(each, 0), each.cost))

    def start_from(self, formula: Sum) -> None:
        """From the formula's terms, each of which may give way to a shape or be multiplied by one."""
        terms = [Component(Sum((Term(1.0, term.factors),))) for term in formula.terms]
        self.beam.waiting = [RankedSum(math.inf, 0, tuple(dict.fromkeys([*terms, Component()])))]

    def step(self) -> None:
        """Try the changes to the best sum that is waiting."""
        beam = self.beam
        beam.steps, beam.idle = beam.steps + 1, beam.idle + 1
        beam.waiting.remove(chosen := self._next())
        if fit := self._fitter.projected(chosen.components):
            others = list(exchanged(fit.components, self._names))
            drawn = np.random.default_rng([*self._attempt.seed, beam.steps]).permutation(len(others))
            grown = [*self._with_new_term(fit), *self._with_new_factor(fit), *self._with_new_baseline(fit)]
            grown += uniform(fit.components, self._names)
            self._keep([*grown, *(others[i] for i in drawn[:_MOST_EXCHANGES]), *reduced(fit.components)])

    def formulas(self, fitter: ShapeFitter, only_best: bool) -> list[Sum]:
        """The few best sums and the best of each smaller size, fitted to the rows of this fitter."""
        ranks, ordered = _ranks(self.beam.kept), sorted(self.beam.kept, key=lambda each: each.cost)
        chosen = ordered[:1] if only_best else ordered[:_OFFERED] + [e for e in ordered[_OFFERED:] if not ranks[e]]
        fits = (fitter.projected(each.components) for each in chosen)
        return [fitter.formula(fitter.improved(fit, _MORE_STEPS)) for fit in fits if fit]

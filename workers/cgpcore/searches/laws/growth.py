"""Gradient-guided mutation: a new term, factor or call, chosen by matching pursuit on the formula's residuals.

A site is a place in the formula, given as the derivative of the output, on each row, by what is inserted there.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np

from cgpcore.compiler.arrays import Array
from cgpcore.formulas.algebra import (
    ONE,
    Base,
    Call,
    Factor,
    Feature,
    Sum,
    Term,
    add,
    alone,
    call,
    constant,
    features_in,
    is_constant,
    multiply,
    power,
    product,
    replaced,
    scaled,
)
from cgpcore.formulas.autodiff import values_of
from cgpcore.searches.laws.candidate_terms import (
    CandidateTerms,
    as_evaluations,
    best_matches,
    forward_selection,
    joined,
    orthonormal,
)
from cgpcore.searches.laws.fitting import Fit, Free, MDLScorer
from cgpcore.searches.laws.library import PartLibrary, calls_on, candidates_of, powers, shifted

Change = Callable[[Sum, float], Sum]
"""Makes the new formula from a candidate and its coefficient."""
Proposal = Callable[[float], Sum]
"""Makes the new formula from the share of the recommended step to take."""

_MOST_TERMS = 6
_LOOSE = 1 + 1e-7
"""An exponent times this is no longer round, and so is fitted."""


def _step(change: Change, candidate: Sum, weight: float, share: float) -> Sum:
    return change(candidate, share * weight)


class Growth:
    """Proposals for one formula."""

    def __init__(
        self, formula: Sum, scorer: MDLScorer, library: PartLibrary, blocks: Sequence[Sum], rng: np.random.Generator
    ) -> None:
        self._formula, self._scorer, self._library, self._rng = formula, scorer, library, rng
        fit = Fit(formula, scorer, Free.EXPONENTS)
        self._graph = graph = fit.graph
        self._residuals, jacobian = fit.linearised()
        self._basis = orthonormal(jacobian)
        self._sums = [number for number, node in enumerate(graph.nodes) if isinstance(node.base, Sum)]
        values = graph.products * graph.constants[: len(graph.terms), None]
        self._effects = values * graph.adjoints[graph.sum_of_term]
        """Terms × rows: the derivative of the output by the logarithm of each term."""
        varying = [number for number, term in enumerate(graph.terms) if term.factors]
        self._terms = rng.permutation(varying)[:_MOST_TERMS].tolist()
        self._blocks = self._candidates_from(blocks)

    def _candidates_from(self, blocks: Sequence[Sum]) -> CandidateTerms:
        """The formula's own parts and these others, as they are and under each function."""
        graph, sample = self._graph, self._scorer.sample
        own = [alone(node.base) for node in graph.nodes if not isinstance(node.base, Feature)]
        own += [Sum((Term(1.0, graph.terms[term].factors),)) for term in self._terms]
        chosen = [block for block in dict.fromkeys([*own, *blocks]) if not is_constant(block)]
        plain = candidates_of(chosen, [self._scorer.nats.of(block) / 2 for block in chosen], sample).usable()
        calls = calls_on(plain, self._library.functions, self._rng)
        return joined([plain, calls, powers(plain, 2.0), powers(plain, -1.0)]).usable()

    def _with_term(self, term: int, new: Sum) -> Sum:
        """The formula with `new` in place of one of its terms."""
        node = self._graph.nodes[self._graph.sum_of_term[term]]
        others = Sum(tuple(self._graph.terms[other] for other in node.terms if other != term))
        return replaced(self._formula, node.base, add(others, new))

    def _added(self, node: int, candidate: Sum, weight: float) -> Sum:
        old = self._graph.nodes[node].base
        return replaced(self._formula, old, add(alone(old), scaled(candidate, weight)))

    def _times(self, term: int, *factors: Factor) -> Sum:
        old = self._graph.terms[term]
        return self._with_term(term, product(old.coefficient, [*old.factors, *factors]))

    def _with_multiple(self, term: int, candidate: Sum, weight: float) -> Sum:
        old = Sum((self._graph.terms[term],))
        return self._with_term(term, add(old, scaled(multiply(old, candidate), weight)))

    def _substituted(self, term: int, candidate: Sum, weight: float) -> Sum:
        return self._with_term(term, scaled(candidate, float(weight)))

    def _bracketed(self, term: int, exponent: float, candidate: Sum, weight: float) -> Sum:
        return self._times(term, (add(ONE, scaled(candidate, weight / exponent)), exponent))

    def _damped(self, term: int, candidate: Sum, weight: float) -> Sum:
        return self._times(term, (call("exp", np.exp, scaled(candidate, weight)), 1.0))

    def _raised(self, term: int, candidate: Sum, exponent: float) -> Sum:
        values = values_of(candidate, self._scorer.sample.columns)
        if values.min() > 0 or values.max() < 0:
            typical = math.exp(np.clip(-exponent * np.log(np.abs(values)).mean(), -700, 700))
            return self._times(term, (scaled(candidate, np.sign(values[0])), exponent), (constant(typical), 1.0))
        return self._times(term, (candidate, float(np.round(exponent)) or 1.0))

    def _shifted(self, terms: Sequence[int], feature: Feature, candidate: Sum, weight: float) -> Sum:
        """The feature plus something, in one term or else everywhere."""
        new = add(alone(feature), scaled(candidate, weight))
        if len(terms) > 1:
            return replaced(self._formula, feature, new)
        old = self._graph.terms[terms[0]]
        factors = [(new if base == feature else base, exponent) for base, exponent in old.factors]
        return self._with_term(terms[0], product(old.coefficient, factors))

    def _best(
        self, pool: CandidateTerms, sites: Array, changes: Sequence[Sequence[Change]], most: int
    ) -> Iterator[Proposal]:
        """The most promising pairs of a site and a candidate, at most two at a site."""
        if not len(sites) or not len(pool):
            return
        shares, weights = best_matches(pool, sites, self._residuals, self._basis)
        self._scorer.spend(as_evaluations(shares.size))
        gains = -0.5 * np.log1p(-shares)
        # Among candidates that explain about as much, the simplest is the likeliest to be right.
        gains -= (self._scorer.parsimony + 0.02 * gains.max()) * pool.costs + 1e9 * (shares == 0)
        pairs = [(site, candidate) for site, line in enumerate(gains) for candidate in np.argsort(-line)[:2].tolist()]
        for site, candidate in sorted(pairs, key=lambda pair: -gains[pair])[:most]:
            if weight := float(weights[site, candidate]):
                yield from (partial(_step, change, pool.make(candidate), weight) for change in changes[site])

    def _new_parts(self) -> Iterator[Proposal]:
        library, adjoints, effects = self._library, self._graph.adjoints, self._effects[self._terms]
        sums = self._sums[-1:] + self._rng.permutation(self._sums[:-1])[:_MOST_TERMS].tolist()
        added = [[partial(self._added, node)] for node in sums]
        yield from self._best(library.terms, adjoints[sums], added, 3)
        yield from self._best(self._blocks, adjoints[sums], added, 1)
        yield from self._best(library.simple, adjoints[sums[1:]], added[1:], 2)
        relative: list[list[Change]] = []
        for term in self._terms:
            others: list[Change] = [partial(self._bracketed, term, each * _LOOSE) for each in (0.5, -0.5)]
            others += [partial(self._damped, term)] * ("exp" in library.functions)
            chosen = others[self._rng.integers(len(others))]
            relative.append([partial(self._with_multiple, term), partial(self._bracketed, term, -1.0), chosen])
        yield from self._best(library.terms, effects, relative, 2)
        yield from self._best(self._blocks, effects, [changes[:2] for changes in relative], 1)
        yield from self._best(library.factors, effects, [[partial(self._raised, term)] for term in self._terms], 3)

    def _shifts(self) -> Iterator[Proposal]:
        graph, uses = self._graph, dict[Feature, list[tuple[int, Array]]]()
        for number, term in enumerate(graph.terms):
            for base, exponent in term.factors:
                if isinstance(base, Feature):
                    slope = np.nan_to_num(self._effects[number] * exponent / self._scorer.sample.columns[base.column])
                    uses.setdefault(base, []).append((number, slope))
        groups = [(feature, [use]) for feature, each in uses.items() for use in each]
        groups = [(feature, each) for feature, each in groups if graph.terms[each[0][0]].factors != ((feature, 1),)]
        groups += [(feature, each) for feature, each in uses.items() if len(each) > 1]
        sites = np.array([np.sum([slope for _, slope in each], axis=0) for _, each in groups])
        changes = [[partial(self._shifted, [term for term, _ in each], feature)] for feature, each in groups]
        return self._best(self._library.simple, sites, changes, 2)

    def _replacements(self) -> Iterator[Proposal]:
        """A term gives way to a function of itself, of its argument or of some of its factors."""
        sample, functions = self._scorer.sample, self._library.functions
        for term in self._terms[:2]:
            factors = self._graph.terms[term].factors
            inside = [each for each in factors if self._rng.random() < 0.7] or list(factors)
            inner = product(1.0, inside)
            if len(inside) == 1 and isinstance(only := inside[0][0], Call | Sum):
                inner = only.arguments[0] if isinstance(only, Call) else only
            rest = product(1.0, [each for each in factors if each not in inside])
            plain = candidates_of([inner], [0], sample)
            calls = calls_on(plain, functions, self._rng, draws=4)
            pool = joined([calls, shifted(calls, -1.0), *(powers(plain, p) for p in (1.0, 0.5, 2.0, -1.0))]).usable()
            site = self._graph.adjoints[self._graph.sum_of_term[term]] * values_of(rest, sample.columns)
            if len(pool):
                self._scorer.spend(as_evaluations(len(pool)))
                shares, weights = best_matches(pool, site[None], self._residuals + self._effects[term], self._basis[:0])
                best = int(shares.argmax())
                new = multiply(rest, pool.make(best))
                yield partial(_step, partial(self._substituted, term), new, weights[0, best])

    def _freed_exponent(self) -> Iterator[Proposal]:
        """The exponent of a sum or a call is fitted, where that is positive."""
        graph = self._graph
        nodes = [i for i, node in enumerate(graph.nodes) if len(node.terms) > 1 or isinstance(node.base, Call)]
        nodes = [i for i in nodes if graph.values[i].min() > 0]
        if nodes:
            base: Base = graph.nodes[self._rng.choice(nodes)].base
            yield lambda _: replaced(self._formula, base, power(base, _LOOSE))

    def _several_terms(self, room: int) -> Iterator[Proposal]:
        """A table of many weak effects would otherwise need a step for each."""
        site, count = self._graph.adjoints[-1], min(room // 6, _MOST_TERMS, len(self._residuals) // 20)
        for pool in (self._library.terms, self._library.simple) if count > 1 else ():
            pool = pool[np.array(forward_selection(pool, site, self._residuals, self._basis, count), int)]
            self._scorer.spend(as_evaluations(len(self._library.terms)))
            sizes = 1e-3 * np.abs(self._residuals).max() / np.abs(pool.values * site).max(axis=1)
            new = add(*(scaled(pool.make(i), size) for i, size in enumerate(sizes.tolist())))
            yield partial(_step, partial(self._added, len(self._graph.nodes) - 1), new, 1.0)

    def proposals(self, room: int) -> Iterator[Proposal]:
        """`room` is the symbols by which the formula may grow in many places at once."""
        yield from self._several_terms(room)
        yield from self._new_parts()
        yield from self._shifts()
        yield from self._replacements()
        yield from self._freed_exponent()

    def removals(self) -> Iterator[Sum]:
        """The formula without a term, without all terms that have a feature, or with a call's argument in its place."""
        yield from (self._with_term(term, Sum(())) for term in range(len(self._graph.terms)))
        for feature in features_in(self._formula):
            yield Sum(tuple(term for term in self._formula.terms if feature not in features_in(Sum((term,)))))
        for node in self._graph.nodes:
            if isinstance(node.base, Call):
                yield from (replaced(self._formula, node.base, argument) for argument in node.base.arguments)

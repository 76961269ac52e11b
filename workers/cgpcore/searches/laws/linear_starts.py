"""First formulas from linear algebra: log-linear regression, sparse regression and implicit rational relations."""

import math
from collections.abc import Iterator, Sequence
from itertools import combinations_with_replacement

import numpy as np

from cgpcore.compiler.arrays import Array
from cgpcore.formulas.algebra import Factor, Feature, Sum, add, alone, call, constant, product, scaled
from cgpcore.formulas.autodiff import values_of
from cgpcore.formulas.losses import log_weights
from cgpcore.searches.laws.candidate_terms import (
    CandidateTerms,
    as_evaluations,
    best_matches,
    forward_selection,
    orthonormal,
)
from cgpcore.searches.laws.fitting import MDLScorer
from cgpcore.searches.laws.library import Functions, PartLibrary

_MOST_FACTORS, _MOST_CHOSEN = 2, 18
_MOST_MONOMIALS, _MOST_TERMS = 170, 14


def _to_scale(factors: Sequence[Factor], scorer: MDLScorer) -> Sum:
    """The product, with the coefficient that fits best."""
    sample, shape = scorer.sample, product(1.0, factors)
    values = values_of(shape, sample.columns)
    size = np.abs(values).max()
    values /= size
    return scaled(shape, float((sample.weights * values) @ sample.y / (sample.weights @ values**2) / size))


def linear_fits(scorer: MDLScorer, intercept: bool) -> Iterator[Sum]:
    """The best line in one feature, and the plane in all, so that even the smallest budget has an answer."""
    sample = scorer.sample
    scorer.spend(len(sample.features))
    y = 4 * sample.y - 2 if sample.loss == "logistic" else sample.y
    means, mean = sample.columns.mean(axis=1) * intercept, float(y.mean()) * intercept
    centred = sample.columns - means[:, None]
    sizes = np.abs(centred).max(axis=1) + 1e-300
    centred /= sizes[:, None]
    best = int(np.nan_to_num(np.abs(centred @ (y - mean)) / np.linalg.norm(centred, axis=1)).argmax())
    for chosen in ([best], list(range(len(centred))))[: 1 + (1 < len(centred) <= _MOST_TERMS)]:
        slopes = np.linalg.lstsq(centred[chosen].T, y - mean)[0] / sizes[chosen]
        terms = [product(slope, [(sample.features[i], 1.0)]) for i, slope in zip(chosen, slopes.tolist(), strict=True)]
        yield add(*terms, constant(mean - slopes @ means[chosen]))


def power_laws(scorer: MDLScorer, features: Sequence[Feature], library: PartLibrary) -> Iterator[Sum]:
    """A product of powers of the features, and then with more and more of the library's factors.

    In logarithms a product is a sum, so least squares finds its exponents and matching pursuit its separable factors.
    """
    sample = scorer.sample
    weights = log_weights(sample.y)
    target = weights * np.log(np.abs(sample.y) + 1e-300)
    bases: list[Sum | Feature] = [each for each in features if sample.columns[each.column].all()]

    def design(bases: Sequence[Sum | Feature]) -> Array:
        return weights * np.array(
            [np.ones(len(sample)), *(np.log(np.abs(values_of(b, sample.columns))) for b in bases)]
        )

    def law(bases: Sequence[Sum | Feature]) -> Sum:
        scorer.spend(len(bases) + 1)
        factors: list[Factor] = []
        for base, exponent in zip(bases, np.linalg.lstsq(design(bases).T, target)[0][1:].tolist(), strict=True):
            values = values_of(base, sample.columns)
            if isinstance(base, Sum) and values.max() < 0:
                base, values = scaled(base, -1), -values
            factors.append((base, exponent if values.min() > 0 else float(np.round(exponent))))
        return _to_scale(factors, scorer)

    yield law(bases)
    for _ in range(_MOST_FACTORS if len(library.factors) else 0):
        shares = best_matches(library.factors, weights[None], target, orthonormal(design(bases)))[0][0]
        scorer.spend(as_evaluations(len(shares)))
        best = np.argsort(np.log1p(-shares) + 0.02 * library.factors.costs)[:2]
        found = [library.factors.make(i) for i in best if shares[i] > 0.05]
        found = [each for each in found if np.isfinite(design([each])).all()]
        if not found:
            return
        yield from (law([*bases, each]) for each in found)
        bases.append(found[0])


def _backward_elimination(
    pool: CandidateTerms, site: Array, target: Array, scorer: MDLScorer, longest: int
) -> Iterator[tuple[float, Array]]:
    """The cost and the coefficients of all entries, and then of ever fewer."""
    lines = pool.values * site
    norms, kept = np.linalg.norm(lines, axis=1), list(range(len(pool)))
    triangle = np.asarray(np.linalg.qr(np.vstack([lines / norms[:, None], target]).T, mode="r"))
    while kept:
        inverse = np.linalg.pinv(triangle[:, kept], 1e-13)
        weights, coefficients = inverse @ triangle[:, -1], np.zeros(len(pool))
        squares = np.sum((triangle[:, kept] @ weights - triangle[:, -1]) ** 2) + 1e-22 * (target @ target) + 1e-300
        coefficients[kept] = weights / norms[kept]
        nats = scorer.parsimony * (pool.costs[kept] + scorer.nats.fitted)
        if len(kept) == 1 or np.sum(2 + pool.costs[kept] / 2) <= longest:  # Roughly its length.
            yield 0.5 * math.log(squares) + nats.sum(), coefficients
        kept.pop(int(np.argmin(0.5 * np.log1p(weights**2 / (inverse**2).sum(axis=1) / squares) - nats)))


def sparse_sums(scorer: MDLScorer, library: PartLibrary, longest: int) -> Iterator[Sum]:
    """A few of the library's terms that add up to the target: of its simplest terms, of more, and of all.

    Terms resemble each other, so the first choices are often wrong. Therefore too many are chosen, and the needless
    ones are then dropped.
    """
    sample, terms = scorer.sample, library.terms
    site, size = np.sqrt(sample.weights), float(np.abs(sample.y).max())
    target, order = site * sample.y / size, np.argsort(terms.costs, kind="stable")
    for count in sorted({min(len(terms), each) for each in (25, 100, 400, len(terms))}):
        pool = terms[order[:count]] if count < len(terms) else terms
        chosen = forward_selection(pool, site, target, np.zeros((0, len(site))), min(_MOST_CHOSEN, len(sample) // 2))
        scorer.spend(as_evaluations(count * len(chosen)))
        if chosen:
            pool = pool[np.array(chosen)]
            _, coefficients = min(_backward_elimination(pool, site, target, scorer, longest), key=lambda pair: pair[0])
            yield add(*(scaled(pool.make(i), size * each) for i, each in enumerate(coefficients.tolist()) if each))


def single_calls(scorer: MDLScorer, library: PartLibrary) -> Iterator[Sum]:
    """a + b × f(c × u) for the best few of the library's calls, which need c fitted before they beat a long sum."""
    sample, site = scorer.sample, np.sqrt(scorer.sample.weights)
    shares, weights = (
        each[0] for each in best_matches(library.calls, site[None], site * sample.y, orthonormal(site[None]))
    )
    scorer.spend(as_evaluations(len(shares)))
    for i in np.argsort(-shares)[:3].tolist():
        rest = np.average(sample.y - weights[i] * library.calls.values[i], weights=sample.weights)
        yield add(scaled(library.calls.make(i), float(weights[i])), constant(rest))


def _first_dependence(columns: Array) -> Array | None:
    """Weights under which the first columns that depend on each other add up to 0."""
    columns = columns / np.abs(columns).max(axis=1, keepdims=True)
    norms = np.linalg.norm(columns, axis=0)
    triangle = np.asarray(np.linalg.qr(columns / norms, mode="r"))
    dependent = np.flatnonzero(np.abs(triangle.diagonal()) < 1e-11)
    if not len(dependent) or not (last := dependent[0]):
        return None
    weights = np.append(np.linalg.solve(triangle[:last, :last], triangle[:last, last]), -1)
    weights[np.abs(weights) < 1e-6 * np.abs(weights).max()] = 0
    return np.asarray(weights / norms[: last + 1])


def _rational_relation(scorer: MDLScorer, bases: Sequence[Sum]) -> Iterator[Sum]:
    """P / Q with sparse polynomials P and Q of the bases, if the target is exactly that.

    The relation P - y × Q = 0 is linear in the coefficients. Among the columns M and y × M for
    the monomials M by rising degree, the first that depends on those before it gives the relation of lowest degree.
    """
    sample, monomials = scorer.sample, list[tuple[int, ...]]()
    for degree in range(9):
        if math.comb(len(bases) + degree, degree) <= min(_MOST_MONOMIALS, len(sample) // 2 - 5):
            monomials += combinations_with_replacement(range(len(bases)), degree)
    if not monomials:
        return
    scorer.spend(2 * len(monomials))
    values = np.array([values_of(base, sample.columns) for base in bases])
    units, unit = np.abs(values).mean(axis=1), np.abs(sample.y).mean()
    plain = np.array([(values / units[:, None])[list(each)].prod(axis=0) for each in monomials])
    columns = np.stack([plain, plain * (sample.y / unit)], axis=1).reshape(-1, len(sample)).T

    def polynomial(weights: Array) -> Sum:
        used = [(weight, list(each)) for weight, each in zip(weights, monomials, strict=False) if weight]
        return add(*(product(float(w / units[each].prod()), [(bases[i], 1.0) for i in each]) for w, each in used))

    if not np.isfinite(columns).all() or (weights := _first_dependence(columns)) is None:
        return
    if np.count_nonzero(weights) <= _MOST_TERMS and weights[1::2].any():
        yield product(-float(unit), [(polynomial(weights[::2]), 1.0), (polynomial(weights[1::2]), -1.0)])


def rational_relations(
    scorer: MDLScorer, features: Sequence[Feature], functions: Functions, power: float
) -> Iterator[Sum]:
    """The first such relation among the features in this power, or with one of them replaced by a function of it."""
    plain = [product(1.0, [(feature, power if feature.positive else 1.0)]) for feature in features]
    names = [name for name in ("cos", "sin", "exp", "log")[: 4 if len(features) < 3 else 2] if name in functions]
    choices = [
        [*plain[:i], call(name, functions[name], alone(feature)), *plain[i + 1 :]]
        for i, feature in enumerate(features)
        for name in names
    ]
    for bases in [plain, *choices]:
        if found := list(_rational_relation(scorer, bases)):
            yield from found
            return

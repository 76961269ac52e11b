"""The library of small subgraphs from which a formula's next part is chosen: monomials, sums, and calls on those."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache, cached_property
from itertools import combinations
from itertools import product as every

import numpy as np

from cgpcore.compiler.arrays import Array
from cgpcore.formulas.algebra import ONE, Feature, Sum, add, alone, call, constant, multiply, power, product, scaled
from cgpcore.formulas.autodiff import values_of
from cgpcore.formulas.losses import Sample
from cgpcore.searches.laws.candidate_terms import CandidateTerms, joined
from cgpcore.searches.laws.description_length import CodeLengths

Functions = Mapping[str, Callable[..., Array]]
"""The chosen functions that are written as calls, by name."""

MOST_COMBINED = 10
"""Of more features than this, an attempt combines only some."""

_MONOMIALS, _ARGUMENTS, _MIXED = 700, 50, 400


def candidates_of(formulas: Sequence[Sum], costs: Sequence[float], sample: Sample) -> CandidateTerms:
    values = np.array([values_of(each, sample.columns) for each in formulas]).reshape(-1, len(sample))
    return CandidateTerms(values, np.array(costs, float), formulas.__getitem__)


@cache
def _exponents(bases: int, degree: int) -> Array:
    """Monomials × bases: the whole exponents of each monomial of this degree."""
    blocks = [np.zeros((0, bases), np.int8)]
    for count in range(1, min(degree, bases, 5) + 1):
        patterns = [each for each in every((1, -1, 2, -2, 3, -3, 4, -4), repeat=count) if sum(map(abs, each)) == degree]
        for places in combinations(range(bases), count) if patterns else ():
            blocks.append(np.zeros((len(patterns), bases), np.int8))
            blocks[-1][:, places] = patterns
    return np.vstack(blocks)


def _exponent_table(bases: int, most: int, rng: np.random.Generator) -> Array:
    """Monomials by rising degree. Those of the last degree that fits are drawn at random."""
    table = np.zeros((0, bases))
    for degree in range(1, 9):
        lines = _exponents(bases, degree)
        if len(table) + len(lines) > most:
            return np.vstack([table, lines[np.sort(rng.choice(len(lines), most - len(table), replace=False))]])
        table = np.vstack([table, lines])
    return table


def _monomials(bases: CandidateTerms, table: Array, poles: bool = False) -> CandidateTerms:
    """With `poles`, a base that changes its sign may divide."""
    values = bases.values
    if not poles:
        one_sign = (values.min(axis=1) > 0) | (values.max(axis=1) < 0)
        table = table[(table[:, ~one_sign] >= 0).all(axis=1)]
    results = np.exp(table @ np.log(np.maximum(np.abs(values), 1e-300)))
    if (values < 0).any():
        results *= 1 - 2 * (((table % 2 == 1).astype(float) @ (values < 0)).astype(np.int8) & 1)
    costs = (
        (table != 0) @ bases.costs + np.log(np.maximum(np.abs(table), 1)).sum(axis=1) + 0.5 * (table < 0).sum(axis=1)
    )
    return CandidateTerms(
        results, costs, lambda i: product(1.0, [(bases.make(k), e) for k, e in enumerate(table[i].tolist()) if e])
    )


def powers(bases: CandidateTerms, exponent: float) -> CandidateTerms:
    return CandidateTerms(bases.values**exponent, bases.costs + 1, lambda i: power(bases.make(i), exponent))


def _sums(first: CandidateTerms, sign: float, second: CandidateTerms) -> CandidateTerms:
    values, costs = first.values + sign * second.values, first.costs + second.costs + 2
    return CandidateTerms(values, costs, lambda i: add(first.make(i), scaled(second.make(i), sign)))


def _products(first: CandidateTerms, second: CandidateTerms) -> CandidateTerms:
    values, costs = first.values * second.values, (first.costs + second.costs) / 2
    return CandidateTerms(values, costs, lambda i: multiply(first.make(i), second.make(i)))


def shifted(bases: CandidateTerms, by: Array | float) -> CandidateTerms:
    shifts = np.broadcast_to(by, len(bases))
    costs = bases.costs + np.where(np.abs(shifts) == 1, 2, 7)
    return CandidateTerms(bases.values + shifts[:, None], costs, lambda i: add(bases.make(i), constant(shifts[i])))


def _applied(
    name: str, function: Callable[..., Array], rate: Array | float, arguments: CandidateTerms
) -> CandidateTerms:
    rates = np.broadcast_to(rate, len(arguments))
    costs = arguments.costs + (9 if np.ndim(rate) else 4 if abs(rate) == 1 else 6)
    values = function(rates[:, None] * arguments.values)
    phase = constant(1e-3 if np.ndim(rate) and name in ("sin", "cos") else 0)  # So that one is fitted.
    return CandidateTerms(
        values, costs, lambda i: call(name, function, add(scaled(arguments.make(i), float(rates[i])), phase))
    )


def _hinges(name: str, function: Callable[..., Array], knots: Array, arguments: CandidateTerms) -> CandidateTerms:
    values, costs = function(arguments.values, knots[:, None]), arguments.costs + 11
    return CandidateTerms(values, costs, lambda i: call(name, function, arguments.make(i), constant(knots[i])))


def calls_on(
    arguments: CandidateTerms, functions: Functions, rng: np.random.Generator, draws: int = 1
) -> CandidateTerms:
    """Each function of each argument, as that is and at `draws` random rates that suit its range."""
    spread, size = arguments.values.std(axis=1), np.abs(arguments.values).mean(axis=1)
    steps = (np.arange(draws)[:, None] + rng.random(len(arguments))) / draws
    made = [arguments[:0]]
    for name, function in functions.items():
        if name in ("sin", "cos"):
            plain = [(rate, (rate * spread > 0.05) & (rate * spread < 12)) for rate in (1.0, 2.0, 0.5)[: 1 + draws]]
            rates = list(0.5 * 16**steps / spread)
        elif name == "exp":
            plain = [(rate, (size > 0.02) & (size < 10)) for rate in (-1.0, 1.0)]
            rates = [*(-0.4 * 8**steps / size), *(0.2 * 6**steps / size)]
        elif name == "tanh":
            plain, rates = [(1.0, (size > 0.1) & (size < 5))], list(0.4 * 8**steps / size)
        elif name in ("min", "max"):
            places = ((0.05 + 0.9 * steps) * arguments.values.shape[1]).astype(int) if draws > 1 else []
            knots = [np.sort(arguments.values)[np.arange(len(arguments)), each] for each in places]
            made += [_hinges(name, function, each, arguments) for each in knots]
            continue
        else:
            plain, rates = [(1.0, spread > 0)] * (name != "acos"), []
        made += [_applied(name, function, rate, arguments[suits]) for rate, suits in plain]
        made += [_applied(name, function, rate, arguments) for rate in rates]
    return joined(made).usable()


class PartLibrary:
    def __init__(
        self, sample: Sample, features: Sequence[Feature], functions: Functions, rng: np.random.Generator, rich: bool
    ) -> None:
        self.functions, self._sample = functions, sample
        self.one, self._inputs = candidates_of([ONE], [0], sample), self._plain(features)
        inputs, count = self._inputs, len(features)
        self._monomials = monomials = _monomials(
            inputs, _exponent_table(count, _MONOMIALS if rich else _MONOMIALS // 2, rng)
        ).usable()
        firsts, seconds = np.triu_indices(count, 1)
        self._sums = joined([_sums(inputs[firsts], sign, inputs[seconds]) for sign in (-1, 1)])
        drawn = rng.permutation(len(monomials))[: min(_ARGUMENTS // 2, 2 * count**2)]
        self._arguments = joined(
            [monomials[count : min(2 * _ARGUMENTS, 2 * count * (count + 1) + 4)], self._sums, monomials[drawn]]
        )
        if not rich:
            self._arguments = self._arguments[rng.permutation(len(self._arguments))[:_ARGUMENTS]]
        # Where features were centred, their zero means nothing, and a product counts from their least values.
        lowest = inputs.values.min(axis=1)
        lifted, centred = shifted(inputs, -lowest), (lowest[firsts] < 0) & (lowest[seconds] < 0)
        products = _products(lifted[firsts[centred]], lifted[seconds[centred]])
        draws = 6 if count > 2 else 14
        kinds = (inputs, draws), (self._arguments, 1 if count > 2 else 4), (products, 3 if count < 8 else 1)
        self.calls = joined([calls_on(each, functions, rng, times) for each, times in kinds])
        sinusoids = [_applied(name, functions[name], 1.0, inputs) for name in ("sin", "cos") if name in functions]
        self._sinusoids = joined([inputs[:0], *sinusoids])
        table = _exponent_table(count + len(self._sinusoids), _MIXED if rich else _MIXED // 5, rng)
        self._mixed = _monomials(
            joined([inputs, self._sinusoids]), table[table[:, count:].any(axis=1)], poles=count < 3
        )
        # Of many features only a few are combined, but any may enter as it is.
        self._others = self._plain([each for each in sample.features if each not in features]).usable()
        self._shifts = 4 ** rng.uniform(-1, 1, 3 * _ARGUMENTS)

    def _plain(self, features: Sequence[Feature]) -> CandidateTerms:
        return candidates_of([*map(alone, features)], [*map(CodeLengths.on(self._sample).of, features)], self._sample)

    @cached_property
    def simple(self) -> CandidateTerms:
        """The plainest terms."""
        return joined([self.one, self._monomials[: 2 * _ARGUMENTS], self._others])

    @cached_property
    def terms(self) -> CandidateTerms:
        """What may be added to a sum."""
        squares, roots = powers(self._sums, 2.0), powers(self._monomials[: 2 * _ARGUMENTS], 0.5)
        return joined([self.one, self._monomials, self.calls, self._mixed, squares, roots, self._others]).usable()

    @cached_property
    def factors(self) -> CandidateTerms:
        """What may multiply a term in some power. The values are the logarithms of their sizes."""
        bases = joined([self._sinusoids, self._monomials])[: 3 * _ARGUMENTS]
        drawn = self._shifts[: len(bases)] * np.abs(bases.values).mean(axis=1)
        made = [self._inputs, self._sums, self.calls, *(shifted(bases, by) for by in (1.0, -1.0, drawn))]
        if "exp" in self.functions:
            made.append(shifted(_applied("exp", np.exp, 1.0, joined([self._inputs, self._arguments])), -1.0))
        whole = joined(made)
        return CandidateTerms(np.log(np.abs(whole.values)), whole.costs, whole.make).usable()

"""A formula's values, and their derivatives by its constants and nodes, by reverse-mode automatic differentiation."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from cgpcore.compiler.arrays import Array
from cgpcore.formulas.algebra import Base, Call, Feature, Sum, Term, add, call, product
from cgpcore.formulas.losses import Sample


class Node(NamedTuple):
    base: Base
    terms: range = range(0)
    """A sum's."""
    sources: tuple[int, ...] = ()
    """A call's."""


class Power(NamedTuple):
    """A factor of a term."""

    term: int
    base: Base
    node: int | None
    """None for a positive feature, since all their powers are computed at once from logarithms."""


def _raised(values: Array, exponent: float) -> Array:
    return values if exponent == 1 else 1 / values if exponent == -1 else values**exponent


def _derivative(function: Callable[..., Array], arguments: Sequence[Array], which: int, values: Array) -> Array:
    """By a finite difference, so that a function needs no more than its one definition."""
    step = 1e-7 * np.abs(arguments[which]) + 1e-13 * (function not in (np.log, np.log10))
    moved = [each + step if i == which else each for i, each in enumerate(arguments)]
    return (function(*moved) - values) / step


class AutodiffGraph:
    """The graph of a formula on a sample. `constants` holds the terms' coefficients, and then the exponents.

    With `centred`, a change of an exponent keeps its term's typical size. Otherwise a feature near 1e30 would tie the
    exponent to the coefficient so tightly that neither could be fitted.
    """

    def __init__(self, formula: Sum, sample: Sample, centred: bool = True) -> None:
        self.sample = sample
        self.nodes: list[Node] = []
        self.terms: list[Term] = []
        self.powers: list[Power] = []
        self.sum_of_term: list[int] = []
        self._numbers: dict[Base, int] = {}
        self._others: list[list[tuple[int, int]]] = []
        """For each term, the node and the place among the powers of each factor that is no positive feature."""
        self._add(formula)
        exponents = [exponent for term in self.terms for _, exponent in term.factors]
        self.constants = np.array([*(term.coefficient for term in self.terms), *exponents])
        plain = [
            (len(self.terms) + i, each.term, each.base.column)
            for i, each in enumerate(self.powers)
            if each.node is None and isinstance(each.base, Feature)
        ]
        self._plain, self._plain_terms, columns = np.array(plain, np.intp).reshape(-1, 3).T
        used, self._plain_columns = np.unique(columns, return_inverse=True)
        self._logs = sample.logs if len(used) == len(sample.logs) else sample.logs[used]
        self._centres = sample.mean_logs[columns] * centred
        self._first_exponents = self.constants[self._plain]
        self._monomials_at = b"?"

    def _shifts(self, exponents: Array) -> Array:
        """For each term, the logarithm of the factor that keeps its typical size."""
        return np.bincount(self._plain_terms, self._centres * (self._first_exponents - exponents), len(self.terms))

    def _add(self, base: Base) -> int:
        if base in self._numbers:
            return self._numbers[base]
        if isinstance(base, Sum):
            sources = [
                [None if isinstance(each, Feature) and each.positive else self._add(each) for each, _ in term.factors]
                for term in base.terms
            ]
            node = Node(base, range(len(self.terms), len(self.terms) + len(base.terms)))
            for number, term, nodes in zip(node.terms, base.terms, sources, strict=True):
                self._others.append([(at, len(self.powers) + i) for i, at in enumerate(nodes) if at is not None])
                self.powers += [Power(number, each, at) for (each, _), at in zip(term.factors, nodes, strict=True)]
                self.terms.append(term)
                self.sum_of_term.append(len(self.nodes))
        else:
            node = Node(base, sources=tuple(map(self._add, base.arguments)) if isinstance(base, Call) else ())
        self._numbers[base] = len(self.nodes)
        self.nodes.append(node)
        return len(self.nodes) - 1

    def forward(self, constants: Array) -> Array:
        """The formula's values. Leaves the nodes' in `values`, and the terms' without coefficients in `products`."""
        self._at, self._exponents = constants, constants[len(self.terms) :].tolist()
        if (exponents := constants[self._plain]).tobytes() != self._monomials_at:
            table = np.zeros((len(self.terms), len(self._logs)))
            table[self._plain_terms, self._plain_columns] = exponents
            logs = table @ self._logs
            logs += self._shifts(exponents)[:, None]
            self._monomials, self._monomials_at = np.exp(logs, out=logs), exponents.tobytes()
        self.products = products = self._monomials.copy()
        self.values: list[Array] = []
        for base, terms, sources in self.nodes:
            if isinstance(base, Feature):
                self.values.append(self.sample.columns[base.column])
            elif isinstance(base, Call):
                self.values.append(base.numpy(*(self.values[source] for source in sources)))
            else:
                for term in terms:
                    for node, place in self._others[term]:
                        products[term] *= _raised(self.values[node], self._exponents[place])
                self.values.append(constants[terms.start : terms.stop] @ products[terms.start : terms.stop])
        return self.values[-1]

    def backward(self, factors: Array, free: Array) -> Array:
        """The Jacobian (free constants × rows) at the last `forward`, times row factors. Leaves `adjoints` too."""
        count = len(self.terms)
        by_coefficient = np.empty((count, len(factors)))
        self.adjoints = adjoints = np.zeros((len(self.nodes), len(factors)))
        adjoints[-1] = factors
        for number in range(len(self.nodes) - 1, -1, -1):
            base, terms, sources = self.nodes[number]
            if isinstance(base, Call):
                arguments = [self.values[source] for source in sources]
                for which, source in enumerate(sources):
                    derivative = _derivative(base.numpy, arguments, which, self.values[number])
                    adjoints[source] += adjoints[number] * derivative
            elif terms:
                own = slice(terms.start, terms.stop)
                np.multiply(self.products[own], adjoints[number], by_coefficient[own])
            for term in terms:
                for node, place in self._others[term]:
                    adjoints[node] += adjoints[number] * self._derivative_of_term(term, node, place)
        jacobian = np.empty((len(free), len(factors)))
        plain = {place: i for i, place in enumerate(self._plain.tolist())}
        for line, place in zip(jacobian, free.tolist(), strict=True):
            if place < count:
                line[:] = by_coefficient[place]
                continue
            term, _, at = self.powers[place - count]
            if at is None:
                np.subtract(self._logs[self._plain_columns[plain[place]]], self._centres[plain[place]], line)
            else:
                np.log(np.abs(self.values[at]) + 1e-300, line)
            line *= by_coefficient[term]
            line *= self._at[term]
        if not np.isfinite(jacobian.sum()):  # At the edge of a function's domain, a row has no derivative.
            jacobian[~np.isfinite(jacobian)] = adjoints[~np.isfinite(adjoints)] = 0
        return jacobian

    def _derivative_of_term(self, term: int, node: int, place: int) -> Array:
        exponent = self._exponents[place]
        derivative = self._monomials[term] * (self._at[term] * exponent)
        if exponent != 1:
            derivative *= _raised(self.values[node], exponent - 1)
        for other, its_place in self._others[term]:
            if its_place != place:
                derivative *= _raised(self.values[other], self._exponents[its_place])
        return derivative

    def formula(self, constants: Array) -> Sum:
        """With these constants, and simplified."""
        count = len(self.terms)
        coefficients = (constants[:count] * np.exp(self._shifts(constants[self._plain]))).tolist()
        factors: list[list[tuple[Power, float]]] = [[] for _ in self.terms]
        for each, exponent in zip(self.powers, constants[count:].tolist(), strict=True):
            factors[each.term].append((each, exponent))
        made: list[Base] = []
        sums: dict[int, Sum] = {}
        for number, (base, terms, sources) in enumerate(self.nodes):
            if isinstance(base, Call):
                base = call(base.name, base.numpy, *(sums[source] for source in sources))
            elif isinstance(base, Sum):
                bases = [[(f.base if f.node is None else made[f.node], e) for f, e in factors[t]] for t in terms]
                base = sums[number] = add(*map(product, coefficients[terms.start : terms.stop], bases))
            made.append(base)
        return sums[len(self.nodes) - 1]


def values_of(base: Base, columns: Array) -> Array:
    """The values alone, of a formula or of a part of one. `columns` is features × rows."""
    if isinstance(base, Feature):
        return np.asarray(columns[base.column])
    if isinstance(base, Call):
        return base.numpy(*(values_of(argument, columns) for argument in base.arguments))
    total = np.zeros(columns.shape[1])
    for term in base.terms:
        values = np.full(columns.shape[1], term.coefficient)
        for inner, exponent in term.factors:
            values *= _raised(values_of(inner, columns), exponent)
        total += values
    return total

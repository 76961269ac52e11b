"""Fitted constants written as places and widths: `tanh((x - 321)/4.6)`, and not `tanh(0.217*x - 69.8)`.

Each rule turns fitted constants into as many others, and leaves round numbers alone.
"""

import math
from typing import NamedTuple

from cgpcore.formulas.algebra import Base, Call, Feature, Sum, Term, alone, constant_part, features_in
from cgpcore.formulas.round_numbers import round_number
from cgpcore.formulas.trees import Tree, Writer

NEEDED_FUNCTIONS = frozenset({"add", "sub", "mul", "div", "pow"})
_LEAST_EXPONENT, _LARGEST_LOGARITHM = 0.15, 100
"""Beyond these, a width would be absurdly large or small."""


class _Line(NamedTuple):
    axis: Base
    slope: float
    place: float
    """Where it is 0."""


def _is_fitted(value: float) -> bool:
    return round_number(value) is None and 0 < abs(value) < math.inf


def _term_and_constant(base: Base) -> tuple[Term, float] | None:
    if isinstance(base, Sum) and len(base.terms) == 2 and constant_part(base):
        return base.terms[0], constant_part(base)
    return None


def _as_line(base: Base) -> _Line | None:
    """If it is slope × u + c with c fitted, where u is a feature or a logarithm; or log(c × x), which is one too."""
    match _term_and_constant(base):
        case Term(slope, ((Feature() | Call("log", _, _) as axis, 1.0),)), offset if _is_fitted(offset):
            return _Line(axis, slope, -offset / slope)
    match base:
        case Call("log", (Sum((Term(size, ((Feature() as feature, 1.0),)),)),), _) if _is_fitted(size) and size > 0:
            return _Line(base._replace(arguments=(alone(feature),)), 1.0, -math.log(size))
    return None


def _with_place(term: Term) -> Term:
    """k × (m × u + 1)² as k × m² × (u + 1/m)², where m is fitted."""
    match term.factors:
        case ((Sum((Term(slope, axis), Term(1.0 | -1.0 as one, ()))), 2.0),) if _is_fitted(slope):
            return Term(term.coefficient * slope * slope, ((Sum((Term(1.0, axis), Term(one / slope, ()))), 2.0),))
    return term


def _has_width(term: Term) -> bool:
    """Whether it is a multiple of exp(k × x) with k fitted, or of a power of a feature or of a shifted one."""
    match _with_place(term).factors:
        case ((Call("exp", (Sum((Term(rate, ((Feature(), 1.0),)),)),), _), 1.0),):
            return _is_fitted(rate)
        case ((base, exponent),) if isinstance(base, Feature) or _as_line(base):
            return abs(exponent) > _LEAST_EXPONENT and abs(exponent) != 1
    return False


def _with_usual_denominators(term: Term) -> Term:
    """a / (x² + c) as a/c / (x²/c + 1), and a / (c/x + 1) as a × x / (x + c), where x occurs nowhere else."""
    coefficient, factors = term.coefficient, dict(term.factors)
    for base, exponent in term.factors:
        if not (-2 <= exponent < 0 and (pair := _term_and_constant(base))):
            continue
        (inner, size), own = pair, set(features_in(alone(base)))
        if any(own.intersection(features_in(alone(other))) for other, _ in term.factors if other != base):
            continue
        match inner.factors:
            case ((Feature() as feature, -1.0),) if exponent == -1 and size == 1 and _is_fitted(inner.coefficient):
                del factors[base]
                factors |= {feature: 1.0, Sum((*alone(feature).terms, Term(inner.coefficient, ()))): exponent}
            case _ if inner.coefficient == 1 and 1e-100 < size < 1e100 and _is_fitted(size) and _has_width(inner):
                if _is_fitted(coefficient):
                    del factors[base]
                    factors[Sum((Term(1 / size, inner.factors), Term(1.0, ())))] = exponent
                    coefficient *= size**exponent
    return Term(coefficient, tuple(factors.items()))


class WidthWriter(Writer):
    def _term(self, term: Term) -> Tree:
        return super()._term(_with_usual_denominators(term))

    def _centred(self, axis: Base, place: float, width: float) -> Tree:
        """(axis − place) / width, in the order that makes the width positive."""
        if isinstance(axis, Call) and abs(place) < _LARGEST_LOGARITHM and axis.arguments[0].terms[0].coefficient == 1:
            quotient = self.tree(axis.arguments[0]), math.exp(place)
            return "div", self._applied("log", ("div", *(quotient if width > 0 else quotient[::-1]))), abs(width)
        tree = self.tree(axis)
        if width < 0:
            return "div", ("sub", place, tree), -width
        return "div", ("sub", tree, place) if place > 0 else ("add", tree, -place), width

    def _over_width(self, term: Term) -> Tree | None:
        """The size of k × u^p as (u / width)^p, and that of C × exp(k × x) as exp((x − place) / width)."""
        if not (_is_fitted(term.coefficient) and _has_width(term)):
            return None
        coefficient, ((base, exponent),) = _with_place(term)
        if not _is_fitted(size := abs(coefficient)):
            return None
        if isinstance(base, Call) and base.name == "exp":
            ((rate, ((feature, _),)),) = base.arguments[0].terms
            return self._applied("exp", self._centred(feature, -math.log(size) / rate, 1 / rate))
        if abs(math.log(size) / exponent) > _LARGEST_LOGARITHM:
            return None
        width, line = size ** (-1 / exponent), _as_line(base)
        if line and exponent == 2 and abs(line.slope) == 1:
            return "pow", self._centred(line.axis, line.place, width), exponent
        return (
            "pow",
            ("div", self.tree(base), width) if exponent > 0 else ("div", width, self.tree(base)),
            abs(exponent),
        )

    def _argument(self, name: str, argument: Sum) -> Tree | None:
        """A wave keeps its frequency and its phase, and exp(−k × x) or exp(−k × x²) its rate."""
        if (line := _as_line(argument)) and _is_fitted(line.slope) and name not in ("sin", "cos"):
            return self._centred(line.axis, line.place, 1 / line.slope)
        if name != "exp" or len(argument.terms) != 1 or not _is_fitted((term := argument.terms[0]).coefficient):
            return None
        if all(isinstance(base, Feature) and exponent % 1 == 0 for base, exponent in term.factors):
            return None
        is_bell = term.coefficient < 0 and [exponent for _, exponent in term.factors] == [2]
        if (tree := self._over_width(Term(term.coefficient * (1 + is_bell), term.factors))) is None:
            return None
        if is_bell:  # So that the width is the standard deviation.
            return "mul", -0.5, tree
        return tree if term.coefficient > 0 else ("neg", tree) if "neg" in self._functions else ("mul", -1.0, tree)

    def _base(self, base: Base) -> Tree:
        if isinstance(base, Call) and len(base.arguments) == 1:
            if argument := self._argument(base.name, base.arguments[0]):
                return self._applied(base.name, argument)
        elif (pair := _term_and_constant(base)) and abs(pair[1]) == 1:
            (term, one), tree = pair, self._over_width(pair[0])
            if tree and one > 0:
                return "add" if term.coefficient > 0 else "sub", one, tree
            if tree and term.coefficient > 0:
                return "sub", tree, -one
            if term.coefficient == one == 1 and isinstance(inner := term.factors[0][0], Call):
                return ("add", one, self._term(term)) if _as_line(inner.arguments[0]) else self.tree(base)
        return self.tree(base)

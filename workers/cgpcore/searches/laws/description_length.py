"""A formula's code length in nats, for two-part minimum description length (Rissanen 1978).

The other part is the rows' negative log-likelihood, so a term is kept only if it saves more there than it costs here.
"""

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from cgpcore.formulas.algebra import Base, Call, Feature, Sum, Term
from cgpcore.formulas.losses import Sample
from cgpcore.formulas.round_numbers import cost_of, round_number
from cgpcore.searches.laws.distortions import distortion

_TERM, _BRACKET, _CALL, _FITTED = 0.7, 1.0, 2.5, 2.0
_FITTED_FREQUENCY, _ROUND_SAVES = 3.5, 3.0


@lru_cache(4096)
def is_fitted_exponent(exponent: float) -> bool:
    number = round_number(exponent)
    return number is None or number.denominator > 4 or number.pi_power != 0 or number.is_root


@dataclass(frozen=True)
class CodeLengths:
    features: int
    rows: int
    scale_cost: float = 0.0
    """What a further term of a sum costs beyond that, because its size could lie in any of many decades."""

    @classmethod
    def on(cls, sample: Sample) -> "CodeLengths":
        scales = float(np.ptp(np.log(np.abs(sample.y)))) if sample.loss in ("log", "relative") else 0.0
        return cls(len(sample.columns), len(sample), math.log1p(scales))

    @cached_property
    def fitted(self) -> float:
        """A constant is stated to the precision that the rows give it, which grows with their square root."""
        return _FITTED + 0.5 * math.log(self.rows)

    def coefficient(self, value: float) -> float:
        cost = cost_of(value)
        return self.fitted if cost == math.inf else min(cost, max(0.0, self.fitted - _ROUND_SAVES))

    def exponent(self, value: float) -> float:
        if value in (1, -1):
            return 0.3 * (value < 0)
        if is_fitted_exponent(value):
            return self.fitted + 2
        if value % 0.5:  # Thirds and quarters lie so close together that one of them fits almost any curve.
            return self.fitted + 1.5
        return 0.3 * (value < 0) + min(math.log(abs(value)) if value % 1 == 0 else 1 + abs(value), 4)

    def term(self, term: Term) -> float:
        powers = sum(self.of(base) + self.exponent(exponent) for base, exponent in term.factors)
        return _TERM + self.scale_cost + self.coefficient(term.coefficient) + powers + distortion(term)

    def of(self, base: Base) -> float:
        if isinstance(base, Feature):
            return 0.7 + math.log(self.features)
        if isinstance(base, Call):
            # Among waves of all frequencies, some fits any noise.
            is_tuned = base.name in ("sin", "cos") and fitted_constants(base.arguments[0]) > 0
            return _CALL + _FITTED_FREQUENCY * is_tuned + sum(map(self.of, base.arguments))
        return _BRACKET * (len(base.terms) > 1) + sum(map(self.term, base.terms)) - self.scale_cost


def fitted_constants(formula: Sum) -> int:
    """How many of its constants are no round numbers."""
    count = 0
    for term in formula.terms:
        count += round_number(term.coefficient) is None
        for base, exponent in term.factors:
            inner = base.arguments if isinstance(base, Call) else (base,) if isinstance(base, Sum) else ()
            count += is_fitted_exponent(exponent) + sum(map(fitted_constants, inner))
    return count

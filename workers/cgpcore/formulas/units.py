"""Dimensional analysis: which formulas are consistent, and the dimensionless groups of Buckingham's π theorem."""

from collections.abc import Sequence

import numpy as np

from cgpcore.compiler.arrays import Array
from cgpcore.formulas.algebra import Base, Call, Feature, Sum, product
from cgpcore.formulas.transforms import Transform

_KEEP_UNITS = ("min", "max", "abs")
_DRAWS = 4


def _combination(lines: Array, wanted: Array) -> Array | None:
    """The combination of the lines that is the wanted one, if there is any."""
    weights = np.linalg.lstsq(lines.T, wanted)[0] if len(lines) else np.zeros(0)
    return np.round(weights * 720) / 720 if np.allclose(weights @ lines, wanted, atol=1e-9) else None


class Units:
    """A unit is a vector of exponents, and `features` is features × base units. Constants have no unit.

    The exception is a target whose unit no product of the features has. Then one constant in front makes it up.
    """

    def __init__(self, features: Array, target: Array) -> None:
        self._features, self._target = features, target
        self.needs_constant = _combination(features, target) is None

    def _of(self, base: Base) -> Array:
        """NaN if it is inconsistent."""
        none = np.zeros(len(self._target))
        if isinstance(base, Feature):
            return np.asarray(self._features[base.column])
        if isinstance(base, Call):
            units = [self._of(argument) for argument in base.arguments if argument.terms]
            units += [none] * (base.name not in _KEEP_UNITS)
        else:
            units = [sum((exponent * self._of(each) for each, exponent in term.factors), none) for term in base.terms]
        return (units or [none])[0] if not units or np.ptp(units, axis=0).max(initial=0) < 1e-9 else none + np.nan

    def allow(self, formula: Sum) -> bool:
        unit = self._of(formula)
        return bool(np.isfinite(unit).all() if self.needs_constant else np.allclose(unit, self._target, atol=1e-9))

    def _groups(self, features: Sequence[Feature], rng: np.random.Generator) -> list[Sum]:
        """A factor with the target's unit, and then the groups. Each is a feature over some that span the units."""
        spanning: list[Feature] = []
        groups = []
        for feature in sorted((features[i] for i in rng.permutation(len(features))), key=lambda f: not f.positive):
            weights = _combination(self._features[[each.column for each in spanning]], self._features[feature.column])
            if weights is None:
                spanning.append(feature)
            else:
                scale = next((times for times in (1, 2, 3, 4) if not (times * weights % 1).any()), 1)
                groups.append(
                    product(1.0, [(feature, scale), *zip(spanning, (-scale * weights).tolist(), strict=True)])
                )
        weights = _combination(self._features[[each.column for each in spanning]], self._target)
        return [product(1.0, [] if weights is None else zip(spanning, weights.tolist(), strict=True)), *groups]

    def transform(self, features: Sequence[Feature], rng: np.random.Generator) -> Transform:
        """To dimensionless groups, chosen at random, in which every formula is consistent."""
        draws = [self._groups(features, rng) for _ in range(rng.integers(1, _DRAWS + 1))]
        factor, *groups = min(draws, key=lambda made: sum(abs(e) for m in made for _, e in m.terms[0].factors))
        return Transform("", factor, tuple(groups) or (product(1.0, []),))

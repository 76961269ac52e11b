"""Whether the rows show the periods of a formula's sines. A stretch of a sine can imitate any smooth bend."""

import math

import numpy as np

from cgpcore.compiler.arrays import Array
from cgpcore.formulas.algebra import Call, Feature, Sum, features_in, parts
from cgpcore.formulas.autodiff import AutodiffGraph
from cgpcore.formulas.losses import EXACT, PRECISE, Sample
from cgpcore.formulas.round_numbers import round_number
from cgpcore.searches.laws.description_length import fitted_constants
from cgpcore.searches.laws.fitting import Scored

SINES = ("sin", "cos")
_TURNS_ALONE, _TURNS_OF_MAIN_PART, _TURNS = 0.9, 1.75, 4.0
_MAIN_SHARE, _FEW_CONSTANTS = 0.1, 4
_RATES_OF_ANGLES = [times * unit for times in (0.5, 1, 2) for unit in (1, math.pi / 180)]
_SMOOTH = 0.3
"""The correlation of neighbours from which residuals follow a curve."""
_FADED = 0.03
"""Rows where a wave has less than this share of its greatest amplitude do not show it."""


def _is_sine(base: object) -> bool:
    return isinstance(base, Call) and base.name in SINES


def has_sine(formula: Sum) -> bool:
    return any(map(_is_sine, parts(formula)))


def _is_linear(phase: Sum) -> bool:
    return all(isinstance(base, Feature) and exponent == 1 for term in phase.terms for base, exponent in term.factors)


def _is_angle(phase: Sum) -> bool:
    """Whether features are angles as they stand, as in cos(θ), sin(θ/2) or sin(ω × t), in radians or degrees."""
    sums = [part for part in parts(phase) if isinstance(part, Sum)]
    is_round = all(round_number(term.coefficient) for each in sums for term in each.terms)
    if len(features_in(phase)) > 1 or not _is_linear(phase):
        return is_round and len(features_in(phase)) > 1
    rate = abs(phase.terms[0].coefficient)
    return is_round or any(math.isclose(rate, each, rel_tol=0.015) for each in _RATES_OF_ANGLES)


def _turns(phases: Array, amplitudes: Array) -> float:
    """The periods that the rows cover, without those that only a few extreme rows reach."""
    low, high = np.quantile(phases[amplitudes >= _FADED * amplitudes.max()], [0.05, 0.95])
    return float(high - low) / 0.9 / (2 * math.pi)


def _follow_a_curve(residuals: Array) -> bool:
    """As those do that one period of a sine leaves of a peak."""
    return bool(residuals[1:] @ residuals[:-1] > _SMOOTH * (residuals @ residuals) > 0)


def are_sines_periodic(formula: Sum, sample: Sample) -> bool:
    """The less a sine explains, and the more else there is to bend with it, the more periods the rows must cover."""
    sines = [part for part in parts(formula) if isinstance(part, Call) and _is_sine(part)]
    if all(_is_angle(sine.arguments[0]) for sine in sines):
        return True
    graph = AutodiffGraph(formula, sample)
    spread = float(np.var(values := graph.forward(graph.constants)))
    graph.backward(np.ones(len(sample)), np.zeros(0, int))
    for number, (sine, _, sources) in enumerate(graph.nodes):
        if not isinstance(sine, Call) or not _is_sine(sine) or _is_angle(phase := sine.arguments[0]):
            continue
        wave, amplitudes, features = graph.values[number], np.abs(graph.adjoints[number]), features_in(phase)
        is_main = np.mean((amplitudes * (wave - wave.mean())) ** 2) > _MAIN_SHARE * spread
        needed = _TURNS
        if is_main and len(features) > 1:  # An angle made of several features, in a unit that has to be fitted.
            needed = 0.0
        elif is_main and _is_linear(phase):
            is_alone = sum(part == features[0] for part in parts(formula)) == 1
            is_close = is_alone and not _follow_a_curve((sample.y - values)[np.argsort(graph.values[sources[0]])])
            needed = _TURNS_ALONE if is_close else _TURNS_OF_MAIN_PART
        if not _turns(graph.values[sources[0]], amplitudes) >= needed:
            return False
    return True


def has_only_true_sines(scored: Scored, sample: Sample) -> bool:
    """A formula that is exact imitates nothing, unless it takes many constants to be so."""
    share = EXACT if fitted_constants(scored.formula) <= _FEW_CONSTANTS else PRECISE
    return sample.is_within(scored.nll, share) or are_sines_periodic(scored.formula, sample)

"""The part of a term's code length that favours a plain shape over a slightly distorted one.

Fitted constants make up for most of a distortion, as in x × exp(−z²) or tanh(a × x² − b). Noise would often favour it
over the plain shape if it cost no more than its symbols.
"""

from functools import lru_cache

from cgpcore.formulas.algebra import Base, Call, Feature, Sum, Term, parts
from cgpcore.formulas.round_numbers import round_number

_DISTORTION, _USUAL_FORM, _SHARED = 2.0, -1.5, -4.0


@lru_cache(4096)
def _features_and_tuning(base: Base) -> tuple[frozenset[Feature], bool]:
    """Its features, and whether it has a fitted coefficient."""
    inner = list(parts(base))
    is_tuned = any(not round_number(t.coefficient) for each in inner if isinstance(each, Sum) for t in each.terms)
    return frozenset(each for each in inner if isinstance(each, Feature)), is_tuned


def _is_polynomial(base: Base) -> bool:
    return isinstance(base, Sum) and all(isinstance(each, Feature) for t in base.terms for each, _ in t.factors)


def _is_bent(argument: Sum) -> bool:
    """Whether it has a fitted multiple of a round power of a feature. A reciprocal by itself is as plain as a line."""
    for term in argument.terms:
        match term.factors:
            case ((Feature(), exponent),) if exponent != 1 and exponent % 0.25 == 0:
                if not round_number(term.coefficient) and (exponent != -1 or len(argument.terms) > 1):
                    return True
    return False


def _of_bracket(bracket: Sum, exponent: float) -> float:
    """A peak and a step cost less than the other ways to write them, such as an expanded square."""
    if len(bracket.terms) != 2 or bracket.terms[1].factors:
        return 0.0
    match bracket.terms[0].factors:
        case ((Feature(), 1.0),) if exponent == 2:
            return _USUAL_FORM
        case ((Call("exp", _, _), 1.0),) if exponent == -1:
            return _USUAL_FORM
    return 0.0


def distortion(term: Term) -> float:
    """In nats. Formulas without fitted constants have none."""
    nats = 0.0
    for base, exponent in term.factors:
        if isinstance(base, Feature):
            continue
        features, is_tuned = _features_and_tuning(base)
        if not is_tuned:
            continue
        nats += _DISTORTION * _is_bent(base.arguments[0]) if isinstance(base, Call) else _of_bracket(base, exponent)
        others = [other for other, _ in term.factors if other != base]
        if any(base in parts(other) for other in others):
            nats += _SHARED  # The part is one node, so its constants need not be stated again.
        elif not _is_polynomial(base):
            nats += _DISTORTION * any(features & _features_and_tuning(other)[0] for other in others)
    return nats

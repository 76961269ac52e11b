"""Simplification by description length: pruning what the rows do not support, and rounding where they allow."""

import math
from collections.abc import Callable, Iterator

from cgpcore.formulas.algebra import (
    Call,
    Sum,
    Term,
    add,
    alone,
    is_constant,
    parts,
    power,
    product,
    replaced,
    scaled,
    without,
)
from cgpcore.formulas.rewriting import cheapest, rewritings
from cgpcore.searches.laws.description_length import fitted_constants
from cgpcore.searches.laws.fitting import Fit, Free, MDLScorer, Scored, fitted
from cgpcore.searches.laws.rounding import Rounding

Allowed = Callable[[Sum], bool]

_REWRITINGS_TRIED, _ROUNDS = 3, 4
_ENOUGH = 0.1
"""A fit ends when a step saves less than this many nats."""
_MOST_LOST = 3.0
"""The nats that true round numbers seldom lose against measured ones, beyond half a nat for each."""


def rounded_and_refitted(fit: Fit) -> list[Scored]:
    """The fit with the roundings that pay, and with every exponent rounded; each fitted again."""
    found: dict[int, Scored] = {}
    rounding = Rounding(fit)
    for all_exponents in (True, False):
        formula = rounding.formula(all_exponents=all_exponents)
        shape = round(100 * fit.scorer.nats.of(formula))
        if shape not in found:
            found[shape] = fitted(formula, fit.scorer, steps=6)
    return list(found.values())


def _without_calls(formula: Sum) -> Iterator[Sum]:
    """Guesses at needless parts: a `max` that never switches, the sine of a small angle, the root of a square."""
    for part in dict.fromkeys(parts(formula)):
        if isinstance(part, Call) and part.name not in ("cos", "exp", "log", "acos"):
            yield from (replaced(formula, part, argument) for argument in part.arguments)
        for term in part.terms if isinstance(part, Sum) else ():
            for base, exponent in term.factors:
                if isinstance(base, Sum) and len(base.terms) == 1:
                    opened = [(inner, own * exponent) for inner, own in base.terms[0].factors]
                    others = [factor for factor in term.factors if factor[0] != base]
                    rest = without(alone(part), term)
                    for sign in (1, -1):
                        yield replaced(formula, part, add(rest, product(sign * term.coefficient, [*others, *opened])))


def _with_plain_logarithms(formula: Sum) -> Iterator[Sum]:
    """2 × log(a / b²) for log(a² / b⁴), since the coefficient in front is fitted anyway."""
    for part in dict.fromkeys(parts(formula)):
        if isinstance(part, Call) and part.name in ("log", "log10") and len(terms := part.arguments[0].terms) == 1:
            least = min((exponent for _, exponent in terms[0].factors), key=abs)
            if abs(least) != 1:
                plain = part._replace(arguments=(power(part.arguments[0], 1 / abs(least)),))
                yield replaced(formula, part, scaled(alone(plain), abs(least)))


def _with_slope_outside(formula: Sum) -> Iterator[Sum]:
    """c × (a + 2.001 × b), in which the ratio may be a round number although neither coefficient is."""
    if 1 < len(formula.terms) < 7:
        slope = min(abs(term.coefficient) for term in formula.terms)
        yield Sum((Term(slope, ((scaled(formula, 1 / slope), 1.0),)),))


def _measured(formula: Sum, scorer: MDLScorer, steps: int) -> Fit:
    """Round coefficients are kept only if the rows are exact. Otherwise they would be constants that cost nothing."""
    fit = Fit(formula, scorer, Free.FITTED).improve(steps, _ENOUGH * scorer.parsimony)
    if fit.nll == math.inf or scorer.is_exact(fit.nll):
        return fit
    loose = Fit(fit.graph.formula(fit.constants), scorer, Free.MEASURED)
    return loose.improve(max(steps, 3), _ENOUGH * scorer.parsimony) if len(loose.free) > len(fit.free) else fit


def with_round_numbers(formula: Sum, scorer: MDLScorer, allowed: Allowed, steps: int = 6) -> Scored:
    """The best of rounding all that seems to pay at once and, where that misleads, one constant at a time."""
    fit = _measured(formula, scorer, steps)
    best, rounding = fit.scored(), Rounding(fit)
    for merged in rounding.without_confounded():
        trial = _measured(merged, scorer, 8).scored()
        is_fewer = fitted_constants(trial.formula) < fitted_constants(best.formula)
        if is_fewer and trial.cost < best.cost and allowed(trial.formula):
            return with_round_numbers(trial.formula, scorer, allowed, 0)
    for most in (1000, 1):
        if (rounded := rounding.formula(coefficients=True, most=most)) == best.formula:
            break
        trial = _measured(rounded, scorer, 4).scored()
        if trial.cost < best.cost - 1e-3 * scorer.parsimony and allowed(trial.formula):
            return trial if most > 1 else with_round_numbers(trial.formula, scorer, allowed, 0)
    return best


def _inner_constants(formula: Sum) -> int:
    """How many are fitted, apart from a factor of the whole."""
    return fitted_constants(Sum((Term(1.0, formula.terms[0].factors),)) if len(formula.terms) == 1 else formula)


def round_reading(formula: Sum, scorer: MDLScorer) -> Sum | None:
    """With round numbers for all the measured constants within it, if it has any and the rows allow that too."""
    if not _inner_constants(formula):
        return None
    fit = _measured(formula, scorer, 3)
    if fit.nll == math.inf or scorer.is_exact(fit.nll):
        return None
    rounded = fitted(Rounding(fit, keeps_measured=False).formula(coefficients=True), scorer, Free.FITTED, 3)
    is_allowed = (rounded.nll - fit.nll) * len(scorer.sample) / scorer.redundancy < _MOST_LOST + len(fit.free) / 2
    is_round = not _inner_constants(rounded.formula) and not is_constant(rounded.formula)
    return rounded.formula if is_allowed and is_round else None


def simplified(formula: Sum, scorer: MDLScorer, allowed: Allowed) -> Scored:
    """The shortest description that simplifying leads to."""

    def code_length(each: Sum) -> float:
        return scorer.nats.of(each) if allowed(each) else math.inf

    def cost(each: Scored) -> float:
        return each.cost if allowed(each.formula) else math.inf

    free = fitted(formula, scorer, steps=8).formula
    best = min((with_round_numbers(each, scorer, allowed) for each in dict.fromkeys([formula, free])), key=cost)
    for _ in range(_ROUNDS if best.cost < math.inf else 0):
        formula = best.formula
        patience = 12 if fitted_constants(formula) < 4 else 2
        others = [
            cheapest(formula, code_length, patience),
            *_with_slope_outside(formula),
            *_with_plain_logarithms(formula),
        ]
        others += sorted(rewritings(formula), key=code_length)[:_REWRITINGS_TRIED]
        trials = [with_round_numbers(each, scorer, allowed, 0) for each in dict.fromkeys(others) if each != formula]
        fits = [Fit(each, scorer, Free.COEFFICIENTS).improve(2) for each in dict.fromkeys(_without_calls(formula))]
        close = [fit.scored().formula for fit in fits if fit.nll < best.nll + 0.05 + 30 * scorer.parsimony]
        trials += [with_round_numbers(each, scorer, allowed) for each in close]
        if not cost(trial := min([best, *trials], key=cost)) < cost(best) - 1e-3 * scorer.parsimony:
            break
        best = trial
    return best

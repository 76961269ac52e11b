"""The answer in words: which setting is best on a problem, how sure that is, and what limits the claim."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from cgplab.reporting.comparison import Comparison, Entrant
from cgplab.reporting.notation import counted, interval, number, probability, r_squared

ACCURACY_NAMES = {"train_r2": "training R²", "test_r2": "test R²"}
_SURE = 0.95
_FEW_SEEDS = 10


@dataclass(frozen=True)
class Verdict:
    problem: str
    winner: str
    standing: str
    """clear, open or none."""
    headline: str
    sentences: Sequence[str]


def _effort(entrant: Entrant) -> str:
    measure = entrant.measures.get
    solved = f"It solved {measure('solved'):,} of {counted(len(entrant.setting), 'run')}"
    if measure("mean_iterations") is None:
        least = number(measure("mean_iterations_at_least"))
        return f"{solved}, too few to estimate its mean: it needs at least {least} iterations."
    text = f"{solved} and needs {number(measure('mean_iterations'))} iterations on average"
    if entrant.posterior:
        return f"{text}, 95% HPDI {interval(*entrant.posterior.hpdi)}."
    return f"{text}; an interval needs two solved runs that differ."


def _boolean(comparison: Comparison) -> tuple[bool, list[str]]:
    best, *others = comparison.started
    if any(entrant.setting.solved.any() for entrant in comparison.started):
        sentences = [_effort(best)]
    else:
        loss = number(best.measures.get("mean_loss"))
        sentences = [f"No run solved the problem, so only the loss at the budget counts. Its mean loss is {loss}."]
    if best.weights is None or others[0].weights is None:
        return False, sentences + ["The settings have no finished seed in common to rank them on."] * bool(others)
    if all(np.array_equal(best.setting[name], others[0].setting[name]) for name in ("iterations", "loss")):
        return False, [*sentences, f"{others[0].title} has the same result on every seed: only chance orders the two."]
    largest, ahead = best.measures["p_largest_weight"], float(np.mean(best.weights > others[0].weights))
    sentences.append(
        f"Its chance to win one repetition, p(best), is {probability(best.measures['p_best'])}. "
        f"The probability that it has the largest weight of all {len(others) + 1} settings is {probability(largest)}"
        + (f"; against the runner-up alone, {others[0].title}, it is {probability(ahead)}." if others[1:] else ".")
    )
    return largest >= _SURE, sentences


def _regression(comparison: Comparison) -> tuple[bool, list[str]]:
    best, accuracy = comparison.started[0], comparison.accuracy
    median = r_squared(best.measures.get(f"median_{accuracy}"))
    sentences = [f"Its median {ACCURACY_NAMES[accuracy]} is {median} over {counted(len(best.setting), 'run')}."]
    if "recovered" in best.measures:
        sentences.append(f"It found the true formula in {counted(best.measures['recovered'], 'run')}.")
    if accuracy not in comparison.duels:
        return False, sentences
    _, duels = comparison.duels[accuracy]
    level = [duel for duel in duels if not duel.won]
    sentences.append(
        f"It is significantly better than {len(duels) - len(level)} of {counted(len(duels), 'other setting')} "
        f"(Wilcoxon–Pratt, paired by seed, at p < {comparison.level:.2g})."
    )
    if level:
        closest = max(level, key=lambda duel: duel.p)
        sentences.append(f"The closest is {closest.rival.title}, with p = {closest.p:.2g}.")
    return not level, sentences


def _limits(comparison: Comparison) -> Iterator[str]:
    counts = [len(entrant.setting) for entrant in comparison.started]
    if max(counts) == 1:
        yield "With one seed there is no measure of spread."
    elif comparison.duels and 2.0 ** (1 - max(counts)) >= comparison.level:
        yield f"With {max(counts)} seeds no difference can reach that level."
    elif max(counts) < _FEW_SEEDS and len(counts) > 1:
        yield f"With {max(counts)} seeds only a large difference can show."
    if comparison.orders is not None and len(comparison.orders) < max(counts):
        yield f"The ranking uses the {counted(len(comparison.orders), 'seed')} that all settings have."
    if waiting := len(comparison.entrants) - len(counts):
        yield f"This leaves out {counted(waiting, 'setting')} with no finished run."
    if len(counts) > 2 and any(
        entrant.cell.label == comparison.started[0].cell.label for entrant in comparison.started[1:]
    ):
        yield "The best of a sweep is partly luck: measure it again on new seeds before quoting its score."


def verdict_on(comparison: Comparison) -> Verdict:
    if not comparison.started:
        return Verdict(comparison.title, "", "none", "No run has finished.", [])
    clear, sentences = (_boolean if comparison.family == "boolean" else _regression)(comparison)
    if len(comparison.started) == 1:
        standing, headline = "none", "is the only setting with runs, so there is nothing to compare"
    elif comparison.family == "boolean" and not any(entrant.setting.solved.any() for entrant in comparison.started):
        standing, headline = "open", "comes closest, but nothing was solved"
    else:
        standing, headline = ("clear", "is best") if clear else ("open", "leads, but not clearly")
    return Verdict(
        comparison.title, comparison.started[0].title, standing, headline, [*sentences, *_limits(comparison)]
    )

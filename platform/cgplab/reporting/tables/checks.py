"""Whether the statistics can be believed: convergence, predictive checks, other priors, and each paired test."""

from collections.abc import Iterator, Sequence

import numpy as np

from cgplab.analysis.chains import effective_size, hpdi, r_hat
from cgplab.analysis.gamma import mean_posterior, predictive_p
from cgplab.analysis.ranking import predicted_wins, sample_weights
from cgplab.reporting.comparison import Comparison
from cgplab.reporting.notation import ABSENT, interval, number, probability
from cgplab.reporting.tables.table import Marked, Row, Table
from cgplab.reporting.verdict import ACCURACY_NAMES

_CONCENTRATIONS = (0.5, 2.0)
_PLACES_VISITED = 500_000
"""What a ranking under another prior may cost. Only its means are shown, so few draws will do."""
_PRIOR_FACTORS = (0.1, 10.0)


def _convergence(draws: np.ndarray) -> Row:
    if len(draws) == 1:
        return [ABSENT, ABSENT]
    agreement, size = r_hat(draws[:, :, None])[0], effective_size(draws[:, :, None])[0]
    return [Marked(f"{agreement:.3f}", bold=agreement > 1.01), Marked(number(size), bold=size < 400)]


def _ranking_rows(comparison: Comparison) -> Iterator[Row]:
    if (orders := comparison.orders) is None:
        return
    draws = int(np.clip(_PLACES_VISITED // orders.size, 100, 500))
    others = [sample_weights(orders, concentration, draws).mean(axis=(0, 1)) for concentration in _CONCENTRATIONS]
    for entrant in comparison.featured:
        if entrant.weights is not None:
            place = comparison.ranked.index(entrant)
            wins = int((orders[:, 0] == place).sum())
            low, high = predicted_wins(entrant.weights[:, :, None], len(orders))[:, 0]
            yield [
                *(entrant.title, probability(entrant.measures["p_best"]), interval(*hpdi(entrant.weights))),
                *_convergence(entrant.weights),
                *(Marked(str(wins), bold=not low <= wins <= high), interval(low, high)),
                *(probability(weights[place]) for weights in others),
            ]


def _gamma_rows(comparison: Comparison) -> Iterator[Row]:
    for entrant in comparison.featured:
        if posterior := entrant.posterior:
            efforts, p = entrant.efforts, predictive_p(entrant.efforts, posterior)
            others = [mean_posterior(efforts, factor * efforts.mean_upper).mean for factor in _PRIOR_FACTORS]
            yield [
                *(entrant.title, number(len(efforts.stopped)), number(posterior.mean), interval(*posterior.hpdi)),
                *_convergence(posterior.means),
                Marked(f"{p:.2f}", bold=not 0.025 <= p <= 0.975),
                *(Marked(number(mean), bold=abs(mean / posterior.mean - 1) > 0.1) for mean in others),
            ]


def _test_rows(comparison: Comparison) -> Iterator[Row]:
    for accuracy, (leader, duels) in comparison.duels.items():
        for duel in duels:
            names = ACCURACY_NAMES[accuracy], leader.title, duel.rival.title
            yield [*names, number(duel.seeds), f"{duel.p:.2g}", f"{comparison.level:.2g}", "yes" if duel.won else "no"]


def check_tables(comparisons: Sequence[Comparison]) -> Iterator[Table]:
    ranking, gamma, tests = (
        [(each.title, rows) for each in comparisons if (rows := list(rows_of(each)))]
        for rows_of in (_ranking_rows, _gamma_rows, _test_rows)
    )
    yield Table(
        "ranking-checks",
        "The Plackett–Luce ranking",
        "Wins counts the seeds on which a setting came first, beside the central 95% that the fitted model predicts. "
        "The last two columns repeat p(best) under Dirichlet priors other than 1. Bold marks an R-hat above 1.01, an "
        "effective sample size (ESS) below 400, or wins outside the prediction.",
        ["Setting", "p(best)", "HPDI", "R-hat", "ESS", "Wins", "Predicted", *(f"Prior {c:g}" for c in _CONCENTRATIONS)],
        ranking,
    )
    yield Table(
        "gamma-checks",
        "The gamma model of iterations",
        "Predictive p is the share of replicated experiments whose log iterations spread more than the real ones. The "
        "last two columns repeat the posterior mean with the prior's scale multiplied. Bold marks a p outside 0.025 to "
        "0.975, or a mean that moves by over 10%. R-hat and ESS apply only to an engine that samples.",
        ["Setting", "Censored", "Mean", "HPDI", "R-hat", "ESS", "Predictive p"]
        + [f"Prior × {factor:g}" for factor in _PRIOR_FACTORS],
        gamma,
    )
    yield Table(
        "tests",
        "Wilcoxon–Pratt tests",
        "The setting with the best median against each other, two-sided and paired by seed. The level is 0.05 divided "
        "by the number of pairs of settings.",
        ["Measure", "Leader", "Against", "Seeds", "p", "Level", "Better"],
        tests,
        text_columns=3,
        folded=True,
    )

"""Whether the Bayesian models can be believed: convergence, predictive checks and other priors."""

from collections.abc import Iterator, Sequence

import numpy as np

from cgplab.analysis.chains import effective_size, r_hat
from cgplab.analysis.gamma import mean_posterior, predictive_p
from cgplab.analysis.ranking import in_order, predicted_wins, sample_weights
from cgplab.progress import tracked
from cgplab.reporting.comparison import Comparison
from cgplab.reporting.notation import ABSENT, listed, probability
from cgplab.reporting.tables.table import ReportTable, Row, TableEntry, numeric, ranged

_CONCENTRATIONS = (0.5, 2.0)
_PLACES_VISITED = 500_000
"""What a ranking under another prior may cost. Only its means are shown, so few draws will do."""
_PRIOR_FACTORS = (0.1, 10.0)


def _convergence(draws: np.ndarray) -> Row:
    if len(draws) == 1:
        return [ABSENT, ABSENT]
    agreement, size = r_hat(draws[:, :, None])[0], effective_size(draws[:, :, None])[0]
    return [numeric(agreement, "{:.3f}".format, bold=agreement > 1.01), numeric(size, bold=size < 400)]


def _ranking_rows(comparison: Comparison) -> Iterator[Row]:
    costs, placed = comparison.costs, comparison.placed
    if not any(ranked.chances for ranked in placed):
        return
    draws, places = int(np.clip(_PLACES_VISITED // costs.size, 100, 500)), np.array([each.place for each in placed])
    others = [in_order(sample_weights(costs, prior, draws).mean(axis=(0, 1)), places) for prior in _CONCENTRATIONS]
    first = costs == costs.min(axis=1, keepdims=True)
    outright = first[first.sum(axis=1) == 1]
    for ranked in comparison.featured:
        if chances := ranked.chances:
            column = placed.index(ranked)
            wins = int(outright[:, column].sum())
            low, high = predicted_wins(chances.weights[:, :, None], len(outright))[:, 0]
            yield [
                *(ranked.title, numeric(chances.p_best, probability)),
                *(ranged(*chances.interval, probability), *_convergence(chances.weights)),
                *(numeric(wins, bold=not low <= wins <= high), ranged(low, high)),
                *(numeric(weights[column], probability) for weights in others),
            ]


def _gamma_rows(comparison: Comparison) -> Iterator[Row]:
    for ranked in comparison.featured:
        if posterior := ranked.posterior:
            efforts, p = ranked.efforts, predictive_p(ranked.efforts, posterior)
            others = [mean_posterior(efforts, factor * efforts.mean_upper).mean for factor in _PRIOR_FACTORS]
            yield [
                *(ranked.title, numeric(len(efforts.stopped)), numeric(posterior.mean), ranged(*posterior.hpdi)),
                *_convergence(posterior.means),
                numeric(p, "{:.2f}".format, bold=not 0.025 <= p <= 0.975),
                *(numeric(mean, bold=abs(mean / posterior.mean - 1) > 0.1) for mean in others),
            ]


def check_tables(comparisons: Sequence[Comparison]) -> Iterator[ReportTable]:
    ranking, gamma = (
        [(each.title, rows) for each in tracked(comparisons, doing) if (rows := list(rows_of(each)))]
        for rows_of, doing in ((_ranking_rows, "Checking the rankings"), (_gamma_rows, "Checking the gamma model"))
    )
    yield ReportTable(
        "ranking-checks",
        "The Plackett–Luce ranking",
        "This model gives p(best) and P(largest). R-hat and the effective sample size (ESS) tell whether its sampler "
        "has settled. Wins counts the seeds on which a setting alone came first, beside the central 95% that the model "
        "predicts. The last two columns repeat p(best) under Dirichlet priors other than 1. Bold marks a doubtful "
        "value: an R-hat above 1.01, an ESS below 400, or wins outside the prediction.",
        ["Setting", "p(best)", "95% interval", "R-hat", "ESS", "Wins", "Predicted"]
        + [f"Prior {concentration:g}" for concentration in _CONCENTRATIONS],
        ranking,
    )
    yield ReportTable(
        "gamma-checks",
        "The gamma model of iterations",
        "The Equidistant-Reorder paper's model, for comparing with papers that use it. No verdict rests on it, since "
        "its HPDI (the shortest interval with 95% of the posterior) is too narrow where running times have a long "
        "tail. Predictive p is the share of simulated experiments whose log iterations spread more than the real ones. "
        "The last two columns repeat the mean with the prior's scale multiplied. Bold marks a p outside 0.025 to "
        "0.975, or a mean that moves by over 10%. R-hat and ESS apply only to an engine that samples.",
        ["Setting", "Unsolved", "Mean", "HPDI", "R-hat", "ESS", "Predictive p"]
        + [f"Prior × {factor:g}" for factor in _PRIOR_FACTORS],
        gamma,
    )


def doubts_of(table: ReportTable) -> Iterator[str]:
    """A sentence for the top of the checks, if a table of checks has marked a value."""
    doubtful = [
        problem
        for problem, rows in table.sections
        if any(isinstance(entry, TableEntry) and entry.bold for row in rows for entry in row)
    ]
    if doubtful:
        yield f"{table.title} has a doubtful check on {listed(doubtful)}."

"""Results in the layout of the papers: the reorder paper's Table 1, and the CGP-GOMEA paper's Tables 2 and 3."""

from collections.abc import Iterator, Sequence

from cgplab.experiment.cell import shown
from cgplab.reporting.comparison import ACCURACIES, Comparison, Entrant
from cgplab.reporting.measures import WILD_R2
from cgplab.reporting.notation import ABSENT, interval, number, probability, r_squared
from cgplab.reporting.tables.table import Marked, Row, Table

_BOOLEAN = (
    "Best first. Avg is the mean number of iterations to a solution; with unsolved runs it is the posterior mean of a "
    "gamma model that counts them as censored, or a lower bound (≥). HPDI is that model's 95% interval for the mean. "
    "p(best) is the chance to win one repetition; P(largest) is the probability of having the highest such chance."
)
_REGRESSION = (
    "Medians of R² and means of the rest, ± standard deviation. The best median is bold, and underlined if it beats "
    "every other setting (Wilcoxon–Pratt, paired by seed, Bonferroni-corrected from 0.05). (n*) counts runs whose R² "
    f"is not finite or below {number(WILD_R2)}: they rank last, and only the deviation leaves them out."
)


def mean_iterations(entrant: Entrant) -> str:
    measure = entrant.measures.get
    if measure("mean_iterations") is None and len(entrant.setting):
        return f"≥ {number(measure('mean_iterations_at_least'))}"
    return number(measure("mean_iterations"))


def _boolean_row(entrant: Entrant, best: bool) -> Row:
    measure, params = entrant.measures.get, entrant.cell.params
    return [
        Marked(entrant.title, bold=best and "p_best" in entrant.measures),
        shown(params.get("mutation", ABSENT)),
        f"{measure('solved')}/{measure('runs')}",
        mean_iterations(entrant),
        interval(measure("hpdi_low"), measure("hpdi_high")),
        number(entrant.setting.genome_size),
        shown(params["rate"]) if params.get("rate") and params.get("mutation") != "single" else ABSENT,
        number(measure("mean_active_nodes")),
        probability(measure("p_best")),
        probability(measure("p_largest_weight")),
    ]


def _boolean(comparisons: Sequence[Comparison], everything: bool) -> Table:
    columns = [
        "Variant",
        "Mutation",
        "Solved",
        "Avg",
        "HPDI",
        "# Nodes",
        "p(mut.)",
        "# Active",
        "p(best)",
        "P(largest)",
    ]
    sections = [
        (each.title, [_boolean_row(entrant, entrant is each.entrants[0]) for entrant in _listed(each, everything)])
        for each in comparisons
    ]
    name, title = _named("boolean", "Iterations to a solution", comparisons, everything)
    return Table(name, title, _BOOLEAN, columns, sections, text_columns=2, folded=everything)


def _spread(centre: str, deviation: float | None) -> str:
    return centre if deviation is None else f"{centre} ± {number(deviation, 2)}"


def _accuracy(comparison: Comparison, entrant: Entrant, accuracy: str) -> Marked:
    measure = entrant.measures.get
    text = _spread(r_squared(measure(f"median_{accuracy}")), measure(f"sd_{accuracy}"))
    text += f" ({wild}*)" if (wild := measure(f"wild_{accuracy}")) else ""
    if accuracy not in comparison.duels:
        return Marked(text)
    leader, duels = comparison.duels[accuracy]
    best = measure(f"median_{accuracy}") == leader.measures[f"median_{accuracy}"]
    return Marked(text, bold=best, underlined=entrant is leader and all(duel.won for duel in duels))


def _regression_cells(comparison: Comparison, entrant: Entrant, found: bool) -> Row:
    measure = entrant.measures.get
    return [
        number(measure("runs")),
        *(_accuracy(comparison, entrant, accuracy) for accuracy in ACCURACIES),
        *(_spread(number(measure(f"mean_{name}")), measure(f"sd_{name}")) for name in ("length", "reuse")),
        *([number(measure("recovered"))] if found else []),
    ]


def _regression(comparisons: Sequence[Comparison], everything: bool) -> Table:
    """Two values of `split_by` stand side by side, as in Table 2; more go one below the other."""
    found = any("recovered" in entrant.measures for each in comparisons for entrant in each.entrants)
    columns = ["Runs", "Train R²", "Test R²", "Length", "Re-use", *(["Times found"] if found else [])]
    splits = list(dict.fromkeys(each.split for each in comparisons))
    beside = len(splits) == 2
    sections: dict[str, dict[str, list[str | Marked]]] = {}
    for each in comparisons:
        rows = sections.setdefault(each.problem if beside else each.title, {})
        start = splits.index(each.split) * len(columns) if beside else 0
        for entrant in _listed(each, everything):
            row = rows.setdefault(entrant.title, [ABSENT for _ in columns * (1 + beside)])
            row[start : start + len(columns)] = _regression_cells(each, entrant, found)
    return Table(
        *_named("regression", "Accuracy and size of the formulas", comparisons, everything),
        _REGRESSION,
        ["Algorithm", *columns * (1 + beside)],
        [(heading, [[title, *row] for title, row in rows.items()]) for heading, rows in sections.items()],
        spans=[(split, len(columns)) for split in splits] if beside else (),
        folded=everything,
    )


def _listed(comparison: Comparison, everything: bool) -> Sequence[Entrant]:
    return comparison.entrants if everything else comparison.featured


def _is_abridged(comparisons: Sequence[Comparison]) -> bool:
    return any(len(each.featured) < len(each.entrants) for each in comparisons)


def _named(name: str, title: str, comparisons: Sequence[Comparison], everything: bool) -> tuple[str, str]:
    if everything:
        return f"{name}-all", f"{title}: every setting"
    return name, f"{title}: the best settings of each sweep" if _is_abridged(comparisons) else title


def paper_tables(comparisons: Sequence[Comparison]) -> Iterator[Table]:
    for family, layout in (("boolean", _boolean), ("regression", _regression)):
        own = [each for each in comparisons if each.family == family]
        yield layout(own, False)
        if _is_abridged(own):
            yield layout(own, True)

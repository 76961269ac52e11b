"""The main tables: one for each family of problems and measure, with a row for each setting, the best first."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from cgplab.reporting.comparison import Comparison
from cgplab.reporting.measures import Measure
from cgplab.reporting.notation import ABSENT, Writer, listed, number, probability
from cgplab.reporting.ranked_setting import RankedSetting
from cgplab.reporting.tables.differences import differing, values_of
from cgplab.reporting.tables.table import ReportTable, TableEntry, numeric, out_of, p_largest, ranged

_MOST_DIFFERENCES = 5
"""More would not fit beside the results. The table of differences has them all."""
_MOST_MEASURES = 8

_CHANCES = (
    "p(best) is the chance to come first on a new seed, and P(largest) the probability that no setting has a higher "
    "such chance; it is undecided until a test has found a difference. "
)
_EFFORTS = (
    "Mean is the mean number of {unit} to a solution, with its 95% interval. It allows for what unsolved runs would "
    "still have needed, and where the data cannot bound that, only a lower bound (≥) is given. ERT, the expected "
    "running time, is what a solution costs if each unsolved run is followed by a new one. "
)
_VALUES = (
    "Medians{means} ± the standard deviation. The leader's median is bold, and underlined if it beats "
    "every other setting (Wilcoxon–Pratt, paired by seed, Bonferroni-corrected from 0.05). "
)
_WILD = "(n*) counts runs {which}: they rank last, and only the deviation leaves them out. "


@dataclass(frozen=True)
class _TableColumn:
    heading: str
    entry: Callable[[Comparison, RankedSetting], TableEntry]


def mean_or_bound(mean: float | None, at_least: float | None) -> TableEntry:
    if mean is None and at_least is not None:
        return TableEntry(f"≥ {number(at_least)}", numbers={"": None, "at least": at_least})
    return numeric(mean)


def _plain(heading: str, name: str, write: Writer = number) -> _TableColumn:
    return _TableColumn(heading, lambda _, ranked: numeric(ranked.numbers.get(name), write))


def _leads(comparison: Comparison, ranked: RankedSetting) -> bool:
    return ranked.place == 1 and len(comparison.placed) > 1


def _spread(measure: Measure) -> _TableColumn:
    def entry(comparison: Comparison, ranked: RankedSetting) -> TableEntry:
        known, decides = ranked.numbers.get, measure.name == comparison.measure.name
        leads = decides and _leads(comparison, ranked)
        key = f"{'mean' if measure.averaged and not decides else 'median'}_{measure.name}"
        centre, deviation, wild = known(key), known(f"sd_{measure.name}"), known(f"wild_{measure.name}")
        text = measure.write(centre) + ("" if deviation is None or centre == math.inf else f" ± {number(deviation, 2)}")
        return TableEntry(
            text + (f" ({wild}*)" if wild else ""),
            bold=leads,
            underlined=leads and comparison.beats_all,
            numbers={"": centre, "sd": deviation} | ({"ranked last": wild} if wild else {}),
        )

    return _TableColumn(measure.heading, entry)


_PROBABILITIES = (
    _plain("p(best)", "p_best", probability),
    _TableColumn("P(largest)", lambda _, each: p_largest(each.chances)),
)
_PLACE = _TableColumn("Place", lambda _, each: numeric(each.place or None))
_SOLVED = _TableColumn("Solved", lambda _, each: out_of(each.numbers["solved"], each.numbers["runs"]))
_MEAN = _TableColumn("Mean", lambda _, each: mean_or_bound(*map(each.numbers.get, ("estimate", "estimate_at_least"))))
_INTERVAL = _TableColumn(
    "95% interval", lambda _, each: ranged(each.numbers.get("estimate_low"), each.numbers.get("estimate_high"))
)


def _measures(comparisons: Sequence[Comparison]) -> list[Measure]:
    """Those that get a column of medians. The one that decides is never dropped."""
    family, decisive = comparisons[0].family, comparisons[0].measure
    settings = [setting for each in comparisons for setting in each.settings]
    tabled = [*comparisons[0].group.archive_measures, *family.tabled(settings)][:_MOST_MEASURES]
    is_missing = not decisive.is_effort and decisive.name not in (each.name for each in tabled)
    return [decisive, *tabled] if is_missing else tabled


def _columns(comparisons: Sequence[Comparison]) -> list[_TableColumn]:
    measure = comparisons[0].measure
    if measure.is_effort:
        columns = [_SOLVED, _MEAN, _INTERVAL, _plain("ERT", f"ert_{measure.name}")]
    elif comparisons[0].family.aims_to_solve or any(each.anything_solved for each in comparisons):
        columns = [_SOLVED]
    else:
        columns = [_plain("Runs", "runs")]
    found = any("recovered" in ranked.numbers for each in comparisons for ranked in each.ranking)
    return [*columns, *map(_spread, _measures(comparisons)), *([_plain("Times found", "recovered")] if found else [])]


def _caption(comparisons: Sequence[Comparison], with_chances: bool) -> str:
    decisive, measures = comparisons[0].measure, _measures(comparisons)
    caption = f"Best first, by {decisive.title} seed by seed, so the leader need not have the best average. "
    caption += "Settings that tie share a place. " + _CHANCES * with_chances
    averaged = [each.title for each in measures if each.averaged and each != decisive]
    if decisive.is_effort:
        caption += _EFFORTS.format(unit=decisive.title) + "The other results are ± their standard deviation. "
    else:
        caption += _VALUES.format(means=f" (means for the {listed(averaged)})" if averaged else "")
    ranking = [ranked for each in comparisons for ranked in each.ranking]
    for measure in measures:
        if any(ranked.numbers.get(f"wild_{measure.name}") for ranked in ranking):
            below = f" or below {number(measure.wild_below)}" if measure.wild_below > -math.inf else ""
            which = "without a solution" if measure.needs_solution else f"whose value is not finite{below}"
            caption += _WILD.format(which=which)
            break
    return caption.strip()


def _table(name: str, title: str, comparisons: Sequence[Comparison], everything: bool) -> ReportTable:
    """Two values of `split_by` stand side by side, as in the CGP-GOMEA paper's Table 2; more go one below the other."""
    splits = list(dict.fromkeys(each.group.split for each in comparisons))
    bounded = any(each.group.bounds or each.group.indicator for each in comparisons)
    beside = len(splits) == 2 and not bounded and not comparisons[0].measure.is_effort
    columns = [*(() if beside else (_PLACE, *_PROBABILITIES)), *_columns(comparisons)]
    names = differing(comparisons)
    names = [] if beside or len(names) > _MOST_DIFFERENCES else names
    sections: dict[str, dict[str, list[str | TableEntry]]] = {}
    for each in comparisons:
        rows = sections.setdefault(each.problem if beside else each.title, {})
        start = 1 + (splits.index(each.group.split) * len(columns) if beside else 0)
        for ranked in each.ranking if everything else each.featured:
            leads = not beside and _leads(each, ranked)
            empty = [ABSENT] * len(columns) * (1 + beside)
            row = rows.setdefault(ranked.title, [TableEntry(ranked.title, leads), *empty, *values_of(ranked, names)])
            row[start : start + len(columns)] = [column.entry(each, ranked) for column in columns]
    return ReportTable(
        name,
        title,
        _caption(comparisons, with_chances=not beside),
        ["Setting", *[column.heading for column in columns] * (1 + beside), *names],
        [(heading, list(rows.values())) for heading, rows in sections.items()],
        spans=[(split or "other settings", len(columns)) for split in splits] if beside else (),
        folded=everything,
        last_text_columns=len(names),
    )


def main_tables(comparisons: Sequence[Comparison]) -> Iterator[ReportTable]:
    """A family's first table has the family's name. If its problems go by several measures, the others are numbered."""
    for family in dict.fromkeys(each.family for each in comparisons):
        measures = dict.fromkeys(each.measure for each in comparisons if each.family is family)
        for place, measure in enumerate(measures, 1):
            own = [each for each in comparisons if each.family is family and each.measure == measure]
            name = family.name if place == 1 else f"{family.name}-{place}"
            title = f"{measure.heading} to a solution" if measure.is_effort else family.table_title
            if any(len(each.featured) < len(each.ranking) for each in own):
                yield _table(name, f"{title}: the best settings of each sweep", own, everything=False)
                yield _table(f"{name}-all", f"{title}: every setting", own, everything=True)
            else:
                yield _table(name, title, own, everything=False)

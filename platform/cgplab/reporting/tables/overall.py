"""Tables over several problems: mean ranks with their tests, and the result on each problem."""

from collections.abc import Iterator, Sequence

from cgplab.reporting.comparison import MOST_FEATURED
from cgplab.reporting.notation import ABSENT, p_value, probability
from cgplab.reporting.suites import SuiteRanking
from cgplab.reporting.tables.table import ReportTable, Row, TableEntry, numeric, p_largest, ranged


def _rank(value: float | None) -> str:
    return f"{value:.2f}"


def _tested(suite: SuiteRanking, p: float) -> TableEntry:
    return numeric(p, p_value, bold=suite.is_significant(p))


def _chances(suite: SuiteRanking, place: int) -> Row:
    if not suite.chances:
        return [ABSENT] * 3
    own = suite.chances[place]
    return [numeric(own.p_best, probability), ranged(*own.interval, probability), p_largest(own)]


def _rank_rows(suite: SuiteRanking, with_control: bool) -> Iterator[Row]:
    tests = suite.tests
    against_leader = tests.nemenyi_p(0)
    against_control = None if suite.control is None else tests.nemenyi_p(suite.control)
    for place, title in enumerate(suite.titles):
        row: list[str | TableEntry] = [TableEntry(title, bold=bool(suite.places[place] == 1))]
        row += [numeric(tests.mean_ranks[place], _rank), *_chances(suite, place)]
        row += [_tested(suite, tests.friedman_p) if place == 0 else ABSENT]
        row += [_tested(suite, against_leader[place]) if place else ABSENT]
        if against_control is not None and place != suite.control:
            row.append(_tested(suite, against_control[place]))
        elif with_control:
            row.append(ABSENT)
        yield row


def _pair_rows(suite: SuiteRanking) -> Iterator[Row]:
    titles, ranks = suite.titles[:MOST_FEATURED], suite.tests.mean_ranks
    for first in range(len(titles) - 1):
        p_values = suite.tests.nemenyi_p(first)
        for second in range(first + 1, len(titles)):
            yield [
                titles[first],
                titles[second],
                numeric(ranks[second] - ranks[first], _rank),
                _tested(suite, p_values[second]),
            ]


def _problems_table(name: str, suite: SuiteRanking) -> ReportTable:
    """The main table of a paper: a row for each problem and a column for each setting."""
    rows: list[Row] = []
    for comparison, ranking, ranks in zip(suite.comparisons, suite.by_problem, suite.tests.ranks, strict=True):
        measure = comparison.measure
        key = f"ert_{measure.name}" if measure.is_effort else "estimate"
        row: list[str | TableEntry] = [comparison.problem, measure.title]
        for ranked, rank in zip(ranking[:MOST_FEATURED], ranks, strict=False):
            value = ranked.numbers.get(key)
            absent = "unsolved" if len(ranked.setting) else "failed"
            text = f"{absent if value is None else measure.write(value)} ({rank:g})"
            row.append(TableEntry(text, bold=ranked.place == 1, numbers={"": value, "rank": rank}))
        rows.append(row)
    rows.append(
        ["Mean rank", "", *(TableEntry(_rank(r), numbers={"rank": r}) for r in suite.tests.mean_ranks[:MOST_FEATURED])]
    )
    return ReportTable(
        name,
        f"{suite.title}: the result on each problem",
        "For iterations, evaluations and seconds, the expected running time with restarts; for other measures, the "
        "median. The rank in brackets is from the problem's own ranking, which goes seed by seed and so may differ "
        "from the order of these averages. The problem's leader is bold, unless it is left out here.",
        ["Problem", "Measure", *suite.titles[:MOST_FEATURED]],
        [(suite.title, rows)],
        text_columns=2,
        section_name="Suite",
    )


def overall_tables(suites: Sequence[SuiteRanking]) -> Iterator[ReportTable]:
    with_control = any(suite.control is not None for suite in suites)
    yield ReportTable(
        "overall",
        "Mean ranks over the problems",
        "Rank 1 is the best on a problem. p(best) is the chance to come first on a new seed of one of these problems, "
        "and P(largest) the probability that no setting has a higher such chance; both speak of these problems only. "
        "P(largest) is undecided until a test has found a difference, and both are left out where the pooled seeds "
        "and the mean ranks disagree on the leader. The tests ask whether the result would hold on other problems "
        "like them: Friedman's whether any settings differ, and then Nemenyi's, corrected for all pairs, whether one "
        f"differs from the leader{' or the control' * with_control}. A significant p is bold.",
        ["Setting", "Mean rank", "p(best)", "95% interval", "P(largest)", "Friedman p", "Nemenyi p"]
        + ["p against control"] * with_control,
        [(suite.title, list(_rank_rows(suite, with_control))) for suite in suites],
        section_name="Suite",
    )
    for place, suite in enumerate(suites, 1):
        yield _problems_table("problems" if place == 1 else f"problems-{place}", suite)
    yield ReportTable(
        "post-hoc",
        "Nemenyi's test of each pair",
        f"Among the best {MOST_FEATURED} settings. The p-values are corrected for all pairs, and bold if significant.",
        ["Setting", "Against", "Lead in mean rank", "p"],
        [(suite.title, list(_pair_rows(suite))) for suite in suites],
        text_columns=2,
        folded=True,
        section_name="Suite",
    )

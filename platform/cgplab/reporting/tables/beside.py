"""Our results beside other numbers: a paper's, and those that tuning saw."""

from collections.abc import Mapping, Sequence
from typing import Any

from cgplab.reporting.comparison import Comparison
from cgplab.reporting.descriptives import PAPERS_COLUMNS
from cgplab.reporting.measures import mean_objective
from cgplab.reporting.notation import ABSENT, number, probability, r_squared
from cgplab.reporting.published import published_values
from cgplab.reporting.ranked_setting import RankedSetting
from cgplab.reporting.results import Results
from cgplab.reporting.tables.main import mean_or_bound
from cgplab.reporting.tables.table import ReportTable, Row, TableEntry, numeric, out_of
from cgplab.reporting.winners import needs_solution
from cgplab.store.cell import shown

_HEADINGS = {
    "mean_iterations": "Mean iterations",
    "hpdi_low": "Interval from",
    "hpdi_high": "Interval to",
    "mean_active_nodes": "Active nodes",
    "p_best": "p(best)",
    "median_train_r2": "Train R²",
    "median_test_r2": "Test R²",
    "mean_length": "Length",
    "mean_reuse": "Re-use",
    "recovered": "Times found",
}


def _ours(ranked: RankedSetting, name: str) -> TableEntry:
    if name == "mean_iterations":
        return mean_or_bound(ranked.numbers.get(name), ranked.numbers.get("mean_iterations_at_least"))
    write = probability if name.startswith("p_") else r_squared if name.startswith(("median_t", "sd_t")) else number
    return numeric(ranked.numbers.get(name), write)


def _theirs(text: str) -> str | TableEntry:
    """As published, but for separators of thousands."""
    return TableEntry(f"{int(text):,}", numbers={"": int(text)}) if text.isdecimal() and len(text) < 20 else text


def published_table(results: Results, comparisons: Sequence[Comparison]) -> ReportTable:
    published, headings = published_values(results), _HEADINGS | {n: n for n in PAPERS_COLUMNS if n not in _HEADINGS}
    names = [name for name in headings if any(name in values for values in published.values())]

    def row(ranked: RankedSetting) -> Row:
        theirs = published[ranked.cell]
        pairs = [(_ours(ranked, name), _theirs(theirs[name])) if name in theirs else (ABSENT, ABSENT) for name in names]
        return [ranked.title, *(text for pair in pairs for text in pair)]

    places = {cell: place for place, cell in enumerate(published) if published[cell]}  # In the config's order.

    def rows(comparison: Comparison) -> list[Row]:
        listed = [ranked for ranked in comparison.ranking if ranked.cell in places]
        return [row(ranked) for ranked in sorted(listed, key=lambda ranked: places[ranked.cell])]

    sections = [(each.title, rows(each)) for each in comparisons]
    return ReportTable(
        "published",
        "Beside the published values",
        "The published values are those in the experiment's report.published file.",
        ["Setting", *["ours", "published"] * len(names)],
        [section for section in sections if section[1]],
        spans=[(headings[name], 2) for name in names],
    )


def _tuning_score(study: Mapping[str, Any], score: float, solved: int, runs: int) -> Row:
    """A mean over unsolved runs is no cost of a solution."""
    text = number(score)
    if needs_solution(study) and solved < runs:
        text = "unsolved" if not solved else f"{text}*"
    return [TableEntry(text, numbers={"": score}), out_of(solved, runs)]


def tuning_table(results: Results) -> ReportTable:
    confirmed = {
        (each.cell.problem, each.cell.label): each
        for each in results.settings
        if len(each) and results.study_of(each.cell)
    }
    sections: dict[str, list[Row]] = {}
    for study in results.studies:
        best = " ".join(f"{name}={shown(value)}" for name, value in (study["best"] or {}).items())
        counts = {"": len(study["trials"]), "pruned": study.get("pruned")}
        trials = number(counts[""]) + (f" + {counts['pruned']:,} pruned" if counts["pruned"] else "")
        row = [study["label"], best or ABSENT, study["method"], study["objective"], TableEntry(trials, numbers=counts)]
        row += _tuning_score(study, study["score"], study["runs"] - study["unsolved"], study["runs"])
        if again := confirmed.get((study["problem"], study["label"])):
            row += _tuning_score(study, mean_objective(again, study["objective"]), int(again.solved.sum()), len(again))
        else:
            row += [ABSENT, ABSENT]
        sections.setdefault(study["problem"], []).append(row)
    return ReportTable(
        "tuning",
        "The winners of tuning",
        "A winner's score in tuning is the best of many and so tends to flatter it. The confirmed score is from seeds "
        "that tuning never saw, and is the one to quote. Both are plain means of the objective; lower is better. "
        "A star marks a mean that counts unsolved runs as far as they went.",
        ["Label", "Winner", "Method", "Objective", "Trials", "In tuning", "Solved in tuning", "Confirmed", "Solved"],
        list(sections.items()),
        text_columns=4,
    )

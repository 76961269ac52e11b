"""The settings whose values differ within a comparison, plug-ins' included."""

from collections.abc import Sequence

from cgplab.reporting.comparison import Comparison
from cgplab.reporting.fairness import budget_text
from cgplab.reporting.notation import ABSENT
from cgplab.reporting.ranked_setting import RankedSetting
from cgplab.reporting.tables.table import ReportTable, Row, TableEntry
from cgplab.store.cell import Cell, canonical, shown

_MOST_ROWS_OPEN = 15
_MOST_LETTERS = 60


def _facts(cell: Cell) -> dict[str, object]:
    return {"kind": cell.kind, **cell.params, "budget": budget_text(cell.budget) or ABSENT}


def differing(comparisons: Sequence[Comparison]) -> list[str]:
    names: dict[str, None] = {}
    for comparison in comparisons:
        # Results from outside have no settings, which is no reason to list all of ours.
        facts = [_facts(ranked.cell) for ranked in comparison.ranking if ranked.cell.budget]
        for name in dict.fromkeys(name for each in facts for name in each):
            if len({canonical(each.get(name)) for each in facts}) > 1:
                names[name] = None
    return list(names)


def _abridged(text: str) -> str:
    """A value may be a whole circuit to start from."""
    return text if len(text) <= _MOST_LETTERS else f"{text[:_MOST_LETTERS]}..."


def values_of(ranked: RankedSetting, names: Sequence[str]) -> Row:
    values = [_facts(ranked.cell).get(name, ABSENT) for name in names]
    return [
        TableEntry(_abridged(shown(each)), numbers={"": each} if isinstance(each, float) else {}) for each in values
    ]


def differences_table(comparisons: Sequence[Comparison]) -> ReportTable:
    """It has a row for each setting's name, since there can be more of them than a page has room for columns."""

    def rows(comparison: Comparison) -> list[Row]:
        found: list[Row] = []
        for name in differing([comparison]):
            titles: dict[str, list[str]] = {}
            for ranked in sorted(comparison.featured, key=lambda ranked: ranked.title):
                titles.setdefault(str(values_of(ranked, [name])[0]), []).append(ranked.title)
            found += [[name, value, ", ".join(own)] for value, own in titles.items() if value != ABSENT]
        return found

    sections = [(each.title, found) for each in comparisons if (found := rows(each))]
    return ReportTable(
        "settings",
        "What differs between the settings",
        "The values that differ between the settings on a problem. The column params of summary.csv has the rest.",
        ["Name", "Value", "Used by"],
        sections,
        text_columns=3,
        folded=sum(len(found) for _, found in sections) > _MOST_ROWS_OPEN,
    )

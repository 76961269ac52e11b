"""The settings compared over several problems at once."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from cgplab.analysis.engines import Engine
from cgplab.analysis.friedman import RankTests
from cgplab.analysis.order import paired_places, places_across, ranks_by
from cgplab.reporting.chances import Chances, chances_of
from cgplab.reporting.comparison import Comparison
from cgplab.reporting.contest import Contest
from cgplab.reporting.entrant import Entrant
from cgplab.reporting.notation import capitalised


@dataclass(frozen=True)
class ContestGroup:
    title: str
    contests: Sequence[Contest]
    titles: Sequence[str]
    """Of the settings that have a place in all of them."""
    left_out: Sequence[str]
    """The settings that lack runs on some of the problems."""


@dataclass(frozen=True)
class SuiteRanking:
    title: str
    comparisons: Sequence[Comparison]
    entrants: Sequence[Sequence[Entrant]]
    """Problems × settings, with the best mean rank first."""
    places: np.ndarray
    tests: RankTests
    level: float
    """Below which its tests are significant."""
    chances: Sequence[Chances]
    """From the seeds of all the problems. Empty if they would name another leader than the mean ranks do."""
    control: int | None
    left_out: Sequence[str]

    @property
    def titles(self) -> list[str]:
        return [entrant.title for entrant in self.entrants[0]]

    @property
    def differ(self) -> bool:
        return self.tests.friedman_p < self.level

    def is_significant(self, nemenyi_p: float) -> bool:
        """A pair is told apart only once Friedman's test has found that some settings differ."""
        return self.differ and bool(nemenyi_p < self.level)


def _groups(contests: Sequence[Contest]) -> Iterator[tuple[str, list[Contest]]]:
    """The problems of each family, and then all of them. Each division of the problems is taken apart."""
    contested = [each for each in contests if len(each.contenders) > 1]
    for division in dict.fromkeys(each.division for each in contested):
        own, suffix = [each for each in contested if each.division == division], f", {division}" if division else ""
        families = dict.fromkeys(each.family for each in own)
        for family in families:
            yield f"{capitalised(family.plural)}{suffix}", [each for each in own if each.family is family]
        if len(families) > 1:
            yield f"All problems{suffix}", own


def suites_among(contests: Sequence[Contest]) -> Iterator[ContestGroup]:
    for title, group in _groups(contests):
        titles = [set(map(contest.title_of, contest.contenders)) for contest in group]
        shared = set.intersection(*titles)
        if len(group) > 1 and len(shared) > 1:
            yield ContestGroup(title, group, sorted(shared), sorted(set.union(*titles) - shared))


def _chances(
    contests: Sequence[Contest], table: Sequence[Sequence[Entrant]], places: np.ndarray, differ: bool, engine: Engine
) -> list[Chances]:
    """Each problem gives the same number of seeds, so that none counts for more than another."""
    by_problem = [
        contest.paired_costs([entrant.setting for entrant in row]) for contest, row in zip(contests, table, strict=True)
    ]
    if not (seeds := min(map(len, by_problem))):
        return []
    costs = np.concatenate([own[:seeds] for own in by_problem])
    by_seeds = paired_places(costs)
    return chances_of(engine.weights(costs), by_seeds, differ) if np.array_equal(by_seeds == 1, places == 1) else []


def ranked_suite(
    group: ContestGroup, compared: Mapping[Contest, Comparison], control: str | None, level: float, engine: Engine
) -> SuiteRanking:
    comparisons = [compared[contest] for contest in group.contests]
    by_title = [{entrant.title: entrant for entrant in comparison.placed} for comparison in comparisons]
    places = places_across([np.array([entrants[title].place for title in group.titles]) for entrants in by_title])
    order = np.argsort(places, kind="stable")
    table, places = [[entrants[group.titles[number]] for number in order] for entrants in by_title], places[order]
    tests = RankTests(np.array([ranks_by(np.array([entrant.place for entrant in row])) for row in table]))
    best_control = next((place for place, entrant in enumerate(table[0]) if entrant.cell.label == control), None)
    chances = _chances(group.contests, table, places, tests.friedman_p < level, engine)
    return SuiteRanking(group.title, comparisons, table, places, tests, level, chances, best_control, group.left_out)

"""The settings compared over several problems at once."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from cgplab.analysis.engines import Engine
from cgplab.analysis.friedman import RankTests
from cgplab.analysis.order import paired_places, places_across, ranks_by
from cgplab.reporting.chances import Chances, chances_of
from cgplab.reporting.comparison import Comparison
from cgplab.reporting.groups import SettingGroup
from cgplab.reporting.notation import capitalised
from cgplab.reporting.ranked_setting import RankedSetting


@dataclass(frozen=True)
class Suite:
    """Problems on which the same settings can be ranked."""

    title: str
    groups: Sequence[SettingGroup]
    titles: Sequence[str]
    """Of the settings that have a place in all of them."""
    left_out: Sequence[str]
    """The settings that lack runs on some of the problems."""


@dataclass(frozen=True)
class SuiteRanking:
    title: str
    comparisons: Sequence[Comparison]
    by_problem: Sequence[Sequence[RankedSetting]]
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
        return [ranked.title for ranked in self.by_problem[0]]

    @property
    def differ(self) -> bool:
        return self.tests.friedman_p < self.level

    def is_significant(self, nemenyi_p: float) -> bool:
        """A pair is told apart only once Friedman's test has found that some settings differ."""
        return self.differ and bool(nemenyi_p < self.level)


def _candidates(groups: Sequence[SettingGroup]) -> Iterator[tuple[str, list[SettingGroup]]]:
    """The problems of each family, and then all of them. Each division of the problems is taken apart."""
    compared = [each for each in groups if len(each.competing) > 1]
    for division in dict.fromkeys(each.division for each in compared):
        own, suffix = [each for each in compared if each.division == division], f", {division}" if division else ""
        families = dict.fromkeys(each.family for each in own)
        for family in families:
            yield f"{capitalised(family.plural)}{suffix}", [each for each in own if each.family is family]
        if len(families) > 1:
            yield f"All problems{suffix}", own


def suites_among(groups: Sequence[SettingGroup]) -> Iterator[Suite]:
    for title, suite in _candidates(groups):
        titles = [set(map(group.title_of, group.competing)) for group in suite]
        shared = set.intersection(*titles)
        if len(suite) > 1 and len(shared) > 1:
            yield Suite(title, suite, sorted(shared), sorted(set.union(*titles) - shared))


def _chances(
    groups: Sequence[SettingGroup],
    table: Sequence[Sequence[RankedSetting]],
    places: np.ndarray,
    differ: bool,
    engine: Engine,
) -> list[Chances]:
    """Each problem gives the same number of seeds, so that none counts for more than another."""
    by_problem = [
        group.paired_costs([ranked.setting for ranked in row]) for group, row in zip(groups, table, strict=True)
    ]
    if not (seeds := min(map(len, by_problem))):
        return []
    costs = np.concatenate([own[:seeds] for own in by_problem])
    by_seeds = paired_places(costs)
    return chances_of(engine.weights(costs), by_seeds, differ) if np.array_equal(by_seeds == 1, places == 1) else []


def ranked_suite(
    suite: Suite, compared: Mapping[SettingGroup, Comparison], control: str | None, level: float, engine: Engine
) -> SuiteRanking:
    comparisons = [compared[group] for group in suite.groups]
    by_title = [{ranked.title: ranked for ranked in comparison.placed} for comparison in comparisons]
    places = places_across([np.array([own[title].place for title in suite.titles]) for own in by_title])
    order = np.argsort(places, kind="stable")
    table, places = [[own[suite.titles[number]] for number in order] for own in by_title], places[order]
    tests = RankTests(np.array([ranks_by(np.array([ranked.place for ranked in row])) for row in table]))
    best_control = next((place for place, ranked in enumerate(table[0]) if ranked.cell.label == control), None)
    chances = _chances(suite.groups, table, places, tests.friedman_p < level, engine)
    return SuiteRanking(suite.title, comparisons, table, places, tests, level, chances, best_control, suite.left_out)

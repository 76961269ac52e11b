"""The settings that compete on one problem, ranked, with what the statistics say of each."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from cgplab.analysis.engines import Engine
from cgplab.reporting.chances import chances_of
from cgplab.reporting.descriptives import describe
from cgplab.reporting.families import ProblemFamily
from cgplab.reporting.groups import SettingGroup
from cgplab.reporting.measures import ITERATIONS, Measure
from cgplab.reporting.paired_tests import PairedTest, paired_test
from cgplab.reporting.ranked_setting import RankedSetting
from cgplab.reporting.results import SettingRuns

MOST_FEATURED = 10


@dataclass(eq=False)
class Comparison:
    group: SettingGroup
    ranking: list[RankedSetting]
    """Best first. Those that tie are in the order of the config."""
    labels: Sequence[str]
    """Those to draw; empty for all."""
    level: float
    """Below which a paired test is significant."""
    costs: np.ndarray
    """Seeds × the `placed` settings, on the seeds that all of them have."""
    paired_tests: list[PairedTest] = field(default_factory=list)
    """The first setting against every other."""
    against_control: list[PairedTest] = field(default_factory=list)

    @property
    def problem(self) -> str:
        return self.group.problem

    @property
    def family(self) -> ProblemFamily:
        return self.group.family

    @property
    def measure(self) -> Measure:
        """The one that decides."""
        return self.group.measure

    @property
    def title(self) -> str:
        return ", ".join(filter(None, [self.problem, self.group.division]))

    @property
    def placed(self) -> list[RankedSetting]:
        return [ranked for ranked in self.ranking if ranked.place]

    @property
    def leaders(self) -> list[RankedSetting]:
        """The setting in the first place, or all that tie for it."""
        return [ranked for ranked in self.ranking if ranked.place == 1]

    @property
    def beats_all(self) -> bool:
        """Whether the leader is significantly better than every other setting."""
        return bool(self.paired_tests) and all(each.won for each in self.paired_tests)

    @property
    def settings(self) -> list[SettingRuns]:
        return [ranked.setting for ranked in self.ranking]

    @property
    def started(self) -> list[RankedSetting]:
        """The settings that have runs with a value of the measure."""
        return [ranked for ranked in self.ranking if self.measure.is_in(ranked.setting)]

    @property
    def anything_solved(self) -> bool:
        return any(ranked.setting.solved.any() for ranked in self.started)

    @property
    def featured(self) -> list[RankedSetting]:
        """All settings, or the best of each label when they are too many to take in."""
        if len(self.ranking) <= MOST_FEATURED:
            return self.ranking
        best: dict[str, RankedSetting] = {}
        for ranked in self.ranking:
            best.setdefault(ranked.cell.label, ranked)
        return list(best.values()) if len(best) > 1 else self.ranking[:MOST_FEATURED]

    @property
    def drawn(self) -> list[RankedSetting]:
        chosen = [ranked for ranked in self.featured if not self.labels or ranked.cell.label in self.labels]
        return [ranked for ranked in chosen if self.measure.is_in(ranked.setting)][:MOST_FEATURED]


def _test(comparison: Comparison, control: str | None) -> None:
    group, placed, level = comparison.group, comparison.placed, comparison.level
    comparison.paired_tests = [paired_test(group, placed[0], rival, level) for rival in placed[1:]]
    if best := next((each for each in placed if each.cell.label == control), None):
        comparison.against_control = [paired_test(group, each, best, level) for each in placed if each is not best]


def _add_chances(comparison: Comparison, engine: Engine) -> None:
    placed = comparison.placed
    if len(placed) < 2 or not len(comparison.costs):
        return
    differ = any(each.won or each.lost for each in comparison.paired_tests + comparison.against_control)
    found = chances_of(engine.weights(comparison.costs), np.array([ranked.place for ranked in placed]), differ)
    for ranked, chances in zip(placed, found, strict=True):
        ranked.chances = chances
        ranked.numbers |= {"p_best": chances.p_best, "p_largest_weight": chances.p_largest}


def _fit_gamma_model(comparison: Comparison, engine: Engine) -> None:
    """Only where the runs bound the mean: elsewhere its answer would come from its prior."""
    for ranked in comparison.featured if comparison.measure == ITERATIONS else ():
        if "hpdi_high" in ranked.numbers and (efforts := ranked.efforts).is_estimable:
            ranked.posterior = engine.mean(efforts, efforts.mean_upper)


def compared(group: SettingGroup, options: Mapping[str, Any], level: float, engine: Engine) -> Comparison:
    """`options` is the experiment's `report` section."""
    family, places = group.family, group.places
    tabled = [*group.archive_measures, *family.tabled(group.settings)]
    ranking = [
        RankedSetting(each, group.title_of(each), describe(each, family, group.measure, tabled), places.get(each, 0))
        for each in sorted(group.settings, key=lambda setting: places.get(setting, np.inf))
    ]
    costs = group.paired_costs([ranked.setting for ranked in ranking if ranked.place])
    comparison = Comparison(group, ranking, options.get("labels") or (), level, costs)
    _test(comparison, options.get("control"))
    _add_chances(comparison, engine)
    _fit_gamma_model(comparison, engine)
    return comparison

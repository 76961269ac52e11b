"""The settings that compete on one problem, ranked, with what the statistics say of each."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from cgplab.analysis.engines import Engine
from cgplab.reporting.chances import chances_of
from cgplab.reporting.contest import Contest
from cgplab.reporting.descriptives import describe
from cgplab.reporting.duels import Duel, duel
from cgplab.reporting.entrant import Entrant
from cgplab.reporting.families import ProblemFamily
from cgplab.reporting.measures import ITERATIONS, Measure
from cgplab.reporting.results import SettingRuns

MOST_FEATURED = 10


@dataclass(eq=False)
class Comparison:
    contest: Contest
    entrants: list[Entrant]
    """Best first. Those that tie are in the order of the config."""
    labels: Sequence[str]
    """Those to draw; empty for all."""
    level: float
    """Below which a paired test is significant."""
    costs: np.ndarray
    """Seeds × the `placed` settings, on the seeds that all of them have."""
    duels: list[Duel] = field(default_factory=list)
    """The first setting against every other."""
    against_control: list[Duel] = field(default_factory=list)

    @property
    def problem(self) -> str:
        return self.contest.problem

    @property
    def family(self) -> ProblemFamily:
        return self.contest.family

    @property
    def measure(self) -> Measure:
        """The one that decides."""
        return self.contest.measure

    @property
    def title(self) -> str:
        return ", ".join(filter(None, [self.problem, self.contest.division]))

    @property
    def placed(self) -> list[Entrant]:
        return [entrant for entrant in self.entrants if entrant.place]

    @property
    def leaders(self) -> list[Entrant]:
        """The setting in the first place, or all that tie for it."""
        return [entrant for entrant in self.entrants if entrant.place == 1]

    @property
    def beats_all(self) -> bool:
        """Whether the leader is significantly better than every other setting."""
        return bool(self.duels) and all(each.won for each in self.duels)

    @property
    def settings(self) -> list[SettingRuns]:
        return [entrant.setting for entrant in self.entrants]

    @property
    def started(self) -> list[Entrant]:
        """The settings that have runs with a value of the measure."""
        return [entrant for entrant in self.entrants if self.measure.is_in(entrant.setting)]

    @property
    def anything_solved(self) -> bool:
        return any(entrant.setting.solved.any() for entrant in self.started)

    @property
    def featured(self) -> list[Entrant]:
        """All settings, or the best of each label when they are too many to take in."""
        if len(self.entrants) <= MOST_FEATURED:
            return self.entrants
        best: dict[str, Entrant] = {}
        for entrant in self.entrants:
            best.setdefault(entrant.cell.label, entrant)
        return list(best.values()) if len(best) > 1 else self.entrants[:MOST_FEATURED]

    @property
    def drawn(self) -> list[Entrant]:
        chosen = [entrant for entrant in self.featured if not self.labels or entrant.cell.label in self.labels]
        return [entrant for entrant in chosen if self.measure.is_in(entrant.setting)][:MOST_FEATURED]


def _test(comparison: Comparison, control: str | None) -> None:
    contest, placed, level = comparison.contest, comparison.placed, comparison.level
    comparison.duels = [duel(contest, placed[0], rival, level) for rival in placed[1:]]
    if best := next((each for each in placed if each.cell.label == control), None):
        comparison.against_control = [duel(contest, each, best, level) for each in placed if each is not best]


def _add_chances(comparison: Comparison, engine: Engine) -> None:
    placed = comparison.placed
    if len(placed) < 2 or not len(comparison.costs):
        return
    differ = any(each.won or each.lost for each in comparison.duels + comparison.against_control)
    found = chances_of(engine.weights(comparison.costs), np.array([entrant.place for entrant in placed]), differ)
    for entrant, chances in zip(placed, found, strict=True):
        entrant.chances = chances
        entrant.numbers |= {"p_best": chances.p_best, "p_largest_weight": chances.p_largest}


def _fit_gamma_model(comparison: Comparison, engine: Engine) -> None:
    """Only where the runs bound the mean: elsewhere its answer would come from its prior."""
    for entrant in comparison.featured if comparison.measure == ITERATIONS else ():
        if "hpdi_high" in entrant.numbers and (efforts := entrant.efforts).is_estimable:
            entrant.posterior = engine.mean(efforts, efforts.mean_upper)


def compared(contest: Contest, options: Mapping[str, Any], level: float, engine: Engine) -> Comparison:
    """`options` is the experiment's `report` section."""
    family, places = contest.family, contest.places
    tabled = family.tabled(contest.settings)
    entrants = [
        Entrant(each, contest.title_of(each), describe(each, family, contest.measure, tabled), places.get(each, 0))
        for each in sorted(contest.settings, key=lambda setting: places.get(setting, np.inf))
    ]
    costs = contest.paired_costs([entrant.setting for entrant in entrants if entrant.place])
    comparison = Comparison(contest, entrants, options.get("labels") or (), level, costs)
    _test(comparison, options.get("control"))
    _add_chances(comparison, engine)
    _fit_gamma_model(comparison, engine)
    return comparison

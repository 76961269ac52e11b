"""Which settings compete with each other on a problem, by which measure, and the place of each."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from cgplab.analysis.indicators import Indicator
from cgplab.analysis.order import paired_places, run_costs, unpaired_places
from cgplab.reporting.choosing import chosen_measure
from cgplab.reporting.families import ProblemFamily, family_of, present
from cgplab.reporting.measures import ARCHIVE_MEASURES, Measure
from cgplab.reporting.results import Results, SettingRuns
from cgplab.store.cell import shown


@dataclass(frozen=True, eq=False)
class SettingGroup:
    """The settings on one problem that can be compared with each other."""

    problem: str
    split: str
    """The values of `report.split_by` that its settings have."""
    bounds: str
    """The limits that their solutions must keep, such as `max_error=8`."""
    family: ProblemFamily
    measure: Measure
    settings: Sequence[SettingRuns]
    split_by: Sequence[str]
    indicator: Indicator | None = None
    """What measures their fronts or grids, if that is what they compete by."""

    @property
    def archive_measures(self) -> list[Measure]:
        return present(ARCHIVE_MEASURES, self.settings) if self.indicator else []

    def title_of(self, setting: SettingRuns) -> str:
        """The cell's, without the settings that divide the groups."""
        swept = [name for name in setting.cell.swept if name not in self.split_by]
        return " ".join([setting.cell.label, *_assignments(setting.cell.params, swept)])

    @property
    def division(self) -> str:
        """What sets it apart from the other groups on its problem."""
        return " ".join(filter(None, [self.split, self.bounds, self.indicator.subject if self.indicator else ""]))

    @cached_property
    def competing(self) -> list[SettingRuns]:
        """The settings that get a place: those with values of the measure, and those whose runs have all failed."""
        return [each for each in self.settings if self.measure.is_in(each) or (each.failures and not len(each))]

    def costs_by(self, measure: Measure) -> dict[SettingRuns, np.ndarray]:
        """For each competing setting, its finished runs' costs in the order of all runs. Lower is better."""
        if not (finished := [each for each in self.competing if len(each)]):
            return {each: np.empty(0) for each in self.competing}
        values = np.concatenate([-measure.scores(each) for each in finished])
        counted = np.concatenate([each.solved | (not measure.needs_solution) for each in finished])
        shortfalls = [self.family.shortfall(each) for each in finished]
        # No setting is put behind another merely because its results came without a loss.
        known = all(map(self.family.training_measure.is_in, finished))
        costs = run_costs(values, counted, np.concatenate(shortfalls) if known else np.zeros(len(values)))
        ends = np.cumsum([len(each) for each in self.competing])
        return dict(zip(self.competing, np.split(costs, ends[:-1]), strict=True))

    @cached_property
    def costs(self) -> dict[SettingRuns, dict[int, float]]:
        """For each competing setting and seed. A run that failed ranks last."""
        return {
            setting: {failure["seed"]: np.inf for failure in setting.failures}
            | dict(zip(setting.seeds.tolist(), costs.tolist(), strict=True))
            for setting, costs in self.costs_by(self.measure).items()
        }

    def all_costs(self, setting: SettingRuns) -> np.ndarray:
        return np.array(list(self.costs[setting].values()))

    def paired_costs(self, settings: Sequence[SettingRuns]) -> np.ndarray:
        """Seeds × settings, on the seeds that all of these have."""
        own = [self.costs[setting] for setting in settings]
        seeds = sorted(set.intersection(*map(set, own))) if own else []
        return np.array([[costs[seed] for costs in own] for seed in seeds]).reshape(len(seeds), len(own))

    @cached_property
    def places(self) -> dict[SettingRuns, int]:
        """Of the competing settings, from 1. Those that tie share a place."""
        if len(self.competing) < 2:
            return dict.fromkeys(self.competing, 1)
        paired = self.paired_costs(self.competing)
        places = paired_places(paired) if len(paired) else unpaired_places(list(map(self.all_costs, self.competing)))
        return dict(zip(self.competing, places.tolist(), strict=True))


def _assignments(params: Mapping[str, Any], names: Sequence[str]) -> list[str]:
    return [f"{name}={shown(params[name])}" for name in names if name in params]


def groups_of(results: Results) -> Iterator[SettingGroup]:
    """One for each problem, each value of the settings in `split_by`, and each set of bounds on the solutions.

    Settings with other objectives or descriptors are apart too, unless the report is to rank by something else.
    """
    by_archive = results.options.get("measure") in (None, *(each.name for each in ARCHIVE_MEASURES))
    split_by = results.options.get("split_by") or ()
    problems: dict[str, dict[tuple[str, tuple[tuple[str, float], ...], Indicator | None], list[SettingRuns]]] = {}
    for setting in results.settings:
        split = " ".join(_assignments(setting.cell.params, split_by))
        bounds = tuple(family_of(setting).bounds(setting.cell.params).items())
        problems.setdefault(setting.cell.problem, {}).setdefault(
            (split, bounds, setting.indicator if by_archive else None), []
        ).append(setting)
    for baseline in results.baselines:
        groups = problems[baseline.cell.problem]
        joined = [key for key in groups if not key[2] and family_of(baseline).competes_under(baseline, dict(key[1]))]
        for key in joined or [("", (), None)]:
            groups.setdefault(key, []).append(baseline)
    for problem, groups in problems.items():
        for (split, bounds, indicator), settings in groups.items():
            family, limits = family_of(settings[0]), " ".join(f"{name}={limit:.10g}" for name, limit in bounds)
            measure = chosen_measure(results, family, settings)
            yield SettingGroup(problem, split, limits, family, measure, settings, split_by, indicator)

"""The settings that compete on one problem, ranked, with what the statistics say of each."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from cgplab.analysis.engines import Engine
from cgplab.analysis.gamma import Efforts, MeanPosterior
from cgplab.analysis.ranking import chance_of_largest, orders_of
from cgplab.analysis.wilcoxon import bonferroni_level, floored, signed_rank
from cgplab.experiment.cell import Cell, shown
from cgplab.reporting.measures import measures_of
from cgplab.reporting.results import Results, Setting, shared_seeds

MOST_FEATURED = 10
ACCURACIES = ("train_r2", "test_r2")


@dataclass(eq=False)
class Entrant:
    setting: Setting
    title: str
    """The cell's, without the settings that divide the comparisons."""
    measures: dict[str, float]
    """By the column of summary.csv. What cannot be said is absent."""
    efforts: Efforts
    posterior: MeanPosterior | None
    weights: np.ndarray | None = None
    """Chains × draws of its Plackett–Luce weight."""

    @property
    def cell(self) -> Cell:
        return self.setting.cell


@dataclass(frozen=True)
class Duel:
    """The setting with the best median against another."""

    rival: Entrant
    seeds: int
    p: float
    won: bool


@dataclass(eq=False)
class Comparison:
    problem: str
    split: str
    family: str
    entrants: list[Entrant]
    """Best first, once ranked."""
    labels: Sequence[str]
    """Those to draw; empty for all."""
    ranked: list[Entrant] = field(default_factory=list)
    orders: np.ndarray | None = None
    """For each shared seed, the numbers of `ranked` from best to worst."""
    duels: dict[str, tuple[Entrant, list[Duel]]] = field(default_factory=dict)
    """By accuracy: the leader and its tests."""

    @property
    def title(self) -> str:
        return f"{self.problem}, {self.split}" if self.split else self.problem

    @property
    def started(self) -> list[Entrant]:
        return [entrant for entrant in self.entrants if len(entrant.setting)]

    @property
    def accuracy(self) -> str:
        """What decides a regression problem."""
        return "test_r2" if any(entrant.setting.has("test_r2") for entrant in self.entrants) else "train_r2"

    @property
    def level(self) -> float:
        return bonferroni_level(len(self.started))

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
        return [entrant for entrant in chosen if len(entrant.setting)][:MOST_FEATURED]


def _entrant(setting: Setting, split_by: Sequence[str], engine: Engine) -> Entrant:
    cell = setting.cell
    swept = [f"{name}={shown(cell.params[name])}" for name in cell.swept if name in cell.params.keys() - set(split_by)]
    efforts = Efforts.of(setting["iterations"], setting.solved)
    posterior = engine.mean(efforts, efforts.mean_upper) if cell.family == "boolean" and efforts.is_estimable else None
    return Entrant(setting, " ".join([cell.label, *swept]), measures_of(setting, posterior), efforts, posterior)


def _rank(comparison: Comparison, engine: Engine) -> None:
    """Fit the Plackett–Luce model to the seeds that every started setting has."""
    settings = [entrant.setting for entrant in comparison.started]
    if len(settings) < 2 or not len(seeds := shared_seeds(settings)):
        return

    def table(column: str) -> np.ndarray:
        return np.column_stack([setting.on_seeds(column, seeds) for setting in settings])

    if comparison.family == "boolean":
        scores = np.where(table("solved") == 1, table("iterations"), np.inf)
    else:
        scores = -floored(table(comparison.accuracy))
    comparison.ranked, comparison.orders = comparison.started, orders_of(scores, table("loss"))
    weights = engine.weights(comparison.orders)
    for number, (entrant, largest) in enumerate(zip(comparison.ranked, chance_of_largest(weights), strict=True)):
        entrant.weights = weights[:, :, number]
        entrant.measures |= {"p_best": float(weights[:, :, number].mean()), "p_largest_weight": float(largest)}


def _standing(comparison: Comparison, entrant: Entrant) -> tuple[float, ...]:
    """Lower is better."""
    measure = entrant.measures.get
    if not len(entrant.setting):
        return (np.inf,)
    if comparison.family != "boolean":
        return 0, -measure(f"median_{comparison.accuracy}", -np.inf), -measure("p_best", 0)
    share = entrant.setting.solved.mean()
    return 0, -measure("p_best", 0), -share, measure("mean_iterations", np.inf), entrant.setting["loss"].mean()


def _test(comparison: Comparison, accuracy: str) -> None:
    entrants = [entrant for entrant in comparison.started if entrant.setting.has(accuracy)]
    if len(entrants) < 2:
        return
    leader, *rivals = sorted(entrants, key=lambda entrant: -entrant.measures.get(f"median_{accuracy}", -np.inf))
    duels = []
    for rival in rivals:
        seeds = shared_seeds([leader.setting, rival.setting])
        p, ahead = signed_rank(leader.setting.on_seeds(accuracy, seeds), rival.setting.on_seeds(accuracy, seeds))
        duels.append(Duel(rival, len(seeds), p, ahead and p < comparison.level))
    comparison.duels[accuracy] = leader, duels


def _split(params: Mapping[str, Any], split_by: Sequence[str]) -> str:
    return " ".join(f"{name}={shown(params[name])}" for name in split_by if name in params)


def compare(results: Results, engine: Engine) -> list[Comparison]:
    """A comparison for each problem, and each value of the settings in `split_by`."""
    split_by, labels = results.options.get("split_by") or (), results.options.get("labels") or ()
    comparisons: dict[tuple[str, str], Comparison] = {}
    for setting in results.settings:
        key = setting.cell.problem, _split(setting.cell.params, split_by)
        comparison = comparisons.setdefault(key, Comparison(*key, setting.cell.family, [], labels))
        comparison.entrants.append(_entrant(setting, split_by, engine))
    for comparison in comparisons.values():
        _rank(comparison, engine)
        comparison.entrants = sorted(comparison.entrants, key=lambda entrant: _standing(comparison, entrant))
        if comparison.family != "boolean":
            for accuracy in ACCURACIES:
                _test(comparison, accuracy)
    problems = list(dict.fromkeys(problem for problem, _ in comparisons))
    return sorted(comparisons.values(), key=lambda comparison: problems.index(comparison.problem))

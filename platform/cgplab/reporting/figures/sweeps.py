"""A setting's values against the result, in a grid or in tuning's trials."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from cgpcore.settings import is_number
from cgplab.experiment.cell import shown
from cgplab.reporting.comparison import Comparison, Entrant
from cgplab.reporting.figures.canvas import PALETTE, Plot, label_colours, legend, logarithmic, panels, short
from cgplab.reporting.measures import WILD_R2
from cgplab.reporting.verdict import ACCURACY_NAMES


def _places(axes: Axes, values: Sequence[Any]) -> np.ndarray:
    """Where the values lie on the x axis, which this sets up for numbers or for names."""
    if all(map(is_number, values)):
        distinct = np.unique(values)
        if distinct[0] > 0 and distinct[-1] > 8 * distinct[0] and np.median(distinct) < distinct[-1] / 4:
            axes.set_xlim(distinct[0] / 1.3, distinct[-1] * 1.3)
            logarithmic(axes, "x")
        elif len(distinct) <= 5:
            axes.set_xticks(distinct, [shown(value) for value in distinct.tolist()])
        return np.array(values, dtype=float)
    numbers, words = sorted(filter(is_number, values)), sorted(shown(each) for each in values if not is_number(each))
    names = list(dict.fromkeys([*map(shown, numbers), *words]))
    axes.set_xticks(range(len(names)), [short(name, 14) for name in names])
    axes.set_xlim(-0.5, len(names) - 0.5)
    return np.array([names.index(shown(value)) for value in values], dtype=float)


def _result(entrant: Entrant, measure: str) -> tuple[float, float, float]:
    """With the bounds of its band."""
    if measure == "iterations":
        known = entrant.measures.get
        mean = max(known("mean_iterations", known("mean_iterations_at_least", np.nan)), 0.5)
        return mean, known("hpdi_low", mean), known("hpdi_high", mean)
    scores = np.nan_to_num(entrant.setting[measure], nan=WILD_R2, posinf=WILD_R2).clip(WILD_R2)
    median, low, high = np.quantile(scores, [0.5, 0.25, 0.75])
    return median, low, high


def _draw_label(axes: Axes, by_place: Mapping[float, Entrant], measure: str, colour: str) -> None:
    places = np.array(sorted(by_place))
    result, low, high = np.transpose([_result(by_place[place], measure) for place in places])
    hollow = np.array([measure == "iterations" and not by_place[at].setting.solved.all() for at in places])
    axes.fill_between(places, low, high, color=colour, alpha=0.15, linewidth=0)
    axes.plot(places, result, "o-", color=colour, markersize=3)
    axes.plot(places[hollow], result[hollow], "^", color=colour, markerfacecolor="white", markersize=5)


def _sweep(comparison: Comparison, name: str, entrants: Sequence[Entrant]) -> Plot:
    boolean, colours = comparison.family == "boolean", label_colours(comparison)
    measures = ["iterations"] if boolean else list(dict.fromkeys(["train_r2", comparison.accuracy]))
    figure, grid = panels(len(measures), 2)
    for axes, measure in zip(grid, measures, strict=True):
        best: dict[str, dict[float, Entrant]] = {}
        for entrant, place in zip(entrants, _places(axes, [each.cell.params[name] for each in entrants]), strict=True):
            best.setdefault(entrant.cell.label, {}).setdefault(place, entrant)
        for label, by_place in best.items():
            _draw_label(axes, by_place, measure, colours[label])
        axes.set(xlabel=name, ylabel="Mean iterations" if boolean else f"Median {ACCURACY_NAMES[measure]}")
    if boolean:
        logarithmic(grid[0], "y")
        caption = f"Mean iterations against {name}, with the 95% HPDI. A triangle marks unsolved runs."
    else:
        caption = f"Median R² against {name}, with the quartiles, cut off at {WILD_R2:g}."
    legend(figure, [(label, colours[label]) for label in best])
    if sum(map(len, best.values())) < len(entrants):
        caption += " Each point is the best over the other swept settings."
    return Plot(f"sweep-{name}", caption, figure)


def sweeps(comparison: Comparison) -> Iterator[Plot]:
    entrants = [each for each in comparison.started if not comparison.labels or each.cell.label in comparison.labels]
    for name in dict.fromkeys(name for entrant in entrants for name in entrant.cell.swept):
        swept = [entrant for entrant in entrants if name in entrant.cell.swept and name in entrant.cell.params]
        if len({shown(entrant.cell.params[name]) for entrant in swept}) > 1:
            yield _sweep(comparison, name, swept)


def trials(study: Mapping[str, Any]) -> Iterator[Plot]:
    scored = [trial for trial in study["trials"] if trial["score"] is not None and np.isfinite(trial["score"])]
    names = list(dict.fromkeys(name for trial in scored for name in trial["params"]))
    if not names:
        return
    figure, grid = panels(len(names), 3, 2.4, sharey=True)
    groups = [("all runs solved", PALETTE[0]), ("some unsolved", "#a0a0a0"), ("winner", PALETTE[1])]
    if all(trial["unsolved"] for trial in scored) or not any(trial["unsolved"] for trial in scored):
        groups[:2] = [("trial", PALETTE[0])] * 2
    for axes, name in zip(grid, names, strict=True):
        own = [trial for trial in scored if name in trial["params"]]
        places, scores = _places(axes, [trial["params"][name] for trial in own]), np.array([t["score"] for t in own])
        axes.scatter(places, scores, 14, [groups[bool(trial["unsolved"])][1] for trial in own], alpha=0.7, linewidth=0)
        winners = np.array([trial["params"] == study["best"] for trial in own])
        axes.scatter(places[winners], scores[winners], 40, groups[2][1], edgecolors="white")
        axes.set_xlabel(name)
    if all(trial["score"] > 0 for trial in scored):
        logarithmic(grid[0], "y")
    grid[0].set_ylabel(f"Mean {study['objective']}")
    legend(figure, list(dict.fromkeys(groups)), marker="o", linestyle="")
    yield Plot(f"trials-{study['label']}", f"{study['label']} on {study['problem']}: each trial's score.", figure)

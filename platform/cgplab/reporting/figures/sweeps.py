"""A setting's values against the result, in a grid or in tuning's trials."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from cgpcore.runs.settings import is_number
from cgplab.reporting.comparison import Comparison
from cgplab.reporting.figures.canvas import (
    PALETTE,
    LineStyle,
    Plot,
    label_styles,
    legend,
    logarithmic,
    panels,
    short,
    whole_numbers,
)
from cgplab.reporting.measures import Measure
from cgplab.reporting.notation import number
from cgplab.reporting.ranked_setting import RankedSetting
from cgplab.reporting.winners import needs_solution, shortfall_of
from cgplab.store.cell import shown

_DOT: dict[str, Any] = {"linestyle": "", "marker": "o", "markersize": 3.5, "color": PALETTE[0], "alpha": 0.7}
_TRIAL_STYLES = {
    "trial": _DOT,
    "all runs solved": _DOT,
    "some unsolved": _DOT | {"marker": "x", "color": "#808080"},
    "winner": _DOT | {"marker": "*", "markersize": 10, "color": PALETTE[1], "alpha": 1},
}


def _places(axes: Axes, name: str, values: Sequence[Any]) -> np.ndarray:
    """Where the values lie on the x axis, which this sets up for numbers or for names."""
    axes.set_xlabel(name)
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


def _result(ranked: RankedSetting, measure: Measure) -> np.ndarray:
    """The point to draw, and the two ends of its band."""
    if measure.is_effort:
        known = ranked.numbers.get
        mean = known("estimate", known("estimate_at_least", np.nan))
        band = (known("estimate_low"), known("estimate_high")) if "estimate_high" in ranked.numbers else (mean, mean)
        return np.maximum(np.array([mean, *band]), measure.least_drawn)
    values = np.maximum(measure.ordered_values(ranked.setting), measure.wild_below)
    finite = np.isfinite(values).all()
    quantiles = np.quantile(values, [0.5, 0.25, 0.75], method="linear" if finite else "nearest")
    return np.where(np.isfinite(quantiles), quantiles, np.nan)


def _draw_label(axes: Axes, by_place: Mapping[float, RankedSetting], measure: Measure, style: LineStyle) -> None:
    places = np.array(sorted(by_place))
    result, low, high = np.transpose([_result(by_place[place], measure) for place in places])
    hollow = np.array([measure.is_effort and not by_place[at].setting.solved.all() for at in places])
    axes.fill_between(places, low, high, color=style.colour, alpha=0.12, linewidth=0)
    axes.plot(places, result, **style.line)
    axes.plot(places[hollow], result[hollow], style.marker, color=style.colour, markerfacecolor="white", markersize=4.5)


def _sweep(comparison: Comparison, name: str, ranking: Sequence[RankedSetting]) -> Plot:
    styles, measures = label_styles(comparison), comparison.family.companions(comparison.measure)
    figure, grid = panels(len(measures), 2)
    for axes, measure in zip(grid, measures, strict=True):
        best: dict[str, dict[float, RankedSetting]] = {}
        places = _places(axes, name, [ranked.cell.params[name] for ranked in ranking])
        for ranked, place in zip(ranking, places, strict=True):
            best.setdefault(ranked.cell.label, {}).setdefault(place, ranked)
        for label, by_place in best.items():
            _draw_label(axes, by_place, measure, styles[label])
        axes.set_ylabel(f"{'Mean' if measure.is_effort else 'Median'} {measure.title}")
    if (measure := comparison.measure).is_effort:
        logarithmic(grid[0], "y")
        caption = f"Mean {measure.title} against {name}, with the 95% interval. A hollow mark has unsolved runs, "
        caption += "and is only a lower bound where it has no band."
    else:
        cut = f", cut off at {number(measure.wild_below)}" if np.isfinite(measure.wild_below) else ""
        caption = f"The median against {name}, with the quartiles{cut}."
    legend(figure, {label: styles[label].line for label in best})
    if sum(map(len, best.values())) < len(ranking):
        caption += " Each point is the best over the other swept settings."
    return Plot(f"sweep-{name}", caption, figure)


def sweeps(comparison: Comparison) -> Iterator[Plot]:
    ranking = [each for each in comparison.started if not comparison.labels or each.cell.label in comparison.labels]
    for name in dict.fromkeys(name for ranked in ranking for name in ranked.cell.swept):
        swept = [ranked for ranked in ranking if name in ranked.cell.swept and name in ranked.cell.params]
        if len({shown(ranked.cell.params[name]) for ranked in swept}) > 1:
            yield _sweep(comparison, name, swept)


def _heights(study: Mapping[str, Any], scored: Sequence[Mapping[str, Any]]) -> tuple[np.ndarray, str, str]:
    """What to draw so that the winner is lowest, the title of that axis, and the end of the caption."""
    by_loss = needs_solution(study) and all(
        t["unsolved"] == study["runs"] and t.get("loss") is not None for t in scored
    )
    means = np.array([trial["loss" if by_loss else "score"] for trial in scored])
    title = f"Mean {shortfall_of(study) if by_loss else study['objective']}"
    winning = [trial["params"] == study["best"] and trial.get("place") in (None, 1) for trial in scored]
    if means.min() in means[winning]:
        return means, title, f"{shortfall_of(study)}, since no run was solved." if by_loss else "score."
    if "across" in study:
        reason = "it has the best mean rank over all the problems"
    elif study["method"] == "grid":
        reason = "it is the likeliest to come first on a seed, while a mean follows a few extreme runs"
    else:
        reason = "it has the fewest unsolved runs, which counts first"
    why = f"The winner does not have the lowest {title.lower()} here: {reason}."
    if all(trial.get("place") for trial in scored):
        return np.array([trial["place"] for trial in scored]), "Place", f"place. {why}"
    return means, title, f"score. {why}"


def trials(study: Mapping[str, Any]) -> Iterator[Plot]:
    scored = [trial for trial in study["trials"] if trial["score"] is not None and np.isfinite(trial["score"])]
    names = list(dict.fromkeys(name for trial in scored for name in trial["params"]))
    if not names:
        return
    figure, grid = panels(len(names), 3, 2.4, sharey=True)
    groups = np.array(["some unsolved" if trial["unsolved"] else "all runs solved" for trial in scored])
    if len(set(groups)) == 1:
        groups[:] = "trial"
    heights, title, drawn = _heights(study, scored)
    # Several trials may have drawn the winner's values, each on seeds of its own.
    if winning := [row for row, trial in enumerate(scored) if trial["params"] == study["best"]]:
        groups[min(winning, key=lambda row: scored[row].get("place") or heights[row])] = "winner"
    styles = {group: style for group, style in _TRIAL_STYLES.items() if group in groups}
    for axes, name in zip(grid, names, strict=True):
        own = [row for row, trial in enumerate(scored) if name in trial["params"]]
        places = _places(axes, name, [scored[row]["params"][name] for row in own])
        scores = heights[own]
        for group, style in styles.items():
            axes.plot(places[groups[own] == group], scores[groups[own] == group], **style)
    grid[0].set_ylabel(title)
    if title == "Place":
        whole_numbers(grid[0].yaxis)
    elif (heights > 0).all():
        logarithmic(grid[0], "y")
    legend(figure, styles)
    yield Plot(f"trials-{study['label']}", f"{study['label']} on {study['problem']}: each trial's {drawn}", figure)

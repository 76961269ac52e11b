"""How the searches went: runs solved against effort, the loss and recorded quantities, and the active nodes."""

from collections.abc import Callable, Iterator, Mapping

import numpy as np
import pyarrow.compute as pc
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from cgplab.reporting.choosing import on_one_scale
from cgplab.reporting.comparison import Comparison
from cgplab.reporting.families import counted_work
from cgplab.reporting.figures.canvas import (
    LineStyle,
    Plot,
    logarithmic,
    panels,
    settings_legend,
    short,
    styles_of,
    whole_numbers,
)
from cgplab.reporting.measures import EVALUATIONS
from cgplab.reporting.ranked_setting import RankedSetting
from cgplab.reporting.results import SettingRuns
from cgplab.store.cell import Cell

Curve = tuple[np.ndarray, np.ndarray]
"""Numbers of evaluations in rising order, and a quantity's value at each."""

_POINTS = 200
MOST_BANDS = 4
"""With more settings than this, their bands would hide each other."""
_HUGE = 1e100


def solved_against_effort(comparison: Comparison) -> Iterator[Plot]:
    measure = comparison.measure
    effort = measure if measure.is_effort else on_one_scale(EVALUATIONS, comparison.family, comparison.settings)
    styles = {
        ranked: style
        for ranked, style in styles_of(comparison).items()
        if effort.is_in(ranked.setting) and not comparison.family.starts_solved(ranked.setting)
    }
    if not any(ranked.setting.solved.any() for ranked in styles):
        return
    spent = {ranked: np.maximum(effort.values(ranked.setting), effort.least_drawn) for ranked in styles}
    start = 0.9 * min(values.min() for values in spent.values())
    figure, (axes,) = panels()
    for ranked, style in styles.items():
        steps = np.sort(spent[ranked][ranked.setting.solved])
        at = np.union1d(steps, np.geomspace(start, spent[ranked].max(), _POINTS))
        shares = np.searchsorted(steps, at, side="right") / len(ranked.setting)
        axes.step(at, shares, where="post", **style.curve(len(at)))
    axes.set(xlabel=effort.heading, ylabel="Runs solved", ylim=(-0.02, 1.02))
    logarithmic(axes, "x")
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    settings_legend(figure, styles)
    caption = f"The share of runs solved within a number of {effort.title}. A line ends at its longest run."
    yield Plot("solved", caption, figure)


def loss_curves(setting: SettingRuns) -> list[Curve]:
    """The best loss so far, for each run that stored it."""
    points = pc.list_flatten(setting.runs["curve"])
    ends = pc.list_value_length(setting.runs["curve"]).fill_null(0).to_numpy().cumsum()
    evaluations, losses = (np.split(pc.struct_field(points, name).to_numpy(), ends) for name in ("evaluations", "loss"))
    return [(at, loss) for at, loss in zip(evaluations, losses, strict=True) if len(at)]


def _histories(setting: SettingRuns) -> list[Mapping[str, list[float]]]:
    return [extra["history"] for extra in setting.extras if isinstance(extra.get("history"), dict)]


def recorded_curves(setting: SettingRuns, name: str) -> list[Curve]:
    histories = [history for history in _histories(setting) if history.get(name)]
    return [(np.array(history["evaluations"]), np.array(history[name], dtype=float)) for history in histories]


def bands_of(curves: list[Curve], until: float) -> tuple[np.ndarray, np.ndarray]:
    """Evaluations, and the 10, 50 and 90% quantiles of the curves there. A run that has ended keeps its last value."""
    start = max(1, *(at[0] for at, _ in curves))
    grid = np.clip(np.geomspace(start, max(start, until), _POINTS), start, None)
    values = [value[np.searchsorted(at, grid, side="right") - 1] for at, value in curves]
    ordered = np.nan_to_num(values, nan=np.inf, posinf=np.inf)
    return grid, np.quantile(ordered, [0.1, 0.5, 0.9], axis=0, method="nearest")


def over_the_run(
    styles: Mapping[RankedSetting, LineStyle],
    curves: Mapping[RankedSetting, list[Curve]],
    title: str,
    spans_decades: bool = False,
) -> tuple[Figure, str]:
    """The figure, and the end of its caption."""
    bands = {ranked: bands_of(own, ranked.setting["evaluations"].max()) for ranked, own in curves.items()}
    figure, (axes,) = panels()
    medians = np.concatenate([quantiles[1] for _, quantiles in bands.values()])
    positive = medians[(medians > 0) & (medians < _HUGE)]
    log, banded = spans_decades and len(positive) > 0 and medians.min() >= 0, len(bands) <= MOST_BANDS
    for ranked, (grid, quantiles) in bands.items():
        # An exact fit has no place on a logarithmic axis, so it rests at the bottom.
        quantiles = np.maximum(quantiles, max(positive.min() / 10, positive.max() * 1e-9)) if log else quantiles
        low, median, high = np.where(np.abs(quantiles) < _HUGE, quantiles, np.nan)
        if banded:
            axes.fill_between(grid, low, high, color=styles[ranked].colour, alpha=0.13, linewidth=0)
        axes.plot(grid, median, **styles[ranked].curve(len(grid)))
    work = counted_work(next(iter(curves)).cell)
    axes.set(xlabel="Evaluations" if work == "candidates" else f"Evaluations: {work}", ylabel=title)
    for which in "xy" if log else "x":
        logarithmic(axes, which)
    settings_legend(figure, {ranked: styles[ranked] for ranked in bands})
    return figure, "the median run" + ", and the band from 10 to 90% of the runs" * banded


def _apart(
    curves: Mapping[RankedSetting, list[Curve]], name: Callable[[Cell], str]
) -> list[dict[RankedSetting, list[Curve]]]:
    """Curves share a plot only if their evaluations are of one sort, and their values have one name."""
    plots: dict[tuple[str, str], dict[RankedSetting, list[Curve]]] = {}
    for ranked, own in curves.items():
        plots.setdefault((counted_work(ranked.cell), name(ranked.cell)), {})[ranked] = own
    return list(plots.values())


def convergence(comparison: Comparison) -> Iterator[Plot]:
    styles, family = styles_of(comparison), comparison.family
    curves = {ranked: own for ranked in styles if (own := loss_curves(ranked.setting))}
    for alike in _apart(curves, lambda cell: family.loss_name(cell.params)):
        if any(losses.any() for own in alike.values() for _, losses in own):
            name = family.loss_name(next(iter(alike)).cell.params)
            title = f"{family.loss_title}, {name}" if name else family.loss_title
            figure, what = over_the_run(styles, alike, title, family.loss_spans_decades)
            yield Plot("convergence", f"The best loss so far: {what}.", figure)


def histories(comparison: Comparison) -> Iterator[Plot]:
    """A plot for each quantity that the experiment asked to `record`."""
    styles = styles_of(comparison)
    names = dict.fromkeys(name for ranked in styles for history in _histories(ranked.setting) for name in history)
    for name in [name for name in names if name not in ("evaluations", "iterations")]:
        curves = {ranked: own for ranked in styles if (own := recorded_curves(ranked.setting, name))}
        for alike in _apart(curves, lambda _: ""):
            figure, what = over_the_run(styles, alike, short(name))
            yield Plot(f"history-{name}", f"{name} over the run: {what}. A run that has ended keeps its value.", figure)


def _has_positions(setting: SettingRuns) -> bool:
    return len(pc.list_flatten(setting.runs["active_positions"])) > 0


def active_shares(setting: SettingRuns) -> np.ndarray:
    """For each position in the genome, the share of the final solutions in which its node is active."""
    positions = pc.list_flatten(setting.runs["active_positions"]).to_numpy()
    return np.bincount(positions, minlength=setting.genome_size or 1) / len(setting)


def active_nodes(comparison: Comparison) -> Iterator[Plot]:
    colours = {each: style.colour for each, style in styles_of(comparison).items() if _has_positions(each.setting)}
    if not colours:
        return
    columns, height = (1, 3.2 / len(colours)) if len(colours) <= 3 else (2, 1.6 if len(colours) == 4 else 1.2)
    figure, grid = panels(len(colours), columns, height, sharey=True)
    for axes, (ranked, colour) in zip(grid, colours.items(), strict=True):
        shares = active_shares(ranked.setting)
        axes.stairs(shares, np.arange(len(shares) + 1) - 0.5, fill=True, color=colour)
        axes.set(title=short(ranked.title), xlim=(-0.5, len(shares) - 0.5), ylim=(0, 1))
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        whole_numbers(axes.xaxis)
    figure.supxlabel("Position in the genome", fontsize="medium")
    figure.supylabel("Solutions in which the node is active", fontsize="medium")
    yield Plot(
        "active-nodes", "The distribution of active nodes over the genome, in the runs' final solutions.", figure
    )

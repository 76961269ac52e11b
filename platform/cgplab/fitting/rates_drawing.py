"""What `fit --plot` draws of rates: for each state its rows and its simulated trajectory, and the residuals."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cgpcore.compiler.arrays import Array
from cgpcore.dynamics.series import Series, split_in_time, state_names, variable_names
from cgpcore.dynamics.simulator import forecast, trajectories
from cgpcore.expressions.expression import Expression
from cgpcore.expressions.parsing import parse
from cgpcore.tasks.dataset import Dataset
from cgplab.fitting.rates_summary import equations
from cgplab.reporting.figures.canvas import PALETTE, panels, short

_MOST_POINTS, _LINE_POINTS, _MOST_STATES = 2000, 800, 6
_LOOKS = {"training rows": (PALETTE[0], "o", "fit", "-"), "test rows": (PALETTE[1], "^", "forecast", "--")}


def _lines(expression: Expression, series: Series, values: Array, sizes: Array) -> tuple[Array, Array]:
    """Times and states that are close enough together to draw a curve, with NaN between two series."""
    parts, rows = 1 + _LINE_POINTS // len(series), np.arange(len(series))
    places = (
        np.concatenate([np.arange(each.start * parts, (each.stop - 1) * parts + 1) for each in series.slices]) / parts
    )
    inputs = np.column_stack([np.interp(places, rows, each) for each in series.inputs.T])
    finer = replace(series.rows(places.astype(int)), inputs=inputs)
    states = trajectories(expression, finer, values[series.firsts], sizes)
    return np.insert(finer.times, finer.firsts[1:], np.nan), np.insert(states, finer.firsts[1:], np.nan, axis=0)


def _draw(axes: Sequence[Axes], rows: str, series: Series, values: Array, lines: tuple[Array, Array]) -> None:
    (colour, marker, name, dashes), shown = _LOOKS[rows], slice(None, None, 1 + len(series) // _MOST_POINTS)
    look: dict[str, Any] = {"color": colour, "marker": marker, "s": 9, "alpha": 0.6, "linewidths": 0}
    for state, (path, residuals) in enumerate(zip(axes[::2], axes[1::2], strict=True)):
        path.scatter(series.times[shown], series.states[shown, state], label=rows, **look)
        path.plot(lines[0], lines[1][:, state], color="0.15", linewidth=0.9, linestyle=dashes, label=name)
        residuals.scatter(series.times[shown], (series.states - values)[shown, state], **look)


@np.errstate(all="ignore")
def figure_of(record: Mapping[str, Any], task: Dataset) -> Figure:
    extra, features, split = json.loads(record["extra"]), variable_names(task), split_in_time(task)
    expression, facts, train = parse(record["expression"], len(features)), extra["rates"], split.train
    pieces = replace(train, groups=np.searchsorted(facts["piece_rows"], np.arange(len(train)), "right"))
    fit = trajectories(expression, pieces, np.array(facts["piece_starts"]), train.sizes)
    ahead, names = forecast(expression, split, fit[train.ends - 1]), state_names(task)[:_MOST_STATES]
    figure, axes = panels(2 * len(names), 2, sharex=True, width_ratios=(2, 1))
    figure.set_size_inches(10, 0.9 + 2.6 * len(names))
    for rows, series, values in zip(_LOOKS, (pieces, split.test), (fit, ahead), strict=True):
        if len(series):
            _draw(axes, rows, series, values, _lines(expression, series, values, train.sizes))
    for state, name in enumerate(names):
        path, residuals = axes[2 * state : 2 * state + 2]
        seen = np.append(train.states[:, state], split.test.states[:, state])
        low, high = path.get_ylim()  # A forecast that blows up must not flatten the rows.
        path.set(
            ylabel=short(name, 24), ylim=(max(low, seen.min() - np.ptp(seen)), min(high, seen.max() + np.ptp(seen)))
        )
        residuals.axhline(0, color="0.3", linewidth=0.8)
        residuals.set(ylabel="observed − simulated")
    for each in axes[-2:]:
        each.set(xlabel=short(features[-1]))
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=4)
    lines, hidden = equations(record, features, extra["outputs"], 4), len(extra["outputs"]) - len(names)
    more = [f"and {hidden} more, which are not drawn"] * (hidden > 0)
    figure.suptitle("\n".join([*(short(line, 130) for line in lines[: len(names)]), *more]))
    return figure

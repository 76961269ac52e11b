"""What `fit --plot` draws of a form: each group's rows, curve and band, and the residuals."""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from cgpcore.expressions.parsing import parse
from cgpcore.tasks.dataset import Dataset
from cgplab.fitting.drawing import figure_of
from cgplab.models.intervals import has_intervals, interval
from cgplab.reporting.figures.canvas import LineStyle, logarithmic, panels, short

_MOST_POINTS, _CURVE_POINTS, _MOST_NAMED, _LEVEL = 2000, 400, 10, 0.95


def _curves(record: Mapping[str, Any], task: Dataset, variable: int) -> Figure:
    extra, expression = json.loads(record["extra"]), parse(record["expression"], len(task.features))
    figure, (fit, residuals) = panels(2, 2)
    figure.set_size_inches(10, 4)
    sides = [(x[:_MOST_POINTS], y[:_MOST_POINTS]) for x, y in task.split(record["seed"])]
    along, is_relative = task.rows.x[:, variable], extra["uncertainty"][0]["relative"]
    spans_decades = along.min() > 0 and np.median(along) < 0.05 * along.max()
    for number in range(len(task.groups) or 1):
        colour, members = LineStyle(number).colour, task.rows.x[task.group_of(task.rows.x) == number]
        for (x, y), filling in zip(sides, (colour, "none"), strict=True):
            x, y = x[own := task.group_of(x) == number], y[own]
            look: dict[str, Any] = {"s": 12, "facecolors": filling, "edgecolors": colour, "linewidths": 0.6}
            values = expression.values(x)
            fit.scatter(x[:, variable], y, **look)
            residuals.scatter(x[:, variable], y / values - 1 if is_relative else y - values, **look)
        grid, ends = np.tile(members[0], (_CURVE_POINTS, 1)), (members[:, variable].min(), members[:, variable].max())
        grid[:, variable] = (np.geomspace if spans_decades else np.linspace)(*ends, _CURVE_POINTS)
        fit.plot(grid[:, variable], expression.values(grid), color=colour, linewidth=0.9)
        if has_intervals(extra["uncertainty"]) and len(task.groups) <= _MOST_NAMED:
            lower, upper = interval(extra["uncertainty"], expression, grid, _LEVEL)
            fit.fill_between(grid[:, variable], lower[:, 0], upper[:, 0], color=colour, alpha=0.18, linewidth=0)
            fit.set_title(
                f"with the {_LEVEL:.0%} prediction interval" + "; test rows are hollow" * bool(len(sides[1][1]))
            )
    residuals.axhline(0, color="0.3", linewidth=0.8)
    fit.set(xlabel=short(task.features[variable], 24), ylabel=short(task.target, 24))
    residuals.set(xlabel=fit.get_xlabel(), ylabel="observed / predicted − 1" if is_relative else "observed − predicted")
    for axes in (fit, residuals) if spans_decades else ():
        logarithmic(axes, "x")
    if 0 < len(task.groups) <= _MOST_NAMED:
        box = figure.legend(
            fit.lines, ["name"] * len(task.groups), loc="outside right center", title=short(task.group or "", 24)
        )
        for text, name in zip(box.get_texts(), task.groups, strict=True):  # A name may start with an underscore.
            text.set_text(short(name, 24))
    return figure


@np.errstate(all="ignore")
def figure_of_form(record: Mapping[str, Any], task: Dataset) -> Figure:
    """A form of several columns is drawn as any formula is."""
    form = json.loads(record["extra"])["form"]
    used = [i for i in parse(record["expression"], len(task.features)).used_inputs() if i < len(task.variables)]
    figure = _curves(record, task, used[0]) if len(used) == 1 else figure_of(record, task)
    values = zip(form["constants"], form["values"][0], form["shared"], strict=True)
    shared = ", ".join(f"{name} = {value:.4g}" for name, value, is_shared in values if is_shared)
    figure.suptitle("\n".join(short(line, 130) for line in (f"{task.target} = {form['text']}", shared) if line))
    return figure

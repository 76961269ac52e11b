"""What `fit --plot` draws: the front, and for each target the fit and the residuals."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cgpcore.compiler.arrays import Array
from cgpcore.expressions.expression import Expression
from cgpcore.expressions.parsing import parse
from cgpcore.formulas.losses import Sample, probability, training_samples
from cgpcore.tasks.dataset import Dataset
from cgplab.models.intervals import has_intervals, interval
from cgplab.models.printing import published
from cgplab.reporting.figures.canvas import PALETTE, logarithmic, panels, short, whole_numbers

_MOST_POINTS, _MOST_TARGETS = 2000, 6
_ROWS = {"train": ("training rows", PALETTE[0], "o"), "test": ("test rows", PALETTE[1], "^")}
_LEVEL, _CURVE_POINTS = 0.95, 400
_BAND: dict[str, Any] = {"color": "0.5", "alpha": 0.25, "linewidth": 0, "zorder": 0}
_LEAST_SHARE = 1e-16
"""Of a constant's loss. An exact formula is drawn there, since a log scale has no 0."""
_LOSSES = {
    "squared": "mean squared error",
    "absolute": "mean absolute error",
    "relative": "mean squared relative error",
    "log": "mean squared log error",
    "logistic": "log loss",
}


def _test_losses(front: Sequence[Mapping[str, Any]], task: Dataset, loss: str, seed: int) -> list[float]:
    """Each formula's loss on the test rows, which have their weights if they were split off the table."""
    x, y = task.split(seed)[1]
    weights = np.ones(len(y))
    if task.weights is not None and task.test_rows is None:
        weights = task.weights[task.sides(seed)[1]]
    samples = [Sample(x.T, each, weights / weights.mean(), loss) for each in y.reshape(len(y), -1).T]
    outputs = (parse(entry["expression"], len(task.features)).outputs(x) for entry in front)
    return [float(np.mean([each.mean_loss(values[:, i]) for i, each in enumerate(samples)])) for values in outputs]


def _draw_front(axes: Axes, record: Mapping[str, Any], task: Dataset) -> None:
    """At each length that was allowed, the loss of the best formula that is no longer."""
    front, settings, seed = json.loads(record["extra"])["front"], json.loads(record["params"]), record["seed"]
    samples = training_samples(task, settings["loss"], seed)
    losses = {"train": [entry["loss"] for entry in front]}
    if len(task.split(seed)[1].y):
        losses["test"] = _test_losses(front, task, samples[0].loss, seed)
    lengths = [*(entry["length"] for entry in front), max(settings["max_length"], front[-1]["length"])]
    least = np.mean([_LEAST_SHARE * sample.baseline for sample in samples]) or _LEAST_SHARE
    for rows, values in losses.items():
        label, colour, marker = _ROWS[rows]
        look: dict[str, Any] = {"marker": marker, "markersize": 4, "markevery": slice(len(front)), "color": colour}
        axes.plot(lengths, np.maximum([*values, values[-1]], least), label=label, drawstyle="steps-post", **look)
    axes.axvline(record["length"], color="0.5", linestyle=":", label="selected")
    axes.set(xlabel="length", ylabel=_LOSSES[samples[0].loss])
    if len(samples) > 1:
        axes.set_title(f"mean of {len(samples)} {'classes' if task.classes else 'targets'}")
    logarithmic(axes, "y")
    whole_numbers(axes.xaxis)
    axes.legend(handlelength=1.6)


def _scatter(axes: Axes, rows: str, x: Array, y: Array) -> None:
    axes.scatter(x, y, color=_ROWS[rows][1], marker=_ROWS[rows][2], s=9, alpha=0.6, linewidths=0)


def _draw_fit(fit: Axes, residuals: Axes, name: str, points: Mapping[str, tuple[Array, Array]], in_logs: bool) -> None:
    for rows, (predicted, observed) in points.items():
        _scatter(fit, rows, predicted, observed)
        _scatter(residuals, rows, predicted, np.log(observed / predicted) if in_logs else observed - predicted)
    ends = [function(points["train"][0]) for function in (np.min, np.max)]
    fit.plot(ends, ends, color="0.3", linewidth=0.8)
    residuals.axhline(0, color="0.3", linewidth=0.8)
    for axes, which in ((fit, "x"), (fit, "y"), (residuals, "x")) if in_logs and ends[0] > 0 else ():
        logarithmic(axes, which)
    fit.set(xlabel=f"predicted {name}", ylabel=f"observed {name}")
    residual = "log(observed / predicted)" if in_logs else "observed − predicted"
    residuals.set(xlabel=f"predicted {name}", ylabel=residual)


def _draw_band(fit: Axes, residuals: Axes, predicted: Array, ends: Sequence[Array], in_logs: bool) -> None:
    order = np.argsort(predicted)
    predicted, band = predicted[order], np.array(ends)[:, order]
    fit.fill_between(predicted, band[0], band[1], **_BAND)
    lower, upper = np.log(band / predicted) if in_logs else band - predicted
    residuals.fill_between(predicted, lower, upper, **_BAND)
    residuals.set_title(f"grey: the {_LEVEL:.0%} prediction interval")


def _draw_curve(axes: Axes, task: Dataset, seed: int, expression: Expression, uncertainty: Any, output: int) -> None:
    """With one feature, the target against that says more than it does against the prediction."""
    axes.clear()
    for rows, (x, y) in zip(_ROWS, task.split(seed), strict=True):
        _scatter(axes, rows, x[:_MOST_POINTS, 0], np.column_stack([y[:_MOST_POINTS]])[:, output])
    low, high = task.rows.x.min(), task.rows.x.max()
    spans_decades = low > 0 and np.median(task.rows.x) < 0.02 * high
    grid = (np.geomspace if spans_decades else np.linspace)(low, high, _CURVE_POINTS)
    lower, upper = interval(uncertainty, expression, grid[:, None], _LEVEL)
    axes.plot(grid, expression.outputs(grid[:, None])[:, output], color="0.3", linewidth=0.8)
    axes.fill_between(grid, lower[:, output], upper[:, output], **_BAND)
    axes.set(xlabel=short(task.features[0], 24), ylabel=short((task.targets or [task.target])[output], 24))
    if spans_decades:
        logarithmic(axes, "x")


@np.errstate(all="ignore")
def figure_of(record: Mapping[str, Any], task: Dataset) -> Figure:
    extra, expression = json.loads(record["extra"]), parse(record["expression"], len(task.features))
    names = task.classes[len(task.classes) == 2 :] or task.targets or (task.target,)
    uncertainty, shown = extra.get("uncertainty"), min(len(names), _MOST_TARGETS)
    split = {rows: each for rows, each in zip(_ROWS, task.split(record["seed"]), strict=True) if len(each.y)}
    outputs = {rows: expression.outputs(each.x[:_MOST_POINTS]) for rows, each in split.items()}
    figure, axes = panels(3 * shown, 3)
    figure.set_size_inches(10, 0.3 + 3.2 * shown)
    _draw_front(axes[0], record, task)
    for i in range(shown):
        points = {
            rows: (
                probability(values[:, i]) if task.classes else values[:, i],
                split[rows].y[:_MOST_POINTS].reshape(len(values), -1)[:, i],
            )
            for rows, values in outputs.items()
        }
        name, (predicted, observed) = short(names[i], 24), points["train"]
        in_logs = bool(uncertainty and uncertainty[i]["relative"] and (observed / predicted > 0).all())
        _draw_fit(axes[3 * i + 1], axes[3 * i + 2], f"share of {name}" if task.classes else name, points, in_logs)
        if has_intervals(uncertainty):
            ends = interval(uncertainty, expression, split["train"].x[:_MOST_POINTS], _LEVEL)
            _draw_band(axes[3 * i + 1], axes[3 * i + 2], predicted, [end[:, i] for end in ends], in_logs)
            if len(task.features) == 1:
                _draw_curve(axes[3 * i + 1], task, record["seed"], expression, uncertainty, i)
        axes[3 * i].set_visible(i == 0)
    formulas = zip(extra.get("outputs", names)[:shown], published(expression, task.features, digits=4), strict=False)
    lines = [short(f"{name} = {formula}", 130) for name, formula in formulas]
    figure.suptitle("\n".join(lines + [f"and {len(names) - shown} more, which are not drawn"] * (len(names) > shown)))
    return figure

"""How the searches went: runs solved against effort, convergence, and where the active nodes ended up."""

from collections.abc import Iterator

import numpy as np
import pyarrow.compute as pc
from matplotlib.ticker import PercentFormatter

from cgplab.reporting.comparison import Comparison
from cgplab.reporting.figures.canvas import Plot, coloured, legend, logarithmic, panels, short, whole_numbers
from cgplab.reporting.results import Setting


def solved_against_effort(comparison: Comparison) -> Iterator[Plot]:
    colours = coloured(comparison)
    if not any(entrant.setting.solved.any() for entrant in colours):
        return
    effort = "iterations" if comparison.family == "boolean" else "evaluations"
    start = 0.9 * max(1, min(entrant.setting[effort].min() for entrant in colours))
    figure, (axes,) = panels()
    for entrant, colour in colours.items():
        spent = np.maximum(entrant.setting[effort], 1)
        steps = np.sort(spent[entrant.setting.solved])
        shares = np.r_[0 : len(steps) + 1, len(steps)] / len(spent)
        axes.step([start, *steps, spent.max()], shares, where="post", color=colour)
    logarithmic(axes, "x")
    axes.set(xlabel=effort.capitalize(), ylabel="Runs solved", ylim=(-0.02, 1.02))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    legend(figure, [(entrant.title, colour) for entrant, colour in colours.items()])
    yield Plot(
        "solved", f"The share of runs solved within a number of {effort}. A line ends at its longest run.", figure
    )


def curves_of(setting: Setting) -> list[tuple[np.ndarray, np.ndarray]]:
    """The evaluations and losses of each run that has a curve."""
    points = pc.list_flatten(setting.runs["curve"])
    ends = pc.list_value_length(setting.runs["curve"]).fill_null(0).to_numpy().cumsum()
    evaluations, losses = (np.split(pc.struct_field(points, name).to_numpy(), ends) for name in ("evaluations", "loss"))
    return [(at, loss) for at, loss in zip(evaluations, losses, strict=True) if len(at)]


def loss_bands(curves: list[tuple[np.ndarray, np.ndarray]], until: float) -> tuple[np.ndarray, np.ndarray]:
    """Evaluations, and the 10, 50 and 90% quantiles of the loss there. A run that has ended keeps its last loss."""
    start = max(1, *(at[0] for at, _ in curves))
    grid = np.clip(np.geomspace(start, max(start, until), 200), start, None)
    losses = [loss[np.searchsorted(at, grid, side="right") - 1] for at, loss in curves]
    return grid, np.quantile(
        np.nan_to_num(losses, nan=np.inf, posinf=np.inf), [0.1, 0.5, 0.9], axis=0, method="nearest"
    )


def convergence(comparison: Comparison) -> Iterator[Plot]:
    colours = coloured(comparison)
    bands = {
        entrant: loss_bands(curves, entrant.setting["evaluations"].max())
        for entrant in colours
        if (curves := curves_of(entrant.setting))
    }
    if not bands:
        return
    figure, (axes,) = panels()
    medians = np.concatenate([quantiles[1] for _, quantiles in bands.values()])
    positive = medians[(medians > 0) & (medians < 1e100)]
    log = comparison.family != "boolean" and len(positive) > 0
    for entrant, (grid, quantiles) in bands.items():
        # An exact fit has no place on a logarithmic axis, so it rests at the bottom.
        quantiles = np.maximum(quantiles, max(positive.min() / 10, positive.max() * 1e-9)) if log else quantiles
        low, median, high = np.where(quantiles < 1e100, quantiles, np.nan)
        axes.fill_between(grid, low, high, color=colours[entrant], alpha=0.13, linewidth=0)
        axes.plot(grid, median, color=colours[entrant], marker="o" if grid[0] == grid[-1] else "")
    for which in "xy" if log else "x":
        logarithmic(axes, which)
    axes.set(xlabel="Evaluations", ylabel="Share of bits wrong" if comparison.family == "boolean" else "Training MSE")
    legend(figure, [(entrant.title, colours[entrant]) for entrant in bands])
    yield Plot("convergence", "The best loss so far: the median run, and the band from 10 to 90% of the runs.", figure)


def active_shares(setting: Setting) -> np.ndarray:
    """For each position in the genome, the share of the final solutions in which its node is active."""
    positions = pc.list_flatten(setting.runs["active_positions"]).to_numpy()
    return np.bincount(positions, minlength=setting.genome_size or 1) / len(setting)


def active_nodes(comparison: Comparison) -> Iterator[Plot]:
    colours = {entrant: c for entrant, c in coloured(comparison).items() if entrant.setting.has("active_positions")}
    if not colours:
        return
    columns, height = (1, 3.2 / len(colours)) if len(colours) <= 3 else (2, 1.6 if len(colours) == 4 else 1.2)
    figure, grid = panels(len(colours), columns, height, sharey=True)
    for axes, (entrant, colour) in zip(grid, colours.items(), strict=True):
        shares = active_shares(entrant.setting)
        axes.stairs(shares, np.arange(len(shares) + 1) - 0.5, fill=True, color=colour)
        axes.set(title=short(entrant.title), xlim=(-0.5, len(shares) - 0.5), ylim=(0, 1))
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        whole_numbers(axes.xaxis)
    figure.supxlabel("Position in the genome", fontsize="medium")
    figure.supylabel("Solutions in which the node is active", fontsize="medium")
    yield Plot(
        "active-nodes", "The distribution of active nodes over the genome, in the runs' final solutions.", figure
    )

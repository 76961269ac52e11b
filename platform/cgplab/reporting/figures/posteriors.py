"""What the Bayesian models say, and whether they fit."""

from collections.abc import Iterator

import numpy as np
from matplotlib.axes import Axes

from cgplab.analysis.chains import hpdi
from cgplab.analysis.gamma import replicated
from cgplab.reporting.comparison import Comparison, Entrant
from cgplab.reporting.figures.canvas import PALETTE, Plot, coloured, logarithmic, panels, short
from cgplab.reporting.measures import WILD_R2
from cgplab.reporting.notation import number
from cgplab.reporting.verdict import ACCURACY_NAMES

_MOST_TRACED = 4


def _interval(axes: Axes, row: int, centre: float, bounds: tuple[float, float], colour: str) -> None:
    axes.plot(bounds, [row, row], color=colour, linewidth=2.2)
    axes.plot(centre, row, "o", color=colour, markeredgecolor="white", markersize=7)


def _efforts(axes: Axes, colours: dict[Entrant, str]) -> str:
    for row, (entrant, colour) in enumerate(colours.items()):
        if entrant.posterior:
            _interval(axes, row, entrant.posterior.mean, entrant.posterior.hpdi, colour)
        else:
            marker = "o" if entrant.setting.solved.all() else ">"
            axes.plot(max(entrant.setting["iterations"].mean(), 0.5), row, marker, color=colour, fillstyle="none")
    logarithmic(axes, "x")
    axes.set_xlabel("Mean iterations")
    caption = "The posterior mean of the iterations to a solution, with its 95% HPDI."
    hollow = " A hollow mark has no interval: a circle is a plain mean, and a triangle a lower bound."
    return caption + hollow * (not all(entrant.posterior for entrant in colours))


def _accuracies(axes: Axes, colours: dict[Entrant, str], accuracy: str) -> str:
    for row, (entrant, colour) in enumerate(colours.items()):
        scores = entrant.setting[accuracy]
        scores = scores[np.isfinite(scores) & (scores >= WILD_R2)]
        axes.plot(scores, row + np.linspace(-0.2, 0.2, len(scores)), ".", color=colour, alpha=0.5, markeredgewidth=0)
        if (median := entrant.measures.get(f"median_{accuracy}", -np.inf)) >= WILD_R2:
            axes.plot([median, median], [row - 0.33, row + 0.33], color=colour, linewidth=2)
    axes.set_xlabel(ACCURACY_NAMES[accuracy][0].upper() + ACCURACY_NAMES[accuracy][1:])
    axes.locator_params("x", nbins=4)
    return f"Each run's {ACCURACY_NAMES[accuracy]} from {number(WILD_R2)} up, and the median of all runs."


def intervals(comparison: Comparison) -> Iterator[Plot]:
    if not (colours := coloured(comparison)):
        return
    figure, (left, *right) = panels(1 + bool(comparison.ranked), 2, max(2.4, 0.4 + 0.4 * len(colours)), sharey=True)
    boolean = comparison.family == "boolean"
    caption = _efforts(left, colours) if boolean else _accuracies(left, colours, comparison.accuracy)
    left.set_yticks(range(len(colours)), [short(entrant.title, 24) for entrant in colours])
    left.set_ylim(len(colours) - 0.5, -0.5)
    for axes in right:
        for row, (entrant, colour) in enumerate(colours.items()):
            if entrant.weights is not None:
                _interval(axes, row, entrant.measures["p_best"], hpdi(entrant.weights), colour)
        axes.axvline(1 / len(comparison.ranked), color="grey", linestyle=":", linewidth=1)
        axes.set(xlabel="p(best)", xlim=(0, None))
        caption += (
            " On the right, the chance to win one repetition with its 95% HPDI; the dotted line is an even chance."
        )
    yield Plot("intervals", caption, figure)


def traces(comparison: Comparison) -> Iterator[Plot]:
    drawn = comparison.drawn
    chains = [(f"p(best): {each.title}", each.weights) for each in drawn if each.weights is not None][:_MOST_TRACED]
    sampled = [(f"Mean: {each.title}", each.posterior.means) for each in drawn if each.posterior]
    chains += [(title, draws) for title, draws in sampled if len(draws) > 1][:_MOST_TRACED]
    if not chains:
        return
    figure, grid = panels(len(chains), 2, 1.5)
    for axes, (title, draws) in zip(grid, chains, strict=True):
        for chain, colour in zip(draws, PALETTE, strict=False):
            axes.plot(chain, color=colour, linewidth=0.4, alpha=0.7)
        axes.set_title(short(title))
    figure.supxlabel("Draw", fontsize="medium")
    yield Plot("traces", "The sampler's chains for the leading settings. They should overlap and not drift.", figure)


def predictive_check(comparison: Comparison) -> Iterator[Plot]:
    fitted = [(entrant, entrant.posterior, c) for entrant, c in coloured(comparison).items() if entrant.posterior]
    if not fitted:
        return
    figure, grid = panels(len(fitted), 2 if len(fitted) == 4 else 3, 1.6, sharey=True)
    for axes, (entrant, posterior, colour) in zip(grid, fitted, strict=True):
        observed = np.sort(np.maximum(entrant.setting["iterations"], 0.5))
        shares = np.arange(1, len(observed) + 1) / len(observed)
        low, high = np.quantile(np.sort(replicated(entrant.efforts, posterior), axis=1), [0.025, 0.975], axis=0)
        axes.fill_betweenx(shares, np.maximum(low, 0.5), high, color=colour, alpha=0.25, linewidth=0)
        axes.plot(observed, shares, color=colour)
        axes.set_title(short(entrant.title, 24))
        logarithmic(axes, "x")
    figure.supxlabel("Iterations", fontsize="medium")
    figure.supylabel("Share of runs ended", fontsize="medium")
    caption = "The posterior predictive check: the real runs, in the band of 95% of the gamma model's replications."
    yield Plot("predictive", caption, figure)

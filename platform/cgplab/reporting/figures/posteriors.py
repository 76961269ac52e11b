"""What the statistics say of each setting, and whether the Bayesian models fit."""

from collections.abc import Iterator, Mapping

import numpy as np
from matplotlib.axes import Axes

from cgplab.analysis.gamma import replicated
from cgplab.reporting.comparison import Comparison
from cgplab.reporting.figures.canvas import PALETTE, LineStyle, Plot, logarithmic, panels, short, styles_of
from cgplab.reporting.measures import Measure
from cgplab.reporting.notation import number
from cgplab.reporting.ranked_setting import RankedSetting

_MOST_TRACED = 4


def _interval(axes: Axes, row: int, centre: float, bounds: tuple[float, float], style: LineStyle) -> None:
    axes.plot(bounds, [row, row], color=style.colour, linewidth=2.2)
    axes.plot(centre, row, "o", color=style.colour, markeredgecolor="white", markersize=7)


def _efforts(axes: Axes, styles: Mapping[RankedSetting, LineStyle], measure: Measure) -> str:
    for row, (ranked, style) in enumerate(styles.items()):
        known = ranked.numbers
        if "estimate_high" in known:
            low = max(known["estimate_low"], measure.least_drawn)
            _interval(axes, row, known["estimate"], (low, known["estimate_high"]), style)
        else:
            value, marker = (known["estimate"], "o") if "estimate" in known else (known["estimate_at_least"], ">")
            axes.plot(max(value, measure.least_drawn), row, marker, color=style.colour, fillstyle="none")
    axes.set_xlabel(f"Mean {measure.title}")
    logarithmic(axes, "x")
    for row, (ranked, style) in enumerate(styles.items()):
        if "estimate" not in ranked.numbers:
            onwards = ranked.numbers["estimate_at_least"], axes.get_xlim()[1]
            axes.plot(onwards, [row, row], ":", color=style.colour, scalex=False)
    caption = f"The mean number of {measure.title} to a solution, with its 95% interval."
    hollow = " A hollow mark has no interval: a circle is a plain mean, and a triangle a lower bound."
    return caption + hollow * any("estimate_high" not in ranked.numbers for ranked in styles)


def _values(axes: Axes, styles: Mapping[RankedSetting, LineStyle], measure: Measure) -> str:
    for row, (ranked, style) in enumerate(styles.items()):
        values = measure.tame_values(ranked.setting)
        heights = row + np.linspace(-0.2, 0.2, len(values))
        axes.plot(values, heights, ".", color=style.colour, alpha=0.5, markeredgewidth=0)
        if np.isfinite(median := ranked.numbers["estimate"]) and median >= measure.wild_below:
            axes.plot([median, median], [row - 0.33, row + 0.33], color=style.colour, linewidth=2)
    axes.set_xlabel(measure.heading)
    axes.locator_params("x", nbins=4)
    cut = f" from {number(measure.wild_below)} up" if np.isfinite(measure.wild_below) else ""
    return f"Each {'solved ' * measure.needs_solution}run's {measure.title}{cut}, and the median of all runs."


def intervals(comparison: Comparison) -> Iterator[Plot]:
    if not (styles := styles_of(comparison)):
        return
    has_chances = any(ranked.chances for ranked in styles)
    figure, (left, *right) = panels(1 + has_chances, 2, max(2.4, 0.4 + 0.4 * len(styles)), sharey=True)
    caption = (_efforts if comparison.measure.is_effort else _values)(left, styles, comparison.measure)
    left.set_yticks(range(len(styles)), [short(ranked.title, 24) for ranked in styles])
    left.set_ylim(len(styles) - 0.5, -0.5)
    for axes in right:
        for row, (ranked, style) in enumerate(styles.items()):
            if ranked.chances:
                _interval(axes, row, ranked.chances.p_best, ranked.chances.interval, style)
        axes.axvline(1 / len(comparison.placed), color="grey", linestyle=":", linewidth=1)
        axes.set(xlabel="p(best)", xlim=(0, None))
        caption += " On the right, the chance to come first on a new seed, with its 95% interval."
        caption += " The dotted line is an even chance."
    yield Plot("intervals", caption, figure)


def traces(comparison: Comparison) -> Iterator[Plot]:
    drawn = comparison.drawn
    chains = [(f"p(best): {each.title}", each.chances.weights) for each in drawn if each.chances][:_MOST_TRACED]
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
    fitted = [(each, each.posterior, style.colour) for each, style in styles_of(comparison).items() if each.posterior]
    if not fitted:
        return
    figure, grid = panels(len(fitted), 2 if len(fitted) == 4 else 3, 1.6, sharey=True)
    for axes, (ranked, posterior, colour) in zip(grid, fitted, strict=True):
        observed = np.sort(np.maximum(ranked.setting.effort("iterations"), 0.5))
        shares = np.arange(1, len(observed) + 1) / len(observed)
        low, high = np.quantile(np.sort(replicated(ranked.efforts, posterior), axis=1), [0.025, 0.975], axis=0)
        axes.fill_betweenx(shares, np.maximum(low, 0.5), high, color=colour, alpha=0.25, linewidth=0)
        axes.plot(observed, shares, color=colour)
        axes.set_title(short(ranked.title, 24))
        logarithmic(axes, "x")
    figure.supxlabel("Iterations (log scale)", fontsize="medium")
    figure.supylabel("Share of runs ended", fontsize="medium")
    caption = "The posterior predictive check: the real runs, in the band of 95% of the gamma model's replications."
    yield Plot("predictive", caption, figure)

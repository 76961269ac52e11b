"""Figures over several problems: the critical-difference diagram, and the distribution of running times."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from matplotlib.ticker import PercentFormatter

from cgplab.reporting.choosing import losses_are_alike
from cgplab.reporting.comparison import MOST_FEATURED, Comparison
from cgplab.reporting.families import count_alike
from cgplab.reporting.figures.canvas import Plot, legend, logarithmic, panels, short, styles_by_name, whole_numbers
from cgplab.reporting.figures.progress import Curve, loss_curves
from cgplab.reporting.notation import listed, number
from cgplab.reporting.suites import SuiteRanking

_TARGETS = 10
_POINTS = 300
_DECADES = 10
"""How far below the starting loss the targets go, where the best run fitted exactly."""
_MOST_IN_DIAGRAM = 20


def cliques(mean_ranks: np.ndarray, critical_difference: float) -> list[tuple[int, int]]:
    """The first and last place of each largest group of settings that no test tells apart. The ranks are in order."""
    lasts = np.searchsorted(mean_ranks, mean_ranks + critical_difference + 1e-9, side="right") - 1
    return [
        (first, int(last))
        for first, last in enumerate(lasts)
        if last > first and (not first or last > lasts[first - 1])
    ]


def critical_difference(suite: SuiteRanking) -> Iterator[Plot]:
    """Demšar's diagram. The better half of the settings is named on the left, and the rest on the right."""
    ranks, worst = suite.tests.mean_ranks[:_MOST_IN_DIAGRAM], len(suite.titles)
    gap = suite.tests.critical_difference(suite.level)
    bars, half = cliques(ranks, gap if suite.differ else worst), (len(ranks) + 1) // 2
    names_from = 0.8 + 0.45 * len(bars)
    figure, (axes,) = panels(height=0.5 + 0.32 * (names_from + half))
    for row, (first, last) in enumerate(bars):
        axes.plot(ranks[[first, last]], [0.5 + 0.45 * row] * 2, color="black", linewidth=3.5, solid_capstyle="round")
    for place, (rank, title) in enumerate(zip(ranks, suite.titles, strict=False)):
        on_left = place < half
        edge, depth = (1, names_from + place) if on_left else (worst, names_from + len(ranks) - 1 - place)
        axes.plot([rank, rank, edge], [0, depth, depth], color="#56606a", linewidth=0.9, clip_on=False)
        side: dict[str, Any] = {"xytext": (-4 if on_left else 4, 0), "ha": "right" if on_left else "left"}
        text = f"{short(title, 22)} ({rank:.2f})"
        axes.annotate(text, (edge, depth), textcoords="offset points", va="center", annotation_clip=False, **side)
    axes.set(xlim=(1, worst), ylim=(names_from + half - 0.5, 0), yticks=[])
    axes.set_xlabel(f"Mean rank (critical difference {number(gap)})")
    axes.xaxis.set(ticks_position="top", label_position="top")
    axes.spines[["left", "bottom"]].set_visible(False)
    axes.spines["top"].set_visible(True)
    axes.grid(visible=False)
    whole_numbers(axes.xaxis)
    caption = (
        f"The mean ranks over {len(suite.comparisons)} problems, with the best on the left. A bar joins settings "
        "that the tests do not tell apart: all of them if Friedman's test finds no difference, and otherwise those "
        "whose ranks lie within Nemenyi's critical difference."
    )
    yield Plot("critical-difference", caption, figure)


def targets_of(curves: Sequence[Curve], spans_decades: bool) -> np.ndarray:
    """Losses in equal steps from that of a usual first candidate, which is not among them, to the least reached."""
    finite = [losses[np.isfinite(losses)] for _, losses in curves if np.isfinite(losses).any()] or [np.zeros(1)]
    start, best = np.median([losses[0] for losses in finite]), min(losses.min() for losses in finite)
    if spans_decades and start > 0 and best >= 0:
        return np.geomspace(start, max(best, start / 10**_DECADES), _TARGETS + 1)[1:]
    return np.linspace(start, best, _TARGETS + 1)[1:]


def hitting_times(curves: Sequence[Curve], targets: np.ndarray) -> np.ndarray:
    """For each run and target, the evaluations after which the loss was that low, or infinity."""
    return np.array([np.where(losses[:, None] <= targets, at[:, None], np.inf).min(axis=0) for at, losses in curves])


def _shares_reached(suite: SuiteRanking, places: Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
    """Evaluations, and for each of these settings the share of its targets reached by then, averaged over problems."""
    longest = max(row[place].setting["evaluations"].max() for row in suite.by_problem for place in places)
    grid = np.geomspace(1, max(longest, 2), _POINTS)
    shares = np.zeros((len(places), _POINTS))
    for comparison, row in zip(suite.comparisons, suite.by_problem, strict=True):
        curves = [loss_curves(row[place].setting) for place in places]
        targets = targets_of([curve for own in curves for curve in own], comparison.family.loss_spans_decades)
        for share, own in zip(shares, curves, strict=True):
            times = np.sort(hitting_times(own, targets), axis=None)
            share += np.searchsorted(times, grid, side="right") / len(times) / len(suite.comparisons)
    return grid, shares


def _has_comparable_curves(comparison: Comparison) -> bool:
    family, settings = comparison.family, comparison.settings
    return count_alike(settings) and losses_are_alike(family, settings) and not any(map(family.starts_solved, settings))


def runtime_distribution(suite: SuiteRanking) -> Iterator[Plot]:
    labels, first_row = suite.comparisons[0].labels, suite.by_problem[0]
    wanted = [place for place, each in enumerate(first_row) if not labels or each.cell.label in labels][:MOST_FEATURED]
    places = [place for place in wanted if all(loss_curves(row[place].setting) for row in suite.by_problem)]
    if not places or not all(map(_has_comparable_curves, suite.comparisons)):
        return
    grid, shares = _shares_reached(suite, places)
    styles = styles_by_name(suite.titles[place] for place in wanted)
    figure, (axes,) = panels()
    for place, share in zip(places, shares, strict=True):
        axes.plot(grid, share, **styles[suite.titles[place]].curve(len(grid)))
    axes.set(xlabel="Evaluations", ylabel="Targets reached", ylim=(-0.02, 1.02))
    logarithmic(axes, "x")
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    legend(figure, {suite.titles[place]: styles[suite.titles[place]].line for place in places})
    caption = (
        "The distribution of running times over the problems: the share of all pairs of a run and a target loss in "
        f"which the run has reached the target. Each problem has {_TARGETS} targets, from a usual first loss down to "
        "the least that any of these settings reached."
    )
    if absent := [suite.titles[place] for place in wanted if place not in places]:
        caption += f" No loss over the run is stored for {listed(absent)}."
    yield Plot("runtime-distribution", caption, figure)

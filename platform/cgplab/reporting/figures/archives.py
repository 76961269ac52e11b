"""What runs with objectives or descriptors found: attainment surfaces, maps of the grid, and their curves."""

from collections.abc import Iterator, Sequence
from itertools import combinations, islice

import numpy as np
from matplotlib.colors import LogNorm, Normalize

from cgplab.reporting.comparison import Comparison
from cgplab.reporting.figures.canvas import Plot, logarithmic, panels, settings_legend, short, styles_of, whole_numbers
from cgplab.reporting.figures.progress import MOST_BANDS, over_the_run
from cgplab.reporting.measures import ARCHIVE_MEASURES
from cgplab.reporting.results import SettingRuns

_MOST_PAIRS = 6
_DECADES_FOR_A_LOG_SCALE = 2


def attainment(fronts: Sequence[np.ndarray], shares: Sequence[float]) -> tuple[np.ndarray, np.ndarray]:
    """Attainment surfaces (Fonseca and Fleming, 1996) of fronts of two minimised scores.

    Returns values of the first score, and for each share the least second score that so many of the runs reach there.
    """
    at = np.unique(np.concatenate([points[:, 0] for points in fronts]))
    reached = np.empty((len(fronts), len(at)))
    for run, points in zip(reached, fronts, strict=True):
        ordered = points[np.argsort(points[:, 0])]
        least = np.append(np.inf, np.minimum.accumulate(ordered[:, 1]))
        run[:] = least[np.searchsorted(ordered[:, 0], at, side="right")]
    return at, np.quantile(reached, shares, axis=0, method="inverted_cdf")


def _spans_decades(values: np.ndarray) -> bool:
    return bool(len(values) and 0 < values.min() < values.max() / 10**_DECADES_FOR_A_LOG_SCALE)


def _are_whole(values: np.ndarray) -> bool:
    return not (values % 1).any()


def attainment_surfaces(comparison: Comparison) -> Iterator[Plot]:
    indicator, styles = comparison.group.indicator, styles_of(comparison)
    if not indicator or indicator.grid or len(indicator.names) < 2 or not styles:
        return
    seen = np.vstack([points for ranked in styles for points in ranked.setting.points])
    # Counts, such as gates, go along the bottom.
    order = sorted(range(len(indicator.names)), key=lambda i: not _are_whole(seen[:, i]))
    pairs = list(islice(combinations(order, 2), _MOST_PAIRS))
    figure, grid = panels(len(pairs), 2, 3.2 if len(pairs) < 3 else 2.4)
    for axes, pair in zip(grid, pairs, strict=True):
        signs = [indicator.signs[i] for i in pair]
        for ranked, style in styles.items():
            at, surfaces = attainment([points[:, pair] for points in ranked.setting.points], [0.1, 0.5, 0.9])
            end = seen[:, pair[0]].max(initial=-np.inf)
            at, surfaces = np.append(at, [end][: len(at)]), np.hstack([surfaces, surfaces[:, -1:]])
            best, median, worst = signs[1] * np.where(np.isfinite(surfaces), surfaces, np.nan)
            if len(styles) <= MOST_BANDS:
                axes.fill_between(signs[0] * at, best, worst, step="post", color=style.colour, alpha=0.13, linewidth=0)
            axes.step(signs[0] * at, median, where="post", **style.curve(len(at)))
        axes.set(xlabel=short(indicator.names[pair[0]]), ylabel=short(indicator.names[pair[1]]))
        for which, i in zip("xy", pair, strict=True):
            if _spans_decades(indicator.signs[i] * seen[:, i]):
                logarithmic(axes, which)
            elif _are_whole(seen[:, i]):
                whole_numbers(getattr(axes, f"{which}axis"))
    settings_legend(figure, styles)
    caption = "Attainment surfaces: what half of the runs reach"
    caption += ", and the band that 10 to 90% of them reach" * (len(styles) <= MOST_BANDS)
    yield Plot("attainment", caption + ". Each panel ignores the other objectives" * (len(pairs) > 1) + ".", figure)


def median_map(setting: SettingRuns, shape: Sequence[int]) -> np.ndarray:
    """Over the first two descriptors, the least loss that half of the runs reach; infinite where fewer have any."""
    maps = np.full((len(setting), *[*shape, 1][:2]), np.inf)
    for run, extra in zip(maps, setting.extras, strict=True):
        for entry in (entry for entry in extra["front"] if entry["loss"] is not None):
            cell = tuple([*entry["cell"], 0][:2])
            run[cell] = min(run[cell], entry["loss"])
    return np.asarray(np.quantile(maps, 0.5, axis=0, method="inverted_cdf"))


def archive_maps(comparison: Comparison) -> Iterator[Plot]:
    indicator = comparison.group.indicator
    if not indicator or not indicator.grid:
        return
    maps = {ranked: median_map(ranked.setting, [each[3] for each in indicator.grid]) for ranked in comparison.drawn}
    if not len(losses := np.array([loss for each in maps.values() for loss in each[np.isfinite(each)]])):
        return
    limits = losses.min(), max(losses.min(), min(losses.max(), indicator.reference[0]))
    norm = (LogNorm if _spans_decades(np.array(limits)) else Normalize)(*limits)
    figure, grid = panels(len(maps), 2, 3.2 if len(maps) < 3 else 2.4, sharey=True)
    for axes, (ranked, each) in zip(grid, maps.items(), strict=True):
        (across, left, right, _), (up, bottom, top, _) = [*indicator.grid, ("", 0, 1, 1)][:2]
        shown = np.ma.masked_invalid(each.T)
        image = axes.imshow(
            shown, norm=norm, origin="lower", extent=(left, right, bottom, top), aspect="auto", interpolation="nearest"
        )
        axes.set(title=short(ranked.title), xlabel=short(across), ylabel=short(up), **({} if up else {"yticks": []}))
        axes.grid(False)
    figure.colorbar(image, cax=grid[:2][-1].inset_axes((1.04, 0, 0.04, 1)), label="Loss", format="%g")
    caption = "The archives: in each cell the loss that half of the runs reach. Fewer runs than that fill a white cell."
    yield Plot("archive", caption + " Further descriptors may have any value." * (len(indicator.grid) > 2), figure)


def measures_over_the_run(comparison: Comparison) -> Iterator[Plot]:
    if not (indicator := comparison.group.indicator):
        return
    styles = styles_of(comparison)
    histories = {ranked: [*filter(None, map(indicator.curves, ranked.setting.extras))] for ranked in styles}
    for measure in ARCHIVE_MEASURES:
        curves = {
            ranked: [(np.array(each["evaluations"]), np.array(each[measure.name])) for each in own]
            for ranked, own in histories.items()
            if own and measure.name in own[0]
        }
        if curves:
            figure, what = over_the_run(styles, curves, measure.heading)
            yield Plot(measure.name, f"The {measure.title} over the run: {what}.", figure)

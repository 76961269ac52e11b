"""The style that the figures share."""

import textwrap
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

from cgplab.reporting.comparison import Comparison
from cgplab.reporting.figures.font import font_families
from cgplab.reporting.ranked_setting import RankedSetting

WIDTH, DPI = 6.4, 150
PALETTE = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#333333", "#882255", "#999933", "#7b68c8")
_MARKERS = "osD^vP<X>*"
_DASHES = ("-", (0, (5, 1.5)), (0, (1, 1.2)), (0, (5, 1.2, 1, 1.2)), (0, (2.5, 2.5)))
_STYLE = {
    "text.parse_math": False,  # A label is text, dollar signs and all.
    "agg.path.chunksize": 20_000,  # The wires of a large circuit are more than Agg takes as one line.
    "text.hinting": "no_hinting",  # So text has the same size in the PNG, by which it is laid out, and in the PDF.
    "font.size": 9,
    "axes.titlesize": 9,
    "axes.titlelocation": "left",
    "axes.titley": 1.0,  # Otherwise each drawing searches for a free place.
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": "#ececec",
    "legend.frameon": False,
    "legend.handlelength": 3.6,
    "lines.linewidth": 1.4,
    "pdf.fonttype": 42,  # Publishers refuse Type 3 fonts.
    "pdf.compression": 1,
    "savefig.dpi": DPI,
}


@dataclass(frozen=True)
class Plot:
    name: str
    caption: str
    figure: Figure
    notes: Sequence[tuple[str, str]] = ()
    """Names and verbatim texts to show below it."""


@contextmanager
def styled() -> Iterator[None]:
    """Draw and save inside this, and the user's own matplotlib settings have no say."""
    with matplotlib.style.context(["default", _STYLE, {"font.family": font_families()}]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        yield


def panels(count: int = 1, columns: int = 1, height: float = 3.2, **shared: Any) -> tuple[Figure, list[Axes]]:
    """`height` is that of one row."""
    columns = min(columns, count)
    rows = -(-count // columns)
    figure = Figure((WIDTH, height * rows + 0.4), layout="constrained")
    grid = list(figure.subplots(rows, columns, squeeze=False, **shared).flat)
    for spare in range(count, len(grid)):
        grid[spare].remove()
        grid[spare - columns].xaxis.set_tick_params(labelbottom=True)
    return figure, grid[:count]


def short(text: str, width: int = 40) -> str:
    return "\n".join(textwrap.wrap(text, width, max_lines=2, placeholder="…", break_on_hyphens=False))


@dataclass(frozen=True)
class LineStyle:
    """How one setting is drawn. Its dashes and its marker tell it from the others in black and white too."""

    number: int

    @property
    def colour(self) -> str:
        return PALETTE[self.number % len(PALETTE)]

    @property
    def marker(self) -> str:
        return _MARKERS[self.number % len(_MARKERS)]

    @property
    def line(self) -> dict[str, Any]:
        """matplotlib's arguments for a line with a marker at each point."""
        dashes = _DASHES[(self.number + self.number // len(_MARKERS)) % len(_DASHES)]
        return {"color": self.colour, "linestyle": dashes, "marker": self.marker, "markersize": 4.5}

    def curve(self, points: int) -> dict[str, Any]:
        """The same for a line of many points. Its few markers are staggered, so that lines on one path all show."""
        gap = max(1, points // 6)
        return self.line | {"markevery": slice(int(gap * (self.number * 0.382 % 1)), None, gap)}


def styles_by_name(names: Iterable[str]) -> dict[str, LineStyle]:
    return {name: LineStyle(number) for number, name in enumerate(sorted(set(names)))}


def label_styles(comparison: Comparison) -> dict[str, LineStyle]:
    return styles_by_name(ranked.cell.label for ranked in comparison.ranking)


def styles_of(comparison: Comparison) -> dict[RankedSetting, LineStyle]:
    """The settings to draw. Where it tells them apart, each has its label's style, the same in all figures."""
    by_label = label_styles(comparison)
    styles = {ranked: by_label[ranked.cell.label] for ranked in comparison.drawn}
    if len({style.marker for style in styles.values()}) == len(styles):
        return styles
    by_title = styles_by_name(ranked.title for ranked in styles)
    return {ranked: by_title[ranked.title] for ranked in styles}


def legend(figure: Figure, entries: Mapping[str, Mapping[str, Any]]) -> None:
    """Names and their lines' styles. The figure grows by the legend's height, so that the axes keep their room."""
    handles = [Line2D([], [], **style) for style in entries.values()]
    names = [short(name, 36) for name in entries]
    columns = min(len(names), max(2, 88 // (min(36, max(map(len, entries))) + 10)))
    box = figure.legend(handles, ["name"] * len(handles), loc="outside upper center", ncols=columns, columnspacing=1.2)
    # The names are set afterwards, since matplotlib drops one that starts with an underscore.
    for text, name in zip(box.get_texts(), names, strict=True):
        text.set_text(name)
    lines = -(-len(names) // columns) * (1 + any("\n" in name for name in names))
    figure.set_figheight(figure.get_figheight() + 0.17 * (lines - 1))


def settings_legend(figure: Figure, styles: Mapping[RankedSetting, LineStyle]) -> None:
    legend(figure, {ranked.title: style.line for ranked, style in styles.items()})


def _tick(value: float, _: object) -> str:
    if 1e3 <= value < 1e12:
        power = int(np.log10(value * 1.000001) // 3)
        return f"{value / 1000**power:g}{' kMG'[power]}"
    return f"{value:g}"


def logarithmic(axes: Axes, which: str) -> None:
    """Call it after plotting and labelling. It says so in the label. matplotlib's own numbers would need mathtext."""
    getattr(axes, f"set_{which}scale")("log")
    axis = getattr(axes, f"{which}axis")
    low, high = getattr(axes, f"get_{which}lim")()
    decades = np.log10(high / low)
    box = axes.get_position()
    room = 7 if which == "y" else max(3, int(11 * box.width))
    steps = (1.0, 2.0, 5.0) if 3 * decades <= room else (1.0, 3.0) if decades < 2 else (1.0,)
    ticks = (
        LogLocator(subs=steps, numticks=room + 2) if decades > 0.75 else MaxNLocator(min(room, 5), steps=[1, 2, 5, 10])
    )
    axis.set_major_locator(ticks)
    axis.set_minor_locator(NullLocator())
    if label := axis.get_label_text():
        axis.set_label_text(f"{label} (log scale)")
    axis.set_major_formatter(FuncFormatter(_tick))


def whole_numbers(axis: Any) -> None:
    axis.set_major_locator(MaxNLocator("auto", integer=True, min_n_ticks=1, steps=[1, 2, 5, 10]))

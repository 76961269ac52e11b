"""The look that the figures share."""

import textwrap
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

from cgplab.reporting.comparison import Comparison, Entrant

WIDTH = 6.4
PALETTE = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#333333", "#882255", "#999933", "#7b68c8")
_STYLE = {
    "text.parse_math": False,  # A label is text, dollar signs and all.
    "font.size": 9,
    "axes.titlesize": 9,
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": "#ececec",
    "legend.frameon": False,
    "lines.linewidth": 1.4,
    "pdf.fonttype": 42,  # Publishers refuse Type 3 fonts.
    "savefig.dpi": 150,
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
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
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


def label_colours(comparison: Comparison) -> dict[str, str]:
    labels = sorted({entrant.cell.label for entrant in comparison.entrants})
    return {label: PALETTE[number % len(PALETTE)] for number, label in enumerate(labels)}


def coloured(comparison: Comparison) -> dict[Entrant, str]:
    """The settings to draw. Where it tells them apart, each has its label's colour, the same in all figures."""
    by_label = label_colours(comparison)
    colours = {entrant: by_label[entrant.cell.label] for entrant in comparison.drawn}
    if len(set(colours.values())) == len(colours):
        return colours
    titles = sorted(entrant.title for entrant in colours)
    return {entrant: PALETTE[titles.index(entrant.title)] for entrant in colours}


def legend(figure: Figure, entries: Sequence[tuple[str, str]], **style: Any) -> None:
    """Names and colours. The names are set afterwards, since matplotlib drops one that starts with an underscore."""
    handles = [Line2D([], [], color=colour, **style) for _, colour in entries]
    columns = min(6, max(2, 84 // (max(len(name) for name, _ in entries) + 8)))
    box = figure.legend(handles, ["name"] * len(handles), loc="outside upper center", ncols=columns)
    for text, (name, _) in zip(box.get_texts(), entries, strict=True):
        text.set_text(short(name, 36))


def _tick(value: float, _: object) -> str:
    if 1e3 <= value < 1e12:
        power = int(np.log10(value * 1.000001) // 3)
        return f"{value / 1000**power:g}{' kMG'[power]}"
    return f"{value:g}"


def logarithmic(axes: Axes, which: str) -> None:
    """Call it after plotting. matplotlib's own labels for such an axis need mathtext."""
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
    axis.set_major_formatter(FuncFormatter(_tick))


def whole_numbers(axis: Any) -> None:
    axis.set_major_locator(MaxNLocator("auto", integer=True, min_n_ticks=1, steps=[1, 2, 5, 10]))

"""A figure as a PNG and a PDF. A report may have a thousand, so nothing in one is worked out twice."""

import io
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.backends.backend_pdf import FigureCanvasPdf
from matplotlib.figure import Figure
from matplotlib.layout_engine import TightLayoutEngine
from matplotlib.lines import Line2D
from matplotlib.markers import TICKDOWN, TICKLEFT
from matplotlib.text import Text
from matplotlib.transforms import ScaledTranslation
from PIL import Image

from cgplab.reporting.figures.canvas import DPI, WIDTH, Plot, styled

_MOST_PIXELS = 1300
"""Across a PNG. The page shows no more, and the PDF has the detail."""
_TICK, _GAP = 3.5, 4.0
"""In points: the length of a tick, and the room between it, its number and the axis's label."""


@dataclass(frozen=True)
class SavedPlot:
    name: str
    caption: str
    notes: Sequence[tuple[str, str]]
    png: bytes
    pdf: bytes
    wide: bool


def _freeze_axis(axes: Axes, which: str) -> None:
    """Put plain lines and texts in the place of an axis, which works out its ticks anew whenever it is measured."""
    axis, is_x = getattr(axes, f"{which}axis"), which == "x"
    first, formatter, places = axis.majorTicks[0], axis.get_major_formatter(), axis.get_majorticklocs()
    names = np.array(formatter.format_ticks(places))
    if not first.tick1line.get_visible() or formatter.get_offset():  # These rare sorts are left to matplotlib.
        return
    on_axis, order = getattr(axes, f"get_{which}axis_transform")(), 1 if is_x else -1
    scale = axis.get_transform().transform
    (low, high), scaled = np.sort(scale(axis.get_view_interval())), scale(np.asarray(places, dtype=float))
    shown = np.abs(scaled - (low + high) / 2) <= (high - low) * (0.5 + 1e-9)
    places, names = np.asarray(places)[shown], names[shown]

    def add_text(text: str, place: float, transform: Any, distance: float, **style: Any) -> Text:
        (x, y), (right, up) = (place, 0)[::order], (0, -distance / 72)[::order]
        outside = transform + ScaledTranslation(right, up, axes.figure.dpi_scale_trans)
        axes.add_artist(artist := Text(x, y, text, transform=outside, clip_on=False, **style))
        return artist

    if first.gridline.get_visible():
        grid = np.repeat(places, 3), np.tile([0, 1, np.nan], len(places))
        axes.add_artist(Line2D(*grid[::order], lw=0.8, color=rcParams["grid.color"], transform=on_axis, zorder=0.5))
    ticks = Line2D(*(places, np.zeros(len(places)))[::order], linestyle="", color="black", transform=on_axis)
    ticks.set(marker=TICKDOWN if is_x else TICKLEFT, markersize=_TICK, markeredgewidth=0.8, clip_on=False)
    axes.add_artist(ticks)
    side = {"ha": "center", "va": "top"} if is_x else {"ha": "right", "va": "center_baseline"}
    pairs = zip(names.tolist(), places, strict=True) if first.label1.get_visible() else ()
    texts = [add_text(name, place, on_axis, _TICK + _GAP, **side) for name, place in pairs]
    if label := axis.get_label_text():
        room = max((text.get_window_extent().size[int(is_x)] for text in texts), default=0) * 72 / axes.figure.dpi
        style = side if is_x else {"ha": "right", "va": "center", "rotation": 90}
        add_text(label, 0.5, axes.transAxes, _TICK + 2 * _GAP + room, **style)
    axis.set_visible(False)


def _lay_out(figure: Figure) -> None:
    """In one pass, where matplotlib's constrained layout takes two, and would take them again for each file."""
    figure.set_layout_engine(None)
    # Texts at places in the data move as the axes change their size, so they need a second pass.
    passes = 1 + any(axes.texts for axes in figure.axes)
    for axes in figure.axes:
        for spine in axes.spines.values():
            spine.set_in_layout(False)
        for which in "xy" if axes.axison else "":
            _freeze_axis(axes, which)
    # With its default `rect`, the engine would measure everything twice in each pass.
    for _ in range(passes):
        TightLayoutEngine(pad=0.6, w_pad=1.2, h_pad=1.0, rect=None).execute(figure)  # type: ignore[arg-type]
    for legend in figure.legends:
        figure.subplots_adjust(top=figure.subplotpars.top - 1 + legend.get_window_extent().y0 / figure.bbox.height)


def _saved(plot: Plot) -> SavedPlot:
    figure, png, pdf = plot.figure, io.BytesIO(), io.BytesIO()
    figure.set_dpi(min(DPI, _MOST_PIXELS / figure.get_figwidth()))
    canvas = FigureCanvasAgg(figure)
    _lay_out(figure)
    canvas.draw()
    image = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
    image.save(png, "png", compress_type=zlib.Z_RLE, dpi=(figure.dpi, figure.dpi))
    FigureCanvasPdf(figure).print_pdf(pdf, metadata={"CreationDate": None})
    return SavedPlot(plot.name, plot.caption, plot.notes, png.getvalue(), pdf.getvalue(), figure.get_figwidth() > WIDTH)


def saved_plots(draw: Callable[[Any], Iterator[Plot]], subject: Any) -> list[SavedPlot]:
    with styled():
        return [_saved(plot) for plot in draw(subject)]

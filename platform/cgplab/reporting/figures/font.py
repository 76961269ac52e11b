"""A small cut of the figures' font.

A PDF embeds the glyphs that it uses. Picking them from all of DejaVu Sans takes as long as drawing the figure.
"""

from functools import cache
from pathlib import Path

import matplotlib
from matplotlib.font_manager import FontEntry, fontManager

from cgplab.store.files import replacing

_WHOLE, _CUT = "DejaVu Sans", "DejaVu Sans for cgplab"
_CHARACTERS = "".join(map(chr, range(32, 127))) + "²×…−"


def _write_cut(path: Path) -> None:
    from fontTools import subset

    options = subset.Options(layout_features=[], legacy_kern=True, glyph_names=True, hinting=False)
    options.notdef_outline = True  # The box that stands for a character which no font has.
    options.drop_tables += ["FFTM", "GDEF", "GPOS", "GSUB", "MATH"]
    subsetter = subset.Subsetter(options)
    subsetter.populate(text=_CHARACTERS)
    with subset.load_font(Path(matplotlib.get_data_path(), "fonts/ttf/DejaVuSans.ttf"), options) as font:
        subsetter.subset(font)
        for record in font["name"].names:  # A PDF may embed both fonts, and the licence wants another name too.
            record.string = record.toUnicode().replace("DejaVu", "Cgplab")
        with replacing(path) as file:
            font.save(file)


@cache
def font_families() -> list[str]:
    """The cut, and then the whole font for any other character. The cut is kept in matplotlib's cache."""
    path = Path(matplotlib.get_cachedir(), f"cgplab-sans-{matplotlib.__version__}.ttf")
    if not path.exists():
        _write_cut(path)
    fontManager.ttflist.append(FontEntry(str(path), name=_CUT, weight=400, size="scalable"))
    return [_CUT, _WHOLE]

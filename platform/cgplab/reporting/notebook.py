"""The report's page as a notebook shows it."""

import html
import re
from pathlib import Path
from typing import TYPE_CHECKING

from cgplab.reporting.output import PAGE

_MOST_BYTES = 20 * 2**20
"""A notebook stores what it shows, so a larger page is shown without its figures."""
_INSIDE_A_FRAME = '<head><base href="about:srcdoc"><style>a:not([href^="#"]) { display: none; }</style>'
"""Links to the sections stay within the frame. Those to files could lead nowhere from there."""

# Before Python 3.12, only the class for this system's paths can be extended.
if TYPE_CHECKING:
    _Path = Path
else:
    _Path = type(Path())


class ReportPath(_Path):
    """The path of a report's page. Jupyter shows the page itself, in a frame that no style or script can cross."""

    def _repr_html_(self) -> str | None:
        if self.name != PAGE or not self.is_file():  # Paths made from this one have its class too.
            return None
        page, note = self.read_text(encoding="utf-8"), "The page, with its tables and figures as files beside it"
        if len(page) > _MOST_BYTES:
            page, note = (
                re.sub(r"<img [^>]*>", "", page),
                "The figures, too many for a notebook, are in",
            )
        source = html.escape(page.replace("<head>", _INSIDE_A_FRAME, 1))
        return (
            f'<iframe sandbox title="cgplab report" style="width: 100%; height: 44rem; border: 1px solid #d9dee3" '
            f'srcdoc="{source}"></iframe><p>{note}: <code>{html.escape(str(self))}</code></p>'
        )

"""The folder `report/`. It is written only when all of it is ready, so a failure leaves the last report whole."""

import base64
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from cgplab.errors import reading
from cgplab.outputs import OutputFile
from cgplab.reporting.figures.saving import SavedPlot
from cgplab.reporting.tables.latex import document_of, latex_of
from cgplab.reporting.tables.table import ReportTable, csv_of, markdown_of

PAGE, _SUMMARY = "index.html", "summary.csv"
_SIGNS = {PAGE: b": cgplab report</title>", _SUMMARY: b"problem,label,kind,params,runs,solved,failed,missing,"}
_LINKED = re.compile(rb'<a href="((?:tables|figures)/[a-z0-9-]+\.[a-z]+)">')


@dataclass(frozen=True)
class Picture:
    """A plot as the page shows it."""

    stem: str
    plot: SavedPlot

    @property
    def base64(self) -> str:
        return base64.b64encode(self.plot.png).decode()


class Output:
    def __init__(self) -> None:
        self.files: dict[str, bytes] = {}

    def add_text(self, name: str, text: str) -> None:
        self.files[name] = text.encode()

    def add_tables(self, tables: Sequence[ReportTable]) -> None:
        for table in tables:
            self.add_text(f"tables/{table.name}.tex", latex_of(table))
            self.add_text(f"tables/{table.name}.md", markdown_of(table))
            self.add_text(f"tables/{table.name}.csv", csv_of(table.in_numbers()))
        if tables:
            self.add_text("tables/all.tex", document_of(tables))

    def add_plots(self, subject: str, plots: Iterable[SavedPlot]) -> list[Picture]:
        return [self._add_plot(self._free_stem(subject, plot.name), plot) for plot in plots]

    def _free_stem(self, *names: str) -> str:
        slugs = (re.sub(r"[^a-z0-9]+", "-", name.lower())[:60].strip("-") for name in names)
        stem = wanted = f"figures/{'-'.join(filter(None, slugs))}"
        copies = 1
        while f"{stem}.png" in self.files:
            copies += 1
            stem = f"{wanted}-{copies}"
        return stem

    def _add_plot(self, stem: str, plot: SavedPlot) -> Picture:
        self.files |= {f"{stem}.png": plot.png, f"{stem}.pdf": plot.pdf}
        return Picture(stem, plot)


class ReportFolder:
    """Where a report goes. Making one checks it. It replaces and removes only files that an earlier report wrote."""

    def __init__(self, path: Path) -> None:
        self._path, self.page = path, path / PAGE
        # The names of the tables and figures are not known yet, but their folders can be tried.
        for name in (*_SIGNS, "tables/.any", "figures/.any"):
            self._file(name)

    def _is_signed(self, name: str) -> bool:
        if not (path := self._path / name).is_file():
            return False
        with path.open("rb") as file:
            return _SIGNS[name] in file.read(2**12)

    @cached_property
    def _earlier(self) -> set[str]:
        """The tables and figures of the last report, all of which its page links to."""
        return {name.decode() for name in _LINKED.findall(self.page.read_bytes())} if self._is_signed(PAGE) else set()

    def _is_ours(self, name: str) -> bool:
        if name in _SIGNS:
            return self._is_signed(name)
        return name in self._earlier or (not self.page.exists() and self._is_signed(_SUMMARY))

    def _file(self, name: str) -> OutputFile:
        return OutputFile(self._path / name, "a file of a report", lambda _: self._is_ours(name))

    def write(self, output: Output) -> None:
        """The last report's other tables and figures go, lest they be taken for this one's."""
        files = {name: self._file(name) for name in output.files}
        for name in self._earlier - files.keys():
            with reading(self._path / name):
                (self._path / name).unlink(missing_ok=True)
        # The page comes first, so that after a crash it still names every file that is a report's.
        self._earlier |= files.keys()
        for name in dict.fromkeys([PAGE, *files]):
            files[name].write(output.files[name])

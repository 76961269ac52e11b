"""The progress of a fit, on standard error: a live line on a terminal, and now and then a plain line elsewhere."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn
from rich.table import Column

from cgpcore.compiler.jit import on_compiling
from cgplab.errors import say
from cgplab.fitting.parallel import Watcher

_LINE_SECONDS = 5.0
_COMPILING = "Compiling the search for this machine. This takes some seconds, and only the first time."


class _Display:
    def __init__(self, bar: Progress) -> None:
        self._bar, self._line = bar, bar.add_task("starting", total=None)
        self._shown, self._compiled = time.monotonic(), 0

    def compiling(self, kernel: str) -> None:
        if not self._compiled:
            say(_COMPILING)
        self._compiled += 1
        self._bar.update(self._line, description=f"compiling part {self._compiled}: {kernel.strip('_')}")

    def searching(self, spent: float, best: str) -> None:
        self._bar.update(self._line, total=1, completed=spent, description=f"best so far: {best}")
        if self._bar.disable and time.monotonic() - self._shown >= _LINE_SECONDS:
            self._shown = time.monotonic()
            say(f"{spent:.0%} of the budget; best so far: {best}")


@contextmanager
def live_line() -> Iterator[Watcher]:
    text = TextColumn("{task.description}", markup=False, table_column=Column(no_wrap=True, ratio=1))
    columns = BarColumn(bar_width=20), TaskProgressColumn(), TimeElapsedColumn(), text
    bar = Progress(*columns, console=Console(stderr=True), transient=True, expand=True, disable=not sys.stderr.isatty())
    display = _Display(bar)
    with nullcontext() if bar.disable else bar, on_compiling(display.compiling):
        yield display.searching

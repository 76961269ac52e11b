"""How far a command has come, on standard error: a bar on a terminal, and now and then a line elsewhere."""

import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from datetime import timedelta
from functools import partial
from typing import Self, TypeVar

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn
from rich.table import Column

from cgplab.errors import say

BAR_SECONDS, LINE_SECONDS = 0.2, 5.0
_COMPILING = "Compiling the search for this processor. That is done once, and does not count against any budget."

Item = TypeVar("Item")


def duration(seconds: float | None) -> str:
    return "unknown" if seconds is None else str(timedelta(seconds=round(min(seconds, 1e12))))


class ProgressDisplay:
    """It is shown from `with` until `close`."""

    def __init__(self, title: str) -> None:
        self._title, self._shown, self._told_compiling = title, time.monotonic(), False
        text = TextColumn("{task.fields[text]}", markup=False, table_column=Column(no_wrap=True, ratio=1))
        self._bar = Progress(
            *(TextColumn("{task.description}", markup=False), BarColumn(bar_width=20), text),
            console=Console(stderr=True),
            transient=True,
            expand=True,
            disable=not sys.stderr.isatty(),
        )
        self._task = self._bar.add_task(title, total=None, text="starting")

    def compiling(self, kernel: str) -> None:
        if not self._told_compiling:
            self._told_compiling = True
            say(_COMPILING)
        self._bar.update(self._task, text=f"compiling {kernel.strip('_')}")

    def show(self, done: float, total: float, text: Callable[[], str]) -> None:
        """The text is asked for only when it is due."""
        if time.monotonic() - self._shown >= (LINE_SECONDS if self._bar.disable else BAR_SECONDS):
            self._shown, latest = time.monotonic(), text()
            if self._bar.disable:
                say(f"{self._title}: {latest}")
            self._bar.update(self._task, completed=done, total=total, text=latest)

    def close(self) -> None:
        if not self._bar.disable:
            with suppress(OSError):  # The terminal may have gone.
                self._bar.stop()

    def __enter__(self) -> Self:
        self._bar.start()
        return self

    def __exit__(self, *error: object) -> None:
        self.close()


def tracked(items: Sequence[Item], doing: str) -> Iterator[Item]:
    with ProgressDisplay(doing) as display:
        for done, item in enumerate(items):
            display.show(done, len(items), partial("{:,}/{:,}".format, done, len(items)))
            yield item

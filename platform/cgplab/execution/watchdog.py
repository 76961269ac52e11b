"""Ending a run that does not end by itself, such as a plug-in's endless loop.

Compiled code cannot be interrupted, so the worker names the run to its driver and then ends its own process. Ray starts
another, and the task's other runs are made again there.
"""

import faulthandler
import os
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NoReturn

from numba.core import event

from cgpcore.runs.run import Run
from cgplab.execution.patience import Patience
from cgplab.store.cell import Cell

_TICK_SECONDS = 0.5
_LEAST_SECONDS_FOR_CHORES = 60.0  # Setting a run up and describing its result may import a library, or read much data.
_LONGEST_TIMER_SECONDS = 10.0**7
_STANDARD_ERROR = 2


class _CompilerListener(event.Listener):  # type: ignore[misc, unused-ignore]
    """Follows numba's lock, which is held while any function, a plug-in's own too, is compiled, loaded or awaited."""

    depth = 0

    def on_start(self, event: Any) -> None:
        self.depth += 1

    def on_end(self, event: Any) -> None:
        self.depth -= 1


@dataclass
class _Stretch:
    """A job's search, or its chores before or after."""

    job: int
    cell: Cell
    run: Run | None
    seconds: float = 0.0
    progress: object = None

    def add(self, seconds: float) -> None:
        self.seconds += seconds
        if self.run and "seconds" not in self.cell.budget:
            # A slice has returned, or the run is on its way to the end of its budget within a long one.
            evaluations = int(self.run.search.counts["evaluations"]) if "evaluations" in self.cell.budget else None
            if self.progress != (progress := (self.run.seconds, evaluations)):
                self.progress, self.seconds = progress, 0.0


class Watchdog:
    def __init__(self, patience: Patience, blame: Callable[[int, str], None]) -> None:
        """`blame` tells the driver a job's number and its error."""
        self._patience, self._blame = patience, blame
        self._stretch: _Stretch | None = None
        self._compiler, self._done = _CompilerListener(), threading.Event()
        self._watched = threading.get_ident()

    def watch(self, job: int, cell: Cell, run: Run | None = None) -> None:
        """From now on, time this run's search, or without one the job's chores."""
        self._stretch = _Stretch(job, cell, run, run.seconds if run else 0.0)

    def give_up(self, job: int, error: str) -> NoReturn:
        try:
            self._blame(job, error)
        finally:
            os._exit(1)

    def _check(self, stretch: _Stretch) -> None:
        cell = stretch.cell
        limit = self._patience.with_run(cell)
        if not stretch.run:  # A user's test function, or the fresh draws of a noisy problem, may outlast the budget.
            limit = max(limit, self._patience.stall, _LEAST_SECONDS_FOR_CHORES)
        if stretch.seconds > limit:
            stack = "".join(traceback.format_stack(sys._current_frames()[self._watched], limit=6))
            if "seconds" in cell.budget:
                cause = f"was still running after {limit:g} s, with a budget of {cell.budget['seconds']:g} s"
            else:
                cause = f"made no progress for {limit:g} s (CGPLAB_STALL_SECONDS)"
            self.give_up(stretch.job, f"It was stopped at:\n{stack}{cell.label} on {cell.problem} {cause}")

    def _patrol(self, set_timer: Callable[[], None]) -> None:
        before = time.monotonic()
        while not self._done.wait(_TICK_SECONDS):
            set_timer()
            now, stretch = time.monotonic(), self._stretch
            if stretch and not self._compiler.depth:
                stretch.add(min(now - before, 2 * _TICK_SECONDS))  # While the process was paused, so was the run.
                self._check(stretch)
            before = now

    @contextmanager
    def on_duty(self, cells: list[Cell]) -> Iterator[None]:
        seconds = min(_LONGEST_TIMER_SECONDS, *map(self._patience.with_run, cells))

        def set_timer() -> None:
            """A loop that holds Python's global lock stops the patrol too. This timer needs no such lock."""
            faulthandler.dump_traceback_later(seconds, file=_STANDARD_ERROR, exit=True)

        set_timer()
        patrol = threading.Thread(target=self._patrol, args=(set_timer,), daemon=True)
        patrol.start()
        try:
            with event.install_listener("numba:compiler_lock", self._compiler):
                yield
        finally:
            self._done.set()
            patrol.join()
            faulthandler.cancel_dump_traceback_later()

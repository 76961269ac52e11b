"""Ending a run that does not end by itself, such as a plug-in's endless loop.

Compiled code cannot be interrupted, so the worker names the run to its driver and then ends its own process. Another
is started, and the task's other runs are made again there.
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
from cgplab.execution.timeouts import Timeouts
from cgplab.store.cell import Cell

_TICK_SECONDS = 0.5
_LEAST_SECONDS_AROUND_A_SEARCH = 60.0  # Setting up and describing the result may import a library, or read much data.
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
class _Phase:
    """A job's search, or the work before or after it."""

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
    def __init__(self, timeouts: Timeouts, blame: Callable[[int, str], None]) -> None:
        """`blame` tells the driver a job's number and its error."""
        self._timeouts, self._blame = timeouts, blame
        self._phase: _Phase | None = None
        self._compiler, self._done = _CompilerListener(), threading.Event()
        self._watched = threading.get_ident()

    def watch(self, job: int, cell: Cell, run: Run | None = None) -> None:
        """From now on, time this run's search, or without one the work around it."""
        self._phase = _Phase(job, cell, run, run.seconds if run else 0.0)

    def give_up(self, job: int, error: str) -> NoReturn:
        try:
            self._blame(job, error)
        finally:
            os._exit(1)

    def _check(self, phase: _Phase) -> None:
        cell = phase.cell
        limit = self._timeouts.for_run(cell)
        if not phase.run:  # A user's test function, or the fresh draws of a noisy problem, may outlast the budget.
            limit = max(limit, self._timeouts.stall, _LEAST_SECONDS_AROUND_A_SEARCH)
        if phase.seconds > limit:
            stack = "".join(traceback.format_stack(sys._current_frames()[self._watched], limit=6))
            if "seconds" in cell.budget:
                cause = f"was still running after {limit:g} s, with a budget of {cell.budget['seconds']:g} s"
            else:
                cause = f"made no progress for {limit:g} s (CGPLAB_STALL_SECONDS)"
            self.give_up(phase.job, f"It was stopped at:\n{stack}{cell.label} on {cell.problem} {cause}")

    def _monitor(self, set_timer: Callable[[], None]) -> None:
        before = time.monotonic()
        while not self._done.wait(_TICK_SECONDS):
            set_timer()
            now, phase = time.monotonic(), self._phase
            if phase and not self._compiler.depth:
                phase.add(min(now - before, 2 * _TICK_SECONDS))  # While the process was paused, so was the run.
                self._check(phase)
            before = now

    @contextmanager
    def watching(self, cells: list[Cell]) -> Iterator[None]:
        seconds = min(_LONGEST_TIMER_SECONDS, *map(self._timeouts.for_run, cells))

        def set_timer() -> None:
            """A loop that holds Python's global lock stops the monitor too. This timer needs no such lock."""
            faulthandler.dump_traceback_later(seconds, file=_STANDARD_ERROR, exit=True)

        set_timer()
        monitor = threading.Thread(target=self._monitor, args=(set_timer,), daemon=True)
        monitor.start()
        try:
            with event.install_listener("numba:compiler_lock", self._compiler):
                yield
        finally:
            self._done.set()
            monitor.join()
            faulthandler.cancel_dump_traceback_later()

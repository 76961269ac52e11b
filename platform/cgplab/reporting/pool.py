"""Drawing figures on all cores: in a child process for each other core, and here once the statistics are done."""

import gc
import os
import pickle
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from importlib import import_module
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING, Any, Self

from cgplab.processes import ONE_THREAD, Channel, ChildError, ChildProcess
from cgplab.progress import tracked
from cgplab.quiet import in_an_empty_folder

if TYPE_CHECKING:
    from cgplab.reporting.figures.canvas import Plot
    from cgplab.reporting.figures.saving import SavedPlot

_MOST_CHILDREN = 15


@dataclass
class Job:
    draw: Callable[[Any], Iterator["Plot"]]
    subject: bytes
    """Pickled when the job is made, so that no thread reads an object while another fills its caches."""
    plots: list["SavedPlot"] | None = None

    def run(self) -> list["SavedPlot"]:
        from cgplab.reporting.figures.saving import saved_plots

        return saved_plots(self.draw, pickle.loads(self.subject))  # noqa: S301 - This pool pickled it.


def dedicate_process() -> None:
    """Load the report's code in a process that does nothing else, and so may be set up for it."""
    gc.disable()
    with in_an_empty_folder():  # Matplotlib must obey no file in the working folder, which may be a bundle.
        import_module("matplotlib")
    import_module("cgplab.reporting.page")
    # The libraries' objects stay, and a figure's are all in use until it is saved: collecting often only takes time.
    gc.freeze()
    gc.set_threshold(50_000, 2, 2)
    gc.enable()


def _serve(channel: Channel) -> None:
    dedicate_process()
    channel.send("ready")
    while True:
        channel.send(channel.receive().run())


class DrawingPool:
    """Nothing waits for a child to start. If one fails, its job is done here, where any error can be seen."""

    def __init__(self) -> None:
        self._jobs: list[Job] = []
        self._waiting: SimpleQueue[Job | None] = SimpleQueue()
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        self._most_children = min(cores - 1, _MOST_CHILDREN)
        self._children: list[ChildProcess] = []
        self._add_child()

    def _add_child(self) -> None:
        if len(self._children) < self._most_children:
            self._children.append(child := ChildProcess(_serve, ONE_THREAD))
            threading.Thread(target=self._feed, args=[child], daemon=True).start()

    def _feed(self, child: ChildProcess) -> None:
        job = None
        try:
            with suppress(ChildError):
                child.receive()
                while job := self._waiting.get():
                    child.send(job)
                    job.plots = child.receive()
        finally:
            if job:
                self._waiting.put(job)

    def submit(self, drawers: Iterable[Callable[[Any], Iterator["Plot"]]], subject: Any) -> list[Job]:
        """Each subject brings another child, until all cores have one."""
        self._add_child()
        pickled = pickle.dumps(subject, pickle.HIGHEST_PROTOCOL)
        jobs = [Job(draw, pickled) for draw in drawers]
        self._jobs += jobs
        for job in jobs:
            self._waiting.put(job)
        return jobs

    def finish(self) -> None:
        """Afterwards every job has its plots."""
        for awaited in tracked(self._jobs, "Drawing the figures"):
            while awaited.plots is None:
                try:
                    job = self._waiting.get(timeout=0.005)
                except Empty:
                    continue
                if job:
                    job.plots = job.run()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        for child in self._children:
            child.end()
            self._waiting.put(None)

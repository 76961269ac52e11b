"""Running tasks in child processes of the driver, which need no time to set up."""

import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from pickle import PickleBuffer
from queue import Empty, SimpleQueue
from typing import Any

import psutil
from numba import cloudpickle

from cgplab.errors import InputError
from cgplab.execution.needs import Needs
from cgplab.execution.pool import LocalWorker, keep_warm, take_worker
from cgplab.execution.timeouts import Timeouts
from cgplab.execution.worker import Crash, Job, Result, Work
from cgplab.experiment.experiment import Experiment
from cgplab.processes import ChildError

_FAILED_STARTS = 3
_MOST_MEMORY_PERCENT = 95  # Where Ray, too, ends a worker.


def _memory_of(worker: LocalWorker) -> int:
    process = psutil.Process(worker.pid)
    return sum(each.memory_info().rss for each in [process, *process.children(recursive=True)])


class LocalExecutor:
    def __init__(self, experiment: Experiment, timeouts: Timeouts) -> None:
        self._problems = {problem.hash: problem.task for problem in experiment.problems}
        self._needs, self._timeouts = Needs.of(experiment), timeouts
        self._messages = SimpleQueue[tuple[LocalWorker, str, Any]]()
        self._starting, self._failed_starts = dict[LocalWorker, float](), 0
        self.ready: list[LocalWorker] = []
        self.running: dict[LocalWorker, tuple[list[Job], float]] = {}
        self.compiling: str | None = None

    def _ask(self, worker: LocalWorker, *request: object) -> None:
        def exchange() -> None:
            try:
                worker.send(request)
                while (answer := worker.receive())[0] == "compiling":
                    self.compiling = answer[1]
            except ChildError as ending:
                answer = "died", f"The worker {ending}"
            self._messages.put((worker, answer[0], answer[1]))

        threading.Thread(target=exchange, daemon=True).start()

    def grow_to(self, workers: int) -> None:
        """A worker gets a task only once it is ready, so no run waits for one that is still starting."""
        for _ in range(workers - len(self._starting) - len(self.ready) - len(self.running)):
            self._starting[worker := take_worker(self._needs.modules)] = time.monotonic()
            # As with Ray, a worker imports from the working folder only if its driver does.
            self._ask(worker, "needs", cloudpickle.dumps(self._needs), [os.path.realpath("")] * ("" in sys.path))

    def _pickled(self, problem: str) -> tuple[bytes, list[bytes]]:
        """With its arrays apart, so that a worker gets them read-only, as it does from Ray."""
        buffers: list[PickleBuffer] = []
        content = cloudpickle.dumps(self._problems[problem], 5, buffers.append)
        return content, [buffer.raw().tobytes() for buffer in buffers]

    def submit(self, work: Work) -> None:
        worker, names = self.ready.pop(), {job.cell.problem_hash for job in work.jobs}
        problems = {name: None if name in worker.problems else self._pickled(name) for name in names}
        worker.problems, self.running[worker] = names, (work.jobs, time.monotonic())
        self._ask(worker, "task", cloudpickle.dumps(work), problems)

    def _note_start(self, worker: LocalWorker, kind: str, cause: str | None) -> None:
        del self._starting[worker]
        if cause is None:
            self.ready.append(worker)
        elif kind == "ready":
            raise InputError(f"The worker on this machine {cause}.")
        elif (failed := self._failed_starts + 1) < _FAILED_STARTS:
            self._failed_starts = failed
        else:
            raise InputError(f"no run could begin. {cause}")

    def _check_limits(self) -> None:
        if self._starting and time.monotonic() - min(self._starting.values()) > self._timeouts.wait:
            raise self._timeouts.waited_in_vain("a worker on this machine did not start")
        if self.running and psutil.virtual_memory().percent > _MOST_MEMORY_PERCENT:
            with suppress(psutil.Error):
                max(self.running, key=_memory_of).end()

    def ended(self, timeout: float) -> Iterator[tuple[list[Job], Result | Crash]]:
        self._check_limits()
        with suppress(Empty):
            while True:
                (worker, kind, content), timeout = self._messages.get(timeout=timeout), 0
                if worker in self._starting:
                    self._note_start(worker, kind, content)
                elif worker in self.running:
                    (jobs, submitted), self.compiling = self.running.pop(worker), None
                    if kind == "result":
                        self.ready.append(worker)
                        yield jobs, content
                    else:
                        worker.end()
                        yield (
                            jobs,
                            Crash(content, time.monotonic() - submitted) if kind == "died" else Result(failed=content),
                        )

    def end_idle_workers(self) -> None:
        for worker in [*self._starting, *self.ready]:
            worker.end()
        self._starting, self.ready = {}, []

    def close(self) -> None:
        while self.ready:
            keep_warm(self.ready.pop())
        self.end_idle_workers()
        while self.running:
            self.running.popitem()[0].end()

"""Keeping the cores busy with tasks, and making again those that are lost.

On one machine, runs begin at once in child processes. If the work lasts, Ray starts beside them, and gets each core as
its last local task ends.
"""

import time
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import replace
from typing import TYPE_CHECKING

from cgplab.errors import InputError, say
from cgplab.execution.cluster import LocalRay, connected, own_cores
from cgplab.execution.local_executor import LocalExecutor
from cgplab.execution.queue import JobQueue
from cgplab.execution.timeouts import Timeouts
from cgplab.execution.worker import MEMORY_WORTH_DECLARING, Crash, Job, Result, Work
from cgplab.experiment.experiment import Experiment

if TYPE_CHECKING:
    from cgplab.execution.ray_executor import RayExecutor

_TASKS_A_SECOND = 50
_CRASHES = 3


class Scheduler:
    def __init__(
        self, experiment: Experiment, queue: JobQueue, workers: int | None, restore_handlers: Callable[[], None]
    ) -> None:
        """Ray changes the handlers of signals as it starts and as it stops."""
        self._experiment, self._queue, self._workers = experiment, queue, workers
        self._timeouts, self._restore_handlers, self._stack = Timeouts.from_environment(), restore_handlers, ExitStack()
        self._local, self._local_cores = LocalExecutor(experiment, self._timeouts), workers or own_cores()
        self._ray: RayExecutor | None = None
        self._starting: LocalRay | None = None
        self._began, self._ray_has_failed = time.monotonic(), False
        self._is_timed = any("seconds" in entry.budget for entry in experiment.entries)
        self._crashes = Counter[tuple[object, int]]()

    @property
    def cores(self) -> int:
        return self._ray.cores if self._ray else self._local_cores

    @property
    def compiling(self) -> str | None:
        """The kernel that a worker has begun to compile, until the next task ends."""
        return self._local.compiling or (self._ray.compiling if self._ray else None)

    def connect(self, address: str | None) -> None:
        self._stack.callback(self._restore_handlers)
        self._stack.enter_context(connected(address, self._workers, self._starting))
        self._restore_handlers()
        from cgplab.execution.ray_executor import RayExecutor  # It imports Ray, which `connected` must do first.

        self._ray, self._starting = RayExecutor(self._experiment, self._workers, self._timeouts), None
        self._stack.callback(self._ray.close)

    def _is_lasting(self, seconds_left: Callable[[], float | None]) -> bool:
        """Whether the work has taken long, apart from compiling, and is not about to end."""
        if self.compiling:
            self._began = time.monotonic()
        if self._ray_has_failed or time.monotonic() - self._began < self._timeouts.local:
            return False
        return (left := seconds_left()) is None or left > self._timeouts.local

    def _cores_for_local_tasks(self, seconds_left: Callable[[], float | None]) -> int:
        """It also starts Ray when that is due, and joins it when it is ready."""
        is_large = self._queue.most_memory > MEMORY_WORTH_DECLARING  # Only Ray shares out memory.
        if not self._ray and is_large and not self._local.running:
            self.connect(None)
        if self._ray or is_large:
            return 0
        if not self._starting and not self._is_lasting(seconds_left):
            return self._local_cores
        cores = self._local_cores - self._is_timed  # Ray must not start at the cost of a run's seconds.
        try:
            if not self._starting and len(self._local.running) <= cores:
                self._starting = self._stack.enter_context(closing(LocalRay(self._workers)))
            elif self._starting and self._starting.address(timeout=0):
                self.connect(None)
        except InputError as error:
            self._starting, self._ray_has_failed = None, True
            say(f"{error}. The runs go on without it.")
        return 0 if self._ray else cores

    def _next_work(self) -> Work:
        # The more cores, the longer a task, so that the driver's share of the work stays the same.
        seconds = min(max(0.5, self.cores / _TASKS_A_SECOND), 30.0)
        jobs = self._queue.take(seconds, max(1, self.cores))
        limit = self._timeouts.checkpoint if len(jobs) == 1 else min(self._timeouts.checkpoint, 2 * seconds)
        return Work(jobs, self._experiment.plugins, limit, self._timeouts)

    def _submit(self, local_cores: int) -> None:
        local, queue = self._local, self._queue
        while queue.waiting and local.ready and len(local.running) < local_cores:
            local.submit(self._next_work())
        local.grow_to(min(local_cores, len(local.running) + queue.waiting))
        if self._ray:
            local.end_idle_workers()
            while queue.waiting and self._ray.has_room(len(local.running)):
                self._ray.submit(self._next_work())

    def _after_crash(self, jobs: list[Job], crash: Crash) -> Result:
        """Each of the task's jobs goes on alone, so that only the one that kills its worker is blamed."""
        if len(jobs) == 1:
            [job] = jobs
            self._crashes[job.cell, job.seed] += 1
            if (crashes := self._crashes[job.cell, job.seed]) >= _CRASHES:
                verdict = f"{job.cell.label} on {job.cell.problem}: its worker died {_CRASHES} times"
                if crash.seconds > (limit := self._timeouts.for_run(job.cell)):
                    verdict += f", as it does when compiled code does not return within {limit:g} s"
                return Result(failed={0: f"{crash.cause}\n{verdict}"})
            if crashes == _CRASHES - 1:  # The last try starts afresh, in case the checkpoint is the cause.
                jobs = [replace(job, checkpoint=None)]
        for job in jobs:
            self._queue.give_back(job, alone=True)
        return Result()

    def _requeue_unfinished(self, jobs: list[Job], result: Result) -> Result:
        ended = {*result.finished, *result.failed}
        for number, job in enumerate(jobs):
            if number in result.checkpoints:
                self._queue.give_back(replace(job, checkpoint=result.checkpoints[number]), alone=True)
            elif number not in ended:
                self._queue.give_back(job, alone=len(jobs) == 1)
        return result

    def step(self, timeout: float, seconds_left: Callable[[], float | None]) -> list[tuple[list[Job], Result]]:
        """Submit what there is room for, wait at most this long, and give the tasks that have ended."""
        self._submit(local_cores := self._cores_for_local_tasks(seconds_left))
        ended = [*self._local.ended(0), *self._ray.ended(timeout)] if self._ray else [*self._local.ended(timeout)]
        results = [
            (jobs, self._after_crash(jobs, end) if isinstance(end, Crash) else self._requeue_unfinished(jobs, end))
            for jobs, end in ended
        ]
        self._submit(local_cores)  # So that no worker waits while the results are stored.
        return results

    def pause(self) -> None:
        """Leave the workers to another scheduler, and Ray too if it has been joined."""
        self._local.close()
        if self._starting:
            self._starting.close()

    def close(self) -> None:
        with self._stack:
            self._local.close()

"""Keeping a Ray cluster busy with tasks, and recovering those that it loses."""

import threading
import time
import uuid
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import ray
from ray.exceptions import NodeDiedError, ObjectLostError, RayError, RayTaskError

from cgpcore.compiler.kernel_cache import SOURCE_HASH
from cgplab.errors import InputError, gist, say
from cgplab.execution.needs import Needs
from cgplab.execution.notes import Notes
from cgplab.execution.patience import Patience
from cgplab.execution.queue import JobQueue
from cgplab.execution.worker import Job, Result, Work
from cgplab.experiment.experiment import Experiment

_TASKS_A_CORE = 2
_SPARE_TASKS = 2  # Waiting tasks are what makes an autoscaler add machines, also to a cluster with no core yet.
_TASKS_A_SECOND = 50
_CRASHES = 3
_SURVEY_SECONDS = 2.0
_IDLE_SECONDS = 20.0
_CLOSING_SECONDS = 5.0
_MEMORY_WORTH_DECLARING = 2**28


def _remote_task() -> Any:
    """Defined inside a function so that Ray sends its code: it must run even where cgplab is old or missing."""

    def task(core: str, driver: str, number: int, shared: dict[str, Any], needs: bytes, work: bytes) -> Any:
        context = ray.get_runtime_context()
        try:
            from cgpcore.compiler.kernel_cache import SOURCE_HASH as own
        except ImportError as error:
            own = f"missing ({error})"
        if own != core:
            return context.get_node_id(), f"has cgpcore {own}, and this driver {core}; install the same cgplab there"
        from cgpcore.compiler.jit import on_compiling
        from cgplab.execution.notes import Notes
        from cgplab.execution.worker import advance

        notes = Notes(driver)
        notes.post_start(number)
        if unmet := ray.cloudpickle.loads(needs).unmet():
            return context.get_node_id(), f"{unmet}; install it there, as by deploy/requirements.txt"
        tasks = dict(zip(shared, ray.get(list(shared.values())), strict=True))
        with on_compiling(notes.post_compiling):
            # The work is unpacked only now, when its classes are known to be the driver's.
            return advance(ray.cloudpickle.loads(work), tasks, partial(notes.post_failure, number))

    return ray.remote(num_cpus=1, max_retries=0)(task)


class _Flight(NamedTuple):
    """A task that has been submitted."""

    number: int
    jobs: list[Job]
    submitted: float


class Scheduler:
    def __init__(self, experiment: Experiment, queue: JobQueue, most_cores: int | None, patience: Patience) -> None:
        self._queue, self._plugins, self._most_cores = queue, experiment.plugins, most_cores
        self._problems = {problem.hash: ray.put(problem.task) for problem in experiment.problems}
        self._task, self._notes, self._patience = _remote_task(), Notes(f"cgplab/{uuid.uuid4().hex}"), patience
        self._needs = ray.cloudpickle.dumps(Needs.of(experiment))
        self._flying: dict[Any, _Flight] = {}
        self._crashes = Counter[tuple[object, int]]()
        self._nodes: dict[str, Any] = {}
        self._refused, self._last_lost, self._too_large = set[str](), set[str](), set[int]()
        self._surveyed = self._looked = self._active = time.monotonic()
        self._told_idle = False
        self.compiling: str | None = None
        """The kernel that a worker has begun to compile, until the next task ends."""
        self.cores = self._cluster_cores = self.tasks = 0
        self._survey()

    def _survey(self) -> None:
        before, self._surveyed = self._nodes, time.monotonic()
        self._nodes = {node["NodeID"]: node for node in ray.nodes() if node["Alive"]}
        self.compiling = self._notes.take_compiling() or self.compiling
        usable = [node for name, node in self._nodes.items() if name not in self._refused]
        self._cluster_cores = int(sum(node["Resources"].get("CPU", 0) for node in usable))
        self.cores = min(self._cluster_cores, self._most_cores or self._cluster_cores)
        if lost := before.keys() - self._nodes.keys():
            say(f"Lost {', '.join(before[name]['NodeManagerHostname'] for name in lost)}; its work goes on elsewhere.")
            self._last_lost = lost
            self._recall_unaccounted()

    def _begun(self) -> set[int]:
        """The numbers of the tasks that the workers of living nodes began last."""
        return {number for number, node in self._notes.places().items() if node in self._nodes}

    def _check_for_idling(self) -> None:
        """Say why no task is running, and in the end give up. Asking the workers' notes is slow, so it is rare."""
        now = self._looked = time.monotonic()
        if not self._flying or self._begun() & {flight.number for flight in self._flying.values()}:
            self._active, self._told_idle = now, False
            return
        cause = "Ray has no worker ready" if self.cores else "the cluster has no core yet"
        if now - self._active > self._patience.wait:
            raise InputError(
                f"no run could begin for {self._patience.wait:g} s (CGPLAB_WAIT_SECONDS): {cause}. "
                "Finished runs are stored; the same command goes on from here."
            )
        if not self._told_idle:
            self._told_idle = True
            say(f"Waiting for a worker: {cause}.")

    def _recall_unaccounted(self) -> None:
        """Ray takes minutes to retry a vanished node's tasks. Any not seen to run on a living node is made anew."""
        safe = self._begun()
        done, _ = ray.wait(list(self._flying), num_returns=len(self._flying), timeout=0) if self._flying else ([], [])
        for reference in self._flying.keys() - set(done):
            if self._flying[reference].number not in safe:
                ray.cancel(reference, force=True)
                self._give_back(self._flying.pop(reference).jobs)

    def _give_back(self, jobs: list[Job]) -> None:
        for job in jobs:
            self._queue.give_back(job, alone=len(jobs) == 1)

    def _options(self, jobs: list[Job]) -> dict[str, Any]:
        options: dict[str, Any] = {}
        if (memory := max(job.cell.memory for job in jobs)) > _MEMORY_WORTH_DECLARING:
            options["memory"] = memory
            if memory not in self._too_large and all(
                n["Resources"].get("memory", 0) < memory for n in self._nodes.values()
            ):
                self._too_large.add(memory)
                say(f"A run needs {memory / 2**30:.1f} GB, which no machine has free; it waits for one that does.")
        # Ray's unanswered requests to a vanished node hold up all tasks that have the same options, for a minute more.
        if avoided := self._refused | self._last_lost:
            options["label_selector"] = {"ray.io/node-id": f"!in({','.join(sorted(avoided))})"}
        return options

    def _submit(self) -> None:
        held_back = self._most_cores is not None and self._most_cores < self._cluster_cores
        room = self.cores if held_back else _TASKS_A_CORE * self.cores + _SPARE_TASKS
        # The more cores, the longer a task, so that the driver's share of the work stays the same.
        seconds = min(max(0.5, self.cores / _TASKS_A_SECOND), 30.0)
        while self._queue.waiting and len(self._flying) < room:
            jobs = self._queue.take(seconds, max(1, self.cores))
            limit = self._patience.checkpoint if len(jobs) == 1 else min(self._patience.checkpoint, 2 * seconds)
            shared = {job.cell.problem_hash: self._problems[job.cell.problem_hash] for job in jobs}
            task = self._task.options(**options) if (options := self._options(jobs)) else self._task
            self.tasks += 1
            work = ray.cloudpickle.dumps(Work(jobs, self._plugins, limit, self._patience))
            reference = task.remote(SOURCE_HASH, self._notes.driver, self.tasks, shared, self._needs, work)
            self._flying[reference] = _Flight(self.tasks, jobs, time.monotonic())

    def _refuse(self, node: str, reason: str) -> None:
        host = self._nodes[node]["NodeManagerHostname"] if node in self._nodes else node
        message = f"The worker {host} {reason}."
        if node not in self._refused:
            self._refused.add(node)
            self._survey()
            if not self.cores:
                raise InputError(message)
            say(f"{message} It is not used.")

    def _after_crash(self, jobs: list[Job], error: Exception, seconds: float) -> Result:
        """Each of the task's jobs goes on alone, so that only the one that kills its worker is blamed."""
        if len(jobs) == 1 and not isinstance(error, NodeDiedError | ObjectLostError):
            [job] = jobs
            self._crashes[job.cell, job.seed] += 1
            if (crashes := self._crashes[job.cell, job.seed]) >= _CRASHES:
                cause = str(error) if isinstance(error, RayTaskError) else gist(error)
                verdict = f"{job.cell.label} on {job.cell.problem}: its worker died {_CRASHES} times"
                if seconds > (limit := self._patience.with_run(job.cell)):
                    verdict += f", as it does when compiled code does not return within {limit:g} s"
                return Result(failed={0: f"{cause}\n{verdict}"})
            if crashes == _CRASHES - 1:  # The last try starts afresh, in case the checkpoint is the cause.
                jobs = [replace(job, checkpoint=None)]
        for job in jobs:
            self._queue.give_back(job, alone=True)
        return Result()

    def _collect(self, reference: Any, flight: _Flight) -> Result:
        jobs = flight.jobs
        try:
            result = ray.get(reference)
        except RayError as error:
            if not (blamed := self._notes.failure(flight.number)):
                return self._after_crash(jobs, error, time.monotonic() - flight.submitted)
            result = Result(failed=blamed)
        if not isinstance(result, Result):
            self._refuse(*result)
            result = Result()
        ended = {*result.finished, *result.failed}
        for number, job in enumerate(jobs):
            if number in result.checkpoints:
                self._queue.give_back(replace(job, checkpoint=result.checkpoints[number]), alone=True)
            elif number not in ended:
                self._queue.give_back(job, alone=len(jobs) == 1)
        return result

    def step(self, timeout: float) -> Iterator[tuple[list[Job], Result]]:
        """Submit what there is room for, wait at most this long, and give the tasks that have ended."""
        if time.monotonic() - self._surveyed > _SURVEY_SECONDS:
            self._survey()
        if time.monotonic() - self._looked > min(_IDLE_SECONDS, self._patience.wait):
            self._check_for_idling()
        self._submit()
        if not self._flying:
            time.sleep(timeout)
        elif ray.wait(list(self._flying), timeout=timeout)[0]:
            for reference in ray.wait(list(self._flying), num_returns=len(self._flying), timeout=0)[0]:
                if reference in self._flying:
                    flight = self._flying.pop(reference)
                    yield flight.jobs, self._collect(reference, flight)
            self._looked = self._active = time.monotonic()
            self.compiling = None
            self._submit()

    def _withdraw(self) -> None:
        with suppress(RayError):  # A Ray that ends meanwhile takes the tasks and their notes with it.
            for reference in self._flying:
                ray.cancel(reference, force=True)
            self._notes.clear()

    def close(self) -> None:
        """The signal that stops the driver may have ended Ray too, which would then be waited for in vain."""
        withdrawing = threading.Thread(target=self._withdraw, daemon=True)
        withdrawing.start()
        withdrawing.join(_CLOSING_SECONDS)

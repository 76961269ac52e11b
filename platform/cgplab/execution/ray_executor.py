"""Running tasks on a Ray cluster, and noticing those that it loses."""

import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

import ray
from ray.exceptions import NodeDiedError, ObjectLostError, RayError, RayTaskError

from cgpcore.compiler.kernel_cache import SOURCE_HASH
from cgplab.errors import InputError, gist, say
from cgplab.execution.needs import Needs
from cgplab.execution.notes import Notes
from cgplab.execution.timeouts import Timeouts
from cgplab.execution.worker import MEMORY_WORTH_DECLARING, Crash, Job, Result, Work
from cgplab.experiment.experiment import Experiment

_TASKS_A_CORE = 2
_SPARE_TASKS = 2  # Waiting tasks are what makes an autoscaler add machines, also to a cluster with no core yet.
_SURVEY_SECONDS = 2.0
_IDLE_SECONDS = 20.0
_CLOSING_SECONDS = 5.0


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


class _Submitted(NamedTuple):
    number: int
    jobs: list[Job]
    submitted: float


class RayExecutor:
    def __init__(self, experiment: Experiment, most_cores: int | None, timeouts: Timeouts) -> None:
        self._most_cores = most_cores
        self._problems = {problem.hash: ray.put(problem.task) for problem in experiment.problems}
        self._task, self._notes, self._timeouts = _remote_task(), Notes(f"cgplab/{uuid.uuid4().hex}"), timeouts
        self._needs = ray.cloudpickle.dumps(Needs.of(experiment))
        self._pending: dict[Any, _Submitted] = {}
        self._recalled: list[list[Job]] = []
        self._nodes: dict[str, Any] = {}
        self._refused, self._last_lost, self._too_large = set[str](), set[str](), set[int]()
        self._surveyed = self._looked = self._active = time.monotonic()
        self._told_idle = False
        self.compiling: str | None = None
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
        if not self._pending or self._begun() & {task.number for task in self._pending.values()}:
            self._active, self._told_idle = now, False
            return
        cause = "Ray has no worker ready" if self.cores else "the cluster has no core yet"
        if now - self._active > self._timeouts.wait:
            raise self._timeouts.waited_in_vain(cause)
        if not self._told_idle:
            self._told_idle = True
            say(f"Waiting for a worker: {cause}.")

    def _recall_unaccounted(self) -> None:
        """Ray takes minutes to retry a vanished node's tasks. Any not seen to run on a living node is made anew."""
        safe = self._begun()
        done, _ = (
            ray.wait(list(self._pending), num_returns=len(self._pending), timeout=0) if self._pending else ([], [])
        )
        for reference in self._pending.keys() - set(done):
            if self._pending[reference].number not in safe:
                ray.cancel(reference, force=True)
                self._recalled.append(self._pending.pop(reference).jobs)

    def _options(self, jobs: list[Job]) -> dict[str, Any]:
        options: dict[str, Any] = {}
        if (memory := max(job.cell.memory for job in jobs)) > MEMORY_WORTH_DECLARING:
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

    def has_room(self, local_tasks: int) -> bool:
        """Tasks may wait inside Ray only if all of its cores are to be used."""
        held_back = local_tasks or (self._most_cores is not None and self._most_cores < self._cluster_cores)
        return len(self._pending) < (
            self.cores - local_tasks if held_back else _TASKS_A_CORE * self.cores + _SPARE_TASKS
        )

    def submit(self, work: Work) -> None:
        shared = {job.cell.problem_hash: self._problems[job.cell.problem_hash] for job in work.jobs}
        task = self._task.options(**options) if (options := self._options(work.jobs)) else self._task
        self.tasks += 1
        pickled = ray.cloudpickle.dumps(work)
        reference = task.remote(SOURCE_HASH, self._notes.driver, self.tasks, shared, self._needs, pickled)
        self._pending[reference] = _Submitted(self.tasks, work.jobs, time.monotonic())

    def _refuse(self, node: str, reason: str) -> None:
        host = self._nodes[node]["NodeManagerHostname"] if node in self._nodes else node
        message = f"The worker {host} {reason}."
        if node not in self._refused:
            self._refused.add(node)
            self._survey()
            if not self.cores:
                raise InputError(message)
            say(f"{message} It is not used.")

    def _collect(self, reference: Any, task: _Submitted) -> Result | Crash:
        try:
            result = ray.get(reference)
        except RayError as error:
            if (blamed := self._notes.failure(task.number)) or isinstance(error, NodeDiedError | ObjectLostError):
                return Result(failed=blamed)
            cause = str(error) if isinstance(error, RayTaskError) else gist(error)
            return Crash(cause, time.monotonic() - task.submitted)
        if isinstance(result, Result):
            return result
        self._refuse(*result)
        return Result()

    def ended(self, timeout: float) -> Iterator[tuple[list[Job], Result | Crash]]:
        """Wait at most this long, and give the tasks that have ended. One that was lost has an empty result."""
        if time.monotonic() - self._surveyed > _SURVEY_SECONDS:
            self._survey()
        if time.monotonic() - self._looked > min(_IDLE_SECONDS, self._timeouts.wait):
            self._check_for_idling()
        while self._recalled:
            yield self._recalled.pop(), Result()
        if not self._pending:
            time.sleep(timeout)
        elif ray.wait(list(self._pending), timeout=timeout)[0]:
            for reference in ray.wait(list(self._pending), num_returns=len(self._pending), timeout=0)[0]:
                if reference in self._pending:
                    task = self._pending.pop(reference)
                    yield task.jobs, self._collect(reference, task)
            self._looked = self._active = time.monotonic()
            self.compiling = None

    def _withdraw(self) -> None:
        with suppress(RayError):  # A Ray that ends meanwhile takes the tasks and their notes with it.
            for reference in self._pending:
                ray.cancel(reference, force=True)
            self._notes.clear()

    def close(self) -> None:
        """The signal that stops the driver may have ended Ray too, which would then be waited for in vain."""
        withdrawing = threading.Thread(target=self._withdraw, daemon=True)
        withdrawing.start()
        withdrawing.join(_CLOSING_SECONDS)

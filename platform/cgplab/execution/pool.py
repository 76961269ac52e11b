"""The worker processes on this machine. They stay warm between experiments, and end with cgplab.

Nothing heavy is imported here, so that a worker can start while the driver is still importing.
"""

import atexit
import gc
import os
import pickle
import sys
from typing import Any

from cgplab.processes import ONE_THREAD, Channel, ChildProcess

_OBJECTS_BETWEEN_COLLECTIONS = 50_000  # Importing makes many objects and frees few.


def _serve(channel: Channel) -> None:
    """In the worker. It is sent what an experiment needs, and then that experiment's tasks, one at a time."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    from numba.core.registry import cpu_target

    from cgpcore.compiler.jit import on_compiling
    from cgplab.execution.worker import advance

    cpu_target.target_context.refresh()  # The first kernel would wait for this.
    gc.freeze()

    def loads(content: bytes, buffers: Any = ()) -> Any:
        return pickle.loads(content, buffers=buffers)  # noqa: S301 - It comes from the driver.

    problems: dict[str, Any] = {}
    while True:
        match channel.receive():
            case "needs", needs, folders:
                sys.path[:0] = [folder for folder in folders if folder not in sys.path]
                channel.send(("ready", loads(needs).unmet()))
            case "task", work, given:
                problems = {name: pickled or problems[name] for name, pickled in given.items()}
                tasks = {name: loads(*pickled) for name, pickled in problems.items()}
                with on_compiling(lambda kernel: channel.send(("compiling", kernel))):
                    result = advance(loads(work), tasks, lambda job, error: channel.send(("blamed", {job: error})))
                channel.send(("result", result))


def _inherited() -> object:
    return os.getpid(), os.path.realpath(os.curdir), dict(os.environ), list(sys.path)


class LocalWorker(ChildProcess):
    def __init__(self) -> None:
        super().__init__(_serve, ONE_THREAD)
        self.inherited = _inherited()
        self.modules: object = None
        """What identifies the user's own modules that it may have imported."""
        self.problems = set[str]()
        """The hashes of the problems of its last task, which it still holds."""


_idle: list[LocalWorker] = []


def take_worker(modules: object) -> LocalWorker:
    """A warm one, if it would do just what a new one does."""
    while True:
        try:
            worker = _idle.pop()
        except IndexError:
            worker = LocalWorker()
            break
        if worker.modules in (None, modules) and worker.inherited == _inherited() and not worker.has_ended:
            break
        worker.end()
    worker.modules = modules
    return worker


def keep_warm(worker: LocalWorker) -> None:
    _idle.append(worker)


def start_worker_early(unless: bool) -> None:
    """For a command to call before its own imports, which this also makes quicker."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)  # Python would spend time on garbage as it ends.
    if not unless:
        keep_warm(LocalWorker())

"""A task, in Ray or in a child process: it advances its runs for a bounded time, and returns what it has."""

import io
import time
import traceback
import zipfile
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import Any

import numpy as np
import pyarrow as pa

from cgpcore.runs.run import Budget, Run
from cgpcore.tasks.task import Task
from cgplab.execution.record import record_of
from cgplab.execution.timeouts import Timeouts
from cgplab.execution.watchdog import Watchdog
from cgplab.experiment.plugins import Plugin, catalogue_with
from cgplab.store.cell import Cell
from cgplab.store.schema import SCHEMA

MEMORY_WORTH_DECLARING = 2**28
_MOST_BYTES_OF_RECORDS = 2**24


@dataclass(frozen=True)
class Job:
    cell: Cell
    seed: int
    checkpoint: bytes | None = None


@dataclass(frozen=True)
class Work:
    """What one task is given."""

    jobs: list[Job]
    plugins: tuple[Plugin, ...]
    seconds: float
    """After this long it returns, with a checkpoint of the run that it is in."""
    timeouts: Timeouts


@dataclass
class Result:
    """Jobs are numbered as they were given. One that is not mentioned was not started."""

    finished: list[int] = field(default_factory=list)
    runs: Any = None
    """The finished jobs' records, as an Arrow table."""
    failed: dict[int, str] = field(default_factory=dict)
    checkpoints: dict[int, bytes] = field(default_factory=dict)
    seconds: dict[int, float] = field(default_factory=dict)
    """What each job that ran has cost so far."""


@dataclass(frozen=True)
class Crash:
    """In place of a result, where the task's worker died without blaming a job."""

    cause: str
    seconds: float


def _resume(job: Job, task: Task, plugins: tuple[Plugin, ...]) -> tuple[Run, datetime]:
    cell, catalogue = job.cell, catalogue_with(plugins)
    search = catalogue.kinds[cell.kind, cell.family].start(task, cell.settings, job.seed, catalogue)
    if job.checkpoint is None:
        return Run(search, Budget(**cell.budget)), datetime.now(UTC)  # type: ignore[arg-type]
    try:
        saved = dict(np.load(io.BytesIO(job.checkpoint), allow_pickle=False))
        run = Run(search, Budget(**cell.budget), saved)  # type: ignore[arg-type]
        return run, datetime.fromtimestamp(float(saved["started"]), UTC)
    except (zipfile.BadZipFile, ValueError, EOFError, KeyError):  # A checkpoint is only a cache.
        return _resume(replace(job, checkpoint=None), task, plugins)


def _checkpoint(run: Run, started: datetime) -> bytes:
    file = io.BytesIO()
    np.savez(file, allow_pickle=False, started=started.timestamp(), **run.checkpoint())
    return file.getvalue()


def _rough_bytes(record: dict[str, Any]) -> int:
    """Not every kind of search has a genome."""
    genes = record["genome"]["genes"] if record.get("genome") else ()
    return 4 * len(genes) + len(record.get("expression") or "")


def _with_users_paths(error: str, plugins: tuple[Plugin, ...]) -> str:
    for plugin in plugins:
        error = error.replace(str(plugin.copy), str(plugin.path))
    return error


def advance(work: Work, tasks: dict[str, Task], blame: Callable[[int, str], None]) -> Result:
    """`blame` is told of a job for which this process has to end, just before it does."""
    result, records, size, deadline = Result(), [], 0, time.monotonic() + work.seconds
    watchdog = Watchdog(work.timeouts, lambda number, error: blame(number, _with_users_paths(error, work.plugins)))
    with watchdog.watching(list({job.cell for job in work.jobs})):
        for number, job in enumerate(work.jobs):
            if number and (time.monotonic() >= deadline or size > _MOST_BYTES_OF_RECORDS):
                break
            task, before, out_of_memory = tasks[job.cell.problem_hash], time.thread_time(), False
            try:
                watchdog.watch(number, job.cell)
                run, started = _resume(job, task, work.plugins)
                watchdog.watch(number, job.cell, run)
                ended = run.advance(deadline - time.monotonic())
                watchdog.watch(number, job.cell)
                if ended:
                    records.append(record_of(job.cell, job.seed, task, run.outcome(), started))
                    size += _rough_bytes(records[-1])
                    result.finished.append(number)
                else:
                    result.checkpoints[number] = _checkpoint(run, started)
                # Setting up and reporting count too, but not without bound: a first run's time is mostly compiling.
                result.seconds[number] = max(run.seconds, min(time.thread_time() - before, run.seconds + 0.01))
            except Exception as error:
                traceback.clear_frames(error.__traceback__)  # Their variables may be what fills the memory.
                result.failed[number] = _with_users_paths(traceback.format_exc(), work.plugins)
                out_of_memory = isinstance(error, MemoryError)
            if out_of_memory:  # Nothing in this process can be relied on any more.
                watchdog.give_up(number, result.failed[number])
    result.runs = pa.Table.from_pylist(records, SCHEMA)
    return result

"""What a Ray task does: advance its runs for a bounded time, and return the finished and the unfinished."""

import io
import time
import traceback
import zipfile
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import Any

import numpy as np
import pyarrow as pa

from cgpcore.run import Budget, Run
from cgpcore.tasks import Task
from cgplab.execution.record import record_of
from cgplab.experiment.cell import Cell
from cgplab.experiment.plugins import Plugin, catalogue_with
from cgplab.store.schema import SCHEMA

_MOST_BYTES_OF_GENES = 2**24


@dataclass(frozen=True)
class Job:
    cell: Cell
    seed: int
    checkpoint: bytes | None = None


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


def _resume(job: Job, task: Task, plugins: tuple[Plugin, ...]) -> tuple[Run, datetime]:
    cell, catalogue = job.cell, catalogue_with(plugins)
    search = catalogue.kinds[cell.kind, cell.family].start(task, cell.params, job.seed, catalogue)
    if job.checkpoint is None:
        return Run(search, Budget(**cell.budget)), datetime.now(UTC)  # type: ignore[arg-type]
    try:
        saved = dict(np.load(io.BytesIO(job.checkpoint), allow_pickle=False))
    except (zipfile.BadZipFile, ValueError, EOFError):  # A checkpoint is only a cache.
        return _resume(replace(job, checkpoint=None), task, plugins)
    return Run(search, Budget(**cell.budget), saved), datetime.fromtimestamp(float(saved["started"]), UTC)  # type: ignore[arg-type]


def _checkpoint(run: Run, started: datetime) -> bytes:
    file = io.BytesIO()
    np.savez(file, allow_pickle=False, started=started.timestamp(), **run.checkpoint())
    return file.getvalue()


def advance(jobs: list[Job], tasks: dict[str, Task], plugins: tuple[Plugin, ...], seconds: float) -> Result:
    result, records, genes, deadline = Result(), [], 0, time.monotonic() + seconds
    for number, job in enumerate(jobs):
        if number and (time.monotonic() >= deadline or 4 * genes > _MOST_BYTES_OF_GENES):
            break
        task, before = tasks[job.cell.problem_hash], time.thread_time()
        try:
            run, started = _resume(job, task, plugins)
            if run.advance(deadline - time.monotonic()):
                records.append(record_of(job.cell, job.seed, task, run.outcome(), started))
                genes += len(records[-1]["genome"]["genes"])
                result.finished.append(number)
            else:
                result.checkpoints[number] = _checkpoint(run, started)
            # Setting up and reporting count too, but not without bound: a first run's time is mostly compiling.
            result.seconds[number] = max(run.seconds, min(time.thread_time() - before, run.seconds + 0.01))
        except Exception:
            result.failed[number] = traceback.format_exc()
            for plugin in plugins:
                result.failed[number] = result.failed[number].replace(str(plugin.copy), str(plugin.path))
    result.runs = pa.Table.from_pylist(records, SCHEMA)
    return result

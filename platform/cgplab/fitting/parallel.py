"""Independent searches on one split, in threads: the kernels release the GIL."""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from threading import Event

import psutil

from cgpcore.run import Budget
from cgpcore.search import Kind
from cgpcore.settings import Settings
from cgpcore.tasks import Dataset, Task
from cgplab.fitting.lanes import Lane, Outcome
from cgplab.fitting.merging import merged

_EVALUATIONS_A_SEARCH = 500_000
_MOST_SEARCHES = 32


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _shares(budget: Budget, threads: int) -> list[Budget]:
    """A budget for each search. Under a limit on evaluations their number depends on that limit alone."""
    if budget.evaluations is None:
        return [budget] * threads
    searches = min(max(1, budget.evaluations // _EVALUATIONS_A_SEARCH), _MOST_SEARCHES)
    turns = -(-searches // threads)
    seconds = budget.seconds and budget.seconds / turns
    return [Budget(seconds, evaluations=(budget.evaluations + i) // searches) for i in range(searches)]


def search(task: Task, kind: Kind, settings: Settings, budget: Budget, seed: int, workers: int) -> Outcome:
    """The columns of the fit's record that the searches decide."""
    if isinstance(task, Dataset):
        train, test = task.split(seed)
        task = replace(task, rows=train, test_rows=test)
    threads = max(1, min(workers, psutil.virtual_memory().available // 2 // max(1, kind.memory(task, settings))))
    stop = Event()

    def search_lane(lane: Lane) -> list[Outcome]:
        outcomes = lane.formulas() if isinstance(task, Dataset) else lane.circuits()
        if budget.evaluations is None and any(outcome["solved"] for outcome in outcomes):
            stop.set()  # Never under a limit on evaluations: which search is first depends on the clock.
        return outcomes

    lanes = [Lane(task, kind, settings, share, seed, i, stop) for i, share in enumerate(_shares(budget, threads))]
    with ThreadPoolExecutor(threads) as pool:
        try:
            return merged(list(pool.map(search_lane, lanes)), threads)
        finally:
            stop.set()

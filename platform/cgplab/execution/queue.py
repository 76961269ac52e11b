"""The jobs that wait, and how they are grouped into tasks."""

from collections import Counter, deque
from collections.abc import Callable, Iterator

from cgpcore.compiler.arrays import Array
from cgplab.execution.worker import Job
from cgplab.store.cell import Cell

_MOST_JOBS = 5000


class JobQueue:
    """Cells take turns, so that an unfinished experiment is balanced and the time left is soon known."""

    def __init__(self, find_checkpoint: Callable[[Cell, int], bytes | None]) -> None:
        self._find_checkpoint = find_checkpoint
        self._turns = deque[tuple[Cell, Iterator[int]]]()
        self._returned, self._alone = deque[Job](), deque[Job]()
        self._means: dict[object, tuple[int, float]] = {}
        self._unfinished = Counter[Cell]()
        self.waiting = self.most_memory = 0

    def add(self, cell: Cell, seeds: Array) -> None:
        self._turns.append((cell, map(int, seeds)))
        self._unfinished[cell] += len(seeds)
        self.waiting += len(seeds)
        self.most_memory = max(self.most_memory, cell.memory)

    def give_back(self, job: Job, alone: bool) -> None:
        (self._alone if alone else self._returned).append(job)
        self.waiting += 1

    def note_end(self, cell: Cell, seconds: float | None) -> None:
        self._unfinished[cell] -= 1
        if not self._unfinished[cell]:
            del self._unfinished[cell]
        for key in (cell, (cell.problem, cell.label), None) if seconds is not None else ():
            count, mean = self._means.get(key, (0, 0.0))
            self._means[key] = count + 1, mean + ((seconds or 0.0) - mean) / (count + 1)

    def _estimate(self, cell: Cell) -> float | None:
        known = self._means.get(cell) or self._means.get((cell.problem, cell.label))
        return known[1] if known else None

    def seconds_of_work(self) -> float | None:
        if None not in self._means:
            return None
        usual = self._means[None][1]
        return sum(
            runs * (self._estimate(cell) or min(usual, cell.budget.get("seconds", usual)))
            for cell, runs in self._unfinished.items()
        )

    def _next(self) -> Job:
        if self._returned:
            return self._returned.popleft()
        while (seed := next(self._turns[0][1], None)) is None:
            self._turns.popleft()
        cell = self._turns[0][0]
        self._turns.rotate(-1)
        return Job(cell, seed, self._find_checkpoint(cell, seed))

    def take(self, seconds: float, cores: int) -> list[Job]:
        """About this much work, but never so many of the last jobs that a core is left without. Long ones go alone."""
        if self._alone:
            self.waiting -= 1
            return [self._alone.popleft()]
        jobs: list[Job] = []
        most = min(_MOST_JOBS, max(1, self.waiting // (2 * cores)))
        while len(jobs) < most and seconds > 0:
            job = self._next()
            estimate = self._estimate(job.cell)
            if estimate is None or estimate >= seconds or job.checkpoint:
                if jobs:
                    self._returned.appendleft(job)
                    break
                estimate = seconds
            jobs.append(job)
            seconds -= estimate
        self.waiting -= len(jobs)
        return jobs

"""A driver at work on one experiment's folder. Cells can be requested while others run, which is all tuning needs."""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path

from cgpcore.compiler.arrays import Array
from cgpcore.compiler.kernel_cache import SOURCE_HASH
from cgplab.errors import InputError, say
from cgplab.execution.cluster import has_ray
from cgplab.execution.keeping import keep_sources_of
from cgplab.execution.queue import JobQueue
from cgplab.execution.scheduler import Scheduler
from cgplab.execution.worker import Job, Result
from cgplab.experiment.document import document_text
from cgplab.experiment.experiment import Experiment
from cgplab.interrupts import Interrupts
from cgplab.progress import ProgressDisplay, duration
from cgplab.store.cell import Cell, canonical
from cgplab.store.files import write_atomically
from cgplab.store.folder import Folder, Manifest
from cgplab.store.ledger import FAILED, Ledger, outcomes_of
from cgplab.store.mirror import mirrored

_WAIT_SECONDS = 0.2
_MOST_WORKERS = 4096


@dataclass(frozen=True)
class Options:
    """Where runs are made and kept."""

    out: str | PathLike[str] = "results"
    address: str | None = None
    workers: int | None = None
    mlflow: str | None = None

    def __post_init__(self) -> None:
        if self.workers is not None and not 1 <= self.workers <= _MOST_WORKERS:
            raise InputError(f"workers: expected a whole number from 1 to {_MOST_WORKERS}, not {self.workers}")

    def folder(self, name: str) -> Folder:
        return Folder(Path(self.out) / name)


@dataclass
class Request:
    """A cell's runs, as they come in."""

    cell: Cell
    outcomes: Array
    """For each seed. A failed run's is unsolved, with infinite costs."""
    outstanding: int
    _places: dict[int, int] = field(default_factory=dict)

    def settle(self, seed: int, outcome: object) -> None:
        seeds = self.cell.seeds
        if not isinstance(seeds, range) and not self._places:
            self._places = {seed: place for place, seed in enumerate(seeds)}
        self.outcomes[self._places[seed] if self._places else seeds.index(seed)] = outcome
        self.outstanding -= 1


class Campaign:
    def __init__(self, experiment: Experiment, options: Options, stack: ExitStack, interrupts: Interrupts) -> None:
        self.experiment, self._options, self._stack, self._interrupts = experiment, options, stack, interrupts
        self.folder = options.folder(experiment.name)
        self.ledger = Ledger(self.folder, SOURCE_HASH)
        self.queue = JobQueue(self.ledger.checkpoint)
        self._requests: dict[object, Request] = {}
        self._of_cell: dict[Cell, Request] = {}
        self._scheduler: Scheduler | None = None
        self._display: ProgressDisplay | None = None
        self._noted_cores = 0
        self.requested = self.outstanding = self.failed = 0
        self.expected = 0
        """How many runs will be requested in all, where that is more than so far."""

    @property
    def cores(self) -> int:
        return self._scheduler.cores if self._scheduler else 0

    def write_manifest(self, cells: Sequence[Cell], unlisted: int = 0) -> None:
        experiment = self.experiment
        self.folder.write_manifest(Manifest(experiment.name, cells, experiment.report, unlisted))

    def request(self, cell: Cell) -> Request:
        """Have the cell's runs made, unless they are stored. Cells that differ in name only share their runs."""
        key = cell.identity, canonical(cell.budget), cell.seeds
        if key not in self._requests:
            missing, outcomes = self.ledger.look_up(cell)
            self._requests[key] = self._of_cell[cell] = Request(cell, outcomes, len(missing))
            if len(missing):
                self.queue.add(cell, missing)
            self.requested += len(cell.seeds)
            self.outstanding += len(missing)
        return self._requests[key]

    def _start(self) -> Scheduler:
        scheduler = Scheduler(self.experiment, self.queue, self._options.workers, self._interrupts.install)
        self._display = self._stack.enter_context(ProgressDisplay(self.experiment.name))
        self._stack.callback(scheduler.close)
        self._stack.callback(self.ledger.flush)  # Before Ray takes its time to stop.
        if (address := self._options.address or os.environ.get("RAY_ADDRESS")) or has_ray():
            scheduler.connect(address)
        return scheduler

    def _take(self, jobs: list[Job], result: Result) -> None:
        if result.finished:
            self.ledger.add(result.runs)
            for number, outcome in zip(result.finished, outcomes_of(result.runs), strict=True):
                self._of_cell[jobs[number].cell].settle(jobs[number].seed, outcome)
                self.queue.note_end(jobs[number].cell, result.seconds[number])
        for number, error in result.failed.items():
            cell, seed = jobs[number].cell, jobs[number].seed
            self.ledger.add_failure(cell, seed, error)
            self._of_cell[cell].settle(seed, FAILED)
            self.queue.note_end(cell, None)
        for number, content in result.checkpoints.items():
            self.ledger.add_checkpoint(jobs[number].cell, jobs[number].seed, content)
        self.outstanding -= len(result.finished) + len(result.failed)
        self.failed += len(result.failed)

    def _seconds_left(self) -> float | None:
        if (work := self.queue.seconds_of_work()) is None or not self.cores or not self.outstanding:
            return None
        return work * (1 + max(0, self.expected - self.requested) / self.outstanding) / self.cores

    def step(self) -> None:
        """Take in what has been done, waiting a moment for it. Workers start when there is first a run to make."""
        self._interrupts.check()
        if self.outstanding and self._scheduler is None:
            self.ledger.flush()
            self._scheduler = self._start()
        if self._scheduler and self._display:
            for jobs, result in self._scheduler.step(_WAIT_SECONDS, self._seconds_left):
                self._take(jobs, result)
            done, total = self.requested - self.outstanding, max(self.requested, self.expected)
            if self._scheduler.compiling:
                self._display.compiling(self._scheduler.compiling)
            else:
                self._display.show(
                    done, total, lambda: f"{done:,}/{total:,} runs, time left {duration(self._seconds_left())}"
                )
            if self.cores != self._noted_cores:
                self.folder.write_json("driver.json", {"cores": self.cores})
                self._noted_cores = self.cores
        else:
            time.sleep(_WAIT_SECONDS)
        self.ledger.flush(only_if_due=True)

    def pause(self) -> None:
        """Store everything and leave the terminal to another campaign, which may share this one's workers."""
        self.ledger.flush()
        self._interrupts.check()
        if self._scheduler and self._display:
            self._scheduler.pause()
            self._display.close()


@contextmanager
def campaign_for(experiment: Experiment, options: Options) -> Iterator[Campaign]:
    folder = options.folder(experiment.name)
    with (
        Interrupts() as interrupts,
        folder.driven(),
        mirrored(folder, experiment.name, options.mlflow, interrupts.check),
    ):
        with ExitStack() as stack:
            campaign = Campaign(experiment, options, stack, interrupts)
            write_atomically(folder.config, document_text(experiment.document).encode())
            keep_sources_of(experiment, folder)
            folder.forget_winners(experiment.name)
            stack.callback(campaign.ledger.flush)
            yield campaign
        if campaign.failed:
            say(f"{campaign.failed:,} runs failed, and are tried again next time; see {folder.path / 'failures.json'}.")
        interrupts.check()

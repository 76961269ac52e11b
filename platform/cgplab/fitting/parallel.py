"""Independent searches on one task, in threads: the kernels release the GIL."""

import os
from collections.abc import Sequence
from concurrent.futures import FIRST_EXCEPTION, Future, ThreadPoolExecutor, wait
from operator import itemgetter
from threading import Event

import psutil

from cgpcore.runs.parts import Kind
from cgpcore.runs.run import Budget
from cgpcore.runs.search import Outcome
from cgpcore.runs.settings import Settings
from cgplab.fitting.lanes import Lane
from cgplab.fitting.method import Method
from cgplab.interrupts import held_interrupts
from cgplab.progress import ProgressDisplay

INTERRUPTED = "interrupted"

_MOST_LANES = 32
_WATCH_SECONDS = 0.2


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _shares(budget: Budget, threads: int, evaluations_a_lane: int) -> list[Budget]:
    """A budget for each lane. Under a limit on evaluations their number depends on that limit alone."""
    if budget.evaluations is None:
        return [budget] * threads
    lanes = min(max(1, budget.evaluations // evaluations_a_lane), _MOST_LANES)
    turns = -(-lanes // threads)
    seconds = budget.seconds and budget.seconds / turns
    return [Budget(seconds, evaluations=(budget.evaluations + i) // lanes) for i in range(lanes)]


def _show(method: Method, lanes: Sequence[Lane], display: ProgressDisplay) -> None:
    if previews := [lane.best for lane in lanes if lane.best]:
        spent, best = sum(min(lane.spent, 1) for lane in lanes) / len(lanes), min(previews, key=itemgetter("rank"))
        display.show(spent, 1, lambda: f"{spent:.0%} of the budget; best so far: {method.preview_text(best)}")


def _have_ended(futures: Sequence[Future[list[Outcome]]]) -> bool:
    """Waits a moment for that, and raises the error of a lane that has failed."""
    ended, running = wait(futures, _WATCH_SECONDS, FIRST_EXCEPTION)
    for future in ended:
        future.result()
    return not running


def _totals(lanes: Sequence[Sequence[Outcome]], threads: int) -> Outcome:
    outcomes = [outcome for lane in lanes for outcome in lane]
    seconds = [sum(outcome["seconds"] for outcome in lane) for lane in lanes]
    return {
        "iterations": sum(outcome["iterations"] for outcome in outcomes),
        "evaluations": sum(outcome["evaluations"] for outcome in outcomes),
        "seconds": max(*seconds, sum(seconds) / threads),
    }


def _stop_reason(best: Outcome, lanes: Sequence[Sequence[Outcome]]) -> str:
    reasons = {lane[-1]["stop_reason"] for lane in lanes}
    limit = next((reason for reason in ("seconds", "evaluations") if reason in reasons), "converged")
    return "solved" if best["solved"] else limit


def search(
    method: Method,
    kind: Kind,
    settings: Settings,
    budget: Budget,
    seed: int,
    workers: int,
    display: ProgressDisplay | None = None,
) -> Outcome:
    """The columns of the fit's record that the searches decide.

    Ctrl-C ends the searches, and the best so far is returned with `INTERRUPTED` as its `stop_reason`.
    """
    task, stop = method.task, Event()
    threads = max(1, min(workers, psutil.virtual_memory().available // 2 // max(1, kind.memory(task, settings))))
    shares = _shares(budget, threads, method.evaluations_a_lane)
    lanes = [
        Lane(task, kind, settings, share, seed, number, stop, bool(display)) for number, share in enumerate(shares)
    ]

    def search_lane(lane: Lane) -> list[Outcome]:
        if stop.is_set() and lane.number >= threads:
            return []
        outcomes = method.search(lane)
        if budget.evaluations is None and any(map(method.is_final, outcomes)):
            stop.set()  # Never under a limit on evaluations: which lane is first depends on the clock.
        return outcomes

    with held_interrupts() as interrupt:
        with ThreadPoolExecutor(threads) as pool:
            try:
                futures = [pool.submit(search_lane, lane) for lane in lanes]
                while not (interrupt.has_come or _have_ended(futures)):
                    if display:
                        _show(method, lanes, display)
            finally:
                stop.set()
        made = [outcomes for future in futures if (outcomes := future.result())]
        assert kind.merge
        best = method.completed(kind.merge([outcome for outcomes in made for outcome in outcomes], settings))
    reason = INTERRUPTED if interrupt.has_come else _stop_reason(best, made)
    return best | _totals(made, threads) | {"stop_reason": reason, "extra": best["extra"] | {"searches": len(made)}}

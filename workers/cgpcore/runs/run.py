"""One run: a search, its budget and the clock."""

import math
from dataclasses import dataclass

import numpy as np

from cgpcore.compiler.arrays import Array
from cgpcore.compiler.jit import search_clock
from cgpcore.runs.search import CONVERGED, SOLVED, UNLIMITED, Outcome, Search

_SLICE_SECONDS = 0.02
_FIRST_EFFORT = 500_000
_MOST_ITERATIONS_AN_EVALUATION = 10**6


@dataclass(frozen=True)
class Budget:
    """The first limit reached ends a run."""

    seconds: float | None = None
    iterations: int | None = None
    evaluations: int | None = None


class Run:
    """Advances a search in slices, and between them reads the clock."""

    def __init__(self, search: Search, budget: Budget, checkpoint: dict[str, Array] | None = None) -> None:
        self.search, self.budget = search, budget
        self.seconds = 0.0
        self._curve_seconds = np.zeros(len(search.progress.curve))
        self._effort = _FIRST_EFFORT
        if checkpoint is not None:
            search.restore(checkpoint)
            self.seconds = float(checkpoint["seconds"])
            self._curve_seconds[:] = checkpoint["curve_seconds"]
        search.counts.max_iterations = budget.iterations or UNLIMITED
        search.counts.max_evaluations = budget.evaluations or UNLIMITED

    @property
    def stop_reason(self) -> str | None:
        counts = self.search.counts
        if counts["status"] in (SOLVED, CONVERGED):
            return "solved" if counts["status"] == SOLVED else "converged"
        if counts["iterations"] >= counts["max_iterations"]:
            return "iterations"
        if counts["evaluations"] >= counts["max_evaluations"] and self.search.settled:
            return "evaluations"
        if self.seconds >= (self.budget.seconds or math.inf) and (counts["evaluations"] or counts["loss"] < math.inf):
            return "seconds"
        return None

    def advance(self, seconds: float = math.inf) -> bool:
        """Go on for about this long, to a point where a checkpoint can be taken. Tells whether the run has ended."""
        until = self.seconds + seconds
        while self.stop_reason is None:
            self._slice()
            self._check_that_it_can_end()
            if self.seconds >= until and self.search.settled:
                break
        return self.stop_reason is not None

    def _check_that_it_can_end(self) -> None:
        counts, open_ended = self.search.counts, self.budget.seconds is None and self.budget.iterations is None
        if open_ended and counts["iterations"] > _MOST_ITERATIONS_AN_EVALUATION * counts["evaluations"]:
            raise RuntimeError(
                f"{counts['iterations']:,} iterations made only {counts['evaluations']:,} evaluations, so the budget "
                "would never be spent; a child is evaluated only if an active gene has changed"
            )

    def _slice(self) -> None:
        before = self.search.counts["evaluations"]
        start = search_clock()
        self.search.progress.pace["deadline"] = start + (self.budget.seconds or math.inf) - self.seconds
        self.search.advance(self._effort)
        elapsed = search_clock() - start
        made = self.search.counts["evaluations"] - before
        evaluations = self.search.progress.curve[:, 0]
        new = evaluations > before
        self._curve_seconds[new] = self.seconds + elapsed * (evaluations[new] - before) / max(made, 1)
        self.seconds += elapsed
        # A unit of effort is only roughly a nanosecond, and a plug-in's cost is not known at all.
        if elapsed > _SLICE_SECONDS:
            self._effort = max(1, int(self._effort * _SLICE_SECONDS / elapsed))
        else:
            self._effort = min(2 * self._effort, int(1e9 * _SLICE_SECONDS))

    def checkpoint(self) -> dict[str, Array]:
        return {**self.search.state(), "seconds": np.array(self.seconds), "curve_seconds": self._curve_seconds}

    def outcome(self) -> Outcome:
        counts, curve = self.search.counts, self.search.progress.curve
        kept = curve[:, 0] > 0
        return {
            "stop_reason": self.stop_reason,
            "iterations": int(counts["iterations"]),
            "evaluations": int(counts["evaluations"]),
            "seconds": self.seconds,
            "curve": [
                {"evaluations": int(evaluations), "seconds": seconds, "loss": loss}
                for (evaluations, loss), seconds in zip(
                    curve[kept].tolist(), self._curve_seconds[kept].tolist(), strict=True
                )
            ],
            **self.search.solution(),
        }

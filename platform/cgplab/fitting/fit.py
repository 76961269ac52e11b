"""A fit as a run's record."""

import math
from dataclasses import asdict
from datetime import UTC, datetime
from typing import Any

from cgpcore.run import Budget
from cgpcore.settings import SettingError
from cgpcore.tasks import Dataset
from cgplab.errors import InputError
from cgplab.execution.record import record_of
from cgplab.experiment.entry import Entry
from cgplab.fitting.choices import choose
from cgplab.fitting.parallel import search
from cgplab.problems.problem import Problem

DEFAULT_SECONDS = 10.0


def budget_of(seconds: float | None, evaluations: int | None) -> Budget:
    """A limit on evaluations lifts the default limit on time."""
    if seconds is not None and not 0 < seconds < math.inf:
        raise InputError(f"--seconds: expected a number above 0, not {seconds:g}")
    return Budget(DEFAULT_SECONDS if seconds is None and evaluations is None else seconds, evaluations=evaluations)


def fit(
    problem: Problem, budget: Budget, seed: int = 0, workers: int = 1, max_length: int | None = None
) -> dict[str, Any]:
    task, started = problem.task, datetime.now(UTC)
    if max_length is not None and not isinstance(task, Dataset):
        raise InputError("--max-length: is for formulas, and this is a truth table")
    kind, settings = choose(task, {} if max_length is None else {"max_length": max_length})
    limits = {name: limit for name, limit in asdict(budget).items() if limit is not None}
    try:
        cell = Entry(problem, "fit", kind, settings, {}, limits).cell({}, [seed])
    except SettingError as error:
        raise InputError(f"--{error.name.replace('_', '-')}: {error.reason}") from None
    outcome = search(task, kind, cell.params, budget, seed, workers)
    if isinstance(task, Dataset):
        outcome["extra"]["target"] = task.target
    return record_of(cell, seed, task, outcome, started)

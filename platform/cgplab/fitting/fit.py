"""A fit as a run's record."""

import math
from collections.abc import Mapping
from dataclasses import asdict
from datetime import UTC, datetime
from typing import Any

from cgpcore.runs.run import Budget
from cgpcore.runs.settings import SettingError
from cgplab.errors import InputError
from cgplab.execution.record import record_of
from cgplab.experiment.entry import Entry
from cgplab.fitting.circuits import Circuits
from cgplab.fitting.formulas import Formulas
from cgplab.fitting.mapped import MappedCircuits, is_mapped
from cgplab.fitting.method import Method, Record
from cgplab.fitting.parallel import search
from cgplab.fitting.rates import Rates
from cgplab.problems.problem import Problem
from cgplab.progress import ProgressDisplay

DEFAULT_SECONDS = 10.0

_METHODS: dict[str, type[Method]] = {"regression": Formulas, "boolean": Circuits, "netlist": Circuits}


def budget_of(seconds: float | None, evaluations: int | None) -> Budget:
    """A limit on evaluations lifts the default limit on time."""
    if seconds is not None and not 0 < seconds < math.inf:
        raise InputError(f"--seconds: expected a number above 0, not {seconds:g}")
    return Budget(DEFAULT_SECONDS if seconds is None and evaluations is None else seconds, evaluations=evaluations)


def method_for(problem: Problem, options: Mapping[str, Any], resumed: Record | None = None) -> Method:
    """The method of the problem's family. An option that is None was not given."""
    method = Rates if getattr(problem.task, "time", None) else _METHODS[problem.task.family]
    given = {name: value for name, value in options.items() if value is not None}
    if method is Circuits and is_mapped(given, resumed):
        method = MappedCircuits
    for name in given:
        if name not in method.accepted:
            raise InputError(f"--{name.replace('_', '-')}: does not apply to {method.subject}")
    return method(problem.task, given, resumed)


def fit_by(
    method: Method,
    problem: Problem,
    budget: Budget,
    seed: int,
    workers: int,
    display: ProgressDisplay | None = None,
    file_options: Mapping[str, Any] | None = None,
) -> dict[str, Any]:
    """The record keeps `file_options`, those with which the problem was read."""
    started = datetime.now(UTC)
    limits = {name: limit for name, limit in asdict(budget).items() if limit is not None}
    try:
        kind, settings = method.choose()
        cell = Entry(problem, "fit", kind, settings, {}, limits).cell({}, [seed])
        outcome = search(method, kind, cell.settings, budget, seed, workers, display)
    except SettingError as error:
        raise InputError(f"{method.flag(error.name)}: {error.reason}") from None
    outcome["extra"] |= {"options": file_options} if file_options else {}
    return record_of(cell, seed, problem.task, outcome, started)


def fit(problem: Problem, budget: Budget, seed: int = 0, workers: int = 1, **options: Any) -> dict[str, Any]:
    """The record of a fit with these options of the command, which prints nothing."""
    return fit_by(method_for(problem, options), problem, budget, seed, workers)

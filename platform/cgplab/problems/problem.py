"""A named task, identified by its content."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from cgpcore.runs.settings import nearest
from cgpcore.tasks.sampling import KnownFormula, SampledFormula
from cgpcore.tasks.task import Task
from cgplab.errors import InputError
from cgplab.problems import datasets, families
from cgplab.problems.suites import names
from cgplab.readers.circuits.files import read_circuit_task
from cgplab.readers.circuits.options import NO_CIRCUIT_OPTIONS, CircuitOptions
from cgplab.readers.tables.options import TableOptions


@dataclass(frozen=True)
class Problem:
    name: str
    task: Task
    groups: tuple[str, ...] = ()
    """The names that it shares with others, such as its suite's or its grid's."""

    @cached_property
    def hash(self) -> str:
        task = self.task
        arrays, facts = task.identity()
        digest = hashlib.sha256(json.dumps([task.family, *facts, [array.shape for array in arrays]]).encode())
        for array in arrays:
            digest.update(np.ascontiguousarray(array).data)
        return digest.hexdigest()[:16]


def _one_of_a_suite(name: str, members: list[str]) -> Problem:
    if len(members) > 1:
        raise InputError(f"{name!r} is a suite of {len(members)} problems; name one, such as {members[0]}")
    task = names.task_of(members[0])
    if isinstance(task, SampledFormula):
        train, test = task.split(0)
        task = KnownFormula(train, task.features, task.target, test_rows=test, formula=task.formula)
    return Problem(members[0], task)


def built_in_problem(name: str, others: Iterable[str] = ()) -> Problem:
    """`others` are more names that a mistyped one may have meant. A sampled problem has the rows of seed 0."""
    if members := names.members_named(name):
        return _one_of_a_suite(name, members)
    if suite := names.suite_meant(name):
        members = names.suites()[suite]
        raise InputError(f"{name!r} is not in the suite {suite}, which goes from {members[0]} to {members[-1]}")
    name = name.lower()
    if name in datasets.NAMES:
        return Problem(name, datasets.built_in_dataset(name))
    if (table := families.built_in_table(name)) is not None:
        return Problem(name, table)
    hint = (
        f"for a file write {{file: {name}}}"
        if "." in name
        else nearest(name, [*families.EXAMPLES, *datasets.NAMES, *others, *names.suites()])
    )
    raise InputError(f"{name!r} is no built-in problem; {hint}")


def file_problem(
    path: Path, options: TableOptions, name: str | None = None, circuit: CircuitOptions = NO_CIRCUIT_OPTIONS
) -> Problem:
    name = name or Path(path.name.removesuffix(".gz")).stem
    return Problem(name, read_circuit_task(path, options, circuit) or datasets.read_dataset(path, options))

"""A named task, identified by its content."""

import hashlib
import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from cgpcore.settings import nearest
from cgpcore.tasks import Task, TruthTable
from cgplab.errors import InputError
from cgplab.problems import datasets, families
from cgplab.problems.table_options import TableOptions
from cgplab.problems.truth_files import SUFFIXES, read_truth_table


@dataclass(frozen=True)
class Problem:
    name: str
    task: Task

    @cached_property
    def hash(self) -> str:
        task = self.task
        facts: list[Any]
        if isinstance(task, TruthTable):
            arrays, facts = [task.inputs, task.outputs, task.care], [task.input_names, task.output_names]
        else:
            arrays, facts = [*task.rows, *(task.test_rows or ())], [task.features, task.training_size]
        digest = hashlib.sha256(json.dumps([task.family, *facts, [array.shape for array in arrays]]).encode())
        for array in arrays:
            digest.update(np.ascontiguousarray(array).data)
        return digest.hexdigest()[:16]


def built_in_problem(name: str) -> Problem:
    name = name.lower()
    if name in datasets.NAMES:
        return Problem(name, datasets.built_in_dataset(name))
    if (table := families.built_in_table(name)) is not None:
        return Problem(name, table)
    hint = f"for a file write {{file: {name}}}" if "." in name else nearest(name, [*families.EXAMPLES, *datasets.NAMES])
    raise InputError(f"{name!r} is no built-in problem; {hint}")


def file_problem(path: Path, options: TableOptions, name: str | None = None) -> Problem:
    name = name or Path(path.name.removesuffix(".gz")).stem
    if path.suffix.lower() not in SUFFIXES:
        return Problem(name, datasets.read_dataset(path, options))
    if options != TableOptions():
        raise InputError(f"{path}: is a truth table, which takes none of the options for a table of numbers")
    return Problem(name, read_truth_table(path))

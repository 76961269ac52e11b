"""A finished run as a row of the stored schema."""

import json
import platform
from datetime import datetime
from functools import cache
from typing import Any

import llvmlite.binding
import numba
import numpy as np

from cgpcore import __version__
from cgpcore.compiler.kernel_cache import SOURCE_HASH
from cgpcore.expressions.parsing import parse
from cgpcore.expressions.protected import STORED_FUNCTIONS
from cgpcore.tasks.sampling import KnownFormula
from cgpcore.tasks.task import Task
from cgplab.store.cell import Cell, canonical
from cgplab.store.schema import FORMAT_VERSION


@cache
def _provenance() -> dict[str, Any]:
    versions = {"cgplab": __version__, "cgpcore": SOURCE_HASH, "numba": numba.__version__, "numpy": np.__version__}
    return {
        "versions": canonical(versions | {"python": platform.python_version()}),
        "host": platform.node(),
        "cpu": f"{platform.machine()} {numba.config.CPU_NAME or llvmlite.binding.get_host_cpu_name()}",
        "format_version": FORMAT_VERSION,
    }


def _recovery(task: Task, outcome: dict[str, Any]) -> dict[str, bool]:
    """Whether the run found the true formula, where there is one and the run has a formula too."""
    if not (outcome["expression"] and isinstance(task, KnownFormula)):
        return {}
    own = outcome["extra"].get("plugin_functions", ())
    built_in = {name: function for name, function in STORED_FUNCTIONS.items() if name not in own}
    found = parse(outcome["expression"], len(task.features), built_in)
    is_computable = all(function.numpy for function in found.functions())
    return {"recovered": task.is_recovered_by(found)} if is_computable else {}


def record_of(cell: Cell, seed: int, task: Task, outcome: dict[str, Any], started: datetime) -> dict[str, Any]:
    extra = outcome["extra"] | _recovery(task, outcome)
    return {
        "run_id": cell.run_ids([seed])[0],
        "problem": cell.problem,
        "label": cell.label,
        "problem_hash": cell.problem_hash,
        "kind": cell.kind,
        "params": canonical(cell.params),
        "budget": canonical(cell.budget),
        "seed": seed,
        **outcome,
        "extra": json.dumps(extra),
        "started": started,
        **_provenance(),
    }

"""The algorithm and the settings that `fit` chooses for a task."""

from typing import Any

from cgpcore.boolean.gates import GATES
from cgpcore.boolean.semantic import MAX_NODES_TIMES_ROWS
from cgpcore.catalogue import BUILT_IN
from cgpcore.search import Kind
from cgpcore.settings import Settings
from cgpcore.tasks import Task, TruthTable

FOR_TABLES = ("cgp-anneal", {"constants": True, "optimize_constants": True, "constant_range": [-3, 3]})
FOR_TRUTH_TABLES = ("es", {"functions": list(GATES), "mutation": "semantic", "minimize": True})

_QUICK_NODES_TIMES_ROWS = 2**25


def _nodes(table: TruthTable) -> int:
    """A hard table needs many spare nodes to choose from, but they slow each step and make for a larger circuit."""
    inputs, outputs, rows = len(table.input_names), len(table.output_names), 64 * len(table.inputs)
    needed = max(150, 10 * (inputs + outputs))
    wanted = min(table.bits**2 // 2000, _QUICK_NODES_TIMES_ROWS // rows, 3000)
    return min(max(needed, wanted), MAX_NODES_TIMES_ROWS // rows)


def choose(task: Task, given: Settings) -> tuple[Kind, dict[str, Any]]:
    """The kind, and those of its settings that are not left at their defaults."""
    if isinstance(task, TruthTable):
        name, settings = FOR_TRUTH_TABLES
        given = {"nodes": _nodes(task), **given}
    else:
        name, settings = FOR_TABLES
    return BUILT_IN.kinds[name, task.family], {**settings, **given}

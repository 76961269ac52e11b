"""What the benchmarks share: runs in this process, and a verdict beside each target."""

import csv
from pathlib import Path

from cgpcore.catalogue import BUILT_IN
from cgpcore.runs.run import Budget, Run
from cgpcore.runs.settings import resolve

PAPER_FUNCTIONS = ["add", "sub", "mul", "div", "min", "max", "exp", "pow", "log", "sin", "cos"]
DATA_SETS = ("boston", "yacht", "tower")


def start(task, kind, seed, budget, **settings):
    kind = BUILT_IN.kinds[kind, task.family]
    return Run(kind.start(task, resolve(kind.settings(BUILT_IN), settings)[0], seed, BUILT_IN), Budget(**budget))


def finish(task, kind, seed, budget, **settings):
    run = start(task, kind, seed, budget, **settings)
    run.advance()
    return run.outcome()


def verdict(met):
    return "met" if met else "MISSED"


def table1():
    """Each row of the Equidistant-Reorder paper's Table 1, with the C baseline's results, and its settings."""
    with (Path(__file__).parents[1] / "tests" / "reference" / "boolean_table1.csv").open() as file:
        for row in csv.DictReader(file):
            rate = {"rate": float(row["rate"])} if row["rate"] else {}
            yield row, {"nodes": int(row["nodes"]), "reorder": row["reorder"], "mutation": row["mutation"], **rate}

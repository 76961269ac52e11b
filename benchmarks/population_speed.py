"""Evaluations a second of `ga` against textbook_cgp.c, and of `nsga2` and `map-elites` against `ga`, with 700 nodes.

Times are the processor's, so that other programs disturb them less. It needs a C compiler.
"""

import argparse
import json
import subprocess
import tempfile
import time
from pathlib import Path

from bench import start, verdict
from cgpcore.catalogue import BUILT_IN
from cgplab.problems.problem import built_in_problem

NODES, CHILDREN_IN_C = 700, 4


def rate(task, kind, evaluations, **settings):
    """Over three seeds, after a short run that compiles."""
    start(task, kind, 0, {"evaluations": 200}, nodes=NODES, **settings).advance()
    runs = [start(task, kind, seed, {"evaluations": evaluations}, nodes=NODES, **settings) for seed in range(3)]
    before = time.process_time()
    for run in runs:
        run.advance()
    return sum(run.search.counts["evaluations"] for run in runs) / (time.process_time() - before)


def rate_in_c():
    with tempfile.TemporaryDirectory() as folder:
        program, source = f"{folder}/textbook_cgp", Path(__file__).with_name("textbook_cgp.c")
        subprocess.run(["cc", "-O3", "-march=native", source, "-o", program, "-lm"], check=True)
        printed = subprocess.check_output([program, "multiply", "none", "0", str(NODES), "2"])
    return CHILDREN_IN_C * json.loads(printed)["iterations_per_second"]


def show(name, ours, theirs, target):
    print(
        f"{name}: {ours:,.0f} against {theirs:,.0f}, {ours / theirs:.2f}×, {verdict(ours >= target * theirs)}",
        flush=True,
    )


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("problems", nargs="*", default=["multiply3", "yacht", "add4", "boston"])
parser.add_argument("--evaluations", type=int, default=300_000)
arguments = parser.parse_args()
for name in arguments.problems:
    task, budget = built_in_problem(name).task, arguments.evaluations
    if name == "multiply3":
        in_c = rate_in_c()
        for crossover in BUILT_IN.crossovers:
            ours = rate(task, "ga", budget, crossover=crossover)
            show(f"{name}, ga with crossover {crossover}, against C", ours, in_c, 1 if crossover == "none" else 0.6)
    of_ga, nodes = rate(task, "ga", budget), 100 if task.family == "boolean" else 20
    grid = {"active_nodes": [0, nodes, 20], "depth": [0, 12, 12]}
    show(f"{name}, nsga2 against ga", rate(task, "nsga2", budget), of_ga, 0.5)
    show(f"{name}, map-elites against ga", rate(task, "map-elites", budget, descriptors=grid), of_ga, 0.5)

"""CGP-GOMEA's evaluations a second on the paper's tables against another checkout's, and whether the results agree."""

import argparse
import json
import subprocess
import sys
from pathlib import Path

from bench import DATA_SETS, verdict

RUNS = """
import json, sys, time
from bench import PAPER_FUNCTIONS, finish
from cgplab.problems.problem import built_in_problem

task, budget = built_in_problem(sys.argv[1]).task, {"evaluations": int(sys.argv[2])}
finish(task, "cgp-gomea", 0, {"evaluations": 2000}, functions=PAPER_FUNCTIONS)
before = time.process_time()
runs = [finish(task, "cgp-gomea", seed, budget, functions=PAPER_FUNCTIONS) for seed in range(int(sys.argv[3]))]
rate = sum(run["evaluations"] for run in runs) / (time.process_time() - before)
print(json.dumps([rate, [[run["expression"], run["evaluations"]] for run in runs]]))
"""

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("checkout", type=Path, help="a checkout that is installed in its own .venv")
parser.add_argument("problems", nargs="*", default=DATA_SETS)
parser.add_argument("--evaluations", default="10000000")
parser.add_argument("--seeds", default="3")
arguments = parser.parse_args()
sides = (
    (sys.executable, Path(__file__).parent),
    (arguments.checkout / ".venv/bin/python", arguments.checkout / "benchmarks"),
)
for name in arguments.problems:
    (ours, our_results), (theirs, their_results) = (
        json.loads(
            subprocess.check_output([python, "-c", RUNS, name, arguments.evaluations, arguments.seeds], cwd=folder)
        )
        for python, folder in sides
    )
    results = "the same results" if our_results == their_results else "OTHER RESULTS"
    print(
        f"{name}: {ours:,.0f} against {theirs:,.0f}, {ours / theirs:.2f}×, {verdict(ours >= 1.5 * theirs)}; {results}"
    )

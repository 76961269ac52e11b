"""Iterations a second on Multiply, as a ratio to textbook_cgp.c in the same run. Needs a C compiler."""

import json
import subprocess
import tempfile
from pathlib import Path

from bench import finish
from cgplab.problems.problem import built_in_problem

CASES = [  # reorder, rate (0 for Single), nodes
    ("none", 0, 700),
    ("equidistant", 0, 700),
    ("original", 0, 700),
    ("none", 0.007, 500),
    ("equidistant", 0.012, 700),
    ("original", 0.013, 1000),
]

with tempfile.TemporaryDirectory() as folder:
    baseline, task = f"{folder}/textbook_cgp", built_in_problem("multiply3").task
    subprocess.run(
        ["cc", "-O3", "-march=native", Path(__file__).with_name("textbook_cgp.c"), "-o", baseline, "-lm"], check=True
    )
    for reorder, rate, nodes in CASES:
        printed = subprocess.check_output([baseline, "multiply", reorder, str(rate), str(nodes), "2"])
        theirs = json.loads(printed)["iterations_per_second"]
        settings = {"reorder": reorder, "nodes": nodes} | ({"mutation": "point", "rate": rate} if rate else {})
        runs = [finish(task, "es", seed, {"iterations": 10**6}, **settings) for seed in range(3)]
        ours = sum(run["iterations"] for run in runs) / sum(run["seconds"] for run in runs)
        print(f"{settings}: {ours:,.0f} against {theirs:,.0f} a second, {ours / theirs:.1f}×", flush=True)

"""The first run on a machine, as a ratio to an earlier release's: `cold_start.py REVISION`, in a clone.

Each figure is the processor time of a new process with an empty kernel cache, imports included.
"""

import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

ROOT = Path(__file__).parents[1]
ES = """
from bench import finish
from cgplab.problems.problem import built_in_problem
finish(built_in_problem("{}").task, "es", 0, {{"evaluations": 1000}})
"""
CASES = {
    "es on a circuit": ["-c", ES.format("multiply3")],
    "es on a formula": ["-c", ES.format("quartic-reuse")],
    "fit on a table": ["-m", "cgplab", "fit", "noisy.csv", "--seconds", "0.5", "--workers", "1"],
    "fit on a truth table": ["-m", "cgplab", "fit", "adder.pla", "--seconds", "0.5", "--workers", "1"],
}


def seconds(source, arguments, folder):
    path = os.pathsep.join(str(source / part) for part in ("platform", "workers", "benchmarks"))
    with tempfile.TemporaryDirectory() as cache:
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        variables = os.environ | {"PYTHONPATH": path, "XDG_CACHE_HOME": cache}
        subprocess.run([sys.executable, *arguments], cwd=folder, env=variables, check=True, capture_output=True)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


with tempfile.TemporaryDirectory() as name:
    folder = Path(name)
    archive = subprocess.check_output(["git", "archive", sys.argv[1]], cwd=ROOT)
    subprocess.run(["tar", "-x"], input=archive, cwd=folder, check=True)
    np.savetxt(folder / "noisy.csv", np.random.default_rng(0).uniform(1, 2, (200, 4)), delimiter=",")
    sums = (f"{row:06b} {row % 8 + row // 8:04b}" for row in range(64))
    (folder / "adder.pla").write_text("\n".join([".i 6", ".o 4", *sums]))
    for case, arguments in CASES.items():
        ours, theirs = (seconds(source, arguments, folder) for source in (ROOT, folder))
        ratio = ours / theirs
        print(f"{case}: {ours:.1f} against {theirs:.1f} s, {ratio:.2f}")

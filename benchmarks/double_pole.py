"""Recurrent networks on the double pole without velocities: the seeds solved, and the rate beside CGP-Library's.

The settings are those of configs/poles.yaml. Times are of the processor, and leave out compiling. CGP-Library gets the
same nodes, arity, functions, weights and chance of recurrence, and keeps its own (1+4) strategy and mutation.
"""

import argparse
import json
import runpy
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import yaml

from bench import start, verdict
from cgpcore.catalogue import BUILT_IN
from cgpcore.runs.settings import resolve
from cgpcore.tasks.custom import FAMILIES, CustomTask

CONFIGS = Path(__file__).parents[1] / "configs"

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--seeds", type=int, default=10)
parser.add_argument("--seconds", type=float, default=60)
parser.add_argument("--tilt", type=float, default=4.5, help="the long pole's first angle; CGP-Library's is always 4.5")
parser.add_argument("--set", type=yaml.safe_load, default={}, help="other settings, as in '{kind: es, nodes: 20}'")
parser.add_argument("--library", type=Path, help="a clone of AndrewJamesTurner/CGP-Library; needs a C compiler")
arguments = parser.parse_args()

[definition] = runpy.run_path(str(CONFIGS / "poles.py"))["double_pole"].parts
task = CustomTask(lambda: definition, FAMILIES["real"], {"steps": 100_000, "tilt": arguments.tilt}, None)
settings = yaml.safe_load((CONFIGS / "poles.yaml").read_text())["algorithms"][0] | arguments.set
kind = settings.pop("kind")


def our_run(seed, seconds):
    run = start(task, kind, seed, {}, **settings)
    before = time.process_time()
    while time.process_time() - before < seconds and not run.advance(0.02):
        pass
    return run.outcome() | {"seconds": time.process_time() - before}


def summary(name, runs):
    solved, seconds = [run for run in runs if run["solved"]], sum(run["seconds"] for run in runs)
    rate = sum(run["evaluations"] for run in runs) / seconds
    print(f"{name}: {len(solved)} of {len(runs)} solved, {rate:,.0f} evaluations a second", flush=True)
    if solved:
        evaluations, times = ([run[key] for run in solved] for key in ("evaluations", "seconds"))
        medians = f"{np.median(evaluations):,.0f} evaluations and {np.median(times):.2f} s"
        print(f"  in a median of {medians}, and {max(times):.2f} s at most")
    return len(solved) / len(runs), rate


def their_runs(folder):
    program, source = f"{folder}/double_pole", arguments.library / "src"
    files = Path(__file__).with_name("double_pole.c"), source / "cgp.c"
    subprocess.run(["cc", "-O3", "-march=native", "-w", f"-I{source}", *files, "-o", program, "-lm"], check=True)
    full = resolve(BUILT_IN.kinds[kind, task.family].settings(BUILT_IN), settings)[0]
    functions = ",".join({"tanh": "tanh", "sigmoid": "sig"}[name] for name in full["functions"])  # It has no ReLU.
    same = arguments.seconds, full["nodes"], full["arity"], full["recurrent"], full["weight_range"][1], functions
    printed = (subprocess.check_output([program, *map(str, (seed, *same))]) for seed in range(arguments.seeds))
    return [json.loads(each.splitlines()[-1]) for each in printed]


our_run(0, 0.1)  # It compiles.
share, ours = summary("cgplab", [our_run(seed, arguments.seconds) for seed in range(arguments.seeds)])
print(f"9 of 10 seeds: {verdict(share >= 0.9)}")
if arguments.library:
    with tempfile.TemporaryDirectory() as folder:
        _, theirs = summary("CGP-Library", their_runs(folder))
    print(f"{ours / theirs:.1f} times its rate: {verdict(ours >= 2 * theirs)}")

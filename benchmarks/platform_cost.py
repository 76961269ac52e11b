"""What the platform adds to the runs, on two workers. Give any of help, quickstart, throughput and busy."""

import json
import os
import sqlite3
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd

import cgplab
from bench import verdict

CGPLAB = Path(sys.executable).with_name("cgplab")


def timed(*arguments, **variables):
    before = time.perf_counter()
    subprocess.run([CGPLAB, *arguments], check=True, capture_output=True, env=os.environ | variables)
    return time.perf_counter() - before


def run(folder, problem, seeds, budget, **settings):
    config = {
        "name": "x",
        "seeds": seeds,
        "budget": budget,
        "problems": [problem],
        "algorithms": [{"kind": "es", **settings}],
    }
    (folder / "x.yaml").write_text(json.dumps(config))
    return timed("run", folder / "x.yaml", "--out", folder, "--workers", "2"), cgplab.load(folder / "x")


def show_help(folder):
    seconds = min(timed("--help") for _ in range(5))
    return f"{seconds:.2f} s; target 0.5: {verdict(seconds < 0.5)}"


def quickstart(folder):
    config = Path(__file__).parents[1] / "configs" / "quickstart.yaml"
    seconds = timed("run", config, "--out", folder, "--workers", "2", XDG_CACHE_HOME=str(folder))
    return f"{seconds:.0f} s, compiling included; target 90: {verdict(seconds < 90)}"


def throughput(folder):
    seconds, runs = run(folder, "parity3", 10_000, {"iterations": 10**6}, nodes=600)
    [(logged,)] = sqlite3.connect(folder / "mlflow.db").execute("select count(*) from runs")
    return (
        f"{len(runs):,} runs in Parquet and {logged:,} in MLflow in {seconds:.0f} s; target 60: {verdict(seconds < 60)}"
    )


def busy(folder):
    _, runs = run(folder, "multiply5", 160, {"seconds": 0.5})
    span = (runs.started + pd.to_timedelta(runs.seconds, "s")).max() - runs.started.min()
    share = runs.seconds.sum() / (2 * span.total_seconds())
    return f"{share:.0%} from the first run's start to the last one's end; target 85%: {verdict(share >= 0.85)}"


CASES = {"help": show_help, "quickstart": quickstart, "throughput": throughput, "busy": busy}
for name in sys.argv[1:] or CASES:
    with tempfile.TemporaryDirectory() as folder:
        print(f"{name}: {CASES[name](Path(folder))}", flush=True)

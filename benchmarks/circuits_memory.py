"""The peak memory of `cgplab fit` on the table of add10, and on a netlist of 100,000 gates."""

import argparse
import json
import os
import random
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

GATES, INPUTS, REACH = 100_000, 500, 300


def write_netlist(path):
    """Random gates over recent signals. Each that nothing reads is an output, so that all count."""
    draw, gates = random.Random(0), []
    for node in range(INPUTS + 1, INPUTS + GATES + 1):
        sources = draw.randrange(node - REACH, node), draw.randrange(1, node - REACH)
        gates.append([2 * node, *(2 * source + draw.randrange(2) for source in sources)])
    outputs = sorted({gate[0] for gate in gates} - {literal & ~1 for gate in gates for literal in gate[1:]})
    lines = [f"aag {INPUTS + GATES} {INPUTS} 0 {len(outputs)} {GATES}", *range(2, 2 * INPUTS + 1, 2), *outputs]
    path.write_text("".join(f"{line}\n" for line in [*lines, *(" ".join(map(str, gate)) for gate in gates)]))


def measure(problem, seconds, model):
    command = [sys.executable, "-m", "cgplab", "fit", problem, "--seconds", seconds, "--workers", 1, "--save", model]
    command += "--max-depth", "none", "--proof-seconds", 0
    started = time.perf_counter()
    _, status, usage = os.wait4(subprocess.Popen([*map(str, command)], stdout=subprocess.DEVNULL).pid, 0)
    if status:
        raise SystemExit(f"The fit of {problem} has failed")
    gigabytes, gates = usage.ru_maxrss / 2**20, json.loads(model.read_text())["active_nodes"]
    print(f"{Path(problem).name}: {gates:,} gates, {time.perf_counter() - started:.0f} s in all, {gigabytes:.2f} GB")


options = argparse.ArgumentParser(description=__doc__)
options.add_argument("--seconds", type=float, default=10)
seconds = options.parse_args().seconds
with TemporaryDirectory() as name:
    write_netlist(Path(name) / "large.aag")
    for i, problem in enumerate(("add10", Path(name) / "large.aag")):
        measure(problem, seconds, Path(name) / f"{i}.json")

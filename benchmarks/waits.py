"""How long users wait for each command and Python call, on a small and a large input, with start-up included.

Each row is timed in a new folder, with compiled kernels at hand. With `--beside`, another installation takes turns with
this one, and the ratio of the two is printed.
"""

import argparse
import json
import os
import resource
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from fnmatch import fnmatch
from pathlib import Path
from statistics import median
from typing import NamedTuple

import numpy as np


class Row(NamedTuple):
    """A step is a `cgplab` command, or Python if it names `cgplab.`."""

    timed: str
    before: tuple[str, ...] = ()
    target: float | None = None


# The step prints its own seconds last, so that the first call is left out.
SECOND_RUN = (
    "import time; cgplab.run('{0}.yaml', 'first'); start = time.perf_counter(); cgplab.run('{0}.yaml', 'second'); "
    "print('seconds', time.perf_counter() - start)"
)
ESTIMATOR = (
    "import numpy as np; rows = np.loadtxt('{}.csv', delimiter=',', skiprows=1); x, y = rows[:, :-1], rows[:, -1]; "
    "cgplab.{}(seconds=1).fit(x, {}).predict(x)"
)
QUICK_START = "run configs/quickstart.yaml"
ROWS = {
    "help": Row("--help"),
    "init": Row("init"),
    "run-small": Row("run small.yaml", target=0.3),
    "run-quickstart": Row(QUICK_START, ("init",), 0.45),
    "run-large": Row("run large.yaml", target=0.6),
    "report-quickstart": Row("report results/quickstart", ("init", QUICK_START), 0.4),
    "report-100-problems": Row("report results/many", ("run many.yaml --mlflow off",), 0.2),
}
for size in ("small", "large"):
    stored, results = (f"run {size}.yaml --mlflow off",), f"results/{size}"
    fit = f"fit {size}.csv --seconds 1"
    fitted = (f"{fit} --save model.json",)
    ROWS |= {
        f"{name}-{size}": row
        for name, row in {
            "run-again": Row(f"run {size}.yaml", (f"run {size}.yaml",)),
            "tune": Row(f"tune tune-{size}.yaml"),
            "status": Row(f"status {results}", stored),
            "report": Row(f"report {results}", stored),
            "sync": Row(f"sync {results}", stored),
            "fit-table": Row(fit),
            "fit-truth-table": Row(f"fit {size}.pla --seconds 1"),
            "fit-netlist": Row(f"fit {size}.blif --seconds 1"),
            "predict": Row(f"predict model.json {size}.csv", fitted),
            "export": Row("export model.json --format python", fitted),
            "merge": Row(f"merge {results} other/{size} --out joined", (*stored, f"{stored[0]} --out other")),
            "bundle": Row(f"bundle {results}", stored),
            "verify": Row(f"verify {size}.zip --seed 0", (*stored, f"bundle {results}")),
            "python-load": Row(f"cgplab.load('{results}')", stored),
            "python-run": Row(f"cgplab.run('{size}.yaml')"),
            "python-second-run": Row(SECOND_RUN.format(size)),
            "python-tune": Row(f"cgplab.tune('tune-{size}.yaml')"),
            "python-report": Row(f"cgplab.report('{results}')", stored),
            "python-regressor": Row(ESTIMATOR.format(size, "CGPRegressor", "y")),
            "python-classifier": Row(ESTIMATOR.format(size, "CGPClassifier", "y > np.median(y)")),
        }.items()
    }


def adder_netlist(bits):
    inputs, outputs = (" ".join(f"{letter}{i}" for letter in names for i in range(bits)) for names in ("ab", "s"))
    lines = [".model adder", f".inputs c0 {inputs}", f".outputs {outputs} c{bits}"]
    for i in range(bits):
        lines += [f".names a{i} b{i} c{i} s{i}", "100 1", "010 1", "001 1", "111 1"]
        lines += [f".names a{i} b{i} c{i} c{i + 1}", "11- 1", "1-1 1", "-11 1"]
    return "\n".join([*lines, ".end\n"])


def write_inputs(folder):
    def config(name, **keys):
        usual = {"budget": {"iterations": 10**6}, "problems": ["parity3"], "algorithms": [{"kind": "es"}]}
        (folder / f"{name}.yaml").write_text(json.dumps({"name": name} | usual | keys))

    rng = np.random.default_rng(0)
    config("small", seeds=2)
    config("large", seeds=10_000, algorithms=[{"kind": "es", "nodes": 600}])
    for size, trials, rows, bits, width in (("small", 3, 100, 2, 4), ("large", 100, 100_000, 6, 256)):
        ranged = [{"kind": "es", "nodes": {"int": [50, 500]}}]
        config(f"tune-{size}", seeds=5, algorithms=ranged, tuning={"trials": trials, "seeds_per_trial": 5, "seed": 0})
        x = rng.uniform(1, 3, (rows, 3))
        y = x[:, 0] * x[:, 1] ** 2 / x[:, 2] + rng.normal(0, 0.05, rows)
        np.savetxt(folder / f"{size}.csv", np.c_[x, y], "%.6g", ",", header="a,b,c,y", comments="")
        sums = [f"{row:0{2 * bits}b} {sum(divmod(row, 2**bits)):0{bits + 1}b}" for row in range(4**bits)]
        (folder / f"{size}.pla").write_text("\n".join([f".i {2 * bits}", f".o {bits + 1}", *sums]))
        (folder / f"{size}.blif").write_text(adder_netlist(width))
    for number, table in enumerate(rng.choice(range(1, 255), 100, replace=False)):
        cubes = [f"{row:03b} {table >> row & 1}" for row in range(8)]
        (folder / f"p{number}.pla").write_text("\n".join([".i 3", ".o 1", *cubes]))
    rivals = [{"label": name, "kind": "es", "reorder": name} for name in ("none", "original", "equidistant")]
    config("many", seeds=10, problems=[{"file": f"p{number}.pla"} for number in range(100)], algorithms=rivals)


def perform(python, step, folder):
    """Its seconds on the clock, and on the processor in those processes that it waited for."""
    arguments = ["-c", f"import cgplab; {step}"] if "cgplab." in step else ["-m", "cgplab", *shlex.split(step)]
    variables = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    start, used = time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    done = subprocess.run([python, "-P", *arguments], cwd=folder, env=variables, capture_output=True, text=True)
    is_unsolved = step.startswith("fit") and done.returncode == 1 and "Traceback" not in done.stderr
    if done.returncode and not is_unsolved:
        sys.exit(f"{step}: {done.stderr}")
    seconds = float(done.stdout.split()[-1]) if "print('seconds'" in step else time.perf_counter() - start
    return seconds, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - used


def measure(row, pythons, inputs, repeats):
    """Each installation's median times. A first round compiles kernels, except for a report, which needs none."""
    times, warm_ups = [[] for _ in pythons], int(not row.timed.startswith("report"))
    with tempfile.TemporaryDirectory() as scratch:
        prepared = [shutil.copytree(inputs, Path(scratch, str(number))) for number in range(len(pythons))]
        for python, folder in zip(pythons, prepared, strict=True):
            for step in row.before:
                perform(python, step, folder)
        for _ in range(warm_ups + repeats):
            for python, folder, own in zip(pythons, prepared, times, strict=True):
                own.append(perform(python, row.timed, copy := shutil.copytree(folder, Path(scratch, "timed"))))
                shutil.rmtree(copy)
    return [[median(column) for column in zip(*own[warm_ups:], strict=True)] for own in times]


def main():
    parser = argparse.ArgumentParser(description=__doc__, epilog=f"The rows are {', '.join(ROWS)}.")
    parser.add_argument("rows", nargs="*", default=["*"], help="names, or patterns such as 'fit-*' (default: all)")
    parser.add_argument("--targets", action="store_true", help="only the rows that have a target")
    parser.add_argument("--beside", type=Path, metavar="CLONE", help="another clone, with its own .venv")
    parser.add_argument("--repeats", type=int, default=1, help="how often each row is timed (default: 1)")
    asked = parser.parse_args()
    names = [name for name in ROWS if any(fnmatch(name, pattern) for pattern in asked.rows)]
    if not (names := [name for name in names if ROWS[name].target or not asked.targets]):
        parser.error("no row has such a name")
    pythons = [sys.executable, *([asked.beside.absolute() / ".venv" / "bin" / "python"] if asked.beside else [])]
    with tempfile.TemporaryDirectory() as inputs:
        write_inputs(Path(inputs))
        for name in names:
            (seconds, processor), *other = measure(ROWS[name], pythons, inputs, asked.repeats)
            line = f"{name:<26}{seconds:7.2f} s ({processor:6.2f} s of processor)"
            for theirs, _ in other:
                line += f" beside {theirs:7.2f} s: {seconds / theirs:.2f}"
                if target := ROWS[name].target:
                    line += f"; target {target}: {'met' if seconds / theirs <= target else 'MISSED'}"
            print(line, flush=True)


if __name__ == "__main__":
    main()

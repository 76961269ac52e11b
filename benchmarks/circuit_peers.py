"""What the benchmarks of circuits share: a fit on one core, ABC as a peer, and ABC's proof of a result."""

import argparse
import re
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from cgpcore.runs.run import Budget
from cgplab.fitting.fit import fit
from cgplab.models.export.formats import Format, exported
from cgplab.models.model import solution_of
from cgplab.problems.problem import file_problem
from cgplab.readers.tables.options import TableOptions


def parser(description, seconds):
    arguments = argparse.ArgumentParser(description=description)
    arguments.add_argument("folder", type=Path)
    arguments.add_argument("--seconds", type=float, default=seconds)
    arguments.add_argument("--seed", type=int, default=0)
    arguments.add_argument("--abc", default="yosys-abc", help="the program, in a version that has `rewire`")
    return arguments


def fitted(path, arguments, **options):
    return fit(file_problem(path, TableOptions()), Budget(arguments.seconds), arguments.seed, workers=1, **options)


def abc(arguments, script):
    return subprocess.run([arguments.abc, "-c", script], capture_output=True, text=True, check=False).stdout


def abc_ands(arguments, script):
    return int(re.search(r"and\s*=\s*(\d+)", abc(arguments, f"{script}; print_stats"))[1])


def is_proved(arguments, record, reading):
    """Whether ABC finds the exported circuit equal to what its command `reading` loads."""
    with TemporaryDirectory() as folder:
        path = Path(folder) / "found.aig"
        path.write_bytes(exported(Format.AIGER, *solution_of(record)))
        return "Networks are equivalent" in abc(arguments, f"{reading}; cec -n {path}")

"""`cgplab-abc`, which Yosys runs in ABC's place: `abc -exe cgplab-abc -liberty cells.lib`, or `-lut 6`.

The real ABC runs Yosys's script first. Its result is the search's start, and stays unless ABC itself proves the new one
equal and measures it as smaller and no slower.
"""

import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from cgplab.errors import InputError, gist
from cgplab.hardware.abc import abc_program, run_abc

SECONDS_VARIABLE, _SECONDS = "CGPLAB_SECONDS", "30"


class _Job(NamedTuple):
    output: Path
    setup: str
    """The commands that load the library and its constraints."""
    options: dict[str, Any]


def _job(script: str) -> _Job:
    commands = [each.strip() for each in re.findall(r'(?:"[^"]*"|[^;\n"])+', script)]

    def arguments(name: str) -> list[list[str]]:
        return [shlex.split(each)[1:] for each in commands if each.startswith(f"{name} ")]

    output, luts = Path(arguments("write_blif")[-1][-1]), arguments("read_lut")
    if arguments("read_lib") or arguments("read_scl"):
        setup = "".join(f"{each}; " for each in commands if each.startswith(("read_lib ", "read_scl ", "read_constr ")))
        library = output.absolute().with_name("cgplab.lib")  # Just the cells that ABC had, however Yosys gave them.
        run_abc(Path.cwd(), f'{setup}write_lib "{library}"', str(library))
        return _Job(output, setup, {"liberty": library})
    if not luts:
        raise InputError("it needs -liberty or -lut")
    sizes = [line.split() for line in Path(luts[0][-1]).read_text().splitlines() if line.strip()]
    if len({area for _, area, *_ in sizes}) > 1:
        raise InputError("it needs LUTs of one cost")
    return _Job(output, "", {"lut": int(sizes[-1][0])})


def _measured(job: _Job, path: Path) -> tuple[float, float]:
    """By ABC, under the flow's own constraints."""
    is_lut = "lut" in job.options
    printed = run_abc(Path.cwd(), f'{job.setup}read_blif "{path}"; {"print_stats" if is_lut else "topo; stime"}')[-1]
    if not (
        found := re.search(r"nd = *(\d+).*lev = *(\d+)" if is_lut else r"Area = *([\d.]+).*Delay = *([\d.]+)", printed)
    ):
        raise InputError("ABC cannot measure the mapping")
    return float(found[1]), float(found[2])


def _searched(job: _Job, delay: float) -> str:
    """The BLIF of a search from ABC's result."""
    from cgpcore.circuits.cells import Technology
    from cgpcore.tasks.netlist import Netlist
    from cgplab.fitting.fit import budget_of, fit
    from cgplab.fitting.parallel import usable_cores
    from cgplab.hardware.liberty import read_library
    from cgplab.hardware.mapped_blif import read_mapped
    from cgplab.models.export.formats import Format, exported
    from cgplab.models.model import solution_of
    from cgplab.problems.problem import Problem

    options, bound = job.options, dict[str, Any]()
    if "lut" in options:
        technology, bound = Technology.of_luts(options["lut"]), {"max_depth": max(1.0, delay)}
    else:
        technology, bound = (
            read_library(options["liberty"]).technology,
            {"max_delay": "start"},
        )
    model = read_mapped(job.output.read_text(), technology)
    task = Netlist(model.circuit.as_circuit(), tuple(model.inputs), tuple(model.outputs))
    start = {"start_mapping": json.dumps(model.circuit.stored(technology)), "proof_seconds": 0.0}
    budget = budget_of(float(os.environ.get(SECONDS_VARIABLE, _SECONDS)), None)
    record = fit(Problem(model.name, task), budget, 0, usable_cores(), **options, **bound, **start)
    return f"{exported(Format.BLIF, *solution_of(record), name=model.name)!s}\n"


def _improve(script: Path) -> str:
    job = _job(script.read_text())
    before = _measured(job, job.output)
    with TemporaryDirectory(dir=job.output.parent) as folder:
        found = Path(folder) / "found.blif"
        found.write_text(_searched(job, before[1]))
        after = _measured(job, found)
        if after[0] >= before[0] or after[1] > before[1]:
            raise InputError("nothing smaller and as fast was found")
        if "Networks are equivalent" not in run_abc(Path.cwd(), f'{job.setup}cec "{job.output}" "{found}"')[-1]:
            raise InputError("ABC has not proved the result")
        found.replace(job.output)
    size, time = ("LUTs", "depth") if "lut" in job.options else ("area", "delay")
    return f"{size} {before[0]:g} -> {after[0]:g}, {time} {before[1]:g} -> {after[1]:g}"


def main() -> int:
    """Yosys shows what is printed here in its log."""
    arguments = sys.argv[1:]
    if not {"-f", "-c"} & set(arguments[:-1]):
        print(
            "cgplab-abc is run by Yosys, as in `abc -exe cgplab-abc -liberty cells.lib` or `-lut 6`.", file=sys.stderr
        )
        return 2
    try:
        if (status := subprocess.call([abc_program(), *arguments])) or "-f" not in arguments[:-1]:
            return status
    except InputError as error:
        print(f"cgplab: {error}", file=sys.stderr)
        return 1
    try:
        print(f"cgplab: {_improve(Path(arguments[arguments.index('-f') + 1]))}")
    except Exception as error:  # No failure may break a flow that ABC alone would have finished.
        print(f"cgplab: ABC's own result is kept: {gist(error)}")
    return 0

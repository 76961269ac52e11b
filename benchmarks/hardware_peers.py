"""What the benchmarks of cells and LUTs share: ABC proves and measures each result, and searches for as long itself."""

import csv
import re
import statistics
import subprocess
from contextlib import suppress
from pathlib import Path

from cgpcore.runs.run import Budget
from cgplab.fitting.fit import fit
from cgplab.hardware.abc import abc_program
from cgplab.models.export.formats import Format, exported
from cgplab.models.model import solution_of
from cgplab.problems.problem import file_problem
from cgplab.readers.tables.options import TableOptions
from circuit_peers import abc
from circuit_peers import parser as circuit_parser

FOR_CELLS = (
    "dch; amap -m -F 20",
    "&get -n; &dch; &nf -R 10000 -C 32; &put",
    "dch; emap -a",
    "&get -n; &dch; &nf; &put",
)
FOR_LUTS = ("dch; if -K 6; mfs2", "dch; if -a -K 6; mfs2; lutpack; mfs2 -a")


def parser(description, seconds):
    options = circuit_parser(description, seconds)
    options.set_defaults(abc=abc_program(), counts_wires=True)
    options.add_argument("--evaluations", type=int, help="a budget for cgplab in place of the seconds")
    options.add_argument("--only", nargs="+", help="the names of the circuits")
    options.add_argument("--no-peer", action="store_true", help="leave out ABC's search at equal time")
    return options


def reference(name):
    with (Path(__file__).parent / "reference" / name).open() as file:
        return {row.pop("name"): {key: int(value) for key, value in row.items()} for row in csv.DictReader(file)}


def as_aiger(verilog, path):
    script = f"read_verilog {verilog}; synth -flatten -noabc -auto-top; aigmap; write_aiger -symbols {path}"
    subprocess.run(["yosys", "-q", "-p", script], check=True)
    return path


def figures(arguments, script, liberty=None):
    """Area and delay in the library, or else LUTs and levels. None if this version of ABC lacks a command."""
    counting = "print_stats" if arguments.counts_wires else "print_stats -c"
    printed = abc(arguments, f"read_lib {liberty}; {script}; topo; stime" if liberty else f"{script}; {counting}")
    found = re.search(r"Area = *([\d.]+).*Delay = *([\d.]+)" if liberty else r"nd = *(\d+).*lev = *(\d+)", printed)
    return found and (float(found[1]), float(found[2]))


def result(arguments, source, aiger, liberty=None, is_exact=True, **options):
    """The figures of a fit, which is left beside the AIGER file."""
    budget = Budget(evaluations=arguments.evaluations) if arguments.evaluations else Budget(arguments.seconds)
    record = fit(file_problem(source, TableOptions()), budget, arguments.seed, liberty=liberty, **options)
    path = aiger.with_suffix(".found.blif")
    path.write_text(exported(Format.BLIF, *solution_of(record)) + "\n")
    library = f"read_lib {liberty}; " if liberty else ""
    order = "-n " if source.suffix == ".blif" else ""  # A published result may have other names.
    if is_exact and "Networks are equivalent" not in abc(arguments, f"{library}read {path}; cec {order}{aiger}"):
        raise SystemExit(f"ABC has not proved the circuit for {source}")
    return figures(arguments, f"read {path}", liberty)


def peer(arguments, aiger, liberty=None, max_delay=float("inf")):
    """ABC's smallest mapping within the bound, or its fastest, after `&deepsyn` and then `rewire`.

    Where `rewire` fails, as it does beyond 58 inputs, `&deepsyn` gets the other half of the time too.
    """
    if arguments.no_peer:
        return float("nan"), float("nan")
    half, deep, wired = (
        max(1, round(arguments.seconds / 2)),
        aiger.with_suffix(".deep.aig"),
        aiger.with_suffix(".wired.aig"),
    )
    abc(arguments, f"read {aiger}; &get -n; &deepsyn -T {half}; &put; write {deep}")
    wired.unlink(missing_ok=True)
    with suppress(subprocess.TimeoutExpired):
        command = [arguments.abc, "-c", f"read {deep}; rewire -T {half}; strash; write {wired}"]
        subprocess.run(command, capture_output=True, timeout=2 * half + 5, check=False)
    if not wired.exists():
        abc(arguments, f"read {deep}; &get -n; &deepsyn -T {half}; &put; write {wired}")
    scripts = (f"read {path}; {each}" for path in (aiger, deep, wired) for each in (FOR_CELLS if liberty else FOR_LUTS))
    found = filter(None, (figures(arguments, script, liberty) for script in scripts))
    return min(found, key=lambda each: (max(each[1], max_delay), each[0]))


def table(rows):
    """Each row is a name, and the size and the time of the reference, of cgplab and of the peer."""
    print("circuit", "reference", "", "cgplab", "", "ABC at equal time", sep="\t")
    ratios = []
    for name, given, *found in rows:
        print(name, *(f"{figure:g}" for pair in (given, *found) for figure in pair), sep="\t", flush=True)
        ratios.append([figure / base for pair in found for figure, base in zip(pair, given, strict=True)])
    print(
        "geometric mean",
        1,
        1,
        *(f"{statistics.geometric_mean(each):.3f}" for each in zip(*ratios, strict=True)),
        sep="\t",
    )

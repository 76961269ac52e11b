"""The commands on a single solution: `fit`, `predict` and `export`. Each imports what it needs when it runs."""

import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cgplab.cli.circuits import Buses, CircuitFileFlags, CircuitFlags, ModuleName
from cgplab.cli.formulas import Entry, FormulaFlags, Length, TableFlags, predict
from cgplab.cli.groups import Plugins, as_flags, naming_flags, with_groups
from cgplab.errors import InputError, say
from cgplab.interrupts import held_interrupts
from cgplab.models.export.formats import Format, exported
from cgplab.readers.circuits.options import CircuitOptions
from cgplab.readers.tables.options import TableOptions

if TYPE_CHECKING:
    from cgplab.problems.problem import Problem

__all__ = ["export", "fit", "predict"]

GOAL_MISSED = 1


def _problem(file: Path, options: TableOptions, circuit: CircuitOptions) -> "Problem":
    from cgplab.problems.problem import built_in_problem, file_problem
    from cgplab.readers.circuits.bit_tables import with_hint

    if file.is_file() or file.suffix:
        try:
            return file_problem(file, options, circuit=circuit)
        except InputError as error:
            raise with_hint(error) from None
    try:
        problem = built_in_problem(str(file))
    except InputError as error:
        raise InputError(f"{file}: is not a file, and {error}") from None
    if circuit != CircuitOptions() or options != TableOptions():
        raise InputError(f"{file}: is a built-in problem, which takes none of the options for a table")
    return problem


@with_groups
@naming_flags
def fit(
    files: Annotated[
        list[Path],
        typer.Argument(
            metavar="FILE...", help="A table, a truth table, a netlist, Verilog files, or a built-in problem's name."
        ),
    ],
    table: TableFlags,
    formula: FormulaFlags,
    circuit: CircuitFlags,
    circuit_file: CircuitFileFlags,
    seconds: Annotated[float | None, typer.Option(help="The time to search; 10 by default.")] = None,
    evaluations: Annotated[
        int | None, typer.Option(min=1, max=10**15, help="A reproducible budget; lifts the default time limit.")
    ] = None,
    start: Annotated[str | None, typer.Option(help="A formula, or the file of a netlist, to start from.")] = None,
    resume: Annotated[Path | None, typer.Option(metavar="MODEL", help="Go on from a saved fit.")] = None,
    seed: Annotated[
        int | None, typer.Option(min=0, max=2**32 - 1, help="Decides the split and the search; 0, or that of MODEL.")
    ] = None,
    workers: Annotated[int | None, typer.Option(min=1, help="The cores to use; all by default.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the run's record.")] = False,
    save: Annotated[Path | None, typer.Option(metavar="MODEL", help="Keep the record for predict and export.")] = None,
) -> None:
    """Find a formula for a table, or a circuit for a truth table or a netlist. Ctrl-C gives the best so far."""
    from cgpcore.compiler.jit import on_compiling
    from cgplab.fitting.fit import budget_of, fit_by, method_for
    from cgplab.fitting.forms import with_defaults_for
    from cgplab.fitting.parallel import usable_cores
    from cgplab.models.kept_options import given_options, with_kept
    from cgplab.models.model import model_file, read_resumable, to_json
    from cgplab.progress import ProgressDisplay
    from cgplab.readers.circuits.bit_tables import hint_for

    budget, destination = budget_of(seconds, evaluations), model_file(save) if save else None
    if start and resume:
        raise InputError("give --start or --resume, not both")
    if save and formula.plot and save.resolve() == formula.plot.resolve():
        raise InputError("--save and --plot name the same file")
    resumed = read_resumable(resume) if resume else None
    options = table.options(), circuit_file.options(files[1:])
    if resumed:
        options = with_kept(options[0], resumed), with_kept(options[1], resumed)
    if files[0].is_file():
        options = with_defaults_for(formula.form, options[0]), options[1]
    if seed is None:
        seed = resumed["seed"] if resumed else 0
    problem = _problem(files[0], *options)
    files_to_start_from = {"start": start, "source_file": files[0] if circuit.lut else None}
    method = method_for(problem, asdict(formula) | asdict(circuit) | files_to_start_from, resumed)
    print(as_flags(method.what_was_read()), end="\n\n", file=sys.stderr if as_json else sys.stdout, flush=True)
    if hint := hint_for(problem.task):
        say(as_flags(hint))
    if resumed and resumed.get("problem_hash") != problem.hash:
        say("The model was fitted to other rows, or under other options, so it is scored anew on these.")
    cores, record = min(workers or sys.maxsize, usable_cores()), None
    with held_interrupts() as interrupt:
        try:
            with ProgressDisplay("fit") as display, on_compiling(display.compiling):
                record = fit_by(method, problem, budget, seed, cores, display, given_options(*options))
            if destination:
                destination.write(f"{to_json(record)}\n".encode())
        finally:  # Neither a closed terminal nor a full disk may lose the result.
            if record:
                print(to_json(record) if as_json else as_flags(method.summary(record)), flush=True)
    if save:
        say(f"Saved {save}")
    method.write_files(record)
    if interrupt.has_come:
        say("Interrupted; this is the best so far." + (f" Go on with --resume {save}" if save else ""))
        raise KeyboardInterrupt
    if method.has_missed_its_goal(record):
        raise typer.Exit(GOAL_MISSED)


def export(
    source: Annotated[Path, typer.Argument(metavar="results/NAME|MODEL", help="Results, or a file from `fit --save`.")],
    run_id: Annotated[str | None, typer.Argument(help="With results/NAME: a run's id, or enough of its start.")] = None,
    form: Annotated[
        Format, typer.Option("--format", case_sensitive=False, help="verilog, blif, aiger and aag are for circuits.")
    ] = Format.PYTHON,
    length: Length = None,
    entry: Entry = None,
    plugin: Plugins = None,
    name: ModuleName = None,
    buses: Buses = False,
) -> None:
    """Print a solution as code, LaTeX, a graph or a netlist."""
    from cgplab.models.model import read_model, read_run

    if source.is_dir() and run_id is None:
        raise InputError(f"{source}: is a folder; give a RUN_ID after it")
    if source.is_file() and run_id is not None:
        raise InputError(f"{source}: is a file, and a model takes no RUN_ID")
    choice = length, plugin or [], entry
    solution = read_model(source, *choice) if run_id is None else read_run(source, run_id, *choice)
    result = exported(form, *solution, name=name, buses=buses)
    if isinstance(result, str):
        print(result)
    elif form == Format.AIGER and sys.stdout.isatty():
        raise InputError("aiger is a binary format; send it to a file with > NAME.aig, or take --format aag")
    else:
        sys.stdout.buffer.write(result)

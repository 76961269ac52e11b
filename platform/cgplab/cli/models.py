"""The commands on a single solution: `fit`, `predict` and `export`. Each imports what it needs when it runs."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from cgplab.errors import InputError, say
from cgplab.export.formats import Format, exported
from cgplab.problems.table_options import TableOptions


def _of_table(help_text: str, *names: str) -> Any:
    return typer.Option(*names, help=help_text, rich_help_panel="The table", show_default=False)


Separator = Annotated[str | None, _of_table("One character, tab or space, where it is not found by itself.")]
Decimal = Annotated[str | None, _of_table("The decimal mark: . or ,")]
Header = Annotated[bool | None, _of_table("Whether the first row holds the names.", "--header/--no-header")]
Sheet = Annotated[str | None, _of_table("The sheet of a workbook.")]


def _check_destination(model: Path, *sources: Path | None) -> None:
    """Before the search, whose result would otherwise be lost."""
    if model.is_dir():
        raise InputError(f"--save: {model} is a folder; give a file's name")
    if any(source and source.resolve() == model.resolve() for source in sources):
        raise InputError(f"--save: {model} is the data; give another name")


def fit(
    file: Annotated[Path, typer.Argument(help="A table of numbers, or a truth table (.pla, .plu or .tt).")],
    target: Annotated[str | None, _of_table("The column to predict; by default `target`, else the last.")] = None,
    drop: Annotated[list[str] | None, _of_table("A column to leave out; may be repeated.")] = None,
    test_fraction: Annotated[float | None, _of_table("The share of the rows to test on; 0.25 by default.")] = None,
    test_file: Annotated[Path | None, _of_table("Rows to test on, in place of a share.")] = None,
    separator: Separator = None,
    decimal: Decimal = None,
    header: Header = None,
    sheet: Sheet = None,
    seconds: Annotated[float | None, typer.Option(help="The time to search; 10 by default.")] = None,
    evaluations: Annotated[
        int | None, typer.Option(min=1, max=10**15, help="A reproducible budget; lifts the default time limit.")
    ] = None,
    max_length: Annotated[int | None, typer.Option(help="The most symbols in a formula; 32 by default.")] = None,
    seed: Annotated[int, typer.Option(min=0, max=2**32 - 1, help="Decides the split and the search.")] = 0,
    workers: Annotated[int | None, typer.Option(min=1, help="The cores to use; all by default.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the run's record.")] = False,
    save: Annotated[Path | None, typer.Option(metavar="MODEL", help="Keep the record for predict and export.")] = None,
) -> None:
    """Find a formula for a table, or a circuit for a truth table."""
    from cgplab.fitting import fit as fitting
    from cgplab.fitting.model import to_json
    from cgplab.fitting.parallel import usable_cores
    from cgplab.fitting.summary import summary, what_was_read
    from cgplab.problems.problem import file_problem
    from cgplab.store.files import write_atomically

    budget = fitting.budget_of(seconds, evaluations)
    if save:
        _check_destination(save, file, test_file)
    options = TableOptions(target, tuple(drop or ()), test_fraction, test_file, separator, decimal, header, sheet)
    problem = file_problem(file, options)
    print(what_was_read(problem.task), end="\n\n", file=sys.stderr if as_json else sys.stdout, flush=True)
    record = fitting.fit(problem, budget, seed, min(workers or sys.maxsize, usable_cores()), max_length)
    print(to_json(record) if as_json else summary(record, problem.task), flush=True)
    if save:
        write_atomically(save, f"{to_json(record)}\n".encode())
        say(f"Saved {save}")


def predict(
    model: Annotated[Path, typer.Argument(help="A file from `fit --save`.")],
    file: Annotated[Path, typer.Argument(help="A table with the formula's columns, in any order.")],
    separator: Separator = None,
    decimal: Decimal = None,
    header: Header = None,
    sheet: Sheet = None,
) -> None:
    """Apply a saved formula to new rows, and print the results as CSV."""
    import numpy as np

    from cgplab.fitting import predicting
    from cgplab.fitting.model import read_model

    options = TableOptions(separator=separator, decimal=decimal, header=header, sheet=sheet)
    results = predicting.predict(read_model(model), file, options)
    print("prediction", "\n".join(map(repr, results.tolist())), sep="\n")
    say(f"{np.count_nonzero(~np.isfinite(results)):,} of {len(results):,} results are not finite")


def export(
    source: Annotated[Path, typer.Argument(metavar="results/NAME|MODEL", help="Results, or a file from `fit --save`.")],
    run_id: Annotated[str | None, typer.Argument(help="With results/NAME: a run's id, or enough of its start.")] = None,
    form: Annotated[
        Format, typer.Option("--format", case_sensitive=False, help="verilog and blif are for circuits.")
    ] = Format.PYTHON,
) -> None:
    """Print a solution as code, LaTeX, a graph or a netlist."""
    from cgplab.fitting.model import read_model, read_run

    if source.is_dir() and run_id is None:
        raise InputError(f"{source}: is a folder; give a RUN_ID after it")
    if source.is_file() and run_id is not None:
        raise InputError(f"{source}: is a file, and a model takes no RUN_ID")
    print(exported(form, *(read_model(source) if run_id is None else read_run(source, run_id))))

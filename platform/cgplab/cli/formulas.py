"""The options for tables and formulas, and the command `predict`."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

from cgplab.cli.groups import Plugins, with_groups
from cgplab.errors import InputError, say
from cgplab.readers.tables.options import TableOptions


def _of_table(help_text: str, *names: str) -> Any:
    return typer.Option(*names, help=help_text, rich_help_panel="The table", show_default=False)


def _of_formulas(help_text: str, *names: str) -> Any:
    return typer.Option(*names, help=help_text, rich_help_panel="Formulas", show_default=False)


Length = Annotated[int | None, typer.Option(min=1, help="Take the front's best formula of at most this length.")]
Entry = Annotated[int | None, typer.Option(min=0, help="Take this entry of the front, counted from 0.")]


@dataclass(frozen=True)
class LayoutFlags:
    """How a table is written."""

    separator: Annotated[str | None, _of_table("One character, tab or space, where it is not found by itself.")] = None
    decimal: Annotated[str | None, _of_table("The decimal mark: . or ,")] = None
    header: Annotated[bool | None, _of_table("Whether the first row holds the names.", "--header/--no-header")] = None
    sheet: Annotated[str | None, _of_table("The sheet of a workbook.")] = None
    missing: Annotated[list[str] | None, _of_table("The codes for a missing value, as in -999,n.d., or none.")] = None

    def options(self) -> TableOptions:
        given = {name: value for name, value in asdict(self).items() if value not in (None, [])}
        given |= {name: tuple(value) for name, value in given.items() if isinstance(value, list)}
        return TableOptions(**given)


@dataclass(frozen=True)
class TableFlags(LayoutFlags):
    """What `fit` takes from a table."""

    target: Annotated[list[str] | None, _of_table("The columns to predict; by default `target`, else the last.")] = None
    features: Annotated[list[str] | None, _of_table("The only columns to use, as in a,b.")] = None
    drop: Annotated[list[str] | None, _of_table("Columns to leave out, as in a,b.")] = None
    classify: Annotated[bool, _of_table("The target's numbers are classes.", "--classify")] = False
    weights: Annotated[str | None, _of_table("A column that says how much each row counts.")] = None
    sigma: Annotated[str | None, _of_table("A column with the standard deviation of each row's target.")] = None
    group: Annotated[str | None, _of_table("A column of groups, which share a form and have their own constants.")] = (
        None
    )
    time: Annotated[str | None, _of_table("The column of times. The formulas are then the targets' rates.")] = None
    units: Annotated[str | None, _of_table("As in 'r=m,F=kg*m/s^2', or header. The formula will obey them.")] = None
    test_fraction: Annotated[float | None, _of_table("The share of the rows to test on; 0.25 by default.")] = None
    test_file: Annotated[Path | None, _of_table("Rows to test on, in place of a share.")] = None


@dataclass(frozen=True)
class FormulaFlags:
    """The options of `fit` that `Formulas` gets. None stands for one that was not given."""

    form: Annotated[str | None, _of_formulas("A formula to fit, as in 'A*exp(-t/tau)'; ? is a part to find.")] = None
    guess: Annotated[list[str] | None, _of_formulas("Values of its constants to start from, as in mu=530.")] = None
    bounds: Annotated[list[str] | None, _of_formulas("Limits of its constants, as in s=0:,A=0:10.")] = None
    max_length: Annotated[int | None, _of_formulas("The most symbols in a formula; 50 by default.")] = None
    functions: Annotated[str | None, _of_formulas("The operators, as in add,mul,tanh; 17 by default.")] = None
    intercept: Annotated[bool | None, _of_formulas("Allow a constant term.", "--intercept/--no-intercept")] = None
    loss: Annotated[str | None, _of_formulas("squared, absolute, relative or log; by default auto.")] = None
    select: Annotated[str | None, _of_formulas("simplest (the default) that the data supports, or accuracy.")] = None
    plot: Annotated[Path | None, _of_formulas("Draw the front, the fit and the residuals: .png, .svg or .pdf.")] = None


@with_groups
def predict(
    model: Annotated[Path, typer.Argument(help="A file from `fit --save`.")],
    file: Annotated[Path, typer.Argument(help="A table with the formula's columns, in any order.")],
    layout: LayoutFlags,
    length: Length = None,
    entry: Entry = None,
    interval: Annotated[
        float | None, typer.Option(help="Add the ends of this prediction interval, as in 0.95.")
    ] = None,
    plugin: Plugins = None,
) -> None:
    """Apply a saved formula to new rows, and print the results as CSV."""
    from cgplab.models import predicting
    from cgplab.models.model import read_model

    if interval is not None and (length, entry) != (None, None):
        raise InputError("--interval: only the selected formula has errors, so leave out --length and --entry")
    solution = read_model(model, length, plugin or [], entry)
    notes: list[str] = []
    values = predicting.predict(solution, file, layout.options(), notes.append, interval)
    print(predicting.as_csv(solution, values), end="", flush=True)
    for note in notes:
        say(note)

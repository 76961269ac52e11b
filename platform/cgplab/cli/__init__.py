"""The command line. Commands import what they need when they run, so that `--help` answers at once."""

import sys
from typing import Annotated

import typer

from cgpcore import __version__
from cgplab.cli import experiments, models, sharing
from cgplab.errors import InputError, say
from cgplab.interrupts import treat_all_as_ctrl_c

BAD_INPUT, INTERRUPTED = 2, 130

app = typer.Typer(
    help="Cartesian Genetic Programming experiments, formulas from tables and circuits from truth tables.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)

for command in (
    *(experiments.init, experiments.run, experiments.tune, experiments.status, experiments.report),
    *(experiments.ui, experiments.sync, models.fit, models.predict, models.export),
    *(sharing.merge, sharing.bundle, sharing.verify),
):
    app.command()(command)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"cgplab {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", help="Show the version.", callback=_show_version)] = False,
) -> None:
    treat_all_as_ctrl_c()


def main() -> None:
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        app(prog_name="cgplab")
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
    except (InputError, OSError) as error:
        say(f"error: {error}")
        sys.exit(BAD_INPUT)

"""The commands on models without the frame around them, so that a test gets their errors as exceptions."""

import typer

from cgplab.cli import models

APP = typer.Typer()
for command in (models.fit, models.predict, models.export):
    APP.command()(command)

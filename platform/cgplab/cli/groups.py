"""Options that commands share. Those that belong together are declared once, as a dataclass."""

import dataclasses
import functools
import inspect
import re
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from cgplab.errors import InputError
from cgplab.readers.circuits.options import CircuitOptions
from cgplab.readers.tables.options import TableOptions

Plugins = Annotated[
    list[Path] | None, typer.Option(metavar="FILE", help="A plug-in with the formula's functions; may be repeated.")
]

_KEYS = "|".join(
    [
        *(field.name for group in (TableOptions, CircuitOptions) for field in dataclasses.fields(group)),
        *("form", "guess", "bounds"),
        *("liberty", "dont_use", "max_delay", "lut"),
        *("functions", "loss", "max_length", "max_depth", "max_error", "mean_error", "max_relative_error"),
    ]
)
_KEY_OR_QUOTED_NAME = re.compile(rf"(?<!\w)'[^'\n]*'|`({_KEYS})`|^({_KEYS})(?=: )")
_HEADER_FLAGS = {"true or false": "--header or --no-header", "true": "--header", "false": "--no-header"}


def as_flags(message: str) -> str:
    """Readers name an option as a config does: in backticks, or before a colon at the start. Here it is a flag."""

    def flag(found: re.Match[str]) -> str:
        key = found[1] or found[2]
        return f"--{key.replace('_', '-')}" if key else found[0]

    for value, flags in _HEADER_FLAGS.items():
        message = message.replace(f"`header` as {value}", flags)
    return _KEY_OR_QUOTED_NAME.sub(flag, message)


def naming_flags(command: Callable[..., None]) -> Callable[..., None]:
    """For a command whose options are keys in a config."""

    @functools.wraps(command)
    def reworded(**given: Any) -> None:
        try:
            command(**given)
        except InputError as error:
            raise InputError(as_flags(str(error))) from None

    return reworded


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Where a parameter is a dataclass, offer its fields as options and hand the command an instance."""
    declared = inspect.signature(command).parameters
    groups = {
        name: parameter.annotation
        for name, parameter in declared.items()
        if isinstance(parameter.annotation, type) and dataclasses.is_dataclass(parameter.annotation)
    }
    parameters = [
        parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY)
        for name, own in declared.items()
        for parameter in (inspect.signature(groups[name]).parameters.values() if name in groups else [own])
    ]

    @functools.wraps(command)
    def flat(**given: Any) -> None:
        for name, group in groups.items():
            given[name] = group(**{field.name: given.pop(field.name) for field in dataclasses.fields(group)})
        command(**given)

    flat.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    flat.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return flat

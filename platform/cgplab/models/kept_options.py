"""The options with which a fit read its file. A model keeps them in `extra.options`, and resuming applies them."""

from collections.abc import Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

from cgplab.errors import InputError
from cgplab.readers.circuits.options import CircuitOptions
from cgplab.readers.tables.options import TableOptions

Options = TypeVar("Options", TableOptions, CircuitOptions)

_ALTERNATIVES = ({"test_fraction", "test_file"}, {"weights", "sigma"}, {"features", "drop"})


def given_options(*groups: TableOptions | CircuitOptions) -> dict[str, Any]:
    """Those that are not at their defaults, as plain data."""
    values = ((field, getattr(group, field.name)) for group in groups for field in fields(group))
    return {
        field.name: str(value.absolute()) if isinstance(value, Path) else value
        for field, value in values
        if value != field.default
    }


def with_kept(options: Options, model: Mapping[str, Any]) -> Options:
    """An option that is given now takes the place of the model's, and of its alternative."""
    given = given_options(options)
    replaced = {name for pair in _ALTERNATIVES if pair & given.keys() for name in pair}
    try:
        kept = {name: value for name, value in model["extra"].get("options", {}).items() if name not in replaced}
        return TypeAdapter(type(options)).validate_python(kept | given) if kept else options
    except (ValidationError, AttributeError):
        raise InputError("--resume: the model's options are damaged") from None

"""The formats of `cgplab export`."""

from collections.abc import Mapping, Sequence
from enum import StrEnum
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, Any

from cgplab.errors import InputError

if TYPE_CHECKING:
    from cgpcore.expressions.expression import Expression


class Format(StrEnum):
    PYTHON = "python"
    SYMPY = "sympy"
    LATEX = "latex"
    DOT = "dot"
    C = "c"
    VERILOG = "verilog"
    BLIF = "blif"
    AIGER = "aiger"
    AAG = "aag"


# By name, so that listing the formats imports neither NumPy nor SymPy.
_WRITERS = {
    Format.PYTHON: ("numeric", "python"),
    Format.SYMPY: ("symbolic", "sympy_text"),
    Format.LATEX: ("latex", "latex"),
    Format.DOT: ("graph", "dot"),
    Format.C: ("c_code", "c_code"),
    Format.VERILOG: ("netlists", "verilog"),
    Format.BLIF: ("netlists", "blif"),
    Format.AIGER: ("aiger", "aiger"),
    Format.AAG: ("aiger", "aiger"),
}
_LOGIC_ALONE = "This is the logic between the registers: it reads their states, and gives their next values."
_COMMENT_SIGNS = {Format.LATEX: "%", Format.DOT: "//", Format.C: "//", Format.VERILOG: "//"}


def _digits(extra: Mapping[str, Any]) -> int:
    """Those that the stored score needs. Where no search has counted them, a constant keeps all."""
    return digits if isinstance(digits := extra.get("digits"), int) and 0 < digits < 17 else 17


def exported(
    form: Format,
    expression: "Expression",
    features: Sequence[str],
    outputs: Sequence[str] = (),
    extra: Mapping[str, Any] | None = None,
    caveat: str | None = None,
    *,
    name: str | None = None,
    buses: bool = False,
) -> str | bytes:
    """Text, but bytes for the two forms of AIGER. The caveat becomes a comment."""
    if name is not None and form not in (Format.VERILOG, Format.BLIF):
        raise InputError("--name: is for verilog and blif")
    if buses and form != Format.VERILOG:
        raise InputError("--buses: is for verilog")
    if extra and "form" in extra:
        with_names = import_module("cgplab.models.export.forms").written
        if text := with_names(form, expression, extra, _digits(extra)):
            return str(text)
    file, function = _WRITERS[form]
    mapping = [extra["mapping"]] if extra and "mapping" in extra and file == "netlists" else []
    file = "mapped" if mapping else file
    digits = _digits(extra) if form in (Format.LATEX, Format.DOT) and extra is not None else None
    if form == Format.LATEX and "digits" in (extra or {}):
        expression = import_module("cgplab.models.export.exact").with_exact_constants(expression)
    registers = stored if isinstance(stored := (extra or {}).get("registers"), dict) else None
    if expression.delays() and file in ("netlists", "aiger"):
        as_registers = import_module("cgplab.models.export.delays").as_registers
        expression, features, outputs, registers = as_registers(expression, features, outputs)
    write = partial(getattr(import_module(f"cgplab.models.export.{file}"), function), expression, features, outputs)
    if form in (Format.AIGER, Format.AAG):
        return bytes(write(caveat, form == Format.AIGER, registers))
    module = stored if isinstance(stored := (extra or {}).get("module"), dict) else {}
    more = {Format.VERILOG: (module, name, buses, registers), Format.BLIF: (module, name, registers)}
    text = write(*more.get(form, (digits,) if digits else ()), *mapping)
    if registers and form not in more:
        caveat = f"{caveat or ''} {_LOGIC_ALONE}".strip()
    if caveat and form == Format.SYMPY and "\n" not in text:  # sympify joins the lines of its text.
        return f"{text}  # {caveat}"
    return f"{_COMMENT_SIGNS.get(form, '#')} {caveat}\n{text}" if caveat else str(text)

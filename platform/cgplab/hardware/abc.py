"""Finding ABC, and running it within limits of memory and time."""

import shutil
from importlib.util import find_spec
from pathlib import Path

from cgplab.errors import InputError
from cgplab.processes import exit_text, run_program
from cgplab.readers.circuits.yosys import LONGEST_SECONDS, MOST_MEMORY

_NAMES = ("yosys-abc", "berkeley-abc", "abc")


def abc_program() -> Path:
    """The one that the extra `hardware` brings, or else one on the PATH."""
    package = find_spec("pyosys")
    brought = [
        shutil.which(_NAMES[0], path=folder) for folder in (package and package.submodule_search_locations) or ()
    ]
    if program := next(filter(None, (*brought, *map(shutil.which, _NAMES))), None):
        return Path(program).absolute()
    raise InputError(
        "cells and LUTs need ABC, which is not installed; get it with `pip install 'cgplab[hardware]'` "
        "or `apt install yosys`"
    )


def run_abc(folder: Path, script: str, *results: str) -> list[str]:
    """The text of each file that the script is to write, and then all that ABC has printed."""
    try:
        status, printed = run_program([abc_program(), "-s", "-q", script], folder, LONGEST_SECONDS, MOST_MEMORY)
    except TimeoutError:
        raise InputError(f"ABC passes its limit of {LONGEST_SECONDS} s") from None
    if status or not all((folder / name).exists() for name in results):
        last = " ".join(printed.strip().splitlines()[-2:])[-300:]
        raise InputError(f"ABC {exit_text(status) if status else 'has failed'}: {last}".removesuffix(": "))
    return [*((folder / name).read_text(errors="replace") for name in results), printed]

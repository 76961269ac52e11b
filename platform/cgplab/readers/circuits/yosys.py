"""Running Yosys within limits of memory and time, and putting its messages into the user's terms."""

import json
import re
import shutil
import time
from pathlib import Path
from typing import Any

from cgpcore.circuits.circuit import MOST_GATES
from cgplab.errors import InputError
from cgplab.processes import exit_text, run_program

MOST_MEMORY = 2 * 2**30
LONGEST_SECONDS = 600
MOST_WRITTEN = 2**29

BESIDE = "beside"
"""A link to the folder of the user's file, so that no name of the user's is taken for a pattern or a command.

The links for further files of a design have a number added.
"""
SOURCE = f"{BESIDE}/<source>"
"""What Yosys is told that the user's file is called. It looks for the file of a `$readmemh` in that folder."""

_TOO_LARGE = f"a circuit may have {MOST_GATES:,} gates, so fit a smaller part of it"


class RefusedError(InputError):
    """Yosys has ended with an error of its own."""


def place(source: str) -> str:
    """`line 3: ` or `defs.vh, line 3: ` for a place as Yosys writes it, and nothing if it names none."""
    if not (found := re.match(r"(.+?):([1-9][0-9]*)\b", source)):
        return ""
    file = "" if found[1] == SOURCE else f"{re.sub(f'^{BESIDE}[0-9]*/', '', found[1])}, "
    return f"{file}line {found[2]}: "


def _errors(printed: str) -> str:
    lines = [line for line in printed.splitlines() if "ERROR" in line] or printed.strip().splitlines()
    before, word, message = "".join(lines[-1:]).rpartition("ERROR: ")
    hint = " Its path is taken from the folder of the Verilog file." if "$readmem" in message else ""
    return f"Yosys refuses it: {place(before)}{word}{message.replace(f'{SOURCE}:', 'line ')[:400]}{hint}"


class Yosys:
    """All of its runs on one file share the limit on time."""

    def __init__(self, folder: Path) -> None:
        if not (program := shutil.which("yosys")):
            raise InputError(
                "reading Verilog needs Yosys, which is not installed; get it with `apt install yosys` or from "
                "conda-forge, or give the circuit as BLIF or AIGER"
            )
        self.folder, self._program = folder, Path(program).absolute()
        self._deadline = time.monotonic() + LONGEST_SECONDS

    def run(self, *commands: str) -> str:
        """Returns its warnings."""
        command: list[str | Path] = [self._program, "-q", "-p", "; ".join(commands)]
        try:
            status, printed = run_program(command, self.folder, self._deadline - time.monotonic(), MOST_MEMORY)
        except TimeoutError:
            raise InputError(f"Yosys passes its limit of {LONGEST_SECONDS} s on it; {_TOO_LARGE}") from None
        if status and "bad_alloc" in printed:
            raise InputError(f"Yosys passes its limit of {MOST_MEMORY / 2**30:g} GiB of memory on it; {_TOO_LARGE}")
        if status < 0:
            raise InputError(f"Yosys {exit_text(status)} while it read the file. {printed.strip()[-300:]}".strip())
        if status:
            raise RefusedError(_errors(printed))
        return printed

    def written(self, name: str) -> bytes:
        """A file that it has written."""
        if (file := self.folder / name).stat().st_size > MOST_WRITTEN:
            raise InputError(f"Yosys expands it past the limit of {MOST_WRITTEN // 2**20} MiB; {_TOO_LARGE}")
        return file.read_bytes()

    def modules(self, name: str) -> dict[str, Any]:
        """Those in a file from `write_json`, which writes each byte beyond ASCII as a code of eight digits."""
        text = re.sub(
            rb"\\\\|\\uFFFFFF([0-9A-F]{2})",
            lambda match: bytes([int(match[1], 16)]) if match[1] else match[0],
            self.written(name),
        )
        return dict(json.loads(text.decode(errors="replace"), strict=False)["modules"])

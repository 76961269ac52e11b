"""The file of `fit --plot`. It names cgplab as its creator, so that no other picture is ever replaced."""

import json
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from cgpcore.tasks.dataset import Dataset
from cgplab.errors import InputError, say
from cgplab.outputs import OutputFile

_CREATOR = "cgplab fit --plot"
_CREATOR_KEYS = {".png": "Software", ".svg": "Creator", ".pdf": "Creator"}
_MARKS = re.compile(
    rb"\A\x89PNG.*?tEXtSoftware\0CREATOR"
    rb"|\A<\?xml.{,1000}?<dc:title>CREATOR</dc:title>"
    rb"|\A%PDF-1\.4\n%\xac\xdc \xab\xba\n.*?/Creator \(CREATOR\)".replace(b"CREATOR", _CREATOR.encode()),
    re.DOTALL,
)
"""With each format's start as matplotlib writes it, since a paper that includes the plot may hold its metadata too."""
_LARGEST_PLOT = 2**25


def _is_plot(path: Path) -> bool:
    return path.stat().st_size <= _LARGEST_PLOT and bool(_MARKS.match(path.read_bytes()))


def plot_file(path: Path) -> OutputFile:
    if path.suffix.lower() not in _CREATOR_KEYS:
        raise InputError(f"--plot: expected a file whose name ends in {', '.join(_CREATOR_KEYS)}, not {path}")
    return OutputFile(path, "a plot that cgplab drew", _is_plot)


def write_plot(file: OutputFile, record: Mapping[str, Any], task: Dataset) -> None:
    from cgplab.fitting.drawing import figure_of  # matplotlib takes long to import.
    from cgplab.fitting.form_drawing import figure_of_form

    draw = figure_of_form if "form" in json.loads(record["extra"]) else figure_of
    write_figure(file, lambda: draw(record, task))


def write_figure(file: OutputFile, draw: Callable[[], Any]) -> None:
    from cgplab.reporting.figures.canvas import styled

    suffix = file.path.suffix.lower()
    with styled(), file.writing() as image:
        draw().savefig(image, format=suffix[1:], metadata={_CREATOR_KEYS[suffix]: _CREATOR})
    say(f"Drew {file.path}")

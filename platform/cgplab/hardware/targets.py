"""What a mapped search is given besides its settings: the technology, and ABC's mappings of the task."""

import hashlib
from collections.abc import Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from cgpcore.circuits.cells import Technology
from cgpcore.circuits.circuit import Circuit
from cgpcore.circuits.expressions import as_expression
from cgpcore.circuits.libraries import XAIG
from cgpcore.circuits.mapped import CELL, MappedCircuit, Target
from cgplab.errors import InputError
from cgplab.hardware.abc import run_abc
from cgplab.hardware.liberty import read_library
from cgplab.hardware.mapped_blif import read_mapped
from cgplab.models.export.aiger import aiger

_FOR_AREA = ("{choices} amap -m -F 20", "&get -n; {new_choices} &nf -R 10000 -C 32; &put")
_FOR_SPEED = ("&get -n; {new_choices} &nf; &put", "&get -n; &sopb; &st; &sopb; &st; {new_choices} &nf; &put")
_FOR_LUTS = ("{choices} if -K {lut}", "{choices} if -a -K {lut}", "&get -n; &sopb; &st; &put; {choices} if -K {lut}")
_MOST_GATES_FOR_CHOICES = 30_000
"""Beyond this, the SAT sweep that finds structural choices can take minutes."""


def _area(circuit: MappedCircuit, technology: Technology) -> float:
    return sum(technology.cells[cell].area for cell in circuit.nodes[:, CELL].tolist())


@lru_cache(256)
def abc_mappings(circuit: Circuit, technology: Technology, library: str) -> tuple[MappedCircuit, ...]:
    """The first is ABC's usual one for LUTs, and for cells the smaller of its two area-minded ones."""
    choices = ("dch;", "&dch;") if len(circuit) <= _MOST_GATES_FOR_CHOICES else ("", "")
    scripts = _FOR_LUTS if technology.lut else (*_FOR_AREA, *_FOR_SPEED)
    names, inputs = [f"{i}.blif" for i in range(len(scripts))], [f"i{i}" for i in range(circuit.inputs)]
    steps = [f"read given.aig; {script}; write_blif {name}" for script, name in zip(scripts, names, strict=True)]
    whole = "; ".join(steps if technology.lut else ["read_lib cells.lib", *steps])
    with TemporaryDirectory() as name:
        folder, outputs = Path(name), [f"o{i}" for i in range(len(circuit.outputs))]
        (folder / "cells.lib").write_text(library)
        (folder / "given.aig").write_bytes(aiger(as_expression(circuit, XAIG), inputs, outputs, None, binary=True))
        texts = run_abc(folder, whole.format(choices=choices[0], new_choices=choices[1], lut=technology.lut), *names)
    found = [read_mapped(text, technology).circuit for text in texts]
    if not technology.lut:
        found[: len(_FOR_AREA)] = sorted(found[: len(_FOR_AREA)], key=lambda each: _area(each, technology))
    return tuple({each.nodes.tobytes(): each for each in found}.values())


def is_mapped(settings: Mapping[str, Any]) -> bool:
    return settings.get("liberty", "none") != "none" or settings.get("lut", "none") != "none"


def target_of(circuits: Sequence[Circuit], settings: Mapping[str, Any]) -> tuple[Target, dict[str, str]]:
    """With the mappings of these circuits, and the settings that are to be stored in place of the given ones."""
    if settings["lut"] != "none":
        technology, text, stored = Technology.of_luts(settings["lut"]), "", {}
    else:
        technology, text, content = read_library(Path(settings["liberty"]), settings["dont_use"])
        stored = {"liberty": content}
    try:
        return Target(technology, tuple(one for each in circuits for one in abc_mappings(each, technology, text))), stored
    except InputError as error:
        raise InputError(f"the first mapping cannot be made, since {error}") from None


def digest_of(target: Target) -> str:
    """Another version of ABC may give other mappings, and with them another default bound. Such runs must not pool."""
    arrays = (array.tobytes() for start in target.starts for array in (start.nodes, start.outputs))
    return hashlib.sha256(target.technology.digest.encode() + b"".join(arrays)).hexdigest()

"""What a mapped search is given besides its settings: the technology, and ABC's mappings of the task."""

import hashlib
import json
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory

from cgpcore.circuits import checking
from cgpcore.circuits.cells import MOST_PINS, Technology
from cgpcore.circuits.circuit import Circuit
from cgpcore.circuits.expressions import as_expression
from cgpcore.circuits.goal import Goal
from cgpcore.circuits.libraries import XAIG
from cgpcore.circuits.mapped import CELL, MappedCircuit, Target
from cgpcore.runs.settings import SettingError, Settings
from cgpcore.tasks.netlist import Netlist, number_of
from cgpcore.tasks.task import Task
from cgpcore.tasks.truth_table import TruthTable
from cgplab.errors import InputError
from cgplab.hardware.abc import run_abc
from cgplab.hardware.liberty import Library, read_library
from cgplab.hardware.mapped_blif import read_mapped
from cgplab.models.export.aiger import aiger
from cgplab.models.export.mapped import read_mapping

_FOR_AREA = ("{choices} amap -m -F 20", "&get -n; {new_choices} &nf -R 10000 -C 32; &put")
_FOR_SPEED = ("&get -n; {new_choices} &nf; &put", "&get -n; &sopb; &st; &sopb; &st; {new_choices} &nf; &put")
_FOR_LUTS = (
    "{choices} if -K {lut}",
    "{choices} if -a -K {lut}",
    "&get -n; &sopb; &st; &put; {choices} if -K {lut}",
    "&get -n; {restructure} &put; {choices} if -a -K {lut}",
)
_MOST_GATES_FOR_CHOICES = 30_000
"""Beyond this, the SAT sweep that finds structural choices can take minutes."""


def _area(circuit: MappedCircuit, technology: Technology) -> float:
    return sum(technology.cells[cell].area for cell in circuit.nodes[:, CELL].tolist())


@lru_cache(256)
def abc_mappings(circuit: Circuit, technology: Technology, library: str) -> tuple[MappedCircuit, ...]:
    """The first is ABC's usual one for LUTs, and for cells the smaller of its two area-minded ones."""
    slow = {"choices": "dch;", "new_choices": "&dch;", "restructure": "&syn3; &syn4;"}
    words = slow if len(circuit) <= _MOST_GATES_FOR_CHOICES else dict.fromkeys(slow, "")
    scripts = _FOR_LUTS if technology.lut else (*_FOR_AREA, *_FOR_SPEED)
    names, inputs = [f"{i}.blif" for i in range(len(scripts))], [f"i{i}" for i in range(circuit.inputs)]
    steps = [f"read given.aig; {script}; write_blif {name}" for script, name in zip(scripts, names, strict=True)]
    whole = "; ".join(steps if technology.lut else ["read_lib cells.lib", *steps])
    with TemporaryDirectory() as name:
        folder, outputs = Path(name), [f"o{i}" for i in range(len(circuit.outputs))]
        (folder / "cells.lib").write_text(library)
        (folder / "given.aig").write_bytes(
            aiger(as_expression(XAIG.mapped(circuit), XAIG), inputs, outputs, None, True, None)
        )
        texts = run_abc(folder, whole.format(**words, lut=technology.lut), *names)
    found = [read_mapped(text, technology).circuit for text in texts[:-1]]
    if not technology.lut:
        found[: len(_FOR_AREA)] = sorted(found[: len(_FOR_AREA)], key=lambda each: _area(each, technology))
    return tuple({each.nodes.tobytes(): each for each in found}.values())


def _given_mapping(task: TruthTable | Netlist, settings: Settings, technology: Technology) -> MappedCircuit | Circuit:
    """The `start_mapping`, once it is known to be right. One with cells that are not allowed now is mapped again."""
    inputs, table, goal = len(task.input_names), checking.table_to_check(task), Goal.of(settings)
    try:
        instances, outputs, _ = read_mapping(json.loads(settings["start_mapping"]), inputs, len(task.output_names))
    except (InputError, ValueError, RecursionError):
        raise SettingError("start_mapping", "is no stored mapping with the problem's inputs and outputs") from None
    nameless = [each._replace(cell="") for each in instances]
    as_luts = MappedCircuit.of_instances(inputs, nameless, outputs, Technology.of_luts(MOST_PINS))
    assert as_luts is not None
    try:
        checking.checked_errors(as_expression(as_luts.as_circuit(), XAIG), table, number_of(task), goal)
    except RuntimeError:
        raise SettingError("start_mapping", "this circuit gets outputs of the problem wrong") from None
    mapped = MappedCircuit.of_instances(inputs, instances, outputs, technology)
    return as_luts.as_circuit() if mapped is None else mapped


def _library(settings: Settings, swept: Sequence[str]) -> Library:
    """A stored run names its library by content, which is then one of those that its entry sweeps."""
    for path in () if settings["liberty"] in swept else swept:
        if (
            path != "none"
            and (library := read_library(Path(path), settings["dont_use"])).content == settings["liberty"]
        ):
            return library
    return read_library(Path(settings["liberty"]), settings["dont_use"])


def prepared_target(
    task: Task, circuits: Sequence[Circuit], settings: Settings, swept: Sequence[str]
) -> tuple[Target, dict[str, str], str]:
    """With the mappings of these circuits. Also the settings to store in place of the given ones, and a digest.

    The digest counts in a run's id: another version of ABC may give other mappings, and so another default bound.
    """
    assert isinstance(task, TruthTable | Netlist)
    if settings["lut"] != "none":
        technology, text, stored = Technology.of_luts(settings["lut"]), "", {}
    else:
        technology, text, content = _library(settings, swept)
        stored = {"liberty": content}
    starts, given = list[MappedCircuit](), settings["start_mapping"] != "none"
    for each in (*circuits, *([_given_mapping(task, settings, technology)] if given else ())):
        starts += [each] if isinstance(each, MappedCircuit) else abc_mappings(each, technology, text)
    arrays = (array.tobytes() for start in starts for array in (start.nodes, start.outputs))
    digest = hashlib.sha256(technology.digest.encode() + b"".join(arrays)).hexdigest()
    return Target(technology, tuple(starts)), stored, digest

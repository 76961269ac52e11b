"""The Berkeley Logic Interchange Format: one flat model of `.names` and registers, and its external don't-cares."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial

from cgpcore.circuits.circuit import Circuit
from cgpcore.circuits.registers import Register
from cgpcore.tasks.netlist import Netlist
from cgplab.errors import InputError
from cgplab.readers.circuits.covers import circuit_of
from cgplab.readers.circuits.registers import RegisterCut, latch_error
from cgplab.readers.circuits.wiring import check_distinct, check_gates, check_ports

MAX_SIGNALS = 1_000_000
MAX_WORDS = 2**22
MAX_LITERALS = 2**23

_IGNORED = re.compile(r"\.(attr|param|cname|area|delay|wire|(default_|max_)?(input|output)_\w+|wire_load_slope)")
_CUBE = re.compile("[01-]* [01]")


@dataclass
class _Model:
    name: str | None = None
    inputs: list[str] = field(default_factory=list)
    outputs: list[str] = field(default_factory=list)
    sources: dict[str, list[str]] = field(default_factory=dict)
    covers: dict[str, list[str]] = field(default_factory=dict)
    """For each signal its rows, such as `1-0 1`."""
    literals: int = 0
    """The 0s and 1s among the inputs of all rows."""
    clocks: list[str] = field(default_factory=list)
    registers: RegisterCut[str] = field(default_factory=RegisterCut)
    dont_cares: "_Model | None" = None


def _lines(text: str) -> Iterator[tuple[int, list[str]]]:
    """The number and the words of each line, joined with the next where it ends in a backslash."""
    words: list[str] = []
    left = MAX_WORDS
    for number, whole in enumerate(re.finditer("(?m)^.*$", text + "\n"), 1):
        line = whole[0].partition("#")[0].strip()
        more = line.removesuffix("\\").split(maxsplit=left)
        if (left := left - len(more)) < 0:
            raise InputError(f"line {number}: passes the limit of {MAX_WORDS:,} words")
        words += more
        if words and not line.endswith("\\"):
            yield number, words
            words = []


def _add_row(model: _Model, signal: str | None, words: list[str]) -> None:
    if signal is None:
        raise InputError(f"expected a keyword such as .names, not {words[0][:40]!r}")
    row, width, cover = f"{''.join(words[:-1])} {words[-1]}", len(model.sources[signal]), model.covers[signal]
    if len(row) != width + 2 or not _CUBE.fullmatch(row):
        raise InputError(f"expected {width} inputs of 0, 1 or - and then 0 or 1, not {' '.join(words)[:60]!r}")
    if cover and cover[0][-1] != row[-1]:
        raise InputError("the rows of one .names must all end in 1, or all in 0")
    model.literals += width - row.count("-")
    if model.literals > MAX_LITERALS:
        raise InputError(f"the rows pass the limit of {MAX_LITERALS:,} literals")
    cover.append(row)


def _define(model: _Model, signal: str, sources: list[str], cover: list[str]) -> None:
    if signal in model.sources:
        raise InputError(f"the signal {signal[:60]!r} is defined twice")
    if len(model.sources) == MAX_SIGNALS:
        raise InputError(f"passes the limit of {MAX_SIGNALS:,} signals")
    model.sources[signal], model.covers[signal] = sources, cover


def _add_latch(cut: RegisterCut[str], words: list[str]) -> None:
    """Its input and its output, perhaps a type and a clock, and perhaps a first value, of which 2 and 3 are unknown."""
    first = words.pop() if len(words) in (3, 5) else "3"
    edge = words[2].lower() if len(words) == 4 else "re"
    if edge in ("ah", "al", "as"):
        raise latch_error(words[1])
    if len(words) not in (2, 4) or first not in ("0", "1", "2", "3") or edge not in ("re", "fe"):
        raise InputError(".latch needs an input and an output, and may have re or fe with a clock, and a first value")
    clock = cut.control(words[3], int(edge == "re")) if len(words) == 4 and words[3] != "NIL" else None
    cut.add(words[1], words[1], words[0], Register(int(first) if first in "01" else None, clock))


def _declare(model: _Model, keyword: str, names: list[str]) -> None:
    pins = dict(name.partition("=")[::2] for name in names[1:]) if keyword in (".subckt", ".gate") else {}
    if keyword in (".inputs", ".outputs"):
        (model.inputs if keyword == ".inputs" else model.outputs).extend(names)
    elif keyword == ".names" and names:
        _define(model, names[-1], names[:-1], [])
    elif keyword in (".conn", ".barbuf"):
        if len(names) != 2:
            raise InputError(f"{keyword} needs two signals")
        _define(model, names[1], names[:1], ["1 1"])
    elif keyword == ".model":
        model.name = " ".join(names) or None
    elif keyword == ".clock":
        model.clocks += names
    elif keyword == ".latch":
        _add_latch(model.registers, names)
    elif "Q" in pins:
        model.registers.add_cell(pins["Q"], names[0], pins)
    elif keyword in (".subckt", ".gate"):
        raise InputError(f"uses the part {' '.join(names[:1])[:60]!r}; flatten the circuit, so that it has only .names")
    elif not _IGNORED.fullmatch(keyword):
        raise InputError(f"{keyword[:40]} is not supported" if keyword != ".names" else ".names needs a signal")


def _parsed(text: str) -> _Model:
    """The first model, which needs no `.end`."""
    first = model = _Model()
    signal = None
    for number, words in _lines(text):
        keyword = words[0].lower()
        if keyword == ".end" or (keyword == ".model" and first.outputs and first.name):
            return first
        try:
            if keyword == ".exdc":
                first.dont_cares = model = _Model()
                signal = None
            elif keyword.startswith("."):
                _declare(model, keyword, words[1:])
                signal = words[-1] if keyword == ".names" else None
            else:
                _add_row(model, signal, words)
        except InputError as error:
            raise InputError(f"line {number}: {error}") from None
    if signal is not None and not model.covers[signal] and (model.sources[signal] or not text.endswith("\n")):
        raise InputError(f"ends with no row for the signal {signal[:60]!r} and no .end; is it truncated?")
    return first


def _dont_cares(model: _Model, netlist: Netlist) -> Circuit | None:
    """The section `.exdc` defines, under an output's name, the rows on which that output does not matter."""
    if not (section := model.dont_cares):
        return None
    named = section.sources.keys() & set(model.outputs) & set(section.outputs or model.outputs)
    ends = [name if name in named else "" for name in netlist.output_names]
    try:
        return circuit_of(netlist.input_names, ends, {"": [], **section.sources}, {"": [], **section.covers})
    except InputError as error:
        raise InputError(f"in .exdc, {error}") from None


def read_blif(text: str) -> Netlist:
    model = _parsed(text)
    declared, states = {*model.inputs, *model.sources, *model.registers.states}, model.registers.states
    model.inputs += [clock for clock in dict.fromkeys(model.clocks) if clock not in declared]
    check_ports(len(model.inputs) + len(states), len(model.outputs))
    check_distinct(model.inputs, "inputs")
    check_distinct(model.outputs, "outputs")
    check_gates(sum(len(sources) > 1 for sources in model.sources.values()))
    if driven := model.sources.keys() & model.inputs:
        raise InputError(f"the input {min(driven)[:60]!r} is also defined by .names")
    check_distinct([*model.inputs, *model.sources, *states], "signals")
    inputs, outputs = ({name: name for name in names} for names in (model.inputs, model.outputs))
    netlist = model.registers.netlist(inputs, outputs, partial(circuit_of, sources=model.sources, covers=model.covers))
    return replace(netlist, name=model.name, dont_cares=_dont_cares(model, netlist))

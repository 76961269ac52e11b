"""And-inverter graphs in the AIGER format, binary (`.aig`) or text (`.aag`)."""

import re
from collections.abc import Sequence
from functools import partial
from io import BytesIO
from itertools import islice

from cgpcore.circuits.builder import Builder
from cgpcore.circuits.circuit import Circuit
from cgpcore.circuits.registers import Register
from cgpcore.tasks.netlist import Netlist
from cgplab.errors import InputError
from cgplab.readers.circuits.registers import RegisterCut
from cgplab.readers.circuits.wiring import build_in_order, check_distinct, check_gates, check_ports

_HEADER = re.compile(rb"(a[ia]g)((?: +[0-9]{1,18}){5,9})\s*", re.IGNORECASE)
_SYMBOL = re.compile(rb"(?m)^[ \t]*([ilo][0-9]+) (.+)")
_LONGEST_DIFFERENCE = 5


def _numbers(file: BytesIO, count: int, what: str, optional: int = 0) -> list[int]:
    words = file.readline().split(maxsplit=count + optional)
    if not count <= len(words) <= count + optional or not all(word.isdigit() and len(word) < 19 for word in words):
        found = b" ".join(words)[:40].decode(errors="replace")
        raise InputError(f"expected the literals of {what}, not {found!r}; is the file truncated?")
    return [int(word) for word in words]


def _difference(file: BytesIO) -> int:
    """Seven bits to a byte, lowest first. The eighth says that more follow."""
    value = 0
    for shift in range(0, 7 * _LONGEST_DIFFERENCE, 7):
        if not (byte := file.read(1)):
            break
        value |= (byte[0] & 127) << shift
        if byte[0] < 128:
            return value
    raise InputError("its gates are damaged or cut short")


def _gate(file: BytesIO, binary_literal: int | None) -> list[int]:
    if binary_literal is None:
        return _numbers(file, 3, "a gate")
    first = binary_literal - _difference(file)
    return [binary_literal, first, first - _difference(file)]


def _latch(file: BytesIO, binary_literal: int | None) -> tuple[int, int, int | None]:
    """Its literal, that of its next value, and its first value. Its own literal there stands for an unknown one."""
    own = [binary_literal] if binary_literal else []
    literal, next_value, first, *_ = *own, *_numbers(file, 2 - len(own), "a latch", optional=1), 0
    if first not in (0, 1, literal):
        raise InputError(f"the first value of a latch must be 0, 1 or its own literal, not {first}")
    return literal, next_value, first if first <= 1 else None


def _symbols(file: BytesIO, most: int) -> dict[str, str]:
    """They end where the comments begin, which some programs fill with data that is no text."""
    text = re.split(rb"(?m)^c", file.read(), maxsplit=1)[0]
    if len(symbols := list(islice(_SYMBOL.finditer(text), most + 1))) > most:
        raise InputError(f"has more names than its {most:,} inputs and outputs")
    return {match[1].decode(): name for match in symbols if (name := match[2].decode().rstrip())}


def _circuit(gates: list[list[int]], inputs: Sequence[int], roots: Sequence[int]) -> Circuit:
    builder, reads = Builder(len(inputs)), {literal: sources for literal, *sources in gates}
    literals = dict(zip([0, *inputs], [0, *builder.inputs], strict=True))

    def made(literal: int) -> int:
        return literals[literal & ~1] ^ (literal & 1)

    sources = {literal: [a & ~1, b & ~1] for literal, (a, b) in reads.items()}
    build_in_order([root & ~1 for root in roots], sources, literals, lambda each: builder.and_(*map(made, reads[each])))
    return builder.circuit([*map(made, roots)])


def read_aiger(content: bytes) -> Netlist:
    file = BytesIO(content.removeprefix(b"\xef\xbb\xbf").lstrip())
    if not (header := _HEADER.fullmatch(file.readline())):
        raise InputError("is no AIGER file, whose first line is aig or aag and five numbers")
    _, inputs, latches, outputs, ands, *properties = map(int, header[2].split())
    if any(properties):
        raise InputError("has properties for model checking; write them as outputs")
    check_ports(inputs + latches, outputs)
    check_gates(ands)
    is_binary = header[1].lower() == b"aig"
    given = [2 * (i + 1) if is_binary else _numbers(file, 1, "an input")[0] for i in range(inputs)]
    stored = [_latch(file, 2 * (1 + inputs + i) if is_binary else None) for i in range(latches)]
    roots = [_numbers(file, 1, "an output")[0] for _ in range(outputs)]
    gates = [_gate(file, 2 * (1 + inputs + latches + i) if is_binary else None) for i in range(ands)]
    defined = [0, *given, *(latch[0] for latch in stored), *(gate[0] for gate in gates)]
    if len(set(defined)) < len(defined) or any(literal & 1 for literal in defined):
        raise InputError("each input and gate must have an even literal of its own")
    symbols, cut = _symbols(file, inputs + latches + outputs), RegisterCut[int]()
    input_names = [symbols.get(f"i{i}", f"x{i}") for i in range(inputs)]
    output_names = [symbols.get(f"o{i}", f"y{i}") for i in range(outputs)]
    check_distinct(input_names, "inputs")
    check_distinct(output_names, "outputs")
    for i, (literal, next_value, first) in enumerate(stored):
        cut.add(symbols.get(f"l{i}", f"l{i}"), literal, next_value, Register(first))
    ports = dict(zip(input_names, given, strict=True)), dict(zip(output_names, roots, strict=True))
    return cut.netlist(*ports, partial(_circuit, gates))

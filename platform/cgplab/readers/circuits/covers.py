"""A circuit from signals that are each defined by a cover: rows such as `1-0 1`, as BLIF has them."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from itertools import product

from cgpcore.circuits.builder import Builder, TooLargeError
from cgpcore.circuits.circuit import CODES, MOST_GATES, NOT, Circuit
from cgpcore.circuits.covers import factored, flat
from cgpcore.expressions.functions import GATES
from cgplab.errors import InputError
from cgplab.readers.circuits.wiring import Signal, build_in_order, check_gates

_GATES_BY_ON_SET = {tuple(GATES[name].on_set): code for name, code in CODES.items()}


@cache
def _code(cover: tuple[str, ...]) -> int | None:
    """Of the gate that these rows of at most three inputs define, if there is one."""

    def is_true(row: tuple[bool, ...]) -> bool:
        listed = any(all(mark != "10"[bit] for mark, bit in zip(cube, row, strict=False)) for cube in cover)
        return listed == (cover[0][-1] == "1")

    return _GATES_BY_ON_SET.get(tuple(filter(is_true, product((False, True), repeat=len(cover[0]) - 2))))


def _built(builder: Builder, cover: list[str], sources: list[int]) -> int:
    """A known gate stays as it is, so that the netlist is itself a result where it has only the wanted gates."""
    if cover and len(sources) <= 3 and (code := _code(tuple(cover))) is not None:
        return builder.verbatim(code, *sources)
    products = [
        tuple({source ^ (mark == "0") for source, mark in zip(sources, cube, strict=False) if mark != "-"})
        for cube in cover
    ]
    is_off_set = bool(cover and cover[0][-1] == "0")
    try:
        return factored(builder, products) ^ is_off_set
    except RecursionError:  # The products have hundreds of literals in common.
        return flat(builder, products) ^ is_off_set


def circuit_of(
    inputs: Sequence[Signal],
    outputs: Sequence[Signal],
    sources: Mapping[Signal, Sequence[Signal]],
    covers: Mapping[Signal, list[str]],
    name_of: Callable[[Signal], object] = str,
) -> Circuit:
    builder = Builder(len(inputs), 4 * MOST_GATES)
    literals = dict(zip(inputs, builder.inputs, strict=True))

    def build(signal: Signal) -> int:
        return _built(builder, covers[signal], [literals[source] for source in sources[signal]])

    try:
        build_in_order(outputs, sources, literals, build, name_of)
    except TooLargeError:
        raise InputError(f"as gates of two inputs it passes the limit of {MOST_GATES:,}") from None
    circuit = builder.circuit([literals[output] for output in outputs])
    check_gates(int((circuit.gates[:, -1] != NOT).sum()))
    return circuit

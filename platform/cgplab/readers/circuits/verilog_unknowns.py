"""Verilog's `x` as don't-cares: the rows on which an output is surely x, by symbolic simulation in three values.

Synthesis replaces each x by what suits it, so this works on a copy of the module that has not been optimised.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from cgpcore.circuits.builder import Builder, TooLargeError
from cgpcore.circuits.circuit import Circuit
from cgplab.errors import InputError
from cgplab.readers.circuits.verilog_checks import Module
from cgplab.readers.circuits.verilog_nets import GATES, Bit, flip_flops
from cgplab.readers.circuits.wiring import build_in_order

UNOPTIMISED = "memory_collect; memory_map; techmap t:* t:$pmux %d; opt_clean"
"""It leaves the `$pmux` of a `case` whole, since Yosys drops a default of x when it takes one apart."""


class _Value(NamedTuple):
    """Literals for the rows on which a signal is surely 0, 1 and x. On any other row nothing is known of it."""

    zero: int = 0
    one: int = 0
    unknown: int = 0

    def inverted(self) -> "_Value":
        return _Value(self.one, self.zero, self.unknown)


def _and(builder: Builder, a: _Value, b: _Value) -> _Value:
    unknown = builder.or_(builder.and_(a.unknown, builder.or_(b.one, b.unknown)), builder.and_(a.one, b.unknown))
    return _Value(builder.or_(a.zero, b.zero), builder.and_(a.one, b.one), unknown)


def _chosen(builder: Builder, low: _Value, high: _Value, select: _Value) -> _Value:
    """An x in a condition gives no x by itself, since a simulator then takes the branch `else`."""
    cases = (((select.zero, a), (select.one, b), (a, b)) for a, b in zip(low, high, strict=True))
    return _Value(*(builder.any_of([builder.and_(*pair) for pair in pairs]) for pairs in cases))


def _gate(builder: Builder, gate: str, a: _Value, *others: _Value) -> _Value:
    if gate == "$_MUX_":
        return _chosen(builder, a, *others)
    if gate == "$_AND_":
        return _and(builder, a, others[0])
    if gate == "$_OR_":
        return _and(builder, a.inverted(), others[0].inverted()).inverted()
    if others:
        b = others[0]
        a = _chosen(builder, a, a.inverted(), b)._replace(unknown=builder.or_(a.unknown, b.unknown))
    return a.inverted() if gate in ("$_NOT_", "$_XNOR_") else a


def _gates(module: Module) -> Iterator[tuple[Bit, tuple[str, list[Bit]]]]:
    """Each bit that a gate drives, with that gate and the bits that it reads. A `case` is a chain of multiplexers."""
    for cell in module["cells"].values():
        pins = cell["connections"]
        if cell["type"] in GATES:
            yield pins["Y"][0], (cell["type"], [pins[pin][0] for pin in GATES[cell["type"]][0]])
        for place, bit in enumerate(pins["Y"] if cell["type"] == "$pmux" else ()):
            earlier = pins["A"][place]
            for i, (select, value) in enumerate(zip(pins["S"], pins["B"][place :: len(pins["Y"])], strict=True)):
                yield f"{bit}.{i}", ("$_MUX_", [earlier, value, select])
                earlier = f"{bit}.{i}"
            yield bit, ("$_BUF_", [earlier])


def _counterparts(plain: Module, final: Module) -> dict[Bit, Bit]:
    """For the bits of the plain module that have a name in both, the same bits of the synthesised one."""
    names = (name for name, net in plain["netnames"].items() if not net["hide_name"] and name in final["netnames"])
    pairs = (zip(plain["netnames"][name]["bits"], final["netnames"][name]["bits"], strict=False) for name in names)
    return {old: new for each in pairs for old, new in each if isinstance(old, int)}


def _port_bits(module: Module, names: Sequence[str], direction: str) -> list[Bit]:
    ports = (module["ports"][name] for name in names)
    return [bit for port in ports if port["direction"] == direction for bit in port["bits"]]


def unknown_rows(plain: Module, final: Module, states: Sequence[Bit], outputs: int) -> Circuit | None:
    """With the inputs and outputs of the synthesised module's logic. A register's next value may be x too."""
    inputs, ends = (_port_bits(plain, [*final["ports"]], direction) for direction in ("input", "output"))
    builder = Builder(len(inputs) + len(states))
    known = [_Value(literal ^ 1, literal) for literal in builder.inputs]
    values = {"0": _Value(zero=1), "1": _Value(one=1), "x": _Value(unknown=1), **dict(zip(inputs, known, strict=False))}
    of_state, counterparts = dict(zip(states, known[len(inputs) :], strict=True)), _counterparts(plain, final)
    next_values: dict[Bit | None, list[Bit]] = defaultdict(list)
    for bit, cell in flip_flops(plain).items():
        values[bit] = of_state.get(counterparts.get(bit, "x"), _Value())
        next_values[counterparts.get(bit)] += cell["connections"].get("D", ["0"])
    gates = dict(_gates(plain))
    sources = {bit: read for bit, (_, read) in gates.items()}
    groups = [*([bit] for bit in ends), *(next_values[state] or ["0"] for state in states)]
    unknown = {bit: value.unknown for bit, value in values.items()}

    def build(bit: Bit) -> int:
        values[bit] = _gate(builder, gates[bit][0], *(values[source] for source in sources[bit]))
        return values[bit].unknown

    try:
        build_in_order([bit for group in groups for bit in group], sources, unknown, build)
        roots = [builder.all_of([unknown[bit] for bit in group]) for group in groups]
    except (InputError, TooLargeError):  # Only optimising removes a false loop, say. No don't-care is always right.
        return None
    return builder.circuit([*roots, *[0] * (outputs - len(roots))])

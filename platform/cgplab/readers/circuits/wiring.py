"""What all formats of netlists share: signals that may be defined in any order, and the limits."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import TypeVar

from cgpcore.circuits.circuit import MOST_GATES
from cgpcore.circuits.specification import MOST_INPUTS
from cgplab.errors import InputError

Signal = TypeVar("Signal", bound=Hashable)

MAX_BYTES = 2**26
MAX_PORTS = 300_000
MAX_TABLE_BITS = 2**30
"""Of the outputs on all rows, for a netlist that has few enough inputs to be written out as a table."""


def loop_error(name: object) -> InputError:
    return InputError(f"the signal {name!r:.60} depends on itself; a circuit must have no loop")


def check_gates(count: int) -> None:
    if count > MOST_GATES:
        raise InputError(f"has {count:,} gates, and the limit is {MOST_GATES:,}")


def check_ports(inputs: int, outputs: int) -> None:
    for count, what in ((inputs, "inputs"), (outputs, "outputs")):
        if not 1 <= count <= MAX_PORTS:
            raise InputError(f"has {count:,} {what}, and the limits are 1 and {MAX_PORTS:,}")
    if inputs <= MOST_INPUTS and outputs > (most := MAX_TABLE_BITS >> inputs):
        raise InputError(f"has {outputs:,} outputs, and with {inputs} inputs the limit is {most:,}")


def check_distinct(names: Sequence[str], what: str) -> None:
    for name, count in Counter(names).most_common(1):
        if count > 1:
            raise InputError(f"two {what} are called {name[:60]!r}; rename one")


def build_in_order(
    outputs: Iterable[Signal],
    sources: Mapping[Signal, Sequence[Signal]],
    literals: dict[Signal, int],
    build: Callable[[Signal], int],
    name_of: Callable[[Signal], object] = str,
) -> None:
    """Add to `literals` each signal that the outputs depend on, after its sources. Paths may be very long."""
    waiting, begun = list(outputs)[::-1], set[Signal]()
    while waiting:
        signal = waiting[-1]
        if signal in literals:
            waiting.pop()
        elif signal not in sources:
            raise InputError(f"nothing drives the signal {name_of(signal)!r:.60}; is the file truncated?")
        elif missing := [source for source in sources[signal] if source not in literals]:
            if signal in begun:
                raise loop_error(name_of(signal))
            begun.add(signal)
            waiting += missing
        else:
            literals[signal] = build(signal)

"""The registers of a netlist, which pass through a search unchanged.

The logic between them is one combinational circuit. Its inputs are the ports and then each register's state. Its
outputs are the ports, each register's next value, and then the enables and synchronous resets.
"""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple


class Pin(NamedTuple):
    """A control input of a register."""

    signal: int
    """For a clock or an asynchronous reset, a place among the outputs of `Registers.controls`.

    For an enable or a synchronous reset, a place among the outputs of the logic that follow the next values.
    """
    level: int
    """The value at which it acts. For a clock, 1 is the rising edge."""


class Reset(NamedTuple):
    pin: Pin
    value: int


class Register(NamedTuple):
    """A flip-flop of one bit."""

    first_value: int | None = None
    """None where it is unknown."""
    clock: Pin | None = None
    """None for the one clock that AIGER and BLIF leave unnamed."""
    enable: Pin | None = None
    reset: Reset | None = None
    """A synchronous one."""
    reset_needs_enable: bool = False
    asynchronous: tuple[Reset, ...] = ()
    """Of two that act at once, the earlier wins."""

    def stored_value(
        self, next_value: int, state: int, synchronous: Mapping[int, int], mux: Callable[[int, int, int], int]
    ) -> int:
        """What it stores at an edge of its clock, in bits or in literals. `mux` takes the select signal first."""

        def where(pin: Pin, active: int, idle: int) -> int:
            return mux(synchronous[pin.signal] ^ pin.level ^ 1, active, idle)

        if self.reset and self.reset_needs_enable:
            next_value = where(*self.reset, next_value)
        if self.enable:
            next_value = where(self.enable, next_value, state)
        return where(*self.reset, next_value) if self.reset and not self.reset_needs_enable else next_value


class Registers(NamedTuple):
    inputs: int
    outputs: int
    """How many of the logic's inputs and outputs are ports."""
    cells: tuple[Register, ...]
    controls: str
    """The clocks and asynchronous resets, as a stored expression over the logic's inputs; empty if there are none.

    A glitch on one would change a state, so the gates that make them are kept out of the search.
    """

    def stored(self) -> dict[str, Any]:
        """As a run keeps them in `extra.registers`."""
        return self._asdict() | {"cells": [cell._asdict() for cell in self.cells]}

"""Cutting a netlist at its registers, which leaves the logic between them as one circuit."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Generic

from cgpcore.circuits.circuit import Circuit
from cgpcore.circuits.expressions import as_expression
from cgpcore.circuits.libraries import GateLibrary
from cgpcore.circuits.registers import Pin, Register, Registers, Reset
from cgpcore.expressions.notation import stored_text
from cgpcore.tasks.netlist import Netlist
from cgplab.errors import InputError
from cgplab.readers.circuits.wiring import Signal, check_ports

_CELL = re.compile(
    r"\$_(?:FF|(?P<family>DFFE?|SDFF(?:C?E)?|DFFSRE?)_(?P<C>[NP])"
    r"(?:(?P<S>[NP])??(?P<R>[NP])(?:(?P<value>[01])|(?(S)|(?!))))?(?P<E>[NP])?)_"
)
"""The name of a flip-flop of Yosys has the polarity of each pin, and the value after a reset."""


def latch_error(name: str) -> InputError:
    return InputError(
        f"has a latch, {name[:60]!r}, which would store any glitch of the changed logic; "
        "make it a flip-flop, or give the signal a value in every branch if no latch was meant"
    )


class RegisterCut(Generic[Signal]):
    """Gathers the registers of a file, whose signals are of the reader's own sort."""

    def __init__(self) -> None:
        self.states: list[Signal] = []
        self._names: list[str] = []
        self._next_values: list[Signal] = []
        self._cells: list[Register] = []
        self._controls: dict[Signal, int] = {}
        self._synchronous: dict[Signal, int] = {}

    def control(self, signal: Signal, level: int) -> Pin:
        """A clock or an asynchronous reset."""
        return Pin(self._controls.setdefault(signal, len(self._controls)), level)

    def add(self, name: str, state: Signal, next_value: Signal, register: Register) -> None:
        self._names.append(name)
        self.states.append(state)
        self._next_values.append(next_value)
        self._cells.append(register)

    def add_cell(self, name: str, cell: str, pins: Mapping[str, Signal], first_value: int | None = None) -> None:
        """A flip-flop as Yosys has it, such as `$_DFFE_PN0P_`."""
        if re.match(r"\$_(DLATCH|SR_)", cell):
            raise latch_error(name)
        if cell.startswith("$_ALDFF"):
            raise InputError(f"the register {name[:60]!r} is reset to a signal, not a constant, which cannot be kept")
        if not (found := _CELL.fullmatch(cell)):
            raise InputError(f"the register {name[:60]!r} is a {cell[:60]!r}, whose behaviour is unknown; use .latch")
        levels = {pin: int(found[pin] == "P") for pin in "CSRE" if found[pin]}
        if missing := {"D", *levels} - pins.keys():
            raise InputError(f"the register {name[:60]!r} lacks its pin {min(missing)}")
        is_synchronous, made = (found["family"] or "").startswith("S"), {}
        for pin, level in levels.items():
            places = self._synchronous if pin == "E" or (pin == "R" and is_synchronous) else self._controls
            made[pin] = Pin(places.setdefault(pins[pin], len(places)), level)
        resets = [Reset(made[pin], value) for pin, value in (("R", int(found["value"] or 0)), ("S", 1)) if pin in made]
        register = Register(first_value, made.get("C"), made.get("E"), asynchronous=tuple(resets))
        if is_synchronous and resets:
            register = register._replace(reset=resets[0], reset_needs_enable="CE" in found["family"], asynchronous=())
        self.add(name, pins["Q"], pins["D"], register)

    def netlist(
        self,
        inputs: Mapping[str, Signal],
        outputs: Mapping[str, Signal],
        build: Callable[[Sequence[Signal], Sequence[Signal]], Circuit],
    ) -> Netlist:
        """From the ports by name. `build` makes the circuit that has these inputs and these outputs."""
        sources = [*inputs.values(), *self.states]
        ends = [*outputs.values(), *self._next_values, *self._synchronous]
        check_ports(len(sources), len(ends) if outputs else 0)
        if not self._cells:
            return Netlist(build(sources, ends), tuple(inputs), tuple(outputs))
        input_names = _extended(inputs, self._names)
        inner = [f"{name}.next" for name in input_names[len(inputs) :]]
        output_names = _extended(outputs, [*inner, *(f"control.{i}" for i in range(len(self._synchronous)))])
        controls = ""
        if self._controls:
            controls = stored_text(as_expression(build(sources, [*self._controls]), GateLibrary.named(["not"])))
        registers = Registers(len(inputs), len(outputs), tuple(self._cells), controls)
        return Netlist(build(sources, ends), input_names, output_names, registers=registers)


def _extended(ports: Mapping[str, object], more: Sequence[str]) -> tuple[str, ...]:
    names = dict.fromkeys(ports)
    for name in more:
        while name in names:
            name += "_"
        names[name] = None
    return tuple(names)

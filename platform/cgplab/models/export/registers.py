"""The stored registers of a circuit, and how Verilog and BLIF write them around its logic."""

from collections.abc import Sequence
from itertools import product
from typing import Any, NamedTuple

from pydantic import TypeAdapter, ValidationError

from cgpcore.circuits.registers import Pin, Register, Registers
from cgpcore.expressions.expression import Expression, ExpressionError
from cgpcore.expressions.parsing import parse
from cgplab.errors import InputError


class Signals(NamedTuple):
    """The names under which a format writes the signals at the registers."""

    states: Sequence[str]
    next_values: Sequence[str]
    synchronous: Sequence[str]
    controls: Sequence[str]


def controls_of(registers: Registers) -> Expression:
    inputs = registers.inputs + len(registers.cells)
    return parse(registers.controls, inputs) if registers.controls else Expression(inputs, (), (), is_circuit=True)


def _are_among(pins: Sequence[Pin | None], signals: int) -> bool:
    return all(0 <= pin.signal < signals and pin.level in (0, 1) for pin in pins if pin)


def _is_whole(cell: Register, controls: int, synchronous: int) -> bool:
    resets = [*cell.asynchronous, *filter(None, [cell.reset])]
    return (
        _are_among([cell.clock, *(each.pin for each in cell.asynchronous)], controls)
        and _are_among([cell.enable, cell.reset.pin if cell.reset else None], synchronous)
        and {cell.first_value or 0, *(each.value for each in resets)} <= {0, 1}
    )


def registers_of(stored: Any, inputs: int, outputs: int) -> Registers:
    """From a run's `extra.registers`, given the size of its logic. A combinational circuit has no cells."""
    if stored is None:
        return Registers(inputs, outputs, (), "")
    damaged = InputError("the stored run is damaged: its registers do not match its circuit")
    try:
        registers = TypeAdapter(Registers).validate_python(stored)
        controls, count = controls_of(registers), len(registers.cells)
    except (ValidationError, ExpressionError):
        raise damaged from None
    synchronous = outputs - registers.outputs - count
    if min(registers.inputs, registers.outputs, synchronous) < 0 or registers.inputs + count != inputs:
        raise damaged
    if not controls.is_circuit or not all(
        _is_whole(each, len(controls.roots), synchronous) for each in registers.cells
    ):
        raise damaged
    return registers


def _active(pin: Pin, names: Sequence[str]) -> str:
    return "!" * (1 - pin.level) + names[pin.signal]


def _edge(pin: Pin, names: Sequence[str]) -> str:
    return f"{('negedge', 'posedge')[pin.level]} {names[pin.signal]}"


def _always_block(cell: Register, state: str, next_value: str, signals: Signals, clock: str) -> str:
    edges = [_edge(cell.clock, signals.controls) if cell.clock else f"posedge {clock}"]
    edges += [_edge(each.pin, signals.controls) for each in cell.asynchronous]
    steps = [f"if ({_active(pin, signals.controls)}) {state} <= 1'b{value}; else " for pin, value in cell.asynchronous]
    enable = f"if ({_active(cell.enable, signals.synchronous)}) " if cell.enable else ""
    reset = ""
    if cell.reset:
        reset = f"if ({_active(cell.reset.pin, signals.synchronous)}) {state} <= 1'b{cell.reset.value}; else "
    steps += (enable, reset) if cell.reset_needs_enable else (reset, enable)
    return f"always @({' or '.join(edges)}) {''.join(steps)}{state} <= {next_value};"


def verilog_lines(registers: Registers, signals: Signals, clock: str) -> list[str]:
    """`clock` is the port for the registers that name none."""
    cells = list(zip(registers.cells, signals.states, signals.next_values, strict=True))
    lines = [f"initial {state} = 1'b{cell.first_value};" for cell, state, _ in cells if cell.first_value is not None]
    return lines + [_always_block(*each, signals, clock) for each in cells]


def _folded(cell: Register, state: str, next_value: str, synchronous: Sequence[str], signal: str) -> list[str]:
    """A `.names` that applies the enable and the synchronous reset, which a `.latch` does not have."""
    places = sorted({pin.signal for pin in (cell.enable, cell.reset.pin if cell.reset else None) if pin})
    lines = [f".names {' '.join([next_value, state, *(synchronous[i] for i in places), signal])}"]
    for row in product((0, 1), repeat=2 + len(places)):
        if cell.stored_value(row[0], row[1], dict(zip(places, row[2:], strict=True)), lambda s, a, b: a if s else b):
            lines.append(f"{''.join(map(str, row))} 1")
    return lines


def _blif_cell(cell: Register, state: str, data: str, controls: Sequence[str]) -> str:
    if not cell.asynchronous:
        clock = f" {('fe', 're')[cell.clock.level]} {controls[cell.clock.signal]}" if cell.clock else ""
        return f".latch {data} {state}{clock} {2 if cell.first_value is None else cell.first_value}"
    if cell.first_value is not None or not cell.clock:
        raise InputError(
            f"BLIF cannot give the register {state[:60]!r} both an asynchronous reset and a first value; "
            "export it as verilog"
        )
    reset, *others = cell.asynchronous
    pins = {"C": cell.clock, **({"S": others[0].pin} if others else {}), "R": reset.pin}
    levels = "".join("NP"[pin.level] for pin in pins.values())
    name = f"$_DFFSR_{levels}_" if others else f"$_DFF_{levels}{reset.value}_"
    links = " ".join(f"{letter}={controls[pin.signal]}" for letter, pin in pins.items())
    return f".subckt {name} {links} D={data} Q={state}"


def blif_lines(registers: Registers, signals: Signals, wires: Sequence[str]) -> list[str]:
    """`wires` has a free name for each register. One with an asynchronous reset is written as Yosys writes it."""
    lines = []
    for cell, state, data, wire in zip(registers.cells, signals.states, signals.next_values, wires, strict=True):
        if cell.enable or cell.reset:
            lines += _folded(cell, state, data, signals.synchronous, wire)
        lines.append(_blif_cell(cell, state, wire if cell.enable or cell.reset else data, signals.controls))
    return lines

"""A recurrent circuit as a netlist, in which each delay is a register."""

from collections.abc import Sequence
from typing import Any

from cgpcore.circuits.registers import Register, Registers
from cgpcore.expressions.expression import Expression
from cgplab.models.export.names import opened


def as_registers(
    expression: Expression, features: Sequence[str], outputs: Sequence[str]
) -> tuple[Expression, list[str], list[str], dict[str, Any]]:
    """The logic between the registers, the names of its ports, and the registers. They start at 0 and share a clock."""
    cells = (Register(first_value=0),) * len(expression.delays())
    registers = Registers(expression.inputs, len(expression.roots), cells, controls="")
    return *opened(expression, features, outputs), registers.stored()

"""A circuit as a task: find a smaller one that does the same."""

from dataclasses import dataclass, field
from typing import Any, ClassVar

from cgpcore.circuits.circuit import Circuit
from cgpcore.circuits.number import Number
from cgpcore.circuits.registers import Registers
from cgpcore.compiler.arrays import Array
from cgpcore.tasks.truth_table import TruthTable


@dataclass(frozen=True, eq=False)
class Netlist:
    family: ClassVar[str] = "netlist"
    default_objective: ClassVar[str] = "gates"

    circuit: Circuit
    input_names: tuple[str, ...]
    output_names: tuple[str, ...]
    module: dict[str, Any] = field(default_factory=dict)
    """Of a circuit from Verilog, its module's `name` and `ports`, which a result is exported with."""
    number: Number | None = None
    """What its outputs mean as a number. None stands for all of them in their order, unsigned."""
    unclear_ports: tuple[str, ...] = ()
    """The output ports, as long as the user must still say which of them form a number."""
    name: str | None = None
    """Of a circuit from BLIF, its model's name."""
    parameters: tuple[str, ...] = ()
    """Those of a Verilog module. The circuit is made for one value of each."""
    registers: Registers | None = None
    """With them, `circuit` is the logic between the registers, and has extra inputs and outputs for them."""
    dont_cares: Circuit | None = None
    """It has the same inputs and outputs, and gives 1 where an output may have either value."""

    def stored(self) -> dict[str, Any]:
        """What a run keeps of it in `extra`, for the exports."""
        module = {"module": self.module} if self.module else {}
        return module | ({"registers": self.registers.stored()} if self.registers else {})

    def identity(self) -> tuple[list[Array], list[Any]]:
        """The arrays and the facts that tell it from other tasks."""
        facts: list[Any] = [self.input_names, self.output_names, self.module]
        if number_of(self) != Number.of_all(len(self.output_names)):
            facts.append(self.number)
        if self.registers:
            facts.append(self.registers)
        circuits = [self.circuit] if self.dont_cares is None else [self.circuit, self.dont_cares]
        return [array for each in circuits for array in (each.gates, each.outputs)], facts


def number_of(task: TruthTable | Netlist) -> Number:
    return task.number if isinstance(task, Netlist) and task.number else Number.of_all(len(task.output_names))

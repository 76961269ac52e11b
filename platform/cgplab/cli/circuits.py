"""The options for circuits."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

from cgplab.readers.circuits.options import CircuitOptions


def _of_circuits(help_text: str, *names: str) -> Any:
    return typer.Option(*names, help=help_text, rich_help_panel="Circuits", show_default=False)


ModuleName = Annotated[str | None, _of_circuits("The name of the Verilog module or BLIF model.")]
Buses = Annotated[bool, _of_circuits("In Verilog, join a[0], a[1], … into one port.", "--buses")]


@dataclass(frozen=True)
class CircuitFileFlags:
    """What `fit` takes from the file of a circuit."""

    outputs: Annotated[
        list[str] | None, _of_circuits("The output columns of a table of 0, 1 and x, as in sum,cout.")
    ] = None
    top: Annotated[str | None, _of_circuits("The Verilog module to read, if the file has several.")] = None
    number: Annotated[
        list[str] | None,
        _of_circuits("The output ports whose error is bounded, the most significant first, as in cout,sum."),
    ] = None
    parameter: Annotated[
        list[str] | None, _of_circuits("A parameter of the Verilog module, as in W=8; may be repeated.")
    ] = None

    def options(self, sources: Sequence[Path] = ()) -> CircuitOptions:
        outputs, number, parameters = (tuple(each or ()) for each in (self.outputs, self.number, self.parameter))
        return CircuitOptions(outputs, self.top, number, parameters, tuple(str(each.absolute()) for each in sources))


@dataclass(frozen=True)
class CircuitFlags:
    """The options of `fit` that `Circuits` gets. None stands for one that was not given."""

    gates: Annotated[
        str | None,
        _of_circuits("aig, xaig, or a list from and, or, nand, nor, xor, xnor (the default), not, mux, maj."),
    ] = None
    objective: Annotated[
        str | None,
        _of_circuits("What to minimise: gates or area (the default), depth, delay, or front for the whole trade."),
    ] = None
    max_depth: Annotated[
        str | None, _of_circuits("The most gates on a path, or none; by default a netlist's own depth.")
    ] = None
    liberty: Annotated[Path | None, _of_circuits("A Liberty file: minimise the area in its standard cells.")] = None
    dont_use: Annotated[list[str] | None, _of_circuits("Cells to leave out, as in '*_16'; may be repeated.")] = None
    max_delay: Annotated[
        str | None, _of_circuits("The most delay in ps, or none; by default that of ABC's area-minded mapping.")
    ] = None
    lut: Annotated[int | None, _of_circuits("Minimise LUTs with this many inputs, from 3 to 6.")] = None
    max_error: Annotated[int | None, _of_circuits("The most error of the outputs as a number.")] = None
    mean_error: Annotated[float | None, _of_circuits("The most that this error may be on average.")] = None
    max_relative_error: Annotated[
        float | None, _of_circuits("The most error as a share of the right number, as in 0.05; a 0 stays 0.")
    ] = None
    proof_seconds: Annotated[
        float | None, _of_circuits("The time to prove a result with more than 20 inputs; 30 by default.")
    ] = None

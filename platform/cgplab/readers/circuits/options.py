"""What a user can say about the file of a circuit."""

from dataclasses import dataclass


@dataclass(frozen=True)
class CircuitOptions:
    outputs: tuple[str, ...] = ()
    """The output columns of a table of bits."""
    top: str | None = None
    """The Verilog module to read."""
    number: tuple[str, ...] = ()
    """The output ports that form one number, the most significant first."""
    parameter: tuple[str, ...] = ()
    """Values for the parameters of the Verilog module, each as in `W=8`."""
    sources: tuple[str, ...] = ()
    """The paths of the other Verilog files of the design."""


NO_CIRCUIT_OPTIONS = CircuitOptions()

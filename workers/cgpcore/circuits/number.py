"""How the outputs of a circuit are read as a number, whose error an approximate circuit bounds."""

from typing import NamedTuple

MOST_APPROXIMATE_OUTPUTS = 32


class Number(NamedTuple):
    """The outputs that are no part of it must stay exact."""

    outputs: tuple[int, ...]
    """Their places among the circuit's outputs, from the lowest bit up."""
    is_signed: bool = False
    """Whether it is in two's complement."""

    @classmethod
    def of_all(cls, outputs: int) -> "Number":
        """All outputs as one unsigned number, with the first as the lowest bit."""
        return cls(tuple(range(outputs)))

    def others(self, outputs: int) -> list[int]:
        return sorted(set(range(outputs)) - set(self.outputs))

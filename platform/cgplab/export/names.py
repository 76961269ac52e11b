"""The names of a solution's signals. A user's name is text, whatever it holds."""

from collections.abc import Iterable, Sequence

from cgplab.errors import InputError
from cgplab.export.parsing import Program


def printable(name: str) -> str:
    return "".join(letter if letter.isprintable() else " " for letter in name)


def distinct(names: Iterable[str]) -> list[str]:
    """A name that is taken by an earlier one gets underscores added."""
    taken: dict[str, None] = {}
    for name in names:
        while name in taken:
            name += "_"
        taken[name] = None
    return list(taken)


def output_names(program: Program, given: Sequence[str]) -> list[str]:
    if given and len(given) != len(program.roots):
        raise InputError(f"the stored run is damaged: it has {len(given)} names for {len(program.roots)} outputs")
    return list(given) or ([f"y{i}" for i in range(len(program.roots))] if program.is_circuit else ["y"])


def signal_names(program: Program, inputs: Sequence[str], outputs: Sequence[str]) -> tuple[list[str], list[str]]:
    """All different: the names of a circuit's inputs followed by those of its gates, and those of its outputs."""
    names = distinct([*inputs, *outputs, *(f"n{i}" for i in range(len(program.steps)))])
    ports = len(inputs) + len(outputs)
    return names[: len(inputs)] + names[ports:], names[len(inputs) : ports]

"""The names of a solution's signals. A user's name is text, whatever it holds."""

from collections.abc import Iterable, Sequence

from cgpcore.expressions.expression import Expression
from cgpcore.expressions.notation import is_one_formula, plain_signals
from cgplab.errors import InputError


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


def output_names(expression: Expression, given: Sequence[str]) -> list[str]:
    if given and len(given) != len(expression.roots):
        raise InputError(f"the stored run is damaged: it has {len(given)} names for {len(expression.roots)} outputs")
    return list(given) or (["y"] if is_one_formula(expression) else [f"y{i}" for i in range(len(expression.roots))])


def opened(
    expression: Expression, features: Sequence[str], outputs: Sequence[str]
) -> tuple[Expression, list[str], list[str]]:
    """One step in time, with the names of its inputs and outputs. Each delay `r0` is read, and `next r0` written."""
    outputs = output_names(expression, outputs)
    if not (delays := len(expression.delays())):
        return expression, list(features), outputs
    registers = distinct([*features, *outputs, *(f"r{i}" for i in range(delays))])[-delays:]
    return expression.opened(), [*features, *registers], [*outputs, *(f"next {name}" for name in registers)]


def signal_names(expression: Expression, inputs: Sequence[str], outputs: Sequence[str]) -> tuple[list[str], list[str]]:
    """All different: the names of the inputs followed by those of the steps, and those of the outputs."""
    names = distinct([*inputs, *outputs, *plain_signals(expression)[expression.inputs :]])
    ports = len(inputs) + len(outputs)
    return names[: len(inputs)] + names[ports:], names[len(inputs) : ports]

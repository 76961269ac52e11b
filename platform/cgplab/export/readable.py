"""A solution for people to read, in the user's names."""

from collections import Counter
from collections.abc import Sequence

from cgplab.export.infix import ATOM, SUM, Notation, Text, gate_lines
from cgplab.export.names import output_names, printable, signal_names
from cgplab.export.parsing import parse

DIGITS = 6


class _Rounded(Notation):
    def __init__(self, digits: int) -> None:
        self._digits = digits

    def number(self, value: float) -> Text:
        text = repr(float(f"{value:.{self._digits}g}")).removesuffix(".0")
        return Text(text, SUM if text.startswith("-") else ATOM)

    def operation(self, name: str, arguments: Sequence[Text]) -> Text:
        if (arguments[0].text, name) in (("0", "+"), ("1", "*")):  # The scaling of an exact law.
            return arguments[1]
        return super().operation(name, arguments)


def quoted(name: str) -> str:
    """In backticks if it could be taken for a piece of the formula."""
    return name if name.isidentifier() else f"`{printable(name)}`"


def readable(expression: str, features: Sequence[str], outputs: Sequence[str] = (), digits: int = DIGITS) -> str:
    """A formula with its constants rounded to significant digits, or a line for each gate and output of a circuit."""
    program = parse(expression, len(features))
    if not program.is_circuit:
        return _Rounded(digits).formula(program, [quoted(name) for name in features])
    signals, ports = signal_names(program, features, output_names(program, outputs))
    signals = [quoted(name) for name in signals]
    ends = [(quoted(port), signals[root]) for port, root in zip(ports, program.roots, strict=True)]
    return "\n".join(f"{signal} = {definition}" for signal, definition in gate_lines(program, signals) + ends)


def reused(expression: str, features: Sequence[str], digits: int = DIGITS) -> list[tuple[str, int]]:
    """The subexpressions of a formula that feed more than one place, the largest first, and how often each occurs."""
    program = parse(expression, len(features))
    if program.is_circuit:
        return []
    occurrences, uses = Counter(program.roots), Counter[int]()
    for number, operation in reversed(program.operations()):
        for source in operation.sources:
            occurrences[source] += occurrences[number]
            uses[source] += 1
    parts = _Rounded(digits).parts(program, [quoted(name) for name in features])
    found = [(parts[number].text, occurrences[number]) for number, _ in program.operations() if uses[number] > 1]
    return sorted(found, key=lambda pair: -len(pair[0]))

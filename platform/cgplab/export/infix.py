"""Steps as infix text, with just the brackets that keep the order of every operation."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from cgplab.export.parsing import Operation, Program

SUM, PRODUCT, POWER, ATOM = range(4)

BITWISE = {
    "and": "{} & {}",
    "or": "{} | {}",
    "xor": "{} ^ {}",
    "nand": "~({} & {})",
    "nor": "~({} | {})",
    "xnor": "~({} ^ {})",
}


class Text(NamedTuple):
    text: str
    binding: int = ATOM


class Notation:
    """The stored notation. A format overrides what it writes otherwise."""

    brackets = "({})"
    times = "*"

    def number(self, value: float) -> Text:
        return Text(repr(value), SUM if repr(value).startswith("-") else ATOM)

    def call(self, name: str, arguments: Sequence[Text]) -> Text:
        return Text(name + self.brackets.format(", ".join(argument.text for argument in arguments)))

    def grouped(self, part: Text, binding: int) -> str:
        return part.text if part.binding >= binding else self.brackets.format(part.text)

    def operation(self, name: str, arguments: Sequence[Text]) -> Text:
        if name.isidentifier():
            return self.call(name, arguments)
        if len(arguments) == 1:
            return Text(f"-{self.grouped(arguments[0], ATOM)}", SUM)
        binding, sign = SUM if name in "+-" else PRODUCT, self.times if name == "*" else name
        return Text(f"{self.grouped(arguments[0], binding)} {sign} {self.grouped(arguments[1], binding + 1)}", binding)

    def parts(self, program: Program, names: Sequence[str]) -> list[Text]:
        """Every input and step of a formula, unfolded."""
        parts = [Text(name) for name in names]
        for step in program.steps:
            if isinstance(step, Operation):
                parts.append(self.operation(step.name, [parts[source] for source in step.sources]))
            else:
                parts.append(self.number(step))
        return parts

    def formula(self, program: Program, names: Sequence[str]) -> str:
        return self.parts(program, names)[program.roots[0]].text


def gate_lines(program: Program, signals: Sequence[str], gates: Mapping[str, str] = BITWISE) -> list[tuple[str, str]]:
    """For each gate its signal and its definition. `signals` names the inputs and then the gates."""
    return [
        (signals[number], gates[name].format(*(signals[source] for source in sources)))
        for number, (name, sources) in program.operations()
    ]

"""An expression as text, with just the brackets that keep the order of every operation, so that it rounds alike."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from cgpcore.expressions.expression import Delay, Expression, Operation, sources_of
from cgpcore.expressions.functions import Function

NEGATIVE, SUM, PRODUCT, POWER, ATOM = range(5)
"""How tightly a piece of text holds together."""

_LONGEST_UNFOLDED = 180  # Python reads no more than 200 brackets within each other.


class Text(NamedTuple):
    text: str
    binding: int = ATOM


def unfolds(expression: Expression) -> bool:
    """Whether each output is written as one formula. Re-use can double a formula's length at every node."""
    if expression.is_circuit or expression.delays():
        return False
    lengths = [1] * expression.inputs
    for step in expression.steps:
        sources = step.sources if isinstance(step, Operation) else ()
        lengths.append(min(1 + sum(lengths[source] for source in sources), _LONGEST_UNFOLDED + 1))
    return max(lengths) <= _LONGEST_UNFOLDED


def is_one_formula(expression: Expression) -> bool:
    return len(expression.roots) == 1 and unfolds(expression)


def _folded(expression: Expression) -> set[int]:
    """In a recurrent formula, the sums and products that are written where they are used, as a neuron's are."""
    delayed = {delay.source for _, delay in expression.delays()}
    if expression.is_circuit or not delayed:
        return set()
    uses = Counter([*expression.roots, *(source for step in expression.steps for source in sources_of(step))])
    lengths: dict[int, int] = {}
    for number, (function, sources) in expression.operations():
        length = 1 + sum(lengths.get(source, 1) for source in sources)
        if function.sign and uses[number] == 1 and number not in delayed and length <= _LONGEST_UNFOLDED:
            lengths[number] = length
    return set(lengths)


class Notation:
    """Python's syntax. A format overrides what it writes otherwise."""

    brackets = "({})"
    times = "*"
    negative_number = SUM

    def number(self, value: float) -> Text:
        return Text(repr(value), self.negative_number if repr(value).startswith("-") else ATOM)

    def grouped(self, part: Text, binding: int) -> str:
        return part.text if part.binding >= binding else self.brackets.format(part.text)

    def called(self, name: str, arguments: Sequence[Text]) -> Text:
        return Text(name + self.brackets.format(", ".join(argument.text for argument in arguments)))

    def call(self, function: Function, arguments: Sequence[Text]) -> Text:
        return self.called(function.name, arguments)

    def gate(self, gate: Function, signals: Sequence[str]) -> str:
        return gate.sign.format(*signals)

    def delayed(self, signal: str) -> str:
        return f"{signal}[t - 1]"

    def operation(self, function: Function, arguments: Sequence[Text]) -> Text:
        if not (sign := function.sign):
            return self.call(function, arguments)
        if function.arity == 1:
            return Text(f"{sign}{self.grouped(arguments[0], ATOM)}", self.negative_number)
        binding, sign = SUM if sign in "+-" else PRODUCT, self.times if sign == "*" else sign
        return Text(f"{self.grouped(arguments[0], binding)} {sign} {self.grouped(arguments[1], binding + 1)}", binding)

    def parts(self, expression: Expression, inputs: Sequence[str]) -> list[Text]:
        """Every input and step of a formula, unfolded."""
        parts = [Text(name) for name in inputs]
        for step in expression.steps:
            if isinstance(step, Operation):
                parts.append(self.operation(step.function, [parts[source] for source in step.sources]))
            else:
                assert not isinstance(step, Delay)
                parts.append(self.number(step))
        return parts

    def formula(self, expression: Expression, inputs: Sequence[str]) -> str:
        """For an expression that `is_one_formula`."""
        return self.parts(expression, inputs)[expression.roots[0]].text

    def definitions(self, expression: Expression, signals: Sequence[str]) -> tuple[list[tuple[str, str]], list[str]]:
        """The operations that get a line of their own, as their signal and its definition; and each output's text.

        `signals` names the inputs and then the steps.
        """
        if unfolds(expression):
            parts = self.parts(expression, signals[: expression.inputs])
            return [], [parts[root].text for root in expression.roots]
        parts, lines, folded = [Text(name) for name in signals], [], _folded(expression)
        for number, step in expression.numbered():
            if isinstance(step, Delay):
                lines.append((signals[number], self.delayed(signals[step.source])))
            elif not isinstance(step, Operation):
                parts[number] = self.number(step)
            elif number in folded:
                parts[number] = self.operation(step.function, [parts[i] for i in step.sources])
            elif expression.is_circuit:
                lines.append((signals[number], self.gate(step.function, [signals[i] for i in step.sources])))
            else:
                lines.append((signals[number], self.operation(step.function, [parts[i] for i in step.sources]).text))
        return lines, [parts[root].text for root in expression.roots]


class _Stored(Notation):
    negative_number = NEGATIVE


def plain_signals(expression: Expression, nodes: Sequence[int] | None = None) -> list[str]:
    """`x0, x1, …` and then the steps: `r0, r1, …` for delays, and `n0, n1, …` or these numbers for the others."""
    others = range(len(expression.steps) - len(expression.delays())) if nodes is None else nodes
    names = [f"x{i}" for i in range(expression.inputs)] + [f"n{i}" for i in others]
    for i, (number, _) in enumerate(expression.delays()):
        names.insert(number, f"r{i}")
    return names


def stored_text(expression: Expression, nodes: Sequence[int] | None = None) -> str:
    """The column `expression`: one formula, or assignments that end with those of `y0, y1, …`."""
    lines, outputs = _Stored().definitions(expression, plain_signals(expression, nodes))
    if is_one_formula(expression):
        return outputs[0]
    if not expression.is_circuit and all(root < expression.inputs for root in expression.roots):
        outputs = [f"+{output}" for output in outputs]  # Bare inputs would be read as a circuit's.
    return "\n".join(f"{name} = {text}" for name, text in [*lines, *((f"y{i}", y) for i, y in enumerate(outputs))])


def scaled_text(expression: Expression, intercept: float, slope: float) -> str:
    """The same for intercept + slope · formula."""
    notation = _Stored()
    formula = notation.grouped(notation.parts(expression, plain_signals(expression, ()))[expression.roots[0]], ATOM)
    return f"{intercept!r} {'-' if slope < 0 else '+'} {abs(slope)!r} * {formula}"

"""A formula or a circuit apart from any genome. What is scored, printed, predicted with and exported is this."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cgpcore.compiler.arrays import Array
from cgpcore.expressions.functions import Function

_CHUNK_CELLS = 2**21


class ExpressionError(ValueError):
    """An expression that cannot be read or computed."""


class Operation(NamedTuple):
    function: Function
    sources: tuple[int, ...]


@dataclass(frozen=True)
class Delay:
    """The value that an operation had on the row before, and 0 on the first row. In a circuit it is a register."""

    source: int


Step = float | Operation | Delay


def sources_of(step: Step) -> tuple[int, ...]:
    return step.sources if isinstance(step, Operation) else (step.source,) if isinstance(step, Delay) else ()


@dataclass(frozen=True)
class Expression:
    inputs: int
    steps: tuple[Step, ...]
    """Sources and roots number the inputs and then the steps. Only a delay may come before its source."""
    roots: tuple[int, ...]
    """One for each output."""
    is_circuit: bool = False

    def numbered(self) -> list[tuple[int, Step]]:
        return list(enumerate(self.steps, self.inputs))

    def operations(self) -> list[tuple[int, Operation]]:
        return [(number, step) for number, step in self.numbered() if isinstance(step, Operation)]

    def delays(self) -> list[tuple[int, Delay]]:
        return [(number, step) for number, step in self.numbered() if isinstance(step, Delay)]

    def functions(self) -> list[Function]:
        return list(dict.fromkeys(operation.function for _, operation in self.operations()))

    def used_inputs(self) -> list[int]:
        used = {*self.roots, *(source for _, operation in self.operations() for source in operation.sources)}
        return sorted(number for number in used if number < self.inputs)

    def occurrences(self) -> list[int]:
        """How often each input and step occurs once the graph is unfolded into trees. The sum is their length."""
        counts = [0] * (self.inputs + len(self.steps))
        for root in self.roots:
            counts[root] += 1
        for number, operation in reversed(self.operations()):
            for source in operation.sources:
                counts[source] += counts[number]
        return counts

    def _rearranged(self, inputs: Sequence[int], kept: Sequence[int], roots: Sequence[int]) -> "Expression":
        """With these of its inputs and steps as the inputs, and these as the steps."""
        number, steps = {old: new for new, old in enumerate([*inputs, *kept])}, list[Step]()
        for step in (self.steps[old - self.inputs] for old in kept):
            if isinstance(step, Operation):
                step = Operation(step.function, tuple(number[source] for source in step.sources))
            steps.append(Delay(number[step.source]) if isinstance(step, Delay) else step)
        return Expression(len(inputs), tuple(steps), tuple(number[root] for root in roots), self.is_circuit)

    def needed(self) -> list[int]:
        """The numbers of the steps that some output needs, now or later."""
        needed, waiting = set[int](), list(self.roots)
        while waiting:
            if (number := waiting.pop()) >= self.inputs and number not in needed:
                needed.add(number)
                waiting += sources_of(self.steps[number - self.inputs])
        return sorted(needed)

    def pruned(self) -> "Expression":
        """Without the steps that no output needs."""
        return self._rearranged(range(self.inputs), self.needed(), self.roots)

    def opened(self) -> "Expression":
        """One step in time: each delay becomes one more input, and its source one more output."""
        delays = dict(self.delays())
        kept = [number for number, _ in self.numbered() if number not in delays]
        roots = [*self.roots, *(delay.source for delay in delays.values())]
        return self._rearranged([*range(self.inputs), *delays], kept, roots)

    def require_meanings(self) -> None:
        for function in self.functions():
            if function.numpy is None:
                raise ExpressionError(
                    f"the formula calls {function.name!r}, which only its plug-in can compute; give --plugin FILE"
                )

    def parts(self, x: Array) -> Iterator[list[Array]]:
        """The values of every input and step, for a chunk of the rows at a time."""
        self.require_meanings()
        if self.delays():
            yield from self._parts_in_time(x)
            return
        size = max(64, _CHUNK_CELLS // max(64, len(self.steps)))
        for start in range(0, len(x), size):
            chunk = x[start : start + size]
            values = list(chunk.T)
            with np.errstate(all="ignore"):
                for step in self.steps:
                    if isinstance(step, Operation) and step.function.numpy:
                        value = step.function.numpy(*(values[source] for source in step.sources))
                        values.append(value if step.sources else np.full(len(chunk), value))
                    else:
                        values.append(np.full(len(chunk), step))
            yield values

    def _parts_in_time(self, x: Array) -> Iterator[list[Array]]:
        """The rows are steps in time, so they are computed one after the other."""
        dtype, numbered = bool if self.is_circuit else float, self.numbered()
        size, before = max(1, _CHUNK_CELLS // len(numbered)), np.zeros(self.inputs + len(numbered), dtype)
        for start in range(0, len(x), size):
            values = np.empty((len(x[start : start + size]), len(before)), dtype)
            values[:, : self.inputs] = x[start : start + size]
            with np.errstate(all="ignore"):
                for now in values:
                    for number, step in numbered:
                        if isinstance(step, Operation) and step.function.numpy:
                            now[number] = step.function.numpy(*(now[source] for source in step.sources))
                        else:
                            now[number] = before[step.source] if isinstance(step, Delay) else step
                    before = now
            yield list(values.T)

    def outputs(self, x: Array) -> Array:
        """Rows × inputs in, rows × outputs out, in plain NumPy. A circuit takes and gives Booleans.

        With delays, the rows are steps in time, and each call starts from an empty memory.
        """
        chunks = [np.column_stack([values[root] for root in self.roots]) for values in self.parts(x)]
        return np.concatenate(chunks) if chunks else np.zeros((0, len(self.roots)), x.dtype)

    def values(self, x: Array) -> Array:
        """The only output, on each row."""
        return self.outputs(x)[:, 0]

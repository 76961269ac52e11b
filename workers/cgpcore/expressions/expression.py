"""A formula or a circuit apart from any genome. What is scored, printed, predicted with and exported is this."""

from collections.abc import Iterator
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


Step = float | Operation


@dataclass(frozen=True)
class Expression:
    inputs: int
    steps: tuple[Step, ...]
    """Constants and operations, each after its sources. Sources and roots number the inputs and then the steps."""
    roots: tuple[int, ...]
    """One for each output."""
    is_circuit: bool = False

    def numbered(self) -> list[tuple[int, Step]]:
        return list(enumerate(self.steps, self.inputs))

    def operations(self) -> list[tuple[int, Operation]]:
        return [(number, step) for number, step in self.numbered() if isinstance(step, Operation)]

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

    def pruned(self) -> "Expression":
        """Without the steps that no output needs."""
        occurrences, number, steps = self.occurrences(), {i: i for i in range(self.inputs)}, list[Step]()
        for old, step in self.numbered():
            if occurrences[old]:
                number[old] = self.inputs + len(steps)
                if isinstance(step, Operation):
                    step = Operation(step.function, tuple(number[source] for source in step.sources))
                steps.append(step)
        return Expression(self.inputs, tuple(steps), tuple(number[root] for root in self.roots), self.is_circuit)

    def require_meanings(self) -> None:
        for function in self.functions():
            if function.numpy is None:
                raise ExpressionError(
                    f"the formula calls {function.name!r}, which only its plug-in can compute; give --plugin FILE"
                )

    def parts(self, x: Array) -> Iterator[list[Array]]:
        """The values of every input and step, for a chunk of the rows at a time."""
        self.require_meanings()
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

    def outputs(self, x: Array) -> Array:
        """Rows × inputs in, rows × outputs out, in plain NumPy. A circuit takes and gives Booleans."""
        chunks = [np.column_stack([values[root] for root in self.roots]) for values in self.parts(x)]
        return np.concatenate(chunks) if chunks else np.zeros((0, len(self.roots)), x.dtype)

    def values(self, x: Array) -> Array:
        """The only output, on each row."""
        return self.outputs(x)[:, 0]

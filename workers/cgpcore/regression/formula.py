"""A decoded formula in plain NumPy: what is reported is computed here, never taken from the fast evaluator."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from cgpcore.arrays import Array
from cgpcore.regression.fitness import FLAT
from cgpcore.regression.functions import Function
from cgpcore.regression.program import CONSTANT, Program
from cgpcore.tasks import Rows

_CHUNK = 2**15
_SAME = 1e-5
_BINDING = {"+": 1, "-": 1, "*": 2, "/": 2}
_ATOM = 3

Step = float | tuple[Function, tuple[int, ...]]
"""A constant, or a function and its arguments. Arguments number the features and then the steps."""


@dataclass(frozen=True)
class Formula:
    features: int
    steps: tuple[Step, ...]
    root: int
    scaling: tuple[float, float] | None = None
    """The intercept and the slope."""

    @classmethod
    def of(cls, program: Program, functions: Sequence[Function]) -> "Formula":
        used = program.steps[program.features : program.ends["size"]][["code", "a", "b", "constant"]].tolist()
        steps = (
            constant if code == CONSTANT else (functions[code], (a, b)[: functions[code].arity])
            for code, a, b, constant in used
        )
        return cls(program.features, tuple(steps), int(program.ends["root"]))

    def _values(self, x: Array) -> Iterator[list[Array]]:
        """The values of every feature and step, for a chunk of the rows at a time."""
        for start in range(0, len(x), _CHUNK):
            chunk = x[start : start + _CHUNK]
            values = list(chunk.T)
            for step in self.steps:
                if isinstance(step, float):
                    values.append(np.full(len(chunk), step))
                else:
                    values.append(step[0].numpy(*(values[argument] for argument in step[1])))
            yield values

    def predict(self, x: Array) -> Array:
        values = np.concatenate([values[self.root].copy() for values in self._values(x)])
        return values if self.scaling is None else self.scaling[0] + self.scaling[1] * values

    def scaled_to(self, rows: Rows) -> "Formula":
        """With the least-squares intercept and slope."""
        values = self.predict(rows.x)
        size = np.abs(values).max() or 1.0
        centred = (values - values.mean()) / size
        flat = centred.std() <= FLAT
        slope = 0.0 if flat else np.mean(centred * (rows.y - rows.y.mean())) / centred.var() / size
        return replace(self, scaling=(float(rows.y.mean() - slope * values.mean()), float(slope)))

    def has_undefined_part(self, x: Array) -> bool:
        """Whether a part, such as 1 / (x - x), is finite on no row. NumPy may recover from that; algebra cannot."""
        finite = np.any([[np.isfinite(value).any() for value in values] for values in self._values(x)], axis=0)
        return not finite.all()

    def reuse(self, x: Array) -> int:
        """The pairs of operator occurrences in the unfolded tree whose values agree on these rows."""
        occurrences = [0] * (self.features + len(self.steps))
        occurrences[self.root] = 1
        operators = []
        for number, step in reversed(list(enumerate(self.steps, self.features))):
            if not isinstance(step, float):
                operators.append(number)
                for argument in step[1]:
                    occurrences[argument] += occurrences[number]
        pairs = list(combinations(operators, 2))
        for rows in (x[:8], x):  # A few rows rule out most pairs.
            for values in self._values(rows):
                pairs = [(i, j) for i, j in pairs if np.isclose(values[i], values[j], 0, _SAME, equal_nan=True).all()]
        repeats = sum(occurrences[i] * (occurrences[i] - 1) // 2 for i in operators)
        return repeats + sum(occurrences[i] * occurrences[j] for i, j in pairs)

    def text(self) -> str:
        """Python syntax that keeps the order of every operation, so that it rounds as `predict` does."""
        parts = [(f"x{i}", _ATOM) for i in range(self.features)]
        for step in self.steps:
            parts.append(_number(step) if isinstance(step, float) else _applied(step[0], [parts[i] for i in step[1]]))
        if self.scaling is None:
            return parts[self.root][0]
        intercept, slope = self.scaling
        return f"{intercept!r} {'-' if slope < 0 else '+'} {abs(slope)!r} * {_grouped(parts[self.root], _ATOM)}"


def _number(value: float) -> tuple[str, int]:
    return repr(value), 0 if np.signbit(value) else _ATOM


def _grouped(part: tuple[str, int], binding: int) -> str:
    return part[0] if part[1] >= binding else f"({part[0]})"


def _applied(function: Function, arguments: list[tuple[str, int]]) -> tuple[str, int]:
    if not function.infix:
        return f"{function.name}({', '.join(text for text, _ in arguments)})", _ATOM
    binding = _BINDING[function.infix]
    return f"{_grouped(arguments[0], binding)} {function.infix} {_grouped(arguments[1], binding + 1)}", binding


def squared_error(formula: Formula, rows: Rows) -> float:
    return float(np.mean((formula.predict(rows.x) - rows.y) ** 2))


def r_squared(formula: Formula, rows: Rows) -> float | None:
    """None where there are no rows, or their target is constant."""
    if len(rows.y) == 0 or rows.y.var() == 0:
        return None
    return float(1 - squared_error(formula, rows) / rows.y.var())

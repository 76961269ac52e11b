"""A form: a formula with named constants, such as `V*S/(K + S)`, and perhaps with parts to be found, such as `?(T)`."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from cgpcore.compiler.arrays import Array
from cgpcore.expressions.expression import Expression, Operation, Step
from cgpcore.expressions.functions import FUNCTIONS, Function
from cgpcore.expressions.written import WrittenFormula

_DEFINITIONS = {
    "tan": "sin(u)/cos(u)",
    "cot": "cos(u)/sin(u)",
    "sinh": "(exp(u) - exp(-u))/2",
    "cosh": "(exp(u) + exp(-u))/2",
    "sech": "2/(exp(u) + exp(-u))",
    "coth": "1/tanh(u)",
    "asinh": "log(u + sqrt(u**2 + 1))",
    "log2": "log(u)/log(2)",
    "erfc": "1 - erf(u)",
}
"""Functions that a form may call, and that are stored by their definitions."""
_DEFINED = {name: Function(name, 1, None) for name in _DEFINITIONS}
_GAP = re.compile(r"`[^`]*`|(\?)(?:\s*\(((?:`[^`]*`|[^()`])*)\))?")
_ARGUMENT = re.compile(r"(?:`[^`]*`|[^,`])+")
_TARGET = re.compile(r"\s*(?:`([^`]*)`|(\w+))\s*=(?!=)")
_LIBRARY = re.compile(r"(`[^`]*`)|\b(?:np|numpy|math)\.")


def written_target(text: str) -> str | None:
    """The name before the equals sign, if there is one."""
    found = _TARGET.match(text)
    return found and (found[1] or found[2])


def right_side(text: str) -> str:
    """On one line, without the target, and without the `np.` of a form that was copied from a program."""
    found = _TARGET.match(text)
    return " ".join(_LIBRARY.sub(r"\1", text[found.end() if found else 0 :]).split())


def gaps_in(text: str) -> list[list[str]]:
    """For each part to be found, the columns that it names. A bare `?` names none."""
    listed = (_ARGUMENT.findall(found[2] or "") for found in _GAP.finditer(text) if found[1])
    return [[name.strip().strip("`") for name in names if name.strip()] for names in listed]


def filled(text: str, parts: Sequence[str]) -> str:
    """With these in the gaps, and in brackets unless they are whole terms or arguments."""
    waiting = iter(parts)

    def part_for(found: re.Match[str]) -> str:
        if not found[1]:
            return found[0]
        before, part, after = text[: found.start()].rstrip()[-1:], next(waiting), text[found.end() :].lstrip()[:1]
        is_whole = before in ("", "(", ",", "+") and after in ("", ")", ",", "+", "-")
        return part if is_whole or part.isidentifier() else f"({part})"

    return _GAP.sub(part_for, text)


class _Builder:
    """An expression in the making, in which equal steps are one."""

    def __init__(self, inputs: int) -> None:
        self._inputs, self._numbers = inputs, dict[Step, int]()

    def step(self, step: Step) -> int:
        return self._numbers.setdefault(step, self._inputs + len(self._numbers))

    def applied(self, name: str, *sources: int) -> int:
        return self.step(Operation(FUNCTIONS[name], sources))

    def total(self, terms: Sequence[int]) -> int:
        """As a balanced tree, which stays shallow for hundreds of groups."""
        half = len(terms) // 2
        return self.applied("add", self.total(terms[:half]), self.total(terms[half:])) if half else terms[0]

    def inlined(self, expression: Expression, arguments: Sequence[int]) -> int:
        numbers = list(arguments)
        for step in expression.steps:
            if not isinstance(step, Operation):
                numbers.append(self.step(step))
                continue
            sources = tuple(numbers[source] for source in step.sources)
            if step.function in _DEFINED.values():
                numbers.append(self.inlined(WrittenFormula(_DEFINITIONS[step.function.name]).expression("u"), sources))
            else:
                numbers.append(self.step(Operation(step.function, sources)))
        return numbers[expression.roots[0]]

    def expression(self, root: int) -> Expression:
        return Expression(self._inputs, tuple(self._numbers), (root,))


@dataclass(frozen=True)
class Form:
    """One without gaps. It is never simplified, so its constants keep their meaning."""

    text: str
    variables: tuple[str, ...]
    constants: tuple[str, ...]
    expression: Expression
    """Its inputs are the variables and then the constants."""

    @classmethod
    def read(cls, text: str, variables: Sequence[str], functions: Mapping[str, Function] = FUNCTIONS) -> "Form":
        """Every name that is no variable's is a constant. It raises `ExpressionError`."""
        written = WrittenFormula(text)
        constants = written.constants(variables)
        parsed = written.expression([*variables, *constants], {**_DEFINED, **FUNCTIONS, **functions})
        builder = _Builder(parsed.inputs)
        root = builder.inlined(parsed, range(parsed.inputs))
        return cls(text, tuple(variables), tuple(constants), builder.expression(root))

    @property
    def used_variables(self) -> list[int]:
        return [number for number in self.expression.used_inputs() if number < len(self.variables)]

    def over_features(self, features: int, places: Array, values: Array | None = None) -> Expression:
        """The form for all groups at once, over features that are the variables and then the groups' indicators.

        `places` is groups × constants, and numbers the parameters. They become further inputs, or else these `values`.
        """
        count = int(places.max(initial=-1)) + 1
        builder = _Builder(features + count * (values is None))
        parameters = range(features, features + count) if values is None else [*map(builder.step, values.tolist())]
        arguments = list(range(len(self.variables)))
        for own in places.T.tolist():
            if len(set(own)) == 1:
                arguments.append(parameters[own[0]])
                continue
            indicators = list(range(len(self.variables), features))
            if len(own) == 2:
                indicators.insert(0, builder.applied("sub", builder.step(1.0), indicators[0]))
            pairs = zip(own, indicators, strict=True)
            arguments.append(builder.total([builder.applied("mul", parameters[i], flag) for i, flag in pairs]))
        return builder.expression(builder.inlined(self.expression, arguments))

"""A form's values and their derivatives by its constants, for many sets of constants at once."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from cgpcore.compiler.arrays import Array
from cgpcore.expressions.expression import Operation
from cgpcore.expressions.forms import Form
from cgpcore.expressions.functions import FUNCTIONS, Function

_BY_NAME: dict[str, tuple[Callable[..., Any], ...]] = {
    "add": (lambda a, b, value: 1.0, lambda a, b, value: 1.0),
    "sub": (lambda a, b, value: 1.0, lambda a, b, value: -1.0),
    "mul": (lambda a, b, value: b, lambda a, b, value: a),
    "div": (lambda a, b, value: 1 / b, lambda a, b, value: -value / b),
    "pow": (lambda a, b, value: b * a ** (b - 1), lambda a, b, value: value * np.log(np.abs(a))),
    "min": (lambda a, b, value: a <= b, lambda a, b, value: a > b),
    "max": (lambda a, b, value: a >= b, lambda a, b, value: a < b),
    "neg": (lambda a, value: -1.0,),
    "exp": (lambda a, value: value,),
    "log": (lambda a, value: 1 / a,),
    "log10": (lambda a, value: 1 / (a * math.log(10)),),
    "sqrt": (lambda a, value: 0.5 / value,),
    "abs": (lambda a, value: np.sign(a),),
    "sin": (lambda a, value: np.cos(a),),
    "cos": (lambda a, value: -np.sin(a),),
    "tanh": (lambda a, value: 1 - value**2,),
    "atan": (lambda a, value: 1 / (1 + a**2),),
    "erf": (lambda a, value: 2 / math.sqrt(math.pi) * np.exp(-(a**2)),),
}
"""By each argument, given the arguments and the value. A finite difference is too coarse to tell constants apart."""
_EXACT = {function: _BY_NAME[name] for name, function in FUNCTIONS.items() if name in _BY_NAME}


def computed(function: Function, arguments: Sequence[Array]) -> Array:
    """A plug-in's function takes only flat arrays of one length."""
    assert function.numpy
    if not function.scalar:
        return function.numpy(*arguments)
    full = np.broadcast_arrays(*arguments)
    return function.numpy(*(each.flatten() for each in full)).reshape(full[0].shape)


def _partial(function: Function, arguments: Sequence[Array], which: int, value: Array) -> Any:
    if function in _EXACT:
        return _EXACT[function][which](*arguments, value)
    step = 1e-6 * np.abs(arguments[which]) + 1e-12
    up, down = (
        computed(function, [each + sign * step * (i == which) for i, each in enumerate(arguments)]) for sign in (1, -1)
    )
    return (up - down) / (2 * step)


def values_of_steps(form: Form, inputs: Sequence[Array]) -> list[Array]:
    """Of every input and step. The inputs are those of the form's expression, in shapes that broadcast together."""
    values = list(inputs)
    for step in form.expression.steps:
        is_call = isinstance(step, Operation)
        values.append(computed(step.function, [values[i] for i in step.sources]) if is_call else np.array(step))  # type: ignore[union-attr]
    return values


def constants_under(form: Form) -> list[frozenset[int]]:
    """For every input and step, the constants on which it depends."""
    under = [frozenset[int]()] * len(form.variables) + [frozenset({i}) for i in range(len(form.constants))]
    for step in form.expression.steps:
        sources = step.sources if isinstance(step, Operation) else ()
        under.append(frozenset[int]().union(*(under[source] for source in sources)))
    return under


def values_and_slopes(form: Form, inputs: Sequence[Array], under: Sequence[frozenset[int]]) -> tuple[Array, list[Any]]:
    """The form's values, and their derivative by each constant, by reverse-mode automatic differentiation."""
    values, root = values_of_steps(form, inputs), form.expression.roots[0]
    slopes: dict[int, Any] = {root: 1.0}
    for number, (function, sources) in reversed(form.expression.operations()):
        arguments = [values[source] for source in sources]
        for which, source in enumerate(sources):
            if under[source]:
                slope = slopes[number] * _partial(function, arguments, which, values[number])
                slopes[source] = slopes[source] + slope if source in slopes else slope
    return values[root], [slopes[number] for number in range(len(form.variables), form.expression.inputs)]


def linear_constants(form: Form) -> Array:
    """Marks constants in which, taken together, the form is linear. Of `a*b*x` that is `a` alone."""

    def is_linear(chosen: Array) -> bool:
        degrees = [0] * len(form.variables) + chosen.astype(int).tolist()
        for step in form.expression.steps:
            sign, own = (
                (step.function.sign, [degrees[i] for i in step.sources]) if isinstance(step, Operation) else ("", [])
            )
            if sign in ("+", "-"):
                degrees.append(max(own))
            elif sign == "*" or (sign == "/" and not own[1]):
                degrees.append(sum(own))
            else:
                degrees.append(2 * any(own))
        return bool(degrees[form.expression.roots[0]] <= 1)

    linear = np.zeros(len(form.constants), bool)
    for constant in range(len(linear)):
        linear[constant] = True
        linear[constant] = is_linear(linear)
    return linear

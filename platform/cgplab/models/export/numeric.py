"""A solution as a Python module that computes it with NumPy."""

import inspect
from collections.abc import Sequence

from cgpcore.expressions.expression import Expression
from cgpcore.expressions.functions import Function
from cgpcore.expressions.notation import Notation, Text, plain_signals
from cgpcore.expressions.protected import STORED_FUNCTIONS
from cgplab.models.export.names import output_names
from cgplab.models.export.plugin_code import plugin_code
from cgplab.models.export.stored import computable

_DEFINED = [function for function in STORED_FUNCTIONS.values() if inspect.isfunction(function.numpy)]
"""The built-in functions that NumPy lacks, whose source goes into the module."""

_MODULE = '''\
"""Found by cgplab. Needs {needs}."""

import numpy as np

FEATURES = {features!r}
{more}

def predict(X):
    """X is an array with a column for each of FEATURES, or a data frame or a dict with those names."""
    if hasattr(X, "keys") and all(name in X for name in FEATURES):
        X = np.column_stack([X[name] for name in FEATURES])
    elif hasattr(X, "keys") and any(isinstance(name, str) for name in X):
        raise ValueError(f"expected the columns {{FEATURES}}")
    X = np.asarray(X, dtype={dtype})
    if X.ndim != 2 or X.shape[1] != len(FEATURES):
        raise ValueError(f"expected rows of {{len(FEATURES)}} values, not an array of shape {{X.shape}}")
    {body}'''


class _NumPy(Notation):
    def call(self, function: Function, arguments: Sequence[Text]) -> Text:
        assert function.numpy
        if function in _DEFINED:
            return self.called(function.name, arguments)
        return self.called(f"own_{function.name}" if function.scalar else f"np.{function.numpy.__name__}", arguments)

    def gate(self, gate: Function, signals: Sequence[str]) -> str:
        return super().gate(gate, signals) if signals else f"np.full(len(X), {bool(gate.on_set)})"


def python(expression: Expression, features: Sequence[str], outputs: Sequence[str] = ()) -> str:
    """A module with `predict(X)`. The user's names appear in it only as strings."""
    lines, ends = _NumPy().definitions(computable(expression), plain_signals(expression))
    body = [f"x{i} = X[:, {i}]  # {features[i]!r}" for i in expression.used_inputs()]
    steps, more = [f"{signal} = {definition}" for signal, definition in lines], ""
    ends = ends if expression.is_circuit else [f"np.full(len(X), {end})" for end in ends]
    if expression.is_circuit or len(ends) > 1:
        steps.append(f"return np.column_stack([{', '.join(ends)}])")
        more = f"OUTPUTS = {output_names(expression, outputs)!r}\n"
    else:
        steps.append(f"return {ends[0]}")
    body += steps if expression.is_circuit else ['with np.errstate(all="ignore"):', *(f"    {step}" for step in steps)]
    own = [f"\n\n{plugin_code(function)}" for function in expression.functions() if function.scalar]
    defined = [function.numpy for function in _DEFINED if function in expression.functions()]
    more += "".join(f"\n\n{inspect.getsource(definition)}" for definition in defined if definition)
    return _MODULE.format(
        needs="NumPy and numba" if own else "NumPy alone",
        features=list(features),
        more=more + "".join(own),
        dtype="bool" if expression.is_circuit else "float",
        body="\n    ".join(body),
    )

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
_MEMORY = '''\
MEMORY = np.zeros({size}, {dtype})


def reset():
    """`predict` takes its rows as steps in time, and goes on from its last call. This clears its memory."""
    MEMORY[:] = 0
'''
_QUIETLY = 'with np.errstate(all="ignore"):'


class _NumPy(Notation):
    def call(self, function: Function, arguments: Sequence[Text]) -> Text:
        assert function.numpy
        if function in _DEFINED:
            return self.called(function.name, arguments)
        return self.called(f"own_{function.name}" if function.scalar else f"np.{function.numpy.__name__}", arguments)

    def gate(self, gate: Function, signals: Sequence[str]) -> str:
        return super().gate(gate, signals) if signals else f"np.full(len(X), {bool(gate.on_set)})"


class _OneRow(_NumPy):
    """NumPy's numbers, unlike Python's, may be divided by 0."""

    def operation(self, function: Function, arguments: Sequence[Text]) -> Text:
        if function.sign == "/":
            return self.called("np.divide", arguments)
        return super().operation(function, arguments)

    def gate(self, gate: Function, signals: Sequence[str]) -> str:
        return super().gate(gate, signals) if signals else f"np.bool_({bool(gate.on_set)})"


def _all_at_once(expression: Expression, features: Sequence[str], as_table: bool) -> list[str]:
    lines, ends = _NumPy().definitions(expression, plain_signals(expression))
    body = [f"x{i} = X[:, {i}]  # {features[i]!r}" for i in expression.used_inputs()]
    steps = [f"{signal} = {definition}" for signal, definition in lines]
    ends = ends if expression.is_circuit else [f"np.full(len(X), {end})" for end in ends]
    steps.append(f"return np.column_stack([{', '.join(ends)}])" if as_table else f"return {ends[0]}")
    return body + (steps if expression.is_circuit else [_QUIETLY, *_indented(steps)])


def _row_by_row(expression: Expression, features: Sequence[str], as_table: bool) -> list[str]:
    signals = plain_signals(expression)
    lines, ends = _OneRow().definitions(expression, signals)
    read = {signals[number]: f"MEMORY[{i}]" for i, (number, _) in enumerate(expression.delays())}
    steps = [
        *(f"x{i} = X[t, {i}]  # {features[i]!r}" for i in expression.used_inputs()),
        *(f"{signal} = {read.get(signal, definition)}" for signal, definition in lines),
        f"MEMORY[:] = {', '.join(signals[delay.source] for _, delay in expression.delays())}",
        f"Y[t] = {', '.join(ends)}",
    ]
    loop = ["for t in range(len(X)):", *_indented(steps)]
    result = "return Y" if as_table else "return Y[:, 0]"
    return [f"Y = np.empty((len(X), {len(ends)}), X.dtype)", _QUIETLY, *_indented(loop), result]


def _indented(lines: Sequence[str]) -> list[str]:
    return [f"    {line}" for line in lines]


def python(expression: Expression, features: Sequence[str], outputs: Sequence[str] = ()) -> str:
    """A module with `predict(X)`, and `reset()` if it has a memory. The user's names appear in it only as strings."""
    as_table, dtype = expression.is_circuit or len(expression.roots) > 1, "bool" if expression.is_circuit else "float"
    delays = len(computable(expression).delays())
    more = f"OUTPUTS = {output_names(expression, outputs)!r}\n" if as_table else ""
    more += _MEMORY.format(size=delays, dtype=dtype) if delays else ""
    own = [f"\n\n{plugin_code(function)}" for function in expression.functions() if function.scalar]
    defined = [function.numpy for function in _DEFINED if function in expression.functions()]
    more += "".join(f"\n\n{inspect.getsource(definition)}" for definition in defined if definition)
    return _MODULE.format(
        needs="NumPy and numba" if own else "NumPy alone",
        features=list(features),
        more=more + "".join(own),
        dtype=dtype,
        body="\n    ".join((_row_by_row if delays else _all_at_once)(expression, features, as_table)),
    )

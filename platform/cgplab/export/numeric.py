"""A solution in NumPy: its values, and a module that computes them."""

from collections.abc import Sequence

import numpy as np

from cgpcore.arrays import Array
from cgplab.export.infix import Notation, Text, gate_lines
from cgplab.export.names import output_names
from cgplab.export.parsing import ARITY, Operation, Program, parse

_NUMPY = {name: name for name in ARITY} | {
    "+": "add",
    "-": "subtract",
    "*": "multiply",
    "/": "divide",
    "min": "minimum",
    "max": "maximum",
    "pow": "power",
    "asin": "arcsin",
    "acos": "arccos",
}
_CHUNK = 2**15

_MODULE = '''\
"""Found by cgplab. Needs NumPy alone."""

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


@np.errstate(all="ignore")
def values(program: Program, x: Array) -> Array:
    """A formula's value on each row."""
    program.require_built_in_functions()
    result = np.empty(len(x))
    for start in range(0, len(x), _CHUNK):
        chunk = x[start : start + _CHUNK]
        parts = list(chunk.T)
        for step in program.steps:
            if isinstance(step, Operation):
                name = "negative" if (step.name, len(step.sources)) == ("-", 1) else _NUMPY[step.name]
                parts.append(getattr(np, name)(*(parts[source] for source in step.sources)))
            else:
                parts.append(np.full(len(chunk), step))
        result[start : start + _CHUNK] = parts[program.roots[0]]
    return result


class _NumPy(Notation):
    def call(self, name: str, arguments: Sequence[Text]) -> Text:
        return super().call(f"np.{_NUMPY[name]}", arguments)


def python(expression: str, features: Sequence[str], outputs: Sequence[str] = ()) -> str:
    """A module with `predict(X)`. The user's names appear in it only as strings."""
    program = parse(expression, len(features))
    program.require_built_in_functions()
    signals = [f"x{i}" for i in range(program.inputs)] + [f"n{i}" for i in range(len(program.steps))]
    body = [f"x{i} = X[:, {i}]  # {features[i]!r}" for i in program.used_inputs()]
    if program.is_circuit:
        body += [f"{signal} = {definition}" for signal, definition in gate_lines(program, signals)]
        body.append(f"return np.column_stack([{', '.join(signals[root] for root in program.roots)}])")
        more, dtype = f"OUTPUTS = {output_names(program, outputs)!r}\n", "bool"
    else:
        formula = _NumPy().formula(program, signals[: program.inputs])
        body += ['with np.errstate(all="ignore"):', f"    return np.full(len(X), {formula})"]
        more, dtype = "", "float"
    return _MODULE.format(features=list(features), more=more, dtype=dtype, body="\n    ".join(body))

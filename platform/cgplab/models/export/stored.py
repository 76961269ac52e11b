"""The expression of a stored run or a saved model, with its functions as they were meant when it was made."""

import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from cgpcore.expressions.expression import Expression, ExpressionError
from cgpcore.expressions.functions import PAPER_FUNCTIONS, Function
from cgpcore.expressions.parsing import parse
from cgpcore.expressions.protected import STORED_FUNCTIONS
from cgplab.errors import InputError

COLUMNS = ("expression", "features", "extra", "versions")
"""Those that `expression_of` reads."""

_FIRST_RELEASE = "0.1.0"


def _entry(record: Mapping[str, Any], column: str, key: str) -> Any:
    with suppress(TypeError, ValueError, AttributeError):
        return json.loads(record.get(column) or "{}").get(key)
    return None


def expression_of(record: Mapping[str, Any], plugins: Mapping[str, Function] | None = None) -> Expression:
    """A plug-in may have had a `tanh` of its own, and such a call never becomes one to the built-in function.

    `plugins` has the functions of the files that the user named. With it, every call must have a meaning.
    """
    built_in = PAPER_FUNCTIONS if _entry(record, "versions", "cgplab") == _FIRST_RELEASE else STORED_FUNCTIONS
    own = _entry(record, "extra", "plugin_functions")
    functions = {name: each for name, each in built_in.items() if not (isinstance(own, list) and name in own)}
    try:
        expression = parse(record["expression"], len(record["features"]), {**(plugins or {}), **functions})
        if plugins:
            expression.require_meanings()
    except ExpressionError as error:
        raise InputError(str(error)) from None
    return expression


def computable(expression: Expression) -> Expression:
    try:
        expression.require_meanings()
    except ExpressionError as error:
        raise InputError(str(error)) from None
    return expression

"""Which names a user's function returns, where its source tells."""

import ast
import inspect
import textwrap
from collections.abc import Callable
from typing import Any


def names_returned(function: Callable[..., Any]) -> list[str] | None:
    """None unless it is a plain function, and each `return` in it is a dict whose keys are written out."""
    if not inspect.isfunction(function) or hasattr(function, "__wrapped__"):
        return None
    try:
        definition = ast.parse(textwrap.dedent(inspect.getsource(function))).body[0]
    except (OSError, SyntaxError):
        return None
    returned = [node.value for node in ast.walk(definition) if isinstance(node, ast.Return)]
    keys = [key for value in returned for key in (value.keys if isinstance(value, ast.Dict) else [None])]
    names = [key.value for key in keys if isinstance(key, ast.Constant) and isinstance(key.value, str)]
    is_known = isinstance(definition, ast.FunctionDef) and 0 < len(keys) == len(names)
    return list(dict.fromkeys(names)) if is_known else None

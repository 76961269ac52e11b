"""A plug-in's function as source that stands alone, for an exported module."""

import ast
import inspect
import sys
import textwrap

from cgpcore.expressions.functions import Function

_FACTORY = '''\
def _make_{name}():
    """From the plug-in. numba compiles it, as in the search, so that it overflows and divides by 0 alike."""
{body}
    import numba

    scalar = numba.njit(error_model="numpy")({name})
    return {result}


own_{name} = _make_{name}()
'''


def _defined(statement: ast.stmt) -> set[str]:
    """The names that a statement at the top of a file sets or changes."""
    if isinstance(statement, ast.FunctionDef | ast.ClassDef):
        return {statement.name}
    names = set[str]()
    for node in ast.walk(statement):
        if isinstance(node, ast.alias):
            names.add((node.asname or node.name).partition(".")[0])
        elif isinstance(getattr(node, "ctx", None), ast.Store):
            names |= _mentioned(node)
    return names


def _mentioned(tree: ast.AST) -> set[str]:
    return {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}


def plugin_code(function: Function) -> str:
    """Defines `own_NAME` for arrays, from those statements of the plug-in's file that the function needs."""
    statements = ast.parse(inspect.getsource(sys.modules[function.scalar.py_func.__module__])).body
    statements = [line for line in statements if not str(getattr(line, "module", "")).startswith("cgpcore")]
    for line in statements:
        if isinstance(line, ast.FunctionDef) and line.name == function.name:
            line.decorator_list = []
    needed, kept = {function.name}, list[ast.stmt]()
    while len(now := [line for line in statements if _defined(line) & needed]) > len(kept):
        kept, needed = now, needed.union(*map(_mentioned, now))
    starred = [f"{ast.unparse(line)}\n\n\n" for line in statements if "*" in _defined(line)]  # Only allowed at the top.
    arguments = ", ".join("abc"[: function.arity])
    return "".join(starred) + _FACTORY.format(
        name=function.name,
        body=textwrap.indent("\n".join(map(ast.unparse, kept)), "    "),
        result=f"numba.vectorize(lambda {arguments}: float(scalar({arguments})))" if arguments else "scalar",
    )

"""Where a running object comes from: its module, or its definition in a cell and the outer names that it reads."""

import ast
import dis
import functools
import inspect
import random
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from cgplab.errors import InputError

_READS_ANY_NAME = ("globals", "eval", "exec")


def _is_source_of(node: Any, code: CodeType) -> bool:
    if isinstance(node, ast.FunctionDef):
        return (node.name, min([node.lineno, *(each.lineno for each in node.decorator_list)])) == (
            code.co_name,
            code.co_firstlineno,
        )
    if not isinstance(node, ast.Lambda) or (code.co_name, code.co_firstlineno) != ("<lambda>", node.lineno):
        return False
    start, end = (node.body.lineno, node.body.col_offset), (node.body.end_lineno, node.body.end_col_offset)
    return all(start <= (line, first) < end for line, _, first, last in code.co_positions() if last)


def definition_of(code: CodeType, lines: Sequence[str]) -> ast.FunctionDef:
    """Without decorators, since what they made of the function is a value of its own. A lambda becomes a `def`."""
    nodes: list[Any] = []
    with suppress(SyntaxError):
        nodes = [node for node in ast.walk(ast.parse("".join(lines))) if _is_source_of(node, code)]
    if not nodes:
        raise InputError(f"Python has kept no source of {code.co_qualname}; define it in a cell or a file")
    node: Any = nodes[-1]
    owner = code.co_qualname.rpartition(".")[0].rpartition(".")[2].lstrip("_")
    for each in ast.walk(node):  # Inside a class, `self.__x` means `self._Class__x`.
        if isinstance(each, ast.Attribute) and f"_{owner}{each.attr}" in code.co_names:
            each.attr = f"_{owner}{each.attr}"
    definition: Any = ast.parse("def _(): pass").body[0]
    definition.args, definition.body = node.args, [ast.Return(node.body)] if isinstance(node, ast.Lambda) else node.body
    return definition


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    yield from (each for inner in code.co_consts if isinstance(inner, CodeType) for each in _instructions(inner))


def globals_of(function: FunctionType) -> dict[str, Any]:
    """The global variables that it reads, as they are now."""
    code, namespace, found = function.__code__, function.__globals__, {}
    builtins = getattr(function, "__builtins__", {})
    for each in _instructions(code):
        name = each.argval
        if each.opname == "STORE_DEREF" and name in code.co_freevars:
            raise InputError(f"it changes the nonlocal variable {name}, which cannot be captured")
        if each.opname in ("LOAD_GLOBAL", "LOAD_NAME") and name in namespace:
            found[name] = namespace[name]
        elif (each.opname, name) == ("IMPORT_NAME", "__main__") or (
            each.opname == "LOAD_GLOBAL" and name in _READS_ANY_NAME
        ):
            raise InputError(f"it uses {name}, which hides the values that it reads; name them in the code")
        elif each.opname == "LOAD_GLOBAL" and name not in builtins:
            raise InputError(f"it uses {name}, which is not defined")
    return found


def closure_of(function: FunctionType) -> dict[str, Any]:
    cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
    try:
        return {name: cell.cell_contents for name, cell in cells}
    except ValueError:
        raise InputError(f"one of {', '.join(function.__code__.co_freevars)} has no value yet") from None


def submodules_in(definition: ast.FunctionDef, values: Mapping[str, Any]) -> list[ModuleType]:
    """Such as `scipy.special` in `scipy.special.erf(x)`, which may need an import of its own."""

    def module_at(node: ast.AST) -> ModuleType | None:
        value = values.get(node.id) if isinstance(node, ast.Name) else None
        if isinstance(node, ast.Attribute) and (parent := module_at(node.value)):
            value = getattr(parent, node.attr, None)
        return value if isinstance(value, ModuleType) else None

    return list(filter(None, (module_at(node) for node in ast.walk(definition) if isinstance(node, ast.Attribute))))


def restored(value: Any, state: Any = None, items: Any = None, pairs: Any = None) -> Any:
    """An object with the state that its `__reduce__` gave. A plug-in that needs this function gets a copy."""
    if state is not None and hasattr(value, "__setstate__"):
        value.__setstate__(state)
    elif state is not None:
        attributes, slots = state if isinstance(state, tuple) else (state, {})
        if attributes:
            vars(value).update(attributes)
        for name, each in slots.items():
            object.__setattr__(value, name, each)
    for item in items or ():
        value.append(item)
    for key, item in pairs or ():
        value[key] = item
    return value


def import_of(value: Any) -> tuple[str, str] | None:
    """The module and the name by which another process can import it."""
    # Every process has its own global generators, whose state differs from one kernel to the next.
    for module, generator in ((np.random.mtrand, "_rand"), (random, "_inst")):
        if value is getattr(module, generator):
            return module.__name__, generator
    name, home = getattr(value, "__qualname__", getattr(value, "__name__", None)), getattr(value, "__module__", None)
    if not isinstance(name, str) or home == "__main__":
        return None
    # The public place lasts from one release to the next, and a ufunc may not know its module.
    is_ours = str(home).startswith("cgpcore.")
    for place in ("cgpcore.plugin", str(home)) if is_ours else (home or "scipy.special", "numpy"):
        found: Any = functools.reduce(
            lambda owner, part: getattr(owner, part, None), name.split("."), sys.modules.get(place)
        )
        # A module that was edited has been imported anew, and a cell may still hold the function from before.
        is_older = inspect.isfunction(found) and inspect.isfunction(value) and not value.__closure__
        if found is value or (is_older and found.__globals__ is not value.__globals__):
            return place, name
    return None


def is_written(member: Any) -> bool:
    """Whether it is a method that the user wrote, and not one that Python or a decorator added to the class."""
    code = getattr(inspect.unwrap(getattr(member, "__func__", member)), "__code__", None)
    return bool(code and code.co_filename != "<string>" and member.__module__ not in sys.stdlib_module_names)

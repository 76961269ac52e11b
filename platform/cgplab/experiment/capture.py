"""Running objects as Python source that makes them again. Equal objects give equal source in any process."""

import ast
import base64
import builtins
import collections
import copyreg
import dataclasses
import enum
import functools
import inspect
import io
import keyword
import linecache
import math
import re
import sys
import textwrap
from collections.abc import Collection, Mapping, Sequence
from itertools import chain, count
from types import FunctionType, MethodType, ModuleType
from typing import Any

import numba
import numpy as np

from cgpcore.contributions import Contribution
from cgpcore.plugin import Setting
from cgplab.errors import InputError
from cgplab.experiment.definitions import (
    closure_of,
    definition_of,
    globals_of,
    import_of,
    is_written,
    restored,
    submodules_in,
)

_MOST_WRITTEN_OUT = 200
"""The elements of an array, or the bytes, that are still written so that a person can read them."""
_ADDED_BY_PYTHON = re.compile("__(?!array_)|_abc_impl")
_FIELD_OPTIONS = ("default", "default_factory", "init", "repr", "hash", "compare", "kw_only")


class Capture:
    """The source of a module, which grows by whatever the expressions that it is asked for need."""

    def __init__(self, lines: Mapping[str, Sequence[str]]) -> None:
        self._lines = lines
        """By file, what it held when it ran."""
        self._imports: list[str] = []
        self._statements: list[str] = []
        self._values: dict[str, Any] = {name: value for name, value in vars(builtins).items() if name[0] != "_"}
        """What each of the module's names stands for."""
        self._defined: dict[int, str] = {}
        """By an object's id, the name that it already has."""
        self._waiting: list[tuple[str, str]] = []
        """The global variables that are still to be set, each with a function that reads it."""

    def source(self, last: str) -> str:
        for name, reader in self._waiting:  # The list grows meanwhile.
            value = self._values[name]
            if (text := self._named(f"{reader} uses {name}", value)) != name:
                self._statements.append(f"{name} = {text}")
            if isinstance(value, list | dict | set | np.ndarray):
                self._defined.setdefault(id(value), name)
        head = "\n".join(["from __future__ import annotations\n", *sorted(self._imports)])
        return "\n\n".join([head, *self._statements, f"{self._name(last, 'captured')} = {last}\n"])

    def call(self, function: Any, /, *arguments: Any, **keywords: Any) -> str:
        named = (f"{name}={self.expression(value)}" for name, value in keywords.items())
        return f"{self.expression(function)}({', '.join([*map(self.expression, arguments), *named])})"

    def expression(self, value: Any) -> str:
        sort = type(value)
        if value is None or value is ... or sort in (bool, int, str) or (sort is float and math.isfinite(value)):
            return repr(value)
        if id(value) in self._defined:
            return self._defined[id(value)]
        if sort is float:
            return f"float('{value}')"
        if sort is bytes:
            is_short = len(value) <= _MOST_WRITTEN_OUT
            return repr(value) if is_short else self.call(base64.b64decode, base64.b64encode(value).decode())
        if sort is dict:
            return f"{{{', '.join(f'{self.expression(key)}: {self.expression(value[key])}' for key in value)}}}"
        if sort in (list, tuple):
            items = ", ".join(map(self.expression, value))
            return f"[{items}]" if sort is list else f"({items}{',' * (len(value) == 1)})"
        if sort in (set, frozenset):
            return f"{sort.__name__}([{', '.join(sorted(map(self.expression, value)))}])"
        if sort in (np.ndarray, np.memmap):
            return self._array(value)
        if isinstance(value, Contribution):
            return self.expression(value.user)
        if isinstance(value, ModuleType):
            return self._module(value)
        if value is not restored and (place := import_of(value)):
            return self._imported(*place)
        if isinstance(value, FunctionType):
            return self._function(value)
        return self._class(value) if isinstance(value, type) else self._object(value)

    def _named(self, what: str, value: Any) -> str:
        try:
            return self.expression(value)
        except RecursionError:
            raise InputError(f"{what}: it contains itself, and cannot be captured") from None
        except InputError as error:
            raise InputError(f"{what}: {error}") from None

    def _name(self, value: Any, wish: str, avoided: Collection[str] = ()) -> str:
        """The name of the global variable that holds the value, or else a new one."""
        wish = wish if wish.isidentifier() and not keyword.iskeyword(wish) else "anonymous"
        own = [name for name, each in self._values.items() if each is value]
        names = chain(own, [wish], (f"{wish}_{number}" for number in count(2)))
        name = next(name for name in names if name not in avoided and self._values.setdefault(name, value) is value)
        self._defined[id(value)] = name
        return name

    def _module(self, module: ModuleType) -> str:
        if module.__name__ == "__main__":
            raise InputError("the module __main__ cannot be captured; name the values in the code")
        name = self._name(module, module.__name__.rpartition(".")[2])
        self._imports.append(f"import {module.__name__}" + f" as {name}" * (name != module.__name__))
        return name

    def _imported(self, module: str, path: str) -> str:
        top, dot, rest = path.partition(".")
        if module != "builtins" and id(value := getattr(sys.modules[module], top)) not in self._defined:
            name = self._name(value, top)
            self._imports.append(f"from {module} import {top}" + f" as {name}" * (name != top))
        return path if module == "builtins" else self._defined[id(value)] + dot + rest

    def _array(self, array: np.ndarray) -> str:
        if array.dtype == object:
            return f"{self.call(np.fromiter, list(array.flat), object)}.reshape({array.shape})"
        if 0 < array.size <= _MOST_WRITTEN_OUT and array.dtype.kind in "biuf" and array.itemsize <= 8:
            return self.call(np.array, array.tolist(), array.dtype.name)
        if array.dtype.hasobject:
            raise InputError("an array of records that hold objects cannot be captured")
        np.save(file := io.BytesIO(), array, allow_pickle=False)
        return f"{self.expression(np.load)}({self.call(io.BytesIO, file.getvalue())})"

    def _function(self, function: FunctionType) -> str:
        """One with variables of its own, such as a closure, is defined inside a function that is given them."""
        code, outer, own = function.__code__, globals_of(function), closure_of(function)
        lines = self._lines.get(code.co_filename) or linecache.getlines(code.co_filename, function.__globals__)
        node = definition_of(code, lines)
        for name, given in outer.items():
            value = given.user if isinstance(given, Contribution) else given
            if name not in self._values:
                self._values[name] = value
                self._waiting.append((name, function.__name__))
            elif self._values[name] is not value:
                own[name] = value
        for module in submodules_in(node, outer | own):
            self.expression(module)

        def used(name: str, value: Any) -> str:
            return self._named(f"{function.__name__} uses {name}", value)

        def default(argument: ast.arg, value: Any) -> ast.expr:
            passed[name := f"default_{argument.arg}"] = used(argument.arg, value)
            return ast.Name(name if own else passed[name])

        passed = {name: used(name, value) for name, value in own.items() if value is not function}
        signature, defaults, keywords = node.args, function.__defaults__ or (), function.__kwdefaults__ or {}
        signature.defaults = [*map(default, (signature.posonlyargs + signature.args)[-len(defaults) :], defaults)]
        signature.kw_defaults = [
            default(a, keywords[a.arg]) if a.arg in keywords else None for a in signature.kwonlyargs
        ]
        node.name = name = self._name(function, code.co_name, passed)
        text = ast.unparse(node)
        if own:
            scope: Any = ast.parse(f"def {name}({', '.join(passed)}): pass").body[0]
            itself = "".join(f"{each} = {name}\n" for each in own if each not in passed)
            scope.body = [node, *ast.parse(f"{itself}return {name}").body]
            text = f"{ast.unparse(scope)}\n{name} = {name}({', '.join(passed.values())})"
        self._statements.append(text)
        self.set(name, ({"__name__": function.__name__} if name != function.__name__ else {}) | vars(function))
        return name

    def set(self, owner: str, attributes: Mapping[str, Any]) -> None:
        for name, value in attributes.items():
            self._statements.append(f"{owner}.{name} = {self._named(f'{owner}.{name}', value)}")

    def _class(self, cls: Any) -> str:
        """It is put together from its members as they are now, since Python keeps no source of a cell's class."""
        members = {
            name: each for name, each in vars(cls).items() if not _ADDED_BY_PYTHON.match(name) or is_written(each)
        }
        bases, body = list(map(self.expression, cls.__bases__)), ["pass"]
        if issubclass(cls, enum.Enum):
            body = [f"{name} = {self.expression(each.value)}" for name, each in cls.__members__.items()]
            members = {name: each for name, each in members.items() if is_written(each) or isinstance(each, property)}
        elif "_fields" in members and issubclass(cls, tuple):
            defaults = list(cls._field_defaults.values())
            bases = [self.call(collections.namedtuple, cls.__name__, cls._fields, defaults=defaults)]
            added = vars(collections.namedtuple("Added", cls._fields, rename=True))
            members = {name: each for name, each in members.items() if name not in added or is_written(each)}
        elif type(cls).__module__ not in ("builtins", "abc"):
            raise InputError(f"the class {cls.__name__} has a metaclass, and cannot be captured; put it in a module")
        name = self._name(cls, cls.__name__)
        self._statements.append(f"class {name}({', '.join(bases)}):\n" + textwrap.indent("\n".join(body), "    "))
        self.set(name, {k: v for k, v in members.items() if not inspect.ismemberdescriptor(v)})
        if options := vars(cls).get("__dataclass_params__"):
            for field in (fields := dataclasses.fields(cls)):
                given = {
                    key: each for key in _FIELD_OPTIONS if (each := getattr(field, key)) is not dataclasses.MISSING
                }
                self._statements.append(f"{name}.{field.name} = {self.call(dataclasses.field, **given)}")
            self.set(name, {"__annotations__": {field.name: object for field in fields}})
            given = {key: getattr(options, key) for key in ("init", "eq", "order", "unsafe_hash", "frozen")}
            self._statements.append(self.call(dataclasses.dataclass, cls, **given))
        return name

    def _object(self, value: Any) -> str:
        pandas: Any = sys.modules.get("pandas")
        if isinstance(value, numba.core.dispatcher.Dispatcher):
            signatures = [] if value._can_compile else [[f"{s.return_type}{s.args}" for s in value.nopython_signatures]]
            options = {key: each for key, each in value.targetoptions.items() if each is not None}
            return (
                f"{self.call(numba.jit, *signatures, locals=value.locals, **options)}({self.expression(value.py_func)})"
            )
        if isinstance(value, numba.np.ufunc.dufunc.DUFunc):
            signatures = [[f"{s.return_type}{s.args}" for s in value._dispatcher.overloads]] if value._frozen else []
            return f"{self.call(numba.vectorize, *signatures)}({self.expression(value._dispatcher.py_func)})"
        if type(value) is type(functools.cache(len)):
            return f"{self.call(functools.lru_cache, **value.cache_parameters())}({self.expression(value.__wrapped__)})"
        if type(value) is Setting:  # Defaults are left out, so that a release that adds a field keeps the ids.
            given = {f.name: each for f in dataclasses.fields(value) if (each := getattr(value, f.name)) != f.default}
            return self.call(Setting, **given)
        if isinstance(value, staticmethod | classmethod):
            return self.call(type(value), value.__func__)
        if isinstance(value, property):
            return self.call(property, value.fget, value.fset, value.fdel)
        if isinstance(value, functools.cached_property):
            return (
                f"{self.expression(restored)}({self.call(type(value), value.func)}, {{'attrname': {value.attrname!r}}})"
            )
        if isinstance(value, MethodType):
            return f"{self.expression(value.__self__)}.{value.__name__}"
        if isinstance(value, np.generic) and value.dtype.kind in "biuf" and value.itemsize <= 8:
            return self.call(type(value), value.item())
        # How pandas lays out a frame or its texts in memory depends on their history, which must not count.
        if pandas and type(value) in (pandas.DataFrame, pandas.Series, pandas.Index):
            if value.ndim == 2:
                columns = dict(enumerate(column for _, column in value.reset_index(drop=True).items()))
                rows, names = self.expression(value.index), self.expression(value.columns)
                return f"{self.call(pandas.DataFrame, columns)}.set_axis({rows}).set_axis({names}, axis=1)"
            data = np.array(value) if isinstance(value.dtype, np.dtype) else value.array
            data = list(data) if isinstance(value.dtype, pandas.StringDtype) else data
            index = {"index": value.index} if type(value) is pandas.Series else {}
            return self.call(type(value), data, dtype=value.dtype, name=value.name, **index)
        try:
            reducer = copyreg.dispatch_table.get(type(value))
            recipe = reducer(value) if reducer else value.__reduce_ex__(4)
        except Exception as error:  # The object may raise anything.
            raise InputError(f"a {type(value).__name__} cannot be captured; create it inside the function") from error
        if isinstance(recipe, str):
            return self._imported(getattr(value, "__module__", type(value).__module__), recipe)
        text, state = self.call(recipe[0], *recipe[1]), [*recipe[2:3], *(list(each or ()) for each in recipe[3:5])]
        if not state or (state[0] is None and not any(state[1:])):
            return text
        text = f"{self.expression(restored)}({text}, {', '.join(map(self.expression, state))})"
        self._statements.append(f"{(name := self._name(value, type(value).__name__.lower()))} = {text}")
        return name

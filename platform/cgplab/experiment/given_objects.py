"""Decorated objects in a config dict. Each becomes a plug-in, and the config then gives its name."""

import ast
import copy
import sys
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from itertools import chain, count
from pathlib import Path
from typing import Any

import numpy as np

from cgpcore.contributions import Contribution
from cgplab.errors import InputError
from cgplab.experiment.capture import Capture
from cgplab.experiment.document import as_mapping, under
from cgplab.experiment.modules import UserModule
from cgplab.experiment.plugins import CAPTURED, MAX_CAPTURED_BYTES, Plugin
from cgplab.experiment.sections import parse_path


def _check_unchanged(module: UserModule) -> None:
    """A module is imported from its file, so a constant that a cell has set in it would be lost."""
    if not (running := sys.modules.get(module.name)):
        return
    with suppress(SyntaxError):  # Importing it reports this.
        tree = ast.parse(module.source)
        stores = (node for node in ast.walk(tree) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store))
        assignments = Counter(node.id for node in stores)
        for statement in tree.body:
            match statement:
                case ast.Assign([ast.Name(name)], ast.Constant(value)) if assignments[name] == 1:
                    if repr(now := getattr(running, name, value)) != repr(value):
                        raise InputError(
                            f"{module.name}.{name} is {now!r:.40} here and {value!r:.40} in its file; "
                            "reload the module, or pass the value as a variable"
                        )


def _plugin(given: Contribution, name: str) -> Plugin:
    """Its path is beside the notebook or script, where its files and modules are, though nothing is written there."""
    if not given.name.isidentifier():
        raise InputError("a lambda has no name for the results; write it with def")
    plain, (decorator, arguments, keywords) = getattr(given.user, "py_func", given.user), given.origin
    capture = Capture(given.lines)
    try:
        user = capture.expression(plain)
        applied = capture.call(decorator, *arguments, **keywords) if arguments or keywords else None
        if name != given.name:
            capture.set(user, {"__name__": name})
        source = capture.source(f"{applied or capture.expression(decorator)}({user})")
    except InputError as error:
        raise InputError(f"cannot capture {given.name}: {error}") from None
    if len(source.encode()) > MAX_CAPTURED_BYTES:
        raise InputError(
            f"{given.name} and its values take {len(source):,} bytes as text, and the limit is {MAX_CAPTURED_BYTES:,}; "
            "save large data, and name it in the `files` of @problem"
        )
    script = getattr(plain, "__globals__", {}).get("__file__", "cell")
    plugin = Plugin.of(parse_path(name + CAPTURED, Path(script).parent), source)
    for module in plugin.modules:
        _check_unchanged(module)
    return plugin


def without_objects(config: Mapping[str, Any]) -> tuple[dict[str, Any], dict[Path, Plugin]]:
    """The config as plain data, and the plug-ins that its objects have become, which it now lists."""
    plugins, names = dict[Path, Plugin](), dict[int, str]()

    def name_of(given: Contribution) -> str:
        """Different objects of one name, such as those from one factory, are numbered."""
        for name in chain([given.name], (f"{given.name}_{number}" for number in count(2))):
            plugin = _plugin(given, name)
            if plugins.setdefault(plugin.path, plugin) == plugin:
                break
        return name

    def plain(value: Any) -> Any:
        if isinstance(value, Contribution):
            return names.get(id(value)) or names.setdefault(id(value), name_of(value))
        if isinstance(value, Mapping):
            return {plain(key): located(str(key), item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [located(i, item) for i, item in enumerate(value)]
        if callable(value):
            name = getattr(value, "__name__", type(value).__name__)
            raise InputError(f"{name} needs a decorator of cgpcore.plugin, such as @problem(inputs=1) or @function")
        return value.tolist() if isinstance(value, np.ndarray | np.generic) else copy.deepcopy(value)

    def located(key: str | int, value: Any) -> Any:
        with under(key):
            return plain(value)

    document = as_mapping(plain(config))
    if plugins:
        listed = config.get("plugins") or []
        files = listed if isinstance(listed, list | tuple) else [listed]
        document["plugins"] = [*(each for each in files if not isinstance(each, Contribution)), *map(str, plugins)]
    return document, plugins

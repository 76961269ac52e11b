"""A Gymnasium environment that a config names: where its code comes from, and what of it counts in a run's id."""

import hashlib
import json
import os
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

from cgpcore.tasks.custom import Definition
from cgplab.errors import InputError
from cgplab.experiment.document import under
from cgplab.experiment.modules import UserModule, checksum, make_importable, user_modules
from cgplab.experiment.plugins import Plugin, register_environments
from cgplab.problems.control import Environment, is_gymnasiums_own, registered


def _module_of(name: str) -> str:
    """That of `module:Env-v0`."""
    return name.rpartition(":")[0]


def modules_beside(document: dict[str, Any], folder: Path) -> list[str]:
    """The files in the config's folder that its environments name as their module. They are plug-ins."""
    entries = document["problems"] if isinstance(document["problems"], list) else [document["problems"]]
    modules = [_module_of(str(entry.get("gymnasium"))) for entry in entries if isinstance(entry, dict)]
    files = [folder / f"{module}.py" for module in modules if module.isidentifier()]
    return [file.name for file in files if os.path.isfile(file)]  # noqa: PTH113 (as below)


def _specification(name: str, plugins: tuple[Plugin, ...]) -> Any:
    named = [plugin for plugin in plugins if plugin.path.stem == _module_of(name)]
    for plugin in (*plugins, *named):  # Of two that register one id, the named one wins.
        register_environments(plugin)
    return registered(name.rpartition(":")[2] if named else name)


def _modules(names: frozenset[str]) -> tuple[UserModule, ...]:
    """The packages that define an environment count even where they are installed."""
    return tuple(user_modules(names, packages={name.partition(".")[0] for name in names}))


@cache
def _definition(name: str, arguments: str, plugins: tuple[Plugin, ...], names: frozenset[str], code: str) -> Definition:
    """In the driver and in each worker. `code` is the checksum that the modules called `names` had in the driver."""
    make_importable(modules := _modules(names))
    definition = Environment(_specification(name, plugins), json.loads(arguments)).definition()
    if checksum(modules) != code:
        listed = ", ".join(module.name for module in modules)
        raise InputError(f"{name}: the code of {listed} here is not the code that the experiment started with")
    return definition


def _meaning(argument: Any) -> Any:
    """A file counts by its content."""
    if not (isinstance(argument, str) and os.path.isfile(argument)):  # noqa: PTH113 (Path raises at long text)
        return argument
    with Path(argument).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def environment_problem(
    name: str, arguments: dict[str, Any], plugins: tuple[Plugin, ...]
) -> tuple[Callable[[], Definition], Any]:
    """The way to the problem's definition, and plain data that changes whenever the environment does."""
    try:
        text = json.dumps(arguments, sort_keys=True)
    except TypeError:
        raise InputError("an environment's arguments must be numbers, text, lists or keys with values") from None
    names = frozenset(filter(None, [_module_of(name)])) - {plugin.path.stem for plugin in plugins}
    make_importable(_modules(names))
    with under("gymnasium"):
        spec = _specification(name, plugins)
    names |= Environment(spec, json.loads(text)).modules - {plugin.copy.stem for plugin in plugins}
    names -= {module.name for plugin in plugins for module in plugin.modules if module.beside}
    code = checksum(_modules(names))
    facts: dict[str, Any] = {key: _meaning(value) for key, value in json.loads(text).items()}
    if not is_gymnasiums_own(spec):
        defaults = {key: _meaning(value) for key, value in spec.kwargs.items()}
        registration = [defaults, spec.max_episode_steps, spec.reward_threshold]
        facts = {
            "arguments": facts,
            "registration": json.dumps(registration, default=lambda value: type(value).__name__, skipkeys=True),
            "code": [code, *sorted(plugin.identity for plugin in plugins if plugin.uses_gymnasium)],
        }
    return partial(_definition, name, text, plugins, names, code), ["gymnasium", facts] if facts else "gymnasium"

"""An entry under `problems` that is a plug-in's problem or a Gymnasium environment, with its settings."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from itertools import product
from typing import Any

from cgpcore.runs.settings import Setting, nearest, resolve
from cgpcore.tasks.custom import FAMILIES, CustomTask, Definition
from cgplab.errors import InputError, check_size, reading
from cgplab.experiment.document import as_mapping, as_name, as_text, under
from cgplab.experiment.environments import environment_problem
from cgplab.experiment.plugins import Plugin, catalogue_with, problems_of
from cgplab.experiment.space import Grid, parse_axis
from cgplab.problems import adders
from cgplab.problems.control import SETTINGS as CONTROL_SETTINGS
from cgplab.problems.problem import Problem
from cgplab.store.cell import shown

MAX_FILE_BYTES = 2**30
MAX_VARIANTS = 1000

_AXES = {"grid", "choice", "int", "float"}


def _definition(plugin: Plugin, name: str) -> Definition:
    return problems_of(plugin)[name]


def _adder(arguments: dict[str, Any], settings: dict[str, Any]) -> tuple[Callable[[], Definition], int]:
    return partial(adders.approximate_adder, settings["bits"]), adders.REVISION


def _files(plugin: Plugin, definition: Definition) -> dict[str, bytes]:
    files = {}
    for name in definition.files:
        with reading(path := plugin.path.parent / name):
            check_size(path, MAX_FILE_BYTES)
            files[name] = path.read_bytes()
    return files


def _grids(given: dict[str, Any]) -> dict[str, tuple[Any, ...]]:
    grids = {}
    for name, value in given.items():
        if isinstance(value, dict) and _AXES & value.keys():
            with under(name):
                if type(axis := parse_axis(value)) is not Grid:
                    raise InputError("a problem's setting changes what the loss means, so it takes a grid and no range")
                grids[name] = axis.values
    if (count := math.prod(map(len, grids.values()))) > MAX_VARIANTS:
        raise InputError(f"its grids make {count:,} problems, and the limit is {MAX_VARIANTS:,}")
    return grids


def _variants(
    define: Callable[[dict[str, Any], dict[str, Any]], tuple[Callable[[], Definition], Any]],
    declared: Sequence[Setting],
    files: dict[str, bytes],
    given: dict[str, Any],
) -> list[Problem]:
    """A problem for each point of the grids, named after the values there.

    `define` takes the values that are not `declared` and the settings. It gives the way to the definition, and what
    identifies that.
    """
    with under("name"):
        name = as_name(given.pop("name")) if "name" in given else None
    problems, grids, own = [], _grids(given), {setting.name for setting in declared}
    for point in product(*grids.values()):
        values = given | dict(zip(grids, point, strict=True))
        arguments = {key: value for key, value in values.items() if key not in own}
        settings, changed = resolve(declared, {key: value for key, value in values.items() if key in own})
        find, source = define(arguments, settings)
        definition, applied = find(), arguments | settings
        task = CustomTask(find, FAMILIES[definition.domain], settings, [source, definition.name, changed], files)
        stem, swept = name or definition.name, [f"{key}={shown(applied[key])}" for key in grids if key in applied]
        problems.append(Problem(" ".join([stem, *swept]), task, (stem,)))
    return problems


def own_problems(given: Any, plugins: tuple[Plugin, ...]) -> list[Problem]:
    """None, if the entry is of another sort. A plug-in's problem wins over a built-in one of its name."""
    entry = dict(given) if isinstance(given, dict) else {"name": given}
    if "gymnasium" in entry:
        with under("gymnasium"):
            environment = as_text(entry.pop("gymnasium"))
        define = partial(environment_problem, environment, plugins=plugins)
        return _variants(lambda arguments, _: define(arguments), CONTROL_SETTINGS, {}, as_mapping(entry))
    known = catalogue_with(plugins).problems
    wanted = str(entry.get("problem", "" if "file" in entry else entry.get("name")))
    name = wanted if wanted in known else next((each for each in known if each.casefold() == wanted.casefold()), None)
    if name is None and wanted.casefold() == adders.NAME:
        entry.pop("problem" if "problem" in entry else "name")
        as_mapping(entry, ["name", *(setting.name for setting in adders.SETTINGS)])
        return _variants(_adder, adders.SETTINGS, {}, entry)
    if name is None and "problem" in entry:
        hint = nearest(wanted, known) if known else "name its file under `plugins`"
        raise InputError(f"{wanted!r} is no plug-in's problem; {hint}")
    if name is None:
        return []
    entry.pop("problem" if "problem" in entry else "name")
    plugin = next(plugin for plugin in plugins if name in problems_of(plugin))
    declared, find = known[name].settings, partial(_definition, plugin, name)
    as_mapping(entry, ["name", *(setting.name for setting in declared)])
    return _variants(lambda *_: (find, plugin.identity), declared, _files(plugin, known[name]), entry)

"""Users' Python files, which travel as source so that workers need no shared disk."""

import hashlib
import importlib.util
import re
import sys
import traceback
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from cgpcore.catalogue import BUILT_IN, Catalogue
from cgpcore.compiler.kernel_cache import CACHE_HOME
from cgpcore.contributions import Contribution
from cgpcore.expressions.functions import Function
from cgpcore.tasks.custom import Definition
from cgplab.baselines.kind import SKLEARN
from cgplab.errors import InputError, check_size, reading
from cgplab.experiment.modules import UserModule, checksum, make_importable, names_imported_by, user_modules
from cgplab.store.files import write_atomically
from cgplab.store.folder import Folder
from cgplab.store.sources import read_sources

MAX_BYTES = 2**20
MAX_CAPTURED_BYTES = 2**25
CAPTURED = ".captured.py"
"""How the name of a plug-in ends that was made of a running object, and holds its data too."""


@dataclass(frozen=True)
class Plugin:
    path: Path
    source: str
    modules: tuple[UserModule, ...] = ()
    """Those of the user's own that it imports."""

    @classmethod
    def of(cls, path: Path, source: str) -> "Plugin":
        return cls(path, source, tuple(user_modules(names_imported_by(source), path.parent)))

    @classmethod
    def read(cls, path: Path, results: Path | None = None) -> "Plugin":
        """A captured plug-in has no file but the copy that its `results` keep."""
        file, is_captured = path, CAPTURED.removesuffix(".py") in path.name
        if is_captured and results and not path.exists():
            folder = Folder(results)
            file = next((each.kept_copy(folder) for each in read_sources(folder) if each.path == str(path)), path)
        with reading(file):
            check_size(file, MAX_CAPTURED_BYTES if is_captured else MAX_BYTES)
            source = file.read_text(encoding="utf-8-sig")
        return cls.of(path, source)

    @cached_property
    def hash(self) -> str:
        return hashlib.sha256(self.source.encode()).hexdigest()[:16]

    @cached_property
    def identity(self) -> str:
        """What counts in a run's id. The plug-in runs first, since it may change where Python looks for modules."""
        contributions(self)
        modules = user_modules(names_imported_by(self.source), self.path.parent)
        return self.hash + (checksum(modules) if modules else "")

    @property
    def uses_gymnasium(self) -> bool:
        sources: list[str | bytes] = [self.source, *(module.source for module in self.modules)]
        return any("gymnasium" in names_imported_by(source) for source in sources)

    @property
    def copy(self) -> Path:
        """Where the source is imported from, on any machine."""
        return CACHE_HOME / "cgplab" / "plugins" / f"cgplab_plugin_{self.hash}.py"


def _registry() -> dict[str, Any]:
    """Gymnasium's environments by id, once something has imported it."""
    return getattr(sys.modules.get("gymnasium"), "registry", {})


@cache
def _loaded(plugin: Plugin) -> tuple[list[Contribution], dict[str, Any]]:
    """What the plug-in defines, and the environments that it registers."""
    file, before = plugin.copy, dict(_registry())
    make_importable(plugin.modules)
    write_atomically(file, plugin.source.encode())
    spec = importlib.util.spec_from_file_location(file.stem, file)
    assert spec
    assert spec.loader
    module = sys.modules[file.stem] = importlib.util.module_from_spec(spec)
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*Overriding environment")  # As each edited version does.
            spec.loader.exec_module(module)
    except Exception as error:
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(file)]
        line = lines[-1] if lines else getattr(error, "lineno", "?")
        raise InputError(
            f"{plugin.path}: line {line}: {type(error).__name__}: {getattr(error, 'msg', error)}"
        ) from None
    found = {id(value): value for value in vars(module).values() if isinstance(value, Contribution)}
    environments = {name: each for name, each in _registry().items() if each is not before.get(name)}
    if not (found or environments or plugin.uses_gymnasium):
        raise InputError(f"{plugin.path}: defines nothing with the decorators of cgpcore.plugin")
    return list(found.values()), environments


def contributions(plugin: Plugin) -> list[Contribution]:
    return _loaded(plugin)[0]


def register_environments(plugin: Plugin) -> None:
    """Another version of the plug-in may have run in this process since it did."""
    environments = _loaded(plugin)[1]
    make_importable(plugin.modules)
    _registry().update(environments)


def problems_of(plugin: Plugin) -> dict[str, Definition]:
    parts = (part for contribution in contributions(plugin) for part in contribution.parts)
    return {part.name: part for part in parts if isinstance(part, Definition)}


def _compilers_reason(error: Exception) -> str:
    if isinstance(error, KeyError):  # What numba raises for an unknown field of a record.
        return f"it declares no setting {error}"
    reason = next(line for line in str(error).splitlines() if line.strip() and not line.startswith("Failed in"))
    place = re.search(r'cgplab_plugin_\w+\.py", (line \d+)', str(error))
    remedy = "; a helper needs @numba.njit" if "Untyped global name" in reason else ""
    return f"{place[1] + ': ' if place else ''}{reason}{remedy}"


def check_compiles(plugin: Plugin) -> None:
    for contribution in contributions(plugin):
        try:
            contribution.compile()
        except Exception as error:
            raise InputError(
                f"{plugin.path}: numba cannot compile {contribution.name}: {_compilers_reason(error)}"
            ) from None


@cache
def catalogue_with(plugins: tuple[Plugin, ...]) -> Catalogue:
    catalogue = replace(BUILT_IN, kinds=BUILT_IN.kinds | {(SKLEARN.name, SKLEARN.family): SKLEARN})
    for plugin in plugins:
        parts = [part for contribution in contributions(plugin) for part in contribution.parts]
        try:
            catalogue = catalogue.extended(parts)
        except ValueError as error:
            raise InputError(f"{plugin.path}: {error}") from None
    return catalogue


def plugin_functions(paths: Sequence[Path]) -> dict[str, Function]:
    """The functions of the files that a user named, by which a stored formula can be computed."""
    plugins = tuple(map(Plugin.read, paths))
    for plugin in plugins:
        check_compiles(plugin)
    return {name: function for name, function in catalogue_with(plugins).functions.items() if function.scalar}

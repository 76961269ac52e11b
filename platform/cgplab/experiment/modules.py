"""The modules that a user's code imports. They count in a run's id, and those beside a plug-in travel with it."""

import ast
import hashlib
import importlib.util
import re
import sys
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from cgpcore.compiler.kernel_cache import CACHE_HOME
from cgplab.errors import reading
from cgplab.store.files import write_atomically

_COPIES = CACHE_HOME / "cgplab" / "modules"
_INSTALLED = ("site-packages", "dist-packages")
_LIBRARIES = frozenset({*sys.stdlib_module_names, "__main__", "cgpcore", "cgplab", "gymnasium"})
_ENTRY_POINT = re.compile(r"([A-Za-z_][\w.]*):[A-Za-z_]\w*")

_imported: dict[str, bytes] = {}
"""The source that each module had when this process was last made ready for it."""


@dataclass(frozen=True)
class UserModule:
    name: str
    source: bytes
    beside: Path | None
    """Its path from the plug-in's folder, if that is where it is."""


@cache
def names_imported_by(source: str | bytes, package: str = "") -> frozenset[str]:
    """What may be a module's name in its import statements, and in entry points such as "lakes:DryLake"."""
    names = set[str]()
    with suppress(SyntaxError, ValueError):  # Running the code reports these, with their line.
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Import):
                names.update(alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                with suppress(ImportError):
                    base = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
                    names.update(f"{base}.{alias.name}" for alias in node.names)
            elif isinstance(node, ast.Constant) and (entry_point := _ENTRY_POINT.fullmatch(str(node.value))):
                names.add(entry_point[1])
    return frozenset(_with_parents(names))


def _with_parents(names: Iterable[str]) -> Iterator[str]:
    return (name.rsplit(".", depth)[0] for name in names for depth in range(name.count(".") + 1))


def _import_root(top: str) -> Path | None:
    """The folder in which Python finds a top-level module or package. Nothing is imported."""
    with suppress(ImportError, ValueError):
        if spec := importlib.util.find_spec(top):
            place = Path(next(iter(spec.submodule_search_locations or ()), spec.origin or ""))
            return None if place.is_relative_to(_COPIES) else place.parent
    return None


def user_modules(names: Iterable[str], folder: Path | None = None, packages: Collection[str] = ()) -> list[UserModule]:
    """These modules and all that they import, apart from installed libraries other than `packages`."""
    found, waiting, seen = [], list(_with_parents(names)), set[str]()
    while waiting:
        name = waiting.pop()
        if name in seen or (top := name.partition(".")[0]) in _LIBRARIES:
            continue
        seen.add(name)
        known = _import_root(top)
        if not (root := known or folder) or (known and top not in packages and known.name in _INSTALLED):
            continue
        stem = Path(*name.split("."))
        if path := next((each for each in (stem / "__init__.py", Path(f"{stem}.py")) if (root / each).is_file()), None):
            with reading(root / path):
                source = (root / path).read_bytes()
            found.append(UserModule(name, source, path if folder and root.resolve() == folder.resolve() else None))
            waiting += names_imported_by(source, ".".join(path.parent.parts))
    return sorted(found, key=lambda module: module.name)


def checksum(modules: Iterable[UserModule]) -> str:
    """It is the same with the line ends of any system."""
    sources = sorted({(module.name, module.source.replace(b"\r\n", b"\n")) for module in modules})
    return hashlib.sha256(repr(sources).encode()).hexdigest()[:16]


def make_importable(modules: Collection[UserModule]) -> None:
    """Let `import` find these modules on any machine, and not a version that this process imported before an edit."""
    if any(_imported.get(module.name, module.source) != module.source for module in modules):
        tops = {module.name.partition(".")[0] for module in modules}
        for name in [name for name in sys.modules if name.partition(".")[0] in tops]:
            del sys.modules[name]
    _imported.update({module.name: module.source for module in modules})
    if travelling := [(module.beside, module.source) for module in modules if module.beside]:
        folder = _COPIES / checksum(modules)
        for path, source in travelling:
            write_atomically(folder / path, source)
        # Before older copies, and after all else, so that a module that Python finds anyway keeps its place.
        sys.path[:] = sorted(
            dict.fromkeys([str(folder), *sys.path]), key=lambda each: Path(each).is_relative_to(_COPIES)
        )
    importlib.invalidate_caches()

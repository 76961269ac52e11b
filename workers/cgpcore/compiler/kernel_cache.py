"""Where compiled kernels are kept between processes.

numba's own cache misses a change in a function from another file, yet is emptied by an edit to a comment. Here a
kernel is filed under the code of its module and of all that this imports, without comments and docstrings. The cache
only saves time: where it is damaged or cannot be written, kernels are compiled again.
"""

import ast
import hashlib
import os
import pickle
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

import llvmlite.binding
import numba
from numba.core import caching, compiler, serialize, sigutils

CACHE_HOME = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
KERNELS = CACHE_HOME / "cgplab" / "kernels"
_DAYS_KEPT_UNUSED = 14

# Read now, so that the sources are those of the running code whatever is edited later.
_PACKAGE = Path(__file__).parents[1]
_SOURCES = {
    ".".join(path.relative_to(_PACKAGE.parent).with_suffix("").parts): path.read_bytes()
    for path in sorted(_PACKAGE.rglob("*.py"))
}


def _digest(*parts: bytes) -> str:
    return hashlib.sha256(b"\0".join(parts)).hexdigest()[:12]


SOURCE_HASH = _digest(*_SOURCES.values())
"""The version of cgpcore, to the letter."""

# Unlike CPUs may share a home folder.
_CPU = numba.config.CPU_NAME, numba.config.CPU_FEATURES, llvmlite.binding.get_host_cpu_features().flatten()
_TARGET = repr((_CPU, sys.version, numba.__version__, numba.config.BOUNDSCHECK)).encode()


def code_of(source: bytes) -> tuple[bytes, set[str]]:
    """What a module does, apart from its comments, docstrings and layout; and the names that it imports."""
    tree, imported = ast.parse(source), set[str]()
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom):
            imported |= {str(node.module), *(f"{node.module}.{alias.name}" for alias in node.names)}
        if isinstance(body := getattr(node, "body", None), list):
            body[:] = [line for line in body if not (type(line) is ast.Expr and type(line.value) is ast.Constant)]
    return ast.dump(tree).encode(), imported


@cache
def _module_code(module: str) -> tuple[bytes, set[str]]:
    return code_of(_SOURCES[module])


def _version(module: str) -> str:
    """Parsing takes longer than loading the kernels, so the answer is kept for these very sources, as a link."""
    link = KERNELS / f"sources-{_digest(_TARGET, SOURCE_HASH.encode())}" / module
    with suppress(OSError):
        return link.readlink().name
    needed, waiting = {module}, [module]
    while waiting:
        new = (_module_code(waiting.pop())[1] & _SOURCES.keys()) - needed
        needed, waiting = needed | new, [*waiting, *new]
    version = f"{module}-{_digest(_TARGET, *(_module_code(name)[0] for name in sorted(needed)))}"
    with suppress(OSError):
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(Path("..", version))
    return version


@cache
def _folder(module: str) -> Path:
    folder = KERNELS / _version(module)
    with suppress(OSError):
        os.utime(folder)  # It is in use, and not to be pruned.
    return folder


@cache
def _prune() -> None:
    """Once in each process that compiles, remove the kernels of versions that are no longer used."""
    for folder in KERNELS.iterdir():
        with suppress(OSError):
            if time.time() - folder.stat().st_mtime > _DAYS_KEPT_UNUSED * 86400:
                shutil.rmtree(folder)


class KernelCache(caching.NullCache):
    """One function's compiled versions, as a numba dispatcher asks for them. Each file starts with its checksum."""

    def __init__(self, function: Any) -> None:
        self._module, self._name = function.__module__, function.__qualname__

    def _path(self, signature: Any) -> Path:
        arguments, _ = sigutils.normalize_signature(signature)
        return _folder(self._module) / f"{self._name}-{_digest(repr(tuple(arguments)).encode())}"

    def _read(self, signature: Any) -> bytes | None:
        with suppress(OSError):
            stored = self._path(signature).read_bytes()
            if hashlib.sha256(stored[32:]).digest() == stored[:32]:
                return stored[32:]
        return None

    def holds(self, signature: Any) -> bool:
        return self._read(signature) is not None

    @contextmanager
    def sole_compiler(self, signature: Any) -> Iterator[None]:
        """Other processes wait for the result, and do not compile it too."""
        from filelock import FileLock

        with ExitStack() as stack:
            with suppress(OSError):
                stack.enter_context(FileLock(f"{self._path(signature)}.lock"))
            yield

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh()
        if (content := self._read(signature)) is None:
            return None
        # It is machine code of our own making, so unpickling it trusts nothing more than running it does.
        return compiler.CompileResult._rebuild(context, *pickle.loads(content))  # noqa: S301

    def save_overload(self, signature: Any, result: Any) -> None:
        if result.library.has_dynamic_globals:  # It holds addresses of this process.
            return
        path, content = self._path(signature), serialize.dumps(result._reduce())
        draft = path.with_name(f"{path.name}.draft{os.getpid()}")
        with suppress(OSError):
            draft.write_bytes(hashlib.sha256(content).digest() + content)
            draft.replace(path)
            _prune()

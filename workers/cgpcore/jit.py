"""How kernels are compiled, and where the compiled code is kept."""

import fcntl
import hashlib
import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar, cast

import llvmlite.binding
import numba
import numpy as np
from numba._dispatcher import compute_fingerprint
from numba.core.compiler_lock import global_compiler_lock

F = TypeVar("F", bound=Callable[..., Any])

# Sums may be reordered and fused, which vectorises them. NaN and infinity keep their meaning.
SUMS = {"reassoc", "contract"}
# Polynomials may fuse a product and a sum, but keep their order: range reduction depends on it.
FUSED = {"contract"}


# Casts that kernels use to keep one compiled version of a function, where numba would make one for each width of
# integer and each literal.
signed: Callable[[Any], int] = cast(Any, np.int64)
flag: Callable[[bool], bool] = cast(Any, np.bool_)


def _digest(*parts: bytes) -> str:
    return hashlib.sha256(b"\0".join(parts)).hexdigest()[:12]


SOURCE_HASH = _digest(*(path.read_bytes() for path in sorted(Path(__file__).parent.rglob("*.py"))))

# numba does not notice a change in a function from another file, and unlike CPUs may share a home folder.
_TARGET = _digest(numba.__version__.encode(), llvmlite.binding.get_host_cpu_features().flatten().encode())
CACHE_HOME = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
CACHE = CACHE_HOME / "cgplab" / "kernels" / f"{SOURCE_HASH}-{_TARGET}"


class _Compiling(threading.local):
    seconds = 0.0


_compiling = _Compiling()


def search_clock() -> float:
    """Wall time that stands still while this thread compiles or loads a kernel."""
    return time.perf_counter() - _compiling.seconds


@contextmanager
def _clock_stopped() -> Iterator[None]:
    stopped_at = search_clock()
    try:
        yield
    finally:
        _compiling.seconds = time.perf_counter() - stopped_at


def _supervise(dispatcher: Any, cached: bool) -> None:
    """Stop the clock while it compiles, and have other processes wait for the cached result, not compile it too."""
    compile_unsupervised = dispatcher.compile

    def compile_supervised(signature: Any) -> Any:
        with _clock_stopped(), global_compiler_lock:
            if not cached:
                return compile_unsupervised(signature)
            with (CACHE / f"{dispatcher.__module__}.{dispatcher.__name__}.lock").open("w") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX)
                return compile_unsupervised(signature)

    dispatcher.compile = compile_supervised


def compiled(**options: Any) -> Callable[[F], F]:
    """Compile a function that allocates nothing, and so needs no reference counts."""

    def decorate(function: F) -> F:
        # numba reads its cache folder when it decorates, so the user's own functions keep theirs.
        theirs, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(CACHE)
        try:
            defaults = {"_nrt": False, "error_model": "numpy", "nogil": True, "no_cfunc_wrapper": True}
            dispatcher = numba.njit(**defaults | options)(function)
        finally:
            numba.config.CACHE_DIR = theirs
        _supervise(dispatcher, options.get("cache", False))
        return cast(F, dispatcher)

    return decorate


kernel = compiled(cache=True)
"""For what Python calls."""

operator = compiled(cache=True, no_cfunc_wrapper=False)
"""For what a kernel is handed as an argument."""

small = compiled(forceinline=True)
"""For a small function that kernels, plug-ins and Python may all call."""

inner = compiled(no_cpython_wrapper=True, forceinline=True)
"""For what only kernels call. It compiles faster, having no entry from Python."""

apart = compiled(no_cpython_wrapper=True, forceinline=False)
"""For a loop over wide vectors. Inlined, as it would be under an `inner` caller, it lowers the CPU's clock for all."""


class Driver:
    """A kernel whose leading arguments are operators.

    Declaring those as function types gives one compiled, cacheable kernel for all operators, plug-ins included.
    """

    def __init__(self, function: Any, *signatures: Any) -> None:
        self._function = kernel(function)
        self._operators = tuple(numba.types.FunctionType(signature) for signature in signatures)
        self._entries: dict[bytes, Callable[..., Any]] = {}

    def __call__(self, *arguments: Any) -> Any:
        others = arguments[len(self._operators) :]
        types = compute_fingerprint(others)  # What numba's own dispatch uses; `typeof` would take a millisecond.
        if types not in self._entries:
            with _clock_stopped():
                self._entries[types] = self._function.compile((*self._operators, *map(numba.typeof, others)))
        return self._entries[types](*arguments)


def driver(*signatures: Any) -> Callable[[Callable[..., Any]], Driver]:
    """Make a `Driver` whose operators have these signatures."""
    return lambda function: Driver(function, *signatures)

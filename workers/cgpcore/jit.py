"""How kernels are compiled, and where the compiled code is kept."""

import hashlib
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import llvmlite.binding
import numba

F = TypeVar("F", bound=Callable[..., Any])

# Sums may be reordered and fused, which vectorises them. NaN and infinity keep their meaning.
SUMS = {"reassoc", "contract"}
# Polynomials may fuse a product and a sum, but keep their order: range reduction depends on it.
FUSED = {"contract"}


def _digest(*parts: bytes) -> str:
    return hashlib.sha256(b"\0".join(parts)).hexdigest()[:12]


SOURCE_HASH = _digest(*(path.read_bytes() for path in sorted(Path(__file__).parent.rglob("*.py"))))

# numba does not notice a change in a function from another file, and unlike CPUs may share a home folder.
CACHE = (
    Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    / "cgplab"
    / "kernels"
    / f"{SOURCE_HASH}-{_digest(numba.__version__.encode(), llvmlite.binding.get_host_cpu_features().flatten().encode())}"
)


def compiled(**options: Any) -> Callable[[F], F]:
    """Compile a function that allocates nothing, and so needs no reference counts."""

    def decorate(function: F) -> F:
        # numba reads its cache folder when it decorates, so the user's own functions keep theirs.
        theirs, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(CACHE)
        try:
            defaults = {"_nrt": False, "error_model": "numpy", "nogil": True, "no_cfunc_wrapper": True}
            return cast(F, numba.njit(**defaults | options)(function))
        finally:
            numba.config.CACHE_DIR = theirs

    return decorate


kernel = compiled(cache=True)
"""For what Python calls."""

operator = compiled(cache=True, no_cfunc_wrapper=False)
"""For what a kernel is handed as an argument."""

small = compiled(forceinline=True)
"""For a small function that kernels, plug-ins and Python may all call."""

inner = compiled(no_cpython_wrapper=True, forceinline=True)
"""For what only kernels call. It compiles faster, having no entry from Python."""


class Driver:
    """A kernel whose leading arguments are operators.

    Declaring those as function types gives one compiled, cacheable kernel for all operators, plug-ins included.
    """

    def __init__(self, function: Any, *signatures: Any) -> None:
        self._function = kernel(function)
        self._operators = tuple(numba.types.FunctionType(signature) for signature in signatures)
        self._entry: Callable[..., Any] | None = None

    def __call__(self, *arguments: Any) -> Any:
        if self._entry is None:
            others = map(numba.typeof, arguments[len(self._operators) :])
            self._entry = self._function.compile((*self._operators, *others))
        return self._entry(*arguments)


def driver(*signatures: Any) -> Callable[[Callable[..., Any]], Driver]:
    """Make a `Driver` whose operators have these signatures."""
    return lambda function: Driver(function, *signatures)

"""How kernels are compiled."""

import gc
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core.compiler_lock import global_compiler_lock

from cgpcore.compiler.kernel_cache import KernelCache
from cgpcore.compiler.linking import HelperCompiler

F = TypeVar("F", bound=Callable[..., Any])

# Sums may be reordered and fused, which vectorises them. NaN and infinity keep their meaning.
SUMS = {"reassoc", "contract"}
# Polynomials may fuse a product and a sum, but keep their order: range reduction depends on it.
FUSED = {"contract"}

signed: Callable[[Any], int] = cast(Any, np.int64)
"""A cast that keeps one compiled version of a function, where numba would make one for each width of integer."""


class _Compiling(threading.local):
    seconds = 0.0


_compiling = _Compiling()
_listeners: list[Callable[[str], None]] = []


def search_clock() -> float:
    """Wall time that stands still while this thread compiles or loads a kernel."""
    return time.perf_counter() - _compiling.seconds


@contextmanager
def _clock_stopped() -> Iterator[None]:
    """The garbage collector rests too: numba makes many objects and frees few, so it would look in vain."""
    stopped_at, collecting = search_clock(), gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if collecting:
            gc.enable()
        _compiling.seconds = time.perf_counter() - stopped_at


@contextmanager
def on_compiling(listener: Callable[[str], None]) -> Iterator[None]:
    """Tell `listener` the name of each kernel that is not in the cache, from whichever thread is to compile it."""
    _listeners.append(listener)
    try:
        yield
    finally:
        _listeners.remove(listener)


def _supervise(dispatcher: Any, cache: KernelCache | None) -> None:
    """Stop the clock while it compiles, compile it once on a machine, and make no version for each literal argument."""
    compile_unsupervised, template_with_literals = dispatcher.compile, dispatcher.get_call_template

    def compile_supervised(signature: Any) -> Any:
        with _clock_stopped(), global_compiler_lock:
            if cache is None or signature in dispatcher.overloads or cache.holds(signature):
                return compile_unsupervised(signature)
            for listener in _listeners:
                listener(dispatcher.__name__)
            with cache.sole_compiler(signature):
                return compile_unsupervised(signature)

    def template(arguments: Any, keywords: Any) -> Any:
        return template_with_literals(tuple(map(numba.types.unliteral, arguments)), keywords)

    dispatcher.compile, dispatcher.get_call_template = compile_supervised, template
    dispatcher._cache = cache or dispatcher._cache


def compiled(cache: bool = False, **options: Any) -> Callable[[F], F]:
    """Compile a function that allocates nothing, and so needs no reference counts."""
    defaults = {"_nrt": False, "error_model": "numpy", "nogil": True, "no_cfunc_wrapper": True}
    if options.get("no_cpython_wrapper"):
        options["pipeline_class"] = HelperCompiler

    def decorate(function: F) -> F:
        dispatcher = numba.njit(**defaults | options)(function)
        _supervise(dispatcher, KernelCache(function) if cache and function.__module__.startswith("cgpcore.") else None)
        return cast(F, dispatcher)

    return decorate


kernel = compiled(cache=True, forceinline=False)
"""For what Python calls, and for what a `Closure` holds."""

small = compiled(forceinline=True)
"""For a small function that kernels, plug-ins and Python may all call."""

inline = compiled(no_cpython_wrapper=True, forceinline=True)
"""For what only kernels call. It becomes part of them, and is far quicker to compile than a kernel."""

noinline = compiled(no_cpython_wrapper=True, forceinline=False)
"""The same for what stays a function: one that is large and called from many places, or a loop over wide vectors,
which would lower the CPU's clock for all of its caller."""

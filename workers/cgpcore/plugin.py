"""What a plug-in file imports. docs/extending.md has an example of each decorator."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numba

from cgpcore.catalogue import BUILT_IN, Part
from cgpcore.jit import compiled
from cgpcore.regression.functions import Function
from cgpcore.rng import below, uniform
from cgpcore.settings import Setting
from cgpcore.stepped import stepped_kinds
from cgpcore.variation.genome import choices
from cgpcore.variation.guards import guarded_mutation, guarded_reorder
from cgpcore.variation.mutation import mutate_slot
from cgpcore.variation.operators import MUTATE, PLACE, Mutation, Reorder, parameter_layout

__all__ = ["Setting", "below", "choices", "function", "mutate_slot", "mutation", "reorder", "search", "uniform"]

_ENTRY_KEYS = {"label", "kind", "only", "budget", "seed", "problem"}
_GUARDS = {Mutation: (guarded_mutation, MUTATE, ()), Reorder: (guarded_reorder, PLACE, ("place",))}


@dataclass(frozen=True)
class Contribution:
    """What a decorator leaves in the plug-in's module, for the loader to find."""

    parts: tuple[Part, ...]
    compile: Callable[[], Any] = lambda: None
    """Raises numba's error if the function does not compile."""


def _jitted(user: Any) -> Any:
    return compiled(_nrt=True, boundscheck=True)(getattr(user, "py_func", user))


def _check_arguments(user: Any, *names: str) -> None:
    try:
        inspect.signature(user).bind(*names)
    except TypeError:
        raise TypeError(f"{user.__name__} must take the arguments ({', '.join(names)})") from None


def _operator(kind: type[Mutation | Reorder], user: Any, own: tuple[Setting, ...]) -> Contribution:
    guard, signature, more = _GUARDS[kind]
    _check_arguments(user, "genome", "rng", "settings", *more)
    jitted = _jitted(user)
    guarded = guard(user.__name__, jitted, parameter_layout(own))

    def compile_checked() -> None:
        guarded.compile(signature)
        if any(each.return_type != numba.types.none for each in jitted.nopython_signatures):
            raise TypeError("an operator changes its arguments in place, and must return nothing")

    return Contribution((kind(user.__name__, guarded, own),), compile_checked)


def _decorator(make: Callable[[Any, tuple[Setting, ...]], Contribution], settings: tuple[Any, ...]) -> Any:
    """Serves both `@mutation` and `@mutation(Setting(...))`."""
    if len(settings) == 1 and callable(settings[0]):
        return make(settings[0], ())
    strategies = [kind for kind in BUILT_IN.kinds.values() if kind.name == "es"]
    taken = _ENTRY_KEYS | {s.name for kind in strategies for s in kind.settings(BUILT_IN) if s.name != "rate"}
    for setting in settings:
        if setting.name in taken or not setting.name.isidentifier():
            raise ValueError(f"a setting cannot be called {setting.name!r}")
    return lambda user: make(user, settings)


def function(user: Any) -> Contribution:
    """A regression operator: a function of one or two floats."""
    plain = getattr(user, "py_func", user)
    arity = len(inspect.signature(plain).parameters) if inspect.isfunction(plain) else 0
    if arity not in (1, 2) or plain.__defaults__:
        raise ValueError(f"{plain.__name__!r} must be written with def, and take one or two numbers without defaults")
    scalar = _jitted(plain)
    elementwise = numba.vectorize((lambda a: scalar(a)) if arity == 1 else (lambda a, b: scalar(a, b)))
    signature = numba.float64(*[numba.float64] * arity)
    return Contribution(
        (Function(plain.__name__, arity, elementwise, scalar=scalar),), lambda: scalar.compile(signature)
    )


def mutation(*settings: Any) -> Any:
    """A mutation: `(genome, rng, settings)` changes `genome.genes`."""
    return _decorator(partial(_operator, Mutation), settings)


def reorder(*settings: Any) -> Any:
    """A reorder operator: `(genome, rng, settings, place)` sets `place[slot]` to where each node goes."""
    return _decorator(partial(_operator, Reorder), settings)


def search(*settings: Any) -> Any:
    """A whole search: `(problem, state, rng, settings)` makes one iteration, and returns True once converged."""

    def make(user: Any, own: tuple[Setting, ...]) -> Contribution:
        _check_arguments(user, "problem", "state", "rng", "settings")
        return Contribution(tuple(stepped_kinds(user.__name__, user, own)))

    return _decorator(make, settings)

"""What the decorators of `cgpcore.plugin` make of a user's function, and their checks of it."""

import inspect
import linecache
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from types import CodeType
from typing import Any

import numba

from cgpcore.catalogue import Part
from cgpcore.compiler.jit import compiled
from cgpcore.runs.settings import Setting
from cgpcore.selection.candidates import CANDIDATES, Selection, Survival
from cgpcore.selection.guards import guarded_selection, guarded_survival
from cgpcore.variation.guards import guarded_crossover, guarded_mutation, guarded_reorder
from cgpcore.variation.operators import GENOME, Crossover, Mutation, Reorder, parameter_layout

# The keys of an algorithm's entry, and the settings that are acted on whichever kind declares them.
_ALGORITHMS_OWN = {
    *("label", "kind", "only", "budget", "seed", "problem"),
    *("nodes", "mutation", "reorder", "minimize", "optimize_constants"),
}
PROBLEMS_OWN = {"problem", "name", "file", "gymnasium", "data"}
_OPERATORS: dict[type, tuple[Any, tuple[str, ...]]] = {
    Mutation: (guarded_mutation, ("genome", "rng", "settings")),
    Reorder: (guarded_reorder, ("genome", "rng", "settings", "place")),
    Crossover: (guarded_crossover, ("genome", "other", "rng", "settings")),
    Selection: (guarded_selection, ("population", "rng", "settings")),
    Survival: (guarded_survival, ("population", "rng", "settings", "survivors")),
}


Origin = tuple[Callable[..., Any], tuple[Setting, ...], Mapping[str, Any]]
"""A decorator, and the settings and keywords that it was given."""


@dataclass(eq=False, repr=False)
class Contribution:
    """What a decorator makes of a function. The loader finds it in a plug-in, and a config dict can hold it."""

    user: Any
    origin: Origin
    parts: tuple[Part, ...]
    compile: Callable[[], Any] = lambda: None
    """Raises numba's error if the function does not compile."""
    lines: dict[str, list[str]] = field(init=False)
    """The function's file as it is now, since a script may be edited while it runs."""

    def __post_init__(self) -> None:
        file = getattr(getattr(self.user, "__code__", None), "co_filename", "")
        self.lines, self.__doc__, self.__wrapped__ = {file: linecache.getlines(file)}, self.user.__doc__, self.user

    @property
    def name(self) -> str:
        return self.parts[0].name

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return self.user(*arguments, **keywords)

    def __repr__(self) -> str:
        decorator, settings, _ = self.origin
        defaults = ", ".join(f"{setting.name}={setting.default!r}" for setting in settings)
        return f"<@{decorator.__name__} {self.name}{f'({defaults})' * bool(defaults)}>"


def jitted_for_users(user: Any) -> Any:
    return compiled(_nrt=True, boundscheck=True)(getattr(user, "py_func", user))


def check_arguments(user: Any, *names: str) -> None:
    try:
        inspect.signature(user).bind(*names)
    except TypeError:
        raise TypeError(f"{user.__name__} must take the arguments ({', '.join(names)})") from None


def check_settings(settings: Sequence[Any], taken: set[str]) -> None:
    for setting in settings:
        if not isinstance(setting, Setting):
            raise TypeError(f"expected Setting(name, default, help), not {setting!r:.40}")
        if setting.name in taken or not setting.name.isidentifier():
            raise ValueError(f"a setting cannot be called {setting.name!r}")


def _attributes_read(code: CodeType) -> set[str]:
    inner = (_attributes_read(each) for each in code.co_consts if isinstance(each, CodeType))
    return set(code.co_names).union(*inner)


def operator_contribution(kind: Any, user: Any, origin: Origin) -> Contribution:
    (guard, arguments), own = _OPERATORS[kind], origin[1]
    check_arguments(user, *arguments)
    jitted = jitted_for_users(user)
    guarded = guard(user.__name__, jitted, parameter_layout(own))
    chooses, read = kind in (Selection, Survival), _attributes_read(jitted.py_func.__code__)
    needs: Any = {"reads_cases": "cases" in read, "reads_objectives": "objectives" in read} if chooses else {}

    def compile_checked() -> None:
        guarded.compile(kind.signature.return_type(CANDIDATES if chooses else GENOME, *kind.signature.args))
        if kind is not Selection and any(each.return_type != numba.types.none for each in jitted.nopython_signatures):
            raise TypeError("an operator changes its arguments in place, and must return nothing")

    return Contribution(user, origin, (kind(user.__name__, guarded, own, **needs),), compile_checked)


def with_or_without_settings(
    decorator: Any, make: Callable[[Any, Origin], Contribution], settings: tuple[Any, ...]
) -> Any:
    """Serves both `@mutation` and `@mutation(Setting(...))`."""
    if len(settings) == 1 and callable(settings[0]):
        return make(settings[0], (decorator, (), {}))
    check_settings(settings, _ALGORITHMS_OWN)
    return lambda user: make(user, (decorator, settings, {}))

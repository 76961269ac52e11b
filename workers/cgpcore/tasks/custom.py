"""A problem that a user defines by a function, and such a problem with its settings and its files."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from io import BytesIO
from typing import Any, ClassVar

from cgpcore.compiler.arrays import Array
from cgpcore.runs.settings import Setting

FAMILIES = {"bool": "custom-bool", "real": "custom-real"}
"""By domain."""
MAX_SIGNALS = 10_000


def signal_names(given: int | Sequence[str], role: str, letter: str) -> tuple[str, ...]:
    if isinstance(given, int) and 0 < given <= MAX_SIGNALS:
        return tuple(f"{letter}{i}" for i in range(given))
    are_names = isinstance(given, list | tuple) and all(isinstance(name, str) for name in given)
    if isinstance(given, int) or not are_names or not 0 < len(set(given)) == len(given) <= MAX_SIGNALS:
        raise ValueError(f"{role} must be a number from 1 to {MAX_SIGNALS:,}, or a list of different names")
    return tuple(given)


@dataclass(frozen=True, eq=False)
class Definition:
    """What `@problem` was given; `cgpcore.plugin.problem` says what each field means."""

    name: str
    evaluate: Callable[..., Any]
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    domain: str
    settings: tuple[Setting, ...] = ()
    noisy: bool = False
    draws: int = 20
    test: Callable[..., Any] | None = None
    files: tuple[str, ...] = ()
    load: Callable[..., Any] | None = None
    compiled: bool = False


@dataclass(frozen=True, eq=False)
class CustomTask:
    """It travels to the workers, and so holds the way to its definition and not the functions themselves."""

    default_objective: ClassVar[str] = "loss"

    find_definition: Callable[[], Definition]
    family: str
    settings: Mapping[str, Any]
    facts: Any
    """Plain data that changes whenever the definition or a setting does."""
    files: Mapping[str, bytes] = field(default_factory=dict)

    @property
    def definition(self) -> Definition:
        return self.find_definition()

    @cached_property
    def data(self) -> Any:
        load = self.definition.load
        return load(*map(BytesIO, self.files.values())) if load else dict(self.files)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "data"}

    def identity(self) -> tuple[list[Array], list[Any]]:
        return [], [self.facts, [hashlib.sha256(content).hexdigest() for content in self.files.values()]]

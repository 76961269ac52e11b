"""The files that a config names. Once it has been read, it gives each of them by its absolute path."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

_KEYS_OF_NAMES = frozenset(
    {"name", "label", "labels", "control", "measure", "only", "sheet", "top", "parameter"}
    | {
        "target",
        "drop",
        "features",
        "weights",
        "sigma",
        "group",
        "time",
        "units",
        "missing",
        "outputs",
        "dont_use",
        "number",
    }
)
"""What stands under these keys is never a file, even if it starts with a slash."""


def possible_paths(value: Any) -> Iterator[str]:
    """The texts in a config, or in a part of one, that may name a file."""
    if isinstance(value, dict):
        yield from (path for key in value if key not in _KEYS_OF_NAMES for path in possible_paths(value[key]))
    elif isinstance(value, list):
        yield from (path for item in value for path in possible_paths(item))
    elif isinstance(value, str) and Path(value).name:
        yield value


def absolute_paths(value: Any) -> Iterator[str]:
    return (path for path in possible_paths(value) if Path(path).is_absolute())


def with_paths(value: Any, places: Mapping[str, str]) -> Any:
    """A config, or other plain data, with each path that `places` has replaced."""
    if isinstance(value, dict):
        return {key: with_paths(item, places) for key, item in value.items()}
    if isinstance(value, list):
        return [with_paths(item, places) for item in value]
    return places.get(value, value) if isinstance(value, str) else value

"""The experiment file as plain YAML data: reading it within limits, `--set`, and writing it."""

import io
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import accumulate
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, YAMLError
from ruamel.yaml.constructor import SafeConstructor
from ruamel.yaml.nodes import MappingNode, ScalarNode
from ruamel.yaml.representer import SafeRepresenter

from cgpcore.runs.settings import SettingError, nearest
from cgplab.errors import InputError, check_size, gist

MAX_BYTES = 2**20
MAX_VALUES = 200_000
MAX_DEPTH = 50

_INT, _FLOAT = "tag:yaml.org,2002:int", "tag:yaml.org,2002:float"


class _Spelled:
    """A number that remembers how it was typed. Where text is wanted, `12e3` and `007` then stay as they are."""

    spelling: str


class _SpelledInt(_Spelled, int):
    pass


class _SpelledFloat(_Spelled, float):
    pass


def _typed(value: Any) -> str:
    return value.spelling if isinstance(value, _Spelled) else str(value)


class _Constructor(SafeConstructor):
    def construct_number(self, node: ScalarNode) -> int | float:
        whole = node.tag == _INT
        number = self.construct_yaml_int(node) if whole else self.construct_yaml_float(node)
        if str(number) == node.value:
            return number
        spelled = _SpelledInt(number) if whole else _SpelledFloat(number)
        spelled.spelling = node.value
        return spelled


class _Representer(SafeRepresenter):
    def represent_spelled(self, number: _Spelled) -> ScalarNode:
        return self.represent_scalar(_INT if isinstance(number, int) else _FLOAT, number.spelling)

    def represent_text(self, text: str) -> ScalarNode:
        """Between brackets, the library would leave these bare and then read their first character as a sign."""
        return self.represent_scalar("tag:yaml.org,2002:str", text, '"' if text.startswith(("?", ":")) else None)


_Constructor.add_constructor("tag:yaml.org,2002:timestamp", SafeConstructor.construct_yaml_str)  # YAML 1.2 has none.
_Constructor.add_constructor(_INT, _Constructor.construct_number)
_Constructor.add_constructor(_FLOAT, _Constructor.construct_number)
_Representer.add_representer(str, _Representer.represent_text)
_Representer.add_multi_representer(_Spelled, _Representer.represent_spelled)


def _yaml() -> YAML:
    yaml = YAML(typ="safe", pure=True)
    yaml.Constructor, yaml.Representer = _Constructor, _Representer
    yaml.default_flow_style, yaml.width = None, 120
    yaml.representer.sort_base_mapping_type_on_output = False
    yaml.representer.ignore_aliases = lambda data: True
    return yaml


def _check_expanded_size(root: Any) -> None:
    """Aliases can make a small file stand for an endless one."""
    waiting, count = [root], 0
    while waiting:
        node = waiting.pop()
        if node is not None and not isinstance(node, ScalarNode):
            children = [part for pair in node.value for part in pair] if isinstance(node, MappingNode) else node.value
            waiting += children
            if (count := count + len(children)) > MAX_VALUES:
                raise InputError(f"with its aliases expanded it has more than the limit of {MAX_VALUES:,} values")


def _parse(text: str) -> Any:
    # The parser would take seconds to come to this, since its time grows with the square of the open brackets.
    if max(accumulate((letter in "[{") - (letter in "]}") for letter in text), default=0) > MAX_DEPTH:
        raise InputError("is nested too deeply")
    try:
        _check_expanded_size(_yaml().compose(text))
        return _yaml().load(text)
    except RecursionError:
        raise InputError("is nested too deeply") from None
    except (YAMLError, TypeError, ValueError) as error:
        if mark := getattr(error, "problem_mark", None):
            problem = str(getattr(error, "problem", "")).partition(" with value")[0]
            raise InputError(f"line {mark.line + 1}: {problem}") from None
        raise InputError(gist(error)) from None


def read_document(path: Path) -> Any:
    check_size(path, MAX_BYTES)
    if (document := _parse(path.read_text(encoding="utf-8-sig"))) is None:
        raise InputError("is empty")
    return document


def document_text(document: Mapping[str, Any]) -> str:
    text = io.StringIO()
    _yaml().dump(document, text)
    return text.getvalue()


def override(document: dict[str, Any], assignment: str) -> None:
    """Apply `key=value`. The key is dotted, an algorithm is named by its label, and `null` removes a key."""
    key, equals, text = assignment.partition("=")
    if not equals:
        raise InputError(f"--set {assignment}: expected key=value")
    with under(f"--set {key}"):
        value, places, rest = _parse(text), [document], key
        if key.startswith("algorithms.") and isinstance(document.get("algorithms"), list):
            entries = [
                (_typed(e.get("label", e.get("kind"))), e) for e in document["algorithms"] if isinstance(e, dict)
            ]
            label = max((name for name, _ in entries if key.startswith(f"algorithms.{name}.")), key=len, default=None)
            if label is None:
                raise InputError(f"no algorithm has that label; {nearest(key.split('.')[1], dict(entries))}")
            places, rest = [entry for name, entry in entries if name == label], key.removeprefix(f"algorithms.{label}.")
        *parents, last = rest.split(".")
        for place in places:
            for parent in parents:  # Copies, because an alias may share the original.
                place[parent] = dict(as_mapping(place.get(parent, {})))
                place = place[parent]
            place[last] = value
            if value is None:
                del place[last]


class _Located(InputError):
    """Its message starts with the path of a key."""


@contextmanager
def under(key: str | int) -> Iterator[None]:
    """Put a key or an index in front of the path in any error."""
    head = f"[{key}]" if isinstance(key, int) else key
    try:
        yield
    except (_Located, SettingError) as error:
        raise _Located(f"{head}{'' if str(error).startswith('[') else '.'}{error}") from None
    except InputError as error:
        raise _Located(f"{head}: {error}") from None


def as_mapping(value: Any, allowed: Sequence[str] | None = None, required: Sequence[str] = ()) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise InputError(f"expected keys with values, not {value!r:.60}")
    for key in value:
        if not isinstance(key, str) or (allowed is not None and key not in allowed):
            raise _Located(f"{key}: unknown key{f'; {nearest(key, allowed)}' if allowed else ''}")
    for key in required:
        if key not in value:
            raise _Located(f"{key}: is required")
    return value


def as_list(value: Any) -> list[Any]:
    """A lone value stands for a list of one."""
    if value is None or value == []:
        raise InputError("is empty")
    return value if isinstance(value, list) else [value]


def as_text(value: Any) -> str:
    if not isinstance(value, str | int | float) or isinstance(value, bool) or not 0 < len(str(value)) <= 4096:
        raise InputError(f"expected text, not {value!r:.60}")
    if any(letter == "\0" or unicodedata.category(letter) == "Cs" for letter in str(value)):
        raise InputError(f"{value!r:.60} holds a character that no name or path can have")
    return _typed(value)


def as_name(value: Any) -> str:
    if len(name := as_text(value)) > 100 or any(unicodedata.category(letter) == "Cc" for letter in name):
        raise InputError("expected at most 100 characters, on one line")
    return name

"""Settings, declared once: validation, the JSON Schema, the manual's tables and logged parameters come from here."""

import difflib
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

Settings = Mapping[str, Any]
Form = Literal["int", "float", "bool", "word", "words", "interval", "text", "names", "scores", "ranges"]


class SettingError(ValueError):
    """A setting that cannot be used."""

    def __init__(self, name: str, reason: str) -> None:
        super().__init__(name, reason)
        self.name, self.reason = name, reason

    def __str__(self) -> str:
        return f"{self.name}: {self.reason}"


def nearest(word: object, valid: Iterable[str]) -> str:
    """The end of a message about an unknown name: the likely one, or all of them."""
    names = list(valid)
    close = difflib.get_close_matches(str(word).lower(), names, n=1)
    return f"did you mean {close[0]!r}?" if close else f"choose from {', '.join(names)}"


@dataclass(frozen=True)
class Setting:
    """Declare one setting of an operator, a search or a problem. The experiment file is checked against it.

    Args:
        name: Its key in the experiment file.
        default: A number, a Boolean or a word, whose type is the setting's. None makes it required, and needs `form`.
        help: What it means.
        low, high: The limits of a number.
        words: The words that it takes, alone or beside numbers.
        form: "int", "float", "bool" or "word", where the default does not tell.
        when: The name and the value of an earlier setting, if this one applies only then.

    Example:
        >>> Setting("size", 3, "The slots that change together.", low=1, high=100)
    """

    name: str
    default: Any
    help: str = ""
    low: float = field(default=-math.inf, kw_only=True)
    high: float = field(default=math.inf, kw_only=True)
    words: tuple[str, ...] = field(default=(), kw_only=True)
    form: Form | None = field(default=None, kw_only=True)
    when: tuple[str, Any] | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        if self.form is None:
            forms = {bool: "bool", int: "int", float: "float", str: "word", list: "words"}
            if type(self.default) not in forms:
                raise SettingError(self.name, "needs a number, a word, True or False as its default")
            object.__setattr__(self, "form", forms[type(self.default)])

    @property
    def expected(self) -> str:
        """What it takes, in words."""
        if self.form == "words":
            return f"a list from {', '.join(self.words)}"
        if self.form == "ranges":
            return "a mapping such as {active_nodes: [0, 40, 20]}, with low, high and cells for each name"
        if self.form in ("text", "names", "scores"):
            return "text" if self.form == "text" else "a list of names"
        limits = "".join(
            f" {word} {limit:,}" for word, limit in (("from", self.low), ("up to", self.high)) if math.isfinite(limit)
        )
        forms: dict[Form | None, list[str]] = {
            "int": [f"a whole number{limits}"],
            "float": [f"a number{limits}"],
            "bool": ["true", "false"],
            "interval": ["[low, high]"],
        }
        *others, last = [*self.words, *forms.get(self.form, [])] or ["a word"]
        return f"{', '.join(others)} or {last}" if others else last

    def applies(self, earlier: Settings) -> bool:
        return not self.when or earlier.get(self.when[0]) == self.when[1]

    def checked(self, value: Any) -> Any:
        """The value in its one canonical spelling, so that equal settings give equal run ids."""
        value = "none" if value is None and "none" in self.words else value
        if self.form == "words":
            if isinstance(value, list | tuple) and value:
                chosen = [self._word(item) for item in value]
                if len(set(chosen)) < len(chosen):
                    raise SettingError(self.name, f"{max(chosen, key=chosen.count)!r} is listed twice")
                return [word for word in self.words if word in chosen]
        elif self.form == "names":
            names = [value] if isinstance(value, str) else value
            if isinstance(names, list | tuple) and all(isinstance(name, str) for name in names):
                return sorted(set(names))
        elif self.form == "scores":
            names = [value] if isinstance(value, str) else value
            if isinstance(names, list | tuple) and all(isinstance(name, str) for name in names):
                plain = [name.removeprefix("-") for name in names]
                if len(set(plain)) < len(plain):
                    raise SettingError(self.name, f"{max(plain, key=plain.count)!r} is listed twice")
                return list(names)
        elif self.form == "ranges":
            if isinstance(value, Mapping) and all(isinstance(name, str) for name in value):
                return {name: self._range(name, value[name]) for name in sorted(value)}
        elif isinstance(value, str):
            if self.form in ("word", "text") or value.lower() in self.words:
                return self._word(value) if self.words else value
        elif self.form == "bool":
            if isinstance(value, bool):
                return value
        elif self.form == "interval":
            if isinstance(value, list | tuple) and len(value) == 2 and all(map(is_number, value)):
                if value[0] > value[1]:
                    raise SettingError(self.name, f"its low end, {value[0]}, is above its high end")
                return [float(end) for end in value]
        elif is_number(value) and self.low <= value <= self.high:
            if self.form == "float":
                return float(value)
            if self.form == "int" and value == int(value):
                return int(value)
        raise SettingError(self.name, f"expected {self.expected}, not {value!r:.60}")

    def _range(self, name: str, given: Any) -> list[float]:
        if isinstance(given, list | tuple) and len(given) == 3 and all(map(is_number, given)):
            low, high, cells = given
            if low < high and cells == int(cells) > 0:
                return [float(low), float(high), int(cells)]
        expected = "[low, high, cells], with low below high and a whole number of cells"
        raise SettingError(self.name, f"{name} needs {expected}, not {given!r:.60}")

    def _word(self, value: Any) -> str:
        for word in self.words:
            if str(value).lower() == word.lower():
                return word
        raise SettingError(self.name, f"{value!r:.60} is unknown; {nearest(value, self.words)}")


def is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 1e300


def resolve(declared: Sequence[Setting], given: Settings) -> tuple[dict[str, Any], dict[str, Any]]:
    """The full settings that apply, and those of them that differ from their defaults."""
    names: dict[str, list[Setting]] = {}
    for setting in declared:
        names.setdefault(setting.name, []).append(setting)
    for name in given:
        if name not in names:
            raise SettingError(name, f"unknown setting; {nearest(name, names)}")
    full: dict[str, Any] = {}
    changed: dict[str, Any] = {}
    for setting in declared:
        if not setting.applies(full):
            continue
        for other in names[setting.name]:
            if other is not setting and other.applies(full) and replace(other, when=setting.when) != setting:
                raise SettingError(setting.name, "two parts of this entry declare it; rename it in the plug-in")
        if setting.name not in given and setting.default is None:
            where = f" with {setting.when[0]}: {setting.when[1]}" if setting.when else ""
            raise SettingError(setting.name, f"is required{where}; give {setting.expected}")
        full[setting.name] = setting.checked(given.get(setting.name, setting.default))
        if full[setting.name] != setting.default:
            changed[setting.name] = full[setting.name]
    return full, changed

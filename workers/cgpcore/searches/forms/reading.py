"""The settings `form`, `guess` and `bounds`, read and checked against the table."""

import difflib
import math
import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np

from cgpcore.compiler.arrays import Array
from cgpcore.expressions.expression import ExpressionError
from cgpcore.expressions.forms import Form, filled, gaps_in, right_side, written_target
from cgpcore.expressions.functions import Function
from cgpcore.runs.parts import Parts
from cgpcore.runs.settings import SettingError, Settings, nearest
from cgpcore.tasks.dataset import Dataset

MOST_PARAMETERS = 1200

_MOST_CONSTANTS, _MOST_GAPS, _LONGEST = 100, 4, 10_000
_ITEM = re.compile(r"\s*([^\W\d]\w*)\s*=\s*([^,;\s=]*?\s*:\s*[^,;\s=]*|[^,;\s=]+)(?:\s*[,;]\s*|\s+|$)")
_EXAMPLES = {"guess": "mu=530,s=10", "bounds": "s=0:,A=0:10"}


@dataclass(frozen=True)
class Template:
    """A form that may have gaps, with what the user says of its constants."""

    text: str
    variables: tuple[str, ...]
    functions: Mapping[str, Function]
    gaps: list[list[int]]
    """For each, the variables from which its part is to be made."""
    unused: list[int]
    """The variables that neither the form nor a gap names."""
    constants: tuple[str, ...]
    guesses: Mapping[str, float]
    bounds: Mapping[str, tuple[float, float]]

    def filled(self, parts: Sequence[str]) -> str:
        return filled(self.text, parts)

    def read(self, text: str) -> Form:
        return Form.read(text, self.variables, self.functions)

    def form(self, parts: Sequence[str]) -> Form:
        return self.read(self.filled(parts))

    def guesses_for(self, form: Form) -> Array:
        """NaN where there is none."""
        return np.array([self.guesses.get(name, math.nan) for name in form.constants])

    def bounds_for(self, form: Form) -> Array:
        return np.array([self.bounds.get(name, (-math.inf, math.inf)) for name in form.constants]).reshape(-1, 2).T

    def new_names(self, number: int, taken: Sequence[str] = ()) -> list[str]:
        """`c1, c2, …`, without those that are in use."""
        used = {*self.variables, *self.constants, *taken}
        names = (name for i in count(1) if (name := f"c{i}") not in used)
        return [next(names) for _ in range(number)]


def _items(setting: str, text: str, constants: Sequence[str]) -> dict[str, str]:
    text = unicodedata.normalize("NFKC", text).replace("−", "-")
    if text == "none":
        return {}
    if _ITEM.sub("", text) or not text:
        raise SettingError(setting, f"{text!r:.60} cannot be read; write it like '{_EXAMPLES[setting]}'")
    names = [name for name, _ in _ITEM.findall(text)]
    for name in names:
        if name not in constants:
            hint = nearest(name, constants) if constants else "it has none"
            raise SettingError(setting, f"{name!r:.60} is no constant of the form; {hint}")
        if names.count(name) > 1:
            raise SettingError(setting, f"{name!r} is given twice")
    return dict(_ITEM.findall(text))


def _number(setting: str, name: str, text: str) -> float:
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if math.isnan(value) or (setting == "guess" and math.isinf(value)):
        raise SettingError(
            setting, f"{name} has {text!r:.60}, which is no number; write it like '{_EXAMPLES[setting]}'"
        )
    return value


def _range(name: str, text: str) -> tuple[float, float]:
    if text.count(":") != 1:
        raise SettingError("bounds", f"{name} needs LOW:HIGH, of which either may be left out, as in '{name}=0:'")
    first, second = (end.strip() for end in text.split(":"))
    low, high = _number("bounds", name, first or "-inf"), _number("bounds", name, second or "inf")
    if low > high or low == math.inf or high == -math.inf:
        raise SettingError("bounds", f"no number lies between {low:g} and {high:g}, the ends that {name} has")
    return low, high


def _is_slip_for(name: str, column: str, is_used: bool) -> bool:
    """Beside a column `T` that the form uses, `t` and `T0` are constants. Beside an unused one, `t` is a slip."""
    name, column = name.casefold(), column.casefold()
    likeness = difflib.SequenceMatcher(None, name, column).ratio()
    if is_used:
        return len(name) > 3 and (name == column or (column not in name and likeness >= 0.75))
    first_word = re.split(r"[\W_]", column)[0]
    is_misnumbered = re.sub(r"\d+$", "0", name) == re.sub(r"\d+$", "0", column)
    return is_misnumbered or name == first_word or (len(name) > 2 and (likeness >= 0.75 or column.startswith(name)))


def _check_names(form: Form, used: set[int], declared: set[str], task: Dataset) -> None:
    """A mistyped column would be fitted as a constant, and give numbers that look right."""
    for name in form.constants:
        if name == task.target:
            raise SettingError("form", f"{name!r} is the target, which the form cannot use; give another `target`")
        if name in task.categories:
            raise SettingError("form", f"{name!r} holds groups or categories, which a form cannot compute with")
        if name in declared:
            continue
        if any(note.startswith("Left out") and repr(name) in note for note in task.notes):
            raise SettingError("form", f"the column {name!r} was left out; name it in `features` to use it")
        for number, column in enumerate(task.variables):
            if _is_slip_for(name, column, number in used):
                meant = column if column.isidentifier() else f"`{column}`"
                advice = "If it is a constant, rename it or give it a `guess`"
                raise SettingError("form", f"{name!r} is no column; did you mean {meant}? {advice}")
    if not used:
        columns = ", ".join(name if name.isidentifier() else f"`{name}`" for name in task.variables[:50])
        raise SettingError(
            "form", f"uses no column, so each of its names would be a constant; the columns are {columns}"
        )


def _check_size(form: Form, task: Dataset) -> None:
    constants, groups, rows = len(form.constants), len(task.groups) or 1, task.training_size
    if constants > _MOST_CONSTANTS or constants * groups > MOST_PARAMETERS:
        limits = f"{_MOST_CONSTANTS}, and {MOST_PARAMETERS:,} over all groups"
        raise SettingError("form", f"has {constants * groups:,} constants to fit, and the limits are {limits}")
    if rows <= constants * groups:
        each = f" for each of {groups} groups" * (groups > 1)
        needed = f"which need at least {constants * groups + 1} rows to train on"
        raise SettingError("form", f"has {constants} constants{each}, {needed}; there are too few, {rows}")


def _check_applies(task: Dataset, settings: Settings) -> None:
    if settings["form"] == "none":
        for name in (name for name in ("guess", "bounds") if settings[name] != "none"):
            raise SettingError(name, "is for the constants of a `form`, and there is none")
    name = "group" if settings["form"] == "none" else "form"
    if others := [each for each in task.demands if each not in ("weights", "groups")]:
        raise SettingError(name, f"cannot be used with {others[0]}")
    if settings["start"] != "none" and name == "form":
        raise SettingError("start", "cannot be used with a `form`; give its constants a `guess`")
    if len(settings["form"]) > _LONGEST:
        raise SettingError("form", f"has {len(settings['form']):,} characters, and the limit is {_LONGEST:,}")
    if (target := written_target(settings["form"])) and target.casefold() not in (task.target.casefold(), "y"):
        raise SettingError("form", f"is for {target!r}, but the target is {task.target!r}; give `target`")


def _gaps(text: str, variables: Sequence[str]) -> list[list[int]]:
    gaps = gaps_in(text)
    if len(gaps) > _MOST_GAPS:
        raise SettingError("form", f"has {len(gaps)} parts to be found, and the limit is {_MOST_GAPS}")
    for name in (name for gap in gaps for name in gap if name not in variables):
        raise SettingError("form", f"?(…) takes columns, and {name!r:.60} is none; {nearest(name, variables[:50])}")
    return [sorted({*map(variables.index, gap)}) or list(range(len(variables))) for gap in gaps]


def read_template(task: Dataset, settings: Settings, parts: Parts) -> Template:
    """Groups without a form have the form `?`. It raises `SettingError`."""
    _check_applies(task, settings)
    text = "?" if settings["form"] == "none" else right_side(settings["form"])
    gaps = _gaps(text, task.variables)
    try:
        form = Form.read(filled(text, ["1"] * len(gaps)), task.variables, parts.functions)
    except ExpressionError as error:
        raise SettingError("form", str(error)) from None
    given = {setting: _items(setting, settings[setting], form.constants) for setting in ("guess", "bounds")}
    guesses = {name: _number("guess", name, each) for name, each in given["guess"].items()}
    bounds = {name: _range(name, each) for name, each in given["bounds"].items()}
    for name, (low, high) in bounds.items():
        if name in guesses and not low <= guesses[name] <= high:
            raise SettingError("guess", f"{name}={guesses[name]:g} lies outside its bounds, {low:g} to {high:g}")
    used = {*form.used_variables, *(i for gap in gaps for i in gap)}
    unused = [i for i in range(len(task.variables)) if i not in used]
    _check_names(form, used, {*guesses, *bounds}, task)
    _check_size(form, task)
    return Template(text, task.variables, parts.functions, gaps, unused, form.constants, guesses, bounds)

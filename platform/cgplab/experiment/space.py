"""A setting that varies: over a grid, or over a range to be tuned."""

from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from cgpcore.runs.settings import Setting
from cgplab.errors import InputError
from cgplab.experiment.document import as_list, as_mapping, under

MAX_CELLS = 100_000

_FORMS = {"grid": (), "choice": (), "int": ("step", "log"), "float": ("step", "log")}


@dataclass(frozen=True)
class Grid:
    values: tuple[Any, ...]


@dataclass(frozen=True)
class Choice(Grid):
    """Values to be sampled, where a grid's are all run."""


@dataclass(frozen=True)
class Interval:
    low: float
    high: float
    whole: bool
    step: float | None
    log: bool

    @property
    def values(self) -> tuple[float, float]:
        return self.low, self.high


Axis = Grid | Interval


def _number(name: str, value: Any, whole: bool = False) -> Any:
    Setting(name, 0 if whole else 0.0).checked(value)
    return int(value) if whole else value


def _steps(given: dict[str, Any]) -> list[Any]:
    given = {"step": 1} | as_mapping(given, ("start", "stop", "step"), ("start", "stop"))
    start, stop, step = (Decimal(repr(_number(key, given[key]))) for key in ("start", "stop", "step"))
    if step <= 0 or stop < start:
        raise InputError("needs a step above 0 and a stop at or after its start")
    if (count := int((stop - start) / step) + 1) > MAX_CELLS:
        raise InputError(f"has more than the limit of {MAX_CELLS:,} values")
    values = (start + i * step for i in range(count))
    return [int(value) if value == int(value) else float(value) for value in values]


def _interval(form: str, given: dict[str, Any]) -> Interval:
    ends, whole = given[form], form == "int"
    if not isinstance(ends, list) or len(ends) != 2:
        raise InputError(f"expected {form}: [low, high]")
    low, high = (_number(form, end, whole) for end in ends)
    step = _number("step", given["step"], whole) if "step" in given else None
    log = Setting("log", False).checked(given.get("log", False))
    if low > high or (step is not None and step <= 0):
        raise InputError("needs a low end at or below its high end, and a step above 0")
    if log and (low <= 0 or step is not None):
        raise InputError("a log range needs a low end above 0, and no step")
    return Interval(low, high, whole, step, log)


def parse_axis(given: dict[str, Any]) -> Axis:
    as_mapping(given, [*_FORMS, "step", "log"])
    forms = [form for form in _FORMS if form in given]
    if len(forms) != 1:
        raise InputError(f"expected exactly one of {', '.join(_FORMS)}")
    form = forms[0]
    as_mapping(given, [form, *_FORMS[form]])
    if form in ("int", "float"):
        return _interval(form, given)
    with under(form):
        values = _steps(given[form]) if isinstance(given[form], dict) else as_list(given[form])
        if len(set(map(repr, values))) < len(values):
            raise InputError("lists a value twice")
    return (Grid if form == "grid" else Choice)(tuple(values))

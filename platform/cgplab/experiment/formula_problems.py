"""An entry under `problems` that is a formula to sample, or that names a suite or one of a suite's members."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from cgpcore.expressions.expression import ExpressionError
from cgpcore.expressions.written import WrittenFormula
from cgpcore.runs.settings import Setting, nearest
from cgpcore.tasks.sampling import GridSample, KnownFormula, Sample, SampledFormula, UniformSample
from cgpcore.tasks.task import Task
from cgplab.errors import InputError
from cgplab.experiment.document import as_mapping, as_name, as_text, under
from cgplab.problems.datasets import MIN_TEST_ROWS, MIN_TRAINING_ROWS
from cgplab.problems.problem import Problem
from cgplab.problems.suites import names
from cgplab.problems.suites.classic import TEST_ROWS
from cgplab.readers.tables.options import MAX_ROWS, check_shape
from cgplab.store.cell import shown

FORMULA_KEYS = ("formula", "name", "sample", "test", "noise")
SUITE_KEYS = ("suite", "rows", "noise")

_RANGE = Setting("range", [-1.0, 1.0], form="interval")
_ROWS = Setting("rows", 100, low=MIN_TRAINING_ROWS, high=MAX_ROWS)
_TEST_ROWS = replace(_ROWS, default=TEST_ROWS, low=MIN_TEST_ROWS)
_STEP = Setting("step", 1.0, low=1e-300)
_NOISE = Setting("noise", 0.0, low=0, high=100)
_LONGEST_NAME = 60


def _for_each(setting: Setting, given: Any, features: Sequence[str]) -> tuple[Any, ...]:
    """One value for all variables, or each one's under its name."""
    if not isinstance(given, dict):
        return (setting.checked(given),) * len(features)
    with under(setting.name):
        as_mapping(given, features, features)
        return tuple(replace(setting, name=name).checked(given[name]) for name in features)


def _sample(given: dict[str, Any], features: Sequence[str], ranges: Any, rows: Setting) -> Sample:
    """`ranges` and `rows` have the defaults."""
    ranges = tuple(map(tuple, _for_each(_RANGE, given.get("range", ranges), features)))
    if "step" in given and "rows" in given:
        raise InputError("give `rows` for random points or `step` for a grid, not both")
    sample: Sample = (
        GridSample(ranges, _for_each(_STEP, given["step"], features))
        if "step" in given
        else UniformSample(ranges, rows.checked(given.get("rows", rows.default)))
    )
    check_shape(min(sample.rows, 10**18), len(features) + 1)
    if sample.rows < rows.low:
        raise InputError(f"needs at least {rows.low} points, and its grid has {sample.rows}; make the `step` smaller")
    return sample


def _checked(task: SampledFormula) -> SampledFormula:
    try:
        y = task.exact_split(0)[0].y
    except ArithmeticError as error:
        raise InputError(f"{error}; change the `range` of the `sample` or of the `test`") from None
    if y.min() == y.max():
        raise InputError(f"the formula is {y[0]:g} on every row, so there is nothing to find")
    if not (abs(y).max() < 1e140 and y.max() - y.min() > 1e-140):
        raise InputError("the squares of the formula's values are beyond float64; scale it, or change the `range`")
    return task


@contextmanager
def _as_input_error() -> Iterator[None]:
    try:
        yield
    except ExpressionError as error:
        raise InputError(str(error)) from None


def _own_formula(given: dict[str, Any]) -> Problem:
    as_mapping(given, FORMULA_KEYS)
    with under("formula"), _as_input_error():
        formula = WrittenFormula(text := as_text(given["formula"]))
    with under("sample"):
        training = as_mapping(given.get("sample", {}), ("range", "rows", "step"))
        with under("range"):
            ranges = training.get("range")
            features = tuple(map(as_name, as_mapping(ranges)) if isinstance(ranges, dict) else formula.variables)
    with under("formula"), _as_input_error():
        for name in formula.names_beyond(features):
            raise InputError(f"the variable {name!r} has no range; {nearest(name, features)}")
        stored = formula.stored(features)
        if not features:
            raise InputError("has no variable")
    with under("sample"):
        sample = _sample(training, features, _RANGE.default, _ROWS)
    with under("test"):
        testing = as_mapping(given.get("test", {}), ("range", "rows", "step"))
        test_sample = _sample(testing, features, dict(zip(features, sample.ranges, strict=True)), _TEST_ROWS)
    with under("name"):
        name = as_name(given.get("name", " ".join(text.split())[:_LONGEST_NAME]))
    task = _checked(SampledFormula.of(stored, features, formula.target, sample, test_sample))
    return Problem(name, replace(task, noise=_NOISE.checked(given.get("noise", 0))))


def _with_rows(task: Task, rows: int) -> Task | None:
    if not isinstance(task, SampledFormula) or not isinstance(task.sample, UniformSample):
        return None
    sample = replace(task.sample, rows=rows)
    return SampledFormula.of(task.formula, task.features, task.target, sample, task.test_sample)


def _with_noise(task: Task, noise: float) -> Task | None:
    return replace(task, noise=noise) if isinstance(task, KnownFormula) else None


_CHANGES: tuple[tuple[Setting, Callable[[Task, Any], Task | None], str], ...] = (
    (_ROWS, _with_rows, "is not drawn at random"),
    (_NOISE, _with_noise, "has no known formula"),
)


def _member(member: str, given: dict[str, Any]) -> Problem:
    """Its name says where it departs from its paper."""
    task, name = names.task_of(member), member
    for setting, change, obstacle in _CHANGES:
        if value := setting.checked(given[setting.name]) if setting.name in given else None:
            if (changed := change(task, value)) is None:
                raise InputError(f"`{setting.name}` does not apply to {member}, which {obstacle}")
            task, name = changed, f"{name} {setting.name}={shown(value)}"
    return Problem(name, task, (member, *names.suites_with(member)))


def formula_or_suite(given: Any) -> list[Problem]:
    """None, if the entry is of another sort."""
    if not isinstance(given, dict):
        return [_member(member, {}) for member in names.members_named(as_text(given))]
    if "suite" in given:
        as_mapping(given, SUITE_KEYS)
        with under("suite"):
            if not (members := names.members_named(name := as_text(given["suite"]))):
                raise InputError(f"{name!r} is no suite; {nearest(name, names.suites())}")
        return [_member(member, given) for member in members]
    return [_own_formula(given)] if "formula" in given else []

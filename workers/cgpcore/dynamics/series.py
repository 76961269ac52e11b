"""A table with a time as one or more series, and the split that is honest for them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from cgpcore.compiler.arrays import Array
from cgpcore.runs.settings import SettingError
from cgpcore.tasks.dataset import Dataset, Rows

MOST_STATES = 12
MOST_ROWS = 30_000
"""To train on. Of more, so many are chosen evenly."""
LEAST_ROWS, LEAST_ROWS_A_SERIES = 8, 3
"""To train on."""


@dataclass(frozen=True, eq=False)
class Series:
    """The rows of one series after another, each in the order of time."""

    states: Array
    """Rows × states."""
    inputs: Array
    """Rows × inputs. The last is the time."""
    groups: Array
    """The number of each row's group."""
    weights: Array | None = None

    def __len__(self) -> int:
        return len(self.states)

    def rows(self, chosen: Array | slice) -> "Series":
        weights = None if self.weights is None else self.weights[chosen]
        return Series(self.states[chosen], self.inputs[chosen], self.groups[chosen], weights)

    def thinned(self, most: int) -> Array:
        """The numbers of about so many rows: evenly chosen from each series, with its first and its last."""
        share = min(1.0, most / max(1, len(self)))
        counts = [max(LEAST_ROWS, round(share * (rows.stop - rows.start))) for rows in self.slices]
        chosen = (
            np.linspace(rows.start, rows.stop - 1, count) for rows, count in zip(self.slices, counts, strict=True)
        )
        return np.unique(np.concatenate([np.zeros(0), *chosen]).round().astype(int))

    @cached_property
    def times(self) -> Array:
        return self.inputs[:, -1].copy()

    @cached_property
    def firsts(self) -> Array:
        return np.flatnonzero(np.diff(self.groups, prepend=-1))

    @cached_property
    def ends(self) -> Array:
        return np.append(self.firsts, len(self))[1:]

    @cached_property
    def slices(self) -> list[slice]:
        return [slice(first, end) for first, end in zip(self.firsts.tolist(), self.ends.tolist(), strict=True)]

    @cached_property
    def numbers(self) -> Array:
        """The number of each row's series."""
        return np.repeat(np.arange(len(self.firsts)), self.ends - self.firsts)

    @cached_property
    def sizes(self) -> Array:
        """Each state's root mean square."""
        sizes = np.sqrt(np.square(self.states).mean(axis=0))
        return np.where(sizes > 0, sizes, 1.0)


class Split(NamedTuple):
    train: Series
    test: Series
    test_goes_on: bool
    """Whether the test rows are the ends of the training series. If not, they are series of their own."""


def state_names(task: Dataset) -> tuple[str, ...]:
    return task.targets or (task.target,)


def variable_names(task: Dataset) -> tuple[str, ...]:
    """What the rates are functions of: the states, the inputs and the time."""
    return *state_names(task), *(name for name in task.variables if name != task.time), str(task.time)


def time_order(times: Array, groups: Array, time: str, names: Sequence[str] = ()) -> Array:
    """The order of the rows by group and then by time. `names` are those of the groups."""
    order = np.lexsort((times, groups))
    for row in order[1:][(np.diff(times[order]) == 0) & (np.diff(groups[order]) == 0)]:
        place = f" in the group {names[groups[row]]!r}" if names else ""
        raise SettingError(
            "time",
            f"{time!r} is {times[row]:.12g} on more than one row{place}; "
            "give the column that tells the series apart as `group`, or average the repeated rows",
        )
    return order


def _series(task: Dataset, rows: Rows, weights: Array | None) -> Series:
    columns = [task.features.index(name) for name in variable_names(task)[len(state_names(task)) :]]
    inputs, groups = np.ascontiguousarray(rows.x[:, columns], float), task.group_of(rows.x)
    series = Series(np.asarray(rows.y, float).reshape(len(groups), -1), inputs, groups, weights)
    series = series.rows(time_order(series.times, groups, str(task.time), task.groups))
    return series if series.weights is None else series.rows(series.weights > 0)


def split_in_time(task: Dataset) -> Split:
    """The test rows are the last of each series. Rows from between the training rows would test only interpolation."""
    whole = _series(task, task.rows, task.weights)
    if task.test_rows is not None:
        return Split(whole.rows(whole.thinned(MOST_ROWS)), _series(task, task.test_rows, None), False)
    lengths = (whole.ends - whole.firsts).tolist()
    kept = np.array([max(LEAST_ROWS_A_SERIES, math.floor(each * (1 - task.test_fraction))) for each in lengths])
    trains = np.arange(len(whole)) < (whole.firsts + kept)[whole.numbers]
    train = whole.rows(trains)
    return Split(train.rows(train.thinned(MOST_ROWS)), whole.rows(~trains), True)


def check_series(task: Dataset) -> None:
    """Raises a `SettingError` unless rates can be found from the table."""
    if task.classes:
        raise SettingError("time", "finds the rates of numbers, and the target holds classes")
    if (count := len(state_names(task))) > MOST_STATES:
        raise SettingError("time", f"takes at most {MOST_STATES} targets, and there are {count}")
    train = split_in_time(task).train
    for rows in train.slices if task.groups else ():
        if (count := rows.stop - rows.start) < LEAST_ROWS_A_SERIES:
            name = task.groups[train.groups[rows.start]]
            raise SettingError("time", f"a series needs {LEAST_ROWS_A_SERIES} rows, and the group {name!r} has {count}")
    if len(train) < LEAST_ROWS:
        raise SettingError(
            "time", f"too few rows: {len(train)} to train on, where {LEAST_ROWS} are the least for finding rates"
        )

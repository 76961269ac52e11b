"""A table of numbers as a task."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np

from cgpcore.compiler.arrays import Array
from cgpcore.tasks import arrangement

_FEWEST_CONDITIONS = 6
"""With fewer, no condition can be spared for testing."""
_BLOCKS = 16


class Rows(NamedTuple):
    """Features, with a line per row, and their targets."""

    x: Array
    y: Array

    def at(self, places: Array) -> "Rows":
        """`take` is several times as fast as an index is on a table's short lines."""
        return Rows(self.x.take(places, axis=0), self.y.take(places, axis=0))


class ColumnReading(NamedTuple):
    """How a table's column was read, so that new rows are read in the same way."""

    unit: str = ""
    missing: tuple[str, ...] = ()
    """The codes that stood for a missing value."""
    span: tuple[float, ...] = ()
    """The least and the greatest number, against which other codes are found. It is empty if the user stated them."""


@dataclass(frozen=True, eq=False)
class Dataset:
    """A regression problem, with either a share of its rows or rows of their own to test on."""

    family: ClassVar[str] = "regression"
    default_objective: ClassVar[str] = "loss"

    rows: Rows
    features: tuple[str, ...]
    target: str
    test_fraction: float = 0.25
    test_rows: Rows | None = None
    weights: Array | None = None
    """How much each of `rows` counts, if not all alike."""
    targets: tuple[str, ...] = ()
    """Their names, if there are several. Then `y` has a column for each, and `target` is the first."""
    classes: tuple[str, ...] = ()
    """The target's values, if they are classes. Then `y` is 1 for the second of two, or has such a column for each."""
    units: Array | None = None
    """For each feature and then each target, the exponents of the base units."""
    categories: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """The table's columns that were encoded as features of 0 and 1, with their values."""
    notes: tuple[str, ...] = ()
    """What was done to the table in reading it, as sentences for the user."""
    readings: Mapping[str, ColumnReading] = field(default_factory=dict)
    """By the name of each column that was used, if the rows come from a table."""
    least_sigma: float | None = None
    """The standard deviation of a row of weight 1, if the weights come from stated ones."""
    keeps_related_rows: bool = True
    """Whether the split keeps replicates, and neighbours with correlated noise, on one side. A benchmark's does not."""
    row_numbers: Array | None = None
    """What the user calls each of `rows`, such as its line in the file, if not its place from 0."""
    row_word: str = "row"
    group: str | None = None
    """The column that divides the rows into groups. It is among the `categories`, and its indicators come last."""
    time: str | None = None
    """The feature that is the time, if the targets are series whose rates are wanted."""

    @property
    def groups(self) -> tuple[str, ...]:
        """The groups' names. There are none without `group`."""
        return () if self.group is None else self.categories[self.group]

    @property
    def variables(self) -> tuple[str, ...]:
        """The features without the indicators of the groups. Two groups have one indicator, that of the second."""
        return self.features[: len(self.features) - len(self.groups) + (len(self.groups) == 2)]

    def group_of(self, x: Array) -> Array:
        """For each line of features, the index of its group in `groups`. It is 0 where there are no groups."""
        indicators = x[:, len(self.variables) :]
        return np.asarray(indicators @ np.arange(len(self.groups) == 2, len(self.groups))).astype(int)

    @property
    def sigmas(self) -> Array | None:
        return None if self.weights is None or self.least_sigma is None else self.least_sigma / np.sqrt(self.weights)

    @cached_property
    def positions(self) -> Array | None:
        """Each row's place in the series that the rows form, if they form one."""
        return arrangement.positions(*self.rows) if self.keeps_related_rows else None

    @cached_property
    def split_conditions(self) -> Array | None:
        """Each row's condition, if the split keeps replicates together. Categories alone are all needed to train on."""
        if not self._is_split_with_care or (numbers := arrangement.conditions(self.rows.x)) is None:
            return None
        are_categories = ((self.rows.x == 0) | (self.rows.x == 1)).all() and numbers.max() < 2 * len(self.features)
        return None if numbers.max() + 1 < _FEWEST_CONDITIONS or are_categories else numbers

    @cached_property
    def split_series(self) -> Array | None:
        """The rows, or their conditions, in the order of their series, if the split keeps blocks of it together."""
        if not self._is_split_with_care or self.classes or self.positions is None:
            return None
        rows = order = np.argsort(self.positions, kind="stable")
        if self.split_conditions is not None:
            rows = rows[np.sort(np.unique(self.split_conditions[rows], return_index=True)[1])]
            order = self.split_conditions[rows]
        elif arrangement.conditions(self.rows.x) is not None:
            return None
        return order if arrangement.has_drifting_noise(self.rows.x[rows], self.rows.y[rows]) else None

    @property
    def _is_split_with_care(self) -> bool:
        return self.keeps_related_rows and self.test_rows is None and self.test_fraction > 0

    @cached_property
    def training_size(self) -> int:
        """Where conditions have different numbers of replicates, it varies a little with the seed."""
        if self.split_conditions is not None:
            return len(self.sides(0)[0])
        count = len(self.rows.y)
        return count if self.test_rows is not None else math.floor(count * (1 - self.test_fraction))

    @property
    def demands(self) -> list[str]:
        """What it asks of a search beyond one formula with a small squared error."""
        asked = self.weights is not None, self.units is not None, self.targets, self.classes, self.group, self.time
        names = "weights", "units", "several targets", "classes", "groups", "a time"
        return [name for name, is_asked in zip(names, asked, strict=True) if is_asked]

    def sides(self, seed: int) -> tuple[Array, Array]:
        """The places among `rows` of the seed's training and test rows, each in random order."""
        rng, numbers, series = np.random.RandomState(seed), self.split_conditions, self.split_series
        order = rng.permutation(len(self.rows.y))
        if numbers is None and series is None:
            return order[: self.training_size], order[self.training_size :]
        numbers = np.arange(len(order)) if numbers is None else numbers
        if series is None:
            units = rng.permutation(numbers.max() + 1)
        else:
            blocks = np.array_split(series, _BLOCKS)
            units = np.concatenate([blocks[i] for i in rng.permutation(_BLOCKS)])
        is_training = np.argsort(units)[numbers[order]] < math.floor(len(units) * (1 - self.test_fraction))
        return order[is_training], order[~is_training]

    def split(self, seed: int) -> tuple[Rows, Rows]:
        """The seed's training and test rows, which are the same for every algorithm."""
        train, test = (self.rows.at(part) for part in self.sides(seed))
        return train, test if self.test_rows is None else self.test_rows

    def identity(self) -> tuple[list[Array], list[Any]]:
        more = {name: each for name, each in (("weights", self.weights), ("units", self.units)) if each is not None}
        facts = [self.features, self.training_size, *more, *self.targets, *self.classes]
        facts += [{role: name} for role, name in (("group", self.group), ("time", self.time)) if name is not None]
        facts += ["split by condition"] * (self.split_conditions is not None)
        facts += ["split in blocks"] * (self.split_series is not None)
        facts += [] if self.least_sigma is None else [self.least_sigma]
        return [*self.rows, *(self.test_rows or ()), *more.values()], facts

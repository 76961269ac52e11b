"""A table of numbers as a task."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple

import numpy as np

from cgpcore.compiler.arrays import Array


class Rows(NamedTuple):
    """Features, with a line per row, and their targets."""

    x: Array
    y: Array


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
    def training_size(self) -> int:
        count = len(self.rows.y)
        return count if self.test_rows is not None else math.floor(count * (1 - self.test_fraction))

    @property
    def demands(self) -> list[str]:
        """What it asks of a search beyond one formula with a small squared error."""
        asked = self.weights is not None, self.units is not None, self.targets, self.classes, self.group, self.time
        names = "weights", "units", "several targets", "classes", "groups", "a time"
        return [name for name, is_asked in zip(names, asked, strict=True) if is_asked]

    def split(self, seed: int) -> tuple[Rows, Rows]:
        """The seed's training and test rows, which are the same for every algorithm."""
        order = np.random.RandomState(seed).permutation(len(self.rows.y))
        train, test = (Rows(self.rows.x[part], self.rows.y[part]) for part in np.split(order, [self.training_size]))
        return train, test if self.test_rows is None else self.test_rows

    def identity(self) -> tuple[list[Array], list[Any]]:
        more = {name: each for name, each in (("weights", self.weights), ("units", self.units)) if each is not None}
        facts = [self.features, self.training_size, *more, *self.targets, *self.classes]
        facts += [{role: name} for role, name in (("group", self.group), ("time", self.time)) if name is not None]
        return [*self.rows, *(self.test_rows or ()), *more.values()], facts

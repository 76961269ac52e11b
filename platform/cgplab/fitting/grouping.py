"""An estimator's column of groups. It may hold any labels, and becomes indicators that follow the other features."""

from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np

from cgpcore.compiler.arrays import Array
from cgpcore.runs.settings import nearest
from cgplab.errors import InputError
from cgplab.readers.tables.cells import encoded_names
from cgplab.readers.tables.options import MOST_GROUPS


def _labels(X: Any, place: int) -> list[Any]:
    table = X.iloc if hasattr(X, "iloc") else np.asarray(X, dtype=object)
    if len(np.shape(X)) != 2 or not 0 <= place < np.shape(X)[1]:
        raise InputError(f"group: X has no column {place}")
    return list(table[:, place])


def _name(label: Any) -> str:
    return repr(float(label)).removesuffix(".0") if isinstance(label, Real) else str(label)


@dataclass(frozen=True)
class Grouping:
    place: int
    groups: tuple[str, ...]

    @classmethod
    def of(cls, X: Any, group: Any) -> "Grouping":
        """`group` is a column's name or its position."""
        columns = [str(name) for name in getattr(X, "columns", [f"x{i}" for i in range(np.shape(X)[-1])])]
        if not isinstance(group, Integral) and group not in columns:
            raise InputError(f"group: {group!r} is no column; {nearest(group, columns[:50])}")
        place = int(group) if isinstance(group, Integral) else columns.index(group)
        groups = tuple(sorted(set(map(_name, _labels(X, place)))))
        if len(groups) > MOST_GROUPS:
            raise InputError(f"group: there are {len(groups):,} groups, and the limit is {MOST_GROUPS}")
        if missing := {"nan", "None", "<NA>"} & set(groups):
            raise InputError(f"group: some rows have {min(missing)} for their group; remove them")
        return cls(place, groups)

    def numbered(self, X: Any) -> Any:
        """With the groups' numbers in place of their labels, so that scikit-learn can check it."""
        numbers, names = {name: i for i, name in enumerate(self.groups)}, [*map(_name, _labels(X, self.place))]
        if unknown := set(names) - numbers.keys():
            raise InputError(
                f"group: the model has no constants for {min(unknown)!r}; {nearest(min(unknown), self.groups)}"
            )
        column = np.array([numbers[name] for name in names], float)
        if hasattr(X, "iloc"):
            X = X.copy()
            X.isetitem(self.place, column)
        else:
            X = np.array(X, dtype=object)
            X[:, self.place] = column
        return X

    def encoded(self, numbered: Array) -> Array:
        indicators = np.eye(len(self.groups))[numbered[:, self.place].astype(int), len(self.groups) == 2 :]
        return np.column_stack([np.delete(numbered, self.place, axis=1), indicators])

    def features(self, columns: tuple[str, ...]) -> tuple[str, ...]:
        others = columns[: self.place] + columns[self.place + 1 :]
        return (*others, *encoded_names(columns[self.place], self.groups))

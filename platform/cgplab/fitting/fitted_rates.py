"""What the regressor keeps of a fit with a `time`, and how it predicts with that."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.utils import check_array

from cgpcore.compiler.arrays import Array
from cgpcore.dynamics.series import Series, split_in_time, state_names, variable_names
from cgpcore.dynamics.simulator import trajectories
from cgpcore.expressions.expression import Expression
from cgpcore.runs.settings import nearest
from cgpcore.tasks.dataset import Dataset, Rows
from cgplab.errors import InputError


def with_time(task: Dataset, time: Any, columns: tuple[str, ...], sample_weight: Any, places: Array) -> Dataset:
    """`time` is the name or the position of one of X's `columns`, and `places` are those of the task's rows in X."""
    name = columns[int(time)] if isinstance(time, Integral) and int(time) in range(len(columns)) else time
    if name not in task.variables:
        raise InputError(f"time: {time!r} is no column; {nearest(str(time), task.variables[:50])}")
    if both := set(state_names(task)) & set(task.variables):
        raise InputError(f"time: {min(both)!r} is in both X and y; X has the time and any inputs, and y the states")
    places, once = np.unique(
        places, return_index=True
    )  # Whole weights have become repeats, which a series cannot have.
    weights = None if sample_weight is None else np.asarray(sample_weight, float)[places]
    return replace(
        task, rows=Rows(task.rows.x[once], task.rows.y[once]), weights=weights, row_numbers=places, time=name
    )


@dataclass(frozen=True)
class FittedRates:
    task: Dataset
    facts: Mapping[str, Any]
    """The result's `extra["rates"]`."""

    @property
    def variables(self) -> tuple[str, ...]:
        return variable_names(self.task)

    def _known_course(self, train: Series, group: int, time: float) -> tuple[Array, Array]:
        """The last fitted start up to this time, and the inputs of the training rows from there on to that time."""
        firsts = np.array(self.facts["piece_rows"])
        if not len(earlier := np.flatnonzero((train.groups[firsts] == group) & (train.times[firsts] <= time))):
            raise InputError(f"X: the time {time:g} is before the fitted series; give the states there as `initial`")
        later = train.rows(slice(firsts[earlier[-1]], None))
        start = np.array(self.facts["piece_starts"][earlier[-1]])
        return start, later.inputs[(later.groups == group) & (later.times < time)]

    def predict(self, expression: Expression, x: Array, initial: Any) -> Array:
        """Rows × states. Each series starts from `initial` at its earliest time, or goes on from the fitted one."""
        task, count, train = self.task, len(expression.roots), split_in_time(self.task).train
        inputs, groups = x[:, [task.features.index(name) for name in self.variables[count:]]], task.group_of(x)
        if initial is not None:
            initial = check_array(np.atleast_1d(initial), ensure_2d=False, dtype=float)
            if initial.shape != (count,):
                raise InputError(f"initial: expected a value for each of {', '.join(self.variables[:count])}")
        states = np.empty((len(x), count))
        for group in np.unique(groups).tolist():
            own = inputs[groups == group]
            times, firsts, places = np.unique(own[:, -1], return_index=True, return_inverse=True)
            start, before = self._known_course(train, group, times[0]) if initial is None else (initial, own[:0])
            course = np.vstack([before, own[firsts]])
            series = Series(np.zeros((len(course), count)), course, np.zeros(len(course), int))
            states[groups == group] = trajectories(expression, series, start[None], train.sizes)[len(before) + places]
        if failed := int(np.isnan(states).any(axis=1).sum()):
            cause = "the system blows up, leaves its domain or is too stiff to follow"
            warnings.warn(
                f"cgplab: {failed:,} of {len(x):,} results are not finite: {cause}", RuntimeWarning, stacklevel=3
            )
        return states

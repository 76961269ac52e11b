"""What the regressor keeps of a fit with a `time`, and how it predicts with that."""

import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from sklearn.utils import check_array

from cgpcore.compiler.arrays import Array
from cgpcore.dynamics.series import Series, split_in_time, state_names, variable_names
from cgpcore.dynamics.simulator import trajectories
from cgpcore.expressions.expression import Expression
from cgpcore.runs.settings import nearest
from cgpcore.tasks.dataset import Dataset, Rows
from cgplab.errors import InputError
from cgplab.models.trajectories import beyond_fitted_states, uncertain_rates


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


class _Course(NamedTuple):
    """How one group's rows are simulated."""

    rows: Array
    """Marks them in X."""
    series: Series
    places: Array
    """Where they are in the series."""
    start: Array
    measured: Series | None
    """The training rows to which the start was fitted."""


@dataclass(frozen=True)
class FittedRates:
    task: Dataset
    facts: Mapping[str, Any]
    """The result's `extra["rates"]`."""

    @property
    def variables(self) -> tuple[str, ...]:
        return variable_names(self.task)

    def _inputs(self, x: Array) -> Array:
        return x[:, [self.task.features.index(name) for name in self.variables[len(self.facts["states"]) :]]]

    def _fitted_start(self, train: Series, group: int, time: float) -> tuple[Array, Series, Array]:
        """The last one up to this time, the rows of its piece, and the inputs from there on to that time."""
        firsts = np.array(self.facts["piece_rows"])
        if not len(earlier := np.flatnonzero((train.groups[firsts] == group) & (train.times[firsts] <= time))):
            raise InputError(f"X: the time {time:g} is before the fitted series; give the states there as `initial`")
        piece = train.rows(slice(*np.append(firsts, len(train))[earlier[-1] : earlier[-1] + 2]))
        return np.array(self.facts["piece_starts"][earlier[-1]]), piece, piece.inputs[piece.times < time]

    def _courses(self, x: Array, initial: Any) -> Iterator[_Course]:
        """Each series starts from `initial` at its earliest time, or goes on from the fitted one."""
        states, train = self.facts["states"], split_in_time(self.task).train
        inputs, groups = self._inputs(x), self.task.group_of(x)
        if initial is not None:
            initial = check_array(np.atleast_1d(initial), ensure_2d=False, dtype=float)
            if initial.shape != (len(states),):
                raise InputError(f"initial: expected a value for each of {', '.join(states)}")
        for group in np.unique(groups).tolist():
            own = inputs[groups == group]
            times, firsts, places = np.unique(own[:, -1], return_index=True, return_inverse=True)
            known = self._fitted_start(train, group, times[0]) if initial is None else (initial, None, own[:0])
            start, measured, before = known
            course = np.vstack([before, own[firsts]])
            series = Series(np.zeros((len(course), len(states))), course, np.zeros(len(course), int))
            yield _Course(groups == group, series, len(before) + places, start, measured)

    def predict(self, expression: Expression, x: Array, initial: Any) -> Array:
        """Rows × states."""
        states, sizes = np.empty((len(x), len(expression.roots))), np.array(self.facts["sizes"])
        for rows, series, places, start, _ in self._courses(x, initial):
            states[rows] = trajectories(expression, series, start[None], sizes)[places]
        if failed := int(np.isnan(states).any(axis=1).sum()):
            cause = "the system blows up, leaves its domain or is too stiff to follow"
            warnings.warn(
                f"cgplab: {failed:,} of {len(x):,} results are not finite: {cause}", RuntimeWarning, stacklevel=3
            )
        return states

    def interval(self, expression: Expression, x: Array, initial: Any, level: float) -> tuple[Array, Array, Array]:
        """The lower and the upper ends, and which states and inputs are outside the fitted range."""
        uncertain, states = uncertain_rates(expression, self.facts, level), self.predict(expression, x, initial)
        widths = np.empty_like(states)
        for rows, series, places, start, measured in self._courses(x, initial):
            widths[rows] = uncertain.half_widths(series, start, measured, level)[places]
        return states - widths, states + widths, beyond_fitted_states(self.facts, states, self._inputs(x))

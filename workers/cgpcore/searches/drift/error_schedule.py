"""Approximate logic synthesis: from an exact circuit the allowed error rises in stages, and gates are saved."""

import math
from typing import Any, NamedTuple

import numpy as np

from cgpcore.circuits.circuit import Circuit
from cgpcore.circuits.goal import Goal
from cgpcore.circuits.number import Number
from cgpcore.circuits.specification import Specification, as_bits, as_number
from cgpcore.compiler.arrays import Array, record, scalars
from cgpcore.runs.archive import pareto_front
from cgpcore.searches.drift.annealer import ErrorLimits
from cgpcore.searches.drift.episodes import LONGEST_WORK, Episodes, work_of_move

_STATE = scalars("sweep", "spent", "length")

_FIRST_WORK, _FIRST_MOVES_A_GATE = 3e8, 100
_DOUBLINGS = 20
_DOUBLINGS_OF_BOUND, _FULL_BOUND_FROM = 3, 0.3
_FIRST_PRICE, _FALL_OF_PRICE = 0.1, 30
"""At first, the usual error of a circuit at the bound costs this share of its gates."""
_TEMPERATURE = 0.5
_EPISODES_A_SWEEP = 20


class Approximation(NamedTuple):
    circuit: Circuit
    worst: int
    total: int
    """The sum of the rows' errors."""
    relative: float = 0.0
    """The worst error as a share of the right number."""


def _numbers(planes: list[int], rows: int) -> Array:
    return sum((as_bits(plane, rows).astype(np.int64) << bit for bit, plane in enumerate(planes)), np.zeros(rows, int))


def _sizes(rows: Specification, number: Number) -> Array:
    """The right number on each row, without its sign."""
    values, bits = _numbers([rows.on[output] for output in number.outputs], rows.rows), len(number.outputs)
    return np.minimum(values, 2**bits - values) if number.is_signed else values


def relative_bounds(rows: Specification, number: Number, goal: Goal) -> list[int]:
    """The most error that each row may have, as bit planes; none without a relative bound."""
    if not goal.is_approximate or (share := goal.max_relative_error) == math.inf:
        return []
    sizes, bits = _sizes(rows, number), len(number.outputs)
    bounds = np.rint(np.minimum(share * sizes, 2**bits - 1)).astype(np.int64)
    bounds -= bounds / np.maximum(sizes, 1) > share  # The quotient decides, since it is what a result is judged by.
    return [as_number(bounds >> bit & 1) for bit in range(bits)]


def measured(circuit: Circuit, rows: Specification, number: Number, sizes: Array | None = None) -> Approximation:
    """The errors of all rows at once, as bit planes. The relative one needs the `sizes` of the right numbers."""
    values, planes, borrow = circuit.simulate(rows.inputs, rows.true), [], 0
    for output in number.outputs:
        wrong = (values[output] ^ rows.on[output]) & rows.care[output]
        value = ~values[output] if number.is_signed and output == number.outputs[-1] else values[output]
        planes.append(wrong ^ borrow)
        borrow = wrong & ~value | ~wrong & borrow
    lower = 0
    for bit, plane in enumerate(planes):  # A negative difference is inverted above its lowest set bit.
        planes[bit], lower = plane ^ borrow & lower, lower | plane
    worst, worst_rows = 0, rows.true
    for bit in reversed(range(len(planes))):
        if worst_rows & planes[bit]:
            worst, worst_rows = worst | 1 << bit, worst_rows & planes[bit]
    total = sum(plane.bit_count() << bit for bit, plane in enumerate(planes))
    if sizes is None:
        return Approximation(circuit, worst, total)
    with np.errstate(divide="ignore", invalid="ignore"):
        return Approximation(circuit, worst, total, float(np.nanmax(_numbers(planes, rows.rows) / sizes, initial=0)))


class ErrorSchedule:
    """A *sweep* lowers the price of error, and so spends it first where it saves most. Each is twice as long."""

    def __init__(self, exact: Circuit, goal: Goal, episodes: Episodes, number: Number) -> None:
        assert episodes.rows
        self._goal, self._episodes, self._rows, self._number = goal, episodes, episodes.rows, number
        largest = 2 ** len(number.outputs) - 1
        self._worst = int(min(goal.max_error, largest))
        self._total = math.floor(min(goal.mean_error, largest) * self._rows.rows)
        self._sizes = _sizes(self._rows, number) if goal.max_relative_error < math.inf else None
        self._usual_total = min(self._total, self._worst * self._rows.rows // 3)
        if self._sizes is not None:
            self._usual_total = min(self._usual_total, int(goal.max_relative_error * self._sizes.sum() / 3))
        self._current = self._measured(exact)
        self.front = [self._current]
        """By rising error, each circuit that is better than all more accurate ones."""
        self.state: Any = record(_STATE)

    def circuits(self) -> list[Circuit]:
        """With `state`, the whole state."""
        return [each.circuit for each in (self._current, *self.front)]

    def restore(self, circuits: list[Circuit]) -> None:
        self._current, *self.front = map(self._measured, circuits)

    def _measured(self, circuit: Circuit) -> Approximation:
        return measured(circuit, self._rows, self._number, self._sizes)

    def _error(self, found: Approximation) -> float:
        errors = {"max_error": found.worst, "mean_error": found.total, "max_relative_error": found.relative}
        return errors[self._goal.error_bound]

    def offer(self, circuit: Circuit) -> bool:
        """Whether it is within the bounds."""
        found = self._measured(circuit)
        if found.worst > self._worst or found.total > self._total or found.relative > self._goal.max_relative_error:
            return False
        by_total = sorted([*self.front, found], key=lambda each: each.total)  # It decides among equals.
        self.front = pareto_front(by_total, lambda each: (self._error(each), self._goal.rank(each.circuit)))
        return True

    def _begin_sweep(self, exact: Circuit) -> None:
        self._current = self._measured(exact)
        first = min(_FIRST_WORK, _FIRST_MOVES_A_GATE * len(exact) * work_of_move(len(exact), self._episodes.sample))
        self.state.length = max(1, first * 2 ** min(self.state.sweep, _DOUBLINGS))

    def _limits(self, progress: float) -> ErrorLimits:
        """The bounds double from stage to stage, and have their full size for most of the sweep."""
        halvings = max(0, math.ceil(_DOUBLINGS_OF_BOUND * (1 - progress / _FULL_BOUND_FROM)))
        worst, total = self._worst >> halvings, self._total >> halvings
        usual_total = max(1, self._usual_total) / 2**halvings
        falling = max(0.0, (progress - _FULL_BOUND_FROM) / (1 - _FULL_BOUND_FROM))
        price = _FIRST_PRICE * len(self._current.circuit) / usual_total / _FALL_OF_PRICE**falling
        relative = None if self._sizes is None else halvings
        return ErrorLimits(worst, total - self._current.total, price, self._number, relative)

    def step(self, exact: Circuit) -> int:
        """Run an episode. Returns its work."""
        state, episodes = self.state, self._episodes
        if state.spent == 0:
            self._begin_sweep(exact)
        circuit, progress = self._current.circuit, float(state.spent / state.length)
        work = min(LONGEST_WORK, 1 + int(state.length) // _EPISODES_A_SWEEP)
        depth = self._goal.required_time(circuit, tighten=False)
        if not episodes.fits_whole(circuit):
            episode = episodes.in_windows(circuit, work, depth)
        else:
            temperature = _TEMPERATURE * (1 - 0.7 * progress)
            episode = episodes.on_table(circuit, work, (temperature, temperature / 2), depth, self._limits(progress))
        self._current = self._measured(episode.last)
        self.offer(episode.best)
        state.spent += episode.work
        if state.spent >= state.length:
            state.sweep, state.spent = state.sweep + 1, 0
        return episode.work

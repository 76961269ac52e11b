"""Integrates a system of rates by the adaptive Runge-Kutta pair of Dormand and Prince (1980).

Several copies of the system, the *lanes*, are integrated with the steps that the first needs. Differences between lanes
are therefore smooth in their constants and starts, which is Bock's internal numerical differentiation.
"""

import math
from typing import NamedTuple

import numpy as np

from cgpcore.compiler.arrays import Array
from cgpcore.compiler.jit import inline, kernel, noinline
from cgpcore.dynamics.series import Series, Split
from cgpcore.expressions.expression import Expression, ExpressionError, Operation

SIMULATED = (
    *("add", "sub", "mul", "div", "square", "neg", "pow", "min", "max", "abs", "sqrt"),
    *("exp", "log", "log10", "sin", "cos", "asin", "acos", "atan", "tanh", "erf", "sigmoid", "relu"),
)
"""The functions that a rate may call. A function's place here is its code in `_rates` and `_call`."""

_NODES = np.array([0, 1 / 5, 3 / 10, 4 / 5, 8 / 9, 1, 1])
_STAGES = np.array(
    [
        [0, 0, 0, 0, 0, 0],
        [1 / 5, 0, 0, 0, 0, 0],
        [3 / 40, 9 / 40, 0, 0, 0, 0],
        [44 / 45, -56 / 15, 32 / 9, 0, 0, 0],
        [19372 / 6561, -25360 / 2187, 64448 / 6561, -212 / 729, 0, 0],
        [9017 / 3168, -355 / 33, 46732 / 5247, 49 / 176, -5103 / 18656, 0],
        [35 / 384, 0, 500 / 1113, 125 / 192, -2187 / 6784, 11 / 84],
    ]
)
_ERRORS = np.array([71 / 57600, 0, -71 / 16695, 71 / 1920, -17253 / 339200, 22 / 525, -1 / 40])
_MOST_STEPS = 2_000_000
_SMALLEST_STEP = 1e-13
"""As a share of the time between two rows."""


class Machine(NamedTuple):
    code: Array
    """For each operation its function, its register and those of its two arguments."""
    roots: Array
    registers: Array
    """Registers × lanes: the states, the inputs, the constants and then the expression's steps."""
    slopes: Array
    """Stages × states × lanes."""
    state: Array
    """States × lanes."""


class Course(NamedTuple):
    """Where a simulation goes."""

    times: Array
    inputs: Array
    """Rows × inputs, which change linearly between the rows."""
    restarts: Array
    """Whether each row takes the next of the starts, as the first must."""


class Accuracy(NamedTuple):
    tolerance: float
    """The relative error of a step."""
    sizes: Array
    """For each state, the size below which its error counts absolutely."""
    steps: int
    """The most in all. This bounds the work on a stiff system."""


@inline
def _call(function: int, a: float, b: float) -> float:
    if function == 6:
        return a * a * a if b == 3 else np.power(a, b)
    if function < 11:
        if function < 9:
            return np.minimum(a, b) if function == 7 else np.maximum(a, b)
        return abs(a) if function == 9 else np.sqrt(a)
    if function < 14:
        return np.exp(a) if function == 11 else np.log(a) if function == 12 else np.log10(a)
    if function < 16:
        return np.sin(a) if function == 14 else np.cos(a)
    if function < 19:
        return np.arcsin(a) if function == 16 else np.arccos(a) if function == 17 else np.arctan(a)
    if function < 21:
        return np.tanh(a) if function == 19 else math.erf(a)
    return 1 / (1 + np.exp(-a)) if function == 21 else np.maximum(a, 0.0)


@noinline
def _rates(machine: Machine, inputs: Array, row: int, share: float, stage: int) -> None:
    """The slopes of a stage at the states in the registers, this share of the way to `row` from the row before."""
    code, values, states, lanes = machine.code, machine.registers, len(machine.roots), machine.registers.shape[1]
    for i in range(inputs.shape[1]):
        value = inputs[row - 1, i] + share * (inputs[row, i] - inputs[row - 1, i])
        for lane in range(lanes):
            values[states + i, lane] = value
    for i in range(len(code)):
        function, result, a, b = code[i, 0], values[code[i, 1]], values[code[i, 2]], values[code[i, 3]]
        if function < 2:
            sign = 1.0 - 2.0 * function
            for lane in range(lanes):
                result[lane] = a[lane] + sign * b[lane]
        elif function in (2, 4):
            for lane in range(lanes):
                result[lane] = a[lane] * b[lane]
        elif function == 3:
            for lane in range(lanes):
                result[lane] = a[lane] / b[lane]
        elif function == 5:
            for lane in range(lanes):
                result[lane] = -a[lane]
        else:
            for lane in range(lanes):
                result[lane] = _call(function, a[lane], b[lane])
    for i in range(states):
        slope, root = machine.slopes[stage, i], values[machine.roots[i]]
        for lane in range(lanes):
            slope[lane] = root[lane]


@inline
def _try_step(machine: Machine, course: Course, row: int, done: float, share: float, accuracy: Accuracy) -> float:
    """Leaves the new states in the registers. Returns the first lane's error as a multiple of what is allowed."""
    step, (states, lanes) = share * (course.times[row] - course.times[row - 1]), machine.state.shape
    for stage in range(1, 7):
        for i in range(states):
            moved, state = machine.registers[i], machine.state[i]
            for lane in range(lanes):
                moved[lane] = state[lane]
            for earlier in range(stage):
                weight, slope = step * _STAGES[stage, earlier], machine.slopes[earlier, i]
                for lane in range(lanes):
                    moved[lane] += weight * slope[lane]
        _rates(machine, course.inputs, row, done + share * _NODES[stage], stage)
    squares = 0.0
    for i in range(states):
        error = 0.0
        for stage in range(7):
            error += _ERRORS[stage] * machine.slopes[stage, i, 0]
        squares += (step * error / (abs(machine.state[i, 0]) + accuracy.sizes[i])) ** 2
    return math.sqrt(squares) / accuracy.tolerance


@inline
def _copy(source: Array, target: Array) -> None:
    for i in range(target.shape[0]):
        for lane in range(target.shape[1]):
            target[i, lane] = source[i, lane]


@kernel
def _integrate(machine: Machine, course: Course, starts: Array, accuracy: Accuracy, states: Array) -> None:
    """Fills `states` row by row, and stops where the system blows up, leaves its domain or runs out of steps."""
    piece, steps, step = 0, 0, math.inf
    for row in range(len(course.times)):
        if course.restarts[row]:
            _copy(starts[piece], machine.state)
            piece += 1
        else:
            if course.restarts[row - 1]:
                _copy(machine.state, machine.registers[: len(machine.roots)])
                _rates(machine, course.inputs, row, 0.0, 0)
            span, done = course.times[row] - course.times[row - 1], 0.0
            while done < 1:
                share = min(step / span, 1 - done)
                error = _try_step(machine, course, row, done, share, accuracy)
                steps += 1
                is_last = share == 1 - done
                if error <= 1:
                    done = 1.0 if is_last else done + share
                    _copy(machine.registers, machine.state)
                    _copy(machine.slopes[6], machine.slopes[0])
                if not (is_last and error < 0.5):  # A step that was cut short says little about the next.
                    step = share * span * (min(5.0, 0.9 * error**-0.2) if error < 1e3 else 0.2)
                elif step < 2 * span:
                    step *= 1.2
                if steps > accuracy.steps or (not error <= 1 and step < _SMALLEST_STEP * span):
                    return
        _copy(machine.state, states[row])


class Simulator:
    """The expression has an output for each state. Its inputs are the states, a course's inputs and then constants."""

    def __init__(self, expression: Expression) -> None:
        self.expression = expression
        for function in expression.functions():
            if function.name not in SIMULATED or function.scalar or not function.numpy:
                raise ExpressionError(f"a rate cannot call {function.name!r}")
        code = [
            (SIMULATED.index(function.name), number, sources[0], sources[-1])
            for number, (function, sources) in expression.operations()
        ]
        self._code, self._roots = np.array(code, np.int64).reshape(-1, 4), np.array(expression.roots, np.int64)
        numbers = (0.0 if isinstance(step, Operation) else step for step in expression.steps)
        self._registers = np.array([*[0.0] * expression.inputs, *numbers])

    def run(self, course: Course, starts: Array, constants: Array, accuracy: Accuracy) -> Array:
        """Rows × states × lanes, from pieces × states × lanes and constants × lanes. NaN from where it fails."""
        shape, inputs = starts.shape[1:], self.expression.inputs
        registers = np.repeat(self._registers[:, None], shape[1], axis=1)
        registers[inputs - len(constants) : inputs] = constants
        machine = Machine(self._code, self._roots, registers, np.empty((7, *shape)), np.empty(shape))
        states = np.full((len(course.times), *shape), np.nan)
        _integrate(machine, course, np.ascontiguousarray(starts), accuracy, states)
        return states


def trajectories(expression: Expression, series: Series, starts: Array, sizes: Array) -> Array:
    """Rows × states, accurately, from a start for each series. `sizes` are the states' typical ones.

    A series is NaN from where its simulation fails.
    """
    simulator, states = Simulator(expression), np.empty_like(series.states)
    for rows, start in zip(series.slices, starts, strict=True):
        course = Course(series.times[rows], series.inputs[rows], np.arange(rows.stop - rows.start) == 0)
        accuracy = Accuracy(1e-10, 1e-6 * sizes, _MOST_STEPS // len(starts) + 100 * len(course.times))
        states[rows] = simulator.run(course, start[None, :, None], np.zeros((0, 1)), accuracy)[:, :, 0]
    return states


def forecast(expression: Expression, split: Split, ends: Array) -> Array:
    """The states on the test rows, going on from `ends`, the states on the last row of each training series.

    Test rows that are series of their own start from their first rows instead.
    """
    train, test = split.train, split.test
    if not split.test_goes_on or not len(test):
        return trajectories(expression, test, test.states[test.firsts], train.sizes)
    tested = np.isin(train.groups[train.firsts], test.groups)
    last = train.rows(train.ends[tested] - 1)
    columns = zip((test.states, test.inputs, test.groups), (last.states, last.inputs, last.groups), strict=True)
    joined = Series(*(np.insert(later, test.firsts, earlier, axis=0) for later, earlier in columns))
    return np.delete(trajectories(expression, joined, ends[tested], train.sizes), joined.firsts, axis=0)

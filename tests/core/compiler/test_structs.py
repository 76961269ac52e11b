import copy

import numba
import numpy as np
import pytest

from cgpcore.compiler.arrays import Array, record, scalars
from cgpcore.compiler.jit import inline, kernel
from cgpcore.compiler.structs import Callback, Closure, Struct

ADD = numba.float64(numba.int64)


class Tally(Struct):
    grid: Array
    calls: object
    weight: float
    on: bool


class Caller(Struct):
    add: Closure
    ask: Callback
    times: int


@inline
def row_sum(tally, row):
    return tally.grid[row, 0] + tally.grid[row, tally.grid.shape[1] - 1]


@kernel
def add(tally, row):
    if row >= len(tally.grid):
        raise IndexError("no such row")
    tally.calls.count += 1
    return tally.weight * row_sum(tally, row) * tally.on


@kernel
def total(caller):
    result = caller.ask()
    for row in range(caller.times):
        result += caller.add(row)
    return result


def caller(ask=lambda: 0.25, times=2, dtype=np.int16):
    tally = Tally(np.arange(6, dtype=dtype).reshape(2, 3), record(scalars("count")), -0.5, True)
    return Caller(Closure(add, tally, ADD), Callback(ask), times)


def test_one_compiled_caller_serves_closures_over_any_state():
    for each in (caller(), caller(dtype=np.float64)):
        assert total(each) == 0.25 - 0.5 * (0 + 2 + 3 + 5)
        assert each.add.state.calls["count"] == 2
    assert len(total.signatures) == 1


def test_errors_pass_through_the_kernels():
    with pytest.raises(IndexError, match="no such row"):
        total(caller(times=3))
    with pytest.raises(ZeroDivisionError):
        total(caller(ask=lambda: 1 / 0))


def test_a_copy_points_to_its_own_arrays():
    original = Tally(np.ones((1, 2)), record(scalars("count")), 1.0, True)
    twin = copy.deepcopy(original)
    twin.grid[:] = 5
    assert (add(original, 0), add(twin, 0), add(twin.replace(weight=2.0), 0)) == (2, 10, 20)

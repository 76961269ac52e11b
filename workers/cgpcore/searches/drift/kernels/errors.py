"""Moves that may change the outputs, within a bound on their error as a number.

A row's error is computed in bit planes: a quad holds one bit of the errors of 256 rows.
"""

from typing import Any

import numpy as np

from cgpcore.compiler.arrays import Array
from cgpcore.compiler.intrinsics import is_empty, lane, load, ones, prefer_small_code, splat, store, total
from cgpcore.compiler.jit import inline, kernel, noinline, signed
from cgpcore.compiler.rng import below, uniform
from cgpcore.compiler.structs import Struct
from cgpcore.searches.drift.kernels.validation import add_counterexample, has_changed
from cgpcore.searches.drift.kernels.workspace import OFF, ON, OUTPUTS_CARE, Workspace, inversion, scratch

_RELAXED_SHARE = 0.5
_HALVINGS = 4


class Tolerance(Struct):
    unchecked = True

    space: Workspace
    planes: Array
    """One for each bit of the number, and a higher one for the rows on which any other output is wrong."""
    order: Array
    """The outputs that form the number, from its lowest bit up, and then the others."""
    bits: int
    sign: int
    """The number's sign bit, or -1. With that bit inverted, signed numbers differ as unsigned ones do."""
    worst: int
    """The most error on a row."""
    left: Array
    """One number: how much the sum of the rows' errors may still grow."""
    price: float
    """Of adding 1 to that sum, in gates."""
    relative_bits: int
    """How many planes of each row's own bound follow the right values in the table; 0 without a relative bound."""
    halvings: int
    """How often those bounds are halved."""


@noinline
def _find_errors(tolerance: Tolerance, q: int, after: bool) -> None:
    """Write the planes of the rows' absolute errors, before the pivot's change or after it."""
    prefer_small_code()
    space, values, borrow = tolerance.space, tolerance.space.values, splat(np.uint64(0))
    bits, outputs, others = tolerance.bits, len(space.outputs), splat(np.uint64(0))
    for bit in range(outputs):
        output = tolerance.order[bit]
        literal = space.outputs[output]
        column = signed(space.column[literal >> 1]) if after else (literal >> 1) * space.stride
        value = load(values, column + q) ^ inversion(literal)
        care = scratch(space, OUTPUTS_CARE + output) + q
        wrong = (value ^ load(values, care + outputs * space.stride)) & load(values, care)
        if bit < bits:
            store(tolerance.planes, bit, wrong ^ borrow)
            borrow = wrong & (value if bit == tolerance.sign else ~value) | ~wrong & borrow
        else:
            others = others | wrong
    store(tolerance.planes, bits, others)
    lower = splat(np.uint64(0))
    for bit in range(bits):  # A negative difference is inverted above its lowest set bit.
        plane = load(tolerance.planes, bit)
        store(tolerance.planes, bit, plane ^ borrow & lower)
        lower = lower | plane


@inline
def _beyond(tolerance: Tolerance, limit: int) -> Any:
    """The rows whose error in the planes is above the limit."""
    rows = splat(np.uint64(0))
    for bit in range(tolerance.bits + 1):
        plane = load(tolerance.planes, bit)
        rows = plane & rows if limit >> bit & 1 else plane | rows
    return rows


@inline
def _beyond_own_bound(tolerance: Tolerance, q: int, halvings: int) -> Any:
    """The rows whose error in the planes is above the bound that the table has for them."""
    space, rows = tolerance.space, splat(np.uint64(0))
    for bit in range(tolerance.relative_bits):
        plane, bound = load(tolerance.planes, bit), splat(np.uint64(0))
        if bit + halvings < tolerance.relative_bits:
            bound = load(space.values, scratch(space, OUTPUTS_CARE + 2 * len(space.outputs) + bit + halvings) + q)
        rows = plane & rows | ~bound & (plane | rows)
    return rows


@inline
def _sum(tolerance: Tolerance) -> int:
    errors = 0
    for bit in range(tolerance.bits):
        errors += total(ones(load(tolerance.planes, bit))) << bit
    return errors


@kernel
def relax_care_set(tolerance: Tolerance) -> float:
    """For some moves, let the pivot change on each row whose error would stay within a limit."""
    prefer_small_code()
    space = tolerance.space
    space.state.relaxed = uniform(space.rng) < _RELAXED_SHARE
    halvings = max(0, below(space.rng, 2 * _HALVINGS) - _HALVINGS)
    for q in range(space.sampled * space.state.relaxed):
        _find_errors(tolerance, q, True)
        beyond = _beyond(tolerance, tolerance.worst >> halvings)
        beyond = beyond | _beyond_own_bound(tolerance, q, tolerance.halvings + halvings)
        for which in range(ON, OFF + 1):
            store(space.values, scratch(space, which) + q, load(space.values, scratch(space, which) + q) & beyond)
    return 0.0


@kernel
def exceeds_bounds(tolerance: Tolerance) -> float:
    """1 if the move passes a bound, or adds more error than it can pay for. Else the error is taken from `left`."""
    prefer_small_code()
    space, added, changed = tolerance.space, 0, False
    for bit in range(len(space.outputs)):
        changed |= has_changed(space, space.outputs[bit] >> 1)
    for q in range(space.quads * changed):
        _find_errors(tolerance, q, False)
        added -= _sum(tolerance)
        _find_errors(tolerance, q, True)
        added += _sum(tolerance)
        beyond = _beyond(tolerance, tolerance.worst) | _beyond_own_bound(tolerance, q, tolerance.halvings)
        for word in range(0 if is_empty(beyond) else 4):
            if lane(beyond, word):
                add_counterexample(space, 4 * q + word, np.uint64(lane(beyond, word)))
                return 1.0
    if added > tolerance.left[0] or added * tolerance.price > space.state.gate_budget:
        return 1.0
    tolerance.left[0] -= added
    return 0.0

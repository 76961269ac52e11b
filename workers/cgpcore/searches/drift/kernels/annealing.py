"""Simulated annealing. A move resubstitutes one gate, and Metropolis' rule on the gate count accepts it."""

import numpy as np

from cgpcore.circuits.circuit import CODE, WIRE
from cgpcore.compiler.intrinsics import load, prefer_small_code, splat, store
from cgpcore.compiler.jit import inline, kernel, noinline, signed
from cgpcore.compiler.rng import below, exponential, random_bits
from cgpcore.compiler.structs import Closure, Struct
from cgpcore.searches.drift.kernels.resubstitution import find_gate, find_two_gates
from cgpcore.searches.drift.kernels.validation import changes_an_output, propagate, take_new_values
from cgpcore.searches.drift.kernels.workspace import (
    BEST,
    LAST,
    OFF,
    ON,
    OUTPUTS_CARE,
    Workspace,
    count_uses,
    scratch,
    simulate,
)

_TRIES_OF_TWO_GATES = 3


class Extensions(Struct):
    """What only some searches need, and so is compiled only for them. Each returns 0 where it is `absent`."""

    relax_care_set: Closure
    """Takes rows out of `ON` and `OFF` on which the outputs may go wrong, and then sets `relaxed`."""
    exceeds_bounds: Closure
    """Returns 1 if the error that a relaxed move adds is too large, or costs more than the move's `gate_budget`."""
    find_required_time: Closure
    """Sets the `required_time` level of the pivot."""
    find_negative_slack: Closure
    """Returns by how many levels the outputs are late."""
    find_wide_gate: Closure
    """Makes the pivot a gate of three inputs, and returns 1 if it did."""


@kernel
def absent(space: Workspace) -> float:
    return 0.0


@inline
def _extract_tfo(space: Workspace, position: int) -> None:
    """Take the pivot's transitive fanout out of the order, and simulate it with the pivot inverted."""
    order, gates, in_tfo, state = space.order, space.gates, space.in_tfo, space.state
    state.pivot = space.tfo[0] = pivot = order[position]
    in_tfo[pivot], divisors, size = 1, position, 1
    for i in range(position + 1, state.nodes):
        order[divisors] = space.tfo[size] = node = order[i]
        inside = in_tfo[gates[node, 0] >> 1] | in_tfo[gates[node, 1] >> 1] | in_tfo[gates[node, 2] >> 1]
        in_tfo[node] = inside
        divisors += 1 - signed(inside)
        size += signed(inside)
    state.divisors, state.tfo_size = divisors, size
    space.column[pivot] = column = len(gates) * space.stride
    for q in range(space.sampled):
        store(space.values, column + q, ~load(space.values, pivot * space.stride + q))
    for i in range(1, size):
        space.column[space.tfo[i]] = column + i * space.stride
        simulate(space, signed(space.tfo[i]), column + i * space.stride, space.sampled)


@inline
def _find_care_set(space: Workspace) -> None:
    """The rows where inverting the pivot changes an output that matters. The rest are observability don't-cares."""
    values, on, off = space.values, scratch(space, ON), scratch(space, OFF)
    for q in range(space.sampled):
        store(values, on + q, splat(np.uint64(0)))
    for output in range(len(space.outputs)):
        node = space.outputs[output] >> 1
        if space.in_tfo[node]:
            own, flipped, care = node * space.stride, space.column[node], scratch(space, OUTPUTS_CARE + output)
            for q in range(space.sampled):
                changed = (load(values, own + q) ^ load(values, flipped + q)) & load(values, care + q)
                store(values, on + q, load(values, on + q) | changed)
    for q in range(space.sampled):
        rows, value = load(values, on + q), load(values, space.state.pivot * space.stride + q)
        store(values, on + q, rows & value)
        store(values, off + q, rows & ~value)


@inline
def _is_valid(space: Workspace, extensions: Extensions, inner: int) -> bool:
    if space.uses[inner]:
        simulate(space, inner, inner * space.stride, space.quads)
    propagate(space)
    return not (extensions.exceeds_bounds() > 0 if space.state.relaxed else changes_an_output(space))


@inline
def _propose(space: Workspace, extensions: Extensions, inner: int, allowance: float) -> bool:
    """Try replacements for the pivot until one adds no more gates than the allowance. Else leave it as it was."""
    gates, pivot = space.gates, space.state.pivot
    for field in range(CODE + 1):
        gates[0, field] = gates[pivot, field]
    allowance += count_uses(space, pivot, -1)
    may_grow = allowance >= 1 and space.state.spares > 1
    for attempt in range(2 + _TRIES_OF_TWO_GATES * may_grow):
        if attempt == 0:
            found = find_gate(space, pivot, 0)
            found = found and (gates[pivot, CODE] == WIRE or not may_grow or below(space.rng, 2) > 0)
        else:
            found = extensions.find_wide_gate() > 0 if attempt == 1 else find_two_gates(space, pivot, inner)
        if found:
            space.state.gate_budget = allowance - count_uses(space, pivot, 1) + (gates[pivot, CODE] == WIRE)
            if space.state.gate_budget >= 0:
                if _is_valid(space, extensions, inner):
                    return True
                count_uses(space, pivot, -1)
                break
            count_uses(space, pivot, -1)
    for field in range(CODE + 1):
        gates[pivot, field] = gates[0, field]
    count_uses(space, pivot, 1)
    return False


@inline
def _bypass_pivot(space: Workspace) -> None:
    """The pivot has become a wire. Let its readers read what it reads."""
    gates, pivot = space.gates, space.state.pivot
    literal = gates[pivot, 0]
    for i in range(1, space.state.tfo_size):
        for field in range(CODE):
            if gates[space.tfo[i], field] >> 1 == pivot:
                gates[space.tfo[i], field] = literal ^ (gates[space.tfo[i], field] & 1)
    for output in range(len(space.outputs)):
        if space.outputs[output] >> 1 == pivot:
            space.outputs[output] = literal ^ (space.outputs[output] & 1)
    space.uses[literal >> 1] += space.uses[pivot] - 1
    space.uses[pivot] = 0


@inline
def _restore_order(space: Workspace, inner: int) -> None:
    """Put a new inner gate and the transitive fanout back into the order, and take out the dangling gates."""
    order, state = space.order, space.state
    end = state.divisors
    if space.uses[inner]:
        order[end] = inner
        end += 1
        state.spares -= 1
    for i in range(state.tfo_size):
        order[end + i] = node = space.tfo[i]
        space.in_tfo[node], space.column[node] = 0, node * space.stride
    state.nodes = end + state.tfo_size
    all_used = space.uses[state.pivot] > 0
    for field in range(CODE):
        all_used &= space.uses[space.gates[0, field] >> 1] > 0
    if all_used:
        return
    kept = space.first_gate
    for i in range(kept, state.nodes):
        space.order[kept] = node = space.order[i]
        if space.uses[node]:
            kept += 1
        else:
            space.spare[state.spares] = node
            state.spares += 1
    state.nodes = kept


@noinline
def _keep(space: Workspace, which: int) -> None:
    prefer_small_code()
    number = space.stack
    for i in range(space.state.nodes):
        node = space.order[i]
        number[node] = i
        for field in range(CODE + 1):
            entry = space.gates[node, field]
            space.kept_gates[which, i, field] = entry if field == CODE else 2 * number[entry >> 1] + (entry & 1)
    for output in range(len(space.outputs)):
        space.kept_outputs[which, output] = 2 * number[space.outputs[output] >> 1] + (space.outputs[output] & 1)


@kernel
def anneal(space: Workspace, extensions: Extensions, moves: int, temperature: float, cooling: float) -> None:
    """Make moves at a temperature that falls by `cooling` with each. Keeps the `BEST` circuit and the `LAST`."""
    prefer_small_code()
    state = space.state
    for node in range(space.first_gate, state.nodes):
        simulate(space, node, node * space.stride, space.quads)
    state.negative_slack, state.fewest, state.required_time = extensions.find_negative_slack(), state.nodes, 2**30
    _keep(space, BEST)
    random_bits(space.rng)  # So that the generator moves on even where there is no gate.
    for move in range(moves):
        if state.nodes == space.first_gate:
            break
        before, inner = state.nodes, signed(space.spare[state.spares - 1])
        _extract_tfo(space, space.first_gate + below(space.rng, before - space.first_gate))
        _find_care_set(space)
        extensions.relax_care_set()
        extensions.find_required_time()
        moved = _propose(space, extensions, inner, (temperature - move * cooling) * exponential(space.rng))
        if moved:
            take_new_values(space)
            if space.gates[state.pivot, CODE] == WIRE:
                _bypass_pivot(space)
        _restore_order(space, inner)
        negative_slack = extensions.find_negative_slack() if moved else state.negative_slack
        if negative_slack < state.negative_slack or (state.nodes <= state.fewest and state.nodes < before):
            state.negative_slack, state.fewest = negative_slack, state.nodes
            _keep(space, BEST)
    _keep(space, LAST)

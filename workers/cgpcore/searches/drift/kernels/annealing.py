"""The loop of moves. Each replaces one gate so that no output changes, and is accepted by Metropolis' rule."""

import numpy as np

from cgpcore.circuits.circuit import CODE, WIRE
from cgpcore.compiler.intrinsics import load, prefer_small_code, splat, store
from cgpcore.compiler.jit import inline, kernel, noinline, signed
from cgpcore.compiler.rng import below, exponential, random_bits
from cgpcore.compiler.structs import Closure, Struct
from cgpcore.searches.drift.kernels.confirming import changes_an_output, propagate, take_new_values
from cgpcore.searches.drift.kernels.resubstitution import find_gate, find_two_gates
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

    loosen: Closure
    """Takes rows out of `ON` and `OFF` on which the outputs may go wrong, and then sets `loosened`."""
    objection: Closure
    """Returns 1 if the error that a loosened move adds is too large, or costs more gates than the move's `slack`."""
    find_deadline: Closure
    """Sets the `latest` level of the pivot."""
    find_lateness: Closure
    """Returns by how many levels the outputs are late."""
    find_wide_gate: Closure
    """Makes the pivot a gate of three inputs, and returns 1 if it did."""


@kernel
def absent(space: Workspace) -> float:
    return 0.0


@inline
def _split(space: Workspace, position: int) -> None:
    """Take the pivot's cone out of the order, and simulate it with the pivot inverted."""
    order, gates, in_cone, state = space.order, space.gates, space.in_cone, space.state
    state.pivot = space.cone[0] = pivot = order[position]
    in_cone[pivot], divisors, size = 1, position, 1
    for i in range(position + 1, state.nodes):
        order[divisors] = space.cone[size] = node = order[i]
        inside = in_cone[gates[node, 0] >> 1] | in_cone[gates[node, 1] >> 1] | in_cone[gates[node, 2] >> 1]
        in_cone[node] = inside
        divisors += 1 - signed(inside)
        size += signed(inside)
    state.divisors, state.cone_size = divisors, size
    space.column[pivot] = column = len(gates) * space.stride
    for q in range(space.sampled):
        store(space.values, column + q, ~load(space.values, pivot * space.stride + q))
    for i in range(1, size):
        space.column[space.cone[i]] = column + i * space.stride
        simulate(space, signed(space.cone[i]), column + i * space.stride, space.sampled)


@inline
def _find_care(space: Workspace) -> None:
    """The pivot matters on the rows where inverting it changes an output that matters."""
    values, on, off = space.values, scratch(space, ON), scratch(space, OFF)
    for q in range(space.sampled):
        store(values, on + q, splat(np.uint64(0)))
    for output in range(len(space.outputs)):
        node = space.outputs[output] >> 1
        if space.in_cone[node]:
            own, flipped, care = node * space.stride, space.column[node], scratch(space, OUTPUTS_CARE + output)
            for q in range(space.sampled):
                changed = (load(values, own + q) ^ load(values, flipped + q)) & load(values, care + q)
                store(values, on + q, load(values, on + q) | changed)
    for q in range(space.sampled):
        rows, value = load(values, on + q), load(values, space.state.pivot * space.stride + q)
        store(values, on + q, rows & value)
        store(values, off + q, rows & ~value)


@inline
def _is_confirmed(space: Workspace, extensions: Extensions, feeder: int) -> bool:
    if space.uses[feeder]:
        simulate(space, feeder, feeder * space.stride, space.quads)
    propagate(space)
    return not (extensions.objection() > 0 if space.state.loosened else changes_an_output(space))


@inline
def _propose(space: Workspace, extensions: Extensions, feeder: int, allowance: float) -> bool:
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
            found = extensions.find_wide_gate() > 0 if attempt == 1 else find_two_gates(space, pivot, feeder)
        if found:
            space.state.slack = allowance - count_uses(space, pivot, 1) + (gates[pivot, CODE] == WIRE)
            if space.state.slack >= 0:
                if _is_confirmed(space, extensions, feeder):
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
    for i in range(1, space.state.cone_size):
        for field in range(CODE):
            if gates[space.cone[i], field] >> 1 == pivot:
                gates[space.cone[i], field] = literal ^ (gates[space.cone[i], field] & 1)
    for output in range(len(space.outputs)):
        if space.outputs[output] >> 1 == pivot:
            space.outputs[output] = literal ^ (space.outputs[output] & 1)
    space.uses[literal >> 1] += space.uses[pivot] - 1
    space.uses[pivot] = 0


@inline
def _rejoin(space: Workspace, feeder: int) -> None:
    """Put a new feeder and the cone back into the order, and take out the gates that have lost their use."""
    order, state = space.order, space.state
    end = state.divisors
    if space.uses[feeder]:
        order[end] = feeder
        end += 1
        state.spares -= 1
    for i in range(state.cone_size):
        order[end + i] = node = space.cone[i]
        space.in_cone[node], space.column[node] = 0, node * space.stride
    state.nodes = end + state.cone_size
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
    state.lateness, state.fewest, state.latest = extensions.find_lateness(), state.nodes, 2**30
    _keep(space, BEST)
    random_bits(space.rng)  # So that the generator moves on even where there is no gate.
    for move in range(moves):
        if state.nodes == space.first_gate:
            break
        before, feeder = state.nodes, signed(space.spare[state.spares - 1])
        _split(space, space.first_gate + below(space.rng, before - space.first_gate))
        _find_care(space)
        extensions.loosen()
        extensions.find_deadline()
        moved = _propose(space, extensions, feeder, (temperature - move * cooling) * exponential(space.rng))
        if moved:
            take_new_values(space)
            if space.gates[state.pivot, CODE] == WIRE:
                _bypass_pivot(space)
        _rejoin(space, feeder)
        lateness = extensions.find_lateness() if moved else state.lateness
        if lateness < state.lateness or (state.nodes <= state.fewest and state.nodes < before):
            state.lateness, state.fewest = lateness, state.nodes
            _keep(space, BEST)
    _keep(space, LAST)

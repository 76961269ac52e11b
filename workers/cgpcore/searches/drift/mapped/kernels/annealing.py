"""Simulated annealing on area plus priced lateness. Every move that is kept leaves all outputs right on all rows."""

import numpy as np

from cgpcore.circuits.cells import MOST_PINS
from cgpcore.circuits.mapped import PINS
from cgpcore.compiler.arrays import Array
from cgpcore.compiler.intrinsics import LANES, load, prefer_small_code, splat, store
from cgpcore.compiler.jit import inline, kernel, noinline
from cgpcore.compiler.rng import below, exponential, uniform
from cgpcore.searches.drift.mapped.kernels.moves import equal_divisor, resubstitute
from cgpcore.searches.drift.mapped.kernels.network import (
    IS_PORT,
    USES,
    Network,
    arrival_of,
    count_uses,
    find_arrivals,
    find_required_times,
    slack_of,
)
from cgpcore.searches.drift.mapped.kernels.proof import prove, write_counterexample
from cgpcore.searches.drift.mapped.kernels.rewrites import invert, resize, unload
from cgpcore.searches.drift.mapped.kernels.solver import SATISFIED, UNSATISFIABLE
from cgpcore.searches.drift.mapped.kernels.validation import add_to_sample, resimulate, wrong_row
from cgpcore.searches.drift.mapped.kernels.workspace import (
    OFF,
    ON,
    SPARES_FOR_A_FORM,
    Workspace,
    care_column,
    column,
    other_column,
    simulate,
)

LOWEST_PRICE, HIGHEST_PRICE = 0.3, 30.0
"""Of a unit delay of lateness, in unit areas."""
_WAYS = 20
"""Of so many moves on cells, four invert, two resize and one unloads. The others resubstitute."""
_PRICE_STEP = 1.0005
_EFFORT_A_MOVE = 300
_ROUNDING = 1e-6


@inline
def _copy_items(source: Array, to: Array) -> None:
    for i in range(len(source)):
        to[i] = source[i]


@noinline
def _copy(source: Network, to: Network) -> None:
    _copy_items(source.flat_nodes, to.flat_nodes)
    _copy_items(source.order, to.order)
    _copy_items(source.outputs, to.outputs)
    if to.is_timed:
        _copy_items(source.flat_times, to.flat_times)
    own, other = source.figures, to.figures
    other.cells, other.area, other.delay, other.lateness = own.cells, own.area, own.delay, own.lateness
    other.pins, other.fanout_cost = own.pins, own.fanout_cost


@inline
def _find_fanout(space: Workspace, place: int) -> int:
    """Share the nodes between the `tfo` of the cell at this place and the `divisors`. Returns the number of those."""
    network, nodes, in_tfo = space.network, space.network.nodes, space.in_tfo
    pivot, divisors, size = network.order[place], network.first_cell - 1, 1
    space.state.pivot, space.tfo[0], in_tfo[pivot] = pivot, pivot, 1
    for i in range(place):
        space.divisors[divisors + i] = network.order[i]
    divisors += place
    for i in range(place + 1, network.figures.cells):
        node, reads = network.order[i], 0
        for pin in range(MOST_PINS):
            reads |= in_tfo[nodes[node, pin]]
        in_tfo[node], space.tfo[size], space.divisors[divisors] = reads, node, node
        size, divisors = size + reads, divisors + 1 - reads
    space.state.tfo_size = size
    return int(divisors)


@inline
def _find_care(space: Workspace) -> None:
    """The sampled rows on which inverting the pivot would make an output wrong."""
    values, scratch, size, pivot = space.values, space.scratch, space.sampled, space.state.pivot
    for q in range(size):
        store(values, other_column(space, pivot) + q, ~load(values, column(space, pivot) + q))
        store(scratch, ON * size + q, splat(np.uint64(0)))
    for i in range(1, space.state.tfo_size):
        simulate(space, space.tfo[i], other_column(space, space.tfo[i]), size, 1)
    for i in range(len(space.network.outputs)):
        node = space.network.outputs[i]
        for q in range(size if space.in_tfo[node] else 0):
            changed = load(values, column(space, node) + q) ^ load(values, other_column(space, node) + q)
            care = changed & load(space.care, care_column(space, i) + q)
            store(scratch, ON * size + q, load(scratch, ON * size + q) | care)
    for q in range(size):
        care, value = load(scratch, ON * size + q), load(values, column(space, pivot) + q)
        store(scratch, ON * size + q, care & value)
        store(scratch, OFF * size + q, care & ~value)


@inline
def _list_divisors(space: Workspace, divisors: int, allowance: float) -> None:
    """List those that arrive early enough to be worth trying, and the signals `near` the pivot."""
    network, nodes, pivot, count = space.network, space.network.nodes, space.state.pivot, 0
    spare_time = max(0.0, slack_of(network, pivot)) + allowance / space.state.delay_price
    latest = arrival_of(network, pivot) + spare_time - (1 if network.costs.lut else network.costs.unit_delay / 2)
    for i in range(divisors):
        space.listed[count] = space.divisors[i]
        count += not network.is_timed or arrival_of(network, space.divisors[i]) <= latest + _ROUNDING
    space.state.divisors, count = count, 0
    for pin in range(nodes[pivot, PINS]):
        source = space.near[count] = nodes[pivot, pin]
        for inner in range(nodes[source, PINS]):
            space.near[count + 1 + inner] = nodes[source, inner]
        count += 1 + nodes[source, PINS]
    space.state.near = count


@inline
def _propose(space: Workspace, divisors: int, allowance: float) -> bool:
    network, state, rng = space.network, space.state, space.rng
    slack = slack_of(network, state.pivot)
    if network.figures.lateness > 0 and slack < 0:
        allowance += uniform(rng) * state.delay_price * min(-slack, network.costs.unit_delay)  # Speed may pay for it.
    has_room, way = state.spares >= 2 * SPARES_FOR_A_FORM, _WAYS if network.costs.lut else below(rng, _WAYS)
    if has_room and way < 4:
        return invert(space, allowance)
    if has_room and way < 6 and (network.is_timed or below(rng, 8) == 0):
        return resize(space, allowance)
    if has_room and way == 6 and network.is_timed:
        return unload(space, allowance)
    _find_care(space)
    state.needs_proof = not space.has_all_rows
    equal = equal_divisor(space, divisors)
    if equal >= 0 and below(rng, 2 if network.is_timed else 8):
        space.stands_for[state.pivot] = equal
        return True
    _list_divisors(space, divisors, allowance)
    return has_room and resubstitute(space, allowance)


@inline
def _rewire(space: Workspace, divisors: int) -> int:
    """Put the fresh cells in, and list all cells in their new order. Returns their number."""
    network, nodes, count, fresh = space.network, space.network.nodes, 0, 0
    for i in range(network.first_cell - 1, divisors):
        space.listed[count] = space.divisors[i]
        count += 1
    for i in range(space.state.tfo_size):
        node = space.listed[count] = space.tfo[i]
        count += 1
        for pin in range(nodes[node, PINS]):
            source = space.stands_for[nodes[node, pin]]
            network.is_new[node] |= source != nodes[node, pin]
            nodes[node, pin] = source
        while fresh < space.state.fresh and space.anchors[fresh] == node:
            space.listed[count], network.is_new[space.fresh[fresh]] = space.fresh[fresh], True
            count, fresh = count + 1, fresh + 1
    for i in range(len(network.outputs)):
        network.outputs[i] = space.stands_for[network.outputs[i]]
    return count


@inline
def _shares_a_port(space: Workspace) -> bool:
    """Whether the move has left a port without a cell of its own. A constant needs none."""
    network, outputs = space.network, space.network.outputs
    for i in range(len(outputs) if network.costs.buffers_ports else 0):
        if outputs[i] != space.before.outputs[i] and network.at_outputs[i, IS_PORT]:
            if outputs[i] < network.first_cell:
                return True
            for other in range(len(outputs) if network.nodes[outputs[i], PINS] else 0):
                if other != i and outputs[other] == outputs[i] and network.at_outputs[other, IS_PORT]:
                    return True
    return False


@inline
def _try(space: Workspace, divisors: int, allowance: float) -> None:
    """Keep the proposed move if it costs at most the allowance and is right on all rows."""
    network, before, state = space.network, space.before, space.state
    _copy(network, before)
    count = _rewire(space, divisors)
    count_uses(network, space.listed, count)
    room = allowance + before.figures.area - network.figures.area + state.delay_price * before.figures.lateness
    room += before.figures.fanout_cost - network.figures.fanout_cost
    room += state.pin_price * (before.figures.pins - network.figures.pins)
    room = -1.0 if _shares_a_port(space) else room
    if network.is_timed and room >= 0:
        find_arrivals(network)
    is_kept, answer, row = state.delay_price * network.figures.lateness <= room, UNSATISFIABLE, -1
    if is_kept:
        resimulate(space)
        row = wrong_row(space)
    if is_kept and row < 0 and state.needs_proof:
        near = below(space.rng, 64 * LANES * space.quads)
        answer = prove(space, near)
        is_kept, row = answer == UNSATISFIABLE, near if answer == SATISFIED else -1
    for i in range(count):
        network.is_new[space.listed[i]] = False
    if not is_kept or row >= 0:
        _copy(before, network)
        if answer == SATISFIED:
            write_counterexample(space, row)
        if row >= 0:
            add_to_sample(space, row)
        return
    state.spares -= state.fresh
    for i in range(count):
        space.spare[state.spares] = space.listed[i]
        state.spares += network.nodes[space.listed[i], USES] == 0
    if network.is_timed:
        find_required_times(network)
    now, best = network.figures, space.best.figures
    if now.lateness < best.lateness or (now.lateness == best.lateness and now.area < best.area - _ROUNDING):
        _copy(network, space.best)


@kernel
def anneal(space: Workspace, moves: int, temperature: float, cooling: float) -> None:
    """The temperature is in unit areas. The price of lateness rises while the circuit is late, and else falls.

    A long proof takes the place of several moves, so that the time stays bounded. `state.moves` counts the others.
    """
    prefer_small_code()
    network, state, costs = space.network, space.state, space.network.costs
    for i in range(network.figures.cells):
        simulate(space, network.order[i], column(space, network.order[i]), space.quads, 0)
    _copy(network, space.best)
    unit_price, solving = costs.unit_area / costs.unit_delay, space.solver.state
    solving.effort = 0
    for move in range(moves if network.figures.cells else 0):
        if solving.effort > _EFFORT_A_MOVE:
            solving.effort -= _EFFORT_A_MOVE
            continue
        state.moves += 1
        price = state.delay_price * (_PRICE_STEP if network.figures.lateness > 0 else 1 / _PRICE_STEP)
        state.delay_price = min(max(price, LOWEST_PRICE * unit_price), HIGHEST_PRICE * unit_price)
        place = below(space.rng, network.figures.cells)
        if network.figures.cells == 0 or network.nodes[network.order[place], PINS] == 0:
            continue
        allowance = costs.unit_area * ((temperature - move * cooling) * exponential(space.rng) + _ROUNDING)
        divisors, state.fresh, state.needs_proof = _find_fanout(space, place), 0, False
        if _propose(space, divisors, allowance):
            _try(space, divisors, allowance)
        for i in range(state.tfo_size):
            space.in_tfo[space.tfo[i]], space.stands_for[space.tfo[i]] = 0, space.tfo[i]

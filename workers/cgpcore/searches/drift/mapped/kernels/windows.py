"""Cutting a window out of a large mapped circuit, and finding what the rest asks of it."""

from cgpcore.circuits.mapped import CELL, PINS
from cgpcore.compiler.arrays import Array
from cgpcore.compiler.intrinsics import prefer_small_code
from cgpcore.compiler.jit import inline, kernel, noinline
from cgpcore.compiler.rng import below, uniform
from cgpcore.compiler.structs import Struct
from cgpcore.searches.drift.mapped.kernels.network import (
    ARRIVAL,
    DRIVE,
    LOAD,
    SLEW,
    USES,
    Network,
    edge_times,
    require_of_outputs,
    require_of_source,
)

APART, BEFORE, LEAF, INSIDE, AFTER = range(5)
"""A node's role. The window depends on those `BEFORE` it, of which it reads the leaves. Those `AFTER` depend on it."""
SLEW_TO_DELAY = 0.25
"""Roughly the delay that a unit of slew adds in the cells that read a signal."""

_MOST_READERS = 24
_FANOUT_PENALTY = 0.3


class Cut(Struct):
    unchecked = True

    network: Network
    rng: Array
    cohesion: float
    """At 0 a window tends to spread along the readers of a shared signal, and at more along the paths."""
    roles: Array
    first_reader: Array
    readers: Array
    is_near: Array
    """Whether a node is in the window, or is read by it."""
    barred: Array
    """How many of its neighbours must join the window before a node may."""
    stack: Array
    waiting: Array
    noise: Array
    """For each node that waits to be taken in, a random part of its cost, which is above 0."""
    outer_uses: Array
    outer_loads: Array
    outer_required: Array
    """For each node, what the outputs and the cells outside the window ask of it."""
    drives: Array


@inline
def _list_readers(cut: Cut) -> None:
    network, nodes, end = cut.network, cut.network.nodes, 0
    for node in range(len(nodes)):
        cut.outer_uses[node] = 0
    for i in range(len(network.outputs)):
        cut.outer_uses[network.outputs[i]] += 1
    for node in range(len(nodes)):
        end += nodes[node, USES] - cut.outer_uses[node]
        cut.first_reader[node] = end
    cut.first_reader[len(nodes)] = end
    for i in range(network.figures.cells):
        for pin in range(nodes[network.order[i], PINS]):
            source = nodes[network.order[i], pin]
            cut.first_reader[source] -= 1
            cut.readers[cut.first_reader[source]] = network.order[i]


@inline
def _cost_of_joining(cut: Cut, node: int) -> float:
    """The leaves that it adds, less a bonus for each signal that it shares with the window and with few other cells."""
    nodes = cut.network.nodes
    cost = -1 - cut.cohesion / nodes[node, USES] if cut.is_near[node] else 0.0
    for pin in range(nodes[node, PINS]):
        source = nodes[node, pin]
        cost += -cut.cohesion / nodes[source, USES] if cut.is_near[source] else 1.0
    return float(cost)


@inline
def _wait(cut: Cut, node: int, count: int, penalty: float) -> int:
    if node < cut.network.first_cell or cut.noise[node] > 0:
        return count
    cut.waiting[count], cut.noise[node] = node, 1 + penalty + uniform(cut.rng)
    return count + 1


@inline
def _neighbours(cut: Cut, node: int, side: int) -> int:
    return int(cut.first_reader[node + 1] - cut.first_reader[node] if side == AFTER else cut.network.nodes[node, PINS])


@inline
def _neighbour(cut: Cut, node: int, side: int, i: int) -> int:
    return int(cut.readers[cut.first_reader[node] + i] if side == AFTER else cut.network.nodes[node, i])


@noinline
def _spread(cut: Cut, node: int, side: int) -> None:
    """For a cell that was taken in, give the role `side` to all that it depends on, or to all that depends on it.

    Each of those bars the next on the way from joining before it does, since a path would leave the window and return.
    """
    prefer_small_code()
    cut.stack[0], waiting = node, 1
    while waiting:
        waiting -= 1
        current = cut.stack[waiting]
        for i in range(_neighbours(cut, current, side)):
            other = _neighbour(cut, current, side, i)
            cut.barred[other] += current != node
            if cut.roles[other] == APART:
                cut.roles[other], cut.stack[waiting] = side, other
                waiting += 1


@inline
def _take_in(cut: Cut, node: int) -> None:
    side, cut.roles[node] = cut.roles[node], INSIDE
    for i in range(0 if side == APART else _neighbours(cut, node, side)):
        cut.barred[_neighbour(cut, node, side, i)] -= 1
    _spread(cut, node, BEFORE)
    _spread(cut, node, AFTER)


@inline
def _grow(cut: Cut, most_cells: int) -> None:
    """From a random cell, always take in the neighbour that costs least."""
    network, nodes = cut.network, cut.network.nodes
    count = _wait(cut, network.order[below(cut.rng, network.figures.cells)], 0, 0.0)
    for _ in range(most_cells):
        chosen, lowest = -1, 1e9
        for i in range(count):
            node = cut.waiting[i]
            cost = _cost_of_joining(cut, node) + cut.noise[node]
            if cost < lowest and not cut.barred[node]:
                chosen, lowest = i, cost
        if chosen < 0:
            return
        node, count = cut.waiting[chosen], count - 1
        cut.waiting[chosen] = cut.waiting[count]
        for pin in range(nodes[node, PINS] + 1):
            signal = nodes[node, pin] if pin < nodes[node, PINS] else node
            if not cut.is_near[signal]:
                cut.is_near[signal], count = True, _wait(cut, signal, count, 0.0)
                readers = _neighbours(cut, signal, AFTER)
                for i in range(min(readers, _MOST_READERS)):
                    reader = _neighbour(cut, signal, AFTER, i if readers <= _MOST_READERS else below(cut.rng, readers))
                    count = _wait(cut, reader, count, _FANOUT_PENALTY)
        _take_in(cut, node)


@inline
def _drive(network: Network, node: int) -> float:
    """The delay that a unit of load on this node adds, through its own cell and through its slew."""
    if node < network.first_cell:
        return float(network.at_inputs[node, DRIVE])
    times, drive = network.times, 0.0
    for edge in range(0 if network.costs.lut else 2):
        arrival, slew = edge_times(network, node, edge, times[node, LOAD + edge] + 1)
        drive += (arrival - times[node, ARRIVAL + edge] + SLEW_TO_DELAY * (slew - times[node, SLEW + edge])) / 2
        edge_times(network, node, edge, times[node, LOAD + edge])  # This puts the pins' delays back.
    return drive


@kernel
def cut_window(cut: Cut, most_cells: int) -> None:
    prefer_small_code()
    network, nodes = cut.network, cut.network.nodes
    _list_readers(cut)
    _grow(cut, most_cells)
    for node in range(len(nodes)):
        cut.roles[node] = LEAF if cut.is_near[node] and cut.roles[node] == BEFORE else cut.roles[node]
    require_of_outputs(network, cut.outer_required)
    for i in range(network.figures.cells):
        node = network.order[i]
        for pin in range(nodes[node, PINS] if cut.roles[node] != INSIDE else 0):
            source = nodes[node, pin]
            if cut.roles[source] == LEAF or cut.roles[source] == INSIDE:
                cut.outer_uses[source] += 1
                require_of_source(network, node, pin, cut.outer_required)
                for edge in range(2):
                    cut.outer_loads[source, edge] += network.costs.capacitances[nodes[node, CELL], pin, edge]
    for node in range(len(nodes)):
        if cut.roles[node] == LEAF:
            cut.drives[node] = _drive(network, node)

"""Cutting a window with few leaves out of a large mapped circuit, and finding what the rest asks of it."""

from cgpcore.circuits.mapped import CELL, PINS
from cgpcore.compiler.arrays import Array
from cgpcore.compiler.intrinsics import prefer_small_code
from cgpcore.compiler.jit import inline, kernel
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

BEFORE, LEAF, INSIDE, AFTER = range(4)
"""A node's role. Those `AFTER` the window depend on it."""
SLEW_TO_DELAY = 0.25
"""Roughly the delay that a unit of slew adds in the cells that read a signal."""

_MOST_READERS = 24
_FANOUT_PENALTY = 0.3


class Cut(Struct):
    unchecked = True

    network: Network
    rng: Array
    roles: Array
    first_reader: Array
    readers: Array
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
def _added_leaves(cut: Cut, node: int) -> int:
    added = -int(cut.roles[node] == LEAF)
    for pin in range(cut.network.nodes[node, PINS]):
        added += cut.roles[cut.network.nodes[node, pin]] == BEFORE
    return added


@inline
def _wait(cut: Cut, node: int, count: int, penalty: float) -> int:
    if node < cut.network.first_cell or cut.noise[node] > 0:
        return count
    cut.waiting[count], cut.noise[node] = node, 1 + penalty + uniform(cut.rng)
    return count + 1


@inline
def _grow(cut: Cut, most_leaves: int, most_cells: int) -> None:
    """From a random cell, always take in the neighbour that adds the fewest leaves."""
    network, nodes, leaves = cut.network, cut.network.nodes, 0
    count = _wait(cut, network.order[below(cut.rng, network.figures.cells)], 0, 0.0)
    for _ in range(most_cells):
        chosen, lowest = -1, 1e9
        for i in range(count):
            added = _added_leaves(cut, cut.waiting[i])
            if leaves + added <= most_leaves and added + cut.noise[cut.waiting[i]] < lowest:
                chosen, lowest = i, added + cut.noise[cut.waiting[i]]
        if chosen < 0:
            return
        node, count = cut.waiting[chosen], count - 1
        cut.waiting[chosen] = cut.waiting[count]
        leaves += _added_leaves(cut, node)
        for pin in range(nodes[node, PINS] + 1):
            signal = nodes[node, pin] if pin < nodes[node, PINS] else node
            if cut.roles[signal] == BEFORE:
                cut.roles[signal], count = LEAF, _wait(cut, signal, count, 0.0)
                first, readers = cut.first_reader[signal], cut.first_reader[signal + 1] - cut.first_reader[signal]
                for i in range(min(readers, _MOST_READERS)):
                    reader = cut.readers[first + (i if readers <= _MOST_READERS else below(cut.rng, readers))]
                    count = _wait(cut, reader, count, _FANOUT_PENALTY)
        cut.roles[node] = INSIDE


@inline
def _make_convex(cut: Cut) -> None:
    """Give up the cells that depend on the window by a path outside it, so that no replacement can close a loop."""
    network, nodes, roles = cut.network, cut.network.nodes, cut.roles
    for node in range(len(nodes)):
        roles[node] = BEFORE if roles[node] == LEAF else roles[node]
    for i in range(network.figures.cells):
        node, latest = network.order[i], BEFORE
        for pin in range(nodes[node, PINS]):
            latest = max(latest, roles[nodes[node, pin]])
        if latest == AFTER or (latest == INSIDE and roles[node] != INSIDE):
            roles[node] = AFTER
        for pin in range(nodes[node, PINS] if roles[node] == INSIDE else 0):
            roles[nodes[node, pin]] = max(LEAF, roles[nodes[node, pin]])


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
def cut_window(cut: Cut, most_leaves: int, most_cells: int) -> None:
    prefer_small_code()
    network, nodes = cut.network, cut.network.nodes
    _list_readers(cut)
    _grow(cut, most_leaves, most_cells)
    _make_convex(cut)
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

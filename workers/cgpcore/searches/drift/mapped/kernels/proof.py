"""The proof of a move where the rows are only some of all, as in simulation-guided resubstitution (Lee et al. 2022).

The *miter* compares the network with the one from before the move. It ends at the first nodes whose values have stayed
the same on all rows, since if those are equal, so is all that follows them. A counterexample becomes one of the rows.
"""

import numpy as np

from cgpcore.circuits.cells import MOST_PINS
from cgpcore.circuits.mapped import PINS, TABLE
from cgpcore.compiler.intrinsics import LANES, prefer_small_code
from cgpcore.compiler.jit import inline, noinline, signed
from cgpcore.searches.drift.mapped.kernels.network import SIDE, USES
from cgpcore.searches.drift.mapped.kernels.solver import FIRST_PIN, solve
from cgpcore.searches.drift.mapped.kernels.workspace import Workspace, are_equal, column

_MOST_CONFLICTS = 300
_DIFFER, _THIRD = 0x6666666666666666, ~0x0F0F0F0F0F0F0F0F
"""The truth tables for the first two pins differing, and for the third being true."""


@inline
def _bit(space: Workspace, first_quad: int, row: int) -> int:
    return signed(space.values[LANES * first_quad + (row >> 6)]) >> (row & 63) & 1


@inline
def _set_bit(space: Workspace, node: int, row: int, bit: int) -> None:
    change = _bit(space, column(space, node), row) ^ bit
    space.values[LANES * column(space, node) + (row >> 6)] ^= np.uint64(change << (row & 63))


@inline
def _old(space: Workspace, node: int) -> int:
    """A *version* of a node is the number of the column that has its values."""
    return int(2 * node + space.before.nodes[node, SIDE])


@inline
def _new(space: Workspace, node: int) -> int:
    return int(2 * node + space.network.nodes[node, SIDE])


@inline
def _as_read(space: Workspace, node: int) -> int:
    """The version that the new network reads. The miter checks that an unchanged node may stand for its new one."""
    is_fresh = node >= space.network.first_cell and not space.before.nodes[node, USES]
    return _new(space, node) if is_fresh or space.network.has_changed[node] else _old(space, node)


@noinline
def _variable(space: Workspace, version: int) -> int:
    """It is made if the version has none yet."""
    state, known = space.solver.state, space.variables[version]
    if known < state.variables and space.versions[known] == version:
        return int(known)
    space.variables[version], space.versions[state.variables] = state.variables, version
    state.variables += 1
    return int(state.variables - 1)


@inline
def _comparison(space: Workspace, table: int, old: int, new: int) -> int:
    """A gate that compares two versions. Its third pin is left for the next such gate."""
    gates, gate = space.solver.gates, space.solver.state.variables
    space.solver.state.variables, space.versions[gate], space.solver.phases[gate] = gate + 1, -1, 1
    gates[gate, PINS], gates[gate, TABLE] = 3, table
    for pin in range(MOST_PINS):
        gates[gate, pin] = _variable(space, new if pin == 1 else old)
    return int(gate)


@inline
def _compare(space: Workspace) -> None:
    """Make variable 0 say that the pivot has changed, and that this reaches one of the nodes where the miter ends."""
    gates, pivot = space.solver.gates, space.state.pivot
    old, new = _old(space, pivot), _new(space, space.stands_for[pivot])
    last = _comparison(space, _DIFFER & _THIRD, old, new)
    is_unchanged = are_equal(space, old * space.stride, new * space.stride, space.quads)
    for i in range(1, 0 if is_unchanged else space.state.tfo_size):
        node = space.tfo[i]
        if _old(space, node) != _new(space, node) and not space.network.has_changed[node]:
            gate = _comparison(space, _DIFFER | _THIRD, _old(space, node), _new(space, node))
            gates[last, 2], last = gate, gate
    gates[last, PINS], gates[last, TABLE] = 2, _DIFFER


@inline
def _describe(space: Workspace, variable: int, row: int) -> None:
    """Write its gate, which may bring new variables. Its phase is its value on the row."""
    gates, version = space.solver.gates, space.versions[variable]
    node, space.solver.phases[variable] = version >> 1, _bit(space, version * space.stride, row)
    is_old = version == _old(space, node)
    nodes = space.before.nodes if is_old else space.network.nodes
    for pin in range(MOST_PINS):
        gates[variable, pin] = variable
    if 0 < node < space.network.first_cell:
        gates[variable, PINS], gates[variable, TABLE] = 0, FIRST_PIN
        return
    gates[variable, PINS], gates[variable, TABLE] = nodes[node, PINS], nodes[node, TABLE]
    for pin in range(nodes[node, PINS]):
        source = nodes[node, pin]
        gates[variable, pin] = _variable(space, _old(space, source) if is_old else _as_read(space, source))


@noinline
def prove(space: Workspace, row: int) -> int:
    """The solver's answer to whether the pivot's replacement can change an output. It starts looking near the row."""
    prefer_small_code()
    state, variable = space.solver.state, 0
    state.variables = 0
    _compare(space)
    while variable < state.variables:
        if space.versions[variable] >= 0:
            _describe(space, variable, row)
        variable += 1
    return solve(space.solver, _MOST_CONFLICTS)


@noinline
def write_counterexample(space: Workspace, row: int) -> None:
    """Once the move is undone. The inputs that the miter does not read keep their values."""
    prefer_small_code()
    network = space.network
    for variable in range(space.solver.state.variables):
        node = space.versions[variable] >> 1
        if 0 < node < network.first_cell:
            _set_bit(space, node, row, space.solver.values[variable])
    for i in range(network.figures.cells):
        node, line = network.order[i], 0
        for pin in range(network.nodes[node, PINS]):
            line |= _bit(space, column(space, network.nodes[node, pin]), row) << pin
        _set_bit(space, node, row, network.nodes[node, TABLE] >> line & 1)

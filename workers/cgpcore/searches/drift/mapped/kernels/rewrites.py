"""The moves on cells that keep every function, and so need no simulation. They work as those in `moves` do."""

from cgpcore.circuits.cells import MOST_PINS
from cgpcore.circuits.mapped import CELL, COLUMNS, PINS, TABLE
from cgpcore.compiler.intrinsics import prefer_small_code
from cgpcore.compiler.jit import inline, noinline
from cgpcore.compiler.rng import below
from cgpcore.searches.drift.mapped.forms import FUNCTIONS, TREE_PINS
from cgpcore.searches.drift.mapped.kernels.moves import built, fresh_cell
from cgpcore.searches.drift.mapped.kernels.network import USES, slack_of
from cgpcore.searches.drift.mapped.kernels.workspace import (
    SPARES_FOR_A_FORM,
    Workspace,
)

_INVERTER, _BUFFER = 0x5555, -0x5555555555555556


@noinline
def _form_after_inversion(space: Workspace, node: int) -> int:
    """For the pivot's complement, or for a reader that gets this complement. -1 if there is none."""
    prefer_small_code()
    nodes, costs, pivot = space.network.nodes, space.network.costs, space.state.pivot
    if nodes[node, PINS] > TREE_PINS:
        return -1
    table = (~nodes[node, TABLE] if node == pivot else nodes[node, TABLE]) & FUNCTIONS - 1
    for pin in range(nodes[node, PINS]):
        if nodes[node, pin] == pivot:
            high = costs.form_tables[pin]
            table = (table & high) >> (1 << pin) | (table & ~high) << (1 << pin)
    return int(costs.cheapest[table])


@inline
def _reads_pivot(space: Workspace, node: int) -> bool:
    reads = False
    for pin in range(MOST_PINS):
        reads |= space.network.nodes[node, pin] == space.state.pivot
    return reads


@noinline
def invert(space: Workspace, allowance: float) -> bool:
    """Make the pivot's complement, and match its readers again. An output gets an inverter."""
    prefer_small_code()
    nodes, costs, pivot, count = space.network.nodes, space.network.costs, space.state.pivot, 0
    for i in range(space.state.tfo_size):
        node = space.tfo[i]
        if node == pivot or _reads_pivot(space, node):
            form = _form_after_inversion(space, node)
            if form < 0:
                return False
            allowance -= costs.form_areas[form] - costs.areas[nodes[node, CELL]]
            space.listed[count] = node
            count += 1
    if allowance < 0:
        return False
    complement = 0
    for i in range(count):
        node = space.listed[i]
        if space.state.spares - space.state.fresh < 2 * SPARES_FOR_A_FORM:
            break  # The other readers get the inverter too.
        for pin in range(MOST_PINS):
            source = nodes[node, pin if pin < nodes[node, PINS] else 0]
            space.support[pin] = complement if source == pivot else space.stands_for[source]
        new = built(space, _form_after_inversion(space, node), node)
        if node == pivot:
            complement = space.support[0] = new
            new = built(space, costs.cheapest[_INVERTER], node)
        space.stands_for[node] = new
    return True


@inline
def _copy_of_pivot(space: Workspace) -> int:
    node = fresh_cell(space, space.state.pivot)
    for field in range(COLUMNS):
        space.network.nodes[node, field] = space.network.nodes[space.state.pivot, field]
    return node


@noinline
def resize(space: Workspace, allowance: float) -> bool:
    """Take another size of the pivot's cell, or swap two pins that its function treats alike."""
    prefer_small_code()
    nodes, costs, pivot = space.network.nodes, space.network.costs, space.state.pivot
    cell, table, pins = nodes[pivot, CELL], nodes[pivot, TABLE], nodes[pivot, PINS]
    a, b = below(space.rng, pins), below(space.rng, pins)
    a, b = min(a, b), max(a, b)
    only_a = costs.form_tables[a] & ~costs.form_tables[b]
    if a == b or (table ^ table >> (1 << b) - (1 << a)) & only_a:
        a = b
        for _ in range(1 + below(space.rng, 4)):
            cell = costs.next_size[cell]
        if cell == nodes[pivot, CELL] or costs.areas[cell] - costs.areas[nodes[pivot, CELL]] > allowance:
            return False
    node = space.stands_for[pivot] = _copy_of_pivot(space)
    nodes[node, CELL], nodes[node, a], nodes[node, b] = cell, nodes[pivot, b], nodes[pivot, a]
    return True


@noinline
def unload(space: Workspace, allowance: float) -> bool:
    """Let the pivot's readers with the most slack read a buffer, or a copy of the pivot."""
    prefer_small_code()
    network, nodes, pivot, count = space.network, space.network.nodes, space.state.pivot, 0
    cell = network.costs.buffer if network.costs.buffer and below(space.rng, 2) else nodes[pivot, CELL]
    if nodes[pivot, USES] < 3 or network.costs.areas[cell] > allowance:
        return False
    for i in range(space.state.tfo_size):
        space.listed[count] = space.tfo[i]
        count += _reads_pivot(space, space.tfo[i])
    if count == 0:
        return False
    least, twin = slack_of(network, space.listed[below(space.rng, count)]), _copy_of_pivot(space)
    if cell != nodes[pivot, CELL]:
        for pin in range(MOST_PINS):
            nodes[twin, pin] = 0 if pin else pivot
        nodes[twin, PINS], nodes[twin, CELL], nodes[twin, TABLE] = 1, cell, _BUFFER
    for i in range(count):
        reader = space.listed[i]
        if slack_of(network, reader) >= least and space.state.fresh < space.state.spares:
            node = space.stands_for[reader] = fresh_cell(space, reader)
            for field in range(COLUMNS):
                nodes[node, field] = nodes[reader, field]
            for pin in range(nodes[node, PINS]):
                nodes[node, pin] = twin if nodes[node, pin] == pivot else space.stands_for[nodes[node, pin]]
    return True

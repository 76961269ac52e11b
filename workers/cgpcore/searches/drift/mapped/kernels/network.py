"""A mapped circuit with its area and its static timing analysis, which is that of ABC's `stime`.

Rising and falling edges are timed apart. A cell's delay depends on the slew at its pin and on the capacitance of the
pins that it drives.
"""

from typing import Any

from cgpcore.circuits.cells import MOST_PINS, NEGATIVE, POSITIVE
from cgpcore.circuits.mapped import CELL, COLUMNS, PINS
from cgpcore.compiler.arrays import Array, scalars
from cgpcore.compiler.intrinsics import prefer_small_code
from cgpcore.compiler.jit import inline, kernel, noinline
from cgpcore.compiler.structs import Struct

FIGURES = scalars("cells", "pins", floats=("area", "delay", "lateness", "fanout_cost"))

USES, SIDE, NODE_COLUMNS = range(COLUMNS, COLUMNS + 3)
"""Beyond the columns of a `MappedCircuit`: a node's readers, and which of its two columns of values is the live one."""

# Each of these columns is for a rising edge, and the next for a falling one.
ARRIVAL, SLEW, LOAD, PIN_DELAYS = 0, 2, 4, 6
TIME_COLUMNS = PIN_DELAYS + 2 * MOST_PINS
DRIVE, INPUT_COLUMNS = 4, 5
REQUIRED, SLEW_WEIGHT, IS_PORT, OUTPUT_COLUMNS = 0, 2, 3, 6

NEVER = 1e15
_ROUNDING = 1e-6
_SHARE_OF_SUM = 0.3


class CostModel(Struct):
    """Area and delay for each cell, and the `Forms` that the cells can make."""

    unchecked = True

    lut: int
    widest: int
    unit_area: float
    unit_delay: float
    areas: Array
    fanout_prices: Array
    """By the number of a cell's readers. This cost guides the search and is no part of its result.

    A cell goes only when its last reader leaves, so the area gives no reward for the steps towards that. The price of
    a fanout does, because it rises most steeply with the first readers. Inputs and outputs stay anyway, and have none.
    """
    next_size: Array
    """It leads round the cells that have the same function."""
    buffer: int
    buffers_ports: bool
    """Whether each output port needs a cell of its own, and so may not merely repeat an input or another port."""

    capacitances: Array
    senses: Array
    slews: Array
    loads: Array
    """For each cell, the inner lines of the grid of its tables."""
    grids: Array
    """For each cell its first patch, and the patches along the slews and along the loads."""
    patches: Array
    """By cell, pin, output edge, slew and load: four bilinear coefficients of the delay, and four of the slew."""

    forms: Array
    form_areas: Array
    form_tables: Array
    cheapest: Array
    matches: Array
    match_tables: Array
    match_areas: Array
    first_match: Array
    """Where the `matches` for each number of signals begin. They are forms, from the cheapest up."""


class Network(Struct):
    unchecked = True

    costs: CostModel
    figures: Any
    is_timed: bool
    first_cell: int
    nodes: Array
    order: Array
    """The cells in use, each after those that it reads."""
    outputs: Array
    at_inputs: Array
    """For each input its `ARRIVAL` under no load, its `SLEW`, and as `DRIVE` the delay that a unit of load adds."""
    at_outputs: Array
    """For each output the `REQUIRED` time, which holds for its arrival plus its weighted slew, and its `LOAD`."""
    times: Array
    loads: Array
    required: Array
    is_new: Array
    """Whether a node or what it reads has been replaced by the move under way."""
    has_changed: Array
    flat_nodes: Array
    flat_times: Array
    """`nodes` and `times` in one dimension, in which they are quick to copy."""


@inline
def _fanout_price(network: Network, node: int) -> float:
    prices = network.costs.fanout_prices
    return float(prices[min(network.nodes[node, USES], len(prices) - 1)])


@noinline
def count_uses(network: Network, listed: Array, count: int) -> None:
    """Make `order` from the listed cells that an output depends on, and add up their area and their loads."""
    prefer_small_code()
    nodes, loads, costs = network.nodes, network.loads, network.costs
    for node in range(len(nodes)):
        nodes[node, USES], loads[node, 0], loads[node, 1] = 0, 0.0, 0.0
    for i in range(len(network.outputs)):
        node = network.outputs[i]
        nodes[node, USES] += 1
        loads[node, 0] += network.at_outputs[i, LOAD]
        loads[node, 1] += network.at_outputs[i, LOAD + 1]
    for i in range(count - 1, -1, -1):
        node = listed[i]
        cell = nodes[node, CELL]
        for pin in range(nodes[node, PINS] if nodes[node, USES] else 0):
            source = nodes[node, pin]
            nodes[source, USES] += 1
            loads[source, 0] += costs.capacitances[cell, pin, 0]
            loads[source, 1] += costs.capacitances[cell, pin, 1]
    size, area, pins, fanout_cost = 0, 0.0, 0, 0.0
    for i in range(count):
        node = listed[i]
        if nodes[node, USES]:
            network.order[size] = node
            size, area, pins = size + 1, area + costs.areas[nodes[node, CELL]], pins + nodes[node, PINS]
            fanout_cost += _fanout_price(network, node)
    for i in range(len(network.outputs)):
        if network.outputs[i] >= network.first_cell:
            fanout_cost -= _fanout_price(network, network.outputs[i])
    figures = network.figures
    figures.cells, figures.area, figures.pins, figures.fanout_cost = size, area, pins, fanout_cost


@inline
def _stretch(points: Array, cell: int, value: float) -> int:
    i = 0
    while points[cell, i] <= value:
        i += 1
    return i


@inline
def _bilinear(patches: Array, patch: int, first: int, slew: float, load: float) -> float:
    by_load = patches[patch, first + 2] + patches[patch, first + 3] * slew
    return float(patches[patch, first] + patches[patch, first + 1] * slew + by_load * load)


@noinline
def edge_times(network: Network, node: int, edge: int, load: float) -> tuple[float, float]:
    """The arrival and the slew of an edge on a cell's output under this load. It notes the delay from each pin."""
    prefer_small_code()
    nodes, times, costs = network.nodes, network.times, network.costs
    cell, arrival, slew = nodes[node, CELL], 0.0, 0.0
    first, along_slews, along_loads = costs.grids[cell, 0], costs.grids[cell, 1], costs.grids[cell, 2]
    first += _stretch(costs.loads, cell, load)
    for pin in range(nodes[node, PINS]):
        source, sense, start, end = nodes[node, pin], costs.senses[cell, pin], -NEVER, -NEVER
        for inverts in range(0 if sense & POSITIVE else 1, 2 if sense & NEGATIVE else 1):
            before, given = times[source, ARRIVAL + (edge ^ inverts)], times[source, SLEW + (edge ^ inverts)]
            patch = first + ((2 * pin + edge) * along_slews + _stretch(costs.slews, cell, given)) * along_loads
            start, end = max(start, before), max(end, before + _bilinear(costs.patches, patch, 0, given, load))
            slew = max(slew, _bilinear(costs.patches, patch, 4, given, load))
        times[node, PIN_DELAYS + 2 * pin + edge] = end - start
        arrival = max(arrival, end)
    return arrival, slew


@inline
def arrival_of(network: Network, node: int) -> float:
    return float(max(network.times[node, ARRIVAL], network.times[node, ARRIVAL + 1]))


@inline
def slack_of(network: Network, node: int) -> float:
    times, required = network.times, network.required
    return float(min(required[node, 0] - times[node, ARRIVAL], required[node, 1] - times[node, ARRIVAL + 1]))


@inline
def _time_edge(network: Network, node: int, edge: int, arrival: float, slew: float) -> None:
    times = network.times
    network.has_changed[node] |= (arrival != times[node, ARRIVAL + edge]) | (slew != times[node, SLEW + edge])
    times[node, ARRIVAL + edge], times[node, SLEW + edge] = arrival, slew
    times[node, LOAD + edge] = network.loads[node, edge]


@inline
def _time_cell(network: Network, node: int) -> None:
    nodes, times, loads = network.nodes, network.times, network.loads
    is_stale = (loads[node, 0] != times[node, LOAD]) | (loads[node, 1] != times[node, LOAD + 1]) | network.is_new[node]
    latest = -1.0
    for pin in range(nodes[node, PINS]):
        is_stale |= network.has_changed[nodes[node, pin]]
        latest = max(latest, times[nodes[node, pin], ARRIVAL])
    network.has_changed[node] = False
    for edge in range(2 if is_stale else 0):
        arrival, slew = (latest + 1, 0.0) if network.costs.lut else edge_times(network, node, edge, loads[node, edge])
        _time_edge(network, node, edge, arrival, slew)


@inline
def required_at_output(network: Network, output: int, edge: int) -> float:
    slew = network.times[network.outputs[output], SLEW + edge]
    return float(network.at_outputs[output, REQUIRED + edge] - network.at_outputs[output, SLEW_WEIGHT] * slew)


@noinline
def find_arrivals(network: Network) -> None:
    """Time again the cells that are new, or whose load or sources have changed.

    The *lateness* is a blend of the worst output's negative slack and of the sum over all outputs.
    """
    prefer_small_code()
    given = network.at_inputs
    for node in range(network.first_cell):
        network.has_changed[node] = False
        for edge in range(2):
            arrival = given[node, ARRIVAL + edge] + given[node, DRIVE] * network.loads[node, edge]
            _time_edge(network, node, edge, arrival, given[node, SLEW + edge])
    for i in range(network.figures.cells):
        _time_cell(network, network.order[i])
    delay = worst = total = 0.0
    for i in range(len(network.outputs)):
        node, late = network.outputs[i], 0.0
        for edge in range(2):
            late = max(late, network.times[node, ARRIVAL + edge] - required_at_output(network, i, edge) - _ROUNDING)
        delay, worst, total = max(delay, arrival_of(network, node)), max(worst, late), total + late
    network.figures.delay, network.figures.lateness = delay, worst + _SHARE_OF_SUM * (total - worst)


@noinline
def require_of_source(network: Network, node: int, pin: int, required: Array) -> None:
    """Lower the required times of what a pin reads, in the given array, to what its cell needs."""
    source, own = network.nodes[node, pin], network.required
    if network.costs.lut:
        required[source, 0] = required[source, 1] = min(required[source, 0], own[node, 0] - 1)
        return
    sense = network.costs.senses[network.nodes[node, CELL], pin]
    rise = own[node, 0] - network.times[node, PIN_DELAYS + 2 * pin]
    fall = own[node, 1] - network.times[node, PIN_DELAYS + 2 * pin + 1]
    same, opposite = 0.0 if sense & POSITIVE else NEVER, 0.0 if sense & NEGATIVE else NEVER
    required[source, 0] = min(required[source, 0], rise + same, fall + opposite)
    required[source, 1] = min(required[source, 1], fall + same, rise + opposite)


@noinline
def require_of_outputs(network: Network, required: Array) -> None:
    prefer_small_code()
    for node in range(len(required)):
        required[node, 0] = required[node, 1] = NEVER
    for i in range(len(network.outputs)):
        for edge in range(2):
            node = network.outputs[i]
            required[node, edge] = min(required[node, edge], required_at_output(network, i, edge))


@noinline
def find_required_times(network: Network) -> None:
    prefer_small_code()
    require_of_outputs(network, network.required)
    for i in range(network.figures.cells - 1, -1, -1):
        for pin in range(network.nodes[network.order[i], PINS]):
            require_of_source(network, network.order[i], pin, network.required)


@kernel
def analyse(network: Network) -> None:
    """Of a new network, in which every cell `is_new` and is in the `order`."""
    count_uses(network, network.order, network.figures.cells)
    find_arrivals(network)
    find_required_times(network)

"""A part of a large mapped circuit, which can be changed as a circuit of its own."""

import numpy as np

from cgpcore.circuits.cells import MOST_PINS
from cgpcore.circuits.mapped import COLUMNS, MappedCircuit
from cgpcore.compiler.arrays import Array
from cgpcore.searches.drift.mapped.kernels import network as columns
from cgpcore.searches.drift.mapped.kernels.network import ARRIVAL, DRIVE, LOAD, REQUIRED, SLEW, SLEW_WEIGHT, Network
from cgpcore.searches.drift.mapped.kernels.windows import AFTER, INSIDE, LEAF, SLEW_TO_DELAY, Cut, cut_window
from cgpcore.searches.drift.mapped.timing import Surroundings

_SHARE_OF_SLACK = 0.9
"""The window knows its surroundings only to first order, so it is not given all the time there is."""


class Window:
    """Its outputs are its cells and leaves that are read from outside, since a leaf slows down under more load."""

    def __init__(self, network: Network, rng: Array, most_cells: int, cohesion: float) -> None:
        size = len(network.nodes)
        self._network = network
        self._cut = cut = Cut(
            network=network,
            rng=rng,
            cohesion=cohesion,
            roles=np.zeros(size, np.int64),
            first_reader=np.empty(size + 1, np.int64),
            readers=np.empty(MOST_PINS * size, np.int64),
            is_near=np.zeros(size, np.uint8),
            barred=np.zeros(size, np.int64),
            stack=np.empty(size, np.int64),
            waiting=np.empty(size, np.int64),
            noise=np.zeros(size),
            outer_uses=np.empty(size, np.int64),
            outer_loads=np.zeros((size, 2)),
            outer_required=np.empty((size, 2)),
            drives=np.empty(size),
        )
        cut_window(cut, most_cells)
        self._leaves, inside = np.flatnonzero(cut.roles == LEAF), np.flatnonzero(cut.roles == INSIDE)
        signals = np.append(self._leaves[cut.drives[self._leaves] > 0], inside)
        self._ends = signals[cut.outer_uses[signals] > 0]
        number = np.zeros(size, np.int64)
        number[np.append(self._leaves, inside)] = 1 + np.arange(len(self._leaves) + len(inside))
        nodes = network.nodes[inside, :COLUMNS]
        nodes[:, :MOST_PINS] = number[nodes[:, :MOST_PINS]]
        self.circuit = MappedCircuit(len(self._leaves), nodes, number[self._ends])

    def surroundings(self) -> Surroundings:
        cut, leaves, ends = self._cut, self._network.times[self._leaves], self._network.times[self._ends]
        at_inputs = np.zeros((1 + len(leaves), columns.INPUT_COLUMNS))
        at_outputs = np.zeros((len(ends), columns.OUTPUT_COLUMNS))
        at_inputs[1:, DRIVE], at_outputs[:, SLEW_WEIGHT] = cut.drives[self._leaves], SLEW_TO_DELAY
        at_outputs[:, columns.IS_PORT] = np.isin(self._ends, self._network.outputs)
        for edge in range(2):
            at_inputs[1:, ARRIVAL + edge] = leaves[:, ARRIVAL + edge] - at_inputs[1:, DRIVE] * leaves[:, LOAD + edge]
            at_inputs[1:, SLEW + edge] = leaves[:, SLEW + edge]
            slack = cut.outer_required[self._ends, edge] - ends[:, ARRIVAL + edge]
            slack = slack if self._network.costs.lut else np.minimum(slack, _SHARE_OF_SLACK * slack)
            at_outputs[:, REQUIRED + edge] = ends[:, ARRIVAL + edge] + slack + SLEW_TO_DELAY * ends[:, SLEW + edge]
            at_outputs[:, LOAD + edge] = cut.outer_loads[self._ends, edge]
        return Surroundings(at_inputs, at_outputs)

    def replaced(self, new: MappedCircuit) -> MappedCircuit:
        """The whole circuit with this in the window's place. Cells that only the window read may be left unused."""
        network, first = self._network, self._network.first_cell
        order = network.order[: network.figures.cells]
        before, after = order[self._cut.roles[order] <= LEAF], order[self._cut.roles[order] == AFTER]
        number, start = np.arange(len(network.nodes)), first + len(before)
        number[before], number[after] = first + np.arange(len(before)), start + len(new) + np.arange(len(after))
        own = np.concatenate([[0], number[self._leaves], start + np.arange(len(new))])
        number[self._ends] = own[new.outputs]
        nodes = np.concatenate([network.nodes[before, :COLUMNS], new.nodes, network.nodes[after, :COLUMNS]])
        for part, numbers in zip(
            np.split(nodes, [len(before), len(before) + len(new)]), (number, own, number), strict=True
        ):
            part[:, :MOST_PINS] = numbers[part[:, :MOST_PINS]]
        return MappedCircuit(first - 1, nodes, number[network.outputs])

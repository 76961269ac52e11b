"""A mapped circuit's area and delay, as the kernels find them."""

from typing import NamedTuple

import numpy as np

from cgpcore.circuits.cells import MOST_PINS
from cgpcore.circuits.mapped import COLUMNS, MappedCircuit
from cgpcore.compiler.arrays import Array, record
from cgpcore.searches.drift.mapped.kernels import network as columns
from cgpcore.searches.drift.mapped.kernels.network import FIGURES, NEVER, CostModel, Network, analyse

_DIGITS = 6
"""Sums that differ only in their order must compare as equal."""


class Surroundings(NamedTuple):
    """The `at_inputs` and `at_outputs` of a `Network`."""

    at_inputs: Array
    at_outputs: Array

    @classmethod
    def of_whole(cls, circuit: MappedCircuit, required: float) -> "Surroundings":
        """As in ABC, the inputs switch at once whatever their load, and the outputs drive nothing."""
        at_outputs = np.zeros((len(circuit.outputs), columns.OUTPUT_COLUMNS))
        at_outputs[:, columns.REQUIRED : columns.REQUIRED + 2] = min(required, NEVER)
        at_outputs[:, columns.IS_PORT] = 1
        return cls(np.zeros((circuit.first_cell, columns.INPUT_COLUMNS)), at_outputs)


class Measured(NamedTuple):
    circuit: MappedCircuit
    area: float
    delay: float


def network_of(
    circuit: MappedCircuit, costs: CostModel, around: Surroundings, is_timed: bool = True, spares: int = 0
) -> Network:
    """Analysed, and with room for this many more cells."""
    first, capacity = circuit.first_cell, circuit.first_cell + len(circuit) + spares
    nodes, figures = np.zeros((capacity, columns.NODE_COLUMNS), np.int64), record(FIGURES)
    nodes[first : first + len(circuit), :COLUMNS], figures.cells = circuit.nodes, len(circuit)
    times = np.zeros((capacity, columns.TIME_COLUMNS))
    network = Network(
        costs=costs,
        figures=figures,
        is_timed=is_timed,
        first_cell=first,
        nodes=nodes,
        order=np.arange(first, capacity),
        outputs=circuit.outputs.copy(),
        at_inputs=around.at_inputs,
        at_outputs=around.at_outputs,
        times=times,
        loads=np.zeros((capacity, 2)),
        required=np.zeros((capacity, 2)),
        is_new=np.ones(capacity, np.uint8),
        has_changed=np.zeros(capacity, np.uint8),
        flat_nodes=nodes.ravel(),
        flat_times=times.ravel(),
    )
    analyse(network)
    network.is_new[:] = False
    return network


def circuit_of(network: Network) -> MappedCircuit:
    """Its cells in use."""
    order, number = network.order[: network.figures.cells], np.arange(len(network.nodes))
    number[order] = network.first_cell + np.arange(len(order))
    nodes = network.nodes[order, :COLUMNS]
    nodes[:, :MOST_PINS] = number[nodes[:, :MOST_PINS]]
    return MappedCircuit(network.first_cell - 1, nodes, number[network.outputs])


def figures_of(circuit: MappedCircuit, network: Network) -> Measured:
    """Given the circuit's analysed network. Cells that no output depends on are dropped."""
    figures = network.figures
    pruned = circuit if figures.cells == len(circuit) else circuit_of(network)
    return Measured(pruned, round(float(figures.area), _DIGITS), round(float(figures.delay), _DIGITS))


def measured(circuit: MappedCircuit, costs: CostModel) -> Measured:
    return figures_of(circuit, network_of(circuit, costs, Surroundings.of_whole(circuit, NEVER)))

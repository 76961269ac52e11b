"""A genome's genes in one line, as populations keep them and runs store them: each node's, then one for each output."""

from typing import Any

import numpy as np

from cgpcore.compiler.arrays import Array
from cgpcore.compiler.intrinsics import flat, part
from cgpcore.compiler.jit import inline
from cgpcore.graph.genome import Genome, active_positions, count_uses


def gene_count(genome: Genome) -> int:
    return int((genome.nodes_end - genome.inputs) * genome.genes.shape[1] + len(genome.genes) - genome.nodes_end)


@inline
def _node_genes(genome: Genome) -> Array:
    width = genome.genes.shape[1]
    return part(flat(genome.genes), width * genome.inputs, width * (genome.nodes_end - genome.inputs))


@inline
def pack(genome: Genome, genes: Array, constants: Array) -> None:
    nodes = _node_genes(genome)
    for i in range(nodes.size):
        genes[i] = nodes[i]
    for output in range(genes.size - nodes.size):
        genes[nodes.size + output] = genome.genes[genome.nodes_end + output, 1]
    for i in range(constants.size):
        constants[i] = genome.constants[i]


@inline
def unpack(genome: Genome, genes: Array, constants: Array) -> None:
    """It leaves `uses` as they were."""
    nodes = _node_genes(genome)
    for i in range(nodes.size):
        nodes[i] = genes[i]
    for output in range(genes.size - nodes.size):
        genome.genes[genome.nodes_end + output, 1] = genes[nodes.size + output]
    for i in range(constants.size):
        genome.constants[i] = constants[i]


def packed(genome: Genome) -> Array:
    """`pack` for Python."""
    genes = genome.genes
    return np.concatenate([genes[genome.inputs : genome.nodes_end].ravel(), genes[genome.nodes_end :, 1]])


def load(genome: Genome, genes: Array, constants: Array | None = None) -> Genome:
    """`unpack` for Python. It also finds the active nodes."""
    outputs = len(genome.genes) - genome.nodes_end
    genome.genes[genome.inputs : genome.nodes_end] = genes[:-outputs].reshape(-1, genome.genes.shape[1])
    genome.genes[genome.nodes_end :, 1] = genes[-outputs:]
    if constants is not None:
        genome.constants[:] = constants
    count_uses(genome)
    return genome


def genome_columns(genome: Genome) -> dict[str, Any]:
    """What a run's record says of its best genome."""
    positions = active_positions(genome)
    stored = {"genes": packed(genome).tolist(), "constants": genome.constants.tolist()}
    return {"active_nodes": len(positions), "active_positions": positions, "genome": stored}

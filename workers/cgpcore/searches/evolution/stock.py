"""Genomes that are kept with their `uses`, so that a child's active nodes follow from its parent's."""

import numpy as np

from cgpcore.compiler.arrays import Array
from cgpcore.compiler.jit import inline, noinline
from cgpcore.compiler.structs import Struct
from cgpcore.graph.genome import Genome, copy_of
from cgpcore.graph.packed import gene_count, load, pack, unpack


class Stock(Struct):
    """Each array has a row for each genome."""

    genes: Array
    constants: Array
    uses: Array


def new_stock(genome: Genome, rows: int) -> Stock:
    genes = np.zeros((rows, gene_count(genome)), np.uint16 if genome.nodes_end < 2**16 else np.uint32)
    return Stock(genes, np.zeros((rows, len(genome.constants))), np.zeros((rows, len(genome.uses)), np.uint32))


@inline
def copy_array(source: Array, target: Array) -> None:
    for i in range(source.size):
        target[i] = source[i]


@noinline
def keep(genome: Genome, stock: Stock, row: int) -> None:
    pack(genome, stock.genes[row], stock.constants[row])
    copy_array(genome.uses, stock.uses[row])


@noinline
def take(genome: Genome, stock: Stock, row: int) -> None:
    unpack(genome, stock.genes[row], stock.constants[row])
    copy_array(stock.uses[row], genome.uses)


@inline
def copy_row(stock: Stock, source: int, target: int) -> None:
    copy_array(stock.genes[source], stock.genes[target])
    copy_array(stock.constants[source], stock.constants[target])
    copy_array(stock.uses[source], stock.uses[target])


def genome_in(stock: Stock, row: int, like: Genome) -> Genome:
    return load(copy_of(like), stock.genes[row], stock.constants[row])

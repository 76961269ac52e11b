"""A population's arrays: individuals × packed genes or trees' symbols. Each is evaluated in the one genome."""

from typing import Any

import numpy as np

from cgpcore.compiler.arrays import Array
from cgpcore.compiler.jit import inline, kernel, noinline, signed
from cgpcore.compiler.rng import below
from cgpcore.compiler.structs import Closure, Struct
from cgpcore.graph.constants import random_constant
from cgpcore.graph.genome import ALWAYS_ACTIVE, Genome, count_uses, links, random_gene
from cgpcore.graph.packed import gene_count, pack, unpack
from cgpcore.graph.trees import draw_trees, mark_trees, unpack_trees
from cgpcore.objectives.objective import Objective
from cgpcore.runs.search import Progress, has_effort, spend

_TRIES = 8


class Encoding(Struct):
    """How an individual's genes are decoded, and the objective that evaluates them."""

    genome: Genome
    genes: int
    is_tree: bool
    low: float
    high: float
    """The range of new constants."""
    loss: Closure
    refine: Closure
    noisy: bool
    progress: Progress


def new_encoding(objective: Objective) -> Encoding:
    genome, places = objective.genome, objective.shape.tree_size
    return Encoding(
        genome=genome,
        genes=places or gene_count(genome),
        is_tree=places > 0,
        low=objective.constant_range[0],
        high=objective.constant_range[1],
        loss=objective.loss,
        refine=objective.refine,
        noisy=objective.noisy,
        progress=objective.progress,
    )


class Individuals(Struct):
    genes: Array
    constants: Array
    loss: Array


def empty_individuals(encoding: Encoding, size: int) -> Individuals:
    genes = np.zeros((size, encoding.genes), np.uint16 if encoding.genome.nodes_end < 2**16 else np.uint32)
    return Individuals(genes, np.zeros((size, len(encoding.genome.constants))), np.full(size, np.inf))


@inline
def copy_individual(source: Individuals, i: int, target: Individuals, j: int) -> None:
    for gene in range(source.genes.shape[1]):
        target.genes[j, gene] = source.genes[i, gene]
    for constant in range(source.constants.shape[1]):
        target.constants[j, constant] = source.constants[i, constant]
    target.loss[j] = source.loss[i]


@kernel
def express(encoding: Encoding, individuals: Individuals, i: int) -> None:
    """Put an individual into the genome."""
    if encoding.is_tree:
        unpack_trees(encoding.genome, individuals.genes[i], individuals.constants[i])
    else:
        unpack(encoding.genome, individuals.genes[i], individuals.constants[i])


@inline
def _mark_grid(genome: Genome, genes: Array, active: Array) -> None:
    """Walk back from the outputs, so that inactive nodes cost nothing."""
    width, first_constant = genome.genes.shape[1], genome.inputs - genome.constants.size
    pending, size = genome.scratch, 0
    for gene in range(active.size):
        active[gene] = 0
    for output in range(width * (genome.nodes_end - genome.inputs), genes.size):
        active[np.uint64(output)], pending[np.uint64(size)], size = 1, genes[np.uint64(output)], size + 1
    while size:
        size -= 1
        slot = signed(pending[np.uint64(size)])
        first = width * (slot - genome.inputs)
        if slot < genome.inputs:
            if slot >= first_constant:
                active[genes.size + slot - first_constant] = 1
        elif not active[np.uint64(first)]:
            active[np.uint64(first)], arity = 1, signed(genome.arity[genes[np.uint64(first)]])
            for field in range(1, width):
                link = np.uint64(first + field)
                active[link], pending[np.uint64(size)] = field <= arity, genes[link]
                size += (field <= arity) & (genes[link] >= first_constant)


@noinline
def mark_active(encoding: Encoding, genes: Array, active: Array) -> None:
    """Set `active` for each gene of the individual that the genome holds, and after those for each of its constants."""
    genome = encoding.genome
    if not encoding.is_tree:
        _mark_grid(genome, genes, active)
        return
    count_uses(genome)
    mark_trees(genome, genes, active)
    for i in range(genome.constants.size):
        active[genes.size + i] = genome.uses[genome.inputs - genome.constants.size + i] > ALWAYS_ACTIVE


@inline
def _draw_grid(genome: Genome, longest: int, rng: Array) -> None:
    """With `longest` above 0, draw each node's arcs again until its expression is no longer than that."""
    genes, lengths = genome.genes, genome.scratch
    for slot in range(genome.inputs):
        lengths[slot] = 1
    for slot in range(genome.inputs, len(genes)):
        is_node, attempt = slot < genome.nodes_end, 0
        if is_node:
            genes[slot, 0] = random_gene(genome, slot, 0, rng)
        while attempt == 0 or 0 < longest < lengths[slot]:
            lengths[slot] = is_node
            for field in range(1, genes.shape[1] if is_node else 2):
                gives_up = is_node and attempt >= _TRIES
                genes[slot, field] = below(rng, genome.inputs) if gives_up else random_gene(genome, slot, field, rng)
                lengths[slot] += lengths[genes[slot, field]] * (field <= links(genome, slot))
            attempt += 1
            if is_node and attempt > _TRIES:
                break


@inline
def _draw_constants(encoding: Encoding, constants: Array, rng: Array) -> None:
    for i in range(constants.size):
        constants[i] = random_constant(encoding.genome, i, encoding.low, encoding.high, rng)


@noinline
def draw_genome(encoding: Encoding, longest: int, rng: Array) -> None:
    """A random grid with its constants, in the genome."""
    _draw_grid(encoding.genome, longest, rng)
    _draw_constants(encoding, encoding.genome.constants, rng)
    spend(encoding.progress, 10 * encoding.genes)


@kernel
def initialise(encoding: Encoding, new: Individuals, at: Any, longest: int, rng: Array) -> None:
    """Draw and evaluate individuals from `at.individual` on. Trees are by turns full and grown."""
    genome = encoding.genome
    while at.individual < len(new.loss) and has_effort(encoding.progress):
        genes, constants = new.genes[at.individual], new.constants[at.individual]
        if encoding.is_tree:
            draw_trees(genome, genes, at.individual % 2 == 0, rng)
            _draw_constants(encoding, constants, rng)
        else:
            draw_genome(encoding, longest, rng)
            pack(genome, genes, constants)
        express(encoding, new, at.individual)
        new.loss[at.individual] = encoding.loss(np.inf)
        at.individual += 1
        spend(encoding.progress, genes.size)


@kernel
def refine_improved(encoding: Encoding, individuals: Individuals, earlier: Array, at: Any) -> None:
    """From `at.individual` on, fit the constants of each individual that is better than its `earlier` loss."""
    while at.individual < len(earlier) and has_effort(encoding.progress):
        i = at.individual
        if individuals.loss[i] < earlier[i]:
            express(encoding, individuals, i)
            individuals.loss[i] = encoding.refine(individuals.loss[i])
            for constant in range(encoding.genome.constants.size):
                individuals.constants[i, constant] = encoding.genome.constants[constant]
        at.individual += 1

"""Gene-pool optimal mixing (Harrison, Alderliesten and Bosman, 2022, Section 2.1)."""

from typing import Any

import numpy as np

from cgpcore.compiler.arrays import Array
from cgpcore.compiler.intrinsics import choose, part, prefer_wide_vectors
from cgpcore.compiler.jit import inline, kernel, signed
from cgpcore.compiler.rng import below, shuffle
from cgpcore.compiler.structs import Struct
from cgpcore.runs.search import has_effort, may_go_on, spend
from cgpcore.searches.evolution.individuals import Encoding, Individuals, copy_individual, express, mark_active
from cgpcore.searches.evolution.linkage import Subsets, new_subsets

_SWEEP_FROM = 1 / 16
"""With this share of the genes in a subset, one vectorised sweep over all genes is quicker than a visit to each."""


class Mixer(Struct):
    subsets: Subsets
    order: Array
    """The subsets in the order in which they are mixed into the individual in hand."""
    steps: int
    """How many of them are."""
    active: Array
    old_genes: Array
    old_constants: Array


def new_mixer(encoding: Encoding, mix_constants: bool, truncate: int | None) -> Mixer:
    genes, constants = encoding.genes, len(encoding.genome.constants)
    subsets = new_subsets(genes, constants if mix_constants else 0)
    order = np.arange(len(subsets.starts), dtype=np.uint32)
    steps = min(truncate or len(order), len(order))
    active = np.zeros(genes + constants, np.uint8)
    return Mixer(subsets, order, steps, active, np.zeros(genes, np.uint16), np.zeros(genes + constants))


@inline
def subset_at(mixer: Mixer, step: int) -> Array:
    number, subsets = mixer.order[step], mixer.subsets
    start = signed(subsets.starts[number])
    return part(subsets.genes, start, signed(subsets.stops[number]) - start)


@inline
def _is_swept(subset: Array, genes: Array) -> bool:
    return subset.size >= _SWEEP_FROM * genes.size


@inline
def _sweep(mixer: Mixer, subset: Array, genes: Array, given: Array) -> int:
    """Copy a subset, keeping all the genes as they were in `old_genes`. Returns 0 unless an active gene changed."""
    places = mixer.subsets.places
    touched, start, size = np.uint16(0), places[subset[0]], np.uint16(subset.size)
    for gene in range(genes.size):
        old = genes[gene]
        new = choose(np.uint16(places[gene] - start) < size, given[gene], old)
        touched = np.uint16(touched | (new ^ old) * mixer.active[gene])
        mixer.old_genes[gene], genes[gene] = old, new
    return signed(touched)


@inline
def donate(
    mixer: Mixer, subset: Array, genes: Array, constants: Array, given: Array, given_constants: Array, own: bool
) -> bool:
    """Copy a subset from a donor, and tell whether an active gene changed. With `own`, genes carry constants."""
    if subset[0] >= genes.size:
        constant = subset[0] - genes.size
        mixer.old_constants[0], constants[constant] = constants[constant], given_constants[constant]
        return mixer.active[subset[0]] > 0 and mixer.old_constants[0] != constants[constant]
    touched = 0
    if _is_swept(subset, genes):
        touched = _sweep(mixer, subset, genes, given)
    else:
        for k in range(subset.size):
            gene = subset[k]
            touched |= mixer.active[gene] & (genes[gene] != given[gene])
            mixer.old_genes[gene], genes[gene] = genes[gene], given[gene]
    if own:
        for k in range(subset.size):
            gene = subset[k]
            touched |= mixer.active[genes.size + gene] & (constants[gene] != given_constants[gene])
            mixer.old_constants[k], constants[gene] = constants[gene], given_constants[gene]
    return touched != 0


@inline
def take_back(mixer: Mixer, subset: Array, genes: Array, constants: Array, own: bool) -> None:
    if subset[0] >= genes.size:
        constants[subset[0] - genes.size] = mixer.old_constants[0]
        return
    if _is_swept(subset, genes):
        for gene in range(genes.size):
            genes[gene] = mixer.old_genes[gene]
    else:
        for k in range(subset.size):
            genes[subset[k]] = mixer.old_genes[subset[k]]
    if own:
        for k in range(subset.size):
            constants[subset[k]] = mixer.old_constants[k]


@kernel
def gene_pool_optimal_mixing(
    encoding: Encoding, mixer: Mixer, donors: Individuals, clones: Individuals, at: Any, rng: Array
) -> None:
    """Clone each individual, and for each subset try a random donor's genes, keeping them unless they are worse."""
    prefer_wide_vectors()
    progress, own = encoding.progress, encoding.is_tree and encoding.genome.constants.size > 0
    while at.individual < len(clones.loss) and has_effort(progress):
        i = at.individual
        if at.step == 0:
            copy_individual(donors, i, clones, i)
            shuffle(rng, mixer.order, mixer.steps)
        genes, constants = clones.genes[i], clones.constants[i]
        express(encoding, clones, i)
        if at.step == 0 and encoding.noisy:
            clones.loss[i] = encoding.loss(np.inf)
            if not may_go_on(progress):
                return
        mark_active(encoding, genes, mixer.active)
        while at.step < mixer.steps:
            subset, donor = subset_at(mixer, at.step), below(rng, len(donors.loss))
            at.step += 1
            if donate(mixer, subset, genes, constants, donors.genes[donor], donors.constants[donor], own):
                express(encoding, clones, i)
                loss = encoding.loss(clones.loss[i])
                if loss <= clones.loss[i]:
                    clones.loss[i] = loss
                    mark_active(encoding, genes, mixer.active)
                else:
                    take_back(mixer, subset, genes, constants, own)
                if not has_effort(progress):
                    return
        at.individual, at.step = i + 1, 0
        spend(progress, 30 * mixer.steps)

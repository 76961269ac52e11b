"""Gene-pool optimal mixing (Harrison, Alderliesten and Bosman, 2022, Section 2.1)."""

from typing import Any, NamedTuple

import numpy as np

from cgpcore.arrays import Array
from cgpcore.jit import driver, inner
from cgpcore.regression.evaluator import Evaluator, evaluate, work_done
from cgpcore.regression.functions import APPLY
from cgpcore.regression.individuals import Individuals, copy_individual
from cgpcore.regression.layout import Layout, decode, gene_count, mark_active
from cgpcore.regression.linkage import Subsets, new_subsets
from cgpcore.rng import below, shuffle
from cgpcore.search import Progress, may_go_on


class Mixer(NamedTuple):
    subsets: Subsets
    order: Array
    """The subsets in the order in which the individual in hand meets them."""
    steps: int
    """How many of them it meets."""
    active: Array
    old_genes: Array
    old_constants: Array


def new_mixer(layout: Layout, mix_constants: bool, truncate: int | None) -> Mixer:
    genes = gene_count(layout)
    subsets = new_subsets(genes, layout.constants if mix_constants else 0)
    order = np.arange(len(subsets.starts), dtype=np.uint32)
    steps = min(truncate or len(order), len(order))
    active = np.zeros(genes + layout.constants, np.uint8)
    return Mixer(subsets, order, steps, active, np.zeros(genes, np.uint16), np.zeros(genes + layout.constants))


@inner
def _take(
    mixer: Mixer, subset: Array, genes: Array, constants: Array, donors: Individuals, donor: int, own: bool
) -> bool:
    """Copy a subset from the donor, and tell whether an active gene changed. With `own`, genes carry constants."""
    if subset[0] >= genes.size:
        constant = subset[0] - genes.size
        mixer.old_constants[0], constants[constant] = constants[constant], donors.constants[donor, constant]
        return bool(mixer.active[subset[0]] and mixer.old_constants[0] != constants[constant])
    given, touched = donors.genes[donor], 0
    for k in range(subset.size):
        gene = subset[k]
        touched |= mixer.active[gene] & (genes[gene] != given[gene])
        mixer.old_genes[k], genes[gene] = genes[gene], given[gene]
    if own:
        for k in range(subset.size):
            gene = subset[k]
            touched |= mixer.active[genes.size + gene] & (constants[gene] != donors.constants[donor, gene])
            mixer.old_constants[k], constants[gene] = constants[gene], donors.constants[donor, gene]
    return touched != 0


@inner
def _give_back(mixer: Mixer, subset: Array, genes: Array, constants: Array, own: bool) -> None:
    if subset[0] >= genes.size:
        constants[subset[0] - genes.size] = mixer.old_constants[0]
        return
    for k in range(subset.size):
        genes[subset[k]] = mixer.old_genes[k]
        if own:
            constants[subset[k]] = mixer.old_constants[k]


@driver(APPLY)
def gene_pool_optimal_mixing(
    apply: Any,
    evaluator: Evaluator,
    mixer: Mixer,
    donors: Individuals,
    clones: Individuals,
    at: Any,
    progress: Progress,
    rng: Array,
    effort: int,
) -> None:
    """Clone each individual, and for each subset try a random donor's genes, keeping them unless they are worse."""
    layout, program, subsets = evaluator.layout, evaluator.program, mixer.subsets
    own, until = layout.is_tree and layout.constants > 0, work_done(evaluator) + effort
    while at.individual < len(clones.loss):
        i = at.individual
        if at.step == 0:
            copy_individual(donors, i, clones, i)
            shuffle(rng, mixer.order, mixer.steps)
        genes, constants = clones.genes[i], clones.constants[i]
        decode(layout, genes, constants, program)
        mark_active(layout, genes, program, mixer.active)
        while at.step < mixer.steps:
            number = mixer.order[at.step]
            subset = subsets.genes[subsets.starts[number] : subsets.stops[number]]
            at.step += 1
            until -= 20 + subset.size
            if _take(mixer, subset, genes, constants, donors, below(rng, len(donors.loss)), own):
                decode(layout, genes, constants, program)
                loss = evaluate(apply, evaluator, genes, constants, clones.loss[i], progress)
                if loss <= clones.loss[i]:
                    clones.loss[i] = loss
                    mark_active(layout, genes, program, mixer.active)
                else:
                    _give_back(mixer, subset, genes, constants, own)
                if work_done(evaluator) >= until or not may_go_on(progress):
                    return
        at.individual, at.step = i + 1, 0
        if work_done(evaluator) >= until:
            return

"""Many individuals of one layout."""

from typing import Any, NamedTuple

import numpy as np

from cgpcore.arrays import Array
from cgpcore.jit import driver, inner
from cgpcore.regression.evaluator import Evaluator, evaluate, work_done
from cgpcore.regression.functions import APPLY
from cgpcore.regression.layout import Layout, decode, draw_individual, gene_count
from cgpcore.search import Progress, may_go_on


class Individuals(NamedTuple):
    genes: Array
    constants: Array
    loss: Array


def empty_individuals(layout: Layout, size: int) -> Individuals:
    return Individuals(
        np.zeros((size, gene_count(layout)), np.uint16), np.zeros((size, layout.constants)), np.zeros(size)
    )


@inner
def copy_individual(source: Individuals, i: int, target: Individuals, j: int) -> None:
    for gene in range(source.genes.shape[1]):
        target.genes[j, gene] = source.genes[i, gene]
    for constant in range(source.constants.shape[1]):
        target.constants[j, constant] = source.constants[i, constant]
    target.loss[j] = source.loss[i]


@driver(APPLY)
def initialise(
    apply: Any,
    evaluator: Evaluator,
    new: Individuals,
    at: Any,
    longest: int,
    progress: Progress,
    rng: Array,
    effort: int,
) -> None:
    """Draw and evaluate individuals from `at.individual` on."""
    until = work_done(evaluator) + effort
    while at.individual < len(new.loss) and work_done(evaluator) < until and may_go_on(progress):
        genes, constants = new.genes[at.individual], new.constants[at.individual]
        draw_individual(evaluator.layout, genes, constants, at.individual, longest, rng)
        decode(evaluator.layout, genes, constants, evaluator.program)
        new.loss[at.individual] = evaluate(apply, evaluator, genes, constants, np.inf, progress)
        at.individual += 1
        until -= 10 * genes.size

"""Scoring the λ children of one parent. An objective may do that side by side; here it is done one by one."""

from typing import Any

import numba
import numpy as np

from cgpcore.compiler.arrays import Array, record, scalars
from cgpcore.compiler.jit import inline, kernel
from cgpcore.compiler.structs import Closure, Struct
from cgpcore.graph.changes import empty_changes, touches_an_active_gene
from cgpcore.graph.genome import Genome
from cgpcore.runs.search import Progress, spend

PARENT = -1
"""Its place among `Children.losses`."""

BEGIN, CHILD = numba.void(numba.boolean, numba.boolean), numba.void(numba.int64)


class Children(Struct):
    changes: Array
    """Each child's, one after the other."""
    starts: Array
    """Where each child's changes start, and where the last one's end."""
    losses: Array
    """Each child's and then the parent's. They tell the best child, and whether it is worse than its parent."""


def new_children(genome: Genome, count: int) -> Children:
    return Children(empty_changes(genome, count), np.zeros(count + 1, np.uint64), np.full(count + 1, np.inf))


@inline
def changes_of(children: Children, child: int) -> Array:
    return children.changes[children.starts[child] : children.starts[child + 1]]


class ChildScorer(Struct):
    begin: Closure
    """`begin(moved, survived)`: the genome holds the parent. Its active nodes may have moved since the last call, and
    it may have been scored before."""
    add: Closure
    """`add(child)`: the genome holds this child. One with no active change is not evaluated, and equals its parent."""
    score: Closure
    """`score(count)`: the genome holds the parent again. Completes `losses` for the first `count` children."""


def loss_as_own_child(scorer: ChildScorer, children: Children, genome: Genome) -> float:
    """The loss of a genome that is no parent's child, or some number that is over `losses[PARENT]` if it is.

    It is scored as a child of itself whose first output has changed, so no other way of scoring need be compiled.
    """
    output = genome.nodes_end
    children.changes[0], children.starts[1] = (output, 1, genome.genes[output, 1]), 1
    scorer.begin(True, False)
    scorer.add(0)
    scorer.score(1)
    return float(children.losses[0])


class _OneByOne(Struct):
    children: Children
    genome: Genome
    loss: Closure
    progress: Progress
    noisy: bool
    best: Any


@kernel
def _begin(scorer: _OneByOne, moved: bool, survived: bool) -> None:
    if scorer.noisy and survived:
        scorer.children.losses[PARENT] = scorer.loss(np.inf)
    scorer.best.loss = scorer.children.losses[PARENT]


@kernel
def _add(scorer: _OneByOne, child: int) -> None:
    changes, losses = changes_of(scorer.children, child), scorer.children.losses
    losses[child] = scorer.loss(scorer.best.loss) if touches_an_active_gene(scorer.genome, changes) else losses[PARENT]
    scorer.best.loss = min(scorer.best.loss, losses[child])
    spend(scorer.progress, 50 + 20 * len(changes))


@kernel
def _score(scorer: _OneByOne, count: int) -> None:
    pass


def one_by_one(children: Children, genome: Genome, loss: Closure, progress: Progress, noisy: bool) -> ChildScorer:
    state = _OneByOne(children, genome, loss, progress, noisy, record(scalars(floats=("loss",))))
    return ChildScorer(Closure(_begin, state, BEGIN), Closure(_add, state, CHILD), Closure(_score, state, CHILD))

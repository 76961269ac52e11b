"""The (1+λ) evolution strategy with neutral drift (Miller and Thomson, 2000)."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from cgpcore.compiler.arrays import Array, record, scalars
from cgpcore.compiler.jit import inline, kernel
from cgpcore.compiler.structs import Closure, Struct
from cgpcore.graph.changes import undo
from cgpcore.graph.constants import random_constant
from cgpcore.graph.genome import Genome, Shape, count_uses, draw_genes
from cgpcore.objectives.children import PARENT, Children, ChildScorer, changes_of, loss_as_own_child, new_children
from cgpcore.objectives.objective import Frame, Objective
from cgpcore.runs.parts import Parts
from cgpcore.runs.search import Progress, has_effort, may_go_on
from cgpcore.runs.settings import Settings
from cgpcore.searches.evolution.base import GraphSearch
from cgpcore.searches.evolution.options import levels_back
from cgpcore.variation.arrival import REORDER, REORDER_BY_TIMES
from cgpcore.variation.operators import Reorder
from cgpcore.variation.parameters import mutator
from cgpcore.variation.parent import (
    Parent,
    new_parent,
    parent_arrays,
    reorder_parent,
    replace_parent,
    without_forward_links,
)


class _State(Struct):
    parent: Parent
    children: Children
    offspring: int
    mutate: Closure
    mutation_parameters: Array
    scorer: ChildScorer
    refine: Closure
    progress: Progress
    rng: Array


@inline
def _breed(es: _State) -> int:
    """Make λ children, or as many as the budget allows, and count them. Each is made in the parent's own genome."""
    children, made = es.children, 0
    while made < es.offspring and may_go_on(es.progress):
        start = children.starts[made]
        count = es.mutate(es.rng, es.mutation_parameters, children.changes[start:])
        children.starts[made + 1] = start + np.uint64(count)
        es.scorer.add(made)
        undo(es.parent.genome, changes_of(children, made))
        made += 1
    return made


@inline
def _fittest(losses: Array, count: int) -> int:
    """Children are exchangeable, so the first of the best is a random one."""
    best = 0
    for child in range(1, count):
        best = child if losses[child] < losses[best] else best
    return best


@kernel
def one_plus_lambda(es: _State) -> None:
    """Reorder the parent, make λ children, and keep the best unless it is worse (Cui, Margraf and Hähner, 2023)."""
    losses, moved = es.children.losses, True
    while has_effort(es.progress):
        moved |= reorder_parent(es.parent, es.progress, es.rng)
        es.scorer.begin(moved, True)
        count, moved = _breed(es), False
        es.progress.counts.iterations += 1
        es.scorer.score(count)
        best = _fittest(losses, count)
        if count and losses[best] <= losses[PARENT]:  # An equal child wins too, which is neutral drift.
            replace_parent(es.parent, changes_of(es.children, best))
            losses[PARENT] = es.refine(losses[best]) if losses[best] < losses[PARENT] else losses[best]


def draw_constants(objective: Objective, rng: Array) -> None:
    genome, (low, high) = objective.genome, map(float, objective.constant_range)
    genome.constants[:] = [random_constant(genome, i, low, high, rng) for i in range(len(genome.constants))]


def _reorder(settings: Settings, parts: Parts, frame: Frame) -> Reorder:
    """A circuit's Reorder goes by arrival times where it can, which is far quicker and has the same distribution."""
    reorder, mutation = parts.reorders[settings["reorder"]], parts.mutations[settings["mutation"]]
    by_times = reorder is REORDER and mutation.any_direction and frame.is_circuit and frame.features > 1
    return REORDER_BY_TIMES if by_times and not frame.network.recurrent else reorder


class EvolutionStrategy(GraphSearch):
    def __init__(self, objective: type[Objective], task: Any, settings: Settings, seed: int, parts: Parts) -> None:
        super().__init__(objective, task, settings, seed, parts)
        genome, mutation = self.genome, parts.mutations[settings["mutation"]]
        self.parent = new_parent(genome, _reorder(settings, parts, self.objective.frame), settings)
        self.children = new_children(genome, settings["offspring"])
        self._state = _State(
            parent=self.parent,
            children=self.children,
            offspring=settings["offspring"],
            mutate=mutator(mutation, genome, settings, self.objective.constant_range),
            mutation_parameters=mutation.parameters(settings),
            scorer=self.objective.child_scorer(self.children),
            refine=self.objective.refine,
            progress=self.progress,
            rng=self.rng,
        )
        self._first = record(scalars("left"))
        self._first["left"] = 1 + settings["offspring"]
        draw_constants(self.objective, self.rng)

    @classmethod
    def shape(cls, settings: Settings, parts: Parts, frame: Frame) -> Shape:
        reorder = _reorder(settings, parts, frame)
        return Shape(settings["nodes"], 1, levels_back(settings), reorder.any_direction, reorder.timed)

    def work(self) -> None:
        if self._first["left"]:
            self._draw()
        else:
            self.evolve()

    def _draw(self) -> None:
        """One of the 1 + λ random genomes, the best of which is the first parent; or the given one."""
        genome, losses, before = self.genome, self.children.losses, self.genome.genes.copy()
        draw_genes(genome, self.rng)
        self._first["left"] = 0 if self.write_start() else self._first["left"] - 1
        count_uses(genome)
        best, loss = losses[PARENT], loss_as_own_child(self._state.scorer, self.children, genome)
        losses[PARENT] = min(best, loss)
        if loss >= best:
            genome.genes[:] = before
            count_uses(genome)

    def evolve(self) -> None:
        one_plus_lambda(self._state)

    def survivors(self) -> Sequence[Genome]:
        return [without_forward_links(self.genome)]

    def own_arrays(self) -> dict[str, Array]:
        return parent_arrays(self.parent) | {"losses": self.children.losses, "first": self._first.base}

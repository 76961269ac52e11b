"""MAP-Elites (Mouret and Clune, 2015): breed from random cells of a grid, and keep the best solution in each."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from cgpcore.compiler.arrays import Array, record, scalars
from cgpcore.compiler.jit import inline, kernel
from cgpcore.compiler.rng import below, uniform
from cgpcore.compiler.structs import Closure, Struct
from cgpcore.graph.genome import Genome, Shape, count_uses
from cgpcore.objectives.objective import Frame, Objective
from cgpcore.runs.parts import Parts
from cgpcore.runs.search import INVALID, has_effort
from cgpcore.runs.settings import Settings
from cgpcore.searches.evolution.base import GraphSearch
from cgpcore.searches.evolution.breeding import NO_MATE, Breeder, breed, new_breeder
from cgpcore.searches.evolution.elites import Elites
from cgpcore.searches.evolution.individuals import Encoding, draw_genome, new_encoding
from cgpcore.searches.evolution.options import levels_back
from cgpcore.searches.evolution.population import draw_start
from cgpcore.searches.evolution.schedule import SURVIVORS_SHOWN
from cgpcore.searches.evolution.stock import keep


class _State(Struct):
    encoding: Encoding
    breeder: Breeder
    elites: Elites
    loss: Closure
    assess: Closure
    refines: bool
    scores: Array
    population: int
    offspring: int
    made: Any
    """The random genomes so far, and the children of this iteration."""


@inline
def _random_elite(elites: Elites, rng: Array) -> int:
    """While no cell is filled, the least bad of the invalid genomes is the parent."""
    return below(rng, elites.state.size) if elites.state.size else elites.loss.size - 1


@inline
def _evaluate(state: _State) -> None:
    """A genome that improves its cell has its constants fitted."""
    loss = state.assess(state.loss(np.inf), state.scores)
    if state.refines and loss < INVALID and state.elites.state.changed_at == state.encoding.progress.counts.evaluations:
        state.assess(state.encoding.refine(loss), state.scores)


@kernel
def _illuminate(state: _State, has_start: bool) -> None:
    """With `has_start`, the genome holds the first individual."""
    genome, elites, made, rng = state.encoding.genome, state.elites, state.made, state.breeder.rng
    while has_effort(state.encoding.progress):
        is_new, is_child = True, made.drawn == state.population
        if is_child:
            first = _random_elite(elites, rng)
            mate = _random_elite(elites, rng) if uniform(rng) < state.breeder.crossover_rate else NO_MATE
            is_new = breed(state.breeder, elites.stock, first, mate) or state.encoding.noisy
            if not is_new:  # It is as good as its parent, and so takes its place.
                keep(genome, elites.stock, first)
        else:
            if made.drawn or not has_start:
                draw_genome(state.encoding, 0, rng)
            count_uses(genome)
        if is_new:
            _evaluate(state)
        made.drawn, made.children = made.drawn + (not is_child), made.children + is_child
        if made.children == state.offspring:
            state.encoding.progress.counts.iterations += 1
            made.children = 0


class MapElites(GraphSearch):
    def __init__(self, objective: type[Objective], task: Any, settings: Settings, seed: int, parts: Parts) -> None:
        super().__init__(objective, task, settings, seed, parts)
        assert self.archive is not None
        self._grid = self.archive
        self._state = _State(
            encoding=new_encoding(self.objective),
            breeder=new_breeder(self),
            elites=self._grid.elites,
            loss=self.objective.loss_with_uses,
            assess=self._grid.assess,
            refines=self.objective.refines,
            scores=np.zeros(len(self._grid.goals.names)),
            population=settings["population"],
            offspring=settings["offspring"],
            made=record(scalars("drawn", "children")),
        )

    @classmethod
    def shape(cls, settings: Settings, parts: Parts, frame: Frame) -> Shape:
        return Shape(settings["nodes"], 1, levels_back(settings))

    def work(self) -> None:
        _illuminate(self._state, self.counts["evaluations"] == 0 and draw_start(self))

    def survivors(self) -> Sequence[Genome]:
        best = np.argsort(self._grid.elites.loss[: len(self._grid)], kind="stable")
        return [self._grid.genome(row) for row in best[: SURVIVORS_SHOWN if self.objective.noisy else 1]]

    def own_arrays(self) -> dict[str, Array]:
        return {"made": self._state.made.base}

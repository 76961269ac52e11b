"""A genetic algorithm: a selection picks among μ parents, λ children are bred, and a survival picks the next parents.

NSGA-II (Deb, Pratap, Agarwal and Meyarivan, 2002) is this loop with a selection and a survival of its own.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from cgpcore.compiler.arrays import Array, record, scalars
from cgpcore.compiler.jit import inline, kernel, noinline
from cgpcore.compiler.rng import uniform
from cgpcore.compiler.structs import Closure, Struct
from cgpcore.graph.genome import Genome, Shape, count_uses
from cgpcore.objectives.objective import CASES, Frame, Objective
from cgpcore.runs.goals import goals_of
from cgpcore.runs.parts import Parts
from cgpcore.runs.search import INVALID, has_effort, spend
from cgpcore.runs.settings import Settings
from cgpcore.searches.evolution.base import GraphSearch
from cgpcore.searches.evolution.breeding import NO_MATE, Breeder, breed, new_breeder
from cgpcore.searches.evolution.fronts import no_assessment
from cgpcore.searches.evolution.individuals import Encoding, draw_genome, new_encoding
from cgpcore.searches.evolution.options import choosers, levels_back
from cgpcore.searches.evolution.population import draw_start
from cgpcore.searches.evolution.schedule import SURVIVORS_SHOWN
from cgpcore.searches.evolution.stock import Stock, copy_array, genome_in, keep, new_stock, take
from cgpcore.selection.candidates import Candidates, new_candidates, parents_among

_INITIALISING, _EVALUATING_AGAIN, _BREEDING, _REFINING = range(4)


class _State(Struct):
    encoding: Encoding
    breeder: Breeder
    stock: Stock
    rows: Array
    """For each candidate, its row of the stock. Survivors are renumbered, and their genes stay where they are."""
    candidates: Candidates
    """The children, and then the parents."""
    spare: Candidates
    select: Closure
    selection_parameters: Array
    survive: Closure
    survival_parameters: Array
    survivors: Array
    loss: Closure
    assess: Closure
    cases: Closure
    first_phase: int
    last_phase: int
    at: Any
    """The phase, and the candidate that is next in it."""


@kernel
def _no_cases(genome: Genome, errors: Array) -> int:
    return 0


@noinline
def _take_scores(ga: _State, candidate: int, loss: float) -> None:
    """The genome is this candidate, and has just been found to have this loss."""
    errors, loss = ga.candidates.cases[candidate], ga.assess(loss, ga.candidates.objectives[candidate])
    ga.candidates.loss[candidate] = loss
    if loss >= INVALID:
        errors[:] = np.inf
    elif ga.cases(errors) != errors.size:  # These are the problem's first cases, for which Python must make room.
        ga.encoding.progress.pace.effort = 0


@inline
def _copy_scores(source: Candidates, i: int, target: Candidates, j: int) -> None:
    target.loss[j] = source.loss[i]
    copy_array(source.objectives[i], target.objectives[j])
    copy_array(source.cases[i], target.cases[j])


@inline
def _make_child(ga: _State, child: int) -> None:
    """As in `es`, a child whose active genes are its first parent's is not evaluated, unless the problem is noisy."""
    rng, offset, mate = ga.breeder.rng, ga.candidates.children, NO_MATE
    first = offset + ga.select(rng, ga.selection_parameters)
    if uniform(rng) < ga.breeder.crossover_rate:
        mate = ga.rows[offset + ga.select(rng, ga.selection_parameters)]
    if breed(ga.breeder, ga.stock, ga.rows[first], mate) or ga.encoding.noisy:
        _take_scores(ga, child, ga.loss(np.inf))
    else:
        _copy_scores(ga.candidates, first, ga.candidates, child)
    keep(ga.encoding.genome, ga.stock, ga.rows[child])


@inline
def _refine(ga: _State, child: int) -> None:
    """Only a child that beats all parents has its constants fitted."""
    losses, best = ga.candidates.loss, np.inf
    for parent in range(ga.candidates.children, losses.size):
        best = min(best, losses[parent])
    if losses[child] < best:
        take(ga.encoding.genome, ga.stock, ga.rows[child])
        _take_scores(ga, child, ga.encoding.refine(losses[child]))
        keep(ga.encoding.genome, ga.stock, ga.rows[child])


@noinline
def _replace_parents(ga: _State) -> None:
    candidates, survivors, rows, offset = ga.candidates, ga.survivors, ga.rows, ga.candidates.children
    ga.survive(ga.breeder.rng, ga.survival_parameters, survivors)
    for i in range(survivors.size):
        _copy_scores(candidates, survivors[i], ga.spare, i)
        rows[survivors[i]], survivors[i] = -1, rows[survivors[i]]
    free = 0
    for i in range(rows.size):
        rows[free] = rows[i]
        free += rows[i] >= 0
    for i in range(survivors.size):
        _copy_scores(ga.spare, i, candidates, offset + i)
        rows[offset + i] = survivors[i]
    spend(ga.encoding.progress, 100 * rows.size + 2 * ga.spare.cases.size)


@kernel
def _evolve(ga: _State, has_start: bool) -> None:
    """With `has_start`, the genome holds the first individual."""
    at, genome, progress, offset = ga.at, ga.encoding.genome, ga.encoding.progress, ga.candidates.children
    while has_effort(progress):
        i, of_parents = at.candidate, at.phase < _BREEDING
        if at.phase == _BREEDING:
            _make_child(ga, i)
        elif at.phase == _REFINING:
            _refine(ga, i)
        else:
            if at.phase == _EVALUATING_AGAIN:
                take(genome, ga.stock, ga.rows[i])
            else:
                if not (has_start and i == offset):
                    draw_genome(ga.encoding, 0, ga.breeder.rng)
                count_uses(genome)
                keep(genome, ga.stock, ga.rows[i])
            _take_scores(ga, i, ga.loss(np.inf))
        at.candidate += 1
        if at.candidate == (ga.rows.size if of_parents else offset):
            if at.phase == ga.last_phase:
                _replace_parents(ga)
                progress.counts.iterations += 1
            at.phase = ga.first_phase if at.phase == ga.last_phase or at.phase == _INITIALISING else at.phase + 1
            at.candidate, ga.candidates.workspace.known.parents = offset * (at.phase < _BREEDING), 0


class GeneticAlgorithm(GraphSearch):
    def __init__(self, objective: type[Objective], task: Any, settings: Settings, seed: int, parts: Parts) -> None:
        super().__init__(objective, task, settings, seed, parts)
        own, (self._selection, self._survival) = self.objective, choosers(settings, parts)
        self._reads_cases = self._selection.reads_cases or self._survival.reads_cases
        size = settings["population"] + settings["offspring"]
        self._state = _State(
            encoding=new_encoding(own),
            breeder=new_breeder(self),
            stock=new_stock(self.genome, size),
            rows=np.arange(size),
            **self._scored_by(own.case_count * self._reads_cases),
            selection_parameters=self._selection.parameters(settings),
            survival_parameters=self._survival.parameters(settings),
            survivors=np.zeros(settings["population"], np.int64),
            loss=own.loss_with_uses,
            assess=no_assessment(self.genome) if self.archive is None else self.archive.assess,
            cases=own.cases if self._reads_cases else Closure(_no_cases, self.genome, CASES),
            first_phase=_EVALUATING_AGAIN if own.noisy and self._survival.name != "comma" else _BREEDING,
            last_phase=_REFINING if own.refines else _BREEDING,
            at=record(scalars("phase", "candidate")),
        )
        self._state.at["candidate"] = settings["offspring"]

    @classmethod
    def shape(cls, settings: Settings, parts: Parts, frame: Frame) -> Shape:
        return Shape(settings["nodes"], 1, levels_back(settings))

    def _scored_by(self, cases: int) -> dict[str, Any]:
        """The fields of the state that depend on the number of cases."""
        sizes = self.settings["population"], len(goals_of(self.settings).names), cases
        candidates = new_candidates(self.settings["offspring"], *sizes)
        select, survive = self._selection.among(parents_among(candidates)), self._survival.among(candidates)
        return {"candidates": candidates, "spare": new_candidates(0, *sizes), "select": select, "survive": survive}

    @property
    def candidates(self) -> Candidates:
        return self._state.candidates

    def work(self) -> None:
        _evolve(self._state, self.counts["evaluations"] == 0 and draw_start(self))
        if self._reads_cases and self.objective.case_count != self.candidates.cases.shape[1]:
            self._make_room_for_cases()

    def _make_room_for_cases(self) -> None:
        """A user's problem tells their number only by returning some. The kernel stops at the first valid ones."""
        before = self.candidates
        self._state = self._state.replace(**self._scored_by(self.objective.case_count))
        self.candidates.loss[:], self.candidates.objectives[:] = before.loss, before.objectives
        for candidate in np.flatnonzero(before.loss < INVALID):
            self.objective.cases(self.candidates.cases[candidate])

    def survivors(self) -> Sequence[Genome]:
        first = self.candidates.children
        losses, rows = self.candidates.loss[first:], self._state.rows[first:]
        best = np.argsort(losses, kind="stable")[: SURVIVORS_SHOWN if self.objective.noisy else 1]
        return [genome_in(self._state.stock, rows[i], self.genome) for i in best if losses[i] < np.inf]

    def own_arrays(self) -> dict[str, Array]:
        state, room = self._state, self.candidates.workspace
        scores = {name: getattr(self.candidates, name) for name in ("loss", "objectives", "cases")}
        lexicase = {"lists": room.lists, "order": room.case_order, "epsilons": room.epsilons, "known": room.known.base}
        return state.stock.fields() | scores | lexicase | {"rows": state.rows, "at": state.at.base}

    def restore(self, saved: dict[str, Array]) -> None:
        self._state = self._state.replace(**self._scored_by(saved["cases"].shape[1]))
        super().restore(saved)

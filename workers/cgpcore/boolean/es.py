"""The (1+λ) strategy with neutral drift, on a truth table."""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from cgpcore.arrays import Array, record, scalars
from cgpcore.boolean.brood import Brood, Table, clear_patches, empty_brood, score, table_of, write_patches
from cgpcore.boolean.gates import expression, gate_masks
from cgpcore.intrinsics import LANES
from cgpcore.jit import driver, inner, kernel, small
from cgpcore.search import SOLVED, UNLIMITED, Progress, Search, improve, may_go_on
from cgpcore.settings import Settings
from cgpcore.tasks import TruthTable
from cgpcore.variation.arrival import REORDER, REORDER_BY_TIMES
from cgpcore.variation.genome import (
    Genome,
    active_positions,
    adopt,
    copy_genes,
    count_uses,
    empty_changes,
    flat_genes,
    list_active,
    randomise,
    undo,
)
from cgpcore.variation.operators import MUTATE, PLACE, Mutation, Reorder
from cgpcore.variation.strategy import (
    Parent,
    new_parent,
    parent_arrays,
    reorder_parent,
    replace_parent,
    without_forward_links,
)

if TYPE_CHECKING:
    from cgpcore.catalogue import Catalogue

_STATUS = scalars("wrong", "drawn", "solved_at", "made", "in_brood", "best_wrong", "best_growth", "best_count")
_ABSENT = UNLIMITED // 2


class Strategy(NamedTuple):
    parent: Parent
    table: Table
    brood: Brood
    changes: Array
    """Each lane's changes, then those of the iteration's best child."""
    change_counts: Array
    status: Any
    offspring: int
    minimize: bool
    bits: int


@small
def note_wrong_bits(es: Strategy, progress: Progress, wrong: int) -> None:
    """Take note of a parent that is better than any before."""
    es.status.wrong = wrong
    improve(progress, wrong / es.bits)
    if wrong == 0:
        es.status.solved_at = progress.counts.iterations
        if not es.minimize:
            progress.counts.status = SOLVED


@kernel
def _score_alone(es: Strategy, best: Array, progress: Progress, bound: int, effort: int) -> None:
    """Score the genome as it stands and, if it is the best so far, copy it to `best`. Resumes as `score` does."""
    genome, brood = es.parent.genome, es.brood
    if brood.cursor.word == 0:
        brood.cursor.active = list_active(genome, brood.order)
        for child in range(LANES):
            clear_patches(brood, child)
            brood.wrong[child] = 0
    score(genome, es.table, brood, bound, effort)
    progress.counts.evaluations += brood.cursor.word == 0
    if brood.cursor.word == 0 and brood.wrong[0] < es.status.wrong:
        note_wrong_bits(es, progress, brood.wrong[0])
        copy_genes(genome.genes, best)


@inner
def _breed(mutate: Any, es: Strategy, progress: Progress, rng: Array) -> int:
    """Make up to four children, leaving the genome as it was. Returns the number of genes changed."""
    genome, brood, status, counts = es.parent.genome, es.brood, es.status, progress.counts
    status.in_brood = changed = 0
    for child in range(LANES):
        if status.made == es.offspring or counts.evaluations == counts.max_evaluations:
            clear_patches(brood, child)
            brood.wrong[child] = _ABSENT
            continue
        changes = es.changes[child]
        count = mutate(genome, rng, es.parent.mutation_parameters, changes)
        differs = write_patches(genome, brood, child, changes, count)
        undo(genome, changes, count)
        es.change_counts[child] = count
        brood.wrong[child] = 0 if differs else _ABSENT  # Skip: it is as good as its parent, and is not evaluated.
        counts.evaluations += differs
        status.made += 1
        status.in_brood += 1
        changed += count
    return changed


@inner
def _growth(genome: Genome, changes: Array, count: int) -> int:
    """How many more active gates a child has than its parent."""
    growth = 0
    for backwards in (False, True):
        on, off = adopt(genome, changes, count, backwards)
        growth = off - on
    return growth


@inner
def _keep_best(es: Strategy) -> None:
    """Children are exchangeable, so the first of the best is a random one."""
    status, best = es.status, -1
    for child in range(status.in_brood):
        wrong = es.brood.wrong[child] if es.brood.wrong[child] < _ABSENT else status.wrong
        growth = 0
        if wrong == 0 and status.wrong == 0:
            growth = _growth(es.parent.genome, es.changes[child], es.change_counts[child])
        if wrong < status.best_wrong or (wrong == status.best_wrong and growth < status.best_growth):
            status.best_wrong, status.best_growth, best = wrong, growth, child
    if best >= 0 and status.best_wrong <= status.wrong:
        status.best_count = es.change_counts[best]
        for i in range(status.best_count):
            for column in range(3):
                es.changes[LANES, i, column] = es.changes[best, i, column]


@inner
def _select(es: Strategy, progress: Progress) -> None:
    """End an iteration: the best child replaces the parent unless it is worse."""
    status = es.status
    progress.counts.iterations += 1
    status.made = 0
    if status.best_wrong <= status.wrong and status.best_growth <= 0:
        replace_parent(es.parent, es.changes[LANES], status.best_count)
        if status.best_wrong < status.wrong:
            note_wrong_bits(es, progress, status.best_wrong)


@driver(MUTATE, PLACE)
def _evolve(mutate: Any, reorder: Any, es: Strategy, progress: Progress, rng: Array, effort: int) -> None:
    """Iterate. On a large table it may return in the middle of an iteration, and then the next call only ends that."""
    genome, brood, status, counts = es.parent.genome, es.brood, es.status, progress.counts
    resumed = status.made > 0
    brood.cursor.active = list_active(genome, brood.order)
    while effort > 0 and (status.made > 0 or may_go_on(progress)):
        if status.made == 0:
            status.best_wrong = UNLIMITED
            if reorder_parent(reorder, es.parent, rng):
                brood.cursor.active = list_active(genome, brood.order)
                effort -= 5 * len(genome.genes)
            effort -= 2 * genome.times.size
        if brood.cursor.word == 0:
            effort -= 200 + 20 * _breed(mutate, es, progress, rng)
        if min(brood.wrong[0], brood.wrong[1], brood.wrong[2], brood.wrong[3]) < _ABSENT:
            effort = score(genome, es.table, brood, min(status.wrong, status.best_wrong), effort)
            if brood.cursor.word:
                return
        _keep_best(es)
        if status.made == es.offspring or counts.evaluations == counts.max_evaluations:
            _select(es, progress)
            if resumed:
                return


def _operators(inputs: int, settings: Settings, catalogue: "Catalogue") -> tuple[Mutation, Reorder]:
    reorder = catalogue.reorders[settings["reorder"]]
    if settings["mutation"] == "semantic":  # No operator of this loop. It leaves the minimising to Single.
        return catalogue.mutations["single"], reorder
    mutation = catalogue.mutations[settings["mutation"]]
    by_times = reorder is REORDER and mutation.follows_dag and inputs > 1
    return mutation, REORDER_BY_TIMES if by_times else reorder


class CircuitStrategy(Search):
    def __init__(self, task: TruthTable, settings: Settings, seed: int, catalogue: "Catalogue") -> None:
        super().__init__(seed)
        self._task, self._gates = task, settings["functions"]
        arity = np.full(len(self._gates), 2)
        inputs = len(task.input_names)
        mutation, reorder = _operators(inputs, settings, catalogue)
        self._mutate, self._reorder = mutation.function, reorder.function
        parent = new_parent(inputs, len(task.output_names), arity, settings, mutation, reorder)
        status = record(_STATUS)
        status.wrong = UNLIMITED
        self.es = Strategy(
            parent,
            table_of(task, gate_masks(self._gates)),
            empty_brood(parent.genome),
            empty_changes(parent.genome, LANES + 1),
            np.zeros(LANES, np.int64),
            status,
            settings["offspring"],
            settings["minimize"],
            task.bits,
        )
        self._first = np.zeros_like(parent.genome.genes)

    @property
    def _drawing(self) -> bool:
        return bool(self.es.status["drawn"] <= self.es.offspring)

    def advance(self, effort: int) -> None:
        if self._drawing:
            self._draw(effort)
        else:
            self.evolve(effort)

    def _draw(self, effort: int) -> None:
        """One of the 1 + λ random genomes, the best of which is the first parent."""
        es = self.es
        if self.settled:
            randomise(es.parent.genome, self.rng)
        _score_alone(es, self._first, self.progress, int(es.status["wrong"]), effort)
        es.status["drawn"] += self.settled
        if not self._drawing:
            self._set_genes(self._first)

    @property
    def genome(self) -> Genome:
        return self.es.parent.genome

    def loss_of_genome(self) -> float:
        _score_alone(self.es, self._first, self.progress, UNLIMITED, UNLIMITED)
        return float(self.es.brood.wrong[0] / self.es.bits)

    def evolve(self, effort: int) -> None:
        _evolve(self._mutate, self._reorder, self.es, self.progress, self.rng, effort)

    def take_parent(self, genes: Array, wrong: int) -> None:
        """Go on from a circuit that is better than any before."""
        self._set_genes(genes)
        note_wrong_bits(self.es, self.progress, wrong)

    def _set_genes(self, genes: Array) -> None:
        self.genome.genes[:] = genes
        count_uses(self.genome)

    @property
    def settled(self) -> bool:
        return bool(self.es.status["made"] == 0 and self.es.brood.cursor["word"] == 0)

    def arrays(self) -> dict[str, Array]:
        return {**parent_arrays(self.es.parent), "status": self.es.status.base, "first": self._first}

    def solution(self) -> dict[str, Any]:
        if self._drawing:
            self._set_genes(self._first)
        genome = without_forward_links(self.es.parent.genome)
        positions = active_positions(genome)
        solved = bool(self.es.status["wrong"] == 0)
        extra: dict[str, Any] = {"outputs": self._task.output_names}
        if solved and self.es.minimize:
            extra["iterations_to_solve"] = int(self.es.status["solved_at"])
        return {
            "solved": solved,
            "loss": float(self.counts["loss"]),
            "active_nodes": len(positions),
            "active_positions": positions,
            "features": self._task.input_names,
            "expression": expression(genome, self._gates),
            "genome": {"genes": flat_genes(genome).tolist(), "constants": []},
            "extra": extra,
        }

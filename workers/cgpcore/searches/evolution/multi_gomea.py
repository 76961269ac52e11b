"""Multi-objective GOMEA (Luong, La Poutré and Bosman, 2014), on grids.

A generation splits the population into clusters. Each learns a linkage tree from its members, who are also its donors.
The cluster at each end of the front improves one objective alone, and the others go by dominance and the archive.
"""

from typing import Any

import numpy as np

from cgpcore.compiler.arrays import Array, record, scalars
from cgpcore.compiler.jit import inline, kernel, noinline
from cgpcore.compiler.rng import below, shuffle
from cgpcore.compiler.structs import Closure, Struct
from cgpcore.graph.genome import Genome, count_uses
from cgpcore.objectives.objective import LOSS
from cgpcore.runs.search import INVALID, has_effort, spend
from cgpcore.searches.evolution.base import GraphSearch
from cgpcore.searches.evolution.clusters import MIDDLE, find_clusters, member_count
from cgpcore.searches.evolution.elites import Elites
from cgpcore.searches.evolution.individuals import Encoding, Individuals, copy_individual, express, mark_active
from cgpcore.searches.evolution.linkage_population import LinkagePopulation
from cgpcore.searches.evolution.mixing import Mixer, donate, subset_at, take_back
from cgpcore.searches.evolution.population import BEST_PATIENCE
from cgpcore.searches.evolution.stock import copy_array
from cgpcore.selection.pareto import dominates, no_worse


class _Scored(Struct):
    """A way to a loss that also assesses the genome, as the individual in hand."""

    genome: Genome
    loss: Closure
    assess: Closure
    scores: Array
    at: Any


@kernel
def _scored_loss(scored: _Scored, argument: float) -> float:
    loss = scored.loss(argument)
    count_uses(scored.genome)
    return scored.assess(loss, scored.scores[scored.at.individual])


class _Mixing(Struct):
    encoding: Encoding
    mixer: Mixer
    elites: Elites
    scores: Array
    """Each individual's: its child's once that has been begun, and until then the parent's."""
    before: Array
    """Those of the individual in hand before the last change."""
    members: Array
    extreme_in: Array
    stops: Array
    """The population is in order of clusters. For each, the first individual after it."""
    own: Any
    """The cluster in hand; whether the individual has changed; and the generations since the archive did."""
    rng: Array


@inline
def _accepts(mixing: _Mixing, loss: float, old_loss: float, scores: Array, is_forced: bool) -> bool:
    """An equal individual is accepted too, unless an improvement is being forced."""
    objective, before = mixing.extreme_in[mixing.own.cluster], mixing.before
    if max(loss, old_loss) >= INVALID:
        return loss < old_loss or (loss == old_loss and not is_forced)
    if objective != MIDDLE:
        return scores[objective] < before[objective] or (scores[objective] == before[objective] and not is_forced)
    has_entered = mixing.elites.state.changed_at == mixing.encoding.progress.counts.evaluations
    return has_entered or (dominates(scores, before) if is_forced else no_worse(scores, before))


@noinline
def _try_subset(mixing: _Mixing, clones: Individuals, at: Any, genes: Array, constants: Array) -> bool:
    """Give the individual its next subset from this donor. Tells whether an active change was kept."""
    mixer, i, is_forced = mixing.mixer, at.individual, at.step >= mixing.mixer.steps
    subset, at.step = subset_at(mixer, at.step % mixer.steps), at.step + 1
    if not donate(mixer, subset, clones.genes[i], clones.constants[i], genes, constants, False):
        return False
    express(mixing.encoding, clones, i)
    copy_array(mixing.scores[i], mixing.before)
    loss = mixing.encoding.loss(np.inf)
    if _accepts(mixing, loss, clones.loss[i], mixing.scores[i], is_forced):
        clones.loss[i] = loss
        mark_active(mixing.encoding, clones.genes[i], mixer.active)
        return True
    take_back(mixer, subset, clones.genes[i], clones.constants[i], False)
    copy_array(mixing.before, mixing.scores[i])
    return False


@inline
def _random_elite(mixing: _Mixing) -> int:
    """For a cluster at an end of the front, always the elite at that end."""
    objective, scores, best = mixing.extreme_in[mixing.own.cluster], mixing.elites.scores, 0
    if objective == MIDDLE:
        return below(mixing.rng, mixing.elites.state.size)
    for row in range(mixing.elites.state.size):
        best = row if scores[row, objective] < scores[best, objective] else best
    return best


@inline
def _force_improvement(mixing: _Mixing, clones: Individuals, at: Any) -> bool:
    """Mix with elites until the individual improves or the subsets run out. Tells whether it has come that far.

    The paper then replaces an individual that has not improved by an elite. On graphs that fills the population with
    copies of a few tiny ones, so here it stays.
    """
    elites = mixing.elites
    while at.step < 2 * mixing.mixer.steps:
        if not has_effort(mixing.encoding.progress):
            return False
        donor = _random_elite(mixing)
        if _try_subset(mixing, clones, at, elites.stock.genes[donor], elites.stock.constants[donor]):
            return True
    return True


@kernel
def _mix_cluster(mixing: _Mixing, donors: Individuals, clones: Individuals, at: Any) -> None:
    encoding, mixer, own, progress = mixing.encoding, mixing.mixer, mixing.own, mixing.encoding.progress
    members, is_stuck = mixing.members[own.cluster], own.stalled > 1 + np.log10(len(clones.loss))
    while at.individual < mixing.stops[own.cluster] and has_effort(progress):
        i, is_fresh = at.individual, at.step == 0 and not own.begun
        if is_fresh:
            copy_individual(donors, i, clones, i)
            shuffle(mixing.rng, mixer.order, mixer.steps)
            own.begun, own.changed = 1, 0
        express(encoding, clones, i)
        if is_fresh and encoding.noisy:
            clones.loss[i] = encoding.loss(np.inf)
        mark_active(encoding, clones.genes[i], mixer.active)
        while at.step < mixer.steps:
            if not has_effort(progress):
                return
            donor = members[below(mixing.rng, members.size)]
            own.changed |= _try_subset(mixing, clones, at, donors.genes[donor], donors.constants[donor])
        if (is_stuck or not own.changed) and mixing.elites.state.size and not _force_improvement(mixing, clones, at):
            return
        at.individual, at.step, own.begun = i + 1, 0, 0
        spend(progress, 30 * mixer.steps)


class MultiObjectivePopulation(LinkagePopulation):
    def __init__(self, search: GraphSearch, encoding: Encoding, size: int) -> None:
        assert search.archive is not None
        archive, count = search.archive, min(search.settings["clusters"], size)
        super().__init__(search, encoding, size, member_count(size, count))
        scores = np.full((size, len(archive.goals.names)), np.inf)
        loss, refine = (
            Closure(_scored_loss, _Scored(search.genome, each, archive.assess, scores, self.at), LOSS)
            for each in (encoding.loss, encoding.refine)
        )
        self.encoding = encoding.replace(loss=loss, refine=refine)
        self._mixing = _Mixing(
            encoding=self.encoding,
            mixer=self.mixer,
            elites=archive.elites,
            scores=scores,
            before=np.zeros(scores.shape[1]),
            members=np.zeros((count, member_count(size, count)), np.int64),
            extreme_in=np.zeros(count, np.int64),
            stops=np.zeros(count, np.int64),
            own=record(scalars("clustered", "cluster", "has_tree", "begun", "changed", "stalled", "began_at")),
            rng=search.rng,
        )

    def _split(self) -> None:
        mixing = self._mixing
        clusters = find_clusters(mixing.scores, len(mixing.stops), self.search.rng)
        order = np.argsort(clusters.nearest, kind="stable")
        for array in (*self.parents.fields().values(), mixing.scores):
            array[:] = array[order]
        mixing.members[:], mixing.extreme_in[:] = np.argsort(order)[clusters.members], clusters.extreme_in
        mixing.stops[:] = np.bincount(clusters.nearest, minlength=len(mixing.stops)).cumsum()
        mixing.own["clustered"], mixing.own["began_at"] = 1, self.search.counts["evaluations"]

    def breed(self) -> None:
        mixing, own = self._mixing, self._mixing.own
        if not own["clustered"]:
            self._split()
        cluster = np.searchsorted(mixing.stops, self.at["individual"], side="right")
        if own["has_tree"] and cluster == own["cluster"]:
            _mix_cluster(mixing, self.parents, self.children, self.at)
        else:
            members, own["cluster"] = mixing.members[cluster], cluster
            own["has_tree"] = self.learn_linkage(self.parents.genes[members], self.parents.constants[members])

    def update_statistics(self) -> None:
        own = self._mixing.own
        has_changed = self._mixing.elites.state["changed_at"] > own["began_at"]
        is_idle = own["clustered"] and self.search.counts["evaluations"] == own["began_at"]
        own["stalled"] = BEST_PATIENCE if is_idle else 0 if has_changed else own["stalled"] + 1
        own["clustered"] = own["has_tree"] = 0

    @property
    def mean(self) -> float:
        """No one number tells the better of two populations, so none ends another."""
        return np.inf

    @property
    def converged(self) -> bool:
        return bool(self._mixing.own["stalled"] >= BEST_PATIENCE)

    def arrays(self) -> dict[str, Array]:
        own = {name: getattr(self._mixing, name) for name in ("scores", "members", "extreme_in", "stops")}
        return super().arrays() | own | {"own": self._mixing.own.base}

"""A search written in plain Python as one step, on a one-row genome."""

import hashlib
import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from types import SimpleNamespace
from typing import Any, ClassVar

import numpy as np

from cgpcore.compiler.arrays import Array
from cgpcore.graph.changes import empty_changes
from cgpcore.graph.genome import Genome, Shape, active_positions, copy_of
from cgpcore.graph.packed import load, packed
from cgpcore.objectives.objective import Frame, Objective
from cgpcore.runs.parts import Parts
from cgpcore.runs.search import CONVERGED, INVALID, RUNNING, may_go_on
from cgpcore.runs.settings import Setting, Settings, nearest, resolve
from cgpcore.searches.evolution.base import GraphSearch
from cgpcore.searches.evolution.es import draw_constants
from cgpcore.searches.evolution.fronts import RunArchive
from cgpcore.variation.guards import RuleError

COUNT = Setting(
    "count",
    "all",
    "`changed` leaves out genes whose active part is the parent's, as `es` does.",
    words=("all", "changed"),
)

_PARENTS_KNOWN, _SCORES_KNOWN = 64, 2**16


class _RunEnded(BaseException):
    """Ends a step from within when the run is over. No `except Exception` of the user's catches it."""


def _digest(*arrays: Array) -> int:
    return int.from_bytes(hashlib.blake2b(b"".join(each.tobytes() for each in arrays), digest_size=8).digest())


class Archive:
    """What a step gets as `problem.archive`. Its entries are numbered from 0, and any `add` may renumber them."""

    def __init__(self, archive: RunArchive, evaluated: Callable[[Array], tuple[float, Array]]) -> None:
        self._archive, self._evaluated = archive, evaluated

    def add(self, genes: Array) -> bool:
        """Offer the genes, and tell whether they have entered. Unless this step has evaluated them, it does now."""
        return bool(self._archive.offer(*self._evaluated(genes)))

    def __len__(self) -> int:
        return len(self._archive)

    def __getitem__(self, entry: int) -> tuple[Array, dict[str, float]]:
        """An entry's genes, and its loss and objectives or descriptors by name."""
        row = range(len(self))[entry]
        return self._archive.elites.stock.genes[row].astype(np.int64), self._archive.scores(row)


class Problem:
    """What a step gets as `problem`. Genes are a function and its sources for each node, then each output's source."""

    def __init__(self, search: GraphSearch, counts_all: bool) -> None:
        self._search, self._counts_all, genome = search, counts_all or search.objective.noisy, search.genome
        self._changes = empty_changes(genome)
        self.scored: dict[int, tuple[float, Array]] = {}
        """For the archive: the loss and the scores of what this step has evaluated."""
        self.parents = np.zeros(_PARENTS_KNOWN, [("digest", np.uint64), ("loss", np.float64)])
        self.parents["loss"] = np.inf
        limits = np.repeat(genome.reach[:, 1:], genome.genes.shape[1], axis=1)
        limits[:, 0] = len(genome.arity)
        self.choices = packed(genome.replace(genes=limits)).astype(np.int64)
        """For each gene, the number of values that it may have."""
        self.arities = genome.arity.astype(np.int64)
        """For each function, the number of sources that it reads."""
        self.choices.flags.writeable = self.arities.flags.writeable = False
        self.inputs = genome.inputs
        """The number of sources before the first node: the problem's inputs, and then any constants."""

    @property
    def rows(self) -> Array | None:
        """The training inputs as rows × inputs; None for a user's own problem."""
        rows = self._search.objective.training_inputs
        return None if rows is None else rows.copy()

    def _loaded(self, genes: Array) -> Genome:
        genes = np.asarray(genes)
        if genes.shape != self.choices.shape or genes.dtype.kind not in "iu":
            raise RuleError(f"genes are {len(self.choices)} whole numbers, not {genes.dtype} of shape {genes.shape}")
        if (invalid := np.flatnonzero((genes < 0) | (genes >= self.choices))).size:
            gene = invalid[0]
            raise RuleError(f"gene {gene} is {genes[gene]}, and must be from 0 to {self.choices[gene] - 1}")
        return load(self._search.genome, genes)

    def evaluate(self, genes: Array) -> float:
        """The loss of the genes, lower being better. The best that are ever evaluated are the run's result."""
        genome = self._to_evaluate(genes)
        return self._loss() if self._counts_all else self._loss_unless_known(genome)

    def _to_evaluate(self, genes: Array) -> Genome:
        genome = self._loaded(genes)
        if not may_go_on(self._search.progress):
            raise _RunEnded
        return genome

    def _loss(self) -> float:
        loss, archive = float(self._search.objective.loss(np.inf)), self._search.archive
        if archive is not None:
            if len(self.scored) == _SCORES_KNOWN:
                self.scored.clear()
            scores = np.zeros(len(archive.goals.names))
            is_valid = archive.score(loss, scores)
            self.scored[_digest(self._search.genome.genes)] = loss if is_valid else np.inf, scores
        return loss

    def scores(self, genes: Array) -> dict[str, Any]:
        """Evaluate the genes, and give by name the loss, every quantity, and all that the problem says of them.

        The errors in `cases` are there if the problem has some, and the genes are valid and feasible.
        """
        genome, objective = self._to_evaluate(genes), self._search.objective
        loss, quantities = self._loss(), self._search.parts.quantities
        scores: dict[str, Any] = {name: objective.measure(each, copy_of(genome)) for name, each in quantities.items()}
        if loss >= INVALID:
            return scores | {"loss": np.inf} | dict(objective.last_answer())
        scores |= {name: factor * loss + offset for name, (factor, offset) in objective.scores_from_loss().items()}
        if objective.case_count:
            objective.cases(scores.setdefault("cases", np.zeros(objective.case_count)))
        return scores | dict(objective.last_answer())

    def _evaluated(self, genes: Array) -> tuple[float, Array]:
        if (digest := _digest(self._loaded(genes).genes)) not in self.scored:
            self._to_evaluate(genes)
            self._loss()
        return self.scored[digest]

    @property
    def archive(self) -> Archive:
        """The front of the entry's `objectives`, or the grid of its `descriptors`. It is stored with the run."""
        if self._search.archive is None:
            raise RuleError("this run has no archive; give its entry objectives or descriptors")
        return Archive(self._search.archive, self._evaluated)

    def _loss_unless_known(self, genome: Genome) -> float:
        """The parent is not known here. It is taken to be one of the latest genomes that were the best so far."""
        slots = genome.inputs + np.flatnonzero(genome.uses[genome.inputs :])
        read = np.where(slots < genome.nodes_end, genome.arity[genome.genes[slots, 0]], 1)
        active = genome.genes[slots] * (np.arange(genome.genes.shape[1]) <= read[:, None])
        digest = _digest(slots, active)
        if (known := self.parents["loss"][self.parents["digest"] == digest]).size:
            return float(known[0])
        loss = self._loss()
        if loss <= self.parents["loss"][0]:
            self.parents[:] = np.roll(self.parents, 1)
            self.parents[0] = digest, loss
        return loss

    def active_nodes(self, genes: Array) -> Array:
        """The nodes that the outputs depend on, counted from 0."""
        return np.array(active_positions(self._loaded(genes)), np.int64)

    def outputs(self, genes: Array, rows: Array | None = None) -> Array:
        """What the genes compute on `rows`, or on the training rows, as rows × outputs. It is no evaluation."""
        objective = self._search.objective
        if (rows := objective.training_inputs if rows is None else rows) is None:
            raise RuleError("a user's problem has no table of inputs, so outputs needs its rows")
        expression = objective.frame.expression(self._loaded(genes))
        if (rows := np.asarray(rows, bool if expression.is_circuit else float)).shape[1:] != (expression.inputs,):
            raise RuleError(f"outputs needs rows × {expression.inputs} inputs, not the shape {rows.shape}")
        return expression.outputs(rows)

    def mutate(self, genes: Array, mutation: str = "single", **settings: Any) -> Array:
        """New genes, by a mutation that `es` has, as in `mutate(genes, "point", rate=0.05)`."""
        operators = {name: each for name, each in self._search.parts.mutations.items() if not each.own_search}
        if mutation not in operators:
            raise RuleError(f"{mutation!r} is no mutation; {nearest(mutation, operators)}")
        operator, genome = operators[mutation], self._loaded(genes)
        parameters = operator.parameters(resolve(operator.settings, settings)[0])
        operator.function(genome, self._search.rng, parameters, self._changes)
        return packed(genome).astype(np.int64)


Step = Callable[[Problem, dict[str, Any], np.random.Generator, Any], bool | None]


def _check_state(state: dict[str, Any]) -> None:
    """Refuses from the first step on what a checkpoint, a minute later, would not give back as it was."""
    for name, value in state.items():
        is_numeric = isinstance(value, int | float | np.generic | np.ndarray) and np.asarray(value).dtype.kind in "biuf"
        if not (is_numeric and isinstance(name, str)):
            raise RuleError(f"state[{name!r}] cannot be checkpointed; keep only numbers and NumPy arrays, under names")


class SteppedSearch(GraphSearch):
    """A plug-in's search is a subclass with its step."""

    step: ClassVar[Step]
    reports_values = True

    def __init__(self, objective: type[Objective], task: Any, settings: Settings, seed: int, parts: Parts) -> None:
        super().__init__(objective, task, settings, seed, parts)
        draw_constants(self.objective, self.rng)
        self._problem = Problem(self, settings[COUNT.name] == "all")
        self._namespace, self._generator = SimpleNamespace(**settings), np.random.default_rng(seed)
        self._own: dict[str, Any] = {}

    @classmethod
    def shape(cls, settings: Settings, parts: Parts, frame: Frame) -> Shape:
        return Shape(settings["nodes"])

    def work(self) -> None:
        self._problem.scored.clear()
        with suppress(_RunEnded):
            converged = type(self).step(self._problem, self._own, self._generator, self._namespace)
            if not isinstance(converged, bool | np.bool_ | None):
                raise RuleError(f"a search returns True once it has converged, or nothing, and not {converged!r:.40}")
            if converged and self.counts.status == RUNNING:
                self.counts.status = CONVERGED
        _check_state(self._own)
        self.counts.iterations += 1
        if self.counts.evaluations == 0:
            raise RuleError("the first step of a search must evaluate something")

    def values(self) -> Mapping[str, Any]:
        return {**self._own, **super().values()}

    def own_arrays(self) -> dict[str, Array]:
        own = {f"own.{name}": np.asarray(value) for name, value in self._own.items()}
        generator = np.array(json.dumps(self._generator.bit_generator.state))
        return own | {"generator": generator, "constants": self.genome.constants, "parents": self._problem.parents}

    def restore(self, saved: dict[str, Array]) -> None:
        super().restore(saved)
        self._own = {name[4:]: array[()] for name, array in saved.items() if name.startswith("own.")}
        self._generator.bit_generator.state = json.loads(str(saved["generator"]))

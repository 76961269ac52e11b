"""A search written in plain Python as one step, on the one-row genome of circuits and formulas."""

import json
from collections.abc import Callable
from contextlib import suppress
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

import numpy as np

from cgpcore.arrays import Array
from cgpcore.boolean.es import CircuitStrategy
from cgpcore.boolean.kind import GATES_SETTING
from cgpcore.regression.es import FormulaStrategy
from cgpcore.regression.search import regression_settings
from cgpcore.search import CONVERGED, RUNNING, Kind, Search, may_go_on
from cgpcore.settings import Setting, Settings
from cgpcore.tasks import Dataset, TruthTable
from cgpcore.variation.genome import count_uses
from cgpcore.variation.guards import RuleError
from cgpcore.variation.strategy import NODES

if TYPE_CHECKING:
    from cgpcore.catalogue import Catalogue

Step = Callable[["Problem", dict[str, Any], np.random.Generator, Any], bool | None]

_NO_STRATEGY = {"offspring": 1, "mutation": "single", "reorder": "none", "minimize": False}


class _Over(BaseException):
    """Ends a step from within when the run is over. No `except Exception` of the user's catches it."""


class Problem:
    """What a step works on. Genes are a function and two sources for each node, then a source for each output."""

    def __init__(self, scorer: CircuitStrategy | FormulaStrategy) -> None:
        self._scorer, genome = scorer, scorer.genome
        slots = np.arange(genome.inputs, genome.nodes_end)
        nodes = np.column_stack([np.full_like(slots, len(genome.arity)), slots, slots])
        self.choices = np.append(nodes, np.full(len(genome.genes) - genome.nodes_end, genome.nodes_end))
        """For each gene, the number of values that it may have."""
        self.choices.flags.writeable = False

    def evaluate(self, genes: Array) -> float:
        """The loss of the genes, lower being better. The best that are ever evaluated are the run's result."""
        genes, genome = np.asarray(genes), self._scorer.genome
        if genes.shape != self.choices.shape or genes.dtype.kind not in "iu":
            raise RuleError(
                f"evaluate needs {len(self.choices)} whole numbers, not {genes.dtype} of shape {genes.shape}"
            )
        if (invalid := np.flatnonzero((genes < 0) | (genes >= self.choices))).size:
            gene = invalid[0]
            raise RuleError(f"gene {gene} is {genes[gene]}, and must be from 0 to {self.choices[gene] - 1}")
        if not may_go_on(self._scorer.progress):
            raise _Over
        node_genes = 3 * (genome.nodes_end - genome.inputs)
        genome.genes[genome.inputs : genome.nodes_end] = genes[:node_genes].reshape(-1, 3)
        genome.genes[genome.nodes_end :, 1] = genes[node_genes:]
        count_uses(genome)
        return self._scorer.loss_of_genome()


def _check_state(state: dict[str, Any]) -> None:
    """Refuses from the first step on what a checkpoint, a minute later, would not give back as it was."""
    for name, value in state.items():
        is_numeric = isinstance(value, int | float | np.generic | np.ndarray) and np.asarray(value).dtype.kind in "biuf"
        if not (is_numeric and isinstance(name, str)):
            raise RuleError(f"state[{name!r}] cannot be checkpointed; keep only numbers and NumPy arrays, under names")


class SteppedSearch(Search):
    def __init__(self, step: Step, scorer: CircuitStrategy | FormulaStrategy, settings: Settings, seed: int) -> None:
        self.rng, self.counts, self.progress = scorer.rng, scorer.counts, scorer.progress
        self._step, self._scorer, self._problem = step, scorer, Problem(scorer)
        self._settings, self._generator = SimpleNamespace(**settings), np.random.default_rng(seed)
        self._own: dict[str, Any] = {}

    def advance(self, effort: int) -> None:
        with suppress(_Over):
            converged = self._step(self._problem, self._own, self._generator, self._settings)
            if not isinstance(converged, bool | np.bool_ | None):
                raise RuleError(f"a search returns True once it has converged, or nothing, and not {converged!r:.40}")
            if converged and self.counts.status == RUNNING:
                self.counts.status = CONVERGED
        _check_state(self._own)
        self.counts.iterations += 1
        if self.counts.evaluations == 0:
            raise RuleError("the first step of a search must evaluate something")

    def solution(self) -> dict[str, Any]:
        return self._scorer.solution()

    def arrays(self) -> dict[str, Array]:
        own = {f"own.{name}": np.asarray(value) for name, value in self._own.items()}
        return self._scorer.arrays() | own | {"generator": np.array(json.dumps(self._generator.bit_generator.state))}

    def restore(self, saved: dict[str, Array]) -> None:
        self._scorer.restore(saved)
        self._own = {name[4:]: array[()] for name, array in saved.items() if name.startswith("own.")}
        self._generator.bit_generator.state = json.loads(str(saved["generator"]))


def stepped_kinds(name: str, step: Step, own: tuple[Setting, ...]) -> list[Kind]:
    def start(task: Any, settings: Settings, seed: int, catalogue: "Catalogue") -> Search:
        scorer = CircuitStrategy if isinstance(task, TruthTable) else FormulaStrategy
        return SteppedSearch(step, scorer(task, {**settings, **_NO_STRATEGY}, seed, catalogue), settings, seed)

    def on_tables(catalogue: "Catalogue") -> list[Setting]:
        return [NODES, *(s for s in regression_settings(catalogue) if s.name != "optimize_constants"), *own]

    return [
        Kind(name, TruthTable.family, lambda catalogue: [NODES, GATES_SETTING, *own], start),
        Kind(name, Dataset.family, on_tables, start),
    ]

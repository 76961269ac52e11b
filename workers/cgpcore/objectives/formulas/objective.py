"""A table of numbers as an objective. Whatever a search does, the best formulas that it evaluates are the result."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from cgpcore.compiler.arrays import Array
from cgpcore.compiler.structs import Closure
from cgpcore.expressions.expression import Expression, ExpressionError, Operation
from cgpcore.expressions.functions import PAPER_FUNCTIONS
from cgpcore.expressions.notation import scaled_text, stored_text
from cgpcore.graph import quantities
from cgpcore.graph.genome import Genome, Shape, copy_of
from cgpcore.graph.packed import load
from cgpcore.objectives.formulas import details, scores
from cgpcore.objectives.formulas.columns import bytes_needed
from cgpcore.objectives.formulas.constants import SAMPLE_ROWS, Optimiser, optimise_constants, workspace
from cgpcore.objectives.formulas.evaluator import (
    EXACT,
    Decoder,
    front_lengths,
    loss_of_genome,
    loss_of_program,
    new_evaluator,
)
from cgpcore.objectives.formulas.fitness import Fitness, extremes_first, new_fitness
from cgpcore.objectives.loops import applier
from cgpcore.objectives.networks import network_of
from cgpcore.objectives.objective import (
    CASES,
    CONFIRM,
    LOSS,
    PROTECTION,
    TWINS,
    Frame,
    Objective,
    chosen,
    constant_count,
    constant_settings,
)
from cgpcore.runs.archive import pareto_front
from cgpcore.runs.parts import Parts, Quantity
from cgpcore.runs.search import Progress
from cgpcore.runs.settings import Setting, Settings
from cgpcore.tasks.dataset import Dataset

_REUSE_ROWS = 1000


@dataclass(frozen=True)
class _FrontEntry:
    length: int
    formula: Expression
    scaling: tuple[float, float] | None
    genome: Genome | None

    def predict(self, x: Array) -> Array:
        values = self.formula.values(x)
        return values if self.scaling is None else self.scaling[0] + self.scaling[1] * values

    @property
    def text(self) -> str:
        return stored_text(self.formula) if self.scaling is None else scaled_text(self.formula, *self.scaling)


def _without_scaling(formula: Expression) -> Expression:
    """What stands in the place of f, if the formula is a ± b · f."""
    steps = dict(formula.numbered())
    outer = steps.get(formula.roots[0])
    if isinstance(outer, Operation) and len(outer.sources) == 2 and outer.function.sign in ("+", "-"):
        intercept, scaled = (steps.get(source) for source in outer.sources)
        if isinstance(intercept, float) and isinstance(scaled, Operation) and scaled.function.sign == "*":
            slope, inside = scaled.sources
            return replace(formula, roots=(inside,)).pruned() if isinstance(steps.get(slope), float) else formula
    return formula


class FormulaObjective(Objective):
    family = Dataset.family
    limits_length = True
    tolerance = 1e-6  # Losses are shares of the target's variance, so a change of units changes nothing.
    resolution = EXACT

    def __init__(
        self, task: Dataset, settings: Settings, parts: Parts, shape: Shape, progress: Progress, seed: int
    ) -> None:
        super().__init__(task, settings, parts, shape, progress, seed)
        self.train, self.test = task.split(seed)
        spanned = settings.get("constant_range", "target")
        if isinstance(spanned, str):
            spanned = self.train.y if spanned == "target" else self.train.x[:, 0]
        self.constant_range = float(np.min(spanned)), float(np.max(spanned))
        fitness, variance = self._fitness(extremes_first(self.train.y)), float(self.train.y.var()) or 1.0
        self.evaluator = new_evaluator(self.genome, self.program, fitness, settings["max_length"], variance, progress)
        progress.counts.loss = variance

    @classmethod
    def declared(cls, parts: Parts, trees: bool = False) -> list[Setting]:
        return [
            Setting("functions", list(PAPER_FUNCTIONS), "The operators.", words=tuple(parts.functions)),
            PROTECTION,
            Setting(
                "max_length", 32, "The most symbols in the unfolded formula, with one for the output.", low=2, high=150
            ),
            Setting("linear_scaling", True, "Fit an intercept and a slope to every candidate."),
            *constant_settings(trees, "target", ("target", "first_input")),
            Setting(
                "optimize_constants", False, "Fit the constants of improved individuals.", when=("constants", True)
            ),
        ]

    @classmethod
    def frame_for(cls, task: Dataset, settings: Settings, parts: Parts) -> Frame:
        functions = chosen(parts.functions, settings)
        return Frame(len(task.features), 1, functions, constant_count(settings), network=network_of(settings))

    @classmethod
    def memory(cls, task: Dataset, settings: Settings) -> int:
        columns = bytes_needed(task.training_size, len(task.features), settings["max_length"])
        return int(2 * task.rows.x.nbytes + columns)

    @classmethod
    def starting_point(cls, text: str, frame: Frame, settings: Settings) -> Expression:
        """Without the intercept and slope of a stored formula, which linear scaling finds again."""
        formula = super().starting_point(text, frame, settings)
        formula = _without_scaling(formula) if settings["linear_scaling"] else formula
        if (length := sum(formula.occurrences()) + 1) > settings["max_length"]:
            raise ExpressionError(f"its length is {length:,}, which is more than max_length")
        return formula

    def _fitness(self, rows: Array) -> Fitness:
        sizes = self.settings["max_length"], self.settings["linear_scaling"]
        return new_fitness(self.train, rows, *sizes, applier(self.frame.functions), self.progress)

    @cached_property
    def loss_of_program(self) -> Closure:
        return Closure(loss_of_program, self.evaluator, LOSS)

    @cached_property
    def loss(self) -> Closure:
        return Closure(loss_of_genome, Decoder(self.decode, self.program, self.loss_of_program), LOSS)

    @property
    def refines(self) -> bool:
        return bool(self.settings.get("optimize_constants"))

    @cached_property
    def refine(self) -> Closure:
        if not self.refines:
            return super().refine
        rows = min(len(self.train.y), SAMPLE_ROWS)  # The split has shuffled them.
        own = self.genome, self.program, self.decode, self.loss_of_program, self.progress
        room = workspace(rows, len(self.genome.constants))
        return Closure(
            optimise_constants, Optimiser(*own, self._fitness(np.arange(rows)), self.shape.tree_size > 0, *room), LOSS
        )

    def elites(self) -> list[tuple[Array, Array, float]]:
        front = self.evaluator.front
        return [(front.genes[at], front.constants[at], float(front.loss[at])) for at in front_lengths(front)]

    @property
    def training_inputs(self) -> Array:
        return self.train.x

    def arrays(self) -> dict[str, Array]:
        return {f"front.{name}": array for name, array in self.evaluator.front.fields().items()}

    @classmethod
    def score_names(cls, task: Dataset) -> list[str]:
        return ["loss", "train_r2", "cases"]

    def scores_from_loss(self) -> dict[str, tuple[float, float]]:
        return {"loss": (self.evaluator.variance, 0.0), "train_r2": (-1.0, 1.0)}

    @classmethod
    def rows_of(cls, task: Dataset) -> int:
        return task.training_size

    @cached_property
    def _formula(self) -> details.Formula:
        return details.Formula(self.decode, self.program, self.evaluator.fitness, extremes_first(self.train.y))

    @cached_property
    def cases(self) -> Closure:
        return Closure(details.row_errors, self._formula, CASES)

    @cached_property
    def confirm(self) -> Closure:
        return Closure(details.is_robust, self._formula, CONFIRM)

    @cached_property
    def _reuse_rows(self) -> Array:
        noise = np.random.RandomState(self.seed).standard_normal((_REUSE_ROWS, self.frame.features))
        return np.concatenate([self.train.x, noise])

    @cached_property
    def twins(self) -> Closure:
        steps, columns = self.settings["max_length"], np.ascontiguousarray(self._reuse_rows.T)
        room = np.zeros((steps, details.BLOCK)), np.zeros((steps**2 // 2, 2), np.int64)
        state = details.Twins(self.decode, self.program, applier(self.frame.functions), columns, *room, self.progress)
        return Closure(details.count_twins, state, TWINS)

    @np.errstate(all="ignore")
    def measure(self, quantity: Quantity, genome: Genome) -> float:
        if quantity.measure is quantities.reuse:
            return scores.reuse(self.frame.expression(genome), self._reuse_rows)
        return super().measure(quantity, genome)

    @np.errstate(all="ignore")
    def front_entry(self, genome: Genome, scores: Mapping[str, float]) -> dict[str, Any] | None:
        found = self._entry_of(genome, int(quantities.length(genome)))
        error = self._error(found)
        return {**scores, **self._scores(found), "loss": error} if self._holds_up(found, error) else None

    def _found(self, length: int) -> _FrontEntry:
        front = self.evaluator.front
        return self._entry_of(load(copy_of(self.genome), front.genes[length], front.constants[length]), length)

    def _entry_of(self, genome: Genome, length: int) -> _FrontEntry:
        formula = self.frame.expression(genome)
        scales = self.settings["linear_scaling"]
        scaling = scores.linear_scaling(formula.values(self.train.x), self.train.y) if scales else None
        return _FrontEntry(length, formula, scaling, genome)

    def _error(self, found: _FrontEntry) -> float:
        return scores.squared_error(found.predict(self.train.x), self.train.y)

    def _is_exact(self, error: float) -> bool:
        return error <= 1.01 * EXACT * self.evaluator.variance  # NumPy may round otherwise than the search did.

    def _holds_up(self, found: _FrontEntry, error: float) -> bool:
        return error < np.inf and (self._is_exact(error) or not scores.has_undefined_part(found.formula, self.train.x))

    def _front(self) -> list[_FrontEntry]:
        """Each formula that NumPy finds better than all shorter ones; the training mean if no candidate was valid."""
        candidates = [(found, self._error(found)) for found in map(self._found, front_lengths(self.evaluator.front))]
        valid = [(found, error) for found, error in candidates if self._holds_up(found, error)]
        features = self.frame.features
        mean = _FrontEntry(2, Expression(features, (float(self.train.y.mean()),), (features,)), None, None)
        return [found for found, _ in pareto_front(valid, lambda pair: (pair[0].length, pair[1]))] or [mean]

    def _scores(self, found: _FrontEntry) -> dict[str, Any]:
        train_r2, test_r2 = (scores.r_squared(found.predict(rows.x), rows.y) for rows in (self.train, self.test))
        return {"length": found.length, "train_r2": train_r2, "test_r2": test_r2, "expression": found.text}

    @np.errstate(all="ignore")
    def solution(self, survivors: Sequence[Genome]) -> tuple[dict[str, Any], Genome | None]:
        front = self._front()
        best, error, entries = front[-1], self._error(front[-1]), [self._scores(found) for found in front]
        return {
            **entries[-1],
            "solved": self._is_exact(error) and bool(self.evaluator.front.loss[-1] <= EXACT),
            "loss": error,
            "reuse": scores.reuse(best.formula, self._reuse_rows),
            "features": self.task.features,
            "extra": {"front": entries, **self.plugin_functions()},
        }, best.genome

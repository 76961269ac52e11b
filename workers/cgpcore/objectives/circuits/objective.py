"""A truth table as an objective."""

import math
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from cgpcore.compiler.arrays import Array, record, scalars
from cgpcore.compiler.intrinsics import LANES
from cgpcore.compiler.structs import Closure
from cgpcore.expressions.notation import stored_text
from cgpcore.expressions.own_gates import gates_among
from cgpcore.graph.genome import Genome, Shape, active_positions, copy_of
from cgpcore.graph.packed import gene_count, load
from cgpcore.objectives.children import Children, ChildScorer
from cgpcore.objectives.circuits.cases import Cases, wrong_bits_by_row
from cgpcore.objectives.circuits.fitness import Evaluator, Fitness, circuit_loss
from cgpcore.objectives.circuits.lanes import four_at_once
from cgpcore.objectives.circuits.simulation import new_simulator, quads_of
from cgpcore.objectives.objective import CASES, LOSS, Frame, Objective, chosen
from cgpcore.runs.parts import Parts
from cgpcore.runs.search import UNLIMITED, Progress
from cgpcore.runs.settings import Setting, Settings
from cgpcore.tasks.truth_table import TruthTable

MINIMIZE = Setting("minimize", False, "Once the circuit is correct, spend the rest of the budget on fewer gates.")

_BEST = scalars("wrong", "solved_at", floats=("loss",))


def gates_setting(parts: Parts) -> Setting:
    return Setting("functions", ["and", "or", "nand", "nor"], "The gates.", words=tuple(gates_among(parts.functions)))


class CircuitObjective(Objective):
    family = TruthTable.family

    def __init__(
        self, task: TruthTable, settings: Settings, parts: Parts, shape: Shape, progress: Progress, seed: int
    ) -> None:
        super().__init__(task, settings, parts, shape, progress, seed)
        best, simulator = record(_BEST), new_simulator(self.genome, self.frame.functions)
        best["wrong"], best["loss"] = UNLIMITED, math.inf
        table = quads_of(task), len(task.inputs), task.bits
        self.fitness = Fitness(simulator, *table, settings.get("minimize", False), progress, best)
        self._best_genes = np.zeros(gene_count(self.genome), np.uint32)
        self._has_one_parent = False

    @classmethod
    def declared(cls, parts: Parts, trees: bool = False) -> list[Setting]:
        return [gates_setting(parts), MINIMIZE]

    @classmethod
    def frame_for(cls, task: TruthTable, settings: Settings, parts: Parts) -> Frame:
        return Frame(
            len(task.input_names),
            len(task.output_names),
            chosen(gates_among(parts.functions), settings),
            is_circuit=True,
        )

    @cached_property
    def loss(self) -> Closure:
        return Closure(circuit_loss, Evaluator(self.fitness, self.decode, self.program, self._best_genes, False), LOSS)

    @cached_property
    def loss_with_uses(self) -> Closure:
        return Closure(circuit_loss, self.loss.state.replace(trusts_uses=True), LOSS)

    @classmethod
    def rows_of(cls, task: TruthTable) -> int:
        return int(np.bitwise_count(np.bitwise_or.reduce(task.care, axis=1)).sum())

    @cached_property
    def cases(self) -> Closure:
        cared = np.unpackbits(np.bitwise_or.reduce(self.task.care, axis=1).view(np.uint8), bitorder="little")
        wrong = np.zeros((self.frame.outputs, LANES), np.uint64)
        return Closure(wrong_bits_by_row, Cases(self.fitness, np.flatnonzero(cared), wrong), CASES)

    def front_entry(self, genome: Genome, scores: Mapping[str, float]) -> dict[str, Any]:
        return {**scores, "expression": stored_text(self.frame.expression(genome), active_positions(genome))}

    def child_scorer(self, children: Children) -> ChildScorer:
        self._has_one_parent = True
        return (
            four_at_once(self.fitness, children) if self.fitness.simulator.two_input else super().child_scorer(children)
        )

    def elites(self) -> list[tuple[Array, Array, float]]:
        best = self.fitness.best
        return [(self._best_genes, self.genome.constants, float(best["loss"]))] if best["loss"] < math.inf else []

    @property
    def training_inputs(self) -> Array:
        return self.task.input_rows()

    def solution(self, survivors: Sequence[Genome]) -> tuple[dict[str, Any], Genome]:
        """The one parent of a (1+λ) strategy is as good as the best, and has drifted on from it."""
        best = self.fitness.best
        genome = survivors[0] if self._has_one_parent and survivors else load(copy_of(self.genome), self._best_genes)
        extra: dict[str, Any] = {"outputs": self.task.output_names}
        if best["wrong"] == 0 and (self.fitness.minimize or self.progress.pace["goes_on"]):
            extra["iterations_to_solve"] = int(best["solved_at"])
        return {
            "solved": bool(best["wrong"] == 0),
            "loss": float(self.progress.counts["loss"]),
            "features": self.task.input_names,
            "expression": stored_text(self.frame.expression(genome), active_positions(genome)),
            "extra": extra,
        }, genome

    def arrays(self) -> dict[str, Array]:
        return {"best": self.fitness.best.base, "best_genes": self._best_genes}

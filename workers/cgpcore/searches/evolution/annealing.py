"""Simulated annealing on a graph, in cycles that each start again from one of the objective's best solutions."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from cgpcore.compiler.arrays import Array, record, scalars
from cgpcore.compiler.jit import inline, kernel
from cgpcore.compiler.rng import below, exponential
from cgpcore.compiler.structs import Closure, Struct
from cgpcore.expressions.expression import Expression, ExpressionError
from cgpcore.graph.genome import Genome, Shape, copy_of
from cgpcore.graph.packed import gene_count, load, pack, packed, unpack
from cgpcore.graph.program import Program, decode
from cgpcore.graph.seeding import write_expression
from cgpcore.objectives.objective import INVALID, Frame, Objective
from cgpcore.runs.parts import Parts
from cgpcore.runs.search import Progress, has_effort, may_go_on, spend
from cgpcore.runs.settings import Setting, Settings
from cgpcore.searches.evolution.base import GraphSearch
from cgpcore.searches.evolution.options import START
from cgpcore.variation.edits import SPARE, Editor, edit, encode, encoder, new_editor

ANNEALING_SETTINGS = (
    Setting("temperature", 0.03, "The typical rise in log loss that is accepted as a cycle starts.", low=1e-6, high=10),
    Setting("cooling", 20.0, "What a cycle divides the temperature by.", low=1, high=10**6),
    Setting("cycle", 100_000, "The iterations from one start to the next.", low=100, high=10**12),
)

_STAGE = 500  # The iterations between two steps down in temperature, and between two fits of the constants.


class _Walk(Struct):
    genes: Array
    constants: Array
    current: Any
    """The graph that the walk is at: its packed genes, its constants, and its loss, hash and size."""
    editor: Editor
    program: Program
    decode: Closure
    encode: Closure
    loss_of_program: Closure
    limits_length: bool
    noisy: bool
    progress: Progress
    rng: Array


@inline
def _size(walk: _Walk) -> int:
    return walk.program.totals.length if walk.limits_length else walk.program.totals.nodes


@inline
def _move_to_program(walk: _Walk) -> None:
    walk.encode(walk.program)
    pack(walk.editor.genome, walk.genes, walk.constants)
    walk.current.hash, walk.current.size = walk.program.totals.hash, _size(walk)


@kernel
def _anneal(walk: _Walk, temperature: float, iterations: int) -> None:
    """Go on at one temperature, up to this count of iterations."""
    genome, used, current, counts = walk.editor.genome, walk.editor.used, walk.current, walk.progress.counts
    walk.decode(walk.program)
    _move_to_program(walk)
    while counts.iterations < iterations and has_effort(walk.progress):
        unpack(genome, walk.genes, walk.constants)
        if walk.noisy:
            walk.decode(walk.program)
            current.loss = walk.loss_of_program(np.inf)
        used.nodes_taken, used.constants_taken = used.nodes, used.constants
        for _ in range(1 + (below(walk.rng, 4) == 0)):
            edit(walk.editor, walk.rng)
        walk.decode(walk.program)
        fits = walk.limits_length or walk.program.totals.nodes + SPARE <= genome.nodes_end - genome.inputs
        if fits and (walk.program.totals.hash != current.hash or current.loss >= INVALID) and may_go_on(walk.progress):
            # Metropolis' rule on log loss + temperature × size, drawn first so that the evaluation can stop early.
            allowance = temperature * (exponential(walk.rng) - (_size(walk) - current.size))
            bound = min(current.loss * np.exp(allowance if current.loss >= 0 else -allowance), 0.5 * INVALID)
            loss = walk.loss_of_program(bound)
            if loss <= bound:
                current.loss = loss
                _move_to_program(walk)
        counts.iterations += 1
        spend(walk.progress, 300)


class Annealing(GraphSearch):
    spare_nodes = SPARE

    def __init__(self, objective: type[Objective], task: Any, settings: Settings, seed: int, parts: Parts) -> None:
        super().__init__(objective, task, settings, seed, parts)
        own, current = self.objective, record(scalars("hash", "size", floats=("loss",)))
        current["loss"], editor = INVALID, new_editor(self.genome, own.constant_range)
        self.walk = _Walk(
            genes=np.zeros(gene_count(self.genome), np.uint32),
            constants=np.zeros(len(self.genome.constants)),
            current=current,
            editor=editor,
            program=own.program,
            decode=own.decode,
            encode=encoder(editor, own.program),
            loss_of_program=own.loss_of_program,
            limits_length=own.limits_length,
            noisy=own.noisy,
            progress=self.progress,
            rng=self.rng,
        )

    @classmethod
    def shape(cls, settings: Settings, parts: Parts, frame: Frame) -> Shape:
        return Shape((settings.get("nodes") or settings["max_length"]) + SPARE)

    def _move_to(self, genes: Array, constants: Array, loss: float) -> None:
        self.walk.genes[:], self.walk.constants[:], self.walk.current["loss"] = genes, constants, loss

    def _loss_of_genome(self) -> float:
        self.objective.decode(self.objective.program)
        return float(self.objective.loss_of_program(np.inf))

    def start_from(self, expression: Expression) -> float:
        """Evaluate this graph, and go on from it. Raises `ExpressionError` if the genome cannot hold it."""
        if len(expression.operations()) + SPARE > self.genome.nodes_end - self.genome.inputs:
            raise ExpressionError("it has more nodes than the genome")
        write_expression(self.genome, expression, self.objective.frame.functions)
        self._move_to(packed(self.genome), self.genome.constants, loss := self._loss_of_genome())
        return loss

    def work(self) -> None:
        settings, walk, done = self.settings, self.walk, int(self.counts["iterations"])
        if self.counts["evaluations"] == 0 and (text := self.settings[START.name]) != START.default:
            self.start_from(self.objective.starting_point(text, self.objective.frame, settings))
            return
        cycle, stage = settings["cycle"], done % settings["cycle"] // _STAGE * _STAGE
        stage_ends = done - done % cycle + min(stage + _STAGE, cycle)
        load(self.genome, walk.genes, walk.constants)
        _anneal(walk, settings["temperature"] * settings["cooling"] ** -(stage / cycle), stage_ends)
        if self.counts["iterations"] < stage_ends:
            return
        if stage_ends % cycle == 0 and (elites := self.objective.elites()):
            self._move_to(*elites[below(self.rng, len(elites))])
        if self.objective.refines:
            load(self.genome, walk.genes, walk.constants)
            walk.current["loss"] = self.objective.refine(walk.current["loss"])
            walk.constants[:] = self.genome.constants

    def survivors(self) -> Sequence[Genome]:
        return [load(copy_of(self.genome), self.walk.genes, self.walk.constants)]

    def columns(self, genome: Genome) -> dict[str, Any]:
        """An edit leaves its new nodes after those that read them, so the genes are put in order."""
        blank = self.objective.frame.genome(self.objective.shape)
        decode(genome, self.objective.program)
        encode(new_editor(blank, (0.0, 0.0)), self.objective.program)
        return super().columns(load(blank, packed(blank)))

    def own_arrays(self) -> dict[str, Array]:
        return {"genes": self.walk.genes, "constants": self.walk.constants, "current": self.walk.current.base}

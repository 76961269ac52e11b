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
from cgpcore.runs.search import WORST, Progress, has_effort, may_go_on, spend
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


class _Chain(Struct):
    genes: Array
    constants: Array
    current: Any
    """The graph that the Markov chain is at: its packed genes, its constants, and its loss, hash and size."""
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
def _size(chain: _Chain) -> int:
    return chain.program.totals.length if chain.limits_length else chain.program.totals.nodes


@inline
def _move_to_program(chain: _Chain) -> None:
    chain.encode(chain.program)
    pack(chain.editor.genome, chain.genes, chain.constants)
    chain.current.hash, chain.current.size = chain.program.totals.hash, _size(chain)


@kernel
def _anneal(chain: _Chain, temperature: float, iterations: int) -> None:
    """Go on at one temperature, up to this count of iterations."""
    genome, used, current, counts = chain.editor.genome, chain.editor.used, chain.current, chain.progress.counts
    chain.decode(chain.program)
    _move_to_program(chain)
    while counts.iterations < iterations and has_effort(chain.progress):
        unpack(genome, chain.genes, chain.constants)
        if chain.noisy:
            chain.decode(chain.program)
            current.loss = chain.loss_of_program(np.inf)
        used.nodes_taken, used.constants_taken = used.nodes, used.constants
        for _ in range(1 + (below(chain.rng, 4) == 0)):
            edit(chain.editor, chain.rng)
        chain.decode(chain.program)
        fits = chain.limits_length or chain.program.totals.nodes + SPARE <= genome.nodes_end - genome.inputs
        if (
            fits
            and (chain.program.totals.hash != current.hash or current.loss >= INVALID)
            and may_go_on(chain.progress)
        ):
            # Metropolis' rule on log loss + temperature × size, drawn first so that the evaluation can stop early.
            allowance = temperature * (exponential(chain.rng) - (_size(chain) - current.size))
            bound = min(current.loss * np.exp(allowance if current.loss >= 0 else -allowance), 0.5 * INVALID)
            if current.loss >= INVALID and not chain.limits_length:  # The same rule on log violation.
                bound = min(current.loss + INVALID * allowance, WORST - INVALID)
            loss = chain.loss_of_program(bound)
            if loss <= bound:
                current.loss = loss
                _move_to_program(chain)
        counts.iterations += 1
        spend(chain.progress, 300)


class Annealing(GraphSearch):
    spare_nodes = SPARE

    def __init__(self, objective: type[Objective], task: Any, settings: Settings, seed: int, parts: Parts) -> None:
        super().__init__(objective, task, settings, seed, parts)
        own, current = self.objective, record(scalars("hash", "size", floats=("loss",)))
        current["loss"], editor = WORST, new_editor(self.genome, own.constant_range)
        self.chain = _Chain(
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
        self.chain.genes[:], self.chain.constants[:], self.chain.current["loss"] = genes, constants, loss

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
        settings, chain, done = self.settings, self.chain, int(self.counts["iterations"])
        if self.counts["evaluations"] == 0 and (text := self.settings[START.name]) != START.default:
            self.start_from(self.objective.starting_point(text, self.objective.frame, settings))
            return
        cycle, stage = settings["cycle"], done % settings["cycle"] // _STAGE * _STAGE
        stage_ends = done - done % cycle + min(stage + _STAGE, cycle)
        load(self.genome, chain.genes, chain.constants)
        _anneal(chain, settings["temperature"] * settings["cooling"] ** -(stage / cycle), stage_ends)
        if self.counts["iterations"] < stage_ends:
            return
        if stage_ends % cycle == 0 and (elites := self.objective.elites()):
            self._move_to(*elites[below(self.rng, len(elites))])
        if self.objective.refines:
            load(self.genome, chain.genes, chain.constants)
            chain.current["loss"] = self.objective.refine(chain.current["loss"])
            chain.constants[:] = self.genome.constants

    def survivors(self) -> Sequence[Genome]:
        return [load(copy_of(self.genome), self.chain.genes, self.chain.constants)]

    def columns(self, genome: Genome) -> dict[str, Any]:
        """An edit leaves its new nodes after those that read them, so the genes are put in order."""
        blank = self.objective.frame.genome(self.objective.shape)
        decode(genome, self.objective.program)
        encode(new_editor(blank, (0.0, 0.0)), self.objective.program)
        return super().columns(load(blank, packed(blank)))

    def own_arrays(self) -> dict[str, Array]:
        return {"genes": self.chain.genes, "constants": self.chain.constants, "current": self.chain.current.base}

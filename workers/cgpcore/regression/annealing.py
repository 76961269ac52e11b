"""Simulated annealing on a formula's graph, in cycles that each start again from a formula of the front."""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from cgpcore.arrays import Array, record, scalars
from cgpcore.jit import driver, inner
from cgpcore.regression.constants import optimise_constants
from cgpcore.regression.edits import SPARE, edit, encode
from cgpcore.regression.evaluator import Evaluator, evaluate, front_lengths, work_done
from cgpcore.regression.fitness import PENALTY
from cgpcore.regression.functions import APPLY
from cgpcore.regression.individuals import Individuals, copy_individual, empty_individuals
from cgpcore.regression.layout import decode
from cgpcore.regression.program import hash_of, length_of
from cgpcore.regression.search import FormulaSearch
from cgpcore.rng import below, exponential
from cgpcore.search import Progress, may_go_on
from cgpcore.settings import Setting, Settings
from cgpcore.tasks import Dataset

if TYPE_CHECKING:
    from cgpcore.catalogue import Catalogue

ANNEALING_SETTINGS = (
    Setting("temperature", 0.03, "The typical rise in log loss that is accepted as a cycle starts.", low=1e-6, high=10),
    Setting("cooling", 20.0, "What a cycle divides the temperature by.", low=1, high=10**6),
    Setting("cycle", 100_000, "The iterations from one start to the next.", low=100, high=10**12),
)

_STAGE = 500  # The iterations between two steps down in temperature, and between two fits of the constants.

_STATUS = scalars("nodes", "constants", "nodes_taken", "constants_taken", "individual")


class Walk(NamedTuple):
    current: Individuals
    trial: Individuals
    status: Any
    temperature: float
    cooling: float
    cycle: int


@inner
def _adopt_program(evaluator: Evaluator, walk: Walk, loss: float) -> tuple[np.uint64, int]:
    encode(evaluator.layout, evaluator.program, walk.current.genes[0], walk.current.constants[0], walk.status)
    walk.current.loss[0] = loss
    return hash_of(evaluator.program), length_of(evaluator.program)


@driver(APPLY)
def _anneal(apply: Any, evaluator: Evaluator, walk: Walk, progress: Progress, rng: Array, effort: int) -> None:
    """Returns early at the end of each stage."""
    layout, program, counts, status = evaluator.layout, evaluator.program, progress.counts, walk.status
    genes, constants, until = walk.trial.genes[0], walk.trial.constants[0], work_done(evaluator) + effort
    decode(layout, walk.current.genes[0], walk.current.constants[0], program)
    expression, length = _adopt_program(evaluator, walk, walk.current.loss[0])
    temperature = walk.temperature * walk.cooling ** -(counts.iterations % walk.cycle // _STAGE * _STAGE / walk.cycle)
    while work_done(evaluator) < until and may_go_on(progress):
        copy_individual(walk.current, 0, walk.trial, 0)
        status.nodes_taken, status.constants_taken = status.nodes, status.constants
        for _ in range(1 + (below(rng, 4) == 0)):
            edit(layout, genes, constants, status, rng)
        decode(layout, genes, constants, program)
        if hash_of(program) != expression or walk.current.loss[0] >= PENALTY:
            # Metropolis' rule on log loss + temperature × length, drawn first so that the evaluation can stop early.
            allowance = exponential(rng) - (length_of(program) - length)
            threshold = min(walk.current.loss[0] * np.exp(temperature * allowance), 0.5 * PENALTY)
            loss = evaluate(apply, evaluator, genes, constants, threshold, progress)
            if loss <= threshold:
                expression, length = _adopt_program(evaluator, walk, loss)
        counts.iterations += 1
        until -= 300
        if counts.iterations % walk.cycle % _STAGE == 0:
            return


class Annealing(FormulaSearch):
    def __init__(self, task: Dataset, settings: Settings, seed: int, catalogue: "Catalogue") -> None:
        nodes = settings["max_length"] + SPARE
        super().__init__(task, settings, seed, catalogue, (1, nodes, nodes))
        current, trial = (empty_individuals(self.layout, 1) for _ in range(2))
        current.loss[0] = PENALTY
        self.walk = Walk(
            current, trial, record(_STATUS), settings["temperature"], settings["cooling"], settings["cycle"]
        )

    def advance(self, effort: int) -> None:
        walk = self.walk
        _anneal(self.apply, self.evaluator, walk, self.progress, self.rng, effort)
        in_cycle = self.counts["iterations"] % walk.cycle
        if in_cycle == 0:
            self._start_again()
        if self.optimiser and in_cycle % _STAGE == 0:
            walk.status["individual"], always = 0, np.array([np.inf])
            optimise_constants(
                self.apply, self.evaluator, self.optimiser, walk.current, always, walk.status, self.progress, 1
            )

    def _start_again(self) -> None:
        front, current = self.evaluator.front, self.walk.current
        if lengths := front_lengths(front):
            length = lengths[below(self.rng, len(lengths))]
            current.genes[0], current.constants[0], current.loss[0] = (
                front.genes[length],
                front.constants[length],
                front.loss[length],
            )

    def individual_of_length(self, length: int) -> tuple[Array, Array]:
        """An edit leaves its new nodes after those that read them, so the genes are put in order."""
        trial, program = self.walk.trial, self.evaluator.program
        decode(self.layout, *super().individual_of_length(length), program)
        trial.constants[:] = 0
        encode(self.layout, program, trial.genes[0], trial.constants[0], self.walk.status)
        return trial.genes[0].astype(np.uint32), trial.constants[0]

    def arrays(self) -> dict[str, Array]:
        return super().arrays() | self.walk.current._asdict()

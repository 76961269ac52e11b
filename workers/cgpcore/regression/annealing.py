"""Simulated annealing on a formula's graph, in cycles that each start again from a formula of the front."""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from cgpcore.arrays import Array, record, scalars
from cgpcore.jit import driver, inner
from cgpcore.regression.constants import optimise_constants
from cgpcore.regression.edits import SPARE, edit, encode
from cgpcore.regression.evaluator import Evaluator, evaluate, work_done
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
    Setting("cycle", 100_000, "The iterations from one start to the next.", low=100, high=10**12),
    Setting("cool", 20.0, low=1, high=1000),
    Setting("pars", 1.0, low=0, high=1000),
    Setting("every", 500, low=1, high=100000),
    Setting("fresh", 0, low=0, high=100000),
)

_STATUS = scalars("nodes", "constants", "nodes_taken", "constants_taken", "individual")


class Walk(NamedTuple):
    current: Individuals
    trial: Individuals
    status: Any
    temperature: float
    cycle: int
    cool: float
    pars: float
    every: int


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
    temperature = walk.temperature * walk.cool ** -(counts.iterations // walk.every * walk.every % walk.cycle / walk.cycle)
    while work_done(evaluator) < until and may_go_on(progress):
        copy_individual(walk.current, 0, walk.trial, 0)
        status.nodes_taken, status.constants_taken = status.nodes, status.constants
        for _ in range(1 + (below(rng, 4) == 0)):
            edit(layout, genes, constants, status, rng)
        decode(layout, genes, constants, program)
        if length_of(program) < evaluator.front.loss.size and (hash_of(program) != expression or counts.evaluations == 0):
            allowance = exponential(rng) - walk.pars * (length_of(program) - length)
            threshold = min(walk.current.loss[0] * np.exp(temperature * allowance), 0.5 * PENALTY)
            loss = evaluate(apply, evaluator, genes, constants, threshold, progress)
            if loss <= threshold:
                expression, length = _adopt_program(evaluator, walk, loss)
        counts.iterations += 1
        until -= 300
        if counts.iterations % walk.every == 0:
            return


class Annealing(FormulaSearch):
    def __init__(self, task: Dataset, settings: Settings, seed: int, catalogue: "Catalogue") -> None:
        nodes = settings["max_length"] + SPARE
        super().__init__(task, settings, seed, catalogue, (1, nodes, nodes))
        current, trial = (empty_individuals(self.layout, 1) for _ in range(2))
        current.loss[0] = PENALTY
        s = settings
        self.walk = Walk(current, trial, record(_STATUS), s["temperature"], s["cycle"], s["cool"], s["pars"], s["every"])

    def advance(self, effort: int) -> None:
        walk, front = self.walk, self.evaluator.front
        _anneal(self.apply, self.evaluator, walk, self.progress, self.rng, effort)
        iterations = self.counts["iterations"]
        if iterations % walk.cycle == 0:
            lengths = np.flatnonzero(np.diff(front.loss, prepend=PENALTY) < 0)
            length = lengths[0 if self.settings["fresh"] and below(self.rng, self.settings["fresh"]) == 0 else below(self.rng, len(lengths))]
            walk.current.genes[0], walk.current.constants[0] = front.genes[length], front.constants[length]
            walk.current.loss[0] = front.loss[length]
        if self.optimiser and iterations % walk.every == 0:
            walk.status["individual"] = 0
            optimise_constants(self.apply, self.evaluator, self.optimiser, walk.current, np.array([np.inf]), walk.status, self.progress, 1)

    def arrays(self) -> dict[str, Array]:
        return super().arrays() | self.walk.current._asdict()

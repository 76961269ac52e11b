"""A generation of CGP-Classic: one elite, tournaments, and mutation until the expression changes."""

from typing import Any

import numpy as np

from cgpcore.arrays import Array
from cgpcore.jit import driver, inner
from cgpcore.regression.evaluator import Evaluator, evaluate, work_done
from cgpcore.regression.functions import APPLY
from cgpcore.regression.individuals import Individuals, copy_individual
from cgpcore.regression.layout import decode, gene_count, mark_active, random_gene
from cgpcore.regression.population import Population
from cgpcore.regression.program import hash_of
from cgpcore.regression.search import FormulaSearch
from cgpcore.rng import below
from cgpcore.search import Progress, may_go_on


@inner
def _tournament(loss: Array, size: int, rng: Array) -> int:
    winner = below(rng, loss.size)
    for _ in range(size - 1):
        rival = below(rng, loss.size)
        winner = rival if loss[rival] < loss[winner] else winner
    return winner


@inner
def _mutate_until_changed(evaluator: Evaluator, genes: Array, constants: Array, active: Array, rng: Array) -> None:
    """Leaves the child decoded."""
    layout, program = evaluator.layout, evaluator.program
    decode(layout, genes, constants, program)
    original = hash_of(program)
    while hash_of(program) == original:
        mark_active(layout, genes, program, active)
        while True:
            gene = min(below(rng, 3 * layout.nodes + 3), layout.output)  # The output is as likely as a node.
            old, genes[gene] = genes[gene], random_gene(layout, gene, rng)
            if active[gene] and genes[gene] != old:
                break
        decode(layout, genes, constants, program)


@driver(APPLY)
def _breed(
    apply: Any,
    evaluator: Evaluator,
    parents: Individuals,
    children: Individuals,
    at: Any,
    tournament: int,
    active: Array,
    progress: Progress,
    rng: Array,
    effort: int,
) -> None:
    until = work_done(evaluator) + effort
    while at.individual < len(children.loss) and work_done(evaluator) < until and may_go_on(progress):
        i = at.individual
        copy_individual(parents, _tournament(parents.loss, tournament, rng), children, i)
        genes, constants = children.genes[i], children.constants[i]
        _mutate_until_changed(evaluator, genes, constants, active, rng)
        children.loss[i] = evaluate(apply, evaluator, genes, constants, np.inf, progress)
        at.individual += 1
        until -= 5 * genes.size + 10 * tournament


class ClassicPopulation(Population):
    def __init__(self, search: FormulaSearch, size: int) -> None:
        super().__init__(search, size)
        self._active = np.zeros(gene_count(search.layout) + search.layout.constants, np.uint8)

    def breed(self, effort: int) -> None:
        search, at = self.search, self.at
        if at.individual == 0:
            elite = self.parents.loss.argmin()
            for parents, children in zip(self.parents, self.children, strict=True):
                children[0] = parents[elite]
            at.individual = 1
        tournament = search.settings["tournament"]
        _breed(
            search.apply,
            search.evaluator,
            self.parents,
            self.children,
            at,
            tournament,
            self._active,
            search.progress,
            search.rng,
            effort,
        )

    def optimised_unless_at(self) -> Array:
        """Only a child that beats the elite is worth it: most are worse than their parents."""
        return np.full(self.size, self.children.loss[0])

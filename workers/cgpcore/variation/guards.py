"""Users' operators, wrapped so that one that breaks the genome's rules raises an error and harms nothing."""

from typing import Any

import numpy as np

from cgpcore.arrays import Array
from cgpcore.jit import compiled, small
from cgpcore.variation.genome import Genome, choices

_guard = compiled(no_cfunc_wrapper=False, _nrt=True)


class RuleError(ValueError):
    """A plug-in broke the genome's rules."""


@small
def _same(a: Array, b: Array) -> bool:
    differences = 0
    for i in range(a.size):
        differences |= a[i] ^ b[i]
    return differences == 0


@compiled(_nrt=True)
def _copy(genome: Genome) -> Genome:
    genes, uses, arity = genome.genes.copy(), genome.uses.copy(), genome.arity.copy()
    return Genome(
        genes, uses, arity, genome.inputs, genome.nodes_end, genome.any_direction, genome.times, genome.scratch
    )


def guarded_mutation(name: str, function: Any, layout: np.dtype[Any]) -> Any:
    """The user's function mutates a copy as it likes; the differences are checked and become the changes."""
    fixed = f"the mutation {name!r} changed an input, or a gene of an output other than its source (field 1)"
    invalid = f"the mutation {name!r} gave a gene an invalid value; each must be below choices(genome, slot, field)"

    @_guard
    def mutate(genome: Genome, rng: Array, parameters: Array, changes: Array) -> int:
        child, genes, count = _copy(genome), genome.genes, 0
        function(child, rng, parameters.view(layout)[0])
        old, new = genes.reshape(genes.size), child.genes.reshape(genes.size)
        for start in range(0, genes.size, 64):  # Most stretches are unchanged, and are compared as vectors.
            if _same(old[start : start + 64], new[start : start + 64]):
                continue
            for gene in range(start, min(start + 64, genes.size)):
                if old[gene] != new[gene]:
                    slot, field = divmod(gene, 3)
                    if slot < genome.inputs or (slot >= genome.nodes_end and field != 1):
                        raise RuleError(fixed)
                    if new[gene] >= choices(genome, slot, field):
                        raise RuleError(invalid)
                    changes[count, 0], changes[count, 1], changes[count, 2] = slot, field, old[gene]
                    old[gene], count = new[gene], count + 1
        return count

    return mutate


def guarded_reorder(name: str, function: Any, layout: np.dtype[Any]) -> Any:
    not_a_permutation = (
        f"the reorder operator {name!r} must give each node a node's slot of its own, and move nothing else"
    )
    forward = f"the reorder operator {name!r} put an active node before one of its sources"

    @_guard
    def reorder(genome: Genome, rng: Array, parameters: Array, place: Array, work: Array) -> bool:
        for slot in range(place.size):
            place[slot] = slot
        function(_copy(genome), rng, parameters.view(layout)[0], place)
        work[:] = 0
        for slot in range(place.size):
            is_node = genome.inputs <= slot < genome.nodes_end
            if place[slot] >= place.size or work[place[slot]] or not (is_node or place[slot] == slot):
                raise RuleError(not_a_permutation)
            work[place[slot]] = 1
            if is_node and genome.uses[slot]:
                for field in range(1, 1 + genome.arity[genome.genes[slot, 0]]):
                    if place[genome.genes[slot, field]] >= place[slot]:
                        raise RuleError(forward)
        return True

    return reorder

"""Users' operators, wrapped so that one that breaks the genome's rules raises an error and harms nothing."""

from typing import Any

import numpy as np

from cgpcore.compiler.arrays import Array
from cgpcore.compiler.intrinsics import flat
from cgpcore.compiler.jit import compiled, inline
from cgpcore.graph.changes import list_constant
from cgpcore.graph.genome import Genome

_guard = compiled(_nrt=True)


class RuleError(ValueError):
    """A plug-in broke a rule."""


@inline
def _same(a: Array, b: Array) -> bool:
    differences = 0
    for i in range(a.size):
        differences |= a[i] ^ b[i]
    return differences == 0


@compiled(_nrt=True, no_cpython_wrapper=True)
def _saved(genome: Genome) -> tuple[Array, Array, Array, Array]:
    return flat(genome.genes).copy(), genome.uses.copy(), genome.arity.copy(), genome.constants.copy()


@inline
def _write(source: Array, target: Array) -> None:
    for i in range(source.size):
        target[i] = source[i]


@inline
def _restore_all_but_genes(genome: Genome, saved: tuple[Array, ...]) -> None:
    _write(saved[1], genome.uses)
    _write(saved[2], genome.arity)


def _checked_changes(culprit: str) -> Any:
    """A function that checks each gene that differs from `old`, lists it as a change and counts them."""
    fixed = f"{culprit} changed an input, or a gene of an output other than its source (field 1)"
    invalid = f"{culprit} gave a gene an invalid value; each must be below choices(genome, slot, field)"
    too_far = f"{culprit} made a link that is longer than levels_back"

    @compiled(no_cpython_wrapper=True)
    def checked_changes(genome: Genome, old: Array, changes: Array) -> int:
        new, count = flat(genome.genes), 0
        for start in range(0, old.size, 64):  # Most stretches are unchanged, and are compared as vectors.
            if _same(old[start : start + 64], new[start : start + 64]):
                continue
            for gene in range(start, min(start + 64, old.size)):
                if old[gene] != new[gene]:
                    slot, field = divmod(gene, genome.genes.shape[1])
                    if slot < genome.inputs or (slot >= genome.nodes_end and field != 1):
                        raise RuleError(fixed)
                    if new[gene] >= (genome.reach[slot, 1] if field else genome.arity.size):
                        raise RuleError(invalid)
                    if field and genome.inputs <= new[gene] < genome.reach[slot, 0]:
                        raise RuleError(too_far)
                    changes[count, 0], changes[count, 1], changes[count, 2] = slot, field, old[gene]
                    count += 1
        return count

    return checked_changes


def _changed_constants(culprit: str) -> Any:
    """The same for constants and weights, which are listed from `count` on."""
    not_finite = f"{culprit} made a constant or a weight NaN or infinite"

    @compiled(no_cpython_wrapper=True)
    def changed_constants(genome: Genome, old: Array, changes: Array, count: int) -> int:
        for constant in range(old.size):
            if not abs(genome.constants[constant]) < np.inf:
                raise RuleError(not_finite)
            if genome.constants[constant] != old[constant]:
                list_constant(changes, count, constant, old[constant])
                count += 1
        return count

    return changed_constants


def guarded_mutation(name: str, function: Any, layout: np.dtype[Any]) -> Any:
    """The user's function mutates as it likes; the differences are checked and become the changes."""
    checked_changes = _checked_changes(f"the mutation {name!r}")
    changed_constants = _changed_constants(f"the mutation {name!r}")

    @_guard
    def mutate(genome: Genome, rng: Array, parameters: Array, changes: Array) -> int:
        saved = _saved(genome)
        function(genome, rng, parameters.view(layout)[0])
        _restore_all_but_genes(genome, saved)
        return changed_constants(genome, saved[3], changes, checked_changes(genome, saved[0], changes))

    return mutate


def guarded_crossover(name: str, function: Any, layout: np.dtype[Any]) -> Any:
    checked_changes = _checked_changes(f"the crossover {name!r}")
    changed_constants = _changed_constants(f"the crossover {name!r}")

    @_guard
    def cross(genome: Genome, other: Genome, rng: Array, parameters: Array) -> None:
        saved = _saved(genome)
        function(genome, other, rng, parameters.view(layout)[0])
        _restore_all_but_genes(genome, saved)
        changes = np.empty((genome.genes.size + genome.constants.size, 3), np.uint32)
        changed_constants(genome, saved[3], changes, checked_changes(genome, saved[0], changes))

    return cross


def guarded_reorder(name: str, function: Any, layout: np.dtype[Any]) -> Any:
    not_a_permutation = (
        f"the reorder operator {name!r} must give each node a node's slot of its own, and move nothing else"
    )
    forward = f"the reorder operator {name!r} put an active node before one of its sources"

    @_guard
    def reorder(genome: Genome, rng: Array, parameters: Array, place: Array, work: Array) -> bool:
        for slot in range(place.size):
            place[slot], work[slot] = slot, 0
        saved = _saved(genome)
        function(genome, rng, parameters.view(layout)[0], place)
        _restore_all_but_genes(genome, saved)
        _write(saved[0], flat(genome.genes))
        _write(saved[3], genome.constants)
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

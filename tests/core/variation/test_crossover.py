from collections import Counter

import numpy as np
import pytest

from cgpcore.catalogue import BUILT_IN
from cgpcore.compiler.rng import generator
from cgpcore.graph.genome import Shape, copy_of, count_uses, draw_genes, empty_genome
from cgpcore.graph.packed import packed


def crossings(name, count=300, nodes=20, **settings):
    """Pairs of parents, each with a child."""
    rng, crossover = generator(0), BUILT_IN.crossovers[name]
    for _ in range(count):
        first, second = parents = [empty_genome(3, 2, [2] * 50, Shape(nodes)) for _ in range(2)]
        for parent in parents:
            draw_genes(parent, rng)
            count_uses(parent)
        crossover.function(child := copy_of(first), second, rng, crossover.parameters(settings))
        count_uses(child)
        assert (child.genes[3:, 1:] < child.reach[3:, 1:]).all()
        yield first, second, child


def active(genome):
    return (3 + np.flatnonzero(genome.uses[3 : genome.nodes_end])).tolist()


def test_one_point_crossover_cuts_anywhere_between_two_genes():
    seen = set()
    for genomes in crossings("one-point", 500, nodes=2):
        first, second, child = map(packed, genomes)
        cuts = [cut for cut in range(1, 8) if (child == np.append(first[:cut], second[cut:])).all()]
        assert cuts
        seen |= set(cuts) if len(cuts) == 1 else set()
    assert seen == set(range(1, 8))


def test_uniform_crossover_takes_each_gene_from_either_parent():
    first, second, child = np.transpose([list(map(packed, each)) for each in crossings("uniform")], (1, 0, 2))
    assert ((child == first) | (child == second)).all()
    assert ((child == second) & (first != second)).sum(axis=0) / (first != second).sum(axis=0) == pytest.approx(
        0.5, abs=0.13
    )


def is_subgraph_child(front, back, cut, child):
    """By the steps of Kalkreuth, Rudolph and Droschinsky (2017)."""
    behind = [node for node in active(back) if node > cut]
    kept = {0, 1, 2, *(node for node in active(front) if node <= cut), *behind}
    expected = np.concatenate([front.genes[: cut + 1], back.genes[cut + 1 :]])
    if behind:
        expected[behind[0], 1] = cut
    for slot, field in [*((node, field) for node in behind for field in (1, 2)), (-2, 1), (-1, 1)]:
        if expected[slot, field] not in kept and child.genes[slot, field] in kept:
            expected[slot, field] = child.genes[slot, field]
    return (expected == child.genes).all() and set(active(child)) <= kept


def test_subgraph_crossover_joins_two_active_subgraphs_and_wakes_no_inactive_node():
    for first, second, child in crossings("subgraph"):
        if active(first) and active(second):
            orders = (first, second), (second, first)
            assert any(is_subgraph_child(a, b, cut, child) for a, b in orders for cut in active(a))
        else:
            assert (child.genes == first.genes).all()


def test_block_crossover_moves_the_functions_of_a_few_active_nodes():
    sizes = Counter()
    for first, second, child in crossings("block", block_size=3):
        changed = np.flatnonzero(child.genes[:, 0] != first.genes[:, 0])
        assert (child.genes[:, 1:] == first.genes[:, 1:]).all()
        assert set(changed) <= set(active(first))
        assert Counter(child.genes[changed, 0].tolist()) <= Counter(second.genes[active(second), 0].tolist())
        sizes[len(changed)] += 1
    assert max(sizes) == sizes.most_common(1)[0][0] == 3

import numpy as np
import pytest
from scipy.cluster.hierarchy import linkage, to_tree
from scipy.spatial.distance import squareform

import naive
from cgpcore.compiler.rng import generator
from cgpcore.searches.evolution.linkage import learn_tree, measure_entropies, new_frequencies, new_subsets, similarity
from searches import dataset, start


def encoding_of(features, kind, **settings):
    return start(dataset(np.eye(8, features), np.arange(8.0)), kind, functions=["add"], **settings).search.encoding


def entropies(encoding, genes, constants):
    frequencies, done = new_frequencies(encoding, genes.shape[1], len(genes)), 0
    while (done := measure_entropies(encoding, genes.astype(np.uint16), constants, frequencies, done, 1000)) >= 0:
        pass
    return frequencies.entropy


def family(similar, seed=0):
    subsets = new_subsets(len(similar), 0)
    learn_tree(similar.copy(), generator(seed), subsets)
    return {
        frozenset(subsets.genes[start:stop].tolist()) for start, stop in zip(subsets.starts, subsets.stops, strict=True)
    }


def test_nmi_agrees_with_the_naive_version():
    rng, encoding = np.random.default_rng(0), encoding_of(50, "cgp-gomea")
    initial = rng.integers(0, [1, 2, 3, 5, 50, 50, 9], (60, 7))
    population = initial[rng.integers(0, 15, 60)]
    population[:, -1] = 4
    ours = similarity(*(entropies(encoding, genes, np.zeros((60, 0))) for genes in (population, initial)))
    for i, j in zip(*np.triu_indices(7, 1), strict=True):
        assert ours[i, j] == ours[j, i] == pytest.approx(naive.similarity(population, initial, i, j), abs=1e-8)


def test_a_trees_constants_count_by_their_bin():
    encoding = encoding_of(2, "gp-gomea", height=1, constants=True, constant_range=[0, 100])
    constants = np.array([[0.1, 0.1, 0.5], [0.9, 1.1, 0.5], [0.2, 2.1, 99.5], [0.3, 3.1, 100.0]])
    assert entropies(encoding, np.full((4, 3), 3), constants).diagonal() == pytest.approx(np.log([1, 4, 2]), abs=1e-8)


@pytest.mark.parametrize("genes", [2, 3, 10, 60])
def test_upgma_agrees_with_scipy_and_drops_the_root(genes):
    distances = np.random.default_rng(genes).random(genes * (genes - 1) // 2)
    _, clusters = to_tree(linkage(distances, "average"), rd=True)
    assert family(1 - squareform(distances)) == {frozenset(cluster.pre_order()) for cluster in clusters[:-1]}


def test_ties_give_a_random_tree_and_not_a_chain():
    first, second = (family(np.zeros((100, 100)), seed) for seed in (0, 1))
    assert first != second
    assert sum(map(len, first)) < 1200  # A chain has over 5,000.

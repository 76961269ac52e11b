import numba
import numpy as np
import pytest

from cgpcore.compiler.rng import generator
from cgpcore.searches.evolution.individuals import mark_active
from cgpcore.searches.evolution.linkage import learn_tree
from cgpcore.searches.evolution.mixing import donate, subset_at, take_back
from searches import dataset, next_generation, start


@numba.njit(_nrt=False)
def try_subset(encoding, mixer, step, genes, given, constants, mixed):
    mark_active(encoding, genes, mixer.active)
    subset = subset_at(mixer, step)
    touched = donate(mixer, subset, genes, constants, given, constants, False)
    for gene in range(genes.size):
        mixed[gene] = genes[gene]
    take_back(mixer, subset, genes, constants, False)
    return touched


def active_genes(genes, features, constants, arity):
    def behind(gene):
        source = int(genes[gene])
        first = 3 * (source - features - constants)
        if first < 0:
            return {gene} | ({len(genes) + source - features} if source >= features else set())
        return {gene, first}.union(*(behind(first + 1 + link) for link in range(arity[genes[first]])))

    return behind(len(genes) - 1)


@pytest.mark.parametrize(("rows", "columns", "constants"), [(1, 2, False), (8, 8, False), (5, 9, True)])
def test_small_and_large_subsets_are_donated_and_taken_back_gene_for_gene(rows, columns, constants):
    rng = np.random.default_rng(rows)
    settings = {"rows": rows, "columns": columns, "constants": constants, "functions": ["add", "sin", "mul"]}
    search = start(dataset(rng.random((30, 3)), rng.random(30)), "cgp-gomea", population=20, **settings).search
    population = next_generation(search)
    mixer, parents, subsets = population.mixer, population.children, population.mixer.subsets
    learn_tree(rng.random((search.encoding.genes,) * 2), generator(0), subsets)
    for step, number in enumerate(mixer.order):
        subset = subsets.genes[subsets.starts[number] : subsets.stops[number]]
        if subset[0] >= search.encoding.genes:
            continue
        own, given = parents.genes[rng.integers(20, size=2)]
        genes, mixed, expected = own.copy(), own.copy(), own.copy()
        expected[subset] = given[subset]
        touched = try_subset(search.encoding, mixer, step, genes, given, parents.constants[0], mixed)
        active = active_genes(own, 3, parents.constants.shape[1], search.genome.arity)
        assert set(np.flatnonzero(mixer.active)) == active
        assert touched == bool(active & set(np.flatnonzero(expected != own)))
        assert (mixed == expected).all()
        assert (genes == own).all()

import numba
import numpy as np
import pytest

from cgpcore.graph.genome import Shape, active_positions, empty_genome, list_active


@numba.njit(_nrt=False)
def listed(genome, order):
    return list_active(genome, order)


@pytest.mark.parametrize("nodes", [1, 63, 64, 65, 128, 700])
def test_active_nodes_are_listed_in_order_across_whole_words_and_a_rest(nodes):
    genome, order, rng = empty_genome(3, 2, [2], Shape(nodes)), np.zeros(nodes, np.uint32), np.random.default_rng(nodes)
    for share in (0.0, 0.1, 0.5, 1.0):
        genome.uses[:] = rng.choice([1, 2, 256, 2**16], len(genome.uses)) * (rng.random(len(genome.uses)) < share)
        assert (order[: listed(genome, order)] - genome.inputs).tolist() == active_positions(genome)

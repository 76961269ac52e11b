from collections import Counter

import numpy as np
import pytest
from scipy.stats import chisquare

import naive
from cgpcore.catalogue import BUILT_IN
from cgpcore.compiler.rng import generator
from cgpcore.graph.changes import empty_changes
from cgpcore.graph.genome import Shape, count_uses, draw_genes, empty_genome
from cgpcore.variation.arrival import original_reorder
from cgpcore.variation.mutation import point, point_any_direction, probabilistic, single
from cgpcore.variation.reorder import identity_places, move
from searches import ALL_GATES, random_table

ROWS = random_table(0, 50, inputs=3)[1]
NO_PARAMETERS = np.zeros(1)


def random_genome(rng, nodes, any_direction=False):
    genome = empty_genome(3, 2, [2] * 6, Shape(nodes, any_direction=any_direction))
    draw_genes(genome, rng)
    count_uses(genome)
    return genome


def places(name, genome, rng):
    place = identity_places(genome)
    BUILT_IN.reorders[name].function(genome, rng, NO_PARAMETERS, place, np.empty(len(place)))
    return place


def outputs(genome):
    return naive.genome_outputs(genome.genes, genome.nodes_end, ALL_GATES, ROWS)


@pytest.mark.parametrize("name", BUILT_IN.reorders)
@pytest.mark.parametrize("nodes", [1, 2, 7, 60])
def test_no_reorder_changes_a_phenotype_or_leaves_a_forward_link(name, nodes):
    rng = generator(nodes)
    for _ in range(40):
        genome = random_genome(rng, nodes, any_direction=name == "dag")
        point_any_direction(genome, rng, np.array([0.5]), empty_changes(genome))
        genome.uses[3 : genome.nodes_end] = naive.uses(genome)
        before, place = outputs(genome), places(name, genome, rng)
        assert sorted(place) == list(range(len(place)))
        move(genome, place, rng)
        assert (outputs(genome) == before).all()
        assert (np.arange(3, genome.nodes_end) > genome.genes[3 : genome.nodes_end, 1:].T).all()
        assert genome.uses[3 : genome.nodes_end].tolist() == naive.uses(genome)


def test_equidistant_reorder_is_the_papers_algorithm_2_and_then_moves_nothing():
    rng = generator(0)
    for nodes in [*range(1, 120), 100_000]:
        genome = random_genome(rng, nodes)
        genome.uses[3 : genome.nodes_end] |= np.random.default_rng(nodes).random(nodes) < nodes % 7 / 6
        place = places("equidistant", genome, rng)
        active = (genome.uses[3 : genome.nodes_end] > 0).tolist()
        assert (place[3 : genome.nodes_end] - 3).tolist() == naive.equidistant_places(active)
        move(genome, place, rng)
        assert (places("equidistant", genome, rng) == identity_places(genome)).all()


SOURCES = [[0, 1], [3, 0], [1, 2], [4, 5], [3, 3]]  # of the nodes in slots 3 to 7


def reorder_chances(order=(), chance=1.0):
    """Each order with its chance, from picking a random addable node again and again."""
    addable = [n for n in range(3, 8) if n not in order and all(s < 3 or s in order for s in SOURCES[n - 3])]
    if not addable:
        yield order, chance
    for node in addable:
        yield from reorder_chances((*order, node), chance / len(addable))


def agrees(seen, chances):
    expected = [seen.total() * chance for chance in chances.values()]
    return seen.keys() == chances.keys() and chisquare([seen[key] for key in chances], expected).pvalue > 0.001


def test_original_reorder_has_the_distribution_of_picking_a_random_addable_node():
    genome, rng = empty_genome(3, 1, [2] * 6, Shape(5)), generator(0)
    genome.genes[3:8, 1:] = SOURCES
    seen = Counter(tuple(np.argsort(places("original", genome, rng))[3:8].tolist()) for _ in range(20_000))
    assert agrees(seen, dict(reorder_chances()))


@pytest.mark.parametrize("slot", range(3, 8))
def test_mutating_by_times_draws_the_sources_that_mutating_after_reorder_would(slot):
    genome, rng, seen, chances = (
        empty_genome(3, 1, [2] * 6, Shape(5, any_direction=True, timed=True)),
        generator(slot),
        Counter(),
        Counter(),
    )
    changes = empty_changes(genome)
    for order, chance in reorder_chances():
        others = {0, 1, 2, *order[: order.index(slot)]} - {SOURCES[slot - 3][0]}
        chances.update(dict.fromkeys(others, chance / len(others)))
    for _ in range(10_000):
        genome.genes[3:8, 1:] = SOURCES
        original_reorder(genome, rng, NO_PARAMETERS, identity_places(genome), genome.times)
        point_any_direction(genome, rng, np.array([1.0]), changes)
        seen[int(genome.genes[slot, 1])] += 1
    del seen[SOURCES[slot - 3][0]]
    assert agrees(seen, chances)


@pytest.mark.parametrize(("name", "mean"), [("uniform", 1 / 2), ("skewed", 6 / 7), ("end", 0.97)])
def test_placements_put_active_nodes_where_they_say(name, mean):
    rng, positions = generator(0), []
    for _ in range(100):
        genome = random_genome(rng, 1000)
        positions += (places(name, genome, rng)[3:1003][genome.uses[3:1003] > 0] - 3).tolist()
    assert np.mean(positions) / 1000 == pytest.approx(mean, abs=0.02)


def test_point_mutation_changes_one_gene_of_each_slot_at_its_rate():
    rng, hits = generator(0), np.zeros(15)
    genome = random_genome(rng, 10)
    for _ in range(5000):
        before = genome.genes.copy()
        count = point(genome, rng, np.array([0.2]), empty_changes(genome))
        changed = (genome.genes != before).sum(axis=1)
        assert changed.max() <= 1
        assert changed.sum() == count
        hits += changed
    assert hits / 5000 == pytest.approx([0] * 3 + [0.2] * 12, abs=0.025)


def test_probabilistic_mutation_changes_each_gene_at_its_rate():
    rng = generator(0)
    genome, hits = random_genome(rng, 10), np.zeros((15, 3))
    for _ in range(5000):
        before = genome.genes.copy()
        count = probabilistic(genome, rng, np.array([0.2]), empty_changes(genome))
        assert (genome.genes != before).sum() == count
        hits += genome.genes != before
    assert hits / 5000 == pytest.approx(np.array([[0, 0, 0]] * 3 + [[0.2] * 3] * 10 + [[0, 0.2, 0]] * 2), abs=0.025)


def test_single_mutation_stops_at_the_first_active_slot():
    rng = generator(0)
    for _ in range(200):
        genome = random_genome(rng, 40)
        changes = empty_changes(genome)
        *silent, last = changes[: single(genome, rng, NO_PARAMETERS, changes), 0]
        assert genome.uses[last]
        assert not genome.uses[silent].any()


def test_dag_mutation_makes_forward_links_but_no_cycle():
    rng, forward = generator(0), 0
    genome = random_genome(rng, 12, any_direction=True)
    for _ in range(300):
        point_any_direction(genome, rng, np.array([0.3]), empty_changes(genome))
        links = np.zeros((15, 15))
        links[np.arange(3, 15)[:, None], genome.genes[3:15, 1:]] = 1
        assert not np.linalg.matrix_power(links, 15).any()
        forward += np.triu(links).any()
    assert forward > 200

import numpy as np
import pytest

import naive
from cgpcore.catalogue import BUILT_IN
from searches import dataset, finish, next_generation, noisy_dataset, start

DATA = noisy_dataset()


def first_population(kind, **settings):
    search = start(DATA, kind, population=400, **settings).search
    search.advance(10**10)
    return search.objective, search.populations[0].parents


def test_arcs_reach_terminals_and_the_columns_within_levels_back_only():
    _, parents = first_population("cgp-gomea", rows=2, columns=4, levels_back=2)
    assert set(parents.genes[:, 1]) == {0, 1, 2}
    assert set(parents.genes[:, 3 * 7 + 2]) == {0, 1, 2, 5, 6, 7, 8}
    assert set(parents.genes[:, -1]) == set(range(11))


@pytest.mark.parametrize(("initialization", "any_too_long"), [("uniform", True), ("capped", False)])
def test_capped_initialisation_respects_the_length_cap(initialization, any_too_long):
    objective, parents = first_population("cgp-gomea", rows=1, columns=64, max_length=16, initialization=initialization)
    lengths = [naive.individual(objective, genes, (), DATA.rows.x[:1])[1] for genes in parents.genes]
    assert (max(lengths) > 16) == any_too_long
    assert 16 in lengths


def test_trees_start_half_full_and_half_grown():
    objective, parents = first_population("gp-gomea", height=3, functions=["add", "mul"])
    lengths = np.array([naive.individual(objective, genes, (), DATA.rows.x[:1])[1] for genes in parents.genes])
    assert (lengths[::2] == 16).all()
    assert (lengths[1::2] == 2).mean() == pytest.approx(0.5, abs=0.1)


@pytest.mark.parametrize("mixed", [True, False])
def test_constants_move_between_individuals_only_when_mixed(mixed):
    population = next_generation(start(DATA, "cgp-gomea", population=20, constants=True, mix_constants=mixed).search)
    assert (population.parents.constants != population.children.constants).any() == mixed


def test_truncation_bounds_a_generations_evaluations():
    assert finish(DATA, "cgp-gomea", budget={"iterations": 1}, population=50, truncate=5)["evaluations"] <= 50 + 50 * 5


def test_cgp_classic_keeps_its_elite_and_changes_every_other_expression():
    search = start(DATA, "cgp-classic", population=30).search
    for generation in range(1, 6):
        population = next_generation(search)
        assert population.parents.loss[0] == population.children.loss.min()
        assert search.counts.evaluations == 30 + 29 * generation


@pytest.mark.parametrize("kind", ["cgp-gomea", "gp-gomea", "cgp-classic"])
def test_a_population_converges_alike_in_any_unit(kind):
    plain, tiny = (finish(dataset(DATA.rows.x, DATA.rows.y * unit), kind, population=30) for unit in (1, 2.0**-100))
    assert plain["stop_reason"] == "converged"
    assert (plain["iterations"], plain["genome"]) == (tiny["iterations"], tiny["genome"])


def test_automatic_populations_grow_and_never_converge():
    run = start(DATA, "cgp-gomea", budget={"iterations": 150}, population="auto", rows=1, columns=4)
    run.advance()
    assert run.stop_reason == "iterations"
    assert min(population.size for population in run.search.populations) >= 256


@pytest.mark.parametrize("kind", ["cgp-gomea", "gp-gomea", "cgp-anneal", "es"])
def test_optimised_constants_reach_an_exact_fit_sooner(kind):
    x = np.random.default_rng(0).uniform(0.5, 3, (100, 1))
    settings = {"functions": ["add", "div"], "constants": True, "constant_range": [0, 5], "max_length": 12}
    settings |= {"population": 50} if "gomea" in kind else {}
    plain, optimised = (
        finish(
            dataset(x, x[:, 0] / (x[:, 0] + 1.2345)),
            kind,
            budget={"evaluations": 60_000},
            optimize_constants=flag,
            **settings,
        )
        for flag in (False, True)
    )
    assert optimised["solved"]
    assert optimised["evaluations"] < plain["evaluations"]


@pytest.mark.parametrize("reorder", BUILT_IN.reorders)
def test_es_fits_a_formula_with_every_reorder_operator(reorder):
    x = DATA.rows.x
    run = start(
        dataset(x, x[:, 0] * x[:, 1] + np.sin(x[:, 2])),
        budget={"iterations": 10**5},
        nodes=40,
        reorder=reorder,
        functions=["add", "mul", "sin"],
    )
    run.advance()
    genome = run.search.genome
    assert run.outcome()["train_r2"] > 0.95
    assert genome.uses[genome.inputs : genome.nodes_end].tolist() == naive.uses(genome)


def test_the_front_has_ever_better_formulas_at_ever_greater_lengths():
    outcome = finish(DATA, "cgp-anneal", budget={"evaluations": 20_000})
    lengths, scores = zip(
        *((formula["length"], formula["train_r2"]) for formula in outcome["extra"]["front"]), strict=True
    )
    assert len(lengths) > 4
    assert (np.diff(lengths) > 0).all()
    assert (np.diff(scores) > 0).all()
    assert lengths[-1] == outcome["length"] <= 32

"""Constants and weights change, and the changes can be undone like those of genes."""

import numpy as np
import pytest

from cgpcore.catalogue import BUILT_IN
from cgpcore.graph.genome import copy_of, count_uses, draw_genes
from cgpcore.plugin import mutation, problem
from cgpcore.searches.evolution.es import draw_constants
from cgpcore.variation.guards import RuleError
from naive_networks import SUMS
from own_problems import X, task_of
from searches import dataset, finish, start

LINE = 3.7 * X[:, 0] - 0.123
FITS = {"nodes": 12, "functions": ["add", "mul"], "constants": True}


@problem(inputs=2)
def line(program, rng, settings):
    return np.mean((program(X)[:, 0] - LINE) ** 2)


@mutation
def shift(genome, rng, settings):
    genome.constants[0] += 0.25


@mutation
def spoil(genome, rng, settings):
    genome.constants[0] = np.inf


@pytest.mark.parametrize("kind", ["es", "ga", "nsga2"])
@pytest.mark.parametrize("task", [task_of(line), dataset(X, LINE, 0)], ids=["own problem", "table"])
def test_constants_are_tuned_far_beyond_what_random_ones_give(task, kind):
    settings = FITS | ({"linear_scaling": False} if task.family != SUMS.family else {})
    start = {"start": "3.5 * x0 + -0.2", "budget": {"evaluations": 12_000}}
    tuned, fixed = (finish(task, kind, constant_rate=rate, **start, **settings)["loss"] for rate in (0.3, 0))
    assert tuned < 1e-6
    assert fixed > 100 * tuned


@pytest.mark.parametrize("kind", ["es", "ga"])
def test_a_plug_ins_change_to_a_constant_alone_is_evaluated_and_undone_if_worse(kind):
    settings = FITS | {
        "mutation": "shift",
        "constant_rate": 0,
        "start": "1.45 * x0 - 0.123",
        "functions": ["sub", "mul"],
    }
    settings |= {"population": 1, "selection": "plus"} if kind == "ga" else {}
    outcome = finish(task_of(line), kind, 0, {"iterations": 30}, None, BUILT_IN.extended(shift.parts), **settings)
    assert outcome["expression"] == "3.7 * x0 - 0.123"


def test_a_plug_in_may_not_make_a_constant_infinite():
    with pytest.raises(RuleError, match="'spoil' made a constant or a weight NaN or infinite"):
        finish(
            task_of(line), "es", 0, {"iterations": 9}, None, BUILT_IN.extended(spoil.parts), mutation="spoil", **FITS
        )


def test_weights_stay_within_their_range():
    outcome = finish(SUMS, budget={"evaluations": 2000}, nodes=5, weights=True, weight_range=[-0.1, 0.3])
    weights = outcome["genome"]["constants"]
    assert (min(weights), max(weights)) == (pytest.approx(-0.1, abs=0.05), 0.3)
    assert min(weights) >= -0.1


@pytest.mark.parametrize("name", ["one-point", "uniform"])
def test_a_weight_crosses_with_its_link(name):
    search = start(SUMS, nodes=40, weights=True).search
    genome, parents = search.genome, []
    for _ in range(2):
        draw_genes(genome, search.rng)
        draw_constants(search.objective, search.rng)
        count_uses(genome)
        parents.append(copy_of(genome))
    BUILT_IN.crossovers[name].on(genome)(parents[0], search.rng, np.zeros(1))
    child, second, first = (
        [*zip(each.genes[2:, 1:].ravel(), each.constants, strict=True)] for each in (genome, *parents)
    )
    assert all(link in pair for link, *pair in zip(child, first, second, strict=True))
    assert first != child != second

import math

import numpy as np
import pytest

from cgpcore.catalogue import BUILT_IN
from cgpcore.plugin import Setting, function, mutate_slot, mutation, reorder, search
from cgpcore.variation.guards import RuleError
from cgplab import InputError
from cgplab.experiment.plugins import Plugin, check_compiles
from searches import dataset, finish, noisy_dataset, random_table, start, timeless

TABLE = random_table(0, 40)[0]
FAULT = Setting("fault", 0)


@mutation(FAULT)
def careless(genome, rng, settings):
    mutate_slot(genome, genome.nodes_end, rng)
    if settings.fault == 1:
        genome.genes[genome.inputs, 1] = genome.inputs
    if settings.fault == 2:
        genome.genes[0, 0] = 1
    if settings.fault == 3:
        genome.genes[10**6, 0] = 1


@reorder(FAULT)
def clumsy(genome, rng, settings, place):
    if settings.fault == 1:
        place[genome.inputs] = genome.inputs + 1
    if settings.fault == 2:
        place[genome.inputs : genome.nodes_end] = np.arange(genome.nodes_end - 1, genome.inputs - 1, -1)


@function
def squash(x):
    return math.tanh(x)


@search(FAULT)
def sampling(problem, state, rng, settings):
    state["steps"] = state.get("steps", 0) + 1
    for _ in range(3):
        problem.evaluate(rng.integers(problem.choices) + 1000 * settings.fault)
    return state["steps"] == 20


CATALOGUE = BUILT_IN.extended(part for each in (careless, clumsy, squash, sampling) for part in each.parts)


@pytest.mark.parametrize(
    ("settings", "error", "message"),
    [
        ({"mutation": "careless", "fault": 1}, RuleError, "'careless' gave a gene an invalid value"),
        ({"mutation": "careless", "fault": 2}, RuleError, "'careless' changed an input"),
        ({"mutation": "careless", "fault": 3}, IndexError, "out of bounds"),
        ({"reorder": "clumsy", "fault": 1}, RuleError, "'clumsy' must give each node a node's slot of its own"),
        ({"reorder": "clumsy", "fault": 2}, RuleError, "'clumsy' put an active node before one of its sources"),
        ({"kind": "sampling", "fault": 1}, RuleError, "gene 0 is 100., and must be from 0 to 3"),
    ],
)
def test_breaking_the_genomes_rules_is_an_error_and_no_crash(settings, error, message):
    with pytest.raises(error, match=message):
        finish(TABLE, budget={"iterations": 50}, catalogue=CATALOGUE, **settings)


@pytest.mark.parametrize("task", [TABLE, noisy_dataset()])
def test_one_operator_serves_circuits_and_formulas(task):
    outcome = finish(task, budget={"iterations": 200}, catalogue=CATALOGUE, mutation="careless", reorder="clumsy")
    assert outcome["evaluations"] == 5 + 4 * 200
    assert outcome["curve"][-1]["evaluations"] > 5


def test_a_users_function_is_found_and_reported():
    x = noisy_dataset().rows.x
    task, settings = dataset(x, np.tanh(x[:, 0]) * x[:, 1]), {"functions": ["mul", "squash"], "population": 100}
    outcome = finish(task, "cgp-gomea", catalogue=CATALOGUE, **settings)
    assert "squash(x0)" in outcome["expression"]
    assert outcome["test_r2"] == pytest.approx(1)


@pytest.mark.parametrize("task", [TABLE, noisy_dataset()])
def test_a_python_search_keeps_its_budget_and_resumes_from_a_checkpoint(task):
    assert finish(task, "sampling", budget={"evaluations": 10}, catalogue=CATALOGUE)["evaluations"] == 10
    run = start(task, "sampling", catalogue=CATALOGUE)
    run.advance(0)
    resumed = finish(task, "sampling", checkpoint=run.checkpoint(), catalogue=CATALOGUE)
    assert (resumed["stop_reason"], resumed["evaluations"]) == ("converged", 60)
    assert timeless(resumed) == timeless(finish(task, "sampling", catalogue=CATALOGUE))


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("x = (", "line 1: SyntaxError"),
        ("\nimport absent", "line 2: ModuleNotFoundError"),
        ("x = 1", "defines nothing"),
        ("from cgpcore.plugin import *\n@function\ndef f(x): return open(x)", "numba cannot compile f"),
        ("from cgpcore.plugin import *\nmutation(Setting('nodes', 1))", "cannot be called 'nodes'"),
    ],
)
def test_a_faulty_file_is_refused_before_anything_runs(tmp_path, source, message):
    with pytest.raises(InputError, match=f"mine.py: .*{message}"):
        check_compiles(Plugin(tmp_path / "mine.py", source))

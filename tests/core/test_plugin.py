import math

import numpy as np
import pytest

from cgpcore.catalogue import BUILT_IN
from cgpcore.plugin import Setting, crossover, function, mutate_slot, mutation, quantity, reorder, search
from cgpcore.runs.settings import SettingError
from cgpcore.variation.guards import RuleError
from cgplab import InputError
from cgplab.experiment.plugins import Plugin, catalogue_with, check_compiles
from searches import dataset, finish, noisy_dataset, random_table, start, timeless

TABLE, ROWS, WANTED, CARE = random_table(0, 40)
FAULT = Setting("fault", 0)


@mutation(FAULT)
def careless(genome, rng, settings):
    before = genome.genes[genome.nodes_end, 1]
    mutate_slot(genome, genome.nodes_end, rng)
    if settings.fault == 1:
        genome.genes[genome.inputs, 1] = genome.inputs
    if settings.fault == 2:
        genome.genes[0, 0] = 1
    if settings.fault == 3:
        genome.genes[10**6, 0] = 1
    if settings.fault == 4:
        mutate_slot(genome, len(genome.genes), rng)
    if settings.fault == 5:
        genome.genes[genome.nodes_end, 1] = before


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
        problem.evaluate(rng.integers(problem.choices) + 1000 * (settings.fault == 1))
    if settings.fault == 2:
        state["losses"] = [0.5]
    return 0.5 if settings.fault == 3 else state["steps"] == 20


@reorder(Setting("fault", 50))
def namesake(genome, rng, settings, place):
    pass


@crossover(FAULT)
def outputs_only(genome, other, rng, settings):
    for slot in range(genome.nodes_end, len(genome.genes)):
        genome.genes[slot, 1] = other.genes[slot, 1] + 1000 * settings.fault


@function
def blend(a, b, c):
    return a * b + c


@function
def half():
    return 0.5


@quantity
def first_gene(genome):
    return genome.genes[genome.inputs, 0]


@search
def one_plus_one(problem, state, rng, settings):
    genes = problem.mutate(state["genes"], "point", rate=0.01) if state else rng.integers(problem.choices)
    loss = problem.evaluate(genes)
    state["changed"] = state.get("changed", 0) + 1
    if "genes" in state:
        nodes = problem.active_nodes(state["genes"])
        active = np.append(3 * nodes[:, None] + np.arange(3), np.arange(-3, 0))
        state["changed"] -= (genes == state["genes"])[active].all()
    assert loss == ((problem.outputs(genes, ROWS) != WANTED) & CARE).sum() / CARE.sum()
    assert (problem.arities.tolist(), problem.inputs) == ([2] * 4, 7)
    assert problem.rows.tolist() == ROWS[CARE.any(axis=1)].tolist()
    if loss <= state.get("loss", 1):
        state.update(genes=genes, loss=loss)


OWN = careless, clumsy, namesake, squash, sampling, outputs_only, blend, half, first_gene, one_plus_one
CATALOGUE = BUILT_IN.extended(part for each in OWN for part in each.parts)


@pytest.mark.parametrize(
    ("settings", "error", "message"),
    [
        ({"mutation": "careless", "fault": 1}, RuleError, "'careless' gave a gene an invalid value"),
        ({"mutation": "careless", "fault": 2}, RuleError, "'careless' changed an input"),
        ({"mutation": "careless", "fault": 3}, IndexError, "out of bounds"),
        ({"mutation": "careless", "fault": 4}, IndexError, "mutate_slot needs a slot from genome.inputs"),
        ({"reorder": "clumsy", "fault": 1}, RuleError, "'clumsy' must give each node a node's slot of its own"),
        ({"reorder": "clumsy", "fault": 2}, RuleError, "'clumsy' put an active node before one of its sources"),
        ({"kind": "ga", "crossover": "outputs_only", "fault": 1}, RuleError, "'outputs_only' gave a gene an invalid"),
        ({"kind": "sampling", "fault": 1}, RuleError, "gene 0 is 100., and must be from 0 to 3"),
        ({"kind": "sampling", "fault": 2}, RuleError, r"state\['losses'\] cannot be checkpointed"),
        ({"kind": "sampling", "fault": 3}, RuleError, "returns True once it has converged, or nothing, and not 0.5"),
    ],
)
def test_breaking_the_genomes_rules_is_an_error_and_no_crash(settings, error, message):
    with pytest.raises(error, match=message):
        finish(TABLE, budget={"iterations": 50}, catalogue=CATALOGUE, **settings)


def test_a_mutation_that_changes_nothing_does_not_wait_for_its_evaluations_for_ever():
    run = start(TABLE, budget={"evaluations": 1000}, catalogue=CATALOGUE, mutation="careless", fault=5)
    run.advance(0)
    run.search.counts.iterations = 10**7
    with pytest.raises(RuntimeError, match=r"iterations made only \d evaluations"):
        run.advance()


def test_two_operators_cannot_give_one_name_to_different_settings():
    settings = {"mutation": "careless", "reorder": "namesake"}
    with pytest.raises(SettingError, match="fault: two parts of this entry declare it; rename"):
        start(TABLE, catalogue=CATALOGUE, **settings)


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


def test_functions_of_three_arguments_and_of_none_are_found():
    x = noisy_dataset().rows.x
    task, settings = (
        dataset(x, x[:, 0] * x[:, 1] + x[:, 2] / 2 + 0.5),
        {"functions": ["blend", "half"], "linear_scaling": False},
    )
    outcome = finish(task, budget={"evaluations": 10**6}, catalogue=CATALOGUE, nodes=20, **settings)
    assert outcome["test_r2"] == pytest.approx(1)
    assert len(outcome["genome"]["genes"]) == 4 * 20 + 1
    assert outcome["extra"]["plugin_functions"] == ["blend", "half"]


@pytest.mark.parametrize("count", ["all", "changed"])
def test_a_python_search_sees_the_graph_and_may_be_counted_as_es_is(count):
    settings = {"count": count, "nodes": 30, "record": ["changed", "first_gene", "depth"]}
    outcome = finish(TABLE, "one_plus_one", budget={"iterations": 300}, catalogue=CATALOGUE, **settings)
    history = outcome["extra"]["history"]
    assert history["changed"][-1] < 100
    assert outcome["evaluations"] == (300 if count == "all" else history["changed"][-1])
    assert history["first_gene"][-1] == outcome["genome"]["genes"][0]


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
        ("x = (", "line 2: SyntaxError"),
        ("\nimport absent", "line 3: ModuleNotFoundError"),
        ("x = 1", "defines nothing"),
        ("@function\ndef f(x): return open(x)", "numba cannot compile f: line 3"),
        ("def g(x): return x\n@function\ndef f(x): return g(x)", "line 4: .*'g'.*a helper needs @numba.njit"),
        ("@function\ndef f(x, slope=0.1): return x", "without defaults"),
        ("problem(inputs=0)", "inputs must be a number from 1"),
        ("problem(inputs=1, domain='int')", "domain must be 'bool' or 'real'"),
        ("@problem(inputs=1)\ndef p(program): pass", r"p must take the arguments \(program, rng, settings\)"),
        ("mutation(Setting('nodes', 1))", "cannot be called 'nodes'"),
        ("@mutation\ndef m(genome, rng): pass", r"m must take the arguments \(genome, rng, settings\)"),
        ("@search\ndef s(problem): pass", r"s must take the arguments \(problem, state, rng, settings\)"),
        ("@mutation\ndef m(genome, rng, settings): below(rng, settings.sze)", "declares no setting 'sze'"),
        ("@reorder\ndef r(genome, rng, settings, place): return place[::-1]", "must return nothing"),
    ],
)
def test_a_faulty_file_is_refused_before_anything_runs(tmp_path, source, message):
    with pytest.raises(InputError, match=f"mine.py: .*{message}"):
        check_compiles(Plugin(tmp_path / "mine.py", f"from cgpcore.plugin import *\n{source}"))


def test_a_plug_ins_part_wins_over_a_built_in_one_of_its_name(tmp_path):
    source = "from cgpcore.plugin import *\n@function\ndef sin(x):\n    return x * x * x * x + 1.0\n"
    catalogue, x = catalogue_with((Plugin(tmp_path / "mine.py", source),)), np.linspace(-2, 2, 40)[:, None]
    task, budget = dataset(x, 3 * ((1 - x[:, 0]) ** 4 + 1)), {"evaluations": 3000}
    found = finish(
        task,
        "cgp-laws",
        0,
        budget,
        catalogue=catalogue,
        functions=["add", "sub", "mul", "sin"],
        start="a * sin(1 - f0)",
    )
    assert (found["solved"], found["extra"]["plugin_functions"]) == (True, ["sin"])

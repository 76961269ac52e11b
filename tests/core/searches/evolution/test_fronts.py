"""Objectives, descriptors, cases and violations."""

import numpy as np
import pytest

import naive
from cgpcore.catalogue import BUILT_IN
from cgpcore.objectives.custom.answers import ProblemError
from cgpcore.plugin import below, problem, quantity, search, selection, survival
from cgpcore.runs.archive import pareto_front
from cgpcore.runs.settings import SettingError
from cgpcore.variation.guards import RuleError
from cgplab.experiment.own_problems import own_problems
from cgplab.problems.problem import built_in_problem
from own_problems import BITS, ROWS, SUMS, task_of
from searches import checked, finish, noisy_dataset, random_table, start

TABLE, INPUTS, WANTED, CARE = random_table(0, 300)
DATA = noisy_dataset()
GRID = {"error": [0.5, 2.5, 4], "active_nodes": [0, 8, 4]}
SMALL = {"population": 30, "rows": 3, "columns": 5}


def run(task, kind, evaluations=1500, **settings):
    return finish(task, kind, 0, {"evaluations": evaluations}, **settings)


def watched(seen):
    @problem(inputs=4, outputs=3, domain="bool")
    def adder(program, rng, settings):
        error = abs(program(ROWS) @ [1, 2, 4] - SUMS).mean()
        seen.append((error, program.active_nodes))
        return {"loss": error, "error": error, "reward": 10 - error}

    return task_of(adder)


@pytest.mark.parametrize(("kind", "settings"), [("nsga2", {}), ("ga", {}), ("cgp-gomea", SMALL)])
def test_the_front_is_that_of_all_that_was_evaluated(kind, settings):
    extra = run(watched(seen := []), kind, objectives=["-reward", "active_nodes"], **settings)["extra"]
    front = [(10 - entry["reward"], entry["active_nodes"]) for entry in extra["front"]]
    assert front == pareto_front(seen, lambda point: point)
    for entry in extra["front"]:
        assert abs(naive.circuit_outputs(entry["expression"], ROWS) @ [1, 2, 4] - SUMS).mean() == entry["loss"]
    history = extra["front_history"]
    points = [(10 - reward, nodes) for reward, nodes in zip(history["reward"], history["active_nodes"], strict=True)]
    assert set(front) <= set(points) <= set(seen)
    assert history["evaluations"] == sorted(history["evaluations"])


def test_each_cell_has_the_best_that_fell_into_it():
    extra, best = run(watched(seen := []), "map-elites", descriptors=GRID)["extra"], {}
    for error, nodes in seen:
        cell = min(nodes // 2, 3), int(np.clip((error - 0.5) // 0.5, 0, 3))
        best[cell] = min(error, best.get(cell, np.inf))
    assert {tuple(entry["cell"]): entry["loss"] for entry in extra["front"]} == best
    assert extra["front_history"]["coverage"][-1] == len(best) / 16
    assert extra["front_history"]["loss_sum"][-1] == sum(best.values())


def test_a_full_front_keeps_its_size():
    objectives = ["loss", "-length", "active_nodes"]
    assert len(run(TABLE, "nsga2", 5000, objectives=objectives, front_size=10)["extra"]["front"]) in (9, 10)


@pytest.mark.parametrize("task", [TABLE, DATA])
def test_compiled_quantities_are_the_plain_ones(task):
    names = ["active_nodes", "depth", "inputs_used", "length", "reuse"]
    found = start(task, "map-elites", 0, {"evaluations": 4000}, nodes=30, descriptors={n: [0, 24, 6] for n in names})
    found.advance()
    archive, measure = found.search.archive, found.search.objective.measure
    assert len(archive) > 20
    for row in range(len(archive)):
        plain = {name: measure(BUILT_IN.quantities[name], archive.genome(row)) for name in names}
        assert plain.items() <= archive.scores(row).items()


def test_a_run_goes_on_to_smaller_solutions():
    outcome = run(built_in_problem("parity3").task, "nsga2", 20_000, functions=["xor", "xnor", "and"])
    assert (outcome["solved"], outcome["stop_reason"]) == (True, "evaluations")
    assert (outcome["extra"]["front"][0]["loss"], outcome["extra"]["front"][0]["active_nodes"]) == (0, 2)


@pytest.mark.parametrize("task", [TABLE, DATA, BITS])
def test_a_search_reads_all_scores_and_fills_the_archive(task):
    seen = []

    @search
    def guess(problem, state, rng, settings):
        scores = problem.scores(genes := rng.integers(problem.choices))
        problem.archive.add(genes)
        if scores["loss"] < np.inf:
            seen.append((scores, problem.outputs(genes, ROWS if task is BITS else None)))

    catalogue = BUILT_IN.extended(guess.parts)
    outcome = run(task, "guess", 40, catalogue=catalogue, nodes=8, objectives=["loss", "depth"])
    assert outcome["iterations"] == 40
    assert outcome["extra"]["front"][0]["loss"] == pytest.approx(min(scores["loss"] for scores, _ in seen))
    for scores, outputs in seen:
        if task is DATA:
            assert np.mean(scores["cases"] ** 2) == pytest.approx(scores["loss"])
        elif task is TABLE:
            cared = CARE.any(axis=1)
            assert (scores["cases"] == ((outputs != WANTED[cared]) & CARE[cared]).sum(axis=1)).all()
        else:
            assert (scores["cases"] == abs(outputs @ [1, 2, 4] - SUMS)).all()


def test_plugins_select_survive_and_measure():
    @selection
    def on_one_case(population, rng, settings):
        return population.cases[:, below(rng, population.cases.shape[1])].argmin()

    @survival
    def first_only(population, rng, settings, survivors):
        survivors[:] = 0

    @quantity
    def twice(genome):
        return 2 * np.count_nonzero(genome.uses[genome.inputs : genome.nodes_end])

    catalogue = BUILT_IN.extended([*on_one_case.parts, *first_only.parts, *twice.parts])
    outcome = run(BITS, "nsga2", catalogue=catalogue, selection="on_one_case", objectives=["error", "twice"])
    assert all(entry["twice"] == 2 * entry["active_nodes"] for entry in outcome["extra"]["front"])
    with pytest.raises(RuleError, match="must fill survivors with different numbers"):
        run(BITS, "ga", catalogue=catalogue, survival="first_only")


def limited(program, rng, settings):
    """Each gate lowers the loss, but only graphs with exactly three are feasible."""
    nodes = program.active_nodes
    return {"loss": -nodes, "violation": abs(nodes - 3), "cases": np.full(2, -nodes)}


KINDS = {"es": {}, "ga": {"selection": "lexicase"}, "nsga2": {}, "cgp-anneal": {}, "cgp-classic": SMALL}
KINDS |= {"cgp-gomea": SMALL, "gp-gomea": {"population": 30}, "map-elites": {"descriptors": {"depth": [0, 9, 9]}}}


@pytest.mark.parametrize(("kind", "compiled"), [*((kind, False) for kind in KINDS), ("ga", True)])
def test_a_feasible_solution_beats_any_other(kind, compiled):
    task = task_of(problem(inputs=4, outputs=3, domain="bool", compile=compiled)(limited))
    outcome = run(task, kind, 4000, **KINDS[kind])
    assert (outcome["loss"], outcome["extra"]["violation"]) == (-3, 0)
    assert all(entry["active_nodes"] == 3 for entry in outcome["extra"].get("front", []))


def answering(answer):
    return task_of(problem(inputs=2, domain="bool")(lambda program, rng, settings: answer(program.active_nodes)))


def test_a_run_that_finds_nothing_feasible_ranks_last():
    outcome = run(answering(lambda nodes: {"loss": 0, "solved": True, "violation": 1 + nodes}), "nsga2")
    assert (outcome["loss"], outcome["solved"], outcome["extra"]["front"]) == (np.inf, False, [])
    assert (outcome["extra"]["violation"], outcome["extra"]["infeasible_loss"]) == (1, 0)


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (lambda nodes: {"loss": 1, "cost": 1}, "no 'cases'"),
        (lambda nodes: {"loss": 1, "costs": 1, "cases": [1]}, "no 'cost'; did you mean 'costs'"),
        (lambda nodes: {"loss": 1, "cost": np.nan if nodes > 3 else 1, "cases": [1]}, "its cost is NaN"),
        (lambda nodes: {"loss": 1, "cost": 1, "cases": [1] * (1 + nodes)}, "their number must stay the same"),
        (lambda nodes: {"loss": 1, "cost": 1, "cases": [np.nan]}, "one of its cases is NaN"),
        (lambda nodes: {"loss": 1, "cost": 1, "cases": [1], "violation": np.nan}, "its violation is NaN"),
    ],
)
def test_a_bad_answer_fails_the_run(answer, message):
    with pytest.raises(ProblemError, match=message):
        run(answering(answer), "nsga2", objectives=["cost", "depth"], selection="lexicase")


@pytest.mark.parametrize(
    ("task", "kind", "settings", "message"),
    [
        (TABLE, "nsga2", {"objectives": ["loss", "dept"]}, "did you mean 'depth'"),
        (own_problems("approximate_adder", ())[0].task, "cgp-gomea", {"objectives": ["eror"]}, "did you mean 'error'"),
        (DATA, "nsga2", {"objectives": ["loss", "-loss"]}, "listed twice"),
        (DATA, "map-elites", {}, "is required"),
        (DATA, "map-elites", {"descriptors": {"depth": [5, 0, 3]}}, "low below high"),
        (DATA, "map-elites", {"descriptors": {"depth": [0, 1, 10**7]}}, "the limit is"),
        (watched([]), "ga", {"selection": "lexicase"}, "return 'cases'"),
        (TABLE, "ga", {"survival": "nsga2"}, "nsga2 needs some"),
    ],
)
def test_what_cannot_work_is_refused_before_the_run(task, kind, settings, message):
    with pytest.raises(SettingError, match=message):
        checked(task, kind, **settings)

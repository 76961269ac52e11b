import csv
import math
from pathlib import Path

import numpy as np
import pytest

import naive
from cgpcore.catalogue import BUILT_IN
from cgplab.problems.families import bits
from cgplab.problems.problem import built_in_problem
from searches import ALL_GATES, finish, random_table, start

with (Path(__file__).parents[3] / "reference" / "boolean_table1.csv").open() as file:
    QUICK_ROWS = [row for row in csv.DictReader(file) if row["problem"] in ("parity3", "encode16")]


def wrong_bits(genes, genome, table):
    _, rows, wanted, care = table
    return ((naive.genome_outputs(genes, genome.nodes_end, ALL_GATES, rows) != wanted) & care).sum()


def changes_of(children, child):
    return children.changes[children.starts[child] : children.starts[child + 1]]


def children_of(search, parent, adopted):
    """Each child's genes, from its changes. Those of the child that was adopted lead back to the parent."""
    for child in range(len(search.children.starts) - 1):
        genes = parent.copy()
        for slot, field, value in changes_of(search.children, child):
            genes[slot, field] = value
        yield search.genome.genes if child == adopted else genes


@pytest.mark.parametrize("rows", [1, 63, 64, 65, 700])
@pytest.mark.parametrize("reorder", ["none", "original", "equidistant", "dag"])
@pytest.mark.parametrize(
    "mutation", [{}, {"mutation": "point", "rate": 0.15}, {"mutation": "probabilistic", "rate": 0.05}]
)
def test_a_whole_iteration_agrees_with_the_oracle(rows, reorder, mutation):
    table = random_table(rows, rows)
    search = start(table[0], nodes=25, offspring=6, reorder=reorder, functions=ALL_GATES, **mutation).search
    genome, best, children = search.genome, search.objective.fitness.best, search.children
    while search.counts.iterations < 60 and not search.counts.status:
        iterations, before = search.counts.iterations, best.wrong
        search.advance(1)
        if search.counts.iterations == iterations:
            continue
        scores, parent = np.rint(children.losses[:-1] * table[0].bits), genome.genes.copy()
        adopted = int(scores.argmin()) if scores.min() <= before else None
        for slot, field, value in [] if adopted is None else changes_of(children, adopted)[::-1]:
            parent[slot, field] = value
        true = np.array([wrong_bits(genes, genome, table) for genes in children_of(search, parent, adopted)])
        assert wrong_bits(parent, genome, table) == before
        assert best.wrong == wrong_bits(genome.genes, genome, table) == min(before, true.min())
        assert adopted == (true.argmin() if true.min() <= before else None)
        assert ((scores == true) | ((rows > 64) & (best.wrong < scores) & (scores < true))).all()
        assert genome.uses[genome.inputs : genome.nodes_end].tolist() == naive.uses(genome)


@pytest.mark.parametrize("reorder", ["none", "original", "uniform", "dag"])
def test_gates_of_no_one_and_three_inputs_agree_with_the_oracle(reorder):
    task, rows, wanted, care = random_table(0, 300)
    gates = ["xor", "not", "mux", "maj", "zero", "one"]
    search = start(task, nodes=25, reorder=reorder, functions=gates).search
    genome = search.genome
    while search.counts.iterations < 300:
        search.advance(1)
        got = naive.genome_outputs(genome.genes, genome.nodes_end, gates, rows)
        assert ((got != wanted) & care).sum() == search.objective.fitness.best.wrong
        assert genome.uses[genome.inputs : genome.nodes_end].tolist() == naive.uses(genome)
    assert (naive.circuit_outputs(search.solution()["expression"], rows) == got).all()


@pytest.mark.parametrize("mutation", [{}, {"mutation": "probabilistic", "rate": 0.3}])
def test_no_link_is_longer_than_levels_back(mutation):
    search, lengths = start(random_table(0, 64)[0], nodes=30, levels_back=3, **mutation).search, set()
    genome = search.genome
    while search.counts.iterations < 200:
        search.advance(1)
        sources = genome.genes[genome.inputs : genome.nodes_end, 1:].astype(int)
        lengths |= set((np.arange(genome.inputs, genome.nodes_end)[:, None] - sources)[sources >= genome.inputs])
    assert lengths == {1, 2, 3}


@pytest.mark.parametrize("rows", [5, 256, 1500])
def test_semantic_mutation_takes_the_best_source_for_its_wire(rows):
    table = random_table(rows, rows, outputs=5)
    search = start(table[0], nodes=20, mutation="semantic", functions=ALL_GATES).search
    genome = search.genome
    while search.counts.iterations < 1:
        search.advance(1)
    while search.counts.iterations < 60 and not search.counts.status:
        before, active = genome.genes.copy(), genome.uses > 0
        search.advance(1)
        assert search.fitness.best.wrong == wrong_bits(genome.genes, genome, table)
        for slot, field in np.argwhere((genome.genes != before) & active[:, None]):
            for source in range(min(slot, genome.nodes_end)):
                other = genome.genes.copy()
                other[slot, field] = source
                assert wrong_bits(other, genome, table) >= search.fitness.best.wrong


def test_on_a_long_table_the_parent_is_the_best_circuit_by_all_rows():
    table = random_table(0, 2500, inputs=12)
    search, losses = start(table[0], nodes=40, mutation="semantic", functions=ALL_GATES).search, []
    while search.counts.iterations < 30_000:
        search.advance(10**7)
        if search.counts.iterations:
            losses.append(wrong_bits(search.genome.genes, search.genome, table))
            assert search.fitness.best.wrong == losses[-1]
    assert losses == sorted(losses, reverse=True)


def test_counterexamples_lead_to_a_six_bit_adder_that_is_right_on_every_row_and_then_smaller():
    settings = {"mutation": "semantic", "functions": ALL_GATES, "nodes": 300}
    task, numbers = built_in_problem("add6").task, np.arange(4096)
    first = finish(task, budget={"iterations": 10**6}, **settings)
    smaller = finish(task, budget={"iterations": first["iterations"] + 20_000}, minimize=True, **settings)
    assert smaller["active_nodes"] < first["active_nodes"]
    for outcome in (first, smaller):
        sums = naive.circuit_outputs(outcome["expression"], bits(numbers, 12))
        assert (sums == bits(numbers % 64 + numbers // 64, 7)).all()


@pytest.mark.parametrize("settings", [*({"reorder": name} for name in BUILT_IN.reorders), {"mutation": "semantic"}])
def test_a_circuit_reported_as_solved_computes_its_table(settings):
    outcome = finish(built_in_problem("multiply2").task, budget={"iterations": 10**6}, **settings)
    numbers = np.arange(16)
    assert (outcome["solved"], outcome["stop_reason"], outcome["loss"]) == (True, "solved", 0)
    assert (
        naive.circuit_outputs(outcome["expression"], bits(numbers, 4)) == bits(numbers % 4 * (numbers // 4), 4)
    ).all()


@pytest.mark.parametrize("row", QUICK_ROWS, ids=lambda row: f"{row['problem']}-{row['reorder']}-{row['mutation']}")
def test_mean_iterations_agree_with_the_baseline(row):
    task, runs = built_in_problem(row["problem"]).task, 300 if row["problem"] == "parity3" else 60
    settings = {"nodes": int(row["nodes"]), "reorder": row["reorder"], "mutation": row["mutation"]}
    settings |= {"rate": float(row["rate"])} if row["rate"] else {}
    mean = np.mean(
        [finish(task, seed=seed, budget={"iterations": 10**6}, **settings)["iterations"] for seed in range(runs)]
    )
    error = float(row["baseline_sd"]) * math.sqrt(1 / runs + 1 / int(row["baseline_runs"]))
    assert abs(mean - float(row["baseline_mean"])) < 4 * error


@pytest.mark.parametrize("inputs", [1, 5])
@pytest.mark.parametrize("reorder", ["original", "dag"])
def test_a_stored_genome_has_no_forward_link_and_gives_the_stored_loss(inputs, reorder):
    table = random_table(0, 40, inputs)
    for seed in range(20):
        run = start(table[0], "es", seed, {"iterations": 50}, nodes=30, reorder=reorder, functions=ALL_GATES)
        run.advance()
        outcome, genome = run.outcome(), run.search.genome
        genes, flat = np.zeros_like(genome.genes), outcome["genome"]["genes"]
        genes[inputs:-3], genes[-3:, 1] = np.reshape(flat[:-3], (-1, 3)), flat[-3:]
        assert (genes[inputs:, 1:].max(axis=1) < np.arange(inputs, len(genes))).all()
        assert wrong_bits(genes, genome, table) / table[3].sum() == outcome["loss"]


def test_a_child_with_no_active_change_is_not_evaluated():
    outcome = finish(random_table(0, 64)[0], budget={"iterations": 1000}, mutation="point", rate=0.001)
    assert 5 < outcome["evaluations"] < 400


@pytest.mark.parametrize("mutation", ["single", "semantic"])
def test_minimize_comes_close_to_the_seven_gates_of_a_two_bit_adder(mutation):
    task, settings = built_in_problem("add2").task, {"functions": ALL_GATES, "mutation": mutation}
    first = finish(task, budget={"iterations": 100_000}, **settings)
    smallest = finish(task, budget={"iterations": 100_000}, minimize=True, **settings)
    assert (smallest["solved"], smallest["stop_reason"]) == (True, "iterations")
    assert smallest["extra"]["iterations_to_solve"] == first["iterations"]
    assert 7 <= smallest["active_nodes"] <= 9 < first["active_nodes"]

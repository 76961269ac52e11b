"""Weights and memory, against their definition."""

import numpy as np
import pytest

import naive
from cgpcore.catalogue import BUILT_IN
from cgpcore.expressions.expression import ExpressionError
from cgpcore.expressions.notation import stored_text
from cgpcore.expressions.parsing import parse
from cgpcore.graph import quantities
from cgpcore.graph.genome import active_positions, copy_of, count_uses, draw_genes
from cgpcore.graph.seeding import write_expression
from cgpcore.objectives.scoring import scorer
from cgpcore.plugin import problem
from cgpcore.runs.settings import SettingError
from cgpcore.searches.evolution.es import draw_constants
from cgpcore.variation.parent import new_parent
from cgplab.problems.control import Environment, registered
from naive_networks import CARRIES, SIGNAL, STREAM, SUMS, genome_in_time, text_in_time
from own_problems import task_of
from searches import checked, finish, noisy_dataset, random_table, start, timeless

MIXED = ["add", "sub", "mul", "tanh", "relu"]
NETWORKS = {
    "weights": (SUMS, SIGNAL, {"weights": True}),
    "memory": (SUMS, SIGNAL, {"recurrent": 0.3, "functions": ["add", "sub", "sin", "tanh"], "constants": True}),
    "both": (SUMS, SIGNAL, {"weights": True, "arity": 4, "recurrent": 0.2, "functions": MIXED, "constants": True}),
    "registers": (CARRIES, STREAM, {"recurrent": 0.3, "functions": ["and", "xor", "not", "mux", "one"]}),
}
every_network = pytest.mark.parametrize(("task", "rows", "settings"), NETWORKS.values(), ids=NETWORKS)


def random_genomes(task, settings, count=25):
    search = start(task, nodes=8, **settings).search
    for _ in range(count):
        draw_genes(search.genome, search.rng)
        draw_constants(search.objective, search.rng)
        count_uses(search.genome)
        yield search, search.genome, search.objective.frame


def same(found, expected):
    np.testing.assert_allclose(found.astype(float), expected.astype(float), rtol=1e-7, atol=1e-9)


@every_network
def test_the_program_and_its_stored_text_compute_what_the_genome_means(task, rows, settings):
    for search, genome, frame in random_genomes(task, settings):
        (expected, active), program = genome_in_time(genome, frame.functions, rows), search.objective._candidate
        search.objective.decode(search.objective.program)
        for _ in range(2):
            program.reset()
            same(np.vstack([program(rows[:5]), program(rows[5]), program(rows[6:])]), expected)
        assert (active_positions(genome), program.active_nodes) == (active, len(active))
        text = stored_text(frame.expression(genome), active if frame.is_circuit else None)
        same(text_in_time(text, rows), expected)
        same(parse(text, 2).outputs(rows), expected)


@every_network
def test_a_stored_network_is_the_same_as_a_start(task, rows, settings):
    for _, genome, frame in random_genomes(task, settings):
        other = copy_of(genome)
        other.genes[:], other.constants[:] = 0, 9.0
        write_expression(other, parse(stored_text(frame.expression(genome)), 2).pruned(), frame.functions)
        same(*(genome_in_time(each, frame.functions, rows)[0] for each in (other, genome)))


@every_network
@pytest.mark.parametrize("name", ["original", "uniform"])
def test_reordering_takes_weights_and_memories_along(task, rows, settings, name):
    for search, genome, frame in random_genomes(task, settings, 10):
        expected, parent = (
            genome_in_time(genome, frame.functions, rows)[0],
            new_parent(genome, BUILT_IN.reorders[name], {}),
        )
        parent.find_places(search.rng, parent.reorder_parameters, parent.place, parent.work)
        parent.move(parent.place, search.rng)
        outputs, active = genome_in_time(genome, frame.functions, rows)
        same(outputs, expected)
        assert active_positions(genome) == active


@every_network
def test_a_networks_length_counts_every_symbol_that_it_is_written_with(task, rows, settings):
    measured = np.zeros(1)
    for search, genome, frame in random_genomes(task, settings, 10):
        step = frame.expression(genome).opened()
        scorer(search.objective, BUILT_IN, ["length"], [1])(0.0, measured)
        assert quantities.length(genome) == measured[0] == sum(step.occurrences()) + len(step.roots)


@pytest.mark.parametrize("kind", ["es", "ga"])
def test_the_active_nodes_stay_true_while_cycles_come_and_go(kind):
    more = {"crossover": "subgraph", "population": 4, "offspring": 4} if kind == "ga" else {}
    search = start(CARRIES, kind, nodes=12, recurrent=0.5, **more).search
    for _ in range(300):
        search.advance(3000)
        assert (
            active_positions(search.genome)
            == genome_in_time(search.genome, search.objective.frame.functions, STREAM[:1])[1]
        )


def test_recurrent_is_the_share_of_links_that_read_a_memory():
    sources = np.array(
        [
            genome.genes[genome.inputs : -1, 1:].copy()
            for _, genome, _ in random_genomes(CARRIES, {"recurrent": 0.25}, 300)
        ]
    )
    read = sources[(sources >= 2) & (sources < 10)]
    assert read.size / sources.size == pytest.approx(0.25, abs=0.02)
    assert len(set(read.tolist())) == 8


def test_a_circuit_learns_a_serial_adder():
    total = sum(int(a) + int(b) << i for i, (a, b) in enumerate(STREAM))
    wanted = [total >> i & 1 for i in range(len(STREAM))]

    @problem(inputs=2, domain="bool")
    def serial_adder(program, rng, settings):
        wrong = np.sum(program(STREAM)[:, 0] != wanted)
        return {"loss": wrong, "solved": wrong == 0}

    outcome = finish(
        task_of(serial_adder),
        budget={"evaluations": 50_000},
        nodes=6,
        recurrent=0.2,
        functions=["xor", "maj"],
        mutation="probabilistic",
        rate=0.2,
    )
    assert outcome["solved"]
    assert text_in_time(outcome["expression"], STREAM)[:, 0].tolist() == wanted


def twice(program, rng, settings):
    """The two passes agree only if the memory is clear at the start, and again after `reset`."""
    first = program(SIGNAL)
    program.reset()
    if (program(SIGNAL) != first).any():
        raise KeyError
    return np.mean((first[1:, 0] - SIGNAL[:-1, 0]) ** 2)


def test_each_evaluation_and_each_reset_clears_the_memory_of_a_compiled_problem_too():
    tasks = (task_of(problem(inputs=2, compile=compiled, test=twice)(twice)) for compiled in (False, True))
    plain, fast = (finish(task, budget={"evaluations": 1500}, nodes=6, weights=True, recurrent=0.3) for task in tasks)
    assert "[t - 1]" in plain["expression"]
    assert plain["loss"] == plain["extra"]["test_score"] == pytest.approx(fast["loss"])
    assert plain["expression"] == fast["expression"]


def test_a_network_on_a_table_has_the_length_and_the_score_that_it_says():
    task = noisy_dataset()
    outcome = finish(
        task, budget={"evaluations": 3000}, nodes=10, weights=True, constants=True, optimize_constants=True
    )
    train = task.split(0)[0]
    assert outcome["train_r2"] > 0.25
    assert outcome["loss"] == pytest.approx(
        np.mean((naive.formula_values(outcome["expression"], train.x) - train.y) ** 2)
    )
    assert outcome["length"] == sum(parse(outcome["expression"], 3).occurrences()) + 1 - 4


def test_without_the_switches_nothing_changes():
    budget = {"evaluations": 300}
    assert timeless(finish(SUMS, budget=budget)) == timeless(finish(SUMS, budget=budget, weights=False, recurrent=0))


@pytest.mark.parametrize(
    ("task", "kind", "settings", "reason"),
    [
        (CARRIES, "es", {"weights": True}, "cannot have weights"),
        (random_table(0, 64)[0], "ga", {"recurrent": 0.1}, "no steps in time"),
        (noisy_dataset(), "es", {"recurrent": 0.1}, "no steps in time"),
        (noisy_dataset(), "nsga2", {"weights": True, "objectives": ["loss", "reuse"]}, "use length"),
        (SUMS, "es", {"weights": True, "reorder": "dag"}, "dag does not work"),
        (SUMS, "es", {"start": "r0 = n0[t - 1]\nn0 = r0 + x0\ny0 = n0"}, "give recurrent"),
        (SUMS, "cgp-gomea", {"recurrent": 0.1}, "unknown setting"),
    ],
)
def test_what_cannot_work_is_refused_before_the_run(task, kind, settings, reason):
    with pytest.raises(SettingError, match=reason):
        checked(task, kind, **settings)


@pytest.mark.parametrize("line", ["r0 = x0[t - 1]", "r0 = r0[t - 1]", "r0 = n9[t - 1]", "r0 = n0[t - 2]"])
def test_only_a_node_is_delayed_and_by_one_step(line):
    with pytest.raises(ExpressionError, match="damaged"):
        parse(f"{line}\nn0 = r0 + x0\ny0 = n0", 1)


def test_each_gymnasium_episode_starts_with_a_clear_memory():
    pytest.importorskip("gymnasium")
    calls = []

    def program(observation):
        calls.append("step")
        return np.zeros(2)

    program.reset = lambda: calls.append("reset")
    Environment(registered("CartPole-v1"), {"max_episode_steps": 2}).mean_reward(program, np.arange(2))
    assert calls == ["reset", "step", "step"] * 2

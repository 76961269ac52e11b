"""Evaluations a second on users' problems: in Python beside hal-cgp, and compiled beside the built-in objectives.

Needs `pip install hal-cgp`. All rates are per second of processor time, and leave out compiling.
"""

import time

import cgp
import numpy as np

from bench import start
from cgpcore.plugin import problem
from cgpcore.tasks.custom import FAMILIES, CustomTask
from cgpcore.tasks.dataset import Dataset, Rows
from cgpcore.tasks.truth_table import TruthTable
from cgplab.problems.families import bits

NODES, FUNCTIONS = 100, ["add", "sub", "mul"]
X = np.random.default_rng(0).uniform(-1, 1, (200, 3))
Y = np.sin(3 * X[:, 0]) * X[:, 1] + np.exp(X[:, 2])
ROWS, PRODUCTS = bits(np.arange(64), 6), bits(np.arange(64) % 8 * (np.arange(64) // 8), 6)


def in_numpy(program, rng, settings):
    return np.mean((program(X)[:, 0] - Y) ** 2)


def squared_error(program, rng, settings):
    values, total = program(X), 0.0
    for row in range(len(Y)):
        total += (values[row, 0] - Y[row]) ** 2
    return total / len(Y)


def wrong_bits(program, rng, settings):
    got, wanted, wrong = program(ROWS).ravel(), PRODUCTS.ravel(), 0
    for bit in range(len(wanted)):
        wrong += got[bit] != wanted[bit]
    return wrong


def task_of(function, **form):
    [definition] = problem(**form)(function).parts
    return CustomTask(lambda: definition, FAMILIES[definition.domain], {}, None)


def our_rate(task, kind, evaluations, **settings):
    made = seconds = 0
    for seed in range(-1, 3):  # The first run compiles.
        run = start(task, kind, seed % 4, {"evaluations": evaluations if seed >= 0 else 20}, nodes=NODES, **settings)
        before = time.process_time()
        run.advance()
        if seed >= 0:
            made, seconds = made + run.search.counts["evaluations"], seconds + time.process_time() - before
    return made / seconds


def hal_rate(seed):
    """Its (1+4) strategy at the same rate for each gene. As here, only changed individuals are evaluated."""
    calls = 0

    def objective(individual):
        nonlocal calls
        if individual.fitness_is_None():
            calls += 1
            individual.fitness = -float(np.mean((individual.to_numpy()(*X.T) - Y) ** 2))
        return individual

    genome = {"n_inputs": 3, "n_outputs": 1, "n_columns": NODES, "n_rows": 1, "primitives": (cgp.Add, cgp.Sub, cgp.Mul)}
    population, strategy = cgp.Population(1, seed, genome), cgp.ea.MuPlusLambda(n_offsprings=4, mutation_rate=0.03)
    before = time.process_time()
    strategy.initialize_fitness_parents(population, objective)
    for _ in range(300):  # What `cgp.evolve` does; that itself fails under NumPy 2.
        strategy.step(population, objective)
    return calls / (time.process_time() - before)


ours = our_rate(task_of(in_numpy, inputs=3), "es", 20_000, functions=FUNCTIONS, mutation="probabilistic", rate=0.03)
theirs = np.mean([hal_rate(seed) for seed in range(3)])
ratio = ours / theirs
print(f"Python: {ours:,.0f} against hal-cgp's {theirs:,.0f}, {ratio:.0f}×")

table = Dataset(Rows(X, Y), ("a", "b", "c"), "y", test_fraction=0)
formula = task_of(squared_error, inputs=3, compile=True)
circuit = task_of(wrong_bits, inputs=6, outputs=6, domain="bool", compile=True)
cases = {
    "a formula": (formula, table, {"functions": FUNCTIONS}, {"linear_scaling": False, "max_length": 150}),
    "a circuit": (circuit, TruthTable.from_rows(ROWS, PRODUCTS), {}, {}),
}
# Under ga, both score every candidate on all rows, and so do the same work. Under es, the built-in objectives stop
# early on a hopeless child, and score four circuits at once.
for kind in ("ga", "es"):
    for name, (own, built_in, settings, more) in cases.items():
        ours, theirs = our_rate(own, kind, 100_000, **settings), our_rate(built_in, kind, 100_000, **settings, **more)
        slower = f"{theirs / ours:.1f} times as long"
        print(f"Compiled, {kind} on {name}: {ours:,.0f} against {theirs:,.0f} built in, {slower}", flush=True)

"""`nsga2` against pymoo's NSGA-II on loss and active nodes: evaluations a second, and hypervolume at equal evaluations.

pymoo drives the same compiled evaluator and Single mutation, with the same population and no crossover. Each side's
front is that of all that it evaluated. The reference point is 1.1 times the worst values in any front of the problem.
"""

import argparse
import time

import moocore
import numpy as np
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.core.crossover import Crossover
from pymoo.core.mutation import Mutation
from pymoo.core.problem import ElementwiseProblem
from pymoo.optimize import minimize

from bench import start, verdict
from cgpcore.graph.changes import empty_changes
from cgpcore.graph.packed import load, packed
from cgpcore.runs.search import INVALID
from cgpcore.searches.evolution.stepped import Problem
from cgpcore.variation.mutation import single
from cgplab.problems.problem import built_in_problem

POPULATION = 50


class Copy(Crossover):
    """pymoo's own NoCrossover hands on the parents themselves, which it then never evaluates again."""

    def _do(self, problem, parents, **keywords):
        return parents.copy()


def ours(task, seed, evaluations, nodes):
    run = start(task, "nsga2", seed, {"evaluations": evaluations}, nodes=nodes, population=POPULATION)
    before = time.process_time()
    run.advance()
    return time.process_time() - before, run.search.archive


def theirs(task, seed, evaluations, nodes):
    search = start(task, "nsga2", seed, {}, nodes=nodes).search
    genome, choices, changes = search.genome, Problem(search, True).choices, empty_changes(search.genome)
    search.progress.pace["effort"] = 10**18

    class Graphs(ElementwiseProblem):
        def _evaluate(self, genes, out):
            load(genome, genes)
            loss = search.archive.assess(search.objective.loss_with_uses(np.inf), scores := np.zeros(2))
            out["F"], out["G"] = np.nan_to_num(scores, posinf=0), [loss / INVALID if loss >= INVALID else 0]

    class Single(Mutation):
        def _do(self, problem, parents, **keywords):
            for genes in parents:
                single(load(genome, genes), search.rng, np.zeros(1), changes)
                genes[:] = packed(genome)
            return parents

    first = np.random.default_rng(seed).integers(choices, size=(POPULATION, len(choices)))
    algorithm = NSGA2(POPULATION, first, crossover=Copy(1, 1, 1.0), mutation=Single(), eliminate_duplicates=False)
    before = time.process_time()
    minimize(
        Graphs(n_var=len(choices), n_obj=2, n_ieq_constr=1),
        algorithm,
        ("n_eval", evaluations),
        seed=seed,
        copy_algorithm=False,
    )
    return time.process_time() - before, search.archive


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("problems", nargs="*", default=["multiply3", "yacht", "add4", "boston"])
parser.add_argument("--evaluations", type=int, default=20_000)
parser.add_argument("--seeds", type=int, default=10)
parser.add_argument("--nodes", type=int, default=700)
arguments = parser.parse_args()
for name in arguments.problems:
    task, sizes = built_in_problem(name).task, (arguments.evaluations, arguments.nodes)
    for side in (ours, theirs):
        side(task, 0, 200, arguments.nodes)  # It compiles.
    runs = [[side(task, seed, *sizes) for seed in range(arguments.seeds)] for side in (ours, theirs)]
    fronts = [[archive.elites.scores[: len(archive)] for _, archive in side] for side in runs]
    reference = 1.1 * np.vstack([*fronts[0], *fronts[1]]).max(axis=0)
    our_volume, their_volume = (np.mean([moocore.hypervolume(f / reference, [1, 1]) for f in side]) for side in fronts)
    our_time, their_time = (sum(seconds for seconds, _ in side) for side in runs)
    print(f"{name}: {their_time / our_time:.0f}× the rate, {verdict(their_time >= 20 * our_time)}", end="; ")
    print(f"hypervolume {our_volume:.4f} against {their_volume:.4f}, {verdict(our_volume >= their_volume)}", flush=True)

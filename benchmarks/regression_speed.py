"""CGP-GOMEA's evaluations a second over whole runs, as a ratio to plain NumPy on a sample of the same candidates."""

import time

import numpy as np

from bench import DATA_SETS, PAPER_FUNCTIONS, finish, start
from cgpcore.graph.genome import copy_of, count_uses
from cgplab.problems.problem import built_in_problem

SEEDS, EVERY, MAX_LENGTH = range(3), 500, 32


def candidates(task, seed):
    """Every 500th candidate of the run; None for one that is too long to be evaluated."""
    search = start(task, "cgp-gomea", seed, {}, functions=PAPER_FUNCTIONS).search
    objective = search.objective
    while not search.counts.status:
        search.counts.max_evaluations = search.counts.evaluations + EVERY
        while not search.counts.status and search.counts.evaluations < search.counts.max_evaluations:
            search.advance(10**9)
        count_uses(genome := copy_of(search.genome))
        yield objective.frame.expression(genome) if objective.program.totals["length"] <= MAX_LENGTH else None


def numpy_loss(formula, columns, centred):
    values = list(columns)
    for function, arguments in formula.steps:
        values.append(function.numpy(*[values[i] for i in arguments]))
    output = values[formula.roots[0]] - values[formula.roots[0]].mean()
    residuals = centred - output * (output @ centred / (output @ output))
    return residuals @ residuals / len(centred)


def numpy_rate(task):
    count = seconds = 0
    for seed in SEEDS:
        train, sample = task.split(seed)[0], list(candidates(task, seed))
        columns, centred = list(np.ascontiguousarray(train.x.T)), train.y - train.y.mean()
        before = time.perf_counter()
        with np.errstate(all="ignore"):
            for formula in filter(None, sample):
                numpy_loss(formula, columns, centred)
        count, seconds = count + len(sample), seconds + time.perf_counter() - before
    return count / seconds


for name in DATA_SETS:
    task = built_in_problem(name).task
    runs = [finish(task, "cgp-gomea", seed, {}, functions=PAPER_FUNCTIONS) for seed in SEEDS]
    seconds = sum(run["seconds"] for run in runs)
    ours, theirs = sum(run["evaluations"] for run in runs) / seconds, numpy_rate(task)
    print(
        f"{name}: {ours:,.0f} against {theirs:,.0f} a second, {ours / theirs:.1f}×; {seconds / len(runs):.1f} s a run",
        flush=True,
    )

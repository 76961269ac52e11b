"""How CGP-GOMEA's time grows with rows and population, and its memory and punctuality at the largest sizes."""

import resource
import sys
from concurrent.futures import ProcessPoolExecutor

import numpy as np

from bench import finish
from cgpcore.tasks.dataset import Dataset, Rows
from cgplab.problems.problem import built_in_problem


def generated(rows):
    rng = np.random.default_rng(0)
    x = rng.uniform(0.5, 3, (rows, 10))
    y = x[:, 0] * x[:, 1] + np.sin(x[:, 2]) - x[:, 3] / x[:, 4] + rng.normal(0, 0.3, rows)
    return Dataset(Rows(x, y), tuple("abcdefghij"), "y")


def measure(rows, population, budget):
    """In a process of its own, for its peak memory."""
    task = generated(rows) if rows else built_in_problem("boston").task
    outcome = finish(task, "cgp-gomea", 0, budget, population=population)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return outcome["seconds"], outcome["evaluations"], peak / 2**30


if __name__ == "__main__":
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        for what, sizes in ("rows", [(2000, 500), (20_000, 500)]), ("population", [(0, 1000), (0, 10_000)]):
            small, large = (pool.submit(measure, *size, {"iterations": 3}).result() for size in sizes)
            time, evaluations, _ = np.divide(large, small)
            print(f"ten times the {what}: {time:.1f} times the time, for {evaluations:.1f} times the evaluations")
        for what, *size in ("256,000 on Boston", 0, 256_000), ("1,000 on a million rows", 10**6, 1000):
            seconds, _, peak = pool.submit(measure, *size, {"seconds": 15}).result()
            print(f"{what}: {peak:.2f} GB, {seconds - 15:.2f} s over its budget")

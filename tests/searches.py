"""Small tasks, and runs on them in this process."""

import numpy as np

from cgpcore.catalogue import BUILT_IN
from cgpcore.runs.run import Budget, Run
from cgpcore.runs.settings import resolve
from cgpcore.tasks.dataset import Dataset, Rows
from cgpcore.tasks.truth_table import TruthTable

ALL_GATES = ["and", "or", "nand", "nor", "xor", "xnor"]


def random_table(seed, rows, inputs=7, outputs=3):
    """The task, and its inputs, outputs and cared-for bits."""
    rng = np.random.default_rng(seed)
    bits = rng.random((rows, inputs)) < 0.5, rng.random((rows, outputs)) < 0.5, rng.random((rows, outputs)) < 0.8
    bits[2][0] = True
    return TruthTable.from_rows(*bits), *bits


def dataset(x, y, test_fraction=0.25):
    return Dataset(Rows(x, y), tuple(f"f{i}" for i in range(x.shape[1])), "y", test_fraction)


def noisy_dataset(rows=120, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.uniform(-1, 3, (rows, 3))
    return dataset(x, x[:, 0] * x[:, 1] + np.sin(2.5 * x[:, 2]) + rng.normal(0, 0.1, rows))


def next_generation(search):
    """Advances a population until a generation ends."""
    before = search.counts.iterations
    while search.counts.iterations == before:
        search.advance(10**9)
    return search.populations[0]


def checked(task, kind, catalogue=BUILT_IN, **given):
    """The kind, and its settings once it has accepted them for the task."""
    kind = catalogue.kinds[kind, task.family]
    settings, _ = resolve(kind.settings(catalogue), given)
    kind.check(task, settings, catalogue)
    return kind, settings


def start(task, kind="es", seed=0, budget=None, checkpoint=None, catalogue=BUILT_IN, **given):
    kind, settings = checked(task, kind, catalogue, **given)
    return Run(kind.start(task, settings, seed, catalogue), Budget(**budget or {}), checkpoint)


def finish(*arguments, **keywords):
    run = start(*arguments, **keywords)
    run.advance()
    return run.outcome()


def timeless(outcome):
    curve = [(point["evaluations"], point["loss"]) for point in outcome["curve"]]
    return repr({**outcome, "seconds": None, "curve": curve})

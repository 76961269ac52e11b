"""Seeded runs and defaults that may change only with their kind's revision.

A run's id leaves defaults and code out, so without a new revision old and new runs would pool unnoticed.
`PYTHONPATH=tests python tests/core/test_pins.py` pins what is new or has a new revision, and changes no other pin.
"""

import hashlib
import json
import os
from pathlib import Path

import llvmlite.binding
import numba
import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from cgpcore.catalogue import BUILT_IN
from cgpcore.runs.run import Budget, Run
from cgplab.experiment.entry import Entry
from cgplab.experiment.plugins import Plugin, catalogue_with
from cgplab.problems.problem import Problem, built_in_problem, file_problem
from cgplab.readers.tables.options import TableOptions
from searches import ALL_GATES, dataset, noisy_dataset, random_table

PINS = Path(__file__).with_name("pins")
BLAS = next((each.get("architecture") for each in threadpool_info() if "numpy" in each["filepath"]), None)
MACHINE = f"{llvmlite.binding.get_host_cpu_name()}-{BLAS}-numpy{np.__version__}" + "-checked" * bool(
    numba.config.BOUNDSCHECK
)
"""What decides how sums are rounded. Bounds checks keep loops from being vectorised, which changes that too."""

# Its parts have the names of built-in ones, over which they win.
PLUGIN = Plugin(
    Path("pinned.py"),
    """
from cgpcore.plugin import *

@function
def tanh(x):
    return x * x - 1.0

@mutation(Setting("links", 2))
def probabilistic(genome, rng, settings):
    for _ in range(settings.links):
        slot = genome.inputs + below(rng, genome.nodes_end - genome.inputs)
        genome.genes[slot, 2] = below(rng, choices(genome, slot, 2))
    mutate_slot(genome, genome.inputs + below(rng, len(genome.genes) - genome.inputs), rng)

@search(Setting("share", 0.1))
def ga(problem, state, rng, settings):
    genes = rng.integers(problem.choices)
    if state:
        kept = rng.random(len(genes)) >= settings.share
        genes[kept] = state["genes"][kept]
    loss = problem.evaluate(genes)
    if not state or loss <= state["loss"]:
        state.update(genes=genes, loss=loss)
""",
)


def whole_numbers():
    """With + − × and no scaling, nothing is rounded on this table, so every CPU makes the same run."""
    x = np.random.default_rng(0).integers(-2, 3, (64, 3)).astype(float)
    y = np.full(64, -4.0)
    y[np.argsort(x[:, 0] * x[:, 1] + x[:, 2], kind="stable")[32:]] = 4.0
    return dataset(x, y, test_fraction=0)


PROBLEMS = {
    **{name: built_in_problem(name) for name in ("parity3", "multiply2", "multiply3", "add2", "add6")},
    **{name: file_problem(PINS / f"{name}.blif", TableOptions()) for name in ("compare4", "add12")},
    "long": Problem("long", random_table(0, 700)[0]),
    "whole": Problem("whole", whole_numbers()),
    "noisy": Problem("noisy", noisy_dataset()),
    "pendulum": file_problem(PINS.parents[1] / "fitting" / "tables" / "pendulum.csv", TableOptions()),
}
ROUNDED = ("noisy", "pendulum")
"""On these one rounding difference changes a search, so each machine has pins of its own."""
REORDERS = ("none", "original", "equidistant", "uniform", "end", "skewed")
MUTATIONS = ({}, {"mutation": "point", "rate": 0.03}, {"mutation": "semantic"})
EXACT = {"functions": ["add", "sub", "mul"], "linear_scaling": False}
TUNED = {"constants": True, "optimize_constants": True}
ON_FORMULAS = (
    ("es", {"nodes": 30}),
    ("es", {"nodes": 30, "mutation": "point", "rate": 0.05, "reorder": "original", "offspring": 6}),
    ("es", {"nodes": 30, "reorder": "dag"}),
    ("es", {"nodes": 30, "reorder": "equidistant"}),
    ("cgp-gomea", {"population": 20, "rows": 3, "columns": 5, "levels_back": 2}),
    ("cgp-gomea", {"population": 20, "rows": 1, "columns": 30, "initialization": "capped", "truncate": 40}),
    ("cgp-gomea", {"population": "auto", "rows": 1, "columns": 3}),
    ("gp-gomea", {"population": 40, "height": 3}),
    ("cgp-classic", {"population": 60}),
)
DRIFTS = (
    {},
    {"functions": ["aig"]},
    {"functions": ["and", "xor", "not", "mux", "maj"]},
    {"objective": "depth"},
    {"max_depth": 7},
    {"max_error": 3},
    {"mean_error": 1.5},
)
LAWS = (
    {},
    {"loss": "absolute", "select": "accuracy", "max_length": 16},
    {"start": "a * f0 * f1 + sin(b * f2)", "intercept": False},
    {"annealing": 1.0, "functions": ["add", "mul", "div", "exp", "tanh"]},
)
CASES = [
    *(("multiply2", "es", {"reorder": reorder, **mutation}) for reorder in REORDERS for mutation in MUTATIONS),
    *(("multiply2", "es", {"reorder": "dag", **mutation}) for mutation in MUTATIONS[:2]),
    *(("long", "es", {"offspring": offspring, "nodes": 40, "functions": ALL_GATES}) for offspring in (1, 4, 7)),
    *(("add2", "es", {"minimize": True, "functions": ALL_GATES, **mutation}) for mutation in MUTATIONS),
    ("parity3", "es", {"offspring": 200}),
    ("add6", "es", {"mutation": "semantic", "functions": ALL_GATES, "reorder": "equidistant"}),
    ("multiply2", "es", {"mutation": "probabilistic", "rate": 0.03, "levels_back": 30}),
    *(("multiply2", "ga", {"crossover": crossover}) for crossover in BUILT_IN.crossovers),
    *(("multiply2", "ga", {"selection": selection, "population": 5}) for selection in ("plus", "comma")),
    *(("multiply2", kind, {}) for kind in ("cgp-gomea", "cgp-classic", "cgp-anneal")),
    ("whole", "ga", {"nodes": 20, **EXACT}),
    ("multiply2", "ga", {"selection": "lexicase", "reorder": "original"}),
    ("multiply2", "nsga2", {}),
    ("multiply2", "map-elites", {"descriptors": {"active_nodes": [0, 40, 20], "depth": [0, 12, 12]}}),
    ("multiply2", "cgp-gomea", {"objectives": ["loss", "active_nodes"], "population": 30}),
    ("multiply2", "es", {"plugin": True, "mutation": "probabilistic", "links": 3}),
    ("parity3", "ga", {"plugin": True, "nodes": 20, "share": 0.05}),
    ("whole", "ga", {"plugin": True, "nodes": 20, **EXACT, "functions": ["add", "mul", "tanh"]}),
    *(("multiply3", "drift", settings) for settings in DRIFTS),
    *((name, "drift", {}) for name in ("add6", "compare4", "add12")),
    *(("noisy", "cgp-laws", settings) for settings in LAWS),
    ("pendulum", "cgp-laws", {}),
    *(("whole", kind, settings | EXACT) for kind, settings in ON_FORMULAS),
    *(("noisy", kind, settings | more) for kind, settings in ON_FORMULAS for more in ({}, TUNED)),
    ("noisy", "cgp-anneal", {"cycle": 2000, **TUNED}),
]


def name_of(case):
    return f"{case[0]} {case[1]} {' '.join(f'{key}={value}' for key, value in case[2].items())}".strip()


def plugins_of(case):
    return (PLUGIN,) if "plugin" in case[2] else ()


def kind_of(case):
    return catalogue_with(plugins_of(case)).kinds[case[1], PROBLEMS[case[0]].task.family]


def runs_of(case):
    """For each seed the run's id, its counts, its size, and a digest of its solution and its course."""
    problem, kind, plugins = PROBLEMS[case[0]], kind_of(case), plugins_of(case)
    settings = {name: value for name, value in case[2].items() if name != "plugin"}
    evaluations = (
        1503 if plugins and kind.name == "ga" else {"drift": 100_003, "cgp-laws": 150_003}.get(kind.name, 20_003)
    )
    budget, seeds = {"evaluations": evaluations}, [0] if kind.name in ("drift", "cgp-laws") else [0, 1]
    cell, runs = Entry(problem, "label", kind, settings, {}, budget, plugins).cell({}, seeds), []
    for seed, run_id in enumerate(cell.run_ids(cell.seeds)):
        with threadpool_limits(1, "blas"):
            run = Run(kind.start(problem.task, cell.params, seed, catalogue_with(plugins)), Budget(**budget))
            run.advance()
            outcome = run.outcome()
        rest = [outcome["expression"], outcome["genome"], [point["evaluations"] for point in outcome["curve"]]]
        front = [entry["expression"] for entry in outcome["extra"].get("front", [])]
        digest = hashlib.sha256(json.dumps([*rest, outcome["active_positions"], front]).encode()).hexdigest()[:16]
        runs.append([run_id, outcome["iterations"], outcome["evaluations"], outcome["active_nodes"], digest])
    return runs


def file_of(case):
    return PINS / (f"runs-{MACHINE}.json" if case[0] in ROUNDED else "runs.json")


def defaults_of(kind):
    settings = kind.settings(catalogue_with(()))
    return {f"{each.name} {each.when or ''}".strip(): each.default for each in settings}


def pins_in(file):
    return json.loads(file.read_text()) if file.exists() else {}


def pinned(file, name, kind):
    pin = pins_in(file).get(name)
    if pin is None or pin["revision"] < kind.revision:
        is_of_this_machine = file.name != "runs.json" and file.name.startswith("runs")
        reason = f"{file.name} has no pin of revision {kind.revision}; this file's docstring says how to make one"
        (pytest.fail if os.environ.get("CI") and not is_of_this_machine else pytest.skip)(reason)
    return pin["pinned"]


KINDS = {" on ".join(key): kind for key, kind in catalogue_with(()).kinds.items()}


@pytest.mark.parametrize("case", CASES, ids=name_of)
def test_a_seeded_run_changes_only_with_its_kinds_revision(case):
    before = pinned(file_of(case), name_of(case), kind_of(case))
    assert runs_of(case) == before


@pytest.mark.parametrize("name", KINDS)
def test_a_default_changes_only_with_its_kinds_revision(name):
    assert defaults_of(KINDS[name]) == pinned(PINS / "defaults.json", name, KINDS[name])


def test_every_search_has_a_pinned_run():
    assert {kind for _, kind, settings in CASES if "plugin" not in settings} == {name for name, _ in BUILT_IN.kinds}


def pin(file, name, kind, value):
    pins = pins_in(file)
    if name in pins and pins[name]["revision"] == kind.revision:
        value = value | pins[name]["pinned"] if isinstance(value, dict) else pins[name]["pinned"]
    pins[name] = {"revision": kind.revision, "pinned": value}
    file.write_text("{\n" + ",\n".join(f"{json.dumps(k)}: {json.dumps(v)}" for k, v in pins.items()) + "\n}\n")


if __name__ == "__main__":
    for name, kind in KINDS.items():
        pin(PINS / "defaults.json", name, kind, defaults_of(kind))
    for case in CASES:
        pin(file_of(case), name_of(case), kind_of(case), runs_of(case))

"""Fronts, grids, cases, weights and memory through Ray, `merge` and `verify`."""

import pytest

import cgplab
from commands import command, results, write_config

PLUGIN = """
import numpy as np
from cgpcore.plugin import problem

SIGNAL = np.sin(np.linspace(0, 6, 30))
SMOOTHED = np.convolve(SIGNAL, [0.5, 0.3, 0.2])[:30]

@problem(inputs=["u"], outputs=["y"])
def lowpass(program, rng, settings):
    errors = np.abs(program(SIGNAL[:, None])[:, 0] - SMOOTHED)
    worst = float(errors.max())
    return {"loss": float(errors.mean()), "worst": worst, "cases": errors, "violation": max(0.0, worst - 1)}
"""
ALGORITHMS = [
    {"kind": "nsga2", "objectives": ["worst", "active_nodes"], "recurrent": 0.2, "weights": True},
    {"kind": "cgp-gomea", "objectives": ["worst", "active_nodes"], "population": 50},
    {"kind": "map-elites", "descriptors": {"active_nodes": [0, 20, 10]}, "recurrent": 0.1},
    {"kind": "ga", "selection": "epsilon-lexicase", "constants": True, "reorder": "equidistant"},
]


@pytest.mark.system
def test_runs_from_ray_and_from_one_machine_agree_merge_and_verify(tmp_path):
    (tmp_path / "mine.py").write_text(PLUGIN)
    study = {"plugins": ["mine.py"], "problems": ["lowpass"], "algorithms": ALGORITHMS, "budget": {"evaluations": 600}}
    for out, seeds, options in (("ray", [0, 1], ("--address", "local")), ("alone", [1, 2], ())):
        config = write_config(tmp_path, seeds=seeds, **study)
        command("run", config, "--out", out, "--workers", 1, "--mlflow", "off", *options, cwd=tmp_path)
    first, second = ([run for run in results(tmp_path / out / "trial") if run["seed"] == 1] for out in ("ray", "alone"))
    assert first == second
    assert "12 runs are in" in command("merge", "ray/trial", "alone/trial", "--out", "joined", cwd=tmp_path)
    assert set(cgplab.load_fronts(tmp_path / "joined" / "trial").seed) == {0, 1, 2}
    command("verify", "joined/trial", "--run-plugins", cwd=tmp_path)

"""Running the real command, and reading what it stored."""

import json
import os
import subprocess
import sys
import time
from collections import Counter
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pytest

from cgplab.fitting.parallel import usable_cores
from cgplab.quiet import MLFLOW_ENVIRONMENT
from cgplab.store.runs import read_runs

CGPLAB = str(Path(sys.executable).with_name("cgplab"))
RESULT = ["run_id", "seed", "stop_reason", "solved", "iterations", "evaluations", "loss", "expression", "genome"]

needs_two_cores = pytest.mark.skipif(usable_cores() < 2, reason="needs two cores")


def write_config(folder, **config):
    """JSON is YAML."""
    defaults = {
        "name": "trial",
        "seeds": 4,
        "budget": {"iterations": 10**5},
        "problems": ["parity3"],
        "algorithms": [{"kind": "es"}],
    }
    path = Path(folder) / f"{config.get('name', 'trial')}.yaml"
    path.write_text(json.dumps(defaults | config))
    return path


def launch(*arguments, cwd, prefix=(), env=None):
    own = {name: value for name, value in os.environ.items() if not name.startswith(("RAY_", "MLFLOW_"))}
    command = [*prefix, CGPLAB, *map(str, arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen(command, cwd=cwd, env=own | (env or {}), start_new_session=True, **pipes)


def finished(process, status=0):
    out, err = process.communicate(timeout=400)
    assert process.returncode == status, out + err
    assert "Traceback" not in err, err
    return out + err


def command(*arguments, status=0, **options):
    return finished(launch(*arguments, **options), status)


def wait_until(condition, seconds=240):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.2)
    return result


@contextmanager
def paused(process):
    """So that the order of events is the test's, and does not depend on how fast the machine is."""
    process.suspend()
    try:
        yield
    finally:
        with suppress(psutil.NoSuchProcess):
            process.resume()


def stored_count(folder):
    return len(read_runs(folder / "runs", ["run_id"]))


def results(folder):
    """What must not depend on how the runs were made."""
    rows = read_runs(folder / "runs", RESULT).sort_by("run_id").to_pylist()
    assert len({row["run_id"] for row in rows}) == len(rows)
    return rows


def alive(processes):
    def is_alive(process):
        try:
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    return list(filter(is_alive, processes))


def mlflow_client(uri):
    os.environ.update(MLFLOW_ENVIRONMENT)
    from mlflow import MlflowClient

    return MlflowClient(uri)


def mlflow_runs(uri, name, condition=""):
    client = mlflow_client(uri)
    return client.search_runs([client.get_experiment_by_name(name).experiment_id], condition, max_results=5000)


def assert_mirrored(folder, uri=None):
    logged = mlflow_runs(uri or f"sqlite:///{folder.parent / 'mlflow.db'}", folder.name)
    assert Counter(run.data.tags["run_id"] for run in logged) == Counter(row["run_id"] for row in results(folder))

"""Runs in child processes: how Ray takes over from them, and when they are used again."""

import os
import subprocess
import sys
import textwrap

import psutil
import pytest

import cgplab
from cgplab.execution import cluster
from cgplab.execution.campaign import Options, campaign_for
from cgplab.experiment.experiment import read_experiment
from cgplab.store.folder import Folder
from commands import alive, results, wait_until, write_config

PLUGIN = """
    import os, sys, time
    from cgpcore.plugin import Setting, search

    @search(Setting("folder", "nowhere"))
    def logged(problem, state, rng, settings):
        import beside
        began = time.time()
        if rng.bit_generator.seed_seq.entropy == beside.FATAL_SEED:
            os._exit(1)
        if os.path.exists(f"{settings.folder}/slow"):
            time.sleep(0.3)
        with open(f"{settings.folder}/log", "a") as log:
            print(began, time.time(), os.getpid(), int("ray" in sys.modules), beside.FATAL_SEED, file=log)
        problem.evaluate(rng.integers(problem.choices))
"""


@pytest.fixture
def config(tmp_path):
    def write(fatal_seed=-1, **changes):
        (tmp_path / "mine.py").write_text(textwrap.dedent(PLUGIN))
        (tmp_path / "beside.py").write_text(f"FATAL_SEED = {fatal_seed}\n")
        (tmp_path / "log").write_text("")
        algorithms = [{"kind": "logged", "folder": str(tmp_path)}]
        return write_config(tmp_path, plugins=["mine.py"], algorithms=algorithms, budget={"iterations": 1}, **changes)

    return write


def log(folder):
    """Each run's start, end, process, whether that is Ray's, and the seed that its module names."""
    return sorted(tuple(map(float, line.split())) for line in (folder / "log").read_text().splitlines())


def test_a_worker_is_used_again_until_a_module_or_the_environment_changes(config, tmp_path, monkeypatch):
    def made(out, **changes):
        cgplab.run(config(**changes), tmp_path / out, workers=1, mlflow="off")
        [worker] = {line[2:] for line in log(tmp_path)}
        return worker

    first, again, edited = made("first"), made("again"), made("edited", fatal_seed=-2)
    assert first == again
    assert (first[1:], edited[1:]) == ((0, -1), (0, -2))
    assert edited[0] != first[0]
    monkeypatch.setenv("SOMETHING", "new")
    assert made("moved", fatal_seed=-2)[0] != edited[0]


@pytest.mark.system
def test_a_run_that_keeps_killing_its_worker_takes_no_neighbour_along(config, tmp_path):
    folder = cgplab.run(config(fatal_seed=7, seeds=30), tmp_path, mlflow="off")
    [failure] = Folder(folder).failures().values()
    assert (failure["seed"], len(cgplab.load(folder))) == (7, 29)
    assert failure["error"] == "The worker ended with status 1\nlogged on parity3: its worker died 3 times"


@pytest.mark.system
def test_ray_takes_over_lasting_work_within_the_same_cores_and_with_the_same_results(config, tmp_path, monkeypatch):
    experiment = read_experiment(config(seeds=1000))
    monkeypatch.setenv("CGPLAB_LOCAL_SECONDS", "0.5")
    (tmp_path / "slow").touch()
    with campaign_for(experiment, Options(tmp_path / "both", workers=1, mlflow="off")) as campaign:
        campaign.request(experiment.cells()[0])
        while campaign.outstanding:
            campaign.step()
            if any(line[3] for line in log(tmp_path)):
                (tmp_path / "slow").unlink(missing_ok=True)
    starts, ends, _, on_ray, _ = zip(*log(tmp_path), strict=True)
    assert (on_ray[0], on_ray[-1], len(on_ray)) == (0, 1, 1000)
    assert all(end <= start for end, start in zip(ends, starts[1:], strict=False))
    monkeypatch.delenv("CGPLAB_LOCAL_SECONDS")
    assert results(campaign.folder.path) == results(cgplab.run(config(seeds=1000), tmp_path / "local", mlflow="off"))


def test_the_runs_go_on_if_ray_cannot_start(config, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("CGPLAB_LOCAL_SECONDS", "0.001")
    monkeypatch.setitem(cluster._HEAD_ENVIRONMENT, "PYTHONHASHSEED", "with which no Python starts")
    (tmp_path / "slow").touch()
    assert len(cgplab.load(cgplab.run(config(seeds=6), tmp_path, workers=1, mlflow="off"))) == 6
    assert "The runs go on without it" in capsys.readouterr().err


@pytest.mark.system
def test_warm_workers_end_with_their_program_and_import_nothing_from_the_working_folder(config, tmp_path):
    (tmp_path / "numba.py").write_text("raise SystemExit('imported from the working folder')")
    script = f"import cgplab; cgplab.run({str(config())!r}, workers=1, mlflow='off'); print(flush=True); input()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-P", "-c", script], cwd=tmp_path, **pipes) as program:
        program.stdout.readline()
        worker = psutil.Process(int(log(tmp_path)[0][2]))
        assert alive([worker])
        os.kill(program.pid, 9)
    wait_until(lambda: not alive([worker]), 30)

"""The command as a process: what it prints, whom it contacts, and what is left when it is stopped."""

import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from commands import (
    alive,
    assert_mirrored,
    command,
    finished,
    launch,
    mlflow_runs,
    results,
    stored_count,
    wait_until,
    write_config,
)
from servers import free_port

pytestmark = pytest.mark.system

LONG = {"seeds": 1000, "problems": ["multiply4"], "budget": {"iterations": 60_000}}
ALONE = ("--workers", 1)  # Each worker takes seconds to start.


def test_a_run_contacts_nothing_outside_and_fills_both_stores(tmp_path, program, root_user):
    algorithms = [{"label": name, "kind": "es", "reorder": name} for name in ("none", "equidistant")]
    config, trace = write_config(tmp_path, algorithms=algorithms), tmp_path / "trace"
    isolated = [program("unshare"), "--net", "sh", "-c", f'{program("ip")} link set lo up && exec "$@"', "sh"]
    traced = [program("strace"), "-f", "--seccomp-bpf", "-e", "trace=connect,sendto,bind", "-o", trace]
    run = "run", config, "--address", "local"
    assert re.search(r"parity3 +equidistant +4 +4 ", command(*run, cwd=tmp_path, prefix=isolated + traced))
    addresses = set(re.findall(r'(?:inet_addr\(|AF_INET6, )"([^"]+)"', trace.read_text()))
    assert {"127.0.0.1"} <= addresses <= {"127.0.0.1", "::1", "::ffff:127.0.0.1"}
    assert_mirrored(tmp_path / "results" / "trial")
    uri = f"sqlite:///{tmp_path}/results/mlflow.db"
    assert len(mlflow_runs(uri, "trial", "params.problem = 'parity3' and params.label = 'none'")) == 4


def test_however_the_driver_is_stopped_nothing_stays_behind_and_the_result_is_the_same(tmp_path):
    config, folder = write_config(tmp_path, **LONG), tmp_path / "results" / "trial"
    on_ray = "--address", "local"
    for send, number, status, options in (
        (os.killpg, signal.SIGINT, 130, on_ray),
        (os.killpg, signal.SIGINT, 130, ()),
        (os.killpg, signal.SIGTERM, 130, (*on_ray, "--mlflow", "off")),
        (os.kill, signal.SIGTERM, 130, (*on_ray, "--mlflow", "off")),
        (os.kill, signal.SIGKILL, -9, on_ray),
        (os.kill, signal.SIGKILL, -9, ()),
    ):
        before, driver = stored_count(folder), launch("run", config, *ALONE, *options, cwd=tmp_path)
        wait_until(lambda: stored_count(folder) > before)  # noqa: B023
        family = psutil.Process(driver.pid).children(recursive=True)
        send(driver.pid, number)
        finished(driver, status)
        wait_until(lambda: not alive(family), 30)  # noqa: B023
        assert before < len(results(folder)) < LONG["seeds"]
    write_config(tmp_path, **LONG | {"seeds": max(run["seed"] for run in results(folder)) + 8})
    command("run", config, *ALONE, cwd=tmp_path)
    command("run", config, *ALONE, "--out", "clean", "--mlflow", "off", cwd=tmp_path)
    assert results(folder) == results(tmp_path / "clean" / "trial")
    assert_mirrored(folder)


def test_an_experiment_has_one_driver_at_a_time(tmp_path):
    config = write_config(tmp_path, seeds=1, problems=["multiply6"], budget={"seconds": 3600})
    driver = launch("run", config, *ALONE, "--mlflow", "off", cwd=tmp_path)
    try:
        wait_until((tmp_path / "results" / "trial" / "manifest.json").exists)
        assert "driver is running" in command("status", "results/trial", cwd=tmp_path)
        assert "another driver is already running" in command("run", config, cwd=tmp_path, status=2)
    finally:
        driver.terminate()
    finished(driver, 130)


def test_with_mlflow_down_the_experiment_finishes_and_sync_fills_the_gap_without_ray(tmp_path):
    config, folder, nobody = write_config(tmp_path), tmp_path / "results" / "trial", f"127.0.0.1:{free_port()}"
    assert "is behind" in command("run", config, *ALONE, "--mlflow", f"http://{nobody}", cwd=tmp_path)
    for _ in range(2):
        command("sync", folder, cwd=tmp_path)
    assert_mirrored(folder)
    assert "4 runs are in" in command("run", config, "--address", nobody, "--mlflow", "off", cwd=tmp_path)
    assert f"cannot reach the Ray cluster at {nobody}" in command(
        "run", config, "--address", nobody, "--set", "seeds=5", cwd=tmp_path, status=2
    )


def test_a_full_disk_is_one_message_and_harms_nothing(tmp_path, program, root_user):
    config, disk = write_config(tmp_path, seeds=3000), tmp_path / "disk"
    disk.mkdir()
    script = '"$@" --set seeds=3 && "$@"; status=$?; cp -r disk copy; exit $status'
    prefix = [program("unshare"), "--mount", "sh", "-c", f"mount -t tmpfs -o size=100k none disk; {script}", "sh"]
    printed = command("run", config, *ALONE, "--out", disk, "--mlflow", "off", cwd=tmp_path, prefix=prefix, status=2)
    assert "cannot be written: No space left on device" in printed
    assert len(results(tmp_path / "copy" / "trial")) >= 3
    assert not list((tmp_path / "copy").rglob("*.tmp"))


def test_a_built_wheel_holds_both_packages_and_writes_its_configs(tmp_path):
    subprocess.run(
        [sys.executable, "-m", "build", "--wheel", "--no-isolation", "-o", tmp_path],
        cwd=Path(__file__).parents[2],
        check=True,
    )
    [wheel] = tmp_path.glob("*.whl")
    subprocess.run([sys.executable, "-m", "zipfile", "-e", wheel, tmp_path / "site"], check=True)
    installed = {"cwd": tmp_path, "env": {"PYTHONPATH": str(tmp_path / "site")}}
    command("init", **installed)
    assert (tmp_path / "site" / "cgpcore" / "plugin.py").exists()
    assert (tmp_path / "site" / "cgplab" / "configs" / "quickstart.yaml").exists()
    assert "140 of them to make" in command("run", "configs/quickstart.yaml", "--dry-run", **installed)

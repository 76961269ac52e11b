"""A fit loses neither its own result, nor a model's quality and options, nor a file of the user's."""

import json
import os
import pty
import shutil
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import psutil
import pytest
from typer.testing import CliRunner

from cgplab import CGPRegressor
from cgplab.cli import app
from cgplab.errors import InputError
from commands import CGPLAB, finished, launch, needs_two_cores, wait_until


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    shutil.copytree(Path(__file__).with_name("tables"), tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def fit(line):
    record = json.loads(CliRunner().invoke(app, f"fit {line} --json --workers 1", catch_exceptions=False).stdout)
    return record | {"extra": json.loads(record["extra"])}


def noisy_table(seed, rows=120):
    rng = np.random.default_rng(seed)
    a, b, c = x = rng.uniform(0.5, 4, (3, rows))
    y = [2.7 * (a + 2 * b) / c, 1.3 * np.exp(-0.7 * a) * b + 0.4, np.sin(1.9 * a) + 0.3 * b * c][seed % 3]
    table = np.column_stack([*x, y + 0.01 * y.std() * rng.normal(size=rows)])
    np.savetxt("noisy.csv", table, delimiter=",", header="a,b,c,y", comments="")
    return table


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("evaluations", [1, 100])
def test_resuming_never_makes_a_model_worse(seed, evaluations):
    noisy_table(seed)
    first = fit("noisy.csv --evaluations 6000 --save m")
    second = fit(f"noisy.csv --resume m --save m --evaluations {evaluations}")
    assert first["train_r2"] > 0.5
    assert second["loss"] <= first["loss"] * (1 + 1e-9)


def test_a_warm_start_keeps_the_formula_under_any_budget():
    table = noisy_table(1)
    model = CGPRegressor(evaluations=6000, random_state=0, warm_start=True).fit(table[:, :3], table[:, 3])
    before = model.score(table[:, :3], table[:, 3])
    assert (
        model.set_params(evaluations=1).fit(table[:, :3], table[:, 3]).score(table[:, :3], table[:, 3]) > before - 1e-9
    )


def test_a_model_keeps_the_options_of_its_table_until_others_are_given():
    first = fit("joules.csv --units m=kg,v=m/s,e=J --test-fraction 0.5 --evaluations 3000 --save m")
    second = fit("joules.csv --resume m --save m --evaluations 3000")
    assert second["problem_hash"] == first["problem_hash"]
    assert second["extra"]["options"] == {"test_fraction": 0.5, "units": "m=kg,v=m/s,e=J"}
    third = fit("joules.csv --resume m --test-file joules.csv --evaluations 1")
    assert third["extra"]["options"].keys() == {"test_file", "units"}


@pytest.mark.parametrize("name", ["line.csv", "settings.json", "/dev/null", "/proc/none/m"])
def test_a_place_that_cannot_take_the_model_is_refused_before_the_search(name):
    Path("settings.json").write_text('{"format_version": 1}')
    with pytest.raises(InputError, match=r"is not a model|cannot be written"):
        fit(f"growth.csv --seconds 10000 --save {name}")


@pytest.mark.parametrize(
    ("line", "message"),
    [("--test-fraction 2", "^--test-fraction: expected"), ("--units header", "give --units like 'r=m")],
)
def test_a_message_names_the_flag_that_was_typed(line, message):
    with pytest.raises(InputError, match=message):
        fit(f"line.csv {line}")


def searching_workers(process):
    """A worker is started half a second into the search."""
    return wait_until(psutil.Process(process.pid).children)


@pytest.mark.system
def test_a_closed_terminal_saves_the_best_so_far():
    noisy_table(2)
    ours, theirs = pty.openpty()
    terminal = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    command = ["setsid", "--ctty", CGPLAB, "fit", "noisy.csv", "--seconds", "600", "--save", "m"]
    with subprocess.Popen(command, **terminal) as process:
        os.close(theirs)
        shown = b""
        while b"best so far" not in shown:
            shown += os.read(ours, 4096)
        os.close(ours)
        process.wait(120)
    assert json.loads(Path("m").read_text())["stop_reason"] == "interrupted"


@pytest.mark.system
@needs_two_cores
def test_no_number_of_interrupts_loses_the_fit(folder):
    noisy_table(2, 200_000)
    process = launch("fit", "noisy.csv", "--seconds", 600, "--workers", 2, "--save", "m", cwd=folder)
    searching_workers(process)
    while not Path("m").exists():
        assert process.poll() is None
        process.send_signal(signal.SIGINT)
        time.sleep(0.02)
    assert "Training R²" in process.communicate()[0]
    assert json.loads(Path("m").read_text())["stop_reason"] == "interrupted"


@pytest.mark.system
@needs_two_cores
def test_a_crashed_worker_is_reported_and_the_fit_goes_on(folder):
    noisy_table(2)
    process = launch("fit", "noisy.csv", "--seconds", 600, "--workers", 2, cwd=folder)
    searching_workers(process)[0].kill()
    assert any("without worker 2, which was killed by SIGKILL" in line for line in process.stderr)
    process.terminate()
    assert "Training R²" in finished(process, 130)

"""What goes wrong while Ray starts is told, tried again, and can be interrupted."""

import signal
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from commands import alive, finished, launch, paused, wait_until, write_config

pytestmark = pytest.mark.system


@pytest.fixture
def start(tmp_path):
    drivers = []

    def launch_driver(**variables):
        options = "--address", "local", "--workers", 1, "--mlflow", "off"
        drivers.append(launch("run", write_config(tmp_path), *options, cwd=tmp_path, env=variables))
        return drivers[-1]

    yield launch_driver
    for driver in drivers:
        driver.kill()


def descendant(driver, sign):
    """The process below the driver whose program or script has this in its name, as soon as there is one."""

    def find():
        for process in psutil.Process(driver.pid).children(recursive=True):
            with suppress(psutil.Error):
                if any(sign in word and "=" not in word for word in process.cmdline()[:4]):
                    return process
        return None

    return wait_until(find)


@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 130), (signal.SIGKILL, -9)])
def test_a_driver_that_is_stopped_while_ray_starts_leaves_nothing_behind(start, number, status):
    head = descendant(driver := start(), "cgplab.execution.head")
    folder = Path(head.cmdline()[-2])
    with paused(head):
        family = psutil.Process(driver.pid).children(recursive=True)
        driver.send_signal(number)
        assert "trying again" not in finished(driver, status)
        wait_until(lambda: not alive(family) and not folder.exists(), 30)


def test_an_agent_that_is_slow_to_start_holds_nothing_up(start):
    with paused(descendant(driver := start(), "dashboard/agent.py")):
        printed = finished(driver)
    assert "4 runs are in" in printed
    assert "trying again" not in printed


def test_a_ray_that_dies_is_started_again_and_a_worker_that_never_comes_is_not_waited_for_ever(start):
    driver = start(CGPLAB_WAIT_SECONDS="0.01")
    descendant(driver, "cgplab.execution.head").kill()
    printed = finished(driver, 2)
    assert "Ray did not start (the process that starts it died); trying again." in printed
    assert "no run could begin for 0.01 s (CGPLAB_WAIT_SECONDS): Ray has no worker ready" in printed

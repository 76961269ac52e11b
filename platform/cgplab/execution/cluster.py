"""Starting Ray on this machine, on loopback and silent, or joining a cluster."""

import json
import logging
import os
import secrets
import select
import socket
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from site import getuserbase
from typing import Any
from urllib.parse import urlsplit

from cgpcore.compiler.kernel_cache import CACHE_HOME
from cgplab.errors import InputError, gist, say
from cgplab.execution.supervisor import START_SECONDS
from cgplab.interrupts import waiting_for
from cgplab.processes import import_path
from cgplab.quiet import RAY_ENVIRONMENT, environment

_CONNECT_SECONDS, _JOIN_SECONDS, _SETTLING_SECONDS = 5, 18, 3
_ATTEMPTS = 3
_QUOTA_FILES = ["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]
# Ray's handler answers SIGTERM with a stack trace, and in a worker that is out of memory it can abort in a loop.
_DRIVER_ENVIRONMENT = RAY_ENVIRONMENT | {"RAY_DISABLE_FAILURE_SIGNAL_HANDLER": "1"}
_LOCAL_ENVIRONMENT = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}  # Keeps Ray on loopback, on Linux too.
_HEAD_ENVIRONMENT = {
    "RAY_raylet_start_wait_time_s": str(START_SECONDS),  # Its own 30 s are too few on a busy machine.
    "RAY_worker_niceness": "0",  # At Ray's own low priority, any other program would eat a run's seconds.
    # Workers start with the first tasks. One that Ray starts ahead and that dies leaves the driver waiting for ever.
    "RAY_enable_worker_prestart": "0",
    "RAY_prestart_worker_first_driver": "0",
}


def own_cores() -> int:
    """Within a container's quota, and the share that Slurm or taskset gives."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    for files in _QUOTA_FILES:
        with suppress(OSError, ValueError):
            quota, period = map(int, " ".join(Path("/sys/fs/cgroup", name).read_text() for name in files).split())
            cores = min(cores, max(1, quota // period)) if quota > 0 else cores
    return cores


def has_ray() -> bool:
    return "ray" in sys.modules and sys.modules["ray"].is_initialized()


def _ray() -> Any:
    import ray

    if not ray.is_initialized():  # This process may have held another cluster's token before.
        ray._raylet.AuthenticationTokenLoader.instance().reset_cache()
    return ray


def _job_config(ray: Any) -> Any:
    """Ray has its workers import from the driver's working folder, which may be an unpacked bundle.

    With this config they get only those folders from which the driver itself imports.
    """

    class DriversPathsOnly(ray.job_config.JobConfig):
        def _serialize(self) -> Any:
            own = set(map(os.path.realpath, sys.path))
            self._py_driver_sys_path: list[str] = [p for p in self._py_driver_sys_path if os.path.realpath(p) in own]
            return super()._serialize()

    return DriversPathsOnly()


@contextmanager
def _session(address: str, seconds: float) -> Iterator[None]:
    ray, problems = _ray(), list[str]()

    def join() -> None:
        try:
            ray.init(address, job_config=_job_config(ray), log_to_driver=False, logging_level=logging.ERROR)
        except Exception as error:
            problems.append(gist(error))

    joining = threading.Thread(target=join, daemon=True)  # Ray itself would try for many minutes.
    joining.start()
    try:
        with waiting_for(f"the Ray cluster at {address}"):
            joining.join(seconds)
        if joining.is_alive() or problems:
            reason = problems[0] if problems else "no answer; run cgplab on one of the cluster's machines"
            raise InputError(f"cannot join the Ray cluster at {address}: {reason}")
        yield
    finally:
        joining.join(_SETTLING_SECONDS)  # A Ray that ends while it is being joined takes this process along.
        if not joining.is_alive():
            ray.shutdown()


class LocalRay:
    """A Ray that starts in the background. Its supervisor ends it when the pipe to that closes."""

    def __init__(self, workers: int | None) -> None:
        self.environment = _LOCAL_ENVIRONMENT | {"RAY_AUTH_TOKEN": secrets.token_hex(32)}
        self._cores, self._attempts = workers or own_cores(), 0
        self._address: str | None = None
        self._launch()

    def _launch(self) -> None:
        # Ray gets a home folder of its own, so the workers are told what they would look for in the user's.
        own = {"XDG_CACHE_HOME": str(CACHE_HOME), "PYTHONUSERBASE": getuserbase()} | import_path()
        self._attempts += 1
        self._supervisor = subprocess.Popen(
            [sys.executable, "-P", "-m", "cgplab.execution.supervisor", str(self._cores)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | _DRIVER_ENVIRONMENT | self.environment | _HEAD_ENVIRONMENT | own,
            start_new_session=True,
        )

    def address(self, timeout: float | None = None) -> str | None:
        """None if it is still starting after this long."""
        while not self._address and (pipe := self._supervisor.stdout) and select.select([pipe], [], [], timeout)[0]:
            report = json.loads(pipe.readline() or '{"error": "the process that starts it died"}')
            self._address = report.get("address")
            if not self._address:
                self.close()
                if self._attempts == _ATTEMPTS:
                    raise InputError(f"Ray could not start on this machine in {_ATTEMPTS} attempts: {report['error']}")
                say(f"Ray did not start ({report['error']}); trying again.")
                self._launch()
        return self._address

    def close(self) -> None:
        with self._supervisor:  # Leaving the block closes the pipes, and waits.
            pass


@contextmanager
def _local(local_ray: LocalRay) -> Iterator[None]:
    with closing(local_ray), environment(local_ray.environment):
        constants = _ray()._private.ray_constants  # They were read at import, which may have been earlier.
        clustered, constants.ENABLE_RAY_CLUSTER = constants.ENABLE_RAY_CLUSTER, False
        try:
            with waiting_for("Ray to start on this machine"):
                address = str(local_ray.address())
            with _session(address, START_SECONDS):
                yield
        finally:
            constants.ENABLE_RAY_CLUSTER = clustered


def _check_reachable(address: str) -> None:
    try:
        place = urlsplit(address if "://" in address else f"//{address}")
        if not place.hostname or not place.port:
            raise ValueError("expected HOST:PORT or auto")
        with waiting_for(f"the Ray cluster at {address}"):
            socket.create_connection((place.hostname, place.port), _CONNECT_SECONDS).close()
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach the Ray cluster at {address}: {gist(error)}") from None


@contextmanager
def connected(address: str | None, workers: int | None, starting: LocalRay | None = None) -> Iterator[None]:
    """A program that has started Ray itself keeps its instance."""
    if has_ray():
        yield
        return
    is_local = address in (None, "", "local")
    if not is_local and address != "auto":
        _check_reachable(str(address))
    with (
        environment(_DRIVER_ENVIRONMENT),
        _local(starting or LocalRay(workers)) if is_local else _session(str(address), _JOIN_SECONDS),
    ):
        yield

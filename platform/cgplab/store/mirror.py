"""Starting and ending the process that mirrors an experiment's runs in MLflow."""

import math
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from cgplab.errors import InputError, say
from cgplab.quiet import MLFLOW_ENVIRONMENT
from cgplab.store.folder import Folder

_REMOTE_SECONDS = 15.0
_IMPATIENT = {"MLFLOW_HTTP_REQUEST_MAX_RETRIES": "0", "MLFLOW_HTTP_REQUEST_TIMEOUT": "20", "PGCONNECT_TIMEOUT": "10"}
_NICENESS = 5


def tracking_uri(workspace: Path, given: str | None) -> str | None:
    """None for `off`."""
    uri = given or os.environ.get("MLFLOW_TRACKING_URI") or f"sqlite:///{workspace.resolve() / 'mlflow.db'}"
    if uri.lower() == "off":
        return None
    if "://" not in uri or uri.startswith("file:"):
        raise InputError(
            f"mlflow: expected off, a server's http(s):// address or a database such as sqlite:///FILE, not {uri}"
        )
    if uri.startswith("sqlite:///"):
        return f"sqlite:///{Path(uri.removeprefix('sqlite:///')).absolute()}"
    return uri


class _Mirror:
    def __init__(self, folder: Folder, name: str, uri: str) -> None:
        self._errors = tempfile.TemporaryFile("w+")  # noqa: SIM115
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "cgplab.store.tracking", str(folder.runs.absolute()), name],
            stdin=subprocess.PIPE,
            stdout=self._errors,
            stderr=subprocess.DEVNULL,
            bufsize=0,
            cwd=folder.path.parent,
            env=_IMPATIENT
            | os.environ
            | MLFLOW_ENVIRONMENT
            | {"MLFLOW_TRACKING_URI": uri},  # Not an argument: `ps` shows those.
            start_new_session=True,
        )

    def give_way(self) -> None:
        os.setpriority(os.PRIO_PROCESS, self._process.pid, os.getpriority(os.PRIO_PROCESS, 0) + _NICENESS)

    def finish(self, seconds: float, check_interrupt: Callable[[], None]) -> str | None:
        """Why MLflow is not level, if it is not."""
        with suppress(BrokenPipeError):
            assert self._process.stdin
            self._process.stdin.write(b"\n")
        deadline = time.monotonic() + seconds
        while self._process.poll() is None and time.monotonic() < deadline:
            check_interrupt()
            time.sleep(0.05)
        self._errors.seek(0)
        return None if self._process.poll() == 0 else (self._errors.read().splitlines() or ["it is slow to answer"])[-1]

    def close(self) -> None:
        with self._process, self._errors:
            self._process.kill()


@contextmanager
def _mirror(folder: Folder, name: str, uri: str) -> Iterator[_Mirror]:
    mirror = _Mirror(folder, name, uri)
    try:
        yield mirror
    finally:
        mirror.close()


@contextmanager
def mirrored(folder: Folder, name: str, given: str | None, check_interrupt: Callable[[], None]) -> Iterator[None]:
    """Mirror in the background. At the end, wait for a local store to be level, and only briefly for a remote one."""
    if (uri := tracking_uri(folder.path.parent, given)) is None:
        yield
        return
    with _mirror(folder, name, uri) as mirror:
        mirror.give_way()
        yield
        if reason := mirror.finish(math.inf if uri.startswith("sqlite:") else _REMOTE_SECONDS, check_interrupt):
            say(
                f"MLflow at {uri} is behind ({reason}). The runs are safe in Parquet; "
                f"`cgplab sync {folder.path}` fills the gap."
            )


def sync(folder: Folder, given: str | None) -> str:
    """Bring MLflow level with Parquet, and say where it is."""
    name = folder.manifest().name
    if (uri := tracking_uri(folder.path.resolve().parent, given)) is None:
        raise InputError("MLflow is off; give --mlflow")
    if folder.is_driven():
        raise InputError(f"{folder.path}: its driver is running, and keeps MLflow level itself; sync when it has ended")
    with FileLock(folder.path / "sync.lock"), _mirror(folder, name, uri) as mirror:
        if reason := mirror.finish(math.inf, lambda: None):
            raise InputError(f"MLflow at {uri} could not be brought level: {reason}")
    return uri

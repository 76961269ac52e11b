"""Starting and ending the process that mirrors an experiment's runs in MLflow."""

import json
import math
import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from urllib.parse import quote, unquote

import psutil
from filelock import FileLock, Timeout

from cgplab.errors import InputError, say
from cgplab.processes import ONE_THREAD
from cgplab.quiet import MLFLOW_ENVIRONMENT
from cgplab.store.folder import Folder
from cgplab.store.links import check_inside

_SQLITE = "sqlite:///"
_BRIEF_SECONDS = 15.0
"""How long a finished experiment waits for a mirror that is remote or slow."""
_STALLED_SECONDS = 300.0
_REMINDER_SECONDS = 10.0
IMPATIENT = {"MLFLOW_HTTP_REQUEST_MAX_RETRIES": "0", "MLFLOW_HTTP_REQUEST_TIMEOUT": "20", "PGCONNECT_TIMEOUT": "10"}
_NICENESS = 5


def sqlite_uri(path: Path) -> str:
    """Characters such as `%` and `?` have a meaning in a URI, so they are escaped."""
    return _SQLITE + quote(path.absolute().as_posix(), safe="/: ")


def tracking_uri(workspace: Path, given: str | None) -> str | None:
    """None for `off`."""
    if not (uri := given or os.environ.get("MLFLOW_TRACKING_URI")):
        check_inside(workspace / "mlflow.db", workspace, "name that database with --mlflow sqlite:///FILE")
        return sqlite_uri(workspace.resolve() / "mlflow.db")
    if uri.lower() == "off":
        return None
    if "://" not in uri or uri.startswith("file:"):
        raise InputError(
            f"mlflow: expected off, a server's http(s):// address or a database such as sqlite:///FILE, not {uri}"
        )
    if uri.startswith(_SQLITE):
        path, mark, options = uri.removeprefix(_SQLITE).partition("?")
        return sqlite_uri(Path(unquote(path))) + mark + options
    return uri


class _Mirror:
    """The process, and what it has reported so far."""

    def __init__(self, folder: Folder, name: str, uri: str, tell_errors: bool) -> None:
        self._uri, self._tell_errors = uri, tell_errors
        self._error: str | None = None
        self._logged, self._is_slow, self._advanced = 0, False, time.monotonic()
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "cgplab.store.tracking", str(folder.runs.absolute()), name],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            bufsize=0,
            cwd=folder.path.parent,
            # The address is no argument, because `ps` shows those, and it may hold a password.
            env=IMPATIENT | os.environ | ONE_THREAD | MLFLOW_ENVIRONMENT | {"MLFLOW_TRACKING_URI": uri},
            start_new_session=True,
        )
        self._listener = threading.Thread(target=self._listen, daemon=True)
        self._listener.start()

    def _listen(self) -> None:
        assert self._process.stdout
        for line in self._process.stdout:
            match json.loads(line) if line.startswith(b'{"') else None:  # A library may print, too.
                case {"logged": count}:
                    self._logged, self._error, self._advanced = self._logged + count, None, time.monotonic()
                case {"slow": reason} if not self._is_slow:
                    self._is_slow = True
                    say(f"MLflow at {self._uri} takes only a few runs a second, because {reason}.")
                case {"error": error}:
                    if self._tell_errors:
                        say(f"MLflow at {self._uri} takes no runs ({error}). The experiment goes on without it.")
                    self._error, self._tell_errors = error, False

    def give_way(self) -> None:
        with suppress(psutil.Error):
            lower = psutil.BELOW_NORMAL_PRIORITY_CLASS if psutil.WINDOWS else psutil.Process().nice() + _NICENESS
            psutil.Process(self._process.pid).nice(lower)

    def finish(self, patient: bool, check_interrupt: Callable[[], None]) -> str | None:
        """Wait for MLflow to be level, and tell why it is not, if it is not.

        Bulk inserts into a local file are waited for as long as they advance. If `patient`, so is any other way in.
        """
        self._tell_errors = False
        with suppress(BrokenPipeError):
            assert self._process.stdin
            self._process.stdin.write(b"\n")
        started = reminded = self._advanced = time.monotonic()
        while self._listener.is_alive():
            check_interrupt()
            now, is_quick = time.monotonic(), self._uri.startswith(_SQLITE) and not self._is_slow
            limit = math.inf if patient or is_quick else started + _BRIEF_SECONDS
            if now > min(limit, self._advanced + _STALLED_SECONDS):
                return self._error or "it is slow to answer"
            if now > reminded + _REMINDER_SECONDS:
                reminded = now
                say(f"Waiting for MLflow, which has taken {self._logged:,} runs so far. Ctrl-C loses no run.")
            self._listener.join(0.05)
        return None if self._process.wait() == 0 else self._error or "the process that fills it has died"

    def close(self) -> None:
        with self._process:
            self._process.kill()
            self._listener.join()


@contextmanager
def mirrored(folder: Folder, name: str, given: str | None, check_interrupt: Callable[[], None]) -> Iterator[None]:
    """Mirror in the background. At the end, wait for a local store to be level, and only briefly for a remote one."""
    if (uri := tracking_uri(folder.path.parent, given)) is None:
        yield
        return
    with closing(_Mirror(folder, name, uri, tell_errors=True)) as mirror:
        mirror.give_way()
        yield
        if reason := mirror.finish(False, check_interrupt):
            say(
                f"MLflow at {uri} is behind ({reason}). The runs are safe in Parquet; "
                f"`cgplab sync {folder.path}` fills the gap once MLflow can take them."
            )


def sync(folder: Folder, given: str | None) -> str:
    """Bring MLflow level with Parquet, and say where it is."""
    name = folder.manifest().name
    if (uri := tracking_uri(folder.path.resolve().parent, given)) is None:
        raise InputError("MLflow is off; give --mlflow")
    if folder.is_driven():
        raise InputError(f"{folder.path}: its driver is running, and keeps MLflow level itself; sync when it has ended")
    try:
        with FileLock(folder.path / "sync.lock", timeout=0), closing(_Mirror(folder, name, uri, False)) as mirror:
            reason = mirror.finish(True, lambda: None)
    except Timeout:
        reason = "another `cgplab sync` is at work on this experiment"
    if reason:
        raise InputError(f"MLflow at {uri} could not be brought level: {reason}")
    return uri

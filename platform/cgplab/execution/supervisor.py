"""The process that owns a local Ray: it has it started, and clears it away when its own input closes.

The input closes however the driver ends, also when it is killed outright. Left to itself, Ray's agents would then
linger for a minute, and its temporary folder for good. The supervisor prints one line of JSON, with Ray's address or an
error.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path

import psutil

START_SECONDS = 120

_VITAL = ("gcs_server", "raylet")
_LONGEST_TEMPORARY_PATH = 20  # Ray adds some 70 characters for its sockets, whose names may have 103.


class _LocalRay:
    def __init__(self, folder: str, workers: str) -> None:
        # Ray gets the folder as its home. Without this file there, it asks the cloud providers' addresses where it is.
        (Path(folder) / "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
        self._head = psutil.Popen(
            [sys.executable, "-P", "-m", "cgplab.execution.head", folder, workers],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"HOME": folder},
        )
        self._deadline = time.monotonic() + START_SECONDS
        self._processes: set[psutil.Process] = {self._head}
        self._report: dict[str, str] | None = None
        threading.Thread(target=self._listen, daemon=True).start()

    def _listen(self) -> None:
        line = next((line for line in self._head.stdout if line.startswith(b'{"')), None)
        self._report = json.loads(line) if line else {"error": "the process that starts it died"}

    def note_processes(self) -> None:
        """They are remembered, because a process whose parent has died is nobody's descendant."""
        self._processes = {process for process in self._processes if process.is_running()}
        with suppress(psutil.Error):
            self._processes.update(psutil.Process().children(recursive=True))

    def report(self) -> dict[str, str] | None:
        """None while it is still starting. Ray itself would notice a dead raylet only after minutes."""
        self.note_processes()
        for process in self._processes:
            with suppress(psutil.Error):
                if process.name() in _VITAL and process.status() == psutil.STATUS_ZOMBIE:
                    return {"error": f"its {process.name()} died"}
        if self._report is None and time.monotonic() > self._deadline:
            return {"error": f"it was not ready after {START_SECONDS} s"}
        return self._report

    def end(self) -> None:
        for action in ("suspend", "kill"):  # Suspended first, so that none starts another meanwhile.
            self.note_processes()
            for process in self._processes:
                with suppress(psutil.Error):
                    getattr(process, action)()
        self._head.wait()


def _attend(local_ray: _LocalRay, dismissed: threading.Event) -> None:
    while (report := local_ray.report()) is None:
        if dismissed.wait(0.2):
            return
    with suppress(BrokenPipeError):
        print(json.dumps(report), flush=True)
    pause = 1.0
    while "address" in report and not dismissed.wait(pause):
        pause = min(1.05 * pause, 600)  # What lingers is started with Ray, so it is looked for ever more rarely.
        local_ray.note_processes()


def _await_dismissal(dismissed: threading.Event) -> None:
    os.read(sys.stdin.fileno(), 1)
    dismissed.set()


def main(workers: str) -> None:
    dismissed = threading.Event()
    threading.Thread(target=_await_dismissal, args=(dismissed,), daemon=True).start()
    needs_shorter = psutil.POSIX and len(tempfile.gettempdir()) > _LONGEST_TEMPORARY_PATH
    folder = tempfile.mkdtemp(prefix="ray", dir="/tmp" if needs_shorter else None)
    try:
        local_ray = _LocalRay(folder, workers)
        try:
            _attend(local_ray, dismissed)
        finally:
            local_ray.end()
    finally:
        shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    try:
        main(sys.argv[1])
    except OSError as error:
        print(json.dumps({"error": str(error)}))

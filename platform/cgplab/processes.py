"""Child processes that can be ended at any moment, end with cgplab, and say why they failed.

Compiled code cannot be interrupted, so whatever may hang, crash or take all memory is given a process of its own.
"""

import os
import pickle
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)
"""The environment in which numerical libraries use one core."""

_LAST_BYTES_SHOWN = 2000
_BOOTSTRAP = "from cgplab.processes import _serve; _serve()"


class ChildError(RuntimeError):
    """A child process ended before it had answered. The message has its exit status and the last that it printed."""


def import_path() -> dict[str, str]:
    """The environment in which a new Python imports from where this one does, but not from the working folder."""
    return {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))}


def exit_text(status: int) -> str:
    """As in "ended with status 1" or "was killed by SIGSEGV"."""
    with suppress(ValueError):
        return f"was killed by {signal.Signals(-status).name}"
    return f"ended with status {status}"


class _TiedProcess(subprocess.Popen[bytes]):
    """It has a process group of its own, so Ctrl-C is for the parent alone.

    On Linux it holds the reading end of a pipe to which nothing is written. The writing end closes however the parent
    ends, and the kernel then kills the group, whatever that is doing.
    """

    def __init__(self, command: Sequence[str | Path], **options: Any) -> None:
        self._lifeline: IO[bytes] | None = None
        if sys.platform != "linux":
            super().__init__(command, start_new_session=True, **options)
            return
        import fcntl

        reading, writing = os.pipe()
        self._lifeline = os.fdopen(writing, "wb")
        with os.fdopen(reading, "rb"):
            super().__init__(command, start_new_session=True, pass_fds=[reading], **options)
            fcntl.fcntl(reading, fcntl.F_SETOWN, -self.pid)
            fcntl.fcntl(reading, fcntl.F_SETSIG, signal.SIGKILL)
            fcntl.fcntl(reading, fcntl.F_SETFL, os.O_ASYNC)

    def end(self) -> int:
        if self._lifeline:
            self._lifeline.close()
        self.kill()
        return self.wait()


def run_program(command: Sequence[str | Path], cwd: Path, seconds: float, memory: int) -> tuple[int, str]:
    """Run an outside program, and return its exit status and all that it printed.

    On Linux it gets at most `memory` bytes. After `seconds` it is ended, and `TimeoutError` is raised.
    """
    with tempfile.TemporaryFile() as printed:
        process = _TiedProcess(command, cwd=cwd, stdin=subprocess.DEVNULL, stdout=printed, stderr=printed)
        try:
            if sys.platform == "linux":
                import resource

                with suppress(ProcessLookupError, PermissionError):  # It has ended, or has a lower limit already.
                    resource.prlimit(process.pid, resource.RLIMIT_CORE, (0, 0))
                    resource.prlimit(process.pid, resource.RLIMIT_AS, (memory, memory))
            status = process.wait(seconds)
        except subprocess.TimeoutExpired:
            raise TimeoutError from None
        finally:
            process.end()
        printed.seek(0)
        return status, printed.read().decode(errors="replace")


class Channel:
    """One end of the pipes between cgplab and a child of its own, over which Python objects pass."""

    def __init__(self, incoming: IO[bytes], outgoing: IO[bytes]) -> None:
        self._incoming, self._outgoing = incoming, outgoing

    def send(self, message: Any) -> None:
        self._outgoing.write(pickle.dumps(message, pickle.HIGHEST_PROTOCOL))
        self._outgoing.flush()

    def receive(self) -> Any:
        return pickle.load(self._incoming)  # noqa: S301 - Only the two processes hold these pipes.


class ChildProcess(Channel):
    """A new Python that calls `serve` with its end of the channel. Sending and receiving raise `ChildError`."""

    def __init__(self, serve: Callable[[Channel], None], environment: Mapping[str, str] | None = None) -> None:
        self._printed = tempfile.TemporaryFile()  # noqa: SIM115 - It lives as long as this object.
        self._process = _TiedProcess(
            [sys.executable, "-P", "-X", "faulthandler", "-c", _BOOTSTRAP],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._printed,
            env={**os.environ, **(environment or {}), **import_path()},
        )
        assert self._process.stdout
        assert self._process.stdin
        super().__init__(self._process.stdout, self._process.stdin)
        self.send(serve)

    @property
    def pid(self) -> int:
        return self._process.pid

    @property
    def has_ended(self) -> bool:
        return self._process.poll() is not None

    def _failure(self) -> ChildError:
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(5)  # Its pipes close a little before it has a status.
        status = self._process.end()
        self._printed.seek(max(0, os.fstat(self._printed.fileno()).st_size - _LAST_BYTES_SHOWN))
        printed = self._printed.read().decode(errors="replace").partition("\nExtension modules:")[0].strip()
        return ChildError(f"{exit_text(status)}, after printing:\n{printed}" if printed else exit_text(status))

    def send(self, message: Any) -> None:
        try:
            super().send(message)
        except OSError:
            raise self._failure() from None

    def receive(self) -> Any:
        try:
            return super().receive()
        except (EOFError, OSError, pickle.UnpicklingError):
            raise self._failure() from None

    def end(self) -> None:
        """Any thread may call this. One that is waiting for a message then gets `ChildError`."""
        self._process.end()

    def __del__(self) -> None:
        with suppress(AttributeError, OSError), self._printed, self._incoming, self._outgoing:
            self.end()


def _serve() -> None:
    """In the child. What it prints from here on goes to standard error, and it has no standard input."""
    channel = Channel(os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb"))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    channel.receive()(channel)

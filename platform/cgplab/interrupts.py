"""Ctrl-C and the signals that count as it, put off until cgplab can stop without losing anything."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from types import TracebackType
from typing import Any

from cgplab.errors import say

SIGNALS = (signal.SIGINT, signal.SIGTERM, *([signal.SIGHUP] if hasattr(signal, "SIGHUP") else []))
"""Ctrl-C, a request to end, and a closed terminal."""
_SILENT_SECONDS = 15.0


def _handlers() -> dict[signal.Signals, Any]:
    """Only the main thread may change them."""
    in_main = threading.current_thread() is threading.main_thread()
    return {
        number: signal.getsignal(number) for number in SIGNALS if in_main and signal.getsignal(number) != signal.SIG_IGN
    }


def treat_all_as_ctrl_c() -> None:
    """One that is ignored, as under `nohup`, stays so."""
    for number in SIGNALS:
        if signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, signal.default_int_handler)


class Received:
    """A handler that only notes that a signal came."""

    has_come = False

    def __call__(self, number: int, frame: object) -> None:
        self.has_come = True


@contextmanager
def held_interrupts() -> Iterator[Received]:
    """Inside it, no number of signals raises `KeyboardInterrupt`. An inner block shares the outer one's note."""
    before = _handlers()
    received = next((handler for handler in before.values() if isinstance(handler, Received)), Received())
    held = [number for number, handler in before.items() if handler is signal.default_int_handler]
    try:
        for number in held:
            signal.signal(number, received)
        yield received
    finally:
        for number in held:
            signal.signal(number, signal.default_int_handler)


@contextmanager
def waiting_for(what: str) -> Iterator[None]:
    """Around a wait in which nothing can be lost. If it lasts, the user is told, and a signal ends it at once."""
    before, reminder = _handlers(), threading.Timer(_SILENT_SECONDS, say, [f"Waiting for {what}."])
    reminder.start()
    try:
        for number, handler in before.items():
            signal.signal(number, signal.default_int_handler)
            if isinstance(handler, Interrupts):  # It may have put one off just before.
                handler.check()
        yield
    finally:
        reminder.cancel()
        for number, handler in before.items():
            signal.signal(number, handler)


class Interrupts:
    """Inside it the first signal is noted for `check` to raise, and a second is raised at once."""

    def __init__(self) -> None:
        self._received, self._before = False, _handlers()

    def __call__(self, number: int, frame: object) -> None:
        self.check()
        self._received = True

    def install(self) -> None:
        """Ray changes the handlers as it starts and as it stops, so this is called again after both."""
        for number in self._before:
            signal.signal(number, self)

    def check(self) -> None:
        if self._received:
            raise KeyboardInterrupt

    def __enter__(self) -> "Interrupts":
        self.install()
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        for number, handler in self._before.items():
            signal.signal(number, handler)
        if isinstance(error, SystemExit) or (error is not None and self._received):  # Ray's handler exits.
            raise KeyboardInterrupt from None

"""Ctrl-C and SIGTERM, put off until the driver can stop without losing anything."""

import signal
import threading
from types import TracebackType

_SIGNALS = (signal.SIGINT, signal.SIGTERM)


class Interrupts:
    """Inside it the first signal is noted for `check` to raise, and a second is raised at once."""

    def __init__(self) -> None:
        self._received = False
        in_main = threading.current_thread() is threading.main_thread()
        self._before = {number: signal.getsignal(number) for number in _SIGNALS if in_main}

    def _note(self, number: int, frame: object) -> None:
        self.check()
        self._received = True

    def install(self) -> None:
        """Ray changes the handlers as it starts and as it stops, so this is called again after both."""
        for number in self._before:
            signal.signal(number, self._note)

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

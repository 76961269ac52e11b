"""Ctrl-C and the signals that count as it, put off until cgplab can stop without losing anything."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

SIGNALS = (signal.SIGINT, signal.SIGTERM, *([signal.SIGHUP] if hasattr(signal, "SIGHUP") else []))
"""Ctrl-C, a request to end, and a closed terminal."""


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
    in_main = threading.current_thread() is threading.main_thread()
    before = {number: signal.getsignal(number) for number in SIGNALS if in_main}
    received = next((handler for handler in before.values() if isinstance(handler, Received)), Received())
    held = [number for number, handler in before.items() if handler is signal.default_int_handler]
    try:
        for number in held:
            signal.signal(number, received)
        yield received
    finally:
        for number in held:
            signal.signal(number, signal.default_int_handler)

"""The process in which estimators are fitted. A fit in compiled code can be stopped only by ending its process.

It serves one worker for as long as that lives, since importing scikit-learn takes longer than many a fit.
"""

import faulthandler
import os
import signal
import sys
import time
import traceback
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, NoReturn

from cgpcore.compiler.arrays import Array
from cgplab.baselines.estimators import new_estimator
from cgplab.processes import Channel

GRACE_SECONDS = 1.0
"""How long after its cap a fit that does not yield is ended."""

_LONGEST_TIMER_SECONDS = 10.0**7
_LONGEST_DESCRIPTION = 2000


def _interrupt(number: int, frame: Any) -> NoReturn:
    raise KeyboardInterrupt  # Some estimators, such as MLPRegressor, answer this by keeping what they have learnt.


@contextmanager
def _capped(seconds: float) -> Iterator[None]:
    seconds = min(seconds, _LONGEST_TIMER_SECONDS)
    with open(os.devnull, "w") as nowhere, suppress(KeyboardInterrupt):  # noqa: PTH123
        faulthandler.dump_traceback_later(seconds + GRACE_SECONDS, file=nowhere, exit=True)
        try:
            signal.setitimer(signal.ITIMER_REAL, seconds)
            yield
        finally:
            faulthandler.cancel_dump_traceback_later()
            signal.setitimer(signal.ITIMER_REAL, 0)


class _Session:
    """One estimator's life. The worker asks for these methods by name, in this order."""

    def prepare(self, settings: dict[str, Any], seed: int, x: Array, y: Array) -> None:
        self._estimator, self._x, self._y = new_estimator(settings, seed), x, y

    def fit(self, cap: float) -> float:
        """Returns the seconds that it took."""
        start = time.perf_counter()
        with _capped(cap):
            self._estimator.fit(self._x.copy(), self._y.copy())
        return time.perf_counter() - start

    def conclude(self) -> None:
        """After an interruption. gplearn picks its program only as a fit ends, so it gets one with nothing to do."""
        if generations := len(getattr(self._estimator, "_programs", ())):
            self._estimator.set_params(warm_start=True, generations=generations).fit(self._x, self._y)

    def predict(self, *tables: Array) -> list[Any]:
        return [self._estimator.predict(x) if len(x) else [] for x in tables]

    def describe(self) -> dict[str, str]:
        package = sys.modules[type(self._estimator).__module__.partition(".")[0]]
        version = str(getattr(package, "__version__", "unknown"))
        return {"model": str(self._estimator)[:_LONGEST_DESCRIPTION], "estimator_version": version}


def serve(worker: Channel) -> None:
    """Answers each request with an error's traceback, or None, and the result."""
    signal.signal(signal.SIGALRM, _interrupt)
    warnings.simplefilter("ignore")
    session = _Session()
    while True:
        method, arguments = worker.receive()
        try:
            answer: tuple[str | None, Any] = None, getattr(session, method)(*arguments)
        except Exception:
            answer = traceback.format_exc(), None
        worker.send(answer)

"""Which of a study's drivers are alive. Optuna keeps no heartbeats for trials that are asked and told."""

import secrets
import time

import optuna

BEAT_SECONDS, SILENCE_SECONDS = 5.0, 30.0


class Heartbeats:
    """A driver is gone when its note has not changed for a while by this machine's clock, so clocks may differ."""

    def __init__(self, study: optuna.Study, driver: str) -> None:
        self._study, self.driver = study, driver
        self._beaten = -BEAT_SECONDS
        self._seen: dict[str, tuple[object, float]] = {}
        self.heard = set[str]()
        """The other drivers that have shown a sign of life since this one started."""

    def beat(self) -> None:
        if time.monotonic() - self._beaten >= BEAT_SECONDS:
            self._study.set_user_attr(f"heartbeat {self.driver}", secrets.token_hex(4))
            self._beaten = time.monotonic()

    def forget(self) -> None:
        """After an outage, silence says nothing about the others."""
        self._seen.clear()

    def has_left(self, driver: str | None) -> bool:
        """This driver's own name means an earlier process on the same folder, which the folder's lock shows is gone."""
        if driver is None or driver == self.driver:
            return True
        note = self._study.user_attrs.get(f"heartbeat {driver}")
        if driver not in self._seen or self._seen[driver][0] != note:
            self.heard |= {driver} & self._seen.keys()
            self._seen[driver] = note, time.monotonic()
        return time.monotonic() - self._seen[driver][1] > SILENCE_SECONDS

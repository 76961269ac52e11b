"""How long the driver and its workers wait for things. An environment variable on the driver changes each."""

import os
from contextlib import suppress
from dataclasses import dataclass, fields

from cgplab.errors import InputError
from cgplab.store.cell import Cell

_OVERRUN_FACTOR, _GRACE_SECONDS = 5, 10.0


def _seconds(variable: str, default: float) -> float:
    given = os.environ.get(variable, str(default))
    with suppress(ValueError):
        if float(given) > 0:
            return float(given)
    raise InputError(f"{variable}: expected a number of seconds above 0, not {given!r}")


@dataclass(frozen=True)
class Timeouts:
    checkpoint: float = 60.0
    """Between two checkpoints of a run."""
    stall: float = 600.0
    """For a sign of progress from a run that has no budget of seconds."""
    wait: float = 3600.0
    """For a worker to begin any of the waiting runs."""
    local: float = 20.0
    """Before Ray is started on this machine, if as much work again is left."""

    @classmethod
    def from_environment(cls) -> "Timeouts":
        """Each variable is named after its field, as CGPLAB_STALL_SECONDS is."""
        names = [field.name for field in fields(cls)]
        return cls(*(_seconds(f"CGPLAB_{name.upper()}_SECONDS", getattr(cls, name)) for name in names))

    def waited_in_vain(self, cause: str) -> InputError:
        return InputError(
            f"no run could begin for {self.wait:g} s (CGPLAB_WAIT_SECONDS): {cause}. "
            "Finished runs are stored; the same command goes on from here."
        )

    def for_run(self, cell: Cell) -> float:
        """The seconds after which a run of this cell counts as stuck."""
        budget = cell.budget.get("seconds")
        return self.stall if budget is None else _OVERRUN_FACTOR * budget + _GRACE_SECONDS

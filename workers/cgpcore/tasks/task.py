"""What every task offers."""

from typing import Any, Protocol

from cgpcore.compiler.arrays import Array


class Task(Protocol):
    @property
    def family(self) -> str:
        """Which kinds run on it, and how the report treats it."""

    @property
    def default_objective(self) -> str:
        """What tuning minimises unless told otherwise."""

    def identity(self) -> tuple[list[Array], list[Any]]:
        """All of it that decides a run's course, as arrays and as plain data. Run ids are made from this."""

"""What episodes on gates and on mapped circuits share: the run's generator and its counts."""

from random import Random
from typing import Any

from cgpcore.compiler.arrays import Array


class Metered:
    """Counts moves as a search's iterations and evaluations."""

    def __init__(self, rng: Array, counts: Any) -> None:
        self._rng, self._counts = rng, counts

    def random(self) -> Random:
        """The kernel's generator moves on with every move, and so gives each episode other draws."""
        return Random(int(self._rng[0]))

    def _charged(self, moves: int) -> int:
        """As many of these moves as the budget has left, which then count as made."""
        counts = self._counts
        moves = int(min(moves, counts.max_evaluations - counts.evaluations, counts.max_iterations - counts.iterations))
        counts.evaluations += moves
        counts.iterations += moves
        return moves

"""A race of starting circuits. After each round of annealing the worse half drops out, and the winner goes on."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from cgpcore.circuits.circuit import MOST_GATES, Circuit
from cgpcore.circuits.goal import Goal
from cgpcore.compiler.arrays import record, scalars
from cgpcore.searches.drift.balancing import balanced
from cgpcore.searches.drift.episodes import LONGEST_WORK, Episodes, work_of_move
from cgpcore.searches.drift.starts.recipes import Recipes

_STANDING = scalars(
    "race", "recipe", "rounds", "turn", "spent", "length", "idle_rounds", "gates", "leader", "mild", "wait"
)

_FIRST_WORK, _FIRST_MOVES_A_GATE = 25e6, 40
_GROWTH, _GROWING_ROUNDS = 2.5, 5
_IDLE_ROUNDS = 5
_HOT, _WORTHWHILE, _LONGEST_WAIT = 2.5, 0.98, 4
_WARM, _COLD, _QUENCH = 0.4, 0.1, 0.85
_LONGEST_STRAY = 1.04
_LARGEST_START = 5


@dataclass
class _Runner:
    current: Circuit
    best: Circuit


class Race:
    """Each runner's turn in a round is one fall of the temperature. When the winner is stuck, a new race begins."""

    def __init__(
        self, first: list[Circuit], recipes: Recipes | None, goal: Goal, episodes: Episodes, heat: float, seed: int
    ) -> None:
        self._recipes, self._goal, self._episodes, self._heat, self._seed = recipes, goal, episodes, heat, seed
        self._first = first
        self._runners = [_Runner(circuit, circuit) for circuit in first]
        self.best = min(first, key=goal.rank)
        self.standing: Any = record(_STANDING)
        self.standing.gates = len(self.best)

    def circuits(self) -> list[Circuit]:
        """With `standing`, the whole state."""
        return [self.best, *(circuit for each in self._runners for circuit in (each.current, each.best))]

    def restore(self, circuits: list[Circuit]) -> None:
        self.best, *others = circuits
        self._runners = [*map(_Runner, others[::2], others[1::2])]

    def step(self) -> int:
        """Run an episode, make a start, or end a round. Returns the work."""
        if self.standing.turn < len(self._runners):
            return self._take_turn(self._runners[self.standing.turn])
        if self.standing.rounds > 0 or not self._enter_next():
            self._end_round()
        return 0

    def _enter_next(self) -> bool:
        """Whether a recipe was left."""
        standing, goal = self.standing, self._goal
        if not self._recipes:
            return False
        recipes = self._recipes.all(int(standing.gates), goal.is_timed, int(standing.race), self._seed)
        if standing.recipe >= len(recipes):
            return False
        limit = min(MOST_GATES, 100 + _LARGEST_START * int(standing.gates))
        circuit = self._recipes.made(recipes[standing.recipe], goal.library, limit)
        standing.recipe += 1
        if circuit is not None:
            standing.gates = min(standing.gates, len(circuit))
            self._runners.append(_Runner(circuit, circuit))
            self.best = min(self.best, circuit, key=goal.rank)
        return True

    def _end_round(self) -> None:
        standing = self.standing
        ranked = sorted(self._runners, key=lambda each: self._goal.rank(each.best))
        self._runners = ranked[: (len(ranked) + 1) // 2]
        standing.rounds, standing.turn = standing.rounds + 1, 0
        standing.idle_rounds += len(ranked) == 1
        self._plan_heat(len(ranked[0].best))
        if standing.idle_rounds > _IDLE_ROUNDS + standing.race and self._recipes:
            self._runners = [_Runner(circuit, circuit) for circuit in self._first]
            standing.race += 1
            standing.recipe = standing.rounds = standing.idle_rounds = 0

    def _plan_heat(self, leader: int) -> None:
        """Heat dissolves a clumsy structure, but undoes the slow gains in a circuit that has none to find.

        So rounds are hot as long as that pays. After each that does not, more mild ones come before the next.
        """
        standing = self.standing
        if standing.rounds == 1:
            standing.mild = standing.wait = 0
        elif standing.mild:
            standing.mild -= 1
        elif leader > _WORTHWHILE * standing.leader:
            standing.mild = standing.wait = min(standing.wait + 1, _LONGEST_WAIT)
        standing.leader = leader

    def _begin_turn(self, runner: _Runner) -> None:
        goal, standing = self._goal, self.standing
        is_later = goal.rank(runner.current)[0] > goal.rank(runner.best)[0]
        if is_later or len(runner.current) > _LONGEST_STRAY * len(runner.best) + 2:
            runner.current = runner.best
        gates = len(runner.current)
        first = min(_FIRST_WORK, _FIRST_MOVES_A_GATE * gates * work_of_move(gates, self._episodes.sample))
        standing.length = max(1, first * _GROWTH ** min(standing.rounds, _GROWING_ROUNDS))

    def _flattened(self, runner: _Runner) -> bool:
        """Whether one pass of balancing has lowered a depth that counts."""
        goal, library = self._goal, self._goal.library
        if goal.rank(runner.best)[0] == 0 or not library.is_complete:
            return False
        flatter = library.mapped(balanced(runner.best, library.has_xor))
        if flatter.depth >= runner.best.depth or len(flatter) > MOST_GATES:
            return False
        runner.current = runner.best = flatter
        self.best = min(self.best, flatter, key=goal.rank)
        return True

    def _temperature(self, progress: float) -> float:
        """A short quench at the end takes out the gates that warmth keeps adding."""
        scale = self._heat * (_HOT if self.standing.rounds and not self.standing.mild else 1)
        return scale * float(np.interp(progress, (0, _QUENCH, 1), (1, _WARM, _COLD)))

    def _take_turn(self, runner: _Runner) -> int:
        goal, standing = self._goal, self.standing
        if standing.spent == 0:
            if standing.rounds and self._flattened(runner):
                return 0
            self._begin_turn(runner)
        work = min(LONGEST_WORK, int(standing.length - standing.spent))
        before, after = (float((standing.spent + done) / standing.length) for done in (0, work))
        depth = goal.deadline(runner.current, pressing=before < 0.5 and standing.rounds % 2 == 0)
        episode = self._episodes.run(runner.current, work, (self._temperature(before), self._temperature(after)), depth)
        runner.current = episode.last
        if goal.rank(episode.best) < goal.rank(runner.best):
            standing.idle_rounds = 0
        runner.best = min(episode.best, runner.best, key=goal.rank)
        self.best = min(self.best, runner.best, key=goal.rank)
        standing.spent += episode.work
        if standing.spent >= 0.99 * standing.length:
            standing.turn, standing.spent = standing.turn + 1, 0
        return episode.work

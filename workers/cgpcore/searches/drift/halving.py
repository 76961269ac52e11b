"""Successive halving (Karnin, Koren and Somekh, 2013): after each round the worse half of the starts drops out."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from cgpcore.circuits.circuit import MOST_GATES, Circuit
from cgpcore.circuits.goal import Goal
from cgpcore.compiler.arrays import record, scalars
from cgpcore.searches.drift.balancing import balanced
from cgpcore.searches.drift.episodes import LONGEST_WORK, Episodes, work_of_move
from cgpcore.searches.drift.starts.recipes import Recipes

_STATE = scalars(
    "restart", "recipe", "rounds", "turn", "spent", "length", "idle_rounds", "gates", "leader", "mild", "wait"
)

_FIRST_WORK, _FIRST_MOVES_A_GATE = 25e6, 40
_GROWTH, _GROWING_ROUNDS = 2.5, 5
_IDLE_ROUNDS = 5
_HOT, _WORTHWHILE, _LONGEST_WAIT = 2.5, 0.98, 4
_WARM, _COLD, _QUENCH = 0.4, 0.1, 0.85
_MOST_GROWTH = 1.04
_LARGEST_START = 5


@dataclass
class _Candidate:
    current: Circuit
    best: Circuit


class SuccessiveHalving:
    """A candidate's turn in a round is one fall of the temperature. When the last one is stuck, a restart follows."""

    def __init__(
        self,
        first: list[Circuit],
        recipes: Recipes | None,
        goal: Goal,
        episodes: Episodes,
        temperature: float,
        seed: int,
        mapped: Callable[[Circuit], Circuit],
    ) -> None:
        """`mapped` puts a balanced circuit into the goal's gates."""
        self._mapped = mapped
        self._recipes, self._goal, self._episodes, self._base_temperature, self._seed = (
            recipes,
            goal,
            episodes,
            temperature,
            seed,
        )
        self._first = first
        self._candidates = [_Candidate(circuit, circuit) for circuit in first]
        self.best = min(first, key=goal.rank)
        self.state: Any = record(_STATE)
        self.state.gates = len(self.best)

    def circuits(self) -> list[Circuit]:
        """With `state`, the whole state."""
        return [self.best, *(circuit for each in self._candidates for circuit in (each.current, each.best))]

    def restore(self, circuits: list[Circuit]) -> None:
        self.best, *others = circuits
        self._candidates = [*map(_Candidate, others[::2], others[1::2])]

    def offer(self, circuit: Circuit) -> bool:
        """Whether this circuit from elsewhere is the best so far. It then takes the place of the leading candidate."""
        if self._goal.rank(circuit) >= self._goal.rank(self.best):
            return False
        leader = min(self._candidates, key=lambda each: self._goal.rank(each.best))
        self.best = leader.current = leader.best = circuit
        return True

    def step(self) -> int:
        """Run an episode, make a start, or end a round. Returns the work."""
        if self.state.turn < len(self._candidates):
            return self._take_turn(self._candidates[self.state.turn])
        if self.state.rounds > 0 or not self._enter_next():
            self._end_round()
        return 0

    def _enter_next(self) -> bool:
        """Whether a recipe was left."""
        state, goal = self.state, self._goal
        if not self._recipes:
            return False
        recipes = self._recipes.all(int(state.gates), goal.is_timed, int(state.restart), self._seed)
        if state.recipe >= len(recipes):
            return False
        limit = min(MOST_GATES, 100 + _LARGEST_START * int(state.gates))
        circuit = self._recipes.made(recipes[state.recipe], goal.library, limit)
        state.recipe += 1
        if circuit is not None:
            state.gates = min(state.gates, len(circuit))
            self._candidates.append(_Candidate(circuit, circuit))
            self.best = min(self.best, circuit, key=goal.rank)
        return True

    def _end_round(self) -> None:
        state = self.state
        ranked = sorted(self._candidates, key=lambda each: self._goal.rank(each.best))
        self._candidates = ranked[: (len(ranked) + 1) // 2]
        state.rounds, state.turn = state.rounds + 1, 0
        state.idle_rounds += len(ranked) == 1
        self._plan_reheating(len(ranked[0].best))
        if state.idle_rounds > _IDLE_ROUNDS + state.restart and self._recipes:
            self._candidates = [_Candidate(circuit, circuit) for circuit in self._first]
            state.restart += 1
            state.recipe = state.rounds = state.idle_rounds = 0

    def _plan_reheating(self, leader: int) -> None:
        """Heat dissolves a clumsy structure, but undoes the slow gains in a circuit that has none to find.

        So rounds are hot as long as that pays. After each that does not, more mild ones come before the next.
        """
        state = self.state
        if state.rounds == 1:
            state.mild = state.wait = 0
        elif state.mild:
            state.mild -= 1
        elif leader > _WORTHWHILE * state.leader:
            state.mild = state.wait = min(state.wait + 1, _LONGEST_WAIT)
        state.leader = leader

    def _begin_turn(self, candidate: _Candidate) -> None:
        goal, state = self._goal, self.state
        is_later = goal.rank(candidate.current)[0] > goal.rank(candidate.best)[0]
        if is_later or len(candidate.current) > _MOST_GROWTH * len(candidate.best) + 2:
            candidate.current = candidate.best
        gates = len(candidate.current)
        first = min(_FIRST_WORK, _FIRST_MOVES_A_GATE * gates * work_of_move(gates, self._episodes.sample))
        state.length = max(1, first * _GROWTH ** min(state.rounds, _GROWING_ROUNDS))

    def _rebalanced(self, candidate: _Candidate) -> bool:
        """Whether one pass of balancing has lowered a depth that counts."""
        goal, library = self._goal, self._goal.library
        if goal.rank(candidate.best)[0] == 0 or not library.is_complete:
            return False
        flatter = self._mapped(balanced(candidate.best, library.has_xor))
        if flatter.depth >= candidate.best.depth or len(flatter) > MOST_GATES:
            return False
        candidate.current = candidate.best = flatter
        self.best = min(self.best, flatter, key=goal.rank)
        return True

    def _temperature(self, progress: float) -> float:
        """A short quench at the end takes out the gates that warmth keeps adding."""
        scale = self._base_temperature * (_HOT if self.state.rounds and not self.state.mild else 1)
        return scale * float(np.interp(progress, (0, _QUENCH, 1), (1, _WARM, _COLD)))

    def _take_turn(self, candidate: _Candidate) -> int:
        goal, state = self._goal, self.state
        if state.spent == 0:
            if state.rounds and self._rebalanced(candidate):
                return 0
            self._begin_turn(candidate)
        work = min(LONGEST_WORK, int(state.length - state.spent))
        before, after = (float((state.spent + done) / state.length) for done in (0, work))
        depth = goal.required_time(candidate.current, tighten=before < 0.5 and state.rounds % 2 == 0)
        episode = self._episodes.run(
            candidate.current, work, (self._temperature(before), self._temperature(after)), depth
        )
        candidate.current = episode.last
        if goal.rank(episode.best) < goal.rank(candidate.best):
            state.idle_rounds = 0
        candidate.best = min(episode.best, candidate.best, key=goal.rank)
        self.best = min(self.best, candidate.best, key=goal.rank)
        state.spent += episode.work
        if state.spent >= 0.99 * state.length:
            state.turn, state.spent = state.turn + 1, 0
        return episode.work

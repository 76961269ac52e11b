"""Rounds of annealing on mapped circuits. Newcomers enter before each, and after it the worse half drops out."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from cgpcore.circuits.mapped_goal import MappedGoal
from cgpcore.compiler.arrays import scalars
from cgpcore.runs.archive import pareto_front
from cgpcore.searches.drift.mapped.episodes import LARGE, MappedEpisodes
from cgpcore.searches.drift.mapped.timing import Measured

STATE = scalars(
    "rounds", "turn", "spent", "length", floats=("delay_price", "pin_price", "share_of_proofs", "heat", "required")
)

_FIRST_MOVES_A_CELL, _GROWTH, _GROWING_ROUNDS = 100, 1.5, 13
_EPISODES_A_TURN = 12
_CELLS_OF_ALL_STARTS = 1500
_HEATS = (0.7, 1.0, 1.0, 1.4)
_PIN_PRICES = (0.0, 0.12, 0.12, 0.2)
"""In LUTs. Free pins let LUTs merge, but in some circuits a LUT can go only after its readers have taken more pins."""
_COOLING = (0, 0.9, 1), (1, 0.45, 0.1)
_HEAT = 0.7
"""What the setting `temperature` is multiplied by."""
_MOST_GROWTH = 1.4
_TIGHTER = 0.95
_WEIGHT_OF_LATENESS = 1.0


@dataclass
class _Candidate:
    current: Measured
    best: Measured


class Rounds:
    """A candidate's turn is one fall of the temperature. The turns grow from round to round."""

    def __init__(
        self, starts: list[Measured], goal: MappedGoal, episodes: MappedEpisodes, temperature: float, state: Any
    ) -> None:
        self._goal, self._episodes, self.state = goal, episodes, state
        self._temperature = _HEAT * temperature
        self.front: list[Measured] = []
        """By rising delay, each circuit that is smaller than all faster ones. Unless that is wanted, only the best."""
        for start in starts:
            self._offer(start)
        entering = sorted(starts, key=self._rank)[: max(1, _CELLS_OF_ALL_STARTS // max(1, len(self.best.circuit)))]
        self._candidates = [_Candidate(start, start) for start in entering]

    def circuits(self) -> dict[str, list[Measured]]:
        """With `state`, the whole state."""
        return {
            "front": self.front,
            "candidates": [one for each in self._candidates for one in (each.current, each.best)],
        }

    def restore(self, front: list[Measured], candidates: list[Measured]) -> None:
        self.front, self._candidates = front, [*map(_Candidate, candidates[::2], candidates[1::2])]

    def _rank(self, found: Measured) -> tuple[float, ...]:
        return *self._goal.rank(found.area, found.delay), found.delay

    @property
    def best(self) -> Measured:
        return min(self.front, key=self._rank)

    def _offer(self, found: Measured) -> None:
        if self._goal.wants_front:
            self.front = pareto_front([found, *self.front], lambda each: (each.delay, each.area))
        else:
            self.front = [min([found, *self.front], key=self._rank)]

    def enter(self, newcomer: Measured) -> None:
        self._candidates.append(_Candidate(newcomer, newcomer))
        self._offer(newcomer)

    def _promise(self, found: Measured) -> tuple[float, ...]:
        """Lower is better. While another circuit is in time, a late one is still worth something if it is small."""
        goal = self._goal
        if goal.wants_front:
            return (found.area,)
        if goal.least_delay or self.best.delay > goal.max_delay:
            return self._rank(found)
        return (found.area * max(1, found.delay / max(goal.max_delay, 1e-9)) ** _WEIGHT_OF_LATENESS,)

    @property
    def has_ended(self) -> bool:
        """Whether every candidate has had its turn in this round."""
        return bool(self.state.turn >= len(self._candidates))

    def begin_next(self) -> None:
        """For a front the survivor works on its small end, and two of its members join for the rest."""
        ranked = sorted(self._candidates, key=lambda each: self._promise(each.best))
        self._candidates = ranked[: 1 if self._goal.wants_front else (len(ranked) + 1) // 2]
        self.state.rounds, self.state.turn = self.state.rounds + 1, 0
        if self._goal.wants_front:
            self.enter(self.front[0])
            self.enter(self._episodes.random().choice(self.front))
        elif self._rank(self.best) < min(self._rank(each.best) for each in self._candidates):
            self.enter(self.best)

    def _faster(self, delay: float) -> float:
        return delay - 1 if self._episodes.costs.lut else _TIGHTER * delay

    def _required_time(self, start: Measured) -> float:
        goal, state = self._goal, self.state
        if goal.wants_front and state.turn == 0:
            return math.inf
        if not (goal.wants_front or goal.least_delay):
            return goal.max_delay
        delay = start.delay if goal.wants_front else self.best.delay
        return delay if state.rounds % 3 == 2 else self._faster(delay)

    def _begin_turn(self, candidate: _Candidate) -> None:
        state, costs = self.state, self._episodes.costs
        candidate.current = candidate.best
        moves = _FIRST_MOVES_A_CELL * _GROWTH ** min(state.rounds, _GROWING_ROUNDS)
        state.length = moves * max(1, min(len(candidate.best.circuit), len(self.best.circuit)))
        state.heat, state.required = self._episodes.random().choice(_HEATS), self._required_time(candidate.best)
        state.delay_price = costs.unit_area / costs.unit_delay
        state.pin_price = self._episodes.random().choice(_PIN_PRICES) if costs.lut else 0.0

    def step(self) -> int:
        """Run an episode. Returns its moves."""
        state, candidate = self.state, self._candidates[self.state.turn]
        if state.spent == 0:
            self._begin_turn(candidate)
        progress = 0 if len(candidate.current.circuit) > LARGE else state.spent / state.length
        temperature = self._temperature * state.heat * float(np.interp(progress, *_COOLING))
        if candidate.current.area > _MOST_GROWTH * candidate.best.area + 5 * self._episodes.costs.unit_area:
            temperature /= 3
        episode = self._episodes.run(candidate.current, state.length // _EPISODES_A_TURN, temperature, state.required)
        candidate.current = episode.last
        for found in (episode.best, episode.last):
            self._offer(found)
            candidate.best = min(found, candidate.best, key=self._promise)
        state.spent += episode.moves
        if state.spent >= state.length:
            state.turn, state.spent = state.turn + 1, 0
        return episode.moves

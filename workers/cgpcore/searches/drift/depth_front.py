"""The trade of gates against depth: an archive of circuits, and annealing under each depth between its two ends."""

from typing import Any

from cgpcore.circuits.circuit import Circuit
from cgpcore.circuits.goal import Goal
from cgpcore.compiler.arrays import record, scalars
from cgpcore.runs.archive import Archive
from cgpcore.searches.drift.episodes import LONGEST_WORK, Episodes, work_of_move

_STATE = scalars("turns", "depth", "spent", "length")

_FIRST_WORK, _FIRST_MOVES_A_GATE = 25e6, 100
_TURNS_A_DOUBLING, _DOUBLINGS = 24, 6
_HOTTEST, _COLDEST = 2.0, 0.1
"""The temperatures at which a turn starts at most and ends, as shares of the setting."""


class DepthFront:
    """A *turn* takes a circuit of the front, and anneals it under a depth near its own. The turns grow longer."""

    def __init__(self, first: Circuit, goal: Goal, episodes: Episodes, temperature: float) -> None:
        self._goal, self._episodes, self._temperature, self._current = goal, episodes, temperature, first
        self._archive = Archive[Circuit](lambda circuit: (circuit.depth, len(circuit)), [first])
        self.state: Any = record(_STATE)

    @property
    def front(self) -> list[Circuit]:
        """By rising depth, each circuit that is smaller than all shallower ones."""
        return self._archive.entries

    @property
    def best(self) -> Circuit:
        """The smallest within the limit on depth."""
        return min(self.front, key=self._goal.rank)

    def circuits(self) -> list[Circuit]:
        """With `state`, the whole state."""
        return [self._current, *self.front]

    def restore(self, circuits: list[Circuit]) -> None:
        self._current, *self._archive.entries = circuits

    def offer(self, circuit: Circuit) -> None:
        self._archive.add(circuit)

    def _begin_turn(self) -> None:
        """The depth is one less than the circuit's, or lies between it and that of the next circuit of the front."""
        random, front, state = self._episodes.random(), self.front, self.state
        place = front.index(random.choice([*front, *[self.best] * (len(front) // 4)]))
        self._current = circuit = front[place]
        deepest = front[place + 1].depth - 1 if place + 1 < len(front) else circuit.depth + 1
        state.depth = random.choice([max(1, circuit.depth - 1), circuit.depth, random.randint(circuit.depth, deepest)])
        first = min(_FIRST_WORK, _FIRST_MOVES_A_GATE * len(circuit) * work_of_move(len(circuit), self._episodes.sample))
        state.length = max(1, first * 2 ** min(state.turns / _TURNS_A_DOUBLING, _DOUBLINGS))

    def step(self) -> int:
        """Run an episode. Returns its work."""
        state = self.state
        if state.spent == 0:
            self._begin_turn()
        work, hottest = min(LONGEST_WORK, 1 + int(state.length - state.spent)), _HOTTEST if state.turns % 2 else 1
        shares = (min(1.0, float((state.spent + done) / state.length)) for done in (0, work))
        before, after = (self._temperature * (hottest + share * (_COLDEST - hottest)) for share in shares)
        episode = self._episodes.run(self._current, work, (before, after), int(state.depth))
        self._current = episode.last
        self.offer(episode.best)
        self.offer(episode.last)
        state.spent += episode.work
        if state.spent >= 0.99 * state.length:
            state.turns, state.spent = state.turns + 1, 0
        return episode.work

"""The search for the best constants of a form, for each group by itself, in rounds of many starts."""

from dataclasses import dataclass

import numpy as np

from cgpcore.compiler.arrays import Array
from cgpcore.searches.forms.equivalents import nonlinear_sets, preferred
from cgpcore.searches.forms.least_squares import LeastSquares, Points
from cgpcore.searches.forms.starts import PERIODIC, drawn_starts

FULL_DESCENT = 400
"""Steps."""

_STARTS, _SAMPLED_ROWS = 192, 300
_HEATS = ((32, 6), (6, 20))
"""How many of the starts go on, and for how many steps."""
_EXACT = 1e10
"""A cost within this factor of what rounding causes leaves nothing to search for."""


@dataclass
class Minima:
    """The best constants so far. It is plain data, which a checkpoint holds."""

    values: list[list[float]]
    """Groups × constants."""
    costs: list[float]
    stale: list[int]
    """For each group, its rounds since it last gained."""
    rounds: int = 0
    left_the_guesses: bool = False
    """Whether the minimum that the guesses lead to was given up for a better one."""

    @classmethod
    def none_for(cls, problem: LeastSquares) -> "Minima":
        groups, constants = problem.places.shape
        return cls([[1.0] * constants for _ in range(groups)], [np.inf] * groups, [0] * groups)


def _best(points: Points, count: int) -> Array:
    return points.parameters[np.argsort(points.costs, kind="stable")[:count]]


class Multistart:
    """It changes `minima` only by whole gains, so it may be stopped anywhere."""

    def __init__(self, problem: LeastSquares, guesses: Array, minima: Minima, rng: np.random.Generator) -> None:
        """`guesses` has NaN for a constant that has none."""
        self._problem, self._guesses, self._minima, self._rng = problem, guesses, minima, rng
        self._groups = problem.by_group

    @property
    def unsettled(self) -> list[int]:
        """The groups that deserve another round, the most deserving first."""
        one, minima = self._groups[0], self._minima
        has_waves = any(function.name in PERIODIC for function in one.form.expression.functions())
        nonlinear = int(np.count_nonzero(~one.linear))
        patience = max(2, (2 + 2 * nonlinear) * (4 if has_waves else 1) // len(self._groups)) if nonlinear else 0
        stale = {
            group: minima.stale[group]
            for group, own in enumerate(self._groups)
            if minima.stale[group] < patience and minima.costs[group] > _EXACT * own.floor
        }
        return sorted(stale, key=lambda group: (stale[group], -minima.costs[group]))

    def _sample(self, problem: LeastSquares) -> LeastSquares:
        rows = len(problem.y)
        return problem if rows <= _SAMPLED_ROWS else problem.on(self._rng.choice(rows, _SAMPLED_ROWS, replace=False))

    def _explored(self, problem: LeastSquares, given: Array) -> Array:
        """The best end of a tournament of descents from these starts, whose NaNs are drawn."""
        sample = self._sample(problem)
        distinct = max(len(np.unique(problem.columns[i, :100_000])) for i in problem.form.used_variables or [0])
        points = sample.projected(drawn_starts(sample, given, self._rng, distinct))
        for kept, steps in _HEATS:
            points = sample.descended(_best(points, kept), steps, 1e-6)
        return _best(points, 1)[0]

    def _varied(self, problem: LeastSquares, values: Array) -> Array:
        """Starts in each of which one or two parts of the form, such as peaks, are to be drawn anew."""
        sets, given = nonlinear_sets(problem), np.tile(values, (_STARTS, 1))
        chosen = self._rng.integers(len(sets), size=(6, 2))
        for number, start in enumerate(given):
            for each in chosen[number % len(chosen), : 1 + number % 2]:
                start[sets[each]] = np.nan
        return given

    def _offer(self, group: int, start: Array, projects: bool = True) -> bool:
        """Descend from it, and tell whether that led to a new best minimum."""
        problem, minima = self._groups[group], self._minima
        sample, cost = self._sample(problem), minima.costs[group]
        point = sample.descended(start[None], FULL_DESCENT // 8, 1e-10, projects)
        if cost < np.inf:
            held = np.array([minima.values[group]])
            to_beat = cost if sample is problem else float(sample.descended(held, 10, 1e-10).costs[0])
            is_same = abs(point.costs[0] - to_beat) <= 1e-6 * to_beat + sample.margin(to_beat)
            if is_same or point.costs[0] > 1.05 * to_beat:
                return False
        values = preferred(sample, sample.descended(point.parameters, FULL_DESCENT).parameters[0], self._guesses)
        point = problem.descended(values[None], FULL_DESCENT if len(problem.y) <= 10_000 else 25, 1e-13)
        if not point.costs[0] < cost - problem.margin(cost):
            return False
        minima.values[group], minima.costs[group] = point.parameters[0].tolist(), float(point.costs[0])
        return bool(point.costs[0] < 0.999 * cost)

    def take_in(self, hints: Array) -> None:
        """Descend from constants that are known to be near the best. They are groups × constants, and may have NaNs."""
        for group, hint in enumerate(hints):
            if not np.isnan(hint).any():
                self._offer(group, hint)
            elif group == 0 or self._minima.costs[0] == np.inf:
                self._offer(group, self._explored(self._groups[group], np.tile(hint, (_STARTS // 2, 1))))
            else:
                self._offer(group, np.where(np.isnan(hint), self._minima.values[0], hint))

    def _open(self) -> None:
        """All groups start from the guesses, or else from the fit to all rows together."""
        start, pooled = self._guesses, self._problem.on(np.arange(len(self._problem.y)))
        if np.isnan(start).any():
            start = self._explored(pooled, np.tile(start, (1 if pooled.linear.all() else _STARTS, 1)))
        for group in range(len(self._groups)):
            self._offer(group, start)
            if start is self._guesses:
                self._offer(group, start, projects=False)

    def _go_on(self, group: int) -> None:
        problem, minima = self._groups[group], self._minima
        if minima.stale[group] % 2 == 0 and minima.costs[group] < np.inf and len(nonlinear_sets(problem)) > 1:
            given = self._varied(problem, np.array(minima.values[group]))
        else:
            given = np.where(np.arange(_STARTS)[:, None] % 2, self._guesses, np.nan)
        has_gained = self._offer(group, self._explored(problem, given))
        minima.stale[group] = 0 if has_gained else minima.stale[group] + 1
        if has_gained:
            minima.left_the_guesses = not np.isnan(self._guesses).all()
            for other in (other for other in range(len(self._groups)) if other != group):
                self._offer(other, np.array(minima.values[group]))

    def catch_up(self) -> None:
        """Fresh starts for each group that is fitted far worse than the others, as when its peak lies elsewhere."""
        totals = [np.sum((own.roots * (own.y - own.y.mean())) ** 2) + 1e-300 for own in self._groups]
        shares = np.array(self._minima.costs) / totals
        if not self._groups[0].linear.all():
            for group in np.flatnonzero(shares > max(0.05, 10 * shares.min())).tolist():
                self._offer(group, self._explored(self._groups[group], np.tile(self._guesses, (_STARTS // 2, 1))))

    def round(self) -> None:
        if not self._minima.rounds:
            self._open()
        elif unsettled := self.unsettled:
            self._go_on(unsettled[0])
        self._minima.rounds += 1

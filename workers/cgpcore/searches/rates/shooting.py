"""Fits a system's constants by multiple shooting: the series are cut into pieces, each with a fitted start.

Short pieces keep a poor or chaotic system near the rows, and long ones tell the most about its constants. The pieces at
`level` k are 2^k times shorter than the longest series.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from cgpcore.compiler.arrays import Array
from cgpcore.dynamics.series import Series
from cgpcore.dynamics.simulator import Accuracy, Course, Simulator
from cgpcore.searches.laws.description_length import CodeLengths
from cgpcore.searches.rates.smoothing import likeliest_floors, noise_shapes, smoothed

EXACT = 1e-6
"""Errors below this share of a state's spread may be the integrator's, so they earn nothing."""

_SHORTEST_PIECE, _NUDGE, _STIFF_STEPS = 5, 1e-7, 50_000
_SETTLED = 0.02
"""The gain in nats below which a fit ends."""


class Pieces(NamedTuple):
    course: Course
    firsts: Array
    numbers: Array
    """The piece of each row."""

    def sums(self, values: Array) -> Array:
        return np.add.reduceat(values, self.firsts)


class Shot(NamedTuple):
    """One simulation of all pieces."""

    constants: Array
    level: int
    states: Array
    """Rows × states."""
    derivatives: Array
    """Rows × states × (the constants, and then the start of the row's piece), in units of the noise."""
    residuals: Array
    """Rows × states, in units of the noise."""
    noise: Array
    """Rows × states: the standard deviations that the residuals imply."""
    nll: float
    """The negative log-likelihood in nats, up to a constant."""


class Spread(NamedTuple):
    """How well the rows determine a shot's constants."""

    changes: Array
    """Of the constants, a line each. Their outer products add up to the covariance."""
    is_unknown: Array
    """Marks the constants that the rows do not fix."""
    variance: float
    """Of a row, in units of the shot's noise."""
    degrees_of_freedom: float

    @property
    def standard_errors(self) -> list[float | None]:
        errors = np.linalg.norm(self.changes, axis=0).tolist()
        return [None if is_unknown else error for error, is_unknown in zip(errors, self.is_unknown, strict=True)]


class Shooting:
    """`spend` is told of each simulation's lanes, which count as evaluations."""

    def __init__(self, series: Series, is_relative: bool | None, spend: Callable[[int], None]) -> None:
        self.series, self.spend, self.smooth = series, spend, smoothed(series)
        self._is_relative, self._relative_values = is_relative, self.smooth.values / series.sizes
        self.weigh(self.noise_floors(self.smooth.errors))
        spreads = np.where(series.states.std(axis=0) > 0, series.states.std(axis=0), series.sizes)
        self.least_variances = (EXACT * spreads) ** 2
        self.roughness = np.abs(self.smooth.errors).mean(axis=0) / spreads
        is_noisy = (np.median(np.abs(self.smooth.errors), axis=0) > 3e-3 * spreads).all()
        self.accuracy = Accuracy(
            1e-5 if is_noisy else 1e-9, 0.01 * series.sizes, 500 + len(series) * (12 if is_noisy else 40)
        )
        self._longest = int((series.ends - series.firsts).max())
        self.finest = max(0, int(math.log2(self._longest / _SHORTEST_PIECE)))
        self._cost_of_start = CodeLengths(1, len(series)).fitted * series.states.shape[1]
        self.pieces = [self._pieces(level) for level in range(self.finest + 1)]

    def noise_floors(self, errors: Array) -> Array:
        return likeliest_floors(self._relative_values, errors, self._is_relative)

    def weigh(self, floors: Array) -> None:
        """Set `shapes`, the size of the noise on each row. The user's weights take the place of these floors."""
        weights, self.floors = self.series.weights, floors
        self.shapes = noise_shapes(self._relative_values, floors)
        if weights is not None:
            self.shapes[:] = np.sqrt(weights.mean() / weights)[:, None]

    def allow_stiffness(self) -> None:
        """A search gives up on a stiff candidate early, but a system that the user gives is worth many steps."""
        self.accuracy = self.accuracy._replace(steps=self.accuracy.steps + _STIFF_STEPS)

    def _pieces(self, level: int) -> Pieces:
        series, restarts = self.series, np.zeros(len(self.series), bool)
        for first, end in zip(series.firsts, series.ends, strict=True):
            count = max(1, round((end - first) * 2**level / self._longest))
            restarts[first + np.arange(count) * (end - first) // count] = True
        return Pieces(Course(series.times, series.inputs, restarts), np.flatnonzero(restarts), restarts.cumsum() - 1)

    def loss(self, nll: float) -> float:
        """The geometric mean over the states of the mean squared error, weighted for the kind of noise."""
        return float(np.exp(2 * nll / self.series.states.size))

    def is_exact(self, nll: float) -> bool:
        return self.loss(nll) < 2 * math.exp(np.log(self.least_variances).mean())

    def shoot(self, simulator: Simulator, constants: Array, level: int, starts: Array) -> Shot | None:
        """None if the simulation fails."""
        count, states = len(constants), starts.shape[1]
        self.spend(1 + count + states)
        nudges = _NUDGE * np.concatenate([np.where(constants == 0, 1.0, np.abs(constants)), self.series.sizes])
        lanes = np.eye(count + states, 1 + count + states, 1) * nudges[:, None]
        course, moved = self.pieces[level].course, constants[:, None] + lanes[:count]
        paths = simulator.run(course, starts[:, :, None] + lanes[count:], moved, self.accuracy)
        errors = self.series.states - paths[:, :, 0]
        variances = np.square(errors / self.shapes).mean(axis=0) + self.least_variances
        noise = self.shapes * np.sqrt(variances)
        derivatives = (paths[:, :, 1:] - paths[:, :, :1]) / (nudges * noise[:, :, None])
        nll = 0.5 * len(errors) * float(np.log(variances).sum())
        if not math.isfinite(nll + derivatives.sum()):
            return None
        return Shot(constants, level, paths[:, :, 0], derivatives, errors / noise, noise, nll)

    def _steps(self, shot: Shot, bounds: Array | None) -> Callable[[float], tuple[Array, Array, float]]:
        """For a damping, the Levenberg-Marquardt step of the constants and of the starts, and its expected gain.

        Each start bears on one piece only, so the starts are eliminated piece by piece (the Schur complement).
        """
        pieces, count = self.pieces[shot.level], len(shot.constants)
        columns = np.concatenate([shot.derivatives, shot.residuals[:, :, None]], axis=2)
        if bounds is not None:  # A constant that presses against a bound stays there.
            pull = np.tensordot(shot.residuals, columns[:, :, :count])
            columns[:, :, :count] *= np.where(pull < 0, shot.constants > bounds[0], shot.constants < bounds[1])
        products = pieces.sums(columns.transpose(0, 2, 1) @ columns)
        diagonal = np.eye(products.shape[1]) * (products + 1e-200)

        def step(damping: float) -> tuple[Array, Array, float]:
            damped, starts = products + damping * diagonal, slice(count, -1)
            solved = np.linalg.solve(damped[:, starts, starts], products[:, starts])
            reduced = (damped - products[:, :, starts] @ solved).sum(axis=0)
            of_constants = np.linalg.solve(reduced[:count, :count], reduced[:count, -1])
            of_starts = solved[:, :, -1] - solved[:, :, :count] @ of_constants
            gain = products[:, :count, -1].sum(axis=0) @ of_constants + (products[:, starts, -1] * of_starts).sum()
            return of_constants, of_starts, float(gain) / 2

        return step

    def fit(
        self,
        simulator: Simulator,
        constants: Array,
        level: int,
        path: Array,
        steps: int = 15,
        to_beat: float = math.inf,
        bounds: Array | None = None,
    ) -> Shot | None:
        """The pieces start from `path` at first. It gives up early once the NLL `to_beat` is out of reach."""
        firsts, damping = self.pieces[level].firsts, 1e-6
        if (shot := self.shoot(simulator, constants, level, path[firsts])) is None:
            return None
        step = self._steps(shot, bounds)
        for number in range(steps):
            try:
                of_constants, of_starts, gain = step(damping)
            except np.linalg.LinAlgError:
                break
            is_hopeless = number > 1 and gain < 0.1 * len(path) and shot.nll - 5 * gain > to_beat
            if not gain > _SETTLED * (1e-3 if to_beat == math.inf else 1) or is_hopeless:
                break
            moved = shot.constants + of_constants
            moved = moved if bounds is None else np.clip(moved, *bounds)
            tried = self.shoot(simulator, moved, level, shot.states[firsts] + of_starts)
            if tried and tried.nll < shot.nll:
                shot, step, damping = tried, self._steps(tried, bounds), max(damping / 20, 1e-13)
            else:
                damping = max(damping * 30, 1e-7)
        return shot

    def cost_of_starts(self, level: int) -> float:
        """In nats. Each is described as any fitted constant is."""
        return self._cost_of_start * len(self.pieces[level].firsts)

    def at_best_level(self, simulator: Simulator, shot: Shot, bounds: Array | None = None) -> Shot:
        """With longer pieces for as long as that shortens the description, or else with shorter ones."""

        def cost(each: Shot) -> float:
            return each.nll + self.cost_of_starts(each.level)

        first = shot
        for change in (-1, 1):
            while 0 <= (level := shot.level + change) <= self.finest:
                to_beat = cost(shot) - self.cost_of_starts(level)
                other = self.fit(simulator, shot.constants, level, shot.states, 15, to_beat, bounds)
                if other is None or cost(other) >= cost(shot):
                    break
                shot = other
            if shot is not first:
                break
        return shot

    def without_starts(self, columns: Array, by_start: Array, level: int) -> Array:
        """What other starts cannot explain of the columns. Both arrays are rows × states × columns."""
        pieces, transposed = self.pieces[level], by_start.transpose(0, 2, 1)
        squares = pieces.sums(transposed @ by_start)
        solved = np.linalg.solve(squares * (1 + 1e-12 * np.eye(squares.shape[1])), pieces.sums(transposed @ columns))
        return np.asarray(columns - by_start @ solved[pieces.numbers]).reshape(-1, columns.shape[2])

    def independent_share(self, shot: Shot) -> float:
        """The share of the rows that count as evidence, given how each residual follows the one before it."""
        residuals, follows = shot.residuals, ~self.pieces[0].course.restarts[1:]
        correlation = float(np.mean((residuals[1:] * residuals[:-1])[follows]))
        if correlation < 2.3 / math.sqrt(residuals.size):
            return 1.0
        return max((1 - correlation) / (1 + correlation), 5 / len(residuals))

    def spread(self, shot: Shot) -> Spread:
        """It allows for the fitted starts and for correlated residuals."""
        count, share = len(shot.constants), self.independent_share(shot)
        spare = shot.states.size - count - len(self.pieces[shot.level].firsts) * shot.states.shape[1]
        variance = float(np.square(shot.residuals).sum()) / max(spare, 1)
        if not count:
            return Spread(np.zeros((0, 0)), np.zeros(0, bool), variance, share * spare)
        columns = self.without_starts(shot.derivatives[:, :, :count], shot.derivatives[:, :, count:], shot.level)
        norms = np.linalg.norm(columns, axis=0) + 1e-300
        _, singular, directions = np.linalg.svd(columns / norms, full_matrices=False)
        is_flat = singular < 10 * _NUDGE
        changes = math.sqrt(variance / share) * directions[~is_flat] / singular[~is_flat, None] / norms
        return Spread(changes, (np.abs(directions[is_flat]) > 0.01).any(axis=0) | (spare < 1), variance, share * spare)

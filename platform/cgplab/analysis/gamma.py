"""The mean of a non-negative measure under a gamma model with right-censoring, by quadrature.

The mean m has the prior min(y)/100 plus an exponential with 90% of its mass below `mean_upper`. Given m, the rate b is
uniform from m/(1000 var y) to m/(0.001 var y), where y are the runs that ended by themselves.
"""

from dataclasses import dataclass

import numpy as np
import scipy

from cgplab.analysis.chains import MASS

_VARIANCE_FACTOR = 1000
_NEGLIGIBLE = 14.0
"""Nats below the mode."""
_POINTS = 32
_STOPS = 8
_DRAWS = 4000


@dataclass(frozen=True)
class Efforts:
    finished: np.ndarray
    stopped: np.ndarray
    """Where the budget cut the other runs short: each would have needed more."""

    @classmethod
    def of(cls, values: np.ndarray, solved: np.ndarray) -> "Efforts":
        """A gamma variable is never 0, so a run that was solved at once counts as half an iteration."""
        values = np.maximum(values, 0.5)
        return cls(values[solved], values[~solved])

    @property
    def is_estimable(self) -> bool:
        """The prior needs a variance, and so two finished runs that differ."""
        return len(self.finished) > 1 and bool(np.ptp(self.finished) > 0)

    @property
    def mean_upper(self) -> float:
        return 2 * float(np.concatenate([self.finished, self.stopped]).max())


@dataclass(frozen=True)
class MeanPosterior:
    mean: float
    hpdi: tuple[float, float]
    means: np.ndarray
    shapes: np.ndarray
    """With `means`, chains × draws from the joint posterior. A quadrature gives one chain of independent draws."""


def _stops(stopped: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Censoring points and their counts. A time limit stops each run elsewhere; neighbours then share their mean."""
    points, counts = np.unique(stopped, return_counts=True)
    if len(points) <= _STOPS:
        return points, counts
    groups = np.array_split(np.sort(stopped), _STOPS)
    return np.array([group.mean() for group in groups]), np.array([len(group) for group in groups])


def _log_density(efforts: Efforts, mean_upper: float, log_means: np.ndarray, log_shapes: np.ndarray) -> np.ndarray:
    """Over log m and log shape, on a grid with a row for each mean."""
    y = efforts.finished
    mean, shape = np.exp(log_means)[:, None], np.exp(log_shapes)
    rate = shape / mean
    density = len(y) * (shape * np.log(rate) - scipy.special.gammaln(shape)) + shape * np.log(y).sum() - rate * y.sum()
    for point, count in zip(*_stops(efforts.stopped), strict=True):
        density += count * _log_survival(shape, rate * point)
    # The prior's 1/m for the rate and the Jacobian m·b leave b.
    return np.asarray(density - mean * np.log(10) / mean_upper + np.log(rate))


def _log_survival(shape: np.ndarray, x: np.ndarray) -> np.ndarray:
    """Where the survival function underflows, the first term of its expansion takes over."""
    survival = scipy.special.gammaincc(shape, x)
    far = shape * np.log(x) - x - scipy.special.gammaln(shape) - np.log(np.maximum(x - shape + 1, 1))
    return np.where(survival > 1e-280, np.log(np.maximum(survival, 1e-280)), far)


def _grid(efforts: Efforts, log_means: np.ndarray, window: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each mean, the midpoints of log shapes that lie in `window` and in the prior's support, and their step."""
    centre = 2 * log_means - np.log(efforts.finished.var(ddof=1))
    low, high = np.clip(window[:, None], centre - np.log(_VARIANCE_FACTOR), centre + np.log(_VARIANCE_FACTOR))
    step = (high - low) / _POINTS
    return low[:, None] + step[:, None] * (np.arange(_POINTS) + 0.5), step


def _edges(efforts: Efforts, span: np.ndarray) -> np.ndarray:
    """Of the cells for log m, narrowest near the plain mean: few similar runs give a sharp peak on long tails."""
    values = np.concatenate([efforts.finished, efforts.stopped])
    centre, error = np.log(values.mean()), values.std() / values.mean() / np.sqrt(len(values))
    low, high = np.arcsinh((span - centre) / error)
    return np.asarray(centre + error * np.sinh(np.linspace(low, high, 4 * _POINTS)))


def mean_posterior(efforts: Efforts, mean_upper: float) -> MeanPosterior:
    """Zoom a grid in on the posterior's mass, and then integrate over a finer one."""
    floor = np.log(efforts.finished.min() / 100)
    span, window = np.array([floor, np.log(50 * max(mean_upper, efforts.mean_upper))]), np.array([-60.0, 60.0])
    for _ in range(12):
        log_means = np.linspace(span[0], span[1], _POINTS)
        log_shapes, step = _grid(efforts, log_means, window)
        density = np.where(step[:, None] > 0, _log_density(efforts, mean_upper, log_means, log_shapes), -np.inf)
        held = density > density.max() - _NEGLIGIBLE
        margin, before = 1.5 * np.array([-1, 1]), np.ptp(span)
        span = np.maximum(log_means[held.any(axis=1)][[0, -1]] + margin * before / _POINTS, floor)
        found = np.array([log_shapes[held].min(), log_shapes[held].max()]) + margin * step.max()
        # While few means hold the mass, the best shapes may belong to a mean between them.
        if np.ptp(span) > 0.6 * before:
            window = found
            break
    edges = _edges(efforts, span)
    log_means = (edges[1:] + edges[:-1]) / 2
    log_shapes, step = _grid(efforts, log_means, window)
    density = np.where(step[:, None] > 0, _log_density(efforts, mean_upper, log_means, log_shapes), -np.inf)
    mass = np.exp(density - density.max()) * (step * np.diff(edges))[:, None]
    return _summarised(edges, log_shapes, mass / mass.sum())


def _summarised(log_edges: np.ndarray, log_shapes: np.ndarray, mass: np.ndarray) -> MeanPosterior:
    rng = np.random.default_rng(0)
    marginal, edges = mass.sum(axis=1), np.exp(log_edges)
    below = np.append(0, marginal.cumsum())
    starts = np.linspace(0, 1 - MASS, 500)
    low, high = np.interp(starts, below, edges), np.interp(starts + MASS, below, edges)
    shortest = np.argmin(high - low)
    cells = rng.choice(mass.size, (1, _DRAWS), p=mass.ravel())
    means = rng.uniform(edges[cells // _POINTS], edges[cells // _POINTS + 1])
    mean = float(marginal @ np.sqrt(edges[1:] * edges[:-1]))
    interval = float(low[shortest]), float(high[shortest])
    return MeanPosterior(mean, interval, means, np.exp(log_shapes.ravel()[cells]))


def replicated(efforts: Efforts, posterior: MeanPosterior, count: int = 400) -> np.ndarray:
    """`count` × runs: experiments as the model would have them turn out, cut off where the real one was."""
    rng = np.random.default_rng(0)
    chosen = rng.integers(posterior.means.size, size=(count, 1))
    shapes = posterior.shapes.ravel()[chosen]
    runs = len(efforts.finished) + len(efforts.stopped)
    values = rng.gamma(shapes, posterior.means.ravel()[chosen] / shapes, (count, runs))
    return np.minimum(values, rng.choice(efforts.stopped, values.shape)) if len(efforts.stopped) else values


def predictive_p(efforts: Efforts, posterior: MeanPosterior) -> float:
    """The share of replicated experiments whose logarithms spread more than the real one's. Near 0 or 1 is a misfit."""
    observed = np.log(np.concatenate([efforts.finished, efforts.stopped])).std()
    return float(np.mean(np.log(np.maximum(replicated(efforts, posterior), 0.5)).std(axis=1) > observed))

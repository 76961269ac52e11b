"""Splitting a population by its objectives: balanced k-leader-means (Bosman, 2010)."""

from dataclasses import dataclass

import numpy as np

from cgpcore.compiler.arrays import Array
from cgpcore.compiler.rng import below

MIDDLE = -1
_MOST_ROUNDS = 20


@dataclass(frozen=True)
class Clusters:
    nearest: Array
    """For each individual, the cluster whose mean is nearest."""
    members: Array
    """Clusters × their individuals. All have equally many, so they overlap."""
    extreme_in: Array
    """For each cluster, the objective in which its mean is the best of all, or `MIDDLE`."""


def member_count(size: int, clusters: int) -> int:
    return min(size, max(2, 2 * size // clusters))


def _scaled(scores: Array) -> Array:
    """Each objective by its ranks, from 0 to 1, since a few very poor individuals would squeeze all others together."""
    ranks = [np.unique(column, return_inverse=True)[1] for column in scores.T]
    return np.column_stack([rank / max(1, rank.max()) for rank in ranks])


def _distances(points: Array, means: Array) -> Array:
    """Means × points, squared."""
    return np.array([((points - mean) ** 2).sum(axis=1) for mean in means])


def find_clusters(scores: Array, count: int, rng: Array) -> Clusters:
    """The first leader is the best in a random objective, and each next one is the farthest from those before it."""
    points = _scaled(scores)
    means = points[[points[:, below(rng, points.shape[1])].argmin()]]
    farness = np.full(len(points), np.inf)
    while len(means) < count:
        farness = np.minimum(farness, _distances(points, means[-1:])[0])
        means = np.vstack([means, points[farness.argmax()]])
    for _ in range(_MOST_ROUNDS):
        before, nearest = means, _distances(points, means).argmin(axis=0)
        means = np.array([points[nearest == k].mean(axis=0) if k in nearest else before[k] for k in range(count)])
        if np.array_equal(means, before):
            break
    distances, extreme_in = _distances(points, means), np.full(count, MIDDLE)
    first = below(rng, points.shape[1])  # A cluster that is the best in several objectives gets a random one of them.
    for objective in np.roll(np.arange(points.shape[1]), first):
        extreme_in[means[:, objective].argmin()] = objective
    members = np.argsort(distances, axis=1, kind="stable")[:, : member_count(len(points), count)]
    return Clusters(distances.argmin(axis=0), members, extreme_in)

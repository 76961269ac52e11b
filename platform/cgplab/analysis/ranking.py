"""The Plackett–Luce model of which setting wins a repetition (Calvo et al., 2018).

A tie is no evidence for either side: the likelihood of a seed is the sum over all the orders that its ties allow.
"""

import numpy as np

from cgplab.analysis.order import Rankings

CHAINS = 4
_WARMUP = 100
_CHEAP_PLACES = 4000
_TINY = 1e-200


class _Posterior:
    """Three moves that leave the posterior as it is. Weights are chains × settings, and sum to 1."""

    def __init__(self, rankings: Rankings, concentration: float) -> None:
        seeds, settings = rankings.order.shape
        self._concentration, self._shape = concentration, concentration + rankings.wins
        # The settings that tie for the last place need no order: no place is contested among them.
        self._contested = np.ascontiguousarray(rankings.contested[:, ::-1], dtype=float)
        self._chain = np.arange(CHAINS)[:, None, None]
        self._worst_first = rankings.order[:, ::-1] + settings * self._chain
        """Chains × seeds × places: each chain's order of each seed, as indices into the flattened weights."""
        self._with_ties = np.flatnonzero((rankings.tied & rankings.contested).any(axis=1))
        self._tied_from = (settings - rankings.end[self._with_ties, ::-1]) + np.zeros_like(self._chain)
        places = np.empty((seeds, settings))
        np.put_along_axis(places, rankings.order, (rankings.start + rankings.end - 1) / 2, axis=1)
        standing = np.argsort(np.argsort(places.sum(axis=0)))
        self._below = standing >= np.arange(1, settings)[:, None]
        # The more often the rankings cross a cut, the better they know the ratio of the weights on its two sides.
        crossings = [(places[:, below] < cut - 0.5).sum() for cut, below in enumerate(self._below, 1)]
        self._strides = 2 / np.sqrt(1 + np.array(crossings))

    def still_in(self, weights: np.ndarray) -> np.ndarray:
        """Chains × seeds × places, the last place first: the weight of all the settings that compete for a place."""
        return np.asarray(weights.take(self._worst_first).cumsum(axis=2))

    def gibbs(self, weights: np.ndarray, still_in: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Caron and Doucet (2012): given a waiting time for each place, the weights are independent gamma variables."""
        waits = rng.standard_exponential(still_in.shape) * self._contested / still_in
        waited = waits[:, :, ::-1].cumsum(axis=2)[:, :, ::-1]
        exposure = np.bincount(self._worst_first.ravel(), waited.ravel(), weights.size).reshape(weights.shape)
        # The rankings say nothing of the sum of the unnormalised weights, so it comes from its prior.
        total = rng.standard_gamma(self._concentration * weights.shape[1], (CHAINS, 1))
        weights = rng.standard_gamma(self._shape, weights.shape) / (total + exposure) + _TINY
        return np.asarray(weights / weights.sum(axis=1, keepdims=True))

    def stretch(self, weights: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """A Metropolis step that scales all settings below a cut. Gibbs alone creeps where that gap is wide.

        Gives `still_in` for the new weights too.
        """
        cuts = rng.integers(len(self._below), size=CHAINS)
        proposed = weights * np.exp(self._below[cuts] * (rng.standard_normal(CHAINS) * self._strides[cuts])[:, None])
        proposed /= proposed.sum(axis=1, keepdims=True)
        before, after = self.still_in(weights), self.still_in(proposed)
        gain = np.log(proposed / weights) @ self._shape - (np.log(after / before) * self._contested).sum(axis=(1, 2))
        taken = rng.standard_exponential(CHAINS) > -gain
        return np.where(taken[:, None], proposed, weights), np.where(taken[:, None, None], after, before)

    def redraw_ties(self, weights: np.ndarray, rng: np.random.Generator) -> None:
        """A Metropolis step on each seed's order. It proposes the order in which the tied settings would end alone."""
        if not len(self._with_ties):
            return
        current, seed = self._worst_first[:, self._with_ties], np.arange(len(self._with_ties))[:, None]
        earliness = weights.take(current) / rng.standard_exponential(current.shape)
        orders = np.stack([current, current[self._chain, seed, np.lexsort((earliness, self._tied_from))]])
        own = weights.take(orders)
        still_in = own.cumsum(axis=3)
        beaten = (still_in - own)[:, self._chain, seed, self._tied_from]
        before, after = np.log(np.maximum(1 - beaten / still_in, _TINY)).sum(axis=3)
        taken = rng.standard_exponential(before.shape) > before - after
        self._worst_first[:, self._with_ties] = np.where(taken[:, :, None], orders[1], current)


def sample_weights(costs: np.ndarray, concentration: float = 1.0, draws: int | None = None) -> np.ndarray:
    """Chains × draws × settings from the posterior under a symmetric Dirichlet prior, given seeds × settings of costs.

    A large table makes each step dear, and has few wide gaps, so by default it gets fewer draws and Metropolis steps.
    """
    settings, large = costs.shape[1], costs.size > _CHEAP_PLACES
    draws, stretch_every, redraw_every = draws or (500 if large else 1000), 5 if large else 1, 25 if large else 3
    rng, rankings = np.random.default_rng(0), Rankings(costs)
    if not rankings.contested.any():
        return rng.dirichlet(np.full(settings, concentration), (CHAINS, draws))
    posterior, kept = _Posterior(rankings, concentration), np.empty((CHAINS, _WARMUP + draws, settings))
    weights = rng.dirichlet(np.ones(settings), CHAINS)
    for step in range(_WARMUP + draws):
        if not step % redraw_every:
            posterior.redraw_ties(weights, rng)
        if step % stretch_every:
            still_in = posterior.still_in(weights)
        else:
            weights, still_in = posterior.stretch(weights, rng)
        kept[:, step] = weights = posterior.gibbs(weights, still_in, rng)
    return kept[:, _WARMUP:]


def chance_of_largest(weights: np.ndarray) -> np.ndarray:
    """For each setting, the posterior probability that no other has a larger weight."""
    winners = weights.argmax(axis=-1).ravel()
    return np.bincount(winners, minlength=weights.shape[-1]) / len(winners)


def in_order(chances: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Chances that were estimated from draws, averaged among settings that tie or that the draws have swapped."""
    _, group, sizes = np.unique(places, return_inverse=True, return_counts=True)
    # Isotonic regression by its min-max formula, over the means of the groups from each first to each last.
    sums, counts = np.append(0, np.bincount(group, chances).cumsum()), np.append(0, sizes.cumsum())
    fitted = np.full(len(sizes), np.inf)
    for first in range(len(sizes)):
        means = (sums[first + 1 :] - sums[first]) / (counts[first + 1 :] - counts[first])
        fitted[first:] = np.minimum(fitted[first:], np.maximum.accumulate(means[::-1])[::-1])
    return np.asarray(fitted[group])


def predicted_wins(weights: np.ndarray, seeds: int) -> np.ndarray:
    """The central 95% of how many of `seeds` repetitions each setting wins, if the model holds: 2 × settings."""
    wins = np.random.default_rng(0).binomial(seeds, weights.reshape(-1, weights.shape[-1]))
    return np.quantile(wins, [0.025, 0.975], axis=0, method="nearest")

"""The Plackett–Luce model of which setting wins a repetition (Calvo et al., 2018)."""

import numpy as np

CHAINS = 4
_WARMUP = 100
_CHEAP_PLACES = 4000


def orders_of(scores: np.ndarray, tiebreak: np.ndarray | None = None) -> np.ndarray:
    """For each seed, the settings from best to worst. Lower is better, and a NaN is worse than any number.

    Ties go by `tiebreak` and then at random: by column they would favour the first setting.
    """
    chance = np.random.default_rng(0).random(scores.shape)
    return np.lexsort((chance, scores) if tiebreak is None else (chance, tiebreak, scores))


class _Posterior:
    """Two moves that leave the posterior as it is. Both take and give chains × settings of weights that sum to 1."""

    def __init__(self, orders: np.ndarray, concentration: float) -> None:
        seeds, settings = orders.shape
        places = np.argsort(orders, axis=1)
        self._concentration = concentration
        self._shape = concentration + (places < settings - 1).sum(axis=0)
        self._last_contest = np.minimum(places, settings - 2) + (settings - 1) * np.arange(seeds)[:, None]
        self._worst_first = np.ascontiguousarray(orders[:, ::-1])
        standing = np.argsort(np.argsort(places.mean(axis=0)))
        self._below = standing >= np.arange(1, settings)[:, None]
        # The more often the rankings cross a cut, the better they know the ratio of the weights on its two sides.
        crossings = [(places[:, below] < cut).sum() for cut, below in enumerate(self._below, 1)]
        self._strides = 2 / np.sqrt(1 + np.array(crossings))

    def still_in(self, weights: np.ndarray) -> np.ndarray:
        """Chains × seeds × places: the weight of all the settings that compete for a place."""
        return np.asarray(weights.take(self._worst_first, axis=1).cumsum(axis=2)[:, :, :0:-1])

    def gibbs(self, weights: np.ndarray, still_in: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Caron and Doucet (2012): given a waiting time for each place, the weights are independent gamma variables."""
        waited = (rng.standard_exponential(still_in.shape) / still_in).cumsum(axis=2)
        exposure = waited.reshape(CHAINS, -1).take(self._last_contest, axis=1).sum(axis=1)
        # The rankings say nothing of the sum of the unnormalised weights, so it comes from its prior.
        total = rng.gamma(self._concentration * weights.shape[1], size=(CHAINS, 1))
        weights = rng.gamma(self._shape, 1 / (total + exposure)) + 1e-200
        return np.asarray(weights / weights.sum(axis=1, keepdims=True))

    def stretch(self, weights: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """A Metropolis step that scales all settings below a cut. Gibbs alone creeps where that gap is wide.

        Gives `still_in` for the new weights too.
        """
        cuts = rng.integers(len(self._below), size=CHAINS)
        proposed = weights * np.exp(self._below[cuts] * rng.normal(0, self._strides[cuts])[:, None])
        proposed /= proposed.sum(axis=1, keepdims=True)
        before, after = self.still_in(weights), self.still_in(proposed)
        gain = np.log(proposed / weights) @ self._shape - np.log(after / before).sum(axis=(1, 2))
        taken = rng.standard_exponential(CHAINS) > -gain
        return np.where(taken[:, None], proposed, weights), np.where(taken[:, None, None], after, before)


def sample_weights(orders: np.ndarray, concentration: float = 1.0, draws: int | None = None) -> np.ndarray:
    """Chains × draws × settings from the posterior under a symmetric Dirichlet prior.

    A large table makes each step dear, and has few wide gaps, so by default it gets fewer draws and stretches.
    """
    settings, large = orders.shape[1], orders.size > _CHEAP_PLACES
    draws, stretch_every = draws or (500 if large else 1000), 5 if large else 1
    if settings == 1:
        return np.ones((CHAINS, draws, 1))
    rng, posterior = np.random.default_rng(0), _Posterior(orders, concentration)
    kept = np.empty((CHAINS, _WARMUP + draws, settings))
    weights = rng.dirichlet(np.ones(settings), CHAINS)
    for step in range(_WARMUP + draws):
        if step % stretch_every:
            still_in = posterior.still_in(weights)
        else:
            weights, still_in = posterior.stretch(weights, rng)
        kept[:, step] = weights = posterior.gibbs(weights, still_in, rng)
    return kept[:, _WARMUP:]


def plackett_luce_weights(scores: np.ndarray, tiebreak: np.ndarray | None = None) -> np.ndarray:
    """Each setting's chance to win one repetition, the paper's p(best), from seeds × settings of scores."""
    return np.asarray(sample_weights(orders_of(scores, tiebreak)).mean(axis=(0, 1)))


def chance_of_largest(weights: np.ndarray) -> np.ndarray:
    """For each setting, the posterior probability that no other has a larger weight."""
    winners = weights.argmax(axis=-1).ravel()
    return np.bincount(winners, minlength=weights.shape[-1]) / len(winners)


def predicted_wins(weights: np.ndarray, seeds: int) -> np.ndarray:
    """The central 95% of how many of `seeds` repetitions each setting wins, if the model holds: 2 × settings."""
    wins = np.random.default_rng(0).binomial(seeds, weights.reshape(-1, weights.shape[-1]))
    return np.quantile(wins, [0.025, 0.975], axis=0, method="nearest")
